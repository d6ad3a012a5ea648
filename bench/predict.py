"""Time predictions, advice included, on designed fabrics.

Each figure starts from a new Predictor, so it includes indexing the cables and
working out routes. Reading the resources is not timed.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from numpy.random import default_rng

from railwright.api.profile import TrafficProfile
from railwright.predict.predictor import Predictor
from railwright.predict.results import Trial
from railwright.topology.claims import Claim
from tests.design.blueprints import designed, documents
from tests.fabrics import load

NEIGHBOUR_NODES = 8


def placements(fabric_gpus, gpus):
    """Yields the job packed, and then scattered at random. Jobs of 64 GPUs fill the rest."""
    inputs = load(documents(designed(fabric_gpus)))
    topology, (profile,) = inputs.topologies["backend"], inputs.resources.all(TrafficProfile)
    packed, count = sorted(topology.nodes), gpus // 8
    scattered = default_rng(0).permutation(packed).tolist()
    for placement, nodes in (("packed", packed), ("scattered", scattered)):
        jobs = {"job": nodes[:count]}
        for start in range(count, len(nodes), NEIGHBOUR_NODES):
            jobs[f"other-{start}"] = nodes[start : start + NEIGHBOUR_NODES]
        claims = {
            key: Claim(key, frozenset(p for node in own for p in topology.nodes[node]), profile)
            for key, own in jobs.items()
        }
        yield placement, topology, claims, tuple(jobs["job"])


def timed(method, topology, claims, trial, runs):
    """Returns the result, and the median wall-clock and CPU seconds."""
    times = []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), time.process_time()
        result = method(Predictor(topology), claims, "job", trial)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result, *map(statistics.median, zip(*times, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--sweep", action="store_true", help="also time a sweep of failures")
    parser.add_argument(
        "sizes", nargs="*", default=["1024", "1024/2048", "16384"], metavar="GPUS[/FABRIC_GPUS]"
    )
    options = parser.parse_args()
    row = "{:>7} {:>7} {:>6}  {:<10} {:<10} {:>8} {:>6} {:>6} {:>11}"
    names = "GPUs", "Fabric", "Others", "Placement", "Collective", "Of ideal", "Wall s", "CPU s"
    print(row.format(*names, "Sweep CPU s" * options.sweep))
    for size in options.sizes:
        gpus, fabric_gpus = (int(part) for part in (size.split("/") * 2)[:2])
        for placement, topology, claims, order in placements(fabric_gpus, gpus):
            for collective in ("AllReduce", "AllToAll"):
                asked = topology, claims, Trial(collective, order=order)
                prediction, wall, cpu = timed(Predictor.predict, *asked, options.runs)
                sweep = f"{timed(Predictor.sweep, *asked, 1)[2]:.1f}" if options.sweep else ""
                case = f"{gpus:,}", f"{fabric_gpus:,}", len(claims) - 1, placement, collective
                figures = f"{prediction.share:.0%}", f"{wall:.2f}", f"{cpu:.2f}", sweep
                print(row.format(*case, *figures), flush=True)


if __name__ == "__main__":
    main()
