"""Random starts, ends, resizes and handovers, with partial and late Sets and with crashes."""

import os
from collections import Counter

import pytest

from railwright.configdb.patch import patch
from railwright.isolation.acl import coverage, steps
from railwright.planner.model import Change
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.ports.numbering import Numbering
from railwright.planner.ports.references import PortReferences
from tests.fabrics import clos
from tests.planner.invariants import Broken
from tests.planner.samples import BLUE, RED, RED6, SERVICES, SPARE, STORAGE, with_prefixes
from tests.planner.simulation import Simulation

SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "6")))
STEPS = 15_000
FABRICS = {
    "202605": {"isolation": {"services": SERVICES}},
    "202505": {"version": "202505"},
    "same rails, dual stack": {"ipv6": True, "isolation": {"rails": "Same", "services": SERVICES}},
}
MIXED = [{"red": RED}]
RENUMBERED = [
    {"red": RED, "blue": BLUE},
    {"red": "10.200.0.0/23", "blue": SPARE},
    {"blue": RED},
    {"red": BLUE},
]
PREFIXES = {
    "one tenant of three": {"prefixes": MIXED},
    "renumbered": {"prefixes": RENUMBERED, "version": "202505"},
    "same rails, dual stack": {
        "prefixes": [{"red": [RED, RED6], "blue": BLUE}, {"red": RED6, "blue": BLUE}],
        **FABRICS["same rails, dual stack"],
    },
}


def simulate(seed, *, operator=True, prefixes=({},), **fabric):
    editions = [with_prefixes(clos(spines=0, **fabric), **tenants) for tenants in prefixes]
    services = STORAGE if "services" in fabric.get("isolation", ()) else ()
    simulation = Simulation(editions, seed, operator=operator, services=services)
    # An IPv6 permit is four rules, so the same jobs take more of the ASIC's steps.
    faster = {simulation.program: 600} if fabric.get("ipv6") else {}
    simulation.run(STEPS * 3 // 2 if faster else STEPS, more=faster)
    return simulation


def events_of_proved_runs(name, writer, seeds, fabric):
    seen = Counter()
    for seed in seeds:
        simulation = simulate(f"{name} {writer} {seed}", operator=writer == "operator", **fabric)
        assert simulation.findings() == []
        seen += simulation.counts
    # A run in which nothing much happened would prove nothing.
    for event in ("releases", "resizes", "handovers", "late Sets", "partial Sets"):
        assert seen[event] > 3 * len(seeds), event
    assert seen["planners"] > len(seeds)
    return seen


@pytest.mark.parametrize("writer", ["operator", "command line"])
@pytest.mark.parametrize("fabric", FABRICS)
def test_invariants_hold_after_every_move_and_the_fabric_converges(fabric, writer):
    events_of_proved_runs(fabric, writer, SEEDS, FABRICS[fabric])


@pytest.mark.parametrize("writer", ["operator", "command line"])
@pytest.mark.parametrize("fabric", PREFIXES)
def test_they_hold_with_tenant_prefixes(fabric, writer):
    seeds = SEEDS[::2]
    seen = events_of_proved_runs(fabric, writer, seeds, PREFIXES[fabric])
    assert seen["stale_neighbours"] > len(seeds)
    assert seen["renumberings"] > len(seeds) or len(PREFIXES[fabric]["prefixes"]) == 1


def simulate_until_broken(first_seed=0, **fabric):
    """A first seed that breaks early only saves time."""
    for seed in range(first_seed, first_seed + 60):
        simulate(seed, **fabric)


def test_it_fails_without_revoke_before_grant(monkeypatch):
    monkeypatch.setattr(PortAllocator, "blockers", lambda *_: set())
    with pytest.raises(Broken, match="invariant 1"):
        simulate_until_broken()


@pytest.mark.parametrize("mention", ["addressed", "stale_neighbours"])
def test_it_fails_if_an_address_or_its_neighbour_does_not_refer_to_the_port(monkeypatch, mention):
    def blockers(allocator, owner, port):
        references = allocator.references
        only_so = getattr(references, mention)[port] - references.sources[port]
        return references.owners(port) - only_so - {owner}

    monkeypatch.setattr(PortAllocator, "blockers", blockers)
    with pytest.raises(Broken, match="invariant 1"):
        simulate_until_broken(17 if mention == "addressed" else 13, prefixes=MIXED)


def test_it_fails_if_a_prefix_passes_to_another_tenant_at_once(monkeypatch):
    monkeypatch.setattr(Numbering, "is_clear", lambda *_: True)
    with pytest.raises(Broken, match="invariant 1"):
        simulate_until_broken(2, prefixes=RENUMBERED)


def test_it_fails_if_a_new_prefix_takes_the_place_of_a_running_jobs_addresses(monkeypatch):
    monkeypatch.setattr(PortReferences, "reaches_at", lambda *_: False)
    with pytest.raises(Broken, match="invariant 2"):
        simulate_until_broken(2, prefixes=[{}, *MIXED])


def test_it_fails_without_the_token(monkeypatch):
    monkeypatch.setattr(
        Change, "patch", property(lambda change: patch(change.before, change.edits))
    )
    with pytest.raises(Broken):
        simulate_until_broken(7)


def test_it_fails_if_a_service_rule_travels_with_its_replacement(monkeypatch):
    monkeypatch.setattr(coverage, "_covers_services", lambda *_: True)
    with pytest.raises(Broken, match="lost its service"):
        simulate_until_broken(**FABRICS["202605"])


def test_it_fails_if_a_rule_travels_with_its_replacement(monkeypatch):
    monkeypatch.setattr(steps, "removable", lambda stale, *_: stale)
    with pytest.raises(Broken, match="invariant 2"):
        simulate_until_broken()
