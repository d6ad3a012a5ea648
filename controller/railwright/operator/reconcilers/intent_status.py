"""The fabric's leader's part in reconciling an intent: its pods, conditions and finalizer."""

from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.executor.priority import Rank
from railwright.hosts.distance import advice_for
from railwright.k8s.kinds import Json
from railwright.k8s.store import Stored
from railwright.operator.reconcilers.gate import Gate
from railwright.operator.reconcilers.intents import (
    CLAIMS_NOTHING,
    RECHECK_SECONDS,
    Intents,
    Outcome,
)
from railwright.operator.reconcilers.run_reports import ReportedRuns
from railwright.operator.reconcilers.slurm_gate import SlurmGate
from railwright.operator.shards.intent_reports import IntentReports, in_all_planes
from railwright.operator.status import FINALIZER, publish
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.status import tuned
from railwright.topology.job_footprint import Footprint

_ON_A_LOST_LEAF = Waiting(
    Reason.REVOKING,
    "a leaf that has no Switch may still hold its rules; "
    "if it is gone for good, give it a Switch that is Fenced",
)
_ON_OTHER_FABRICS = Ready(Reason.NO_PORTS, "none of its nodes is on this fabric")


@dataclass(eq=False)
class FabricIntents(Intents):
    gate: Gate
    runs: ReportedRuns
    on_condition: Callable[[FabricIntent, Condition], None]
    """Called with an intent's condition in all planes, before its status shows that."""

    def _has_waiting_pods(self, intent: FabricIntent) -> bool:
        return (
            intent.awaits_prolog
            or self.gate.has_waiting_pods(intent)
            or bool(intent.reserved_nodes)
        )

    def _has_news(self, last: FabricIntent, intent: FabricIntent) -> bool:
        return last.status.planes != intent.status.planes

    def _forget(self, key: str) -> None:
        super()._forget(key)
        self.gate.conditions.other_planes.forget(key)

    async def _add_finalizer(self, stored: Stored) -> None:
        await self.store.set_finalizer(stored, FINALIZER, present=True)
        self._add([stored.ref.key])

    async def _report(self, stored: Stored, intent: FabricIntent, outcome: Outcome) -> bool:
        key, plane = intent.ref.key, self.shard.plane_in(self.claims.whole)
        reports = self.gate.conditions.other_planes.of(intent, self.claims.whole)
        claim = self.claims.claim_of(key)
        by_plane = reports.conditions(claim, is_starting=self._has_waiting_pods(intent))
        if is_over := stored.deleting and intent.has_ended and not outcome.record:
            if not self._recorded(intent, outcome)["holdings"]:
                await self._finish(stored, intent)
                return False
            by_plane = by_plane or {plane: _ON_A_LOST_LEAF}
            since = self._deferred_since.setdefault(key, monotonic())
            if (left := since + RECHECK_SECONDS - monotonic()) > 0:
                self.work.add_after(key, left, Rank.ROUTINE)  # The others are usually as quick.
                return False
        else:
            if not intent.spec.slurm:
                self.gate.on_condition(intent, outcome.ready, is_valid=outcome.is_valid)
            own = self._as_shown(key, outcome.ready)
            if own and (claim or outcome.record or not by_plane):
                by_plane[plane] = own
        ready = in_all_planes(by_plane) if by_plane else CLAIMS_NOTHING
        self.on_condition(intent, ready)
        if intent.spec.slurm and intent.spec.members and ready == CLAIMS_NOTHING:
            ready = _ON_OTHER_FABRICS
        ready = self._slurm_gate.as_shown(intent, ready)
        shown, slurm = _with_action(intent, ready), self._slurm_status(intent, outcome, ready)
        is_changed = outcome.is_changed and not is_over
        is_changed |= slurm is not None and slurm["mayStart"] != intent.status.slurm.may_start
        if not (is_changed or _is_urgent(intent, shown)) and self._defers(key):
            return False
        fields = self._recorded(intent, outcome) | self._fields(key, reports) | {"slurm": slurm}
        await publish(self.store, stored, shown, fields, tuned=self._all_tuned(key, reports))
        return True

    @property
    def _slurm_gate(self) -> SlurmGate:
        return SlurmGate(self.gate.conditions)

    def _slurm_status(
        self, intent: FabricIntent, outcome: Outcome, ready: Condition
    ) -> Json | None:
        if not intent.spec.slurm:
            return None
        claim = self.claims.claim_of(intent.ref.key)
        return self._slurm_gate.status(
            intent,
            outcome.ready,
            ready,
            self.claims.inventory,
            claim.profile if claim else None,
            is_valid=outcome.is_valid,
        )

    async def _finish(self, stored: Stored, intent: FabricIntent) -> None:
        if seconds := self.runs.seconds_to_keep(intent):
            self.work.add_after(intent.ref.key, seconds, Rank.ROUTINE)
        else:
            await self.store.set_finalizer(stored, FINALIZER, present=False)

    def _all_tuned(self, key: str, reports: IntentReports) -> Condition | None:
        if not (claim := self.claims.claim_of(key)) or not self._is_tunable(claim):
            return None
        by_plane = dict(reports.tuned(claim))
        if own := self._tuned(key):
            by_plane[self.shard.plane_in(self.claims.whole)] = own
        return in_all_planes(by_plane) if by_plane else None

    def _fields(self, key: str, reports: IntentReports) -> Json:
        allocator, whole = self.planner.allocator, self.claims.whole
        claim = self.claims.claim_of(key)
        own, others = allocator.claims.get(key), reports.by_plane.values() if claim else ()
        modes = [own and tuned.mode_of(self.planner, key), *(r.load_balancing for r in others)]
        fields: Json = {
            "ports": (len(allocator.due_to(own)) if own else 0) + sum(r.ports for r in others),
            "claim": str(Footprint.of(whole, claim.ports)) if claim else None,
            "profile": claim.profile.name if claim and claim.profile else None,
            "loadBalancing": ", ".join(sorted({m for of in modes if of for m in of.split(", ")}))
            or None,
            "sites": (claim and advice_for(whole, claim)) or None,
        }
        return fields if self.shard.is_split else fields | {"planes": None}


def _is_urgent(intent: FabricIntent, shown: Condition) -> bool:
    """Whether a status that records no other ports must be written although pods are starting."""
    was_ready = any(c.type == "Ready" and c.status == "True" for c in intent.status.conditions)
    if not intent.status.conditions or (was_ready and not isinstance(shown, Ready)):
        return True
    if intent.is_derived and not intent.spec.standing:
        return False  # Its pods wait for their annotations, and not for this.
    is_current = intent.status.observed_generation == intent.metadata.generation
    return not is_current or was_ready != isinstance(shown, Ready)


def _with_action(intent: FabricIntent, condition: Condition) -> Condition:
    """Replaces a Ready condition with one that asks for action, if any is needed."""
    members = intent.spec.members
    if not isinstance(condition, Ready):
        return condition
    if intent.was_pruned:
        hint = "once the job has ended, patch spec.members to []"
        message = f"a GitOps tool deleted it, and it keeps its ports; {hint}"
        return Ready(Reason.DELETION_HELD, message)
    if lost := listed(member.node for member in members if member.quarantine):
        work, remedy = ("task", "resume") if intent.spec.slurm else ("pod", "reboot")
        hint = f"{remedy} it, or check that nothing runs and use `railwright quarantine release`"
        kind = Ready if intent.has_work else Refused
        return kind(Reason.QUARANTINED, f"a lost {work} may still be running on {lost}; {hint}")
    return condition
