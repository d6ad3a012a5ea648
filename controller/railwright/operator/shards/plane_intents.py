"""Tells the fabric's leader, in each intent's status, which pods one plane lets start."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace

from railwright.api.intent import FabricIntent, Member
from railwright.api.planes import HeldMembers, IntentPlaneStatus
from railwright.api.port_ranges import numbers_as_ranges
from railwright.api.reasons import Reason
from railwright.executor.priority import Rank
from railwright.k8s.kinds import Json
from railwright.k8s.store import API_KINDS, Stored
from railwright.operator.reconcilers.intents import Intents, Outcome
from railwright.operator.reconcilers.member_conditions import ports_of
from railwright.operator.reconcilers.runs import Runs
from railwright.operator.shards.intent_reports import as_counters, as_reported, positions_in
from railwright.operator.sources.pods import Pod
from railwright.planner.model import Condition, Ready, Waiting
from railwright.planner.status import tuned
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER

log = logging.getLogger(__name__)

_BEHIND = Waiting(Reason.RECORDING, "its ports are being recorded before the first write")


@dataclass(eq=False)
class PlaneIntents(Intents):
    runs: Runs

    def __post_init__(self) -> None:
        super().__post_init__()
        self._at_gate: set[str] = set()
        self._listed: dict[str, set[str]] = {}
        """By intent, the nodes that we may have listed as startable since the last recall."""
        self._logged: dict[str, Reason] = {}
        self._partial: set[str] = set()
        """The intents that have ports here which wait for a lower plane's to be recorded."""

    def on_pod(self, pod: Pod, has_gone: bool) -> None:
        if has_gone or not self._is_at_gate(pod):
            self._at_gate.discard(pod.uid)
        elif pod.uid not in self._at_gate:
            self._at_gate.add(pod.uid)
            claimants = self.planner.allocator.claimants
            ports = self.planner.topology.ports_of(pod.node)
            self._add({key for port in ports for key in claimants[port]})

    def reconsider(self) -> None:
        self._recall_any_exposed()
        super().reconsider()

    def on_unread_leaves(self) -> None:
        self._recall_any_exposed()
        super().on_unread_leaves()

    def _is_at_gate(self, pod: Pod) -> bool:
        is_gated = self.fabric in pod.gated_by and bool(pod.node) and pod.life == "Alive"
        return is_gated and (self.fabric in pod.held_by or not pod.has_passed)

    def _is_waiting(self, member: Member) -> bool:
        """A pod that is not in our cache may already be in the leader's."""
        pods = map(self.members.workloads.pods.get, member.pods)
        return any(not pod or self._is_at_gate(pod) for pod in pods)

    def _has_waiting_pods(self, intent: FabricIntent) -> bool:
        is_expected = intent.awaits_prolog or bool(intent.reserved_nodes)
        return is_expected or any(map(self._is_waiting, intent.spec.members))

    def _recheck(self, key: str, rank: Rank) -> None:
        if rank is Rank.RELEASE and self._listed.get(key):
            self.work.add([key], rank)  # The news may expose a node that is about to be released.
        else:
            super()._recheck(key, rank)

    def _own_part(self, intent: FabricIntent, claim: Claim) -> Claim | None:
        """Leaves out a waiting pod's ports until the lowest of its planes has recorded its own.

        Otherwise two planes could give a contested node to different jobs, and neither would start.
        """
        part, whole, key = super()._own_part(intent, claim), self.claims.whole, intent.ref.key
        self._partial.discard(key)
        if not part or not part.ports or not whole.writable:
            return part if part and part.ports else None
        held, ports = self.claims.inventory.held_ports(intent), set(part.ports)
        for member in (
            m for m in intent.spec.members if intent.awaits_prolog or self._has_never_run(m)
        ):
            cabled = ports_of(member, whole)
            planes = {port: whole.switches[port.switch].spec.plane for port in cabled}
            lowest = min(planes.values(), default=None)
            if lowest != self.shard.plane and lowest not in map(planes.get, cabled & held):
                ports -= cabled
        if len(ports) == len(part.ports):
            return part
        self._partial.add(key)
        return replace(part, ports=frozenset(ports)) if ports else None

    def _has_never_run(self, member: Member) -> bool:
        is_jobs = bool(member.pods or member.reserved)
        return is_jobs and not member.quarantine and not self.members.may_have_run(member)

    def _claim_condition(self, key: str) -> Condition | None:
        return _BEHIND if key in self._partial else super()._claim_condition(key)

    def _forget(self, key: str) -> None:
        super()._forget(key)
        self._partial.discard(key)
        self._listed.pop(key, None)
        self._logged.pop(key, None)

    async def _report(self, stored: Stored, intent: FabricIntent, outcome: Outcome) -> bool:
        key, plane = intent.ref.key, self.shard.plane
        shown = next((r for r in intent.status.planes if r.plane == plane), None)
        is_involved = key in self.planner.allocator.claims or outcome.record
        if not (shown or is_involved or outcome.is_changed):
            return True
        report, is_urgent = self._report_on(intent, outcome, shown)
        recorded = self._recorded(intent, outcome)
        if report == shown and not self._differs(stored, recorded):
            return True
        if not (outcome.is_changed or is_urgent) and self._defers(key):
            return False
        was_unowned = intent.status.holdings and intent.status.owner == NO_OWNER
        gains_a_tenant = was_unowned and recorded["owner"] not in (None, NO_OWNER)
        if gains_a_tenant and not await self._knows_its_tenant(intent):
            return False  # The next inventory queues it again.
        reports = [r for r in intent.status.planes if r.plane != plane] + [report]
        reports.sort(key=lambda one: one.plane)
        planes = [one.model_dump(by_alias=True, exclude_defaults=True) for one in reports]
        await self.store.patch(
            stored, {"status": recorded | {"planes": planes}}, subresource="status"
        )
        return True

    async def _knows_its_tenant(self, intent: FabricIntent) -> bool:
        """The fabric's leader takes edits first, and may have found that the job has no Tenant."""
        if not (known := self.claims.inventory.tenants.get(intent.metadata.namespace or "")):
            return False
        found = await self.store.client.find(API_KINDS[known.kind], known.name)
        now = found and (found["metadata"]["uid"], found["metadata"]["generation"])
        return now == (known.metadata.uid, known.metadata.generation)

    def _differs(self, stored: Stored, fields: Json) -> bool:
        return any(stored.status.get(name) != value for name, value in fields.items())

    def _report_on(
        self, intent: FabricIntent, outcome: Outcome, shown: IntentPlaneStatus | None
    ) -> tuple[IntentPlaneStatus, bool]:
        """Returns the report, and whether a pod's start or safety depends on its being written."""
        assert self.shard.plane is not None
        key, generation = intent.ref.key, intent.metadata.generation
        blank = IntentPlaneStatus(plane=self.shard.plane)
        last = shown if shown and shown.observed_generation == generation else blank
        before, waiting = positions_in(last), self._waiting_members(intent)
        startable, held, exposed = self._judge(intent, outcome, waiting, before.startable)
        self._recall_if_exposed(intent, startable, exposed & waiting.keys())
        claim, ready = self.planner.allocator.claims.get(key), self._as_shown(key, outcome.ready)
        self._log(intent, ready)
        tuning, totals = self._tuned(key), self.runs.final_totals(intent)
        fields = {
            "observed_generation": generation,
            "agreement": self.shard.agreement if startable else "",
            "ready": ready and as_reported(ready),
            "tuned": tuning and as_reported(tuning),
            "startable": numbers_as_ranges(startable),
            "held": _grouped(held, exposed),
            "ports": len(self.planner.allocator.due_to(claim)) if claim else 0,
            "load_balancing": tuned.mode_of(self.planner, key) if claim else "",
            "counters": as_counters(totals) if totals else last.counters,
        }
        report = blank.model_copy(update=fields)
        is_agreed = not startable or last.agreement == report.agreement
        starts_the_same = is_agreed and before.startable & waiting.keys() == startable
        passed = {"agreement": last.agreement, "startable": last.startable}
        if starts_the_same and report.model_copy(update=passed) == last:
            return last, False  # That pods have passed the gate is not worth a write.
        was_ready = bool(shown and shown.ready and shown.ready.state == "Ready")
        # Pods wait to be listed as startable. Everything else waits for the condition.
        by_pod = intent.is_derived and not (intent.spec.standing or intent.reserved_nodes)
        has_turned = (
            was_ready != isinstance(ready, Ready) and bool(claim) and (was_ready or not by_pod)
        )
        is_awaited = not by_pod and last is blank
        is_exposed = bool(exposed - before.exposed)
        return report, not starts_the_same or is_exposed or has_turned or is_awaited

    def _recall_if_exposed(
        self, intent: FabricIntent, startable: set[int], exposed: set[int]
    ) -> None:
        """Otherwise a stalled watch, ours or the leader's, would keep an exposed node listed."""
        key, members = intent.ref.key, intent.spec.members
        if any(members[position].node in self._listed.get(key, ()) for position in exposed):
            self._recall()
        self._listed.setdefault(key, set()).update(members[position].node for position in startable)

    def _recall_any_exposed(self) -> None:
        """Does not wait for a reconcile, which may itself be waiting for a stalled watch."""
        for key, nodes in self._listed.items():
            intent = self.claims.intent(key)
            members = self._waiting_members(intent).values() if intent else ()
            if self.members.exposures(key, (m for m in members if m.node in nodes)):
                self._recall()
                return

    def _recall(self) -> None:
        self._listed.clear()
        self.shard.recall_reports()
        self.reconsider_starting()

    def _log(self, intent: FabricIntent, ready: Condition | None) -> None:
        """The report has only what a tenant may be told."""
        key = intent.ref.key
        if ready and ready.for_tenant and self._logged.get(key) != ready.reason:
            extra = {"kind": intent.kind, "object": key, "reason": ready.reason}
            log.info("%s: %s: %s", intent.ref, ready.reason, ready.message, extra=extra)
            self._logged[key] = ready.reason

    def _waiting_members(self, intent: FabricIntent) -> dict[int, Member]:
        members = enumerate(intent.spec.members)
        return {n: m for n, m in members if intent.awaits_prolog or self._is_waiting(m)}

    def _judge(
        self, intent: FabricIntent, outcome: Outcome, waiting: dict[int, Member], agreed: set[int]
    ) -> tuple[set[int], dict[int, Condition], set[int]]:
        """Returns the members that may start, why the others may not, and which are exposed."""
        key, members = intent.ref.key, self.members
        found = members.of(key, outcome.ready, [*waiting.values()], is_valid=outcome.is_valid)
        startable, held, exposed = set[int](), dict[int, Condition](), set[int]()
        for position, (condition, ports) in zip(waiting, found, strict=True):
            passes = isinstance(condition, Ready)
            check = members.override if passes or position in agreed else members.exposure
            if exposure := check(key, ports) if self.planner.topology.enforces else None:
                held[position] = exposure
                exposed.add(position)
            elif passes:
                startable.add(position)
            else:
                held[position] = condition
        if intent.is_derived and members.may_be_exposed(outcome.ready):
            running = {
                n: m for n, m in enumerate(intent.spec.members) if m.pods and n not in waiting
            }
            exposures = members.exposures(key, running.values())
            late = {n: exposures[m.node] for n, m in running.items() if m.node in exposures}
            held |= late
            exposed.update(late)
        return startable, held, exposed


def _grouped(held: dict[int, Condition], exposed: set[int]) -> list[HeldMembers]:
    """Members with one reason share the first one's message, to keep the report small."""
    groups = defaultdict(list)
    for position, why in sorted(held.items()):
        groups[why.reason, position in exposed].append(position)
    return [
        HeldMembers(
            members=numbers_as_ranges(own), why=as_reported(held[own[0]]), exposed=is_exposed
        )
        for (_, is_exposed), own in groups.items()
    ]
