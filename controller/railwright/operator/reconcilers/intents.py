"""Turns a fabric's intents into claims, and records their ports and conditions in their status."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import monotonic

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.common.text import counted, listed
from railwright.executor.priority import DEFAULT_SECONDS, Priority
from railwright.hosts.distance import advice_for
from railwright.k8s.kinds import Json
from railwright.k8s.store import INTENT, Store, Stored
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.reconcilers.gate import Gate
from railwright.operator.reconcilers.runs import Runs
from railwright.operator.status import FINALIZER, publish, refused_for
from railwright.planner.model import Condition, Ready, Record, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.planner.ports.records import to_record
from railwright.planner.status import tuned
from railwright.planner.status.health import ISOLATION_OPEN
from railwright.topology.claims import Claim, Resolution, as_holdings
from railwright.topology.inventory import Inventory
from railwright.topology.job_footprint import Footprint
from railwright.topology.owners import NO_OWNER

_PAUSE_FACTOR = 2
"""The pause after computing a condition, in multiples of the time that it took."""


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
        self.work: WorkQueue[str] = WorkQueue(self._reconcile)
        self._uids: dict[str, str] = {}
        self._resolved: dict[str, Resolution] = {}
        self._waiting: set[str] = set()
        self._published_at: dict[str, float] = {}
        self._turn, self._next_turn = asyncio.Lock(), 0.0

    def claims(self, inventory: Inventory) -> dict[str, Claim]:
        """Returns every intent's claim under a new inventory."""
        self.inventory = inventory
        keys = [stored.ref.key for stored in self.store.intents(self.fabric)]
        self.work.add(keys)
        for key in keys:
            self._note_unstarted(key)
        return {key: claim for key in keys if (claim := self._resolve(key))}

    def on_intent(self, stored: Stored) -> None:
        key = stored.ref.key
        self._note_unstarted(key)  # Before the claim, since a granted port stays granted.
        self.wake(self.planner.set_claims({key: self._resolve(key)}))
        self.work.add([key, *self._waiting])

    def on_switches(self, switches: Iterable[str]) -> None:
        allocator = self.planner.allocator
        keys_on, recorded_on = allocator.keys_on, allocator.references.recorded_on
        keys = {key for switch in switches for key in keys_on[switch] | recorded_on[switch]}
        if self.priority.pods_starting():
            for key in keys:
                self.work.add_after(key, DEFAULT_SECONDS)
        else:
            self.work.add(keys)
        self.work.add(self._waiting)

    def reconsider(self) -> None:
        self.work.add(self._uids)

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
        is_new = self._uids.get(key) != (intent and intent.metadata.uid)
        if is_new:
            held = self.inventory.held_ports(intent) if intent else None
            record = Record(intent.status.owner, held) if intent and held else None
            self.wake(self.planner.set_record(key, record))
        if intent is None:
            self._uids.pop(key, None)
            self._resolved.pop(key, None)
            self._published_at.pop(key, None)
            return None
        self._uids[key] = intent.metadata.uid
        self._resolved[key] = self.inventory.resolve(intent)
        claim = None if intent.has_ended else self._resolved[key].claim
        was_released = is_new and intent.is_ready
        if was_released and claim and claim.ports <= self.inventory.held_ports(intent):
            self.planner.mark_released(key, claim)
        return claim

    async def _reconcile(self, key: str) -> None:
        # Go one at a time, with pauses, or a backlog would starve the switch writers.
        async with self._turn:
            await asyncio.sleep(self._next_turn - monotonic())
        began = monotonic()
        self._waiting.discard(key)
        intent, planner = self._intent(key), self.planner
        if intent is None:
            return
        self._note_unstarted(key)
        stored = self.store.objects[intent.ref]
        if FINALIZER not in intent.metadata.finalizers and not stored.deleting:
            await self.store.set_finalizer(stored, FINALIZER, present=True)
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
        self.wake(planner.set_record(key, Record(known.owner, kept) if known and kept else None))
        if stored.deleting and intent.has_ended and not record:
            if seconds := self.runs.seconds_to_keep(intent):
                self.work.add_after(key, seconds)
            else:
                await self.store.set_finalizer(stored, FINALIZER, present=False)
            return
        ready = self._condition(key, record)
        if leaving:
            message = f"{listed(leaving)} is being deleted, and takes no new job"
            ready = Refused(Reason.SWITCH_DELETED, message)
        claim = planner.allocator.claims.get(key)
        is_valid = bool(claim) and not leaving and not self._resolved[key].errors
        self.gate.on_condition(intent, ready, is_valid=is_valid)
        if isinstance(ready, Ready) and planner.allocator.is_unstarted(key):
            ready = self.gate.conditions.intrusion(key) or ready
        self._next_turn = monotonic() + (monotonic() - began) * _PAUSE_FACTOR
        if not isinstance(ready, Ready) or (record and claim and record.ports - claim.ports):
            self._waiting.add(key)
        # The last reads may predate the removal of the deny rules.
        is_outdated = planner.topology.is_open and isinstance(ready, Ready)
        shown = ISOLATION_OPEN if is_outdated else _as_shown(intent, ready)
        if record == known and (seconds := self._seconds_to_defer(intent, shown)) > 0:
            self.work.add_after(key, seconds)
            return
        self._published_at[key] = monotonic()
        await publish(self.store, stored, shown, self._fields(key, record), tuned=self._tuned(key))
        if self._uids.get(key) == intent.metadata.uid:
            self.wake(planner.set_record(key, record))
            if record != known:
                self.work.add([key])

    def _seconds_to_defer(self, intent: FabricIntent, shown: Condition) -> float:
        """While pods are starting, a status whose readiness is unchanged is written less often."""
        is_current = intent.status.observed_generation == intent.metadata.generation
        if not is_current or intent.is_ready != isinstance(shown, Ready):
            return 0
        return self.priority.seconds_to_defer(self._published_at.get(intent.ref.key, 0))

    def _leaving_switches(self, record: Record | None, known: Record | None) -> list[str]:
        """Returns deleted Switches with new ports in `record`, whose revocation would go unseen."""
        new = record.ports - (known.ports if known else frozenset()) if record else ()
        stored = {p.switch: self.store.objects.get(Ref("Switch", p.switch)) for p in new}
        return sorted(name for name, switch in stored.items() if not switch or switch.deleting)

    def _condition(self, key: str, record: Record | None) -> Condition:
        resolution, planner = self._resolved[key], self.planner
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
        error = self._resolved[key].profile_error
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
