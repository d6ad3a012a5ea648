from contextlib import AsyncExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest

from railwright.api.switch import Management
from railwright.lab.twin import TwinServer, TwinSwitch
from railwright.lab.twin.ssh import Login, SshServer
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh import SshClient
from tests.sonic.ssh_leaf import CONFIG, KEY, PASSWORD


@pytest.fixture
async def leaf(tmp_path):
    (tmp_path / "sonic-port.yang").write_bytes("module é {}\r\n".encode() * 9000)
    (tmp_path / "README").write_text("not a model")
    switch = TwinSwitch("leaf", CONFIG, capabilities={"ECMP_HASH_CAPABLE": "true"}, acl_capacity=50)
    async with AsyncExitStack() as stack:
        twins = await stack.enter_async_context(TwinServer([switch]))
        account = Login("admin", PASSWORD, KEY.export_public_key())
        server = await stack.enter_async_context(SshServer(twins, account, yang_models=tmp_path))
        management = Management.model_validate(
            {
                "address": "127.0.0.1",
                "port": twins.ports["leaf"],
                "sshPort": server.ports["leaf"],
                "transport": "InsecurePlaintext",
            }
        )
        login = Credentials("admin", PASSWORD, known_hosts=server.known_hosts)

        def client(set_seconds=30, read_seconds=30, **changes):
            limits = {"set_seconds": set_seconds, "read_seconds": read_seconds}
            made = SshClient(management, replace(login, **changes), **limits)
            stack.push_async_callback(made.close)
            return made

        yield SimpleNamespace(
            switch=switch,
            server=server,
            machine=server.machines["leaf"],
            faults=twins.faults["leaf"],
            management=management,
            login=login,
            client=client,
        )
