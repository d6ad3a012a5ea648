"""Follows each job from its release to its end, and counts its traffic in one shard.

It only reads what the release path has decided, so no pod and no Set can wait for it.
"""

import asyncio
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
from railwright.k8s.store import Store
from railwright.k8s.work_queue import WorkQueue, keep_running
from railwright.planner.planner import Planner
from railwright.telemetry.monitor import Monitor
from railwright.topology.claims import Claim
from railwright.topology.edit import FabricEdit
from railwright.topology.owners import NO_OWNER


@dataclass
class JobRun:
    uid: str
    gate_seconds: float | None
    prediction: PredictionStatus | None
    began_unseen: bool = False
    """Whether it was released under an earlier leader."""
    is_end_seen: bool = True
    is_only_reserved: bool = False
    """Whether it has had nodes from Kueue, but never a pod."""
    claim: Claim | None = None
    """The job's claim, without any port that it still waits for."""
    ports: int = 0
    """How many ports it last ran on."""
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
    claim_of: Callable[[str], Claim | None]
    """Returns an intent's claim in every plane."""

    def __post_init__(self) -> None:
        # It is cheap, and a job's counters and its end must be taken on time.
        self.work: WorkQueue[Ref] = WorkQueue(
            self._reconcile, Rank.REVOCATION, self.priority, survives_bugs=True
        )
        self.by_key: dict[str, JobRun] = {}
        self._inherited = {stored.metadata.uid for stored in self.store.intents()}
        self._gone: set[str] = set()
        """Deleted intents that the monitor and the model have yet to forget."""

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.work.run())
            await keep_running("Following counters", self.monitor.run)

    def topology_changed(self, edit: FabricEdit) -> None:
        refs = (stored.ref for stored in self.store.intents(self.fabric))
        self.work.add(ref for ref in refs if edit.affects_intent(self.store.intent(ref)))

    def on_intent(self, ref: Ref) -> None:
        intent, run = self._intent(ref), self.by_key.get(ref.key)
        if run and not (intent and intent.metadata.uid == run.uid):
            self._forget(ref)
            self._gone.add(ref.key)
        if intent and ref.key not in self.by_key:
            self.by_key[ref.key] = self._new_run(intent)
        if intent and any(member.pods for member in intent.spec.members):
            self.by_key[ref.key].is_only_reserved = False
        self.work.add([ref])

    def final_totals(self, intent: FabricIntent) -> JobTotals | None:
        """Returns a job's totals, if it has ended."""
        if not (intent.has_ended and (run := self.by_key.get(intent.ref.key))):
            return None
        self._follow(intent, run)
        return run.totals

    def _forget(self, ref: Ref) -> None:
        del self.by_key[ref.key]

    def _on_claim(self, key: str, claim: Claim | None) -> None:
        """Takes the ports that a job is running on, or None."""

    def _intent(self, ref: Ref) -> FabricIntent | None:
        intent = self.store.intent(ref)
        is_job = intent and intent.spec.fabric == self.fabric and not intent.spec.standing
        return intent if is_job else None

    def _new_run(self, intent: FabricIntent) -> JobRun:
        status, is_inherited = intent.status, intent.metadata.uid in self._inherited
        is_only_reserved = intent.is_only_reserved and status.gate_seconds is None
        may_have_run = is_inherited and not is_only_reserved
        return JobRun(
            intent.metadata.uid,
            status.gate_seconds,
            status.prediction if status.prediction.share else None,
            began_unseen=may_have_run and (_is_running(intent) or status.gate_seconds is not None),
            is_end_seen=not is_inherited,
            is_only_reserved=is_only_reserved,
        )

    async def _reconcile(self, ref: Ref) -> None:
        key = ref.key
        if key in self._gone:
            self._gone.discard(key)
            self._on_claim(key, None)
            self.monitor.end(key)
        intent, run = self._intent(ref), self.by_key.get(key)
        if intent and run:
            self._follow(intent, run)

    def _follow(self, intent: FabricIntent, run: JobRun) -> None:
        key = intent.ref.key
        if intent.has_ended or (intent.follows_a_scheduler and not intent.has_work):
            run.ended_at = run.ended_at or time()
        else:
            run.ended_at, run.kept_since, run.is_end_seen = None, None, True
        claim = None if run.ended_at else self.claim_of(key)
        if claim and claim.owner == NO_OWNER:
            claim = None
        elif claim and not _is_running(intent):
            claim = run.claim and replace(claim, ports=claim.ports & run.claim.ports)
        run.claim, run.ports = claim, len(claim.ports) if claim else run.ports
        self._on_claim(key, claim)
        own = self.planner.allocator.claims.get(key)
        if not (claim and own):
            run.totals = self.monitor.end(key) or run.totals
            return
        tenant = self.store.inventory.tenants.get(intent.metadata.namespace or "")
        began = seconds_at(intent.metadata.creation_timestamp) + (run.gate_seconds or 0)
        self.monitor.hold(
            key,
            tenant=tenant.name if tenant else claim.owner,
            owner=claim.owner,
            ports=claim.ports & own.ports,
            age=max(time() - began, 0) if run.began_unseen or run.totals else 0,
        )


def _is_running(intent: FabricIntent) -> bool:
    """Whether a job is running. Where nothing is enforced, it runs without being Ready."""
    ready = (c for c in intent.status.conditions if c.type == "Ready")
    current = (c for c in ready if c.observed_generation == intent.metadata.generation)
    return any(c.status == "True" or c.reason in UNENFORCED for c in current)


def seconds_at(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()
