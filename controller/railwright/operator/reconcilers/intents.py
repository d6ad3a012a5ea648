"""Turns a fabric's intents into claims, and records their ports and conditions in their status."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.reasons import STARTING, Reason
from railwright.common.text import counted, listed
from railwright.executor.priority import LONGEST_SECONDS, Priority, Rank
from railwright.hosts.distance import advice_for
from railwright.k8s.kinds import Json
from railwright.k8s.store import INTENT, Store, Stored
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.reconcilers.gate import Gate
from railwright.operator.reconcilers.runs import Runs
from railwright.operator.reconcilers.waiters import Waiters
from railwright.operator.status import FINALIZER, publish, refused_for
from railwright.planner.model import Condition, Ready, Record, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.planner.ports.records import to_record
from railwright.planner.status import awaited, tuned
from railwright.planner.status.health import ISOLATION_OPEN
from railwright.topology.claims import Claim, Resolution, as_holdings
from railwright.topology.inventory import Inventory
from railwright.topology.job_footprint import Footprint
from railwright.topology.owners import NO_OWNER

RECHECK_SECONDS = 1.0
"""How often an intent looks at news that cannot end its wait, but may free some of its pods."""


class _Resolved(NamedTuple):
    inventory: Inventory
    intent: FabricIntent
    resolution: Resolution


@dataclass(eq=False)
class Intents:
    fabric: str
    store: Store
    inventory: Inventory
    planner: Planner
    gate: Gate
    runs: Runs
    priority: Priority
    wake: Callable[[set[str]], None]
    bypasses: Callable[[], str]
    """Describes any site configuration that leads packets around the rules."""

    def __post_init__(self) -> None:
        self.work: WorkQueue[str] = WorkQueue(self._reconcile, Rank.RELEASE, self.priority)
        self._resolved: dict[str, _Resolved] = {}
        self._waiters = Waiters()
        self._reconciled_at: dict[str, float] = {}
        self._deferred_since: dict[str, float] = {}

    def claims(self, inventory: Inventory) -> dict[str, Claim]:
        """Returns every intent's claim under a new inventory."""
        self.inventory = inventory
        keys = [stored.ref.key for stored in self.store.intents(self.fabric)]
        self._add(keys)
        for key in keys:
            self._note_unstarted(key)
        return {key: claim for key in keys if (claim := self._resolve(key))}

    def on_intent(self, stored: Stored) -> None:
        key, last = stored.ref.key, self._resolved.get(stored.ref.key)
        self._note_unstarted(key)  # Before the claim, since a granted port stays granted.
        was, claim = self.planner.allocator.claims.get(key), self._resolve(key)
        if claim != was:
            self.wake(self.planner.set_claims({key: claim}))
        intent = self._intent(key)
        if claim == was and last and intent and intent.spec is last.intent.spec:
            self.work.add([key], Rank.ROUTINE)
        elif intent:
            gains = claim and not (was and claim.ports < was.ports)
            rank = Rank.RELEASE if gains else Rank.REVOCATION
            self.priority.begin(rank, intent.ref)
            self.work.add([key], rank)

    def on_switches(self, switches: Collection[str]) -> None:
        woken = self._waiters.hear_from(switches)
        self._add(woken.unblocked)
        allocator = self.planner.allocator
        keys_on, recorded_on = allocator.keys_on, allocator.references.recorded_on
        keys = {key for switch in switches for key in keys_on[switch] | recorded_on[switch]}
        for key in (keys | woken.nearer) - woken.unblocked:
            self._recheck(key, self._rank(key))

    def reconsider(self) -> None:
        """Checks every intent again, since any may have gained or lost its isolation."""
        for key in self._resolved:
            if (rank := self._rank(key)) is Rank.RELEASE:
                self.work.add([key], rank)
            else:
                self._recheck(key, Rank.REVOCATION)

    def _add(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.work.add([key], self._rank(key))

    def _recheck(self, key: str, rank: Rank) -> None:
        last = self._reconciled_at.get(key, 0)
        self.work.add_after(key, max(last + RECHECK_SECONDS - monotonic(), 0), rank)

    def _rank(self, key: str) -> Rank:
        """Returns the rank of what an intent waits for, if anything."""
        allocator, intent = self.planner.allocator, self._intent(key)
        if key not in allocator.claims:
            return Rank.REVOCATION
        if key not in allocator.released or (intent and self.gate.has_waiting_pods(intent)):
            return Rank.RELEASE
        return Rank.REVOCATION if key in self._waiters else Rank.ROUTINE

    def _note_unstarted(self, key: str) -> None:
        intent = self._intent(key)
        ports = self.gate.unstarted_ports(intent) if intent else frozenset()
        self.wake(self.planner.set_unstarted(key, ports))

    def _intent(self, key: str) -> FabricIntent | None:
        intent = self.store.intent(Ref.from_key(INTENT.kind, key))
        return intent if intent and intent.spec.fabric == self.fabric else None

    def _resolve(self, key: str) -> Claim | None:
        """Resolves an intent to its claim. Allocated ports are read from its status only once."""
        intent = self._intent(key)
        last = self._resolved.pop(key, None)
        is_new = (last and last.intent.metadata.uid) != (intent and intent.metadata.uid)
        if is_new:
            held = self.inventory.held_ports(intent) if intent else None
            record = Record(intent.status.owner, held) if intent and held else None
            self._set_record(key, record)
        if intent is None:
            self._waiters.discard(key)
            self._reconciled_at.pop(key, None)
            self._deferred_since.pop(key, None)
            self._end_work(key, Rank.RELEASE, Rank.REVOCATION)
            return None
        is_same = last and not is_new and self._resolves_as(last, intent)
        resolution = last.resolution if last and is_same else self.inventory.resolve(intent)
        self._resolved[key] = _Resolved(self.inventory, intent, resolution)
        claim = None if intent.has_ended else resolution.claim
        was_released = is_new and intent.is_ready
        if was_released and claim and claim.ports <= self.inventory.held_ports(intent):
            self.planner.mark_released(key, claim)
        return claim

    def _resolves_as(self, last: _Resolved, intent: FabricIntent) -> bool:
        """Whether only the status has changed, in a way that cannot change the resolution.

        The status matters to an intent that has errors, or that holds other ports than it claims.
        """
        claim, status, before = last.resolution.claim, intent.status, last.intent.status
        if last.inventory is not self.inventory or last.intent.spec is not intent.spec:
            return False
        if not claim or last.resolution.errors or claim.keeps_addresses:
            return False
        if status.owner != claim.owner:
            return False
        return status.holdings == before.holdings or (
            self.inventory.held_ports(intent) == claim.ports
        )

    def _set_record(self, key: str, record: Record | None) -> None:
        self.wake(self.planner.set_record(key, record))

    def _end_work(self, key: str, *ranks: Rank) -> None:
        for rank in ranks:
            self.priority.end(rank, Ref.from_key(INTENT.kind, key))

    async def _reconcile(self, key: str) -> None:
        self.work.cancel_timers(key)
        self._waiters.discard(key)
        intent, planner = self._intent(key), self.planner
        if intent is None:
            return
        self._reconciled_at[key] = monotonic()
        self._note_unstarted(key)
        stored = self.store.objects[intent.ref]
        if FINALIZER not in intent.metadata.finalizers and not stored.deleting:
            await self.store.set_finalizer(stored, FINALIZER, present=True)
            self._add([key])
            return
        # The Planner must never assume that more is recorded than is. So it is told of removed
        # ports before the status is written, and of added ports afterwards.
        record = to_record(key, planner.allocator)
        known = planner.allocator.references.records.get(key)
        leaving = self._leaving_switches(record, known)
        if record and leaving:
            ports = frozenset(
                p for p in record.ports if p.switch not in leaving or (known and p in known.ports)
            )
            record = Record(record.owner, ports) if ports else None
        kept = known.ports & record.ports if known and record else None
        self._set_record(key, Record(known.owner, kept) if known and kept else None)
        if stored.deleting and intent.has_ended and not record:
            self._end_work(key, Rank.RELEASE, Rank.REVOCATION)
            if seconds := self.runs.seconds_to_keep(intent):
                self.work.add_after(key, seconds, Rank.ROUTINE)
            else:
                await self.store.set_finalizer(stored, FINALIZER, present=False)
            return
        ready = self._condition(key, record)
        if leaving:
            message = f"{listed(leaving)} is being deleted, and takes no new job"
            ready = Refused(Reason.SWITCH_DELETED, message)
        claim = planner.allocator.claims.get(key)
        is_valid = bool(claim) and not leaving and not self._resolved[key].resolution.errors
        self.gate.on_condition(intent, ready, is_valid=is_valid)
        if isinstance(ready, Ready) and planner.allocator.is_unstarted(key):
            ready = self.gate.conditions.intrusion(key) or ready
        self._wait(key, ready, record)
        # The last reads may predate the removal of the deny rules.
        is_outdated = planner.topology.is_open and isinstance(ready, Ready)
        shown = ISOLATION_OPEN if is_outdated else _as_shown(intent, ready)
        if record == known and not _is_urgent(intent, shown):
            since = self._deferred_since.setdefault(key, monotonic())
            if self.priority.seconds_to_defer(since):
                self.work.add([key], Rank.ROUTINE)
                return
        await publish(self.store, stored, shown, self._fields(key, record), tuned=self._tuned(key))
        self._deferred_since.pop(key, None)
        if (now := self._intent(key)) and now.metadata.uid == intent.metadata.uid:
            self._set_record(key, record)
            if record != known:
                self._add([key])
                # An intent that has ended may be waiting for this one to take over its ports.
                self.on_switches({port.switch for port in record.ports} if record else ())

    def _wait(self, key: str, ready: Condition, record: Record | None) -> None:
        """Notes the switches whose news could make an intent Ready, or free its former ports."""
        claim = self.planner.allocator.claims.get(key)
        former = record.ports - (claim.ports if claim else frozenset()) if record else frozenset()
        if not former:
            self._end_work(key, Rank.REVOCATION)
        if isinstance(ready, Ready) or ready.reason not in STARTING:
            self._end_work(key, Rank.RELEASE)
        if claim and not isinstance(ready, Ready):
            self._waiters.add(key, awaited.for_release(self.planner, key))
        elif record and former:
            self._waiters.add(key, awaited.for_revocation(self.planner, record.owner, former))
        if key in self._waiters:  # Any other switch can change why it waits.
            self.work.add_after(key, LONGEST_SECONDS, Rank.ROUTINE)

    def _leaving_switches(self, record: Record | None, known: Record | None) -> list[str]:
        """Returns deleted Switches with new ports in `record`, whose revocation would go unseen."""
        new = record.ports - (known.ports if known else frozenset()) if record else ()
        stored = {p.switch: self.store.objects.get(Ref("Switch", p.switch)) for p in new}
        return sorted(name for name, switch in stored.items() if not switch or switch.deleting)

    def _condition(self, key: str, record: Record | None) -> Condition:
        resolution, planner = self._resolved[key].resolution, self.planner
        if key not in planner.allocator.claims and record:
            unread = listed(sorted(planner.allocator.references.unknown_leaves(record.owner)))
            why = f"rules may still refer to {counted(len(record.ports), 'port')}"
            if unread:
                why += f" on {unread}; if one is gone for good, give it a Switch that is Fenced"
            return Waiting(Reason.REVOKING, why)
        if error := refused_for(resolution.errors):
            return error
        if key not in planner.allocator.claims:
            return Waiting(Reason.REVOKING, "it claims nothing")
        condition = planner.claim_status(key)
        if isinstance(condition, Ready):
            planner.mark_released(key, planner.allocator.claims[key])
        if condition.reason in (Reason.ISOLATED, Reason.PARTLY_ISOLATED) and self.bypasses():
            message = f"{condition.message}; `verify` finds {self.bypasses()}"
            condition = Ready(Reason.PARTLY_ISOLATED, message)
        if resolution.left_out:
            skipped = f"left out, on Planned or Fenced switches: {listed(resolution.left_out)}"
            return condition.reworded(after=f"; {skipped}")
        return condition

    def _tuned(self, key: str) -> Condition | None:
        claim = self.planner.allocator.claims.get(key)
        if not claim or claim.standing or claim.owner == NO_OWNER:
            return None
        error = self._resolved[key].resolution.profile_error
        if error and self.planner.topology.fabric.spec.tuning == "Disabled":
            message = f"the Fabric's tuning is Disabled; {error.message}"
            return Refused(Reason.TUNING_DISABLED, message)
        return refused_for([error] if error else []) or tuned.of_tuning(self.planner, key)

    def _fields(self, key: str, record: Record | None) -> Json:
        claim = self.planner.allocator.claims.get(key)
        profile, owned = claim and claim.profile, record or claim
        return {
            "owner": owned.owner if owned else None,
            "holdings": as_holdings(record.ports) if record else None,
            "ports": len(self.planner.allocator.due_to(claim)) if claim else 0,
            "claim": str(Footprint.of(self.planner.topology, claim.ports)) if claim else None,
            "profile": profile.name if profile else None,
            "loadBalancing": (claim and tuned.mode_of(self.planner, key)) or None,
            "sites": (claim and advice_for(self.planner.topology, claim)) or None,
        }


def _is_urgent(intent: FabricIntent, shown: Condition) -> bool:
    """Whether a status that records no other ports must be written although pods are starting."""
    was_ready = any(c.type == "Ready" and c.status == "True" for c in intent.status.conditions)
    if not intent.status.conditions or (was_ready and not isinstance(shown, Ready)):
        return True
    if intent.is_derived and not intent.spec.standing:
        return False  # Its pods wait for their annotations, and not for this.
    is_current = intent.status.observed_generation == intent.metadata.generation
    return not is_current or was_ready != isinstance(shown, Ready)


def _as_shown(intent: FabricIntent, condition: Condition) -> Condition:
    """Replaces a Ready condition with one that asks for action, if any is needed."""
    members = intent.spec.members
    if not isinstance(condition, Ready):
        return condition
    if intent.was_pruned:
        hint = "once the job has ended, patch spec.members to []"
        message = f"a GitOps tool deleted it, and it keeps its ports; {hint}"
        return Ready(Reason.DELETION_HELD, message)
    if lost := listed(member.node for member in members if member.quarantine):
        hint = "reboot it, or check that nothing runs and use `railwright quarantine release`"
        kind = Ready if any(member.pods for member in members) else Refused
        return kind(Reason.QUARANTINED, f"a lost pod may still be running on {lost}; {hint}")
    return condition
