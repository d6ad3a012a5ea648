"""The gNMI surface."""

import asyncio

import pytest
from pygnmi.client import gNMIclient
from pygnmi.spec.v080 import gnmi_pb2 as gnmi

from railwright.lab.twin import TwinServer, TwinSwitch
from tests.lab.twin.client import OPTIONS, connect, failure, native, path, serving
from tests.lab.twin.leaf import DROP, change, grant, leaf, permit


async def test_each_switch_has_its_own_port_and_configuration():
    switches = [TwinSwitch(f"leaf{number}", leaf()) for number in range(20)]
    async with TwinServer(switches) as server, connect(server.address("leaf7")) as client:
        await client.set(grant(1))
        assert await client.get() == switches[7].config
    assert len(set(server.ports.values())) == 20
    assert [switch.name for switch in switches if switch.moves] == ["leaf7"]


async def test_a_port_in_use_is_reported():
    async with serving() as (first, _):
        with pytest.raises(OSError, match=f"other cannot listen on {first.address('leaf')}"):
            async with TwinServer([TwinSwitch("other", leaf())], first_port=first.ports["leaf"]):
                pass


async def test_pygnmis_own_client_can_write_and_read():
    def session(port):
        rule = "sonic-db:/CONFIG_DB/localhost/ACL_RULE/T|P1"
        with gNMIclient(("127.0.0.1", port), insecure=True, grpc_options=list(OPTIONS)) as client:
            client.set(update=[(rule, permit(1))], encoding="json_ietf")
            return client.get(path=[rule], encoding="json_ietf")

    async with serving() as (server, _):
        reply = await asyncio.to_thread(session, server.ports["leaf"])
    assert reply["notification"][0]["update"][0]["val"] == permit(1)


async def test_a_get_returns_the_bare_node_and_takes_a_literal_slash():
    config = leaf()
    config["INTERFACE"]["Ethernet0|10.0.0.0/31"] = {"scope": "global"}
    async with serving(config) as (_, client):
        assert await client.get("ACL_RULE") == {"T|DROP": DROP}
        assert await client.get("ACL_RULE", "T|DROP", "PRIORITY") == "100"
        assert await client.get("INTERFACE", "Ethernet0|10.0.0.0/31") == {"scope": "global"}
        assert (await failure(client.get("INTERFACE", "Ethernet0|10.0.0.0~131")))[0] == "NOT_FOUND"


async def test_absence_before_202605():
    async with serving(version="202511") as (_, client):
        assert await client.get("ACL_RULE", "T|absent") == {}
        assert await client.get("BGP") == {}
        assert await failure(client.get("PORT", "Ethernet0", "mtu")) == ("NOT_FOUND", "redis: nil")


async def test_absence_on_202605():
    async with serving() as (_, client):
        assert await failure(client.get("VRF")) == (
            "NOT_FOUND",
            "Failed to find CONFIG_DB VRF <nil> []",
        )
        assert await client.get("BGP") is None
        assert (await failure(client.get("ACL_RULE", "T|absent")))[0] == "NOT_FOUND"
        assert (await failure(client.get("INTERFACE", "Ethernet0")))[0] == "NOT_FOUND"


async def test_the_legacy_reader_shows_what_redis_holds():
    async with serving() as (_, client):
        rules = await client.get("ACL_RULE_TABLE", target="STATE_DB")
        assert rules == {"T|DROP": {"status": "Active"}}
        assert await client.get("ACL_TABLE_TABLE", "T", "status", target="STATE_DB") == "Active"
        assert await client.get("INTERFACE", "Ethernet0", target="CONFIG_DB") == {"NULL": "NULL"}
        ports = await client.get("ACL_TABLE", "T", "ports@", target="CONFIG_DB")
        assert ports == "Ethernet0,Ethernet8,Ethernet16"

        await client.set(change(delete=["ACL_RULE"]))
        assert await client.get("ACL_RULE_TABLE", target="STATE_DB") == {}


@pytest.mark.parametrize(
    ("version", "said"), [("202505", "redis: nil"), ("202605", "No valid entry found on STATE_DB")]
)
async def test_the_legacy_reader_says_not_found_of_an_absent_key_and_of_a_failure(version, said):
    async with serving(version=version) as (server, client):
        code, details = await failure(client.get("ACL_RULE_TABLE", "X", target="STATE_DB"))
        assert (code, details[: len(said)]) == ("NOT_FOUND", said)
        server.faults["leaf"].failing_databases.add("STATE_DB")
        assert (await failure(client.get("ACL_RULE_TABLE", target="STATE_DB")))[0] == "NOT_FOUND"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"type": "CONFIG"}, ("UNIMPLEMENTED", "unsupported request type: CONFIG")),
        ({"encoding": "JSON"}, ("NOT_FOUND", "Unknown encoding JSON")),
        ({"prefix": native(), "path": [path()]}, ("NOT_FOUND", "No target specified in path")),
        ({"path": [path("CONFIG_DB", origin="sonic-db")]}, ("NOT_FOUND", "Invalid elem length: 1")),
    ],
)
async def test_a_malformed_get(fields, expected):
    request = gnmi.GetRequest(**{"path": [native("PORT")], "encoding": "JSON_IETF", **fields})
    async with serving() as (_, client):
        assert await failure(client.stub.Get(request)) == expected


@pytest.mark.parametrize(
    ("where", "value", "expected"),
    [
        (path("VRF"), {"json_ietf_val": b"{}"}, ("UNIMPLEMENTED", "Translib write is disabled")),
        (native("VRF"), {"json_val": b"{}"}, ("UNKNOWN", "Value encoding is not IETF JSON")),
        (native("VRF"), {"json_ietf_val": b"up"}, ("UNKNOWN", "Fail to parse up")),
    ],
)
async def test_a_malformed_set(where, value, expected):
    request = gnmi.SetRequest(update=[gnmi.Update(path=where, val=value)])
    async with serving() as (_, client):
        assert await failure(client.stub.Set(request)) == expected


async def test_a_set_echoes_even_what_it_dropped():
    async with serving() as (_, client):
        reply = await client.set(change(delete=["VRF/absent"], update={"ACL_RULE/T|P1": permit(1)}))
    assert [(result.op, result.path) for result in reply.response] == [
        (gnmi.UpdateResult.DELETE, native("VRF", "absent")),
        (gnmi.UpdateResult.UPDATE, native("ACL_RULE", "T|P1")),
    ]


async def test_a_refusal_arrives_without_its_reason():
    async with serving() as (_, client):
        assert await failure(client.set(change(delete=["PFC_WD/GLOBAL"]))) == (
            "UNKNOWN",
            "Error: Failed to apply patch on the following scopes:",
        )


async def test_202605_cannot_send_more_than_four_mebibytes():
    config = leaf() | {"VENDOR": {"blob": {"text": "x" * 2**22}}}
    async with serving(config, "202511") as (_, client):
        assert await client.get() == config
    async with serving(config, "202605") as (_, client):
        assert (await failure(client.get()))[0] == "RESOURCE_EXHAUSTED"


async def test_capabilities():
    async with serving() as (_, client):
        reply = await client.stub.Capabilities(gnmi.CapabilityRequest())
        assert (reply.gNMI_version, reply.supported_models[0].name) == ("0.7.0", "sonic-db")
