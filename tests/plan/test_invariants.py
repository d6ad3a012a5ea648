"""Random starts, ends, resizes and handovers, with partial and late Sets and with crashes."""

import os
from collections import Counter

import pytest

from railwright.analysis.verify import verify
from railwright.configdb.patch import patch
from railwright.plan import leaf
from railwright.plan.grants import Grants
from railwright.plan.model import Change
from tests.fabrics import clos
from tests.plan.simulation import Broken, Simulation

SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "6")))
STEPS = 15_000
FABRICS = {
    "202605": {},
    "202505": {"version": "202505"},
    "same rails, dual stack": {"ipv6": True, "isolation": {"rails": "Same"}},
}


def simulate(seed, *, operator=True, **fabric):
    simulation = Simulation(clos(spines=0, **fabric), seed, operator=operator)
    simulation.run(STEPS)
    return simulation


@pytest.mark.parametrize("writer", ["operator", "command line"])
@pytest.mark.parametrize("fabric", FABRICS)
def test_invariants_hold_after_every_move_and_the_fabric_converges(fabric, writer):
    seen = Counter()
    for seed in SEEDS:
        simulation = simulate(
            f"{fabric} {writer} {seed}", operator=writer == "operator", **FABRICS[fabric]
        )
        configs = {name: twin.programmed() for name, twin in simulation.twins.items()}
        assert verify(simulation.topology, simulation.claims, configs).findings == []
        seen += simulation.counts
    # A run in which nothing much happened would prove nothing.
    for event in ("releases", "resizes", "handovers", "late Sets", "partial Sets"):
        assert seen[event] > 3 * len(SEEDS), event
    assert seen["planners"] > len(SEEDS)


def simulate_until_broken():
    for seed in range(60):
        simulate(seed)


def test_it_fails_without_the_barrier(monkeypatch):
    monkeypatch.setattr(Grants, "blockers", lambda *_: set())
    with pytest.raises(Broken, match="invariant 1"):
        simulate_until_broken()


def test_it_fails_without_the_token(monkeypatch):
    monkeypatch.setattr(
        Change, "patch", property(lambda change: patch(change.before, change.edits))
    )
    with pytest.raises(Broken):
        simulate_until_broken()


def test_it_fails_if_a_rule_travels_with_its_replacement(monkeypatch):
    monkeypatch.setattr(leaf, "removable", lambda stale, *_: stale)
    with pytest.raises(Broken, match="invariant 2"):
        simulate_until_broken()
