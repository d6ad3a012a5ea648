"""Reconciles a fabric's intents for one shard: when each is looked at, and what it records.

What goes in an intent's status is up to a subclass: `intent_status` for the fabric's leader, and
`shards/plane_intents` for another plane's.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from time import monotonic
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.reasons import STARTING, Reason
from railwright.common.text import counted, listed
from railwright.executor.priority import DEFAULT_SECONDS, LONGEST_SECONDS, Priority, Rank
from railwright.k8s.kinds import Json
from railwright.k8s.store import INTENT, Stored
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.reconcilers.intent_claims import IntentClaims
from railwright.operator.reconcilers.member_conditions import MemberConditions
from railwright.operator.reconcilers.waiters import Waiters
from railwright.operator.status import FINALIZER, refused_for
from railwright.planner.model import Condition, Ready, Record, Refused, Waiting
from railwright.planner.ports.records import to_record
from railwright.planner.status import awaited, tuned
from railwright.planner.status.health import ISOLATION_OPEN
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.edit import FabricEdit
from railwright.topology.inventory import Inventory
from railwright.topology.owners import NO_OWNER

RECHECK_SECONDS = 1.0
"""How often an intent looks at news that cannot end its wait, but may free some of its pods."""
CLAIMS_NOTHING = Waiting(Reason.REVOKING, "it claims nothing")
_TENANT_DELETED = Refused(Reason.TENANT_DELETED, "its Tenant is being deleted, and gets no new job")


class Outcome(NamedTuple):
    """What one shard finds for an intent."""

    ready: Condition | None
    """None if the intent's ports are all in other shards."""
    is_valid: bool
    record: Record | None
    is_changed: bool
    """Whether `record` differs from `known`."""
    known: Record | None
    """What was recorded before."""


@dataclass(eq=False)
class Intents(ABC):
    claims: IntentClaims
    members: MemberConditions
    priority: Priority
    bypasses: Callable[[], str]
    """Describes any site configuration that leads packets around the rules."""

    def __post_init__(self) -> None:
        claims = self.claims
        self.work: WorkQueue[str] = WorkQueue(self._reconcile, Rank.RELEASE, self.priority)
        self._waiters = Waiters()
        self._reconciled_at: dict[str, float] = {}
        self._deferred_since: dict[str, float] = {}
        self._unwritten: set[str] = set()
        """The intents whose last write has not succeeded. Another shard's may have come first."""
        self.shard, self.store, self.planner = claims.shard, claims.store, claims.planner
        self.fabric = self.shard.fabric

    @abstractmethod
    async def _report(self, stored: Stored, intent: FabricIntent, outcome: Outcome) -> bool:
        """Writes the status, and returns whether that now has the outcome's record."""

    @abstractmethod
    def _has_waiting_pods(self, intent: FabricIntent) -> bool: ...

    def _has_news(self, last: FabricIntent, intent: FabricIntent) -> bool:
        """Whether a change to the status alone may let pods start."""
        return False

    async def _add_finalizer(self, stored: Stored) -> None:
        self._unwritten.add(stored.ref.key)  # The fabric's leader adds it.

    def claims_under(self, inventory: Inventory, edit: FabricEdit) -> dict[str, Claim]:
        """Returns every intent's claim under a new inventory."""
        keys = [stored.ref.key for stored in self.store.intents(self.fabric)]
        affected = [key for key in keys if self._is_affected(key, edit)]
        self.claims.follow(inventory, affected)
        self._add(affected)
        for key in affected:
            self._note_unstarted(key)
        claims = self.planner.allocator.claims | {key: self._resolve(key) for key in affected}
        return {key: claim for key in keys if (claim := claims.get(key))}

    def _is_affected(self, key: str, edit: FabricEdit) -> bool:
        """An intent that waits for anything, or has an error, is looked at after any edit."""
        last = self.claims.resolved.get(key)
        if not last or last.resolution.errors or self._rank(key) is not Rank.ROUTINE:
            return True
        return edit.affects_intent(self.claims.intent(key))

    def on_intent(self, stored: Stored) -> None:
        key, last = stored.ref.key, self.claims.resolved.get(stored.ref.key)
        self._note_unstarted(key)  # Before the claim, since a granted port stays granted.
        was, claim = self.planner.allocator.claims.get(key), self._resolve(key)
        if claim != was:
            self.claims.wake(self.planner.set_claims({key: claim}))
        intent = self.claims.intent(key)
        if claim == was and last and intent and intent.spec is last.intent.spec:
            is_awaited = key in self._unwritten or self._has_news(last.intent, intent)
            self.work.add([key], self._rank(key) if is_awaited else Rank.ROUTINE)
        elif intent:
            gains = self.claims.claim_of(key) and not (claim and was and claim.ports < was.ports)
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
        for key in self.claims.resolved:
            if self._rank(key) is Rank.RELEASE:
                self._add_starting(key)
            else:
                self._recheck(key, Rank.REVOCATION)

    def on_unread_leaves(self) -> None:
        """A running job with no port on those leaves only names them in its message."""
        unread, claims = self.planner.open_leaves.unread, self.planner.allocator.claims
        for key in self.claims.resolved:
            is_on_one = key in claims and not unread.isdisjoint(claims[key].leaves)
            if (rank := self._rank(key)) is Rank.RELEASE:
                self._add_starting(key)
            elif is_on_one or rank is Rank.REVOCATION:
                self._recheck(key, Rank.REVOCATION)
            else:
                self.work.add_after(key, DEFAULT_SECONDS, rank)

    def _add_starting(self, key: str) -> None:
        """Each first read of a leaf looks at every intent, which must leave time for the next."""
        intent = self.claims.intent(key)
        holds_pods = intent and self._has_waiting_pods(intent)
        self.work.add([key], Rank.RELEASE if holds_pods else Rank.REVOCATION)

    def reconsider_starting(self) -> None:
        self.work.add(key for key in self.claims.resolved if self._rank(key) is Rank.RELEASE)

    def _add(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.work.add([key], self._rank(key))

    def _recheck(self, key: str, rank: Rank) -> None:
        last = self._reconciled_at.get(key, 0)
        self.work.add_after(key, max(last + RECHECK_SECONDS - monotonic(), 0), rank)

    def _rank(self, key: str) -> Rank:
        """Returns the rank of what an intent waits for, if anything."""
        allocator, intent = self.planner.allocator, self.claims.intent(key)
        if not self.claims.claim_of(key):
            return Rank.REVOCATION
        is_new = key in allocator.claims and key not in allocator.released
        if is_new or (intent and self._has_waiting_pods(intent)):
            return Rank.RELEASE
        return Rank.REVOCATION if key in self._waiters else Rank.ROUTINE

    def _note_unstarted(self, key: str) -> None:
        intent = self.claims.intent(key)
        ports = self.members.unstarted_ports(intent) if intent else frozenset()
        self.claims.wake(self.planner.set_unstarted(key, ports))

    def _resolve(self, key: str) -> Claim | None:
        """Returns an intent's claim on this shard's switches."""
        claims = self.claims
        is_new, intent = claims.resolve(key), claims.intent(key)
        if intent is None:
            self._forget(key)
            return None
        whole = claims.claim_of(key)
        claim = whole and self._own_part(intent, whole)
        if claim and (refused := self._refused_ports(intent, claim)):
            # A claim on them would keep an ended job's rules, and so hold up the deletion.
            return replace(claim, ports=claim.ports - refused) if claim.ports - refused else None
        was_released = is_new and intent.is_ready and not intent.is_only_reserved
        if was_released and claim and claim.ports <= claims.inventory.held_ports(intent):
            self.planner.mark_released(key, claim)
        return claim

    def _refused_ports(self, intent: FabricIntent, claim: Claim) -> frozenset[PortId]:
        """Returns the ports that a deletion keeps from an intent on which nothing has yet run."""
        key, records = intent.ref.key, self.planner.allocator.references.records
        ports = self._new_on_deleted_switches(self._wanted_ports(key, None), records.get(key))
        ports = claim.ports if self._is_too_late(intent) else ports
        is_spared = ports and any(map(self.members.may_have_run, intent.spec.members))
        return frozenset() if is_spared else ports

    def _forget(self, key: str) -> None:
        self._waiters.discard(key)
        self._unwritten.discard(key)
        self._reconciled_at.pop(key, None)
        self._deferred_since.pop(key, None)
        self._end_work(key, Rank.RELEASE, Rank.REVOCATION)

    def _own_part(self, intent: FabricIntent, claim: Claim) -> Claim | None:
        return self.claims.own_part(claim)

    def _end_work(self, key: str, *ranks: Rank) -> None:
        for rank in ranks:
            self.priority.end(rank, Ref.from_key(INTENT.kind, key))

    async def _reconcile(self, key: str) -> None:
        self.work.cancel_timers(key)
        self._waiters.discard(key)
        intent, planner = self.claims.intent(key), self.planner
        if intent is None:
            return
        self._reconciled_at[key] = monotonic()
        self._note_unstarted(key)
        stored = self.store.objects[intent.ref]
        if FINALIZER not in intent.metadata.finalizers and not stored.deleting:
            await self._add_finalizer(stored)
            return
        # The Planner must never assume that more is recorded than is. So it is told of removed
        # ports before the status is written, and of added ports afterwards.
        record = to_record(key, planner.allocator)
        known = planner.allocator.references.records.get(key)
        refused = self._new_on_deleted_switches(self._wanted_ports(key, record), known)
        leaving = sorted({port.switch for port in refused})
        if record:
            ports = self.claims.own(record.ports) - refused
            record = Record(record.owner, ports) if ports else None
        if is_too_late := self._is_too_late(intent):
            record = None
        kept = known.ports & record.ports if known and record else None
        self.claims.set_record(key, Record(known.owner, kept) if known and kept else None)
        ready: Condition | None
        if is_too_late:
            ready = _TENANT_DELETED
        elif leaving:
            message = f"{listed(leaving)} is being deleted, and takes no new job"
            ready = Refused(Reason.SWITCH_DELETED, message)
        else:
            ready = self._condition(key, record)
        claim = planner.allocator.claims.get(key)
        is_valid = bool(claim) and not (
            leaving or is_too_late or self.claims.resolved[key].resolution.errors
        )
        self._wait(key, ready, record)
        self._unwritten.add(key)
        outcome = Outcome(ready, is_valid, record, record != known, known)
        is_written = await self._report(stored, intent, outcome)
        self._unwritten.discard(key)
        if not is_written:
            return
        self._deferred_since.pop(key, None)
        if (now := self.claims.intent(key)) and now.metadata.uid == intent.metadata.uid:
            self.claims.set_record(key, record)
            if record != known:
                self._add([key])
                # An intent that has ended may be waiting for this one to take over its ports.
                self.on_switches({port.switch for port in record.ports} if record else ())

    def _defers(self, key: str) -> bool:
        """Puts off a write that nothing waits for, while more urgent work is under way."""
        since = self._deferred_since.setdefault(key, monotonic())
        if is_deferred := bool(self.priority.seconds_to_defer(since)):
            self.work.add([key], Rank.ROUTINE)
        return is_deferred

    def _as_shown(self, key: str, ready: Condition | None) -> Condition | None:
        if isinstance(ready, Ready) and self.planner.allocator.is_unstarted(key):
            ready = self.members.intrusion(key) or ready
        # The last reads may predate the removal of the deny rules.
        return (
            ISOLATION_OPEN if self.planner.topology.is_open and isinstance(ready, Ready) else ready
        )

    def _recorded(self, intent: FabricIntent, outcome: Outcome) -> Json:
        return self.claims.as_status(intent, outcome.record, outcome.known)

    def _wait(self, key: str, ready: Condition | None, record: Record | None) -> None:
        """Notes the switches whose news could make an intent Ready, or free its former ports."""
        claim = self.planner.allocator.claims.get(key)
        former = record.ports - (claim.ports if claim else frozenset()) if record else frozenset()
        if not former:
            self._end_work(key, Rank.REVOCATION)
        if not ready or isinstance(ready, Ready) or ready.reason not in STARTING:
            self._end_work(key, Rank.RELEASE)
        if claim and not isinstance(ready, Ready):
            self._waiters.add(key, awaited.for_release(self.planner, key))
        elif record and former:
            self._waiters.add(key, awaited.for_revocation(self.planner, record.owner, former))
        if key in self._waiters:  # Any other switch can change why it waits.
            self.work.add_after(key, LONGEST_SECONDS, Rank.ROUTINE)

    def _is_too_late(self, intent: FabricIntent) -> bool:
        """Whether it wants its first ports, under a Tenant whose deletion will not wait."""
        tenant = self.claims.inventory.tenants.get(intent.metadata.namespace or "")
        claim = self.claims.claim_of(intent.ref.key)
        wants_ports = claim and claim.ports and self.claims.whole.writable
        is_new = wants_ports and not intent.status.holdings
        return bool(is_new and tenant and self._is_deleted(tenant.ref))

    def _is_deleted(self, ref: Ref) -> bool:
        return ref not in self.store.objects or self.store.objects[ref].deleting

    def _wanted_ports(self, key: str, record: Record | None) -> frozenset[PortId]:
        """A job needs all its ports. A standing claim wants only those that it was assigned."""
        claim, ports = self.claims.claim_of(key), record.ports if record else frozenset()
        is_job = claim and not claim.standing and self.claims.whole.writable
        return ports | self.claims.own(claim.ports) if claim and is_job else ports

    def _new_on_deleted_switches(
        self, ports: frozenset[PortId], known: Record | None
    ) -> frozenset[PortId]:
        """Returns those that may not be recorded, since their revocation would go unseen."""
        new = ports - known.ports if known else ports
        deleted = {n for n in {port.switch for port in new} if self._is_deleted(Ref("Switch", n))}
        return frozenset(port for port in new if port.switch in deleted) if deleted else frozenset()

    def _condition(self, key: str, record: Record | None) -> Condition | None:
        resolution, planner = self.claims.resolved[key].resolution, self.planner
        if not self.claims.claim_of(key) and record:
            unread = listed(sorted(planner.allocator.references.unknown_leaves(record.owner)))
            why = f"rules may still refer to {counted(len(record.ports), 'port')}"
            if unread:
                why += f" on {unread}; if one is gone for good, give it a Switch that is Fenced"
            return Waiting(Reason.REVOKING, why)
        if error := refused_for(resolution.errors):
            return error
        return self._claim_condition(key)

    def _claim_condition(self, key: str) -> Condition | None:
        resolution, planner = self.claims.resolved[key].resolution, self.planner
        if key not in planner.allocator.claims:
            return None if self.claims.claim_of(key) else CLAIMS_NOTHING
        condition = planner.claim_status(key)
        # A job that has no pod yet must still meet every condition for a new one when they come.
        if isinstance(condition, Ready) and not self.claims.resolved[key].intent.is_only_reserved:
            planner.mark_released(key, planner.allocator.claims[key])
        if condition.reason in (Reason.ISOLATED, Reason.PARTLY_ISOLATED) and self.bypasses():
            message = f"{condition.message}; `verify` finds {self.bypasses()}"
            condition = Ready(Reason.PARTLY_ISOLATED, message)
        if resolution.left_out:
            skipped = f"left out, on Planned or Fenced switches: {listed(resolution.left_out)}"
            return condition.reworded(after=f"; {skipped}")
        return condition

    @staticmethod
    def _is_tunable(claim: Claim) -> bool:
        return not claim.standing and claim.owner != NO_OWNER

    def _tuned(self, key: str) -> Condition | None:
        claim = self.planner.allocator.claims.get(key)
        if not claim or not self._is_tunable(claim):
            return None
        error = self.claims.resolved[key].resolution.profile_error
        if error and self.planner.topology.fabric.spec.tuning == "Disabled":
            message = f"the Fabric's tuning is Disabled; {error.message}"
            return Refused(Reason.TUNING_DISABLED, message)
        return refused_for([error] if error else []) or tuned.of_tuning(self.planner, key)
