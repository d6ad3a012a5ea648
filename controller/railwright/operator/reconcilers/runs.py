"""Follows each job from its release to its end: its gate time, prediction, counters and summary.

It only reads what the release path has decided, so no pod and no Set can wait for it.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from time import time
from typing import NoReturn

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.prediction import PredictionStatus
from railwright.api.reasons import UNENFORCED
from railwright.counters.totals import JobTotals
from railwright.executor.priority import Priority, Rank
from railwright.k8s.store import INTENT, Store
from railwright.k8s.transport import KubeError
from railwright.k8s.work_queue import WorkQueue, keep_running
from railwright.operator.reconcilers.informational_status import InformationalStatus
from railwright.operator.reconcilers.predictions import Predictions
from railwright.operator.reconcilers.summaries import post_summary, summary
from railwright.planner.planner import Planner
from railwright.telemetry.monitor import Monitor
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30.0
"""How long an intent that holds no port any more is kept for its summary."""


@dataclass
class JobRun:
    uid: str
    gate_seconds: float | None
    prediction: PredictionStatus | None
    began_unseen: bool = False
    """Whether it was released under an earlier leader."""
    is_end_seen: bool = True
    claim: Claim | None = None
    """The job's claim, without any port that it still waits for."""
    ended_at: float | None = None
    totals: JobTotals | None = None
    summarised: int | None = None
    """The generation that was summarised. An intent that is being deleted can get pods again."""
    kept_since: float | None = None


@dataclass(eq=False)
class Runs:
    fabric: str
    store: Store
    planner: Planner
    monitor: Monitor
    priority: Priority
    on_summarised: Callable[[str], None]

    def __post_init__(self) -> None:
        # It is cheap, and a job's counters and its end must be taken on time.
        self.work: WorkQueue[Ref] = WorkQueue(
            self._reconcile, Rank.REVOCATION, self.priority, survives_bugs=True
        )
        self.by_key: dict[str, JobRun] = {}
        self._informational = InformationalStatus(self.store, self.priority)
        self._predictions = Predictions(
            self.planner.topology,
            self._on_prediction,
            self.priority,
            lambda: self.store.inventory.topologies.values(),
        )
        self._inherited = {stored.metadata.uid for stored in self.store.intents()}
        self._gone: set[str] = set()
        """Deleted intents that the monitor and the model have yet to forget."""

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.work.run())
            group.create_task(self._informational.work.run())
            group.create_task(keep_running("Following counters", self.monitor.run))
            await keep_running("Predicting", self._predictions.run)

    def topology_changed(self) -> None:
        self._predictions.topology_changed(self.planner.topology)
        self.work.add(stored.ref for stored in self.store.intents(self.fabric))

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

    def on_intent(self, ref: Ref) -> None:
        intent, run = self._intent(ref), self.by_key.get(ref.key)
        if run and not (intent and intent.metadata.uid == run.uid):
            del self.by_key[ref.key]
            self._informational.forget(ref)
            self._gone.add(ref.key)
        if intent and ref.key not in self.by_key:
            self.by_key[ref.key] = self._new_run(intent)
        self.work.add([ref])

    def _intent(self, ref: Ref) -> FabricIntent | None:
        intent = self.store.intent(ref)
        is_job = intent and intent.spec.fabric == self.fabric and not intent.spec.standing
        return intent if is_job else None

    def _new_run(self, intent: FabricIntent) -> JobRun:
        status, is_inherited = intent.status, intent.metadata.uid in self._inherited
        return JobRun(
            intent.metadata.uid,
            status.gate_seconds,
            status.prediction if status.prediction.share else None,
            began_unseen=is_inherited and (_is_running(intent) or status.gate_seconds is not None),
            is_end_seen=not is_inherited,
        )

    async def _reconcile(self, ref: Ref) -> None:
        key = ref.key
        if key in self._gone:
            self._gone.discard(key)
            self._predictions.follow(key, None)
            self.monitor.end(key)
        intent, run = self._intent(ref), self.by_key.get(key)
        if not (intent and run):
            return
        if intent.has_ended or (intent.is_derived and not any(m.pods for m in intent.spec.members)):
            run.ended_at = run.ended_at or time()
        else:
            run.ended_at, run.kept_since, run.is_end_seen = None, None, True
        self._follow(intent, run)
        is_over = intent.has_ended and intent.metadata.deletion_timestamp
        if is_over and run.summarised != intent.metadata.generation:
            await self._post_summary(intent, run)
            run.summarised = intent.metadata.generation
            self.on_summarised(key)

    def _follow(self, intent: FabricIntent, run: JobRun) -> None:
        key = intent.ref.key
        claim = None if run.ended_at else self.planner.allocator.claims.get(key)
        if claim and claim.owner == NO_OWNER:
            claim = None
        elif claim and not _is_running(intent):
            claim = run.claim and replace(claim, ports=claim.ports & run.claim.ports)
        run.claim = claim
        self._predictions.follow(key, claim)
        if not claim:
            run.totals = self.monitor.end(key) or run.totals
            return
        tenant = self.store.inventory.tenants.get(intent.metadata.namespace or "")
        began = _seconds_at(intent.metadata.creation_timestamp) + (run.gate_seconds or 0)
        self.monitor.hold(
            key,
            tenant=tenant.name if tenant else claim.owner,
            owner=claim.owner,
            ports=claim.ports,
            age=max(time() - began, 0) if run.began_unseen or run.totals else 0,
        )

    def _on_prediction(self, key: str, status: PredictionStatus | None) -> None:
        if (run := self.by_key.get(key)) and key not in self._gone:
            run.prediction = status
            fields = status and status.model_dump(by_alias=True)
            self._informational.put(Ref.from_key(INTENT.kind, key), "prediction", fields)

    async def _post_summary(self, intent: FabricIntent, run: JobRun) -> None:
        metadata, totals = intent.metadata, run.totals
        ended_at = min(run.ended_at or time(), _seconds_at(metadata.deletion_timestamp or ""))
        message = summary(
            self.fabric,
            ended_at - _seconds_at(metadata.creation_timestamp),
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


def _is_running(intent: FabricIntent) -> bool:
    """Whether a job is running. Where nothing is enforced, it runs without being Ready."""
    ready = (c for c in intent.status.conditions if c.type == "Ready")
    current = (c for c in ready if c.observed_generation == intent.metadata.generation)
    return any(c.status == "True" or c.reason in UNENFORCED for c in current)


def _seconds_at(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()
