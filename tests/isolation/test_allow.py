"""Traffic that engineers allow between all hosts."""

import pytest

from railwright.api.errors import InvalidInput
from railwright.verify.proof import verify
from tests import released
from tests.fabrics import ADOPTED, FIXED_RULES, clos, isolation_rules, load, spec_of, stock
from tests.planner.rig import Rig
from tests.planner.samples import ALLOW, compact

LEAF = "leaf-0-0"
PING, ROCE = {"IP_PROTOCOL": 1}, {"IP_PROTOCOL": 17, "L4_SRC_PORT": 9100, "L4_DST_PORT": 4791}


def fabric(allow=ALLOW, isolation=(), **options):
    return clos(3, rails=1, spines=0, isolation={"allow": allow, **dict(isolation)}, **options)


def serving(documents, configs=None):
    rig = Rig(documents, configs or compact(documents))
    rig.claim("red", "red", [0])
    rig.claim("blue", "blue", [1])
    rig.converge()
    assert (rig.reason("red"), rig.reason("blue")) == ("Isolated", "Isolated")
    return rig


def passes(rig, header, to="10.128.0.3"):
    """From red's port to blue's host."""
    return rig.twins[LEAF].send("Ethernet0", to, header=header)


def proof(rig):
    return verify(rig.topology, rig.planner.allocator.claims, rig.configs)


def test_just_what_is_allowed_passes_between_owners_and_verify_states_it():
    found = stock(clos(3, rails=1, spines=0, ipv6=True))
    rig = serving(fabric(ipv6=True, **ADOPTED), found)
    assert [change.stage for change in rig.sent][-2:] == ["allow", "enforce"]
    tcp, reply = {"IP_PROTOCOL": 6, "TCP_FLAGS": 0x02}, {"L4_SRC_PORT": 9100, "L4_DST_PORT": 22}
    assert passes(rig, PING)
    assert passes(rig, {"IP_PROTOCOL": 58}, "fd00::3")
    assert passes(rig, ROCE | {"L4_DST_PORT": 862})
    assert passes(rig, tcp | {"L4_DST_PORT": 9100})
    assert passes(rig, tcp | reply | {"TCP_FLAGS": 0x12})
    assert not passes(rig, tcp | reply)
    assert not any(passes(rig, ROCE | {"L4_SRC_PORT": n}) for n in (862, 9100))
    assert not passes(rig, ROCE, "fd00::3")
    # The site has a table of its own, and has not consented to a first control-plane rule.
    assert ({f.kind for f in proof(rig).findings}, rig.flaps) == (
        {"UnknownTable", "LoginsOpen"},
        [],
    )
    stated = "isolation.allow lets any host send to any other: ICMP, TCP port 9100, UDP port 862"
    assert stated in proof(rig).exceptions
    rig.unmanage()
    assert rig.configs == found


def test_the_list_changes_live():
    rig = serving(fabric(None))
    for allow, expected in ((ALLOW, True), (None, False)):
        rig.update_topology(fabric(allow))
        assert rig.converge() == [(LEAF, "allow")]
        assert passes(rig, PING) == expected


def test_a_released_table_without_the_matches_is_replaced_with_no_reload():
    documents = released.documents("ipv4")
    spec_of(documents, "f")["isolation"]["allow"] = ALLOW
    rig = Rig(documents, released.configs("ipv4"))
    rig.planner.set_claims(load(documents).claims["f"])
    assert not passes(rig, PING, "10.128.0.11")
    rig.converge()
    assert (passes(rig, PING, "10.128.0.11"), passes(rig, ROCE, "10.128.0.11")) == (True, False)
    assert rig.flaps == []


def test_a_table_that_someone_retypes_gets_its_rules_again():
    rig = serving(fabric(None))
    twin, earlier = rig.twins[LEAF], released.configs("allow")[LEAF]
    twin.load("ACL_TABLE_TYPE", "RW_V4_2", earlier["ACL_TABLE_TYPE"]["RW_V4_2"])
    twin.load(
        "ACL_TABLE", "RW_ISOLATE", twin.config["ACL_TABLE"]["RW_ISOLATE"] | {"type": "RW_V4_2"}
    )
    assert passes(rig, ROCE)
    rig.restart()
    rig.converge()
    assert (passes(rig, ROCE), passes(rig, ROCE, "10.128.0.1")) == (False, True)
    assert not passes(rig, ROCE, "192.0.2.1")
    assert rig.planner.switch_status(LEAF).reason == "Converged"


def test_allowed_traffic_is_not_cut_when_the_protected_prefixes_change():
    rig = serving(fabric())
    rig.twins[LEAF].on_move = lambda _: passes(rig, PING) or pytest.fail("it was cut")
    rig.update_topology(fabric(isolation={"protectedPrefixes": ["10.128.0.0/10"]}))
    assert {stage for _, stage in rig.converge()} >= {"allow", "enforce"}
    assert not passes(rig, PING, "10.192.0.1")


@pytest.mark.parametrize("edit", [{"L4_DST_PORT": "4791"}, {"L4_DST_PORT": None}])
def test_a_rule_edited_to_pass_roce_is_found_by_verify_and_removed(edit):
    rig = serving(fabric())
    rules = rig.configs[LEAF]["ACL_RULE"]
    name = next(name for name, rule in rules.items() if rule.get("L4_DST_PORT") == "862")
    rig.twins[LEAF].load("ACL_RULE", name, {f: v for f, v in (rules[name] | edit).items() if v})
    assert passes(rig, ROCE)
    assert "OverWidePermit" in [finding.kind for finding in proof(rig).findings]
    rig.read_all()
    assert rig.planner.switch_status(LEAF).reason == "IsolationBroken"
    rig.converge()
    assert (passes(rig, ROCE), proof(rig).findings) == (False, [])


def test_they_count_in_the_budget():
    rig = serving(fabric(isolation={"ruleBudget": FIXED_RULES + 7, "reservePercent": 0}))
    held = len(isolation_rules(rig.configs[LEAF]))
    assert held == rig.planner.allocator.budget.needed(LEAF) == FIXED_RULES + 7
    rig.claim("green", "green", [2])
    assert rig.reason("green") == "RuleBudgetExceeded"


@pytest.mark.parametrize(
    ("allow", "said"),
    [
        ([{"protocol": "UDP"}], r"allow\[0\].port: UDP would let RoCE pass"),
        ([{"protocol": "UDP", "port": 4791}], "UDP port 4791 would let RoCE pass"),
        ([{"protocol": "ICMP", "port": 8}], "ICMP has no port"),
        ([{"protocol": "TCP"}] * 2, r"allow\[1\]: traffic TCP is listed twice"),
    ],
)
def test_a_mistake_is_named(allow, said):
    with pytest.raises(InvalidInput, match=said):
        load(fabric(allow))


@pytest.mark.parametrize(
    ("allow", "name"), [(ALLOW, "DEBUG"), (ALLOW, "RW_my_1"), (None, "a_wide")]
)
def test_a_permit_added_by_hand_breaks_isolation_whatever_its_name_and_table(allow, name):
    rig = serving(fabric(allow))
    rule = {"PRIORITY": "2000", "PACKET_ACTION": "FORWARD", "DST_IP": "10.128.0.0/9"}
    rig.twins[LEAF].load("ACL_RULE", f"RW_ISOLATE|{name}", rule)
    rig.read_all()
    assert rig.planner.switch_status(LEAF).reason == "IsolationBroken"
