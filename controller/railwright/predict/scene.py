"""Runs one job on a fabric in some state, beside whatever else is on it.

A collective waits for its slowest flow, so its bus bandwidth in one hash outcome is the least,
over its links, of what it can have of the link over what it puts on it.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import default_rng

from railwright.predict.forwarding import Forwarding
from railwright.predict.hashing import deviations, flows_of
from railwright.predict.jobs import Job
from railwright.predict.results import Assumptions
from railwright.predict.sharing import Crowd, Offer, available
from railwright.predict.storage import storage_offers
from railwright.predict.traffic import Cut, Traffic, traffic_of
from railwright.predict.wiring import Floats, Ints, Wiring
from railwright.topology.headroom import round_trip_microseconds

_FEWEST_OUTCOMES, _MOST_OUTCOMES = 16, 2000
_MOST_DRAWS, _MOST_CELLS = 1 << 19, 1 << 19
"""Outcomes times flows, and outcomes times links."""


@dataclass(frozen=True)
class Run:
    """Rates are Gb/s of bus bandwidth. Matrices have a row for each outcome."""

    traffic: Traffic
    links: Ints
    mean: Floats
    loads: Floats
    capacity: Floats
    share: Floats
    """What the job can have of that."""
    ceiling: float
    """What its own NICs and scale-up links allow."""
    window: float
    meters: float
    """What its windows allow, and the way between sites that sets that."""

    def rates(self, capacity: Floats, loads: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            fullest = strain(loads, capacity).max(axis=-1, initial=0)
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
        return typical(self.shared)

    @property
    def error(self) -> float:
        """The standard error of `rate`, as a fraction of it."""
        times = self.rate / self.shared if self.rate else np.zeros(1)
        return float(times.std() / np.sqrt(len(times)))


def strain(loads: Floats, capacity: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.divide(loads, capacity, out=np.zeros(loads.shape), where=loads > 1e-12)


def typical(rates: Floats) -> float:
    """The rate of the mean time, since it is times that add up over a job."""
    return float(1 / np.mean(1 / rates)) if rates.all() else 0.0


def ceiling_of(wiring: Wiring, traffic: Traffic) -> float:
    ends = np.flatnonzero(traffic.ends)
    return float((wiring.capacity(ends) / traffic.ends[ends]).min(initial=traffic.inside))


@dataclass(frozen=True)
class Scene:
    forwarding: Forwarding
    assumptions: Assumptions
    crowd: Crowd
    """The other jobs."""
    storage: dict[int, float]
    busy: Ints
    """The other jobs' cables, which storage traffic also uses."""
    _stored: dict[bytes, Crowd] = field(default_factory=dict, init=False)

    @property
    def wiring(self) -> Wiring:
        return self.forwarding.wiring

    def run(self, job: Job, outcomes: int | None = None) -> Run:
        """Raises Cut."""
        run = self._alone(job, outcomes or self.assumptions.outcomes, stream=0)
        others = self.others(job).on(run.links)
        if not any(offered.any() for offered in others.values()):
            return run
        loads = run.loads
        if len(loads) == 1:
            loads = loads.repeat(outcomes or self.crowd.outcomes, axis=0)
        classes = self.wiring.topology.fabric.spec.classes
        share = available(run.capacity, loads * run.ceiling, job.priority, others, classes)
        return replace(run, loads=loads, share=share)

    def others(self, job: Job) -> Crowd:
        """The other jobs, and the storage traffic of theirs and of this one."""
        if not self.storage:
            return self.crowd
        busy = np.union1d(self.busy, job.cables)
        if (key := busy.tobytes()) not in self._stored:
            self._stored.clear()
            self._stored[key] = Crowd(len(self.wiring), self.crowd)
            for offer in storage_offers(self.forwarding, busy, self.storage):
                self._stored[key].add(offer)
        return self._stored[key]

    def offer(self, job: Job) -> Offer | None:
        """What a job is to its neighbours. The same each time, so it can be taken away again."""
        try:
            run = self._alone(job, self.crowd.outcomes, stream=1 + zlib.crc32(job.key.encode()))
        except Cut:
            return None
        if not len(run.links):
            return None
        pressure, demand = run.loads * run.ceiling, run.loads * run.alone[:, None]
        return Offer(job.priority, run.links, pressure, demand, run.mean * run.ceiling)

    def changed(
        self, neighbours: Iterable[tuple[Job, Job | None]], forwarding: Forwarding | None = None
    ) -> "Scene":
        """With each of these neighbours replaced or gone, and routed anew."""
        forwarding = forwarding or self.forwarding
        crowd = Crowd(len(forwarding.wiring), self.crowd)
        scene = replace(self, forwarding=forwarding, crowd=crowd)
        for before, after in neighbours:
            if offer := self.offer(before):
                crowd.add(offer, -1)
            if after and (offer := scene.offer(after)):
                crowd.add(offer)
        return scene

    def _alone(self, job: Job, outcomes: int | None, stream: int) -> Run:
        forwarding, wiring = self.forwarding, self.wiring
        traffic = traffic_of(wiring, job, forwarding.is_up, self.assumptions)
        sources, targets, volumes, _, windows = traffic.demands
        meters = forwarding.ways(sources, targets)
        if len(lost := np.flatnonzero(np.isinf(meters))):
            here, there = (wiring.boxes[boxes[lost[0]]].name for boxes in (sources, targets))
            raise Cut(f"{here} has no route to {there}")
        mean = traffic.ends + forwarding.spread(sources, targets, volumes)
        links = np.flatnonzero(mean)
        loads = mean[None, links]
        if len(sources) and not self.assumptions.nic_spraying:
            flows = flows_of(forwarding, traffic.demands, job.modes, len(links))
            fitting = min(_MOST_DRAWS // max(len(flows.sizes), 1), _MOST_CELLS // len(links))
            outcomes = outcomes or min(max(fitting, _FEWEST_OUTCOMES), _MOST_OUTCOMES)
            chance = default_rng([self.assumptions.seed, stream])
            loads = np.maximum(loads + deviations(forwarding, flows, links, outcomes, chance), 0)
        window, way = np.inf, 0.0
        if meters.any():
            tightest = np.argmax(meters / windows)
            way = float(meters[tightest])
            window = float(windows[tightest]) * 8 / round_trip_microseconds(way) / 1000
        capacity, ceiling = wiring.capacity(links), ceiling_of(wiring, traffic)
        return Run(traffic, links, mean[links], loads, capacity, capacity, ceiling, window, way)
