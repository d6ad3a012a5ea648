"""A change costs what its owner's leaves cost, whatever the size of the fabric."""

import cProfile
import pstats
from collections import Counter

import pytest

from railwright.api.profile import TrafficProfile
from railwright.configdb.config import edited
from railwright.planner.model import Observed, Ready
from railwright.planner.planner import Planner
from railwright.planner.ports.records import to_record
from railwright.planner.render import render
from tests.fabrics import claim, clos, load, resource
from tests.planner.rig import Rig
from tests.planner.samples import with_prefixes
from tests.planner.simulation import release_if_ready


@pytest.mark.parametrize("operator", [False, True])
@pytest.mark.parametrize("version", ["202505", "202511", "202605"])
def test_a_new_owner_costs_each_of_its_leaves_one_set_for_permits_and_one_for_tuning(
    version, operator
):
    rig = Rig(clos(nodes=9, version=version), operator=operator)
    rig.claim("old", "blue", [0, 3], "brisk")
    rig.converge()
    rig.claim("new", "red", [4, 5, 8], "bulk")
    leaves = ["leaf-1-0", "leaf-1-1", "leaf-2-0", "leaf-2-1"]
    assert rig.converge() == [(leaf, stage) for stage in ("permits", "tune") for leaf in leaves]
    assert rig.reason("new") == "Isolated"
    assert rig.flaps == []
    assert rig.converge() == []


def test_the_permits_are_one_move_on_202605():
    rig = Rig(clos())
    rig.claim("job", "red", [0, 2, 4])
    assert len(rig.converge()) == 4
    assert {name: twin.moves for name, twin in rig.twins.items() if twin.moves} == dict.fromkeys(
        ["leaf-0-0", "leaf-0-1", "leaf-1-0", "leaf-1-1"], 1
    )


class Watched(dict):
    """Notes the keys that are asked for, and takes a scan as a visit to all of them."""

    def __init__(self, items, seen, switch_of=lambda key: key):
        super().__init__(items)
        self._seen, self._switch_of = seen, switch_of

    def __getitem__(self, key):
        self._seen.add(self._switch_of(key))
        return super().__getitem__(key)

    def __iter__(self):
        self._seen.update(map(self._switch_of, super().keys()))
        return super().__iter__()

    def items(self):
        return [(key, self[key]) for key in self]

    def values(self):
        return [self[key] for key in self]


def plan_one_job(gpus):
    """The switches visited and the Sets made, for 256 GPUs among other tenants' running jobs."""
    nodes = gpus // 8
    inputs = load(clos(nodes, rails=8, per_leaf=64, spines=0))
    topology = inputs.topologies["f"]
    running = {
        f"job-{first}": claim(topology, f"other-{first}", range(first, first + 32))
        for first in range(32, nodes, 32)
    }
    planner = Planner(topology)
    for name, config in render(topology, running):
        planner.observe(name, Observed.at_rest(config))
    planner.set_claims(running)
    job = claim(topology, "red", range(32), inputs.resources.get(TrafficProfile, "bulk"))

    visited, sets = set(), Counter()
    planner.views = planner.allocator.views = planner.allocator.budget._views = Watched(
        planner.views, visited
    )
    topology.switches = Watched(topology.switches, visited)
    topology.ports = Watched(topology.ports, visited, lambda port: port.switch)
    topology.hosts = Watched(topology.hosts, visited, lambda port: port.switch)
    dirty = planner.set_claims({"new": job})
    while dirty:
        if change := planner.begin(dirty.pop()):
            sets[change.stage] += 1
            dirty |= planner.observe(
                change.switch, Observed.at_rest(edited(change.before, change.edits))
            )
    assert isinstance(release_if_ready(planner, "new"), Ready)
    return visited, sets


def test_planning_visits_the_same_switches_at_1024_and_at_16384_gpus():
    leaves = {f"leaf-0-{rail}" for rail in range(8)}
    assert plan_one_job(1024) == plan_one_job(16384) == (leaves, {"permits": 8, "tune": 8})


def calls_to_allocate(nodes):
    """Counts the calls in `planner/ports/` for a job, while other tenants fill the fabric."""
    documents, firsts = clos(nodes, per_leaf=4, spines=0), range(4, nodes, 2)
    for n in firsts:
        spec = {
            "namespaces": [f"t{n}"],
            "fabrics": [{"name": "f", "prefixes": [f"10.200.{n}.0/24"]}],
        }
        documents.append(resource("Tenant", f"t{n}", spec))
    topology = load(with_prefixes(documents, red="10.201.0.0/24")).topologies["f"]
    running = {f"job-{n}": claim(topology, f"t{n}", [n, n + 1]) for n in firsts}
    planner = Planner(topology, operator=True)
    for name, config in render(topology, running):
        planner.observe(name, Observed.at_rest(config))
    planner.set_claims(running)
    for key in running:
        planner.set_record(key, to_record(key, planner.allocator))

    with cProfile.Profile() as profile:
        for job in (claim(topology, "red", range(4)), None):
            dirty = planner.set_claims({"new": job})
            dirty |= planner.set_record("new", to_record("new", planner.allocator))
            while dirty:
                if change := planner.begin(dirty.pop()):
                    config = edited(change.before, change.edits)
                    dirty |= planner.observe(change.switch, Observed.at_rest(config))
            assert not job or planner.allocator.is_served(job)
    calls = pstats.Stats(profile).stats.items()
    return sum(count for (path, _, _), (count, *_) in calls if "planner/ports" in path)


def test_allocating_a_job_costs_the_same_among_2_tenants_and_among_30():
    assert calls_to_allocate(8) == calls_to_allocate(64) > 0
