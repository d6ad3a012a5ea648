"""Simulates one job on a fabric in a given state, alongside the other traffic.

A collective waits for its slowest flow. So its bus bandwidth in one hash outcome is the minimum,
over its links, of the capacity available to it divided by the load that it offers.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import default_rng

from railwright.predict.bonds import bond_deviations
from railwright.predict.forwarding import Forwarding
from railwright.predict.hashing import deviations, flows_of
from railwright.predict.jobs import ModelJob
from railwright.predict.results import Assumptions
from railwright.predict.sharing import BackgroundLoad, OfferedLoad, available
from railwright.predict.storage import storage_offers
from railwright.predict.traffic import JobTraffic, Unreachable, traffic_of
from railwright.predict.wiring import Floats, Ints, Wiring
from railwright.topology.headroom import round_trip_microseconds

_FEWEST_OUTCOMES, _MOST_OUTCOMES = 16, 2000
_MOST_DRAWS, _MOST_CELLS = 1 << 19, 1 << 19
"""Limits on outcomes times flows, and on outcomes times links."""


@dataclass(frozen=True)
class Simulation:
    """One simulated job. Rates are Gb/s of bus bandwidth, and matrices have a row per outcome."""

    traffic: JobTraffic
    links: Ints
    mean: Floats
    loads: Floats
    capacity: Floats
    share: Floats
    """The part of `capacity` that other traffic leaves for the job."""
    ceiling: float
    """The rate that its own NICs and scale-up links allow."""
    window: float
    meters: float
    """The rate that NCCL's buffers allow, and the distance between sites that determines it."""

    def rates(self, capacity: Floats, loads: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            fullest = utilisation(loads, capacity).max(axis=-1, initial=0)
            return np.atleast_1d(np.minimum(1 / fullest, min(self.ceiling, self.window)))

    @cached_property
    def even(self) -> float:
        return float(self.rates(self.capacity, self.mean)[0])

    @cached_property
    def alone(self) -> Floats:
        return self.rates(self.capacity, self.loads)

    @cached_property
    def shared(self) -> Floats:
        return self.alone if self.share is self.capacity else self.rates(self.share, self.loads)

    @property
    def rate(self) -> float:
        return harmonic_mean(self.shared)

    @property
    def error(self) -> float:
        """The standard error of `rate`, as a fraction of it."""
        times = self.rate / self.shared if self.rate else np.zeros(1)
        return float(times.std() / np.sqrt(len(times)))


def utilisation(loads: Floats, capacity: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.divide(loads, capacity, out=np.zeros(loads.shape), where=loads > 1e-12)


def harmonic_mean(rates: Floats) -> float:
    """Returns the rate of the mean time, since times, not rates, add up over a job."""
    return float(1 / np.mean(1 / rates)) if rates.all() else 0.0


def ceiling_of(wiring: Wiring, traffic: JobTraffic) -> float:
    ends = np.flatnonzero(traffic.ends)
    return float((wiring.capacity(ends) / traffic.ends[ends]).min(initial=traffic.inside))


@dataclass(frozen=True)
class Scenario:
    forwarding: Forwarding
    assumptions: Assumptions
    background: BackgroundLoad
    """The other jobs' load."""
    storage: dict[int, float]
    busy: Ints
    """The other jobs' cables, which storage traffic also uses."""
    _stored: dict[bytes, BackgroundLoad] = field(default_factory=dict, init=False)

    @property
    def wiring(self) -> Wiring:
        return self.forwarding.wiring

    def run(self, job: ModelJob, outcomes: int | None = None) -> Simulation:
        """Simulates the job. Raises `Unreachable` if some ranks cannot reach each other."""
        run = self._alone(job, outcomes or self.assumptions.outcomes, stream=0)
        others = self.others(job).on(run.links)
        if not any(offered.any() for offered in others.values()):
            return run
        loads = run.loads
        if len(loads) == 1:
            loads = loads.repeat(outcomes or self.background.outcomes, axis=0)
        classes = self.wiring.topology.fabric.spec.classes
        share = available(run.capacity, loads * run.ceiling, job.priority, others, classes)
        return replace(run, loads=loads, share=share)

    def lost_ports(self, job: ModelJob) -> int:
        return int((~self.forwarding.is_up[2 * job.cables]).sum())

    def working_nics(self, job: ModelJob) -> int:
        """Counts its NICs that are up. A port channel is, while any of its members is."""
        return len(self.wiring.nics(job.cables[self.forwarding.is_up[2 * job.cables]].tolist()))

    def others(self, job: ModelJob) -> BackgroundLoad:
        """Returns the other jobs' load, plus all storage traffic including this job's."""
        if not self.storage:
            return self.background
        busy = np.union1d(self.busy, job.cables)
        if (key := busy.tobytes()) not in self._stored:
            self._stored.clear()
            self._stored[key] = BackgroundLoad(len(self.wiring), self.background)
            for offer in storage_offers(self.forwarding, busy, self.storage):
                self._stored[key].add(offer)
        return self._stored[key]

    def offer(self, job: ModelJob) -> OfferedLoad | None:
        """Returns the load that a job imposes. Deterministic, so it can be subtracted later."""
        stream = 1 + zlib.crc32(job.key.encode())
        try:
            run = self._alone(job, self.background.outcomes, stream)
        except Unreachable:
            return None
        if not len(run.links):
            return None
        pressure, demand = run.loads * run.ceiling, run.loads * run.alone[:, None]
        return OfferedLoad(job.priority, run.links, pressure, demand, run.mean * run.ceiling)

    def changed(
        self,
        neighbours: Iterable[tuple[ModelJob, ModelJob | None]],
        forwarding: Forwarding | None = None,
    ) -> "Scenario":
        """Returns a copy in which these neighbours are replaced or removed, and rerouted."""
        forwarding = forwarding or self.forwarding
        background = BackgroundLoad(len(forwarding.wiring), self.background)
        scenario = replace(self, forwarding=forwarding, background=background)
        for before, after in neighbours:
            if offer := self.offer(before):
                background.add(offer, -1)
            if after and (offer := scenario.offer(after)):
                background.add(offer)
        return scenario

    def _alone(self, job: ModelJob, outcomes: int | None, stream: int) -> Simulation:
        forwarding, wiring = self.forwarding, self.wiring
        traffic = traffic_of(wiring, job, forwarding.is_up, self.assumptions)
        sources, targets, volumes, _, windows = traffic.demands
        meters = forwarding.ways(sources, targets)
        if len(lost := np.flatnonzero(np.isinf(meters))):
            here, there = (wiring.boxes[boxes[lost[0]]].name for boxes in (sources, targets))
            raise Unreachable(f"{here} has no route to {there}")
        mean = traffic.ends + forwarding.spread(sources, targets, volumes)
        links = np.flatnonzero(mean)
        loads = mean[None, links]
        if traffic.is_hashed and not self.assumptions.nic_spraying:
            flows = flows_of(forwarding, traffic.demands, job.modes, len(links))
            fitting = min(_MOST_DRAWS // max(len(flows.sizes), 1), _MOST_CELLS // len(links))
            outcomes = outcomes or min(max(fitting, _FEWEST_OUTCOMES), _MOST_OUTCOMES)
            rng = default_rng([self.assumptions.seed, stream])
            loads = loads + deviations(forwarding, flows, links, outcomes, rng)
            if traffic.bonds:
                loads += bond_deviations(traffic.bonds, traffic.ends, links, outcomes, rng)
            loads = np.maximum(loads, 0)
        window, way = np.inf, 0.0
        if meters.any():
            tightest = np.argmax(meters / windows)
            way = float(meters[tightest])
            window = float(windows[tightest]) * 8 / round_trip_microseconds(way) / 1000
        mean, capacity, ceiling = mean[links], wiring.capacity(links), ceiling_of(wiring, traffic)
        return Simulation(traffic, links, mean, loads, capacity, capacity, ceiling, window, way)
