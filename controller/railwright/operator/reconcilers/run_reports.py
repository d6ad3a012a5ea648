"""Reports on each job, for the fabric's leader: its gate time, prediction and summary."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from time import time
from typing import NoReturn

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.prediction import PredictionStatus
from railwright.counters.totals import JobTotals, combined
from railwright.k8s.store import INTENT
from railwright.k8s.transport import KubeError
from railwright.k8s.work_queue import keep_running
from railwright.operator.reconcilers.informational_status import InformationalStatus
from railwright.operator.reconcilers.predictions import Predictions
from railwright.operator.reconcilers.runs import JobRun, Runs, seconds_at
from railwright.operator.reconcilers.summaries import post_summary, summary
from railwright.operator.shards.intent_reports import OtherPlanes, from_counters
from railwright.topology.claims import Claim
from railwright.topology.edit import FabricEdit

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30.0
"""How long an intent that holds no port any more is kept for its summary."""


@dataclass(eq=False)
class ReportedRuns(Runs):
    other_planes: OtherPlanes
    on_summarised: Callable[[str], None]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._informational = InformationalStatus(self.store, self.priority)
        self._predictions = Predictions(
            self.planner.topology.whole,
            self._on_prediction,
            self.priority,
            lambda: self.store.inventory.topologies.values(),
        )

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            group.create_task(super().run())
            group.create_task(self._informational.work.run())
            await keep_running("Predicting", self._predictions.run)

    def topology_changed(self, edit: FabricEdit) -> None:
        if edit.alters_paths:
            self._predictions.topology_changed(self.planner.topology.whole)
        super().topology_changed(edit)

    def on_passed(self, ref: Ref, waited: float) -> None:
        run, seconds = self.by_key.get(ref.key), round(waited, 2)
        if run and (run.gate_seconds is None or seconds > run.gate_seconds):
            run.gate_seconds = seconds
            self._informational.put(ref, "gateSeconds", seconds)

    def seconds_to_keep(self, intent: FabricIntent) -> float:
        """How much longer an ended intent may stay, so that a crash cannot lose its summary."""
        run = self.by_key.get(intent.ref.key)
        if not run or run.summarised == intent.metadata.generation:
            return 0
        run.kept_since = run.kept_since or time()
        return max(run.kept_since + PATIENCE_SECONDS - time(), 0)

    def _forget(self, ref: Ref) -> None:
        super()._forget(ref)
        self._informational.forget(ref)

    def _on_claim(self, key: str, claim: Claim | None) -> None:
        self._predictions.follow(key, claim)

    async def _reconcile(self, ref: Ref) -> None:
        await super()._reconcile(ref)
        intent, run = self._intent(ref), self.by_key.get(ref.key)
        if not (intent and run and intent.has_ended and intent.metadata.deletion_timestamp):
            return
        if run.summarised == intent.metadata.generation:
            return
        reports = self.other_planes.of(intent, self.planner.topology.whole)
        left = (run.ended_at or 0) + PATIENCE_SECONDS / 2 - time()
        if left > 0 and not reports.are_current:  # They bring the other planes' totals.
            self.work.add_after(ref, left)
            return
        theirs = (from_counters(r.counters) for r in reports.by_plane.values() if r.counters)
        totals = combined([*filter(None, [run.totals]), *theirs], run.ports)
        if not run.is_only_reserved:
            await self._post_summary(intent, run, totals)
        run.summarised = intent.metadata.generation
        self.on_summarised(ref.key)

    def _on_prediction(self, key: str, status: PredictionStatus | None) -> None:
        if (run := self.by_key.get(key)) and key not in self._gone:
            run.prediction = status
            fields = status and status.model_dump(by_alias=True)
            self._informational.put(Ref.from_key(INTENT.kind, key), "prediction", fields)

    async def _post_summary(
        self, intent: FabricIntent, run: JobRun, totals: JobTotals | None
    ) -> None:
        metadata = intent.metadata
        ended_at = min(run.ended_at or time(), seconds_at(metadata.deletion_timestamp or ""))
        message = summary(
            self.fabric,
            ended_at - seconds_at(metadata.creation_timestamp),
            run.gate_seconds,
            totals.summary() if totals else "No counters were read for its ports.",
            was_seen=run.is_end_seen or not intent.is_derived,
        )
        had_losses = totals and (totals.counts.lossless_drops or totals.counts.storms)
        try:
            await post_summary(self.store.client, intent, message, is_normal=not had_losses)
        except KubeError as error:
            if error.transient:
                raise
            log.debug("Dropped an Event: %s", error)  # Its namespace is being deleted, say.
        extra = {"kind": intent.kind, "object": intent.ref.key}
        log.info("%s: %s", intent.ref, message, extra=extra)
