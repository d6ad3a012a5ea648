"""What is absent reads as empty. What failed to be read never does."""

import pytest

from railwright.api.switch import Management
from railwright.executor.reading import read_switch
from railwright.lab.twin import VERSIONS, TwinServer, TwinSwitch
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.keepalive import GnmiKeepalive
from railwright.sonic.stream import CounterStream
from railwright.sonic.switch import SwitchError
from tests.lab.twin.leaf import leaf as leaf_config
from tests.sonic.test_gnmi import connected

DATABASES = {"APPL_DB", "COUNTERS_DB", "STATE_DB"}


def reads(client):
    yield client.read_acl_status
    for database in DATABASES:
        yield lambda d=database: client.read_table(d, "ABSENT")
        yield lambda d=database: client.read_entry(d, "ABSENT")
        yield lambda d=database: client.read_entry(d, "ABSENT", "key")
        yield lambda d=database: client.read_keys(d, "ABSENT", [["one", "two"]])


async def check(client, faults):
    for read in [*reads(client)][1:]:
        assert await read() == {}
    faults.failing_databases = DATABASES
    for read in reads(client):
        with pytest.raises(SwitchError, match="onnection refused"):
            await read()


@pytest.mark.parametrize("version", VERSIONS)
async def test_over_gnmi(version):
    async with connected(twin=TwinSwitch("s", leaf_config(), version)) as (client, server):
        await check(client, server.faults["s"])
        with pytest.raises(SwitchError):
            await read_switch(client)


async def test_over_ssh(leaf):
    await check(leaf.client(), leaf.faults)


@pytest.mark.parametrize("has_begun", [False, True])
async def test_over_a_subscription(has_begun):
    async with connected(twin=TwinSwitch("s", leaf_config())) as (client, server):
        stream = CounterStream(client.management, client.credentials)
        try:
            if has_begun:
                await stream.poll()
                stream._read_seconds = 0.2
            server.faults["s"].failing_databases = {"COUNTERS_DB", "CONFIG_DB"}
            with pytest.raises(SwitchError, match="in time" if has_begun else "redis"):
                await stream.poll()
            with pytest.raises(SwitchError):
                await GnmiKeepalive(client).subscribe()
        finally:
            await stream.close()


async def test_a_namespace_that_a_card_lacks_is_not_empty():
    asics = [TwinSwitch(name, leaf_config()) for name in ("a", "b")]
    async with TwinServer(asics, cards={"card": {"asic0": "a", "asic1": "b"}}) as server:
        place = {"address": "127.0.0.1", "port": server.ports["a"]}
        management = Management.model_validate(place | {"transport": "InsecurePlaintext"})
        client = GnmiClient(management, Credentials(), asic="asic2")
        try:
            with pytest.raises(SwitchError, match="Invalid target dbNameSpace"):
                await client.read_acl_status()
        finally:
            await client.close()
