"""The simulated switch's SSH server, as any client sees it."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager

import asyncssh
import pytest

from railwright.lab.twin import TwinServer, TwinSwitch
from railwright.lab.twin.ssh import Login, SshServer

CONFIG = {"PORT": {"Ethernet0": {"lanes": "0", "speed": "400000", "admin_status": "up"}}}
KEY = asyncssh.generate_private_key("ssh-ed25519")
LOGIN = Login("admin", "open sesame", KEY.export_public_key())


@asynccontextmanager
async def serving(*names):
    async with (
        TwinServer(TwinSwitch(name, CONFIG) for name in names) as twins,
        SshServer(twins, LOGIN) as server,
    ):
        yield server


def connect(server, name="leaf", **login):
    options = {"username": "admin", "client_keys": None, "agent_path": None, "config": None}
    return asyncssh.connect(
        "127.0.0.1", server.ports[name], known_hosts=server.known_hosts, **options | login
    )


@pytest.fixture
async def leaf():
    async with serving("leaf") as server, connect(server, client_keys=[KEY]) as connection:
        yield server.machines["leaf"], connection


async def test_it_admits_only_its_account_and_each_switch_has_its_own_host_key():
    async with serving("leaf", "spine") as server:
        for login in ({"password": "open sesame"}, {"client_keys": [KEY]}):
            async with connect(server, **login) as connection:
                assert (await connection.run("echo in")).stdout == "in\n"
        for login in (
            {"password": "guess"},
            {"client_keys": [asyncssh.generate_private_key("ssh-ed25519")]},
            {"username": "root", "password": "open sesame"},
        ):
            with pytest.raises(asyncssh.PermissionDenied):
                await connect(server, **login)
        assert len({line.split()[2] for line in server.known_hosts.splitlines()}) == 2


@pytest.mark.parametrize(
    "script",
    [
        """echo 'a  b' "c  d" e\\ f g''h '' '$(x) `y` $?' 'it'"'"'s'""",
        "echo 'one\ntwo;three'; echo four\necho five",
        "echo 1 | grep -qxF 2 && echo yes || echo no $?",
        'echo 1 | grep -qxF 1 || echo skipped | grep -qxF x; echo "status $?"',
        "echo a; exit 7; echo b",
        "true &&\necho continued",
    ],
)
async def test_it_reads_a_line_as_sh_does(leaf, script):
    real = subprocess.run(["/bin/sh", "-c", script], capture_output=True, text=True, check=False)
    twin = await leaf[1].run(script)
    assert (twin.stdout, twin.exit_status) == (real.stdout, real.returncode)


@pytest.mark.parametrize(
    "script",
    ["echo $(true)", 'echo "`true`"', "echo $HOME", "echo *", "echo 'open", "true &", "true &&"],
)
async def test_it_refuses_what_a_shell_would_expand(leaf, script):
    machine, connection = leaf
    assert (await connection.run(script)).exit_status == 2
    assert machine.commands == []


async def test_apply_patch_needs_root_gives_its_reason_and_does_not_save(leaf):
    machine, connection = leaf
    machine.write("/tmp/p", b'[{"op": "add", "path": "/PORT/Ethernet0/mtu", "value": "9100"}]')
    machine.write("/tmp/q", b'[{"op": "add", "path": "/NOT_MODELLED", "value": {"a": {}}}]')
    plain = await connection.run("config apply-patch /tmp/p")
    assert (plain.exit_status, plain.stderr) == (
        1,
        "Root privileges are required for this operation\n",
    )
    refused = await connection.run("sudo config apply-patch /tmp/q")
    assert refused.exit_status == 2
    assert refused.stderr.endswith("scopes:\n- localhost: NOT_MODELLED has no YANG model\n")
    applied = await connection.run("sudo config apply-patch /tmp/p")
    assert applied.stdout.endswith("Patch applied successfully.\n")
    running = json.loads((await connection.run("sonic-cfggen -d --print-data")).stdout)
    assert (running["PORT"]["Ethernet0"]["mtu"], machine.switch.saved) == ("9100", CONFIG)
    await connection.run("sudo config save -y", check=True)
    assert machine.switch.saved == running


async def test_a_hang_up_kills_a_patch_that_runs_in_the_terminal():
    async with serving("leaf") as server, connect(server, client_keys=[KEY]) as connection:
        machine = server.machines["leaf"]
        machine.write("/tmp/p", b'[{"op": "add", "path": "/PORT/Ethernet0/mtu", "value": "9100"}]')
        hold = machine.faults.hold_next()
        await connection.create_process("sudo config apply-patch /tmp/p")
        await hold.reached.wait()
        server.hang_up()
        await server.settle()
        assert machine.switch.config == CONFIG


async def test_it_touches_no_real_file_and_starts_no_real_program(leaf, tmp_path):
    _, connection = leaf
    real = tmp_path / "real"
    real.write_text("kept")
    assert (await connection.run(f"touch {tmp_path}/new")).exit_status == 127
    assert (await connection.run(f"cat {real}")).exit_status == 1
    await connection.run(f"rm -rf {real}")
    async with connection.start_sftp_client() as sftp:
        for attempt in (
            sftp.open(real),
            sftp.open(real, "w"),
            sftp.remove(real),
            sftp.rename(real, tmp_path / "moved"),
            sftp.symlink(real, tmp_path / "link"),
            sftp.mkdir(tmp_path / "folder"),
            sftp.truncate(real, 0),
            sftp.listdir(tmp_path),
        ):
            with pytest.raises(asyncssh.SFTPError):
                await attempt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"real": "kept"}


async def test_a_port_that_is_taken_is_named():
    async with (
        await asyncio.start_server(print, "127.0.0.1", 0) as taken,
        TwinServer([TwinSwitch("leaf", CONFIG)]) as twins,
    ):
        port = taken.sockets[0].getsockname()[1]
        with pytest.raises(OSError, match=f"leaf cannot listen on 127.0.0.1:{port}"):
            await SshServer(twins, LOGIN, first_port=port).__aenter__()
