"""Writes the Fabric's status, which sums up its Switches, and acts on an approval in its spec."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from railwright.api.base import Ref
from railwright.api.reasons import Reason
from railwright.api.revocation import RevocationStatus
from railwright.api.rollout import RolloutStatus
from railwright.common.text import counted, listed
from railwright.executor.batches import Turn
from railwright.executor.priority import Priority, Rank
from railwright.k8s.kinds import Json
from railwright.k8s.store import Store, Stored
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.reconcilers.gate_coverage import GateCoverage
from railwright.operator.reconcilers.node_taints import NodeTaints
from railwright.operator.reconcilers.revocation import paused_revocation
from railwright.operator.reconcilers.rollout_approval import Decision, RolloutApprover
from railwright.operator.reconcilers.switches import Switches
from railwright.operator.shards.fabric_reports import PlaneReports
from railwright.operator.shards.shard import Shard
from railwright.operator.status import publish, ready_in, refused_for
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.planner.ports.unrevoked import unrevoked_permits
from railwright.planner.status.health import ISOLATION_OPEN, LEFT_OPEN
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology

_STILL_OPEN = {
    Reason.NO_DEFAULT_DENY: "hosts can still reach more than isolation.services through",
    Reason.LOGINS_OPEN: "hosts may be able to log in to",
    Reason.UNUSED_VRF: "a VRF that no Tenant has is still on",
    Reason.VRF_MOVE_PAUSED: "running work keeps ports from changing VRF on",
}


_PAUSE_SECONDS = 0.3
_SWITCHES_SUMMED_PER_SECOND = 2000
"""Each report visits every switch, so a larger fabric is reported less often."""


@dataclass(eq=False)
class PlaneStatus:
    """Writes one plane's entry in the status of a Fabric that is split."""

    shard: Shard
    store: Store
    planner: Planner
    switches: Switches
    approver: RolloutApprover
    turn: Turn
    priority: Priority

    def __post_init__(self) -> None:
        self.work: WorkQueue[None] = WorkQueue(
            self._reconcile, Rank.ROUTINE, self.priority, delay=_PAUSE_SECONDS
        )
        self._inventory = self.store.inventory
        self._awaited: set[asyncio.Event] = set()
        self.turn.record_pause = self._reported

    @property
    def _whole(self) -> Topology:
        return self._inventory.topologies[self.shard.fabric]

    def outdate(self) -> None:
        self.work.add([None])

    def on_change(self, stored: Stored) -> None:
        """Another plane may have given up the turn, or the leader passed on an approval."""
        if self.shard.is_split and stored.ref == Ref("Fabric", self.shard.fabric):
            self.outdate()

    def topology_changed(self, inventory: Inventory) -> None:
        self._inventory = inventory
        seconds = len(self._whole.switches) / _SWITCHES_SUMMED_PER_SECOND
        self.work.delay = max(_PAUSE_SECONDS, seconds)
        self.outdate()

    async def _reconcile(self, _: None) -> None:
        fabric = self._whole.fabric
        stored = self.store.objects.get(fabric.ref)
        # Otherwise the next inventory queues it again.
        if stored and stored.metadata.generation == fabric.metadata.generation:
            awaited = [*self._awaited]
            await self._report(stored)
            for reported in awaited:
                reported.set()

    async def _reported(self) -> None:
        """Returns once the status shows the present state."""
        self._awaited.add(reported := asyncio.Event())
        self.work.add([None], Rank.REVOCATION)
        await reported.wait()
        self._awaited.remove(reported)

    async def _report(self, stored: Stored) -> None:
        reports = PlaneReports(stored.status, self._whole)
        decision, has_turn = self._add_own_report(reports)
        if (planes := reports.as_status(prunes=False)) != stored.status.get("planes"):
            await self.store.patch(stored, {"status": {"planes": planes}}, subresource="status")
        await self._act(stored, decision, has_turn)

    def _add_own_report(self, reports: PlaneReports) -> tuple[Decision, bool]:
        topology, turn = self.planner.topology, self.turn
        plane = self.shard.plane_in(topology.whole)
        policy, last = reports.policy_for(plane, topology.fabric.spec.rollout), reports.of(plane)
        decision = self.approver.decide(policy, last.rollout.spent)
        has_turn = turn.state != "Idle" and reports.leave_the_turn_to(plane)
        if not has_turn:
            turn.grant(False)  # Before the status says so, since another plane may then take it.
        unrevoked = unrevoked_permits(self.planner.allocator)
        fields = {
            "replica": self.shard.identity,
            "layout": self.shard.layout,
            "rollout": RolloutStatus.model_validate(decision.status),
            "changes": self.approver.changes(),
            "rolling": has_turn or turn.state == "Running",
            "leaves": self.switches.leaves.status,
            "stranded_nodes": sorted(self.switches.stranded_nodes()),
            "unrevoked": unrevoked.message if unrevoked else "",
        }
        reports.by_plane[plane] = last.model_copy(update=fields)
        return decision, has_turn

    async def _act(self, stored: Stored, decision: Decision, has_turn: bool) -> None:
        """Call it only after the status has been written."""
        self.approver.act_on(decision)
        if has_turn and not self.turn.is_granted and self.store.objects.get(stored.ref) is stored:
            # Nothing was written, so nothing has shown that the cache is current.
            await self.store.patch(stored, {"status": {}}, subresource="status")
        self.turn.grant(has_turn)


@dataclass(eq=False)
class FabricStatus(PlaneStatus):
    """What the fabric's leader writes."""

    coverage: GateCoverage
    taints: NodeTaints

    def __post_init__(self) -> None:
        super().__post_init__()
        self._shown: dict[str, Condition | None] = {}
        """The conditions in the Switches' statuses, while the fabric is split."""
        for stored in self.store.objects.values():
            self.on_change(stored)

    def on_change(self, stored: Stored) -> None:
        super().on_change(stored)
        name, is_ours = stored.ref.name, stored.fabric == self.shard.fabric
        if self.shard.is_split and stored.ref.kind == "Switch" and is_ours:
            before = self._shown.pop(name, None)
            if stored.ref in self.store.objects:
                self._shown[name] = ready_in(stored)
            if before != self._shown.get(name):
                self.outdate()

    async def _report(self, stored: Stored) -> None:
        whole, allocator = self._whole, self.planner.allocator
        policy, reports = whole.fabric.spec.rollout, PlaneReports(stored.status, whole)
        unrevoked, stranded = unrevoked_permits(allocator), self.switches.stranded_nodes()
        if self.shard.is_split:
            decision, has_turn = self._add_own_report(reports)
            for report in reports.others(self.shard.plane_in(whole)):
                stranded.update(report.stranded_nodes)
                if report.unrevoked and not unrevoked:
                    unrevoked = Refused(Reason.PERMITS_NOT_REVOKED, report.unrevoked)
            rollout = reports.sum_up_rollouts(policy, self.shard.layout)
            leaves, planes = (
                reports.sum_up_leaves(self.shard.layout),
                reports.as_status(prunes=True),
            )
        else:
            decision, has_turn = self.approver.decide(policy, reports.rollout.spent), True
            rollout, leaves, planes = decision.status, self.switches.leaves.status, None
        condition, count = self._of_switches()
        if condition.reason not in (Reason.ISOLATION_BROKEN, Reason.ISOLATION_OPEN):
            condition = unrevoked or condition
            if paused := rollout["paused"]:
                condition = Refused(Reason.ROLLOUT_PAUSED, paused)
            revocation = RevocationStatus.model_validate(stored.status.get("revocation", {}))
            condition = paused_revocation(revocation, allocator) or condition
        fields: Json = {"switches": count, "rollout": rollout, "planes": planes}
        fields["leaves"] = leaves.model_dump(by_alias=True)
        self.taints.update(stranded)
        await publish(self.store, stored, condition, fields, gated=self.coverage.condition)
        await self._act(stored, decision, has_turn)

    def _conditions(self) -> Mapping[str, Condition]:
        """Takes other planes' switches from their statuses, while a replica leads the plane."""
        whole, found = self.planner.topology.whole, dict(self.switches.conditions)
        unled = self.shard.unled_planes(whole)
        for name in whole.switches.keys() - self.planner.topology.switches.keys():
            switch = whole.switches[name]
            if (plane := switch.spec.plane) in unled:
                found[name] = Waiting(Reason.NO_LEADER, f"no replica leads plane {plane}")
            elif shown := self._shown.get(name):
                found[name] = shown
        return found

    def _of_switches(self) -> tuple[Condition, str]:
        whole, known = self.planner.topology.whole, self._conditions()
        active = [name for name, switch in whole.switches.items() if switch.spec.state == "Active"]
        conditions = {n: known.get(n, Waiting(Reason.PROGRESSING, "")) for n in active}
        behind = {n: v for n, v in conditions.items() if not isinstance(v, Ready)}
        count = f"{len(active) - len(behind)}/{len(active)}"
        if whole.is_open or _with_reason(known, Reason.ISOLATION_OPEN):
            # `uninstall` takes this condition to mean that nothing more is written.
            if planes := self.shard.dissenters(self.shard.layout):
                message = f"the leader of plane {planes[0]} has yet to read the last edit"
                return Waiting(Reason.PROGRESSING, message), count
            return ISOLATION_OPEN, count
        if broken := _with_reason(known, Reason.ISOLATION_BROKEN):
            return Refused(Reason.ISOLATION_BROKEN, f"URGENT: see {listed(broken)}"), count
        if error := refused_for(self._inventory.errors_of(whole.fabric.ref)):
            return error, count
        if not active:
            return Waiting(Reason.NO_SWITCHES, "no Active Switch names this Fabric"), count
        if not behind and (audits := _with_reason(conditions, Reason.AUDITING)):
            return Ready(Reason.AUDITING, f"nothing is dropped on {listed(audits)}"), count
        if not behind:
            return Ready(Reason.CONVERGED, f"{counted(len(active), 'switch')} converged"), count
        message = listed(f"{name} ({condition.reason})" for name, condition in behind.items())
        refused = {v.reason: v for v in behind.values() if isinstance(v, Refused)}
        if refused.keys() - LEFT_OPEN:
            return Refused(Reason.SWITCHES_STALLED, message), count
        if reason := next((reason for reason in LEFT_OPEN if reason in refused), None):
            names = listed(_with_reason(behind, reason))
            return Refused(reason, f"{_STILL_OPEN[reason]} {names}; see their status"), count
        reasons = {condition.reason for condition in behind.values()}
        return Waiting(reasons.pop() if len(reasons) == 1 else Reason.PROGRESSING, message), count


def _with_reason(conditions: Mapping[str, Condition], reason: Reason) -> list[str]:
    return [name for name, condition in conditions.items() if condition.reason == reason]
