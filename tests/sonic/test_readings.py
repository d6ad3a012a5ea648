from dataclasses import replace

import pytest

from railwright.configdb.facts import Facts
from railwright.lab.twin import Security, TwinSwitch
from railwright.sonic.credentials import Credentials
from railwright.sonic.readings import Denied, read_facts, read_health, read_hits
from railwright.sonic.switch import SwitchError
from tests.lab.twin.leaf import DROP, PORTS, leaf, permit
from tests.sonic.test_gnmi import CA, CLIENT, SERVER, connected

every_release = pytest.mark.parametrize("version", ["202505", "202511", "202605"])
CAPABILITIES = {"ECMP_HASH_CAPABLE": "true", "HASH|NATIVE_HASH_FIELD_LIST": "SRC_IP,DST_IP"}
TABLE = leaf()["ACL_TABLE"]["T"]
CONFIG = leaf() | {
    "ACL_TABLE": {"SITE": TABLE | {"ports": ["Ethernet16"]}, "RW_ISOLATE": TABLE},
    "ACL_RULE": {"SITE|DROP": DROP, "RW_ISOLATE|DROP": DROP, "RW_ISOLATE|P": permit(1)},
}
# Another table's rule takes one of the ten places.
FACTS = Facts("202605.0-twin", CAPABILITIES, 9, dict.fromkeys(PORTS, 500_000))


def telling(version="202605", config=CONFIG):
    limits = {"acl_capacity": 10, "capabilities": CAPABILITIES, "max_headroom": 500_000}
    return TwinSwitch("s", config, version, **limits)


def denied(target):
    security = Security(SERVER, CA.certificate, {"writer": f"gnmi_{target}_noaccess"})
    login = Credentials(ca=CA.certificate, certificate=CLIENT.certificate, key=CLIENT.key)
    return connected(security, login, twin=telling())


@every_release
async def test_facts_are_what_the_switch_tells(version):
    async with connected(twin=telling(version)) as (client, _):
        facts = await read_facts(client, CONFIG)
    assert facts == replace(FACTS, version=f"{version}.0-twin")
    assert facts.branch == version


@every_release
async def test_a_switch_may_tell_nothing(version):
    async with connected(twin=TwinSwitch("s", CONFIG, version, build_version=None)) as (client, _):
        assert await read_facts(client, CONFIG) == Facts()


async def test_capacity_is_unknown_until_an_isolation_rule_is_in_the_asic():
    foreign = CONFIG | {"ACL_RULE": {"SITE|DROP": DROP}}
    async with connected(twin=telling(config=foreign)) as (client, _):
        assert (await read_facts(client, foreign)).rule_capacity is None
        assert (await read_facts(client, CONFIG)).rule_capacity is None


async def test_the_capacity_counts_the_rules_of_every_isolation_table():
    twin = telling()
    twin.load("ACL_TABLE", "RW_ISOLATE6", {"type": "L3V6", "ports": PORTS})
    rule = {"PRIORITY": "1", "PACKET_ACTION": "DROP", "DST_IPV6": "fc00::/8"}
    twin.load("ACL_RULE", "RW_ISOLATE6|DROP", rule)
    async with connected(twin=twin) as (client, _):
        assert (await read_facts(client, twin.config)).rule_capacity == FACTS.rule_capacity


@pytest.mark.parametrize(
    ("target", "unsaid"),
    [
        ("other", {"version": ""}),
        ("asic_db", {"rule_capacity": None}),
        ("counters_db", {"rule_capacity": None}),
        ("state_db", {"capabilities": {}, "most_headroom": {}}),
    ],
)
async def test_a_denied_database_leaves_only_its_facts_unsaid(target, unsaid):
    async with denied(target) as (client, _):
        assert await read_facts(client, CONFIG) == replace(FACTS, **unsaid)


async def test_an_unreachable_switch_is_not_taken_for_a_silent_one():
    async with connected(twin=telling()) as (client, server):
        server.faults["s"].unreachable = True
        with pytest.raises(SwitchError, match="cannot reach"):
            await read_facts(client, CONFIG)


async def test_health_is_the_links_and_sessions_that_work():
    twin = telling()
    async with connected(twin=twin) as (client, _):
        health = await read_health(client, CONFIG)
        assert (health.links, health.sessions) == (set(PORTS), {"10.0.0.1"})
        twin.dead_links.add("Ethernet0")
        health = await read_health(client, CONFIG)
        assert (health.links, health.sessions) == (set(PORTS[1:]), set())


async def test_health_that_may_not_be_read_is_an_error():
    async with denied("appl_db") as (client, _):
        with pytest.raises(Denied, match="gnmi_appl_db"):
            await read_health(client, CONFIG)


@every_release
async def test_hits_are_counted_per_rule_while_counters_are_on(version):
    twin, rules = telling(version), ["RW_ISOLATE|DROP", "RW_ISOLATE|P", "RW_ISOLATE|ABSENT"]
    twin.send("Ethernet8", "10.128.1.1", packets=7)
    async with connected(twin=twin) as (client, _):
        assert await read_hits(client, rules) is None
        twin.load("FLEX_COUNTER_TABLE", "ACL", {"FLEX_COUNTER_STATUS": "enable"})
        assert await read_hits(client, iter(rules)) == {"RW_ISOLATE|DROP": 7, "RW_ISOLATE|P": 0}


async def test_crm_cannot_be_listed_over_gnmi():
    async with connected(twin=telling()) as (client, _):
        assert await client.read_table("COUNTERS_DB", "CRM") == {}
