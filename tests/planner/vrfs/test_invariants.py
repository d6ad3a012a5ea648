"""The invariants with the VRF back end, and while a fabric changes between the two."""

import os
from collections import Counter
from itertools import count, product

import pytest

from railwright.configdb.facts import Interfaces
from railwright.isolation.vrf import members
from railwright.isolation.vrf.interfaces import Progress
from railwright.isolation.vrf.locator import Locator
from railwright.lab.twin.layer3.pipeline import Pipeline
from railwright.planner.planner import Planner
from railwright.planner.ports import moves, offsets
from railwright.planner.ports.numbering import Numbering
from tests.fabrics import clos, host_channels, host_vlans, spec_of, sub_interfaces
from tests.planner.invariants import Broken
from tests.planner.samples import (
    BLUE,
    RED,
    RED6,
    SERVICES,
    STORAGE,
    compact,
    with_prefixes,
    with_sites_vrfs,
    with_vrfs,
)
from tests.planner.vrfs.simulation import VrfSimulation, with_consent

SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "1")))
STEPS = 20_000
SMALL = "10.200.0.0/29"
"""It has room for four of the six ports."""
WIDE = "10.200.0.0/14"
"""It has room for the VLANs' subnets."""
SWAPPED, RENAMED = {"red": "VrfBlue", "blue": "VrfRed"}, {"red": "VrfSpare"}


def edition(underlay="External", backend="Vrf", *, vrfs=(), prefixes=(), **options):
    spines = int(underlay == "Managed")
    isolation = {"services": SERVICES}
    documents = clos(rails=1, spines=spines, underlay=underlay, isolation=isolation, **options)
    if backend == "Acl":
        return with_prefixes(documents, **dict(prefixes))
    with_vrfs(documents, **dict(prefixes))
    for tenant, name in dict(vrfs).items():
        spec_of(documents, tenant)["fabrics"][0]["vrf"] = name
    return documents


def as_the_site_has_it(documents):
    """An External underlay has its VRFs. Each leaf's first host has a setting of the site's."""
    if spec_of(documents, "f")["underlay"] == "Managed":
        configs = compact(documents)
    else:
        configs = with_sites_vrfs(documents, "VrfRed", "VrfBlue", "VrfSpare")
    for config in (config for name, config in configs.items() if name.startswith("leaf")):
        if "Ethernet0" in config.get("INTERFACE", ()):
            config["INTERFACE"]["Ethernet0"]["mpls"] = "disable"
    return configs


def both_ways(underlay, *, consent):
    editions = [edition(underlay, backend, prefixes={"red": RED}) for backend in ("Acl", "Vrf")]
    return [*editions, *map(with_consent, editions)] if consent else editions


def attached(attach, underlay):
    """Only in a VRF do such hosts get addresses in a prefix."""
    in_vrf = edition(underlay, prefixes={"red": WIDE, "blue": WIDE})
    return [attach(in_vrf), attach(edition(underlay, "Acl"))]


def renaming(underlay):
    editions = [edition(underlay, vrfs=vrfs) for vrfs in ({}, SWAPPED, RENAMED)]
    return [*editions, with_consent(editions[1])]


OVERLAPPING, DUAL_STACK = "External, one small prefix for both", "External, dual stack"
FABRICS = {
    OVERLAPPING: lambda: [edition(prefixes={"red": SMALL, "blue": SMALL})],
    DUAL_STACK: lambda: [edition(ipv6=True, prefixes={"red": [RED, RED6], "blue": [RED, RED6]})],
    "Managed, one prefix for both": lambda: [
        edition("Managed", version="202505", prefixes={"red": RED, "blue": RED})
    ],
    "External, renumbered": lambda: [
        edition(prefixes=prefixes)
        for prefixes in ({"red": RED, "blue": BLUE}, {"red": BLUE, "blue": BLUE}, {"blue": RED})
    ],
    "External, VRFs swapped and renamed": lambda: renaming("External"),
    "Managed, VRFs swapped and renamed": lambda: renaming("Managed"),
    "External, changing back end": lambda: both_ways("External", consent=False),
    "External, changing back end with consent": lambda: both_ways("External", consent=True),
    "Managed, changing back end": lambda: both_ways("Managed", consent=True),
    "port channels": lambda: attached(host_channels, "Managed"),
    "VLANs": lambda: attached(host_vlans, "External"),
    "sub-interfaces": lambda: attached(sub_interfaces, "External"),
}


def simulate(fabric, seed, *, operator=True):
    editions = FABRICS[fabric]()
    configs = as_the_site_has_it(editions[0])
    simulation = VrfSimulation(editions, seed, operator=operator, configs=configs, services=STORAGE)
    simulation.run(STEPS)
    return simulation


@pytest.mark.parametrize("fabric", FABRICS)
def test_invariants_hold_after_every_move_and_the_fabric_converges(fabric):
    seen = Counter()
    for seed, writer in product(SEEDS, ["operator", "command line"]):
        simulation = simulate(fabric, f"{fabric} {writer} {seed}", operator=writer == "operator")
        assert simulation.findings() == []
        simulation.check_tidy()
        seen += simulation.counts
    for event in ("releases", "handovers", "late Sets", "partial Sets"):
        assert seen[event] > len(SEEDS), event


def simulate_until_broken(fabric, first_seed=0):
    """A first seed that breaks early only saves time."""
    for seed in range(first_seed, first_seed + 60):
        simulate(fabric, seed)


def trusts_config_db(monkeypatch, *, when_removed):
    progress = Locator._progress

    def trusting(locator, name, configured):
        is_trusted = (configured is None) == when_removed
        return Progress.DONE if is_trusted else progress(locator, name, configured)

    monkeypatch.setattr(Locator, "_progress", trusting)


@pytest.mark.parametrize(
    ("reads_back", "failure"), [(True, "never converged"), (False, "invariant 1")]
)
def test_it_fails_if_a_port_moves_in_one_set(monkeypatch, reads_back, failure):
    edits = moves._Move.edits

    def at_once(move):
        found = edits(move)
        is_removal = found.get(move.one.key, {}) is None
        return found | move.one.in_vrf(move.vrf) if is_removal else found

    monkeypatch.setattr(moves._Move, "edits", at_once)
    if not reads_back:
        monkeypatch.setattr("tests.planner.simulation.interfaces", as_configured)
    with pytest.raises(AssertionError, match=failure):
        simulate_until_broken(OVERLAPPING)


def as_configured(twin):
    return Interfaces.at_rest(twin.config)


def test_it_fails_without_the_wait_for_the_router_interface(monkeypatch):
    trusts_config_db(monkeypatch, when_removed=True)
    with pytest.raises(AssertionError, match=r"invariant|never converged"):
        simulate_until_broken(OVERLAPPING, 9)


def test_it_fails_if_a_job_starts_before_the_move_is_read_back(monkeypatch):
    """It takes an interface that lags behind its permit, so those daemons are slowed."""
    step, turns = Pipeline.step, count()
    monkeypatch.setattr(Pipeline, "step", lambda daemons: next(turns) % 20 == 0 and step(daemons))
    trusts_config_db(monkeypatch, when_removed=False)
    with pytest.raises(Broken, match="invariant 2"):
        simulate_until_broken(OVERLAPPING)


def test_it_fails_if_the_permit_comes_before_the_move_is_read_back(monkeypatch):
    monkeypatch.setattr(members.VrfMembers, "may_permit", lambda *_, **__: True)
    with pytest.raises(Broken, match="invariant 1"):
        simulate_until_broken(OVERLAPPING)


def test_it_fails_if_nothing_flushes_an_ipv6_neighbour(monkeypatch):
    monkeypatch.setattr(moves, "_flushing", lambda *_: {})
    with pytest.raises(AssertionError, match=r"never converged.*has yet to"):
        simulate_until_broken(DUAL_STACK)


def test_it_fails_if_a_tenant_may_have_one_address_on_two_ports(monkeypatch):
    monkeypatch.setattr(offsets, "clashes", lambda *_: iter(()))
    with pytest.raises(Broken, match="invariant 2"):
        simulate_until_broken(OVERLAPPING)


def test_it_fails_if_a_vrf_passes_to_another_tenant_at_once(monkeypatch):
    monkeypatch.setattr(Numbering, "is_clear", lambda *_: True)
    with pytest.raises(Broken, match="invariant 1"):
        simulate_until_broken("External, VRFs swapped and renamed", 4)


def test_it_fails_if_running_jobs_move_without_consent(monkeypatch):
    monkeypatch.setattr(Planner, "_may_interrupt_jobs", lambda _: True)
    with pytest.raises(Broken, match="invariant 2"):
        simulate_until_broken("External, changing back end")
