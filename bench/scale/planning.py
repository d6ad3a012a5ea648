"""Times the Planner alone, from one job's claim to Ready, on switches in memory."""

from statistics import median
from time import process_time

from bench.scale.apart import apart
from bench.scale.fabrics import FABRIC, GPUS_PER_NODE, TENANTS, claim_of, designed, filled
from bench.scale.figures import Figure
from railwright.configdb.config import edited
from railwright.planner.model import Observed, Ready
from railwright.planner.planner import Planner
from railwright.planner.render import render
from railwright.topology.inputs import from_files

RUNS = 9


def measure(scratch, sizes):
    times = []
    for gpus in (sizes.small, sizes.largest):
        times.append(apart(run, designed(scratch, gpus), sizes.job // GPUS_PER_NODE))
        yield Figure(f"Planning one job among {gpus:,} GPUs", times[-1], "s")
    yield Figure(
        f"Planning, {sizes.largest:,} against {sizes.small:,}", times[1] / times[0], "x", 1.5
    )


def run(folder, size):
    """Times one job, while all the other nodes run jobs, some of them the same tenant's."""
    topology = from_files([folder]).topologies[FABRIC]
    nodes = sorted(topology.nodes)
    running, planner = filled(topology, nodes[size:]), Planner(topology)
    for name, config in render(topology, running):
        planner.observe(name, Observed.at_rest(config))
    planner.set_claims(running)
    job, times = claim_of(topology, TENANTS[0], nodes[:size]), []
    for _ in range(RUNS):
        began = process_time()
        _converge(planner, planner.set_claims({"new": job}))
        assert isinstance(planner.claim_status("new"), Ready)
        times.append(process_time() - began)
        _converge(planner, planner.set_claims({"new": None}))
    return median(times)


def _converge(planner, dirty):
    while dirty:
        if change := planner.begin(dirty.pop()):
            config = edited(change.before, change.edits)
            dirty |= planner.observe(change.switch, Observed.at_rest(config))
