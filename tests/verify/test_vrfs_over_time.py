"""What the planner leaves on twins is proved, by the command and by the operator alike."""

import pytest

from railwright.verify.proof import verify
from tests.fabrics import spec_of
from tests.operator.test_proofs import Watched
from tests.planner.samples import RED
from tests.planner.simulation import interfaces
from tests.verify.vrf_fabrics import A, B, documents


def edition(backend="Vrf", red=RED, blue=None, vrf="VrfRed", **fabric):
    found = documents(None, backend, (), **fabric)
    for tenant, prefix in (("red", red), ("blue", blue)):
        spec_of(found, tenant)["fabrics"][0]["prefixes"] = [prefix] if prefix else []
    spec_of(found, "red")["fabrics"][0] |= {"vrf": vrf, "vlan": 101 if vrf == "VrfRed" else 103}
    return found


def proof_of(rig):
    states = {name: interfaces(twin) for name, twin in rig.twins.items()}
    return verify(rig.topology, rig.planner.allocator.claims, rig.configs, states=states)


def start(rig, key, owner, nodes):
    rig.claim(key, owner, nodes)
    rig.planner.set_unstarted(key, rig.planner.allocator.claims[key].ports)
    rig.converge()
    assert rig.reason(key) == "Isolated"
    rig.planner.set_unstarted(key, frozenset())


@pytest.fixture
def running(monkeypatch):
    def running(found):
        watched = Watched(monkeypatch, found)
        watched.rig.converge()
        start(watched.rig, "old", "red", [0, 3])
        return watched

    return running


EDITS = {
    "to VRFs": ({"backend": "Acl"}, {}, "red keeps 2 ports isolated by address"),
    "to VRFs, with no prefix": ({"backend": "Acl", "red": None}, {"red": None}, "red keeps 2 ports"),
    "to VRFs and another prefix": ({"backend": "Acl"}, {"red": "10.201.0.0/24"}, "red keeps 2 ports"),
    "a larger prefix": ({"red": "10.200.0.0/30"}, {"red": "10.200.0.0/23"}, "keep addresses in 10.200.0.2/31"),
    "to ACLs": ({}, {"backend": "Acl"}, "red keeps 2 ports in VrfRed"),
    "another VRF": ({}, {"vrf": "VrfNew"}, "apart from any that it has in VrfNew"),
    "another prefix": ({}, {"red": "10.201.0.0/24"}, "ports of red keep addresses in 10.200.0.0/31"),
    "a shared prefix": ({}, {"blue": RED}, "external peers are trusted"),
}  # fmt: skip


@pytest.mark.parametrize("name", EDITS)
async def test_a_running_job_and_new_ones_are_proved_after_an_edit(running, name):
    before, after, stated = EDITS[name]
    watched = running(edition(**before))
    rig = watched.rig
    rig.update_topology(edition(**after))
    watched.proofs.topology_changed()
    rig.converge()
    start(rig, "new", "red", [2, 5])
    start(rig, "other", "blue", [1, 4])
    found = proof_of(rig)
    assert [*map(str, found.findings)] == []
    assert any(stated in line for line in found.exceptions)
    assert set((await watched.check()).values()) == {"Proved"}
    assert set((await watched.check(B)).values()) == {"Proved"}


async def test_a_handover_shows_no_finding_and_costs_only_its_own_leaves(running):
    watched = running(edition(blue=RED, nodes=9))
    rig = watched.rig
    assert set((await watched.check()).values()) == {"Proved"}
    rig.planner.set_claims({"old": None})
    rig.claim("next", "blue", [0, 3])
    reasons, checked = set(), set()
    while rig.round():
        reasons.update((await watched.check(A, B)).values())
        checked.update(watched.checked)
    assert (reasons, checked, rig.reason("next")) == ({"Proved"}, {A, B}, "Isolated")


async def test_the_condition_says_what_a_site_is_trusted_with(monkeypatch, running):
    configs = running(edition()).rig.configs
    watched = Watched(monkeypatch, edition(underlay="External", mode="Observe"), configs)
    watched.rig.claim("old", "red", [0, 3])
    watched.rig.read_all()
    assert set((await watched.check()).values()) == {"PartlyProved"}
    assert "trusted to keep VrfBlue, VrfRed apart" in watched.proofs.condition(A).message


async def test_tenants_learn_of_a_leak_and_not_whose_it_is(running):
    watched = running(edition())
    watched.plant(A, "STATIC_ROUTE", "VrfBlue|10.200.0.0/24", {"nexthop-vrf": "VrfRed"})
    assert (await watched.check())[A] == "RouteLeak"
    assert watched.proofs.bypasses == f"RouteLeak on {A}"
