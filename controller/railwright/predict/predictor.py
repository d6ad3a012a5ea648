"""The model's entry point."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.predict.advice import Adviser
from railwright.predict.bottlenecks import bottleneck_of
from railwright.predict.collectives import latency_seconds
from railwright.predict.fabric_load import FabricLoad
from railwright.predict.failures import Part, cases
from railwright.predict.jobs import ModelJob, members_of
from railwright.predict.notes import balancing_of, notes_on
from railwright.predict.results import Assumptions, Bottleneck, Outage, Prediction, Trial
from railwright.predict.scenario import Scenario, Simulation, ceiling_of, harmonic_mean
from railwright.predict.traffic import Unreachable, traffic_of
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.headroom import round_trip_microseconds
from railwright.topology.topology import Topology

_TOLERATED_LOSS = 0.02
_WORST_FIRST = ("Cut", "LosesPorts", "Slowed", "Kept")

Claims = Mapping[str, Claim]


class NoCollective(UserError):
    """The job has no two GPUs that can communicate."""


class Predictor:
    """Predicts jobs' speed on one topology. It is not thread-safe.

    It caches the other jobs' load, so a call computes only the given job and what has changed since
    the last call. Results do not depend on earlier calls.
    """

    def __init__(self, topology: Topology, assumptions: Assumptions | None = None) -> None:
        self.topology, self.assumptions = topology, assumptions or Assumptions()

    @cached_property
    def _fabric(self) -> FabricLoad:
        return FabricLoad(self.topology, self.assumptions)

    def predict(
        self, claims: Claims, key: str, trial: Trial | None = None, *, advise: bool = True
    ) -> Prediction:
        baseline = self._baseline(claims, key, trial)
        return baseline.prediction(baseline.scenario, baseline.run, advise=advise)

    def fail(
        self, claims: Claims, key: str, parts: Collection[Part], trial: Trial | None = None
    ) -> Outage:
        """Predicts the job with all of these links and switches down at once."""
        return self._baseline(claims, key, trial).outage(parts, advise=True)

    def sweep(self, claims: Claims, key: str, trial: Trial | None = None) -> list[Outage]:
        """Predicts each single failure that could affect the job, worst first."""
        outages = self._baseline(claims, key, trial).outages()
        return sorted(outages, key=lambda o: (_WORST_FIRST.index(o.verdict), round(o.kept, 9)))

    def neighbours(self, claims: Claims, key: str) -> list[str]:
        """Returns the jobs that may share a link with this one."""
        baseline = self._baseline(claims, key, None)
        if isinstance(baseline.run, Unreachable):
            return []
        return [job.key for job, _ in self._fabric.beside(baseline.job, baseline.run)]

    def free_nodes(self, claims: Claims, owner: str) -> list[str]:
        return self._fabric.locations.free(claims, owner)

    def closest(self, free: list[str], count: int) -> list[str]:
        return self._fabric.locations.packed(free, count)

    def gpus_of(self, node: str) -> int:
        return members_of(self._fabric.wiring, self.topology.nodes[node], self.assumptions)[0].gpus

    def _baseline(self, claims: Claims, key: str, trial: Trial | None) -> "_Baseline":
        return _Baseline(self._fabric, *self._fabric.around(claims, key, trial or Trial()))


def _attempt(
    scenario: Scenario, job: ModelJob, outcomes: int | None = None
) -> Simulation | Unreachable:
    try:
        return scenario.run(job, outcomes)
    except Unreachable as cut:
        return cut


class _Baseline:
    """One job's run on the fabric as it is, which failures are compared with."""

    def __init__(self, fabric: FabricLoad, scenario: Scenario, job: ModelJob) -> None:
        self.fabric, self.scenario, self.job = fabric, scenario, job
        if job.ranks < 2:
            raise NoCollective(f"{job.key} has fewer than two GPUs, so it runs no collective")
        self.run = _attempt(scenario, job)
        self.ideal = self._ideal()
        if math.isinf(self.ideal):
            raise NoCollective(f"{job.key} has no two GPUs that this fabric joins")

    def _ideal(self) -> float:
        """The rate that its hosts allow, counting ports on out-of-service switches too."""
        wiring = self.scenario.wiring
        if isinstance(self.run, Simulation) and not self.scenario.lost_ports(self.job):
            return self.run.ceiling
        try:
            whole = traffic_of(wiring, self.job, wiring.gbps > 0, self.scenario.assumptions)
        except Unreachable:
            return 0.0
        return ceiling_of(wiring, whole)

    def prediction(
        self, scenario: Scenario, run: Simulation | Unreachable, *, advise: bool
    ) -> Prediction:
        job, ran = self.job, run if isinstance(run, Simulation) else None
        adviser = Adviser(self.fabric, scenario, job, ran, self.ideal)
        cut = Prediction(
            collective=job.collective,
            ranks=job.ranks,
            nodes=len(job.members),
            ideal=self.ideal / 8,
            bottleneck=Bottleneck("Unreachable", str(run) if ran is None else ""),
            queue_pairs=job.queue_pairs,
            balancing=balancing_of(scenario, job),
            changes=adviser.changes() if advise else (),
            notes=tuple(notes_on(scenario, job, self.fabric.claims[job.key], ran)),
        )
        if ran is None:
            return cut
        traffic, trip = ran.traffic, round_trip_microseconds(ran.meters) / 1e6
        low, high = (np.percentile(ran.shared, (5, 95)) / 8).tolist()
        return replace(
            cut,
            ranks=traffic.ranks,
            bus_bandwidth=ran.rate / 8,
            low=low,
            high=high,
            even=ran.even / 8,
            alone=harmonic_mean(ran.alone) / 8,
            latency_seconds=latency_seconds(job.collective, traffic.ranks, traffic.domains, trip),
            bottleneck=bottleneck_of(scenario, job, ran),
            outcomes=len(ran.shared),
        )

    def outage(self, parts: Collection[Part], *, advise: bool) -> Outage:
        fabric, wiring, before = self.fabric, self.scenario.wiring, self.run
        state = fabric.state._replace(
            down=fabric.state.down | {part for part in parts if isinstance(part, str)},
            cut=frozenset(wiring.cable_of(part) for part in parts if isinstance(part, PortId)),
        )
        boxes = [wiring.box_of[p if isinstance(p, str) else p.switch] for p in parts]
        moved = ((job, job) for job in fabric.passing(boxes))
        scenario = self.scenario.changed(moved, fabric.forwarding(state))
        outcomes = len(before.shared) if isinstance(before, Simulation) else None
        after = _attempt(scenario, self.job, outcomes)
        failed, prediction = listed(parts), self.prediction(scenario, after, advise=advise)
        if isinstance(before, Unreachable) or isinstance(after, Unreachable):
            return Outage(failed, "Cut", 0.0, prediction)
        kept = after.rate / before.rate if before.rate else 1.0
        if scenario.working_nics(self.job) < self.scenario.working_nics(self.job):
            return Outage(failed, "LosesPorts", kept, prediction)
        tolerance = max(_TOLERATED_LOSS, 2 * math.hypot(before.error, after.error))
        return Outage(failed, "Slowed" if kept < 1 - tolerance else "Kept", kept, prediction)

    def outages(self) -> Iterator[Outage]:
        if isinstance(self.run, Unreachable):
            return
        near = np.zeros(len(self.scenario.wiring.boxes), bool)
        for _, boxes in self.fabric.beside(self.job, self.run):
            near |= boxes
        for part, kind, alike, lighter in cases(self.scenario, self.run, near):
            outage = self.outage([part], advise=False)
            yield replace(outage, kind=kind, alike=alike, lighter=lighter)
