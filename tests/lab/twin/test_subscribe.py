"""Subscribe, in simulated time."""

import asyncio
import json

import grpc
import pytest
from pygnmi.spec.v080 import gnmi_pb2 as gnmi
from pygnmi.spec.v080.gnmi_pb2_grpc import gNMIStub

from railwright.lab.twin import Security
from railwright.lab.twin.load.scenario import Cable, Job, Scenario
from railwright.lab.twin.load.traffic import TrafficSimulator
from railwright.lab.twin.pki import Authority
from tests.lab.twin.client import OPTIONS, failure, path, serving
from tests.lab.twin.leaf import PORTS, counting, grant

POLL = gnmi.SubscribeRequest(poll={})
OCTETS = "COUNTERS/Ethernet0/SAI_PORT_STAT_IF_IN_OCTETS"
CLOSED, LOST = ("INVALID_ARGUMENT", "queue: disposed"), ("UNAVAILABLE", "Socket closed")


async def subscribe(stub, *paths, mode="POLL", how="SAMPLE", seconds=0, **options):
    prefix = options.pop("prefix", path(target="COUNTERS_DB"))
    each = {"mode": how, "sample_interval": int(seconds * 1e9)}
    subscriptions = [gnmi.Subscription(path=path(*p.split("/")), **each) for p in paths]
    request = gnmi.SubscriptionList(prefix=prefix, mode=mode, subscription=subscriptions, **options)
    call = stub.Subscribe(timeout=60)
    await call.write(gnmi.SubscribeRequest(subscribe=request))
    return call


def value_of(response):
    if response.update.delete:
        return "deleted"
    value = response.update.update[0].val
    return json.loads(value.json_ietf_val) if value.json_ietf_val else value.string_val


async def until_sync(call):
    values = []
    while not (response := await call.read()).sync_response:
        values.append(value_of(response))
    return values


def sending(server):
    ends = [("leaf", port) for port in PORTS]
    traffic = TrafficSimulator(server.switches.values(), [Cable(end, None) for end in ends])
    traffic.scenario = Scenario([Job("one", [(ends[0], ends[1])], gbps=8, dscp=0)])
    traffic.advance(0)
    return traffic


async def test_samples_follow_the_twins_time_until_a_break_or_a_restart():
    async with serving(counting()) as (server, client):
        traffic = sending(server)
        call = await subscribe(client.stub, OCTETS, mode="STREAM", seconds=10)
        first = await call.read()
        assert (value_of(first), await until_sync(call)) == ("0", [])
        traffic.advance(9)
        traffic.advance(1)
        second = await call.read()
        assert int(value_of(second)) == pytest.approx(1e10, rel=0.001)
        assert second.update.timestamp - first.update.timestamp == 10**10
        server.break_streams("leaf")
        assert await failure(call.read()) == LOST
        call = await subscribe(client.stub, OCTETS)
        assert await until_sync(call) == [value_of(second)]
        server.switches["leaf"].restart()
        assert await failure(call.read()) == LOST
        assert await until_sync(await subscribe(client.stub, OCTETS)) == ["0"]


async def test_on_change_sends_what_changed_and_a_removed_key_with_no_fields():
    async with serving(counting()) as (server, client):
        traffic, switch = sending(server), server.switches["leaf"]
        options = {"mode": "STREAM", "how": "ON_CHANGE", "prefix": path(target="STATE_DB")}
        call = await subscribe(client.stub, "ACL_RULE_TABLE", **options)
        assert await until_sync(call) == [{"T|DROP": {"status": "Active"}}]
        switch.set(grant(1))
        switch.load("ACL_RULE", "T|DROP", None)
        traffic.advance(1)
        assert value_of(await call.read()) == {"T|DROP": {}, "T|P1": {"status": "Active"}}


@pytest.mark.parametrize("version", ["202511", "202605"])
async def test_a_poll_of_a_counter_that_has_gone_is_a_delete_or_an_empty_hash(version):
    async with serving(counting(), version) as (server, client):
        counter = (await client.get("ACL_COUNTER_RULE_MAP", target="COUNTERS_DB"))["T:DROP"]
        call = await subscribe(client.stub, f"COUNTERS/{counter}", OCTETS)
        assert len(await until_sync(call)) == 2
        server.switches["leaf"].load("ACL_RULE", "T|DROP", None)
        rounds = [["deleted", "0"], ["0"]] if version == "202605" else [[{}, "0"]] * 2
        for expected in rounds:
            await call.write(POLL)
            assert await until_sync(call) == expected
        server.faults["leaf"].unreachable = True
        await call.write(POLL)
        assert (await failure(call.read()))[0] == "UNAVAILABLE"


@pytest.mark.parametrize(
    ("asked", "mode", "silent"),
    [(OCTETS, "ONCE", False), ("COUNTERS/oid:0x5", "POLL", False), (OCTETS, "POLL", True)],
)
async def test_some_subscriptions_send_nothing_until_the_client_gives_up(asked, mode, silent):
    async with serving(counting(), "202505") as (server, client):
        server.faults["leaf"].silent = silent
        call = await subscribe(client.stub, asked, mode=mode)
        await call.done_writing()
        assert await failure(call.read()) == CLOSED


async def test_what_is_refused():
    async with serving(counting()) as (_, client):
        for options, code, words in [
            ({"mode": "STREAM", "seconds": 0.5}, "INVALID_ARGUMENT", "500ms. It cannot be less"),
            ({"mode": "STREAM", "how": "TARGET_DEFINED"}, "INVALID_ARGUMENT", "unsupported"),
            ({"prefix": path()}, "UNIMPLEMENTED", "Empty target"),
            ({"prefix": path(target="COUNTERS_DB", origin="sonic-db")}, "UNIMPLEMENTED", "origin"),
        ]:
            found, details = await failure((await subscribe(client.stub, OCTETS, **options)).read())
            assert (found, words in details) == (code, True)


async def test_a_connection_has_one_subscription_and_a_server_a_limit():
    async with serving(counting()) as (server, client):
        subscriptions = server.subscriptions("leaf")
        assert subscriptions.limit == 100
        subscriptions.limit = 1
        await until_sync(first := await subscribe(client.stub, OCTETS))
        await until_sync(second := await subscribe(client.stub, OCTETS))
        assert await failure(first.read()) == CLOSED
        own = [*OPTIONS, ("grpc.use_local_subchannel_pool", 1)]
        async with grpc.aio.insecure_channel(server.address("leaf"), own) as channel:
            third = await subscribe(gNMIStub(channel), OCTETS)
            assert "at capacity" in (await failure(third.read()))[1]
        second.cancel()
        while len(subscriptions):
            await asyncio.sleep(0.01)
        assert not server.switches["leaf"].clock.listeners


async def test_a_subscription_needs_a_login():
    authority = Authority()
    security = Security(authority.issue("twin"), username="admin", password="secret")
    async with serving(counting(), security=security) as (server, _):
        credentials = grpc.ssl_channel_credentials(authority.certificate)
        async with grpc.aio.secure_channel(server.address("leaf"), credentials, OPTIONS) as channel:
            call = await subscribe(gNMIStub(channel), OCTETS)
            assert (await failure(call.read()))[0] == "UNAUTHENTICATED"


async def test_202605_ends_a_subscription_whose_answer_is_too_large():
    notes = {"NOTES": {"long": {"text": "x" * 2**22}}}
    async with serving(counting() | notes) as (_, client):
        call = await subscribe(client.stub, "NOTES", prefix=path(target="CONFIG_DB"))
        code, details = await failure(call.read())
        assert (code, "larger than max" in details) == ("INVALID_ARGUMENT", True)
