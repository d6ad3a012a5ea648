"""`isolation open` and `close`, as the Planner does them."""

from copy import copy
from random import Random

import pytest

from railwright.compiler import markers
from railwright.lab.twin import SetError
from railwright.planner.static.compiled import Goal
from tests.planner.simulation import set_ops
from tests.planner.test_adoption import BLUE, RED, adopting, everything_passing, with_jobs
from tests.witness import pairs

LEAF = "leaf-0-0"
ALL = pairs(range(6))


def mark(rig, opening):
    rig.restart(goal=Goal(opening=opening))
    rig.read_all(in_flight=True)
    return rig.converge()


def enforcing(**options):
    rig = with_jobs(adopting(), operator=True, **options)
    rig.converge()
    assert everything_passing(rig) == pairs(RED, BLUE)
    return rig


def test_opening_takes_two_sets_a_leaf_and_a_second_time_none():
    rig = enforcing()
    permits = {rule for rule in rig.rules("leaf-0-0") if rule[0]}
    assert sorted(mark(rig, True)) == [
        (f"leaf-{n}-0", stage) for n in (0, 1) for stage in ("fence", "open")
    ]
    assert everything_passing(rig) == ALL
    assert permits == rig.rules("leaf-0-0")
    assert "SITE|NO_TELNET" in rig.configs["leaf-0-0"]["ACL_RULE"]
    assert rig.planner.switch_status(LEAF).reason == "Opened"
    assert mark(rig, True) == []


def test_a_read_from_before_the_fabric_was_closed_releases_no_job():
    rig = enforcing()
    claims, key = dict(rig.planner.allocator.claims), min(rig.planner.allocator.claims)
    opened = copy(rig.topology)
    opened.is_open = True
    rig.planner.update_topology(opened, claims)
    rig.read_all()  # The drops have yet to go.
    rig.planner.update_topology(rig.topology, claims)
    assert rig.reason(key) == "Programming"
    rig.read_all()
    assert rig.reason(key) == "Isolated"


@pytest.mark.parametrize("operator", [False, True])
def test_no_other_writer_touches_an_open_leaf(operator):
    rig = enforcing()
    mark(rig, True)
    rig.restart(operator=operator)
    rig.read_all(in_flight=True)
    rig.claim("red/late", "red", [5])
    assert {switch for switch, _ in rig.converge()} <= {"spine-0"}
    assert rig.planner.switch_status(LEAF).reason == "IsolationOpen"


def test_a_hung_operators_drops_cannot_land_on_an_open_leaf():
    rig = with_jobs(adopting(), operator=True)
    rig.read_all()
    while rig.planner.next_change(LEAF) is None or rig.planner.next_change(LEAF).stage != "enforce":
        assert rig.round()
    late = rig.planner.begin(LEAF)
    mark(rig, True)
    with pytest.raises(SetError):
        rig.twins["leaf-0-0"].set(set_ops(late))
    assert everything_passing(rig) == ALL


@pytest.mark.parametrize("seed", range(3))
def test_no_move_of_closing_cuts_a_job_that_started_meanwhile(seed):
    rig = enforcing(twin={"shuffle": Random(seed)})
    red, moves = [*RED, 5], []

    def check(twin):
        moves.append(twin.name)
        assert everything_passing(rig) >= pairs(red, BLUE)

    mark(rig, True)
    for twin in rig.twins.values():
        twin.on_move = check
    mark(rig, False)
    assert not any(markers.OPEN.name in twin.config["SCHEDULER"] for twin in rig.twins.values())
    rig.restart(operator=True)
    rig.claim("red/late", "red", [5])
    rig.converge()
    assert everything_passing(rig) == pairs(red, BLUE)
    assert moves
