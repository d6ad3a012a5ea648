"""Finds what slows a job most, and the link where that happens."""

from collections import defaultdict

import numpy as np

from railwright.predict.jobs import ModelJob
from railwright.predict.results import Bottleneck, BottleneckCause
from railwright.predict.scenario import Scenario, Simulation, harmonic_mean, utilisation
from railwright.predict.wiring import Floats, TierPairs, Wiring
from railwright.topology.headroom import round_trip_microseconds
from railwright.topology.longhaul import distance

_NEGLIGIBLE = 0.995
_TIES = 1 - 1e-9


def bottleneck_of(scenario: Scenario, job: ModelJob, run: Simulation) -> Bottleneck:
    wiring = scenario.wiring

    def at(weights: Floats, cause: BottleneckCause, why: str) -> Bottleneck:
        link = int(run.links[np.argmax(weights)])
        return Bottleneck(cause, why, wiring.ports[link], wiring.peer(link))

    if run.rate >= _NEGLIGIBLE * run.ceiling:
        if run.ceiling == run.traffic.inside:
            why = "its scale-up links" + ", as it stays off the fabric" * (not len(run.links))
            return Bottleneck("ScaleUp", why)
        return at(run.traffic.ends[run.links] / run.capacity, "Nic", "its NICs run at line rate")
    if np.median(run.shared) >= _NEGLIGIBLE * run.window:
        trip = f"{round_trip_microseconds(run.meters) / 1000:.3g} ms"
        why = f"NCCL's buffers are too small for the {trip} round trip of {distance(run.meters)}"
        return at(wiring.meters[run.links], "Window", why)
    alone = harmonic_mean(run.alone)
    thin, hashed = run.even / min(run.ceiling, run.window), alone / run.even
    if run.rate / alone < min(thin, hashed):
        delays, link = _delays(run, run.loads, run.share), contested_link(run)
        if scenario.others(job).mean[link] > 2 * scenario.background.mean[link] + 1e-6:
            return at(delays, "Storage", "it shares the link with storage traffic")
        return at(delays, "Neighbours", "it shares the link with other jobs")
    if thin <= hashed:
        why = f"the job oversubscribes it {run.ceiling / run.even:.3g}:1, even if spread evenly"
        return at(_delays(run, run.mean, run.capacity), "Capacity", why)
    why = f"flows collide on a link like this, and ask {run.ceiling / alone:.2f} times its speed"
    return at(_delays(run, run.loads, run.capacity), "Collisions", why)


def contested_link(run: Simulation) -> int:
    return int(run.links[np.argmax(_delays(run, run.loads, run.share))])


def thin_tiers(wiring: Wiring, run: Simulation) -> TierPairs:
    """Returns the pairs of tiers whose links cause at least a tenth of the job's link delay."""
    delays = _delays(run, run.loads, run.share)
    by_tiers = defaultdict[tuple[int, int], float](float)
    for column in np.flatnonzero(delays).tolist():
        if not wiring.is_end(link := int(run.links[column])):
            by_tiers[wiring.tiers_of(link)] += delays[column]
    return frozenset(tiers for tiers, delay in by_tiers.items() if delay >= delays.sum() / 10)


def _delays(run: Simulation, loads: Floats, capacity: Floats) -> Floats:
    """Returns the time that each link adds, over the outcomes in which it is the fullest."""
    utilisations = np.atleast_2d(utilisation(loads, capacity))
    fullest = utilisations.max(axis=1, keepdims=True)
    excess = np.maximum(fullest - 1 / run.ceiling, 0)
    return np.asarray(np.where(utilisations >= _TIES * fullest, excess, 0).sum(axis=0))
