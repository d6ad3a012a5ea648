from itertools import product

from railwright.planner.ports.records import stranded
from railwright.topology.cabling import PortId
from tests.fabrics import FIXED_RULES, clos, isolation_rules
from tests.planner.rig import Rig
from tests.planner.simulation import release_if_ready


def one_leaf(room, reserve=0, **options):
    isolation = {"ruleBudget": FIXED_RULES + room, "reservePercent": reserve}
    return Rig(clos(nodes=16, rails=1, per_leaf=16, spines=0, isolation=isolation), **options)


def test_a_job_over_the_budget_is_held_with_a_hint_until_there_is_room():
    rig = one_leaf(5)
    rig.claim("first", "red", [0, 2, 4])
    rig.claim("second", "blue", [6, 8])
    rig.converge()
    condition = release_if_ready(rig.planner, "second")
    assert (rig.reason("first"), condition.reason) == ("Isolated", "RuleBudgetExceeded")
    assert condition.message.startswith(
        "leaf-0-0 would need 23 rules, and jobs may use 22 of its 22; wait"
    )
    rig.planner.set_claims({"first": None})
    rig.converge()
    assert rig.reason("second") == "Isolated"


def test_the_short_cut_never_passes_a_leaf_that_has_trouble():
    seen = set()
    for budget, unguarded in product(range(2, 10), (False, True)):
        rig = one_leaf(budget)
        rig.claim("first", "red", [0, 2, 4])
        rig.converge()
        for name in isolation_rules(rig.twins["leaf-0-0"].config) if unguarded else ():
            rig.twins["leaf-0-0"].load("ACL_RULE", name, None)
        rig.read_all()
        rig.claim("first", "red", [0, 2])
        rig.claim("second", "blue", [6, 8])
        for _ in range(3):
            context = rig.planner.context("leaf-0-0")
            seen.add((context.has_room, bool(context.rules.over_budget or context.rules.unserved)))
            rig.round()
    assert seen == {(True, False), (False, False), (False, True)}


def test_old_and_new_rules_count_together():
    for budget, reason in ((7, "RuleBudgetExceeded"), (8, "Isolated")):
        rig = one_leaf(budget, twin={"record": True})
        rig.claim("first", "red", [0, 2, 4])
        rig.converge()
        rig.claim("second", "red", [6])
        rig.converge()
        assert (rig.reason("first"), rig.reason("second")) == ("Isolated", reason)
        held = (isolation_rules(config) for config in rig.twins["leaf-0-0"].history)
        assert max(map(len, held)) <= FIXED_RULES + budget


def test_a_revocation_may_use_the_reserve_that_no_job_may():
    rig = one_leaf(4, reserve=10)
    rig.claim("a", "red", [0, 1, 2, 3])
    rig.claim("b", "blue", [8])
    rig.converge()
    assert (rig.reason("a"), rig.reason("b")) == ("Isolated", "RuleBudgetExceeded")
    rig.claim("a", "red", [0, 3])
    rig.converge()
    assert rig.rules("leaf-0-0") == {
        (None, "10.128.0.0/9"),
        ("Ethernet0,Ethernet12", "10.128.0.0/31"),
        ("Ethernet0,Ethernet12", "10.128.0.6/31"),
    }


def test_a_revocation_that_does_not_fit_leaves_the_port_with_its_owner():
    rig = one_leaf(3, operator=True)
    rig.claim("a", "red", [0, 1, 2, 3])
    rig.converge()
    rig.claim("a", "red", [0, 1, 3])
    assert rig.converge() == []
    (leaf,) = rig.topology.forwarding_switches
    assert (rig.reason("a"), rig.planner.switch_status(leaf).reason) == (
        "Isolated",
        "RuleBudgetExceeded",
    )
    assert stranded([rig.planner.context(leaf)], rig.planner.allocator) == {
        PortId("leaf-0-0", "Ethernet8")
    }
