"""One run for each fault at each move of each Set, with the invariants checked at every move."""

import asyncio
from collections import Counter

import pytest

from railwright.executor.events import Sending, Sent
from tests.executor.lab import lab_of
from tests.fabrics import clos, intent, spec_of, topology_of
from tests.planner.samples import compact
from tests.planner.simulation import release_if_ready
from tests.witness import pairs, passing, ports_down, without_markers


def fail(faults, moves):
    """After no move, some, or all of them."""
    faults.fail_next_after = moves


def restart(faults, moves):
    faults.restart_next_after = moves


def time_out(faults, moves):
    """The Set stands still until the writer's next has arrived, and then goes on."""
    faults.time_out_next = True
    return faults.hold_next(after_moves=moves)


def arrive_late(faults, moves):
    """It times out on its way, and arrives once all else is done."""
    faults.time_out_next = True
    return faults.hold_next()


each_fault = pytest.mark.parametrize("fault", [fail, restart, time_out, arrive_late])


class Saboteur:
    """Spoils one switch's nth Set."""

    def __init__(self, lab, fault, switch, nth, moves):
        self.has_struck, self._hold = False, None
        self._lab, self._seen = lab, 0
        self._plan = fault, switch, nth, moves
        lab.on_event = self._on_event

    def _on_event(self, event):
        fault, switch, nth, moves = self._plan
        if not isinstance(event, Sending) or event.change.switch != switch:
            return
        if self._seen == nth:
            self.has_struck, self._hold = True, fault(self._lab.faults[switch], moves)
        elif self._hold and self._hold.after_moves is not None:
            asyncio.get_running_loop().call_later(0.01, self._hold.release)
        self._seen += 1

    async def finish(self):
        if self._hold:
            self._hold.release()
        await self._lab.server.settle()


async def places(before, after, fault, **options):
    """Each (switch, nth Set, moves) of a run in which nothing fails."""
    found, sets, moves = [], Counter(), Counter()
    async with lab_of(before, compact(before)) as lab:

        def count(event):
            if isinstance(event, Sent):
                name = event.change.switch
                made = 0 if fault is arrive_late else lab.twins[name].moves - moves[name]
                found.extend((name, sets[name], move) for move in range(made + 1))
                sets[name], moves[name] = sets[name] + 1, lab.twins[name].moves

        lab.on_event = count
        await lab.apply(after, **options)
    return found


def watch(lab, topology, check):
    """Calls `check` with all the pairs that pass, after every move and every step of an ASIC."""
    passes = {name: passing(twin, topology) for name, twin in lab.twins.items()}

    def on_move(twin):
        passes[twin.name] = passing(twin, topology)
        check(set().union(*passes.values()))

    for twin in lab.twins.values():
        twin.on_move = on_move


def assert_holds(lab, configs):
    """Running and saved, so that it would outlast a restart."""
    for name, wanted in configs.items():
        twin = lab.twins[name]
        assert without_markers(twin.config) == without_markers(wanted)
        assert twin.saved == twin.config


@each_fault
@pytest.mark.parametrize("version", ["202505", "202605"])
async def test_a_handover(fault, version):
    fabric = clos(4, rails=1, per_leaf=2, spines=0, version=version)
    before = [*fabric, intent("red/a", [0, 1, 2]), intent("blue/b", [3])]
    after = [*fabric, intent("red/a", [0, 2]), intent("blue/b", [1, 3])]
    old, new = pairs([0, 1, 2]) - pairs([0, 2]), pairs([1, 3])

    def check(passes):
        assert passes <= pairs([0, 1, 2], [1, 3])
        assert not (passes & old and passes & new), "n1 is joined to both owners"
        assert passes >= pairs([0, 2]), "members that stay lost each other"

    tried = await places(before, after, fault)
    assert len(tried) >= 6
    first, last, topology = compact(before), compact(after), topology_of(fabric)
    for place in tried:
        async with lab_of(before, first) as lab:
            watch(lab, topology, check)
            saboteur = Saboteur(lab, fault, *place)
            await lab.apply(after)
            await saboteur.finish()
            assert saboteur.has_struck, place
            assert {release_if_ready(lab.planner, key).reason for key in ("red/a", "blue/b")} == {
                "Isolated"
            }
            assert_holds(lab, last)
            assert not any(twin.flaps for twin in lab.twins.values())


def with_cnp_on(priority, version):
    documents = clos(2, rails=1, per_leaf=2, spines=1, version=version)
    spec_of(documents, "f")["classes"][1]["pfcPriority"] = priority
    return [*documents, intent("red/a", [0]), intent("blue/b", [1])]


@each_fault
@pytest.mark.parametrize(("version", "ending"), [("202505", "undo"), ("202605", "go on")])
async def test_a_static_rollout(fault, version, ending):
    before, after = with_cnp_on(6, version), with_cnp_on(5, version)
    tried = await places(before, after, fault, allow_disruption=True)
    assert len({switch for switch, _, _ in tried}) == 2
    old, new, topology = compact(before), compact(after), topology_of(before)
    for place in tried:
        async with lab_of(before, old) as lab:

            def check(passes):
                assert not passes, "two owners reach each other"
                assert sum(bool(ports_down(twin)) for twin in lab.twins.values()) <= 1

            watch(lab, topology, check)
            saboteur = Saboteur(lab, fault, *place)
            await lab.apply(after, allow_disruption=True)
            assert saboteur.has_struck, place
            assert not any(map(ports_down, lab.twins.values())), place
            if lab.planner.rollout_state.paused:
                assert lab.batches[-1] == [place[0]], "it went on after a failure"
            goal = (
                {"goal": await lab.undoing(lab.planner.rollout_state.rollout_id)}
                if ending == "undo"
                else {}
            )
            await lab.apply(after, allow_disruption=True, **goal)
            await saboteur.finish()
            assert set(lab.reasons.values()) == {"Converged"}, place
            assert_holds(lab, old if goal else new)
