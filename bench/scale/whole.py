"""Times loading, compiling and verifying a whole fabric in which every node has a job."""

from time import process_time

from bench.scale.apart import apart, peak_gigabytes
from bench.scale.fabrics import FABRIC, designed, filled
from bench.scale.figures import Figure
from railwright.planner.render import render
from railwright.topology.inputs import from_files
from railwright.verify.proof import verify


def measure(scratch, sizes):
    totals = []
    for gpus in (sizes.usual, sizes.largest):
        steps, memory = apart(run, designed(scratch, gpus))
        is_largest = gpus == sizes.largest
        for step, seconds in steps.items():
            yield Figure(f"{step} {gpus:,} GPUs", seconds, "s")
        totals.append((sum(steps.values()), memory))
        yield Figure(f"All three, {gpus:,} GPUs", totals[-1][0], "s", 60 if is_largest else None)
        yield Figure(f"Peak memory, {gpus:,} GPUs", memory, "GB", 2 if is_largest else None)
    for name, small, large in zip(("Time", "Memory"), *totals, strict=True):
        yield Figure(f"{name}, {sizes.largest:,} against {sizes.usual:,}", large / small, "x", 10)


def run(folder):
    began = process_time()
    topology = from_files([folder]).topologies[FABRIC]
    loaded = process_time()
    claims = filled(topology, sorted(topology.nodes))
    configs = dict(render(topology, claims))
    compiled = process_time()
    proof = verify(topology, claims, configs)
    steps = {"Load": loaded - began, "Compile": compiled - loaded}
    assert not proof.findings, proof.findings[0]
    return steps | {"Verify": process_time() - compiled}, peak_gigabytes()
