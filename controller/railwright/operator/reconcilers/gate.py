"""Releases each pod once its ports on one fabric are isolated, and reports why it waits.

A pod is tracked until its gate container has ended, since its kubelet may miss the release, and
isolation may be lost meanwhile.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from time import monotonic, time

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.reasons import STARTING, Reason
from railwright.executor.priority import POD_MESSAGE_SECONDS, Priority, Rank
from railwright.k8s.kinds import POD, Json
from railwright.k8s.store import Store
from railwright.k8s.transport import KubeError, NotFound
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.metrics import Metrics
from railwright.operator.reconcilers.gate_conditions import GateConditions
from railwright.operator.sources.pods import GATE, Pod, nudge_patch, release_patch, waiting_patch
from railwright.operator.sources.workloads import Workloads
from railwright.operator.status import record_event, warn_pod
from railwright.planner.model import Condition, Ready, Refused
from railwright.topology.edit import FabricEdit

EXPLAIN_SECONDS = 3.0
"""How long a pod waits before it is told why. Most start sooner, and so cost only one patch."""
NUDGE_SECONDS = 2.5
"""By this time, a kubelet that has seen a release has usually reported it."""
WITHDRAW_SECONDS = 30.0
"""How long a running pod keeps a release that is in doubt. Only a restart would use it again."""
_LONGEST_NUDGE_SECONDS = 30.0
_LONGEST_MESSAGE = 500


@dataclass
class _Wait:
    since: float
    """When the pod was bound, or its gate began again."""
    is_released: bool
    """According to our last patch, or to the cache if that has changed since."""
    is_shown_released: bool
    before: float = 0.0
    """How long the pod had already waited when this process began."""
    explained: Condition | None = None
    patched_at: float = -math.inf
    released_at: float | None = None
    nudge_after: float = 0.0
    is_intent_ready: bool = False
    has_run: bool = False
    was_refused: bool = False
    has_timed_out: bool = False


@dataclass(eq=False)
class Gate:
    conditions: GateConditions
    store: Store
    workloads: Workloads
    metrics: Metrics
    priority: Priority
    on_passed: Callable[[Ref, float], None]
    """Called with a started pod's intent, and how long the pod waited."""
    requeue: Callable[[Ref], None]
    """Has an intent reconciled."""

    def __post_init__(self) -> None:
        self.work: WorkQueue[str] = WorkQueue(self._reconcile, Rank.RELEASE, self.priority)
        self.withdrawals: WorkQueue[Ref] = WorkQueue(self._withdraw, Rank.REVOCATION, self.priority)
        self.held: set[str] = set()
        """The pods that are neither released nor started."""
        self._waits: dict[str, _Wait] = {}
        self._passed: set[str] = set()
        self._fabric = self.conditions.fabric

    def has_waiting_pods(self, intent: FabricIntent) -> bool:
        """Whether one of its pods has yet to pass the gate, with or without its release."""
        return any(uid in self._waits for member in intent.spec.members for uid in member.pods)

    def topology_changed(self, edit: FabricEdit) -> None:
        for pod in self.workloads.pods.values():
            if pod.uid in self._waits or not edit.is_local:
                self.on_pod(pod, has_gone=False)

    def reconsider(self) -> None:
        self.work.add(self._waits)

    def on_pod(self, pod: Pod, has_gone: bool) -> None:
        uid, is_released = pod.uid, self._fabric not in pod.held_by
        is_gated = self._fabric in pod.gated_by and pod.node and pod.life == "Alive"
        wait = self._waits.get(uid)
        self.held.discard(uid)
        if has_gone or not is_gated or (pod.has_passed and is_released):
            if wait and pod.has_passed and not wait.has_run:
                self._record_time(pod, wait)
            self._waits.pop(uid, None)
            self.priority.end(Rank.RELEASE, (self._fabric, uid))
            self.conditions.forget(uid)
            (self._passed.add if is_gated and not has_gone else self._passed.discard)(uid)
            return
        if not wait:
            has_run = pod.has_passed or uid in self._passed
            since = monotonic() if has_run else self.workloads.bound_since[uid]
            wait = self._waits[uid] = _Wait(since, is_released, is_released, has_run=has_run)
            wait.before = 0 if has_run else self.workloads.waited_before.get(uid, 0)
            self.priority.begin(Rank.RELEASE, (self._fabric, uid))
            if intent := self.conditions.intent_of(pod):
                self.requeue(intent)
        if wait.is_shown_released != is_released:
            wait.is_released = wait.is_shown_released = is_released
        if is_released or pod.has_passed:
            self.priority.end(Rank.RELEASE, (self._fabric, uid))
        else:
            self.held.add(uid)
        self.work.add([uid])

    def on_condition(
        self, intent: FabricIntent, condition: Condition | None, *, is_valid: bool
    ) -> None:
        """Takes an intent's condition. It is for this exact version, so covers the pods listed."""
        uids = self.conditions.take(intent, condition, self._waits.keys(), is_valid=is_valid)
        self.work.add(uids)
        for uid in self.held.intersection(uids):
            wait, is_ready = self._waits[uid], isinstance(condition, Ready)
            if is_ready and not wait.is_intent_ready:
                self.priority.begin(Rank.RELEASE, (self._fabric, uid))
            wait.is_intent_ready = is_ready
        if intent.is_derived and self.conditions.may_be_exposed(intent, condition):
            self.withdrawals.add_after(intent.ref, WITHDRAW_SECONDS)

    def _record_time(self, pod: Pod, wait: _Wait) -> None:
        """Records a pod's wait. The kubelet's clock is coarse and may be off, so ours bounds it."""
        now = ended = monotonic()
        if pod.passed_at:
            ago = time() - datetime.fromisoformat(pod.passed_at).timestamp() - 0.5
            ended = min(max(now - ago, wait.released_at or wait.since), now)
        waited = ended - wait.since + wait.before
        self.metrics.gate_seconds.labels(self._fabric).observe(waited)
        if intent := self.conditions.intent_of(pod):
            self.on_passed(intent, waited)

    async def _reconcile(self, uid: str) -> None:
        if not (wait := self._waits.get(uid)):
            return
        pod = self.workloads.pods[uid]
        with suppress(NotFound):
            if not wait.is_released:
                await self._decide(pod, wait)
            if self._waits.get(uid) is not wait:
                return
            pod = self.workloads.pods[uid]
            if wait.is_released:  # Even just now: the fabric may have changed during the patch.
                await self._follow_release(pod, wait)
            await self._check_timeout(pod, wait)

    async def _follow_release(self, pod: Pod, wait: _Wait) -> None:
        if exposure := self.conditions.reason_to_withdraw(pod):
            await self._explain(pod, wait, exposure)
        elif not (pod.held_by or pod.has_passed):
            await self._nudge(pod, wait)

    async def _decide(self, pod: Pod, wait: _Wait) -> None:
        condition, waited = self.conditions.of(pod), monotonic() - wait.since
        if isinstance(condition, Ready):
            await self._patch(pod, wait, release_patch(pod.uid, self._fabric))
            wait.is_released, wait.explained = True, None
            wait.released_at, wait.nudge_after = monotonic(), NUDGE_SECONDS
        elif condition == wait.explained:
            return
        elif waited < EXPLAIN_SECONDS:
            self.work.add_after(pod.uid, EXPLAIN_SECONDS - waited)
        elif self._may_defer_message(wait, condition):
            self.work.add_after(pod.uid, EXPLAIN_SECONDS)
        else:
            await self._explain(pod, wait, condition)

    def _may_defer_message(self, wait: _Wait, why: Condition) -> bool:
        if why.reason not in STARTING:
            return False
        silent_since = max(wait.patched_at, wait.since)
        return self.priority.seconds_to_defer(silent_since, POD_MESSAGE_SECONDS) > 0

    async def _explain(self, pod: Pod, wait: _Wait, condition: Condition) -> None:
        why = f"{condition.reason}: {condition.message}"[:_LONGEST_MESSAGE]
        patch = waiting_patch(pod.uid, self._fabric, why, withdraws=wait.is_released)
        await self._patch(pod, wait, patch)
        wait.is_released, wait.explained = False, condition

    async def _nudge(self, pod: Pod, wait: _Wait) -> None:
        """Patches a released pod again: a kubelet that misses an update resyncs a minute later."""
        if (left := wait.patched_at + wait.nudge_after - monotonic()) <= 0:
            await self._patch(pod, wait, nudge_patch(pod.uid, str(time())))
            # Back off, since the pod may be waiting for its image or its volumes.
            waited = monotonic() - (wait.released_at or wait.since)
            left = wait.nudge_after = min(max(waited, NUDGE_SECONDS) / 2, _LONGEST_NUDGE_SECONDS)
        # A pod that was nudged once, and still has not started, is probably waiting for those.
        is_first = wait.nudge_after == NUDGE_SECONDS
        self.work.add_after(pod.uid, left, Rank.RELEASE if is_first else Rank.ROUTINE)

    async def _check_timeout(self, pod: Pod, wait: _Wait) -> None:
        if wait.has_timed_out or pod.has_passed or (wait.is_released and pod.held_by):
            return
        seconds = self.conditions.topology.fabric.spec.gate.timeout_seconds
        waited = monotonic() - wait.since + wait.before
        if waited < seconds:
            self.work.add_after(pod.uid, seconds - waited)
            return
        why = f"it is released, but its container {GATE} has not ended"
        if not wait.is_released:
            condition = self.conditions.of(pod)
            why = f"{condition.reason}: {condition.message}"
        message = f"It has waited over {seconds:,} s at the gate of Fabric {self._fabric}: {why}"
        await warn_pod(self.store.client, pod, self._fabric, Refused(Reason.GATE_TIMEOUT, message))
        wait.has_timed_out = True

    async def _withdraw(self, ref: Ref) -> None:
        """Withdraws exposed pods' releases, since the gate runs again if their node restarts."""
        intent = self.store.intent(ref)
        for uid, exposure in self.conditions.exposures(intent).items() if intent else ():
            pod = self.workloads.pods.get(uid)
            if pod and pod.life == "Alive" and self._fabric in pod.gated_by - pod.held_by:
                with suppress(NotFound):
                    await self._explain(pod, self._waits.get(uid) or _Wait(0, True, True), exposure)

    async def _patch(self, pod: Pod, wait: _Wait, patch: Json) -> None:
        """Patches a pod. If a policy forbids that, reports it in an Event on the pod's intent."""
        try:
            await self.store.client.patch(POD.metadata, pod.name, patch, pod.namespace)
        except KubeError as error:
            intent = self.conditions.intent_of(pod)
            stored = self.store.objects.get(intent) if intent else None
            is_refusal = not (error.transient or error.is_race)
            if stored and is_refusal and not wait.was_refused:
                wait.was_refused = True
                why = f"{error}; let the operator annotate pod {pod.name}"
                await record_event(self.store, stored, Refused(Reason.RELEASE_REFUSED, why))
            raise
        wait.patched_at = monotonic()
