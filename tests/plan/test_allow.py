"""Traffic that engineers allow between all hosts."""

import pytest

from railwright.analysis.verify import verify
from railwright.api.faults import InvalidInput
from railwright.fabric.topology import Target
from tests.fabrics import ADOPTED, clos, intent, load, rendered, stock
from tests.plan.rig import Rig
from tests.plan.samples import ALLOW, compact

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
    return verify(rig.topology, rig.planner.grants.claims, rig.configs)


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
    assert (proof(rig).findings, rig.flaps) == ([], [])
    stated = "isolation.allow lets any host send to any other: ICMP, TCP port 9100, UDP port 862"
    assert proof(rig).exceptions == [stated]
    rig.unmanage()
    assert rig.configs == found


def test_the_list_changes_live_once_a_leaf_was_installed_with_one():
    rig = serving(fabric([]))
    for allow, expected in ((ALLOW, True), (None, False)):
        rig.rewire(fabric(allow))
        assert rig.converge() == [(LEAF, "allow")]
        assert passes(rig, PING) == expected


def test_a_table_without_the_matches_is_left_as_it_is_until_a_reload():
    rig = serving(fabric(None))
    rig.rewire(fabric())
    rig.claim("more", "red", [2])
    assert {stage for _, stage in rig.converge()} == {"permits"}
    assert (rig.reason("more"), passes(rig, PING)) == ("Isolated", False)
    verdict = rig.planner.switch_status(Target(LEAF))
    assert verdict.reason == "NeedsReload"
    assert "isolation.allow is not in force: RW_ISOLATE has type RW_V4_1" in verdict.message
    assert [finding.kind for finding in proof(rig).findings] == ["AllowedDropped"]

    twin, jobs = rig.twins[LEAF], [intent("red/a", [0, 2]), intent("blue/b", [1])]
    twin.saved = rendered([*fabric(), *jobs], rig.configs)[LEAF]
    twin.restart()
    assert {stage for _, stage in rig.converge()} <= {"tune"}
    assert (passes(rig, PING), passes(rig, ROCE), proof(rig).findings) == (True, False, [])


def test_a_table_that_someone_retypes_gets_its_rules_again():
    rig = serving(fabric(None))
    twin, wide = rig.twins[LEAF], compact(fabric())[LEAF]
    twin.load("ACL_TABLE_TYPE", "RW_V4_2", wide["ACL_TABLE_TYPE"]["RW_V4_2"])
    twin.load("ACL_TABLE", "RW_ISOLATE", wide["ACL_TABLE"]["RW_ISOLATE"])
    assert passes(rig, ROCE)
    rig.restart()
    rig.converge()
    assert (passes(rig, ROCE), passes(rig, ROCE, "10.128.0.1")) == (False, True)


@pytest.mark.parametrize("edit", [{"L4_DST_PORT": "4791"}, {"L4_DST_PORT": None}])
def test_a_rule_edited_to_pass_roce_is_found_by_verify_and_removed(edit):
    rig = serving(fabric())
    rules = rig.configs[LEAF]["ACL_RULE"]
    name = next(name for name, rule in rules.items() if rule.get("IP_PROTOCOL") == "17")
    rig.twins[LEAF].load("ACL_RULE", name, {f: v for f, v in (rules[name] | edit).items() if v})
    assert passes(rig, ROCE)
    assert "OverWidePermit" in [finding.kind for finding in proof(rig).findings]
    rig.read_all()
    assert rig.planner.switch_status(Target(LEAF)).reason == "IsolationBroken"
    rig.converge()
    assert (passes(rig, ROCE), proof(rig).findings) == (False, [])


def test_they_count_in_the_budget():
    rig = serving(fabric(isolation={"ruleBudget": 7, "reservePercent": 0}))
    assert len(rig.configs[LEAF]["ACL_RULE"]) == rig.planner.grants.budget.needed(LEAF) == 7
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
    assert rig.planner.switch_status(Target(LEAF)).reason == "IsolationBroken"
