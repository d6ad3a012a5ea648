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
from railwright.predict.failures import Part, cases
from railwright.predict.jobs import Job, members_of
from railwright.predict.neighbourhood import Neighbourhood
from railwright.predict.notes import balancing_of, notes_on
from railwright.predict.results import Assumptions, Bottleneck, Outage, Prediction, Trial, Verdict
from railwright.predict.scene import Run, Scene, ceiling_of, typical
from railwright.predict.traffic import Cut, traffic_of
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.headroom import round_trip_microseconds
from railwright.topology.topology import Topology

_TOLERATED_LOSS = 0.02
_WORST_FIRST: tuple[Verdict, ...] = ("Cut", "LosesPorts", "Slowed", "Kept")

Claims = Mapping[str, Claim]


class NoCollective(UserError):
    """The job has no two GPUs that could talk."""


class Predictor:
    """Keep one for each Topology, and use it from one thread at a time.

    It remembers the other jobs' load, so a call costs that job and what changed since the last.
    The answers do not depend on what was asked before.
    """

    def __init__(self, topology: Topology, assumptions: Assumptions | None = None) -> None:
        self.topology, self.assumptions = topology, assumptions or Assumptions()

    @cached_property
    def _place(self) -> Neighbourhood:
        return Neighbourhood(self.topology, self.assumptions)

    def predict(
        self, claims: Claims, key: str, trial: Trial | None = None, *, advise: bool = True
    ) -> Prediction:
        subject = self._subject(claims, key, trial)
        return subject.prediction(subject.scene, subject.run, advise=advise)

    def fail(
        self,
        claims: Claims,
        key: str,
        parts: Collection[Part],
        trial: Trial | None = None,
        *,
        advise: bool = True,
    ) -> Outage:
        """With all of these links and switches lost at once."""
        return self._subject(claims, key, trial).outage(parts, advise=advise)

    def sweep(self, claims: Claims, key: str, trial: Trial | None = None) -> list[Outage]:
        """Each single failure that could matter to the job, the worst first."""
        outages = self._subject(claims, key, trial).outages()
        return sorted(outages, key=lambda o: (_WORST_FIRST.index(o.verdict), round(o.kept, 9)))

    def neighbours(self, claims: Claims, key: str) -> list[str]:
        """The jobs that may share a link with it."""
        subject = self._subject(claims, key, None)
        if isinstance(subject.run, Cut):
            return []
        return [job.key for job, _ in self._place.beside(subject.job, subject.run)]

    def free_nodes(self, claims: Claims, owner: str) -> list[str]:
        return self._place.floor.free(claims, owner)

    def closest(self, free: list[str], count: int) -> list[str]:
        return self._place.floor.packed(free, count)

    def gpus_of(self, node: str) -> int:
        return members_of(self._place.wiring, self.topology.nodes[node], self.assumptions)[0].gpus

    def _subject(self, claims: Claims, key: str, trial: Trial | None) -> "_Subject":
        return _Subject(self._place, *self._place.around(claims, key, trial or Trial()))


def _attempt(scene: Scene, job: Job, outcomes: int | None = None) -> Run | Cut:
    try:
        return scene.run(job, outcomes)
    except Cut as cut:
        return cut


class _Subject:
    """One job on the fabric as it is."""

    def __init__(self, place: Neighbourhood, scene: Scene, job: Job) -> None:
        self.place, self.scene, self.job = place, scene, job
        if job.ranks < 2:
            raise NoCollective(f"{job.key} has fewer than two GPUs, so it runs no collective")
        self.run = _attempt(scene, job)
        self.ideal = self._ideal()
        if math.isinf(self.ideal):
            raise NoCollective(f"{job.key} has no two GPUs that this fabric joins")

    def _ideal(self) -> float:
        """With all its ports, those on switches that do not forward too."""
        wiring = self.scene.wiring
        if isinstance(self.run, Run) and not self._lost_ports(self.scene):
            return self.run.ceiling
        try:
            whole = traffic_of(wiring, self.job, wiring.gbps > 0, self.scene.assumptions)
        except Cut:
            return 0.0
        return ceiling_of(wiring, whole)

    def _lost_ports(self, scene: Scene) -> int:
        return int((~scene.forwarding.is_up[2 * self.job.cables]).sum())

    def prediction(self, scene: Scene, run: Run | Cut, *, advise: bool) -> Prediction:
        job, ran = self.job, run if isinstance(run, Run) else None
        cut = Prediction(
            collective=job.collective,
            ranks=job.ranks,
            nodes=len(job.members),
            ideal=self.ideal / 8,
            bottleneck=Bottleneck("Unreachable", str(run) if ran is None else ""),
            queue_pairs=job.queue_pairs,
            balancing=balancing_of(scene, job),
            changes=Adviser(self.place, scene, job, ran, self.ideal).changes() if advise else (),
            notes=tuple(notes_on(scene, job, self.place.claims[job.key], ran)),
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
            alone=typical(ran.alone) / 8,
            latency_seconds=latency_seconds(job.collective, traffic.ranks, traffic.domains, trip),
            bottleneck=bottleneck_of(scene, job, ran),
            outcomes=len(ran.shared),
        )

    def outage(self, parts: Collection[Part], *, advise: bool) -> Outage:
        place, wiring, before = self.place, self.scene.wiring, self.run
        state = place.state._replace(
            down=place.state.down | {part for part in parts if isinstance(part, str)},
            cut=frozenset(wiring.cable_of(part) for part in parts if isinstance(part, PortId)),
        )
        boxes = [wiring.box_of[p if isinstance(p, str) else p.switch] for p in parts]
        moved = ((job, job) for job in place.passing(boxes))
        scene = self.scene.changed(moved, place.forwarding(state))
        after = _attempt(scene, self.job, len(before.shared) if isinstance(before, Run) else None)
        verdict: Verdict = "Cut"
        kept = 0.0
        if isinstance(before, Run) and isinstance(after, Run):
            kept = after.rate / before.rate if before.rate else 1.0
            chance = 2 * math.hypot(before.error, after.error)
            verdict = "Slowed" if kept < 1 - max(_TOLERATED_LOSS, chance) else "Kept"
            if self._lost_ports(scene) > self._lost_ports(self.scene):
                verdict = "LosesPorts"
        names = listed(parts)
        return Outage(names, verdict, kept, self.prediction(scene, after, advise=advise))

    def outages(self) -> Iterator[Outage]:
        if isinstance(self.run, Cut):
            return
        near = np.zeros(len(self.scene.wiring.boxes), bool)
        for _, boxes in self.place.beside(self.job, self.run):
            near |= boxes
        for part, kind, alike, lighter in cases(self.scene, self.run, near):
            outage = self.outage([part], advise=False)
            yield replace(outage, kind=kind, alike=alike, lighter=lighter)
