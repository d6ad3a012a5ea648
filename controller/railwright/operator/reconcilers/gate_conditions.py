"""Decides whether a pod may start on one fabric. Each message is safe to show to its tenant."""

from collections.abc import Set
from dataclasses import dataclass

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.k8s.store import Store
from railwright.operator.reconcilers.job_intents import JobIntents
from railwright.operator.reconcilers.member_conditions import (
    MAY_START,
    MemberCondition,
    MemberConditions,
)
from railwright.operator.shards.intent_reports import IntentReports, OtherPlanes
from railwright.operator.sources.pods import Pod
from railwright.operator.sources.workloads import Workloads
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.topology.cabling import PortId
from railwright.topology.inventory import CLOSED, Inventory, takes_no_new_job
from railwright.topology.node_names import NodeNames
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology

_GATHERING = Waiting(Reason.GATHERING, "waiting for its job's other pods")
EDITED = Waiting(Reason.PROGRESSING, "an edit of the resources is being read")


@dataclass(eq=False)
class GateConditions:
    fabric: str
    store: Store
    workloads: Workloads
    planner: Planner
    members: MemberConditions
    other_planes: OtherPlanes
    job_intents: JobIntents

    def __post_init__(self) -> None:
        self.intent_of = self.job_intents.intent_of
        self._inventory = self.store.inventory
        self._by_pod: dict[str, MemberCondition] = {}
        self._on_invalid_switch: dict[str, Ref] = {}
        """Nodes on an invalid Switch. Their ports may have any owner's permit rules."""
        self._names_on_invalid_switch = NodeNames(())

    @property
    def topology(self) -> Topology:
        return self.planner.topology.whole

    @property
    def is_current(self) -> bool:
        """Whether every edit has reached the Planner."""
        return self.store.is_at_rest and self._inventory is self.store.inventory

    def topology_changed(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._by_pod.clear()  # A node may now have ports that these conditions did not cover.
        broken = filter(None, map(self.store.objects.get, inventory.resources.broken))
        ours = (stored for stored in broken if stored.fabric == self.fabric)
        self._on_invalid_switch = {node: stored.ref for stored in ours for node in stored.nodes}
        self._names_on_invalid_switch = NodeNames(self._on_invalid_switch)

    def forget(self, uid: str) -> None:
        self._by_pod.pop(uid, None)

    def take(
        self,
        intent: FabricIntent,
        condition: Condition | None,
        waiting: Set[str],
        *,
        is_valid: bool,
    ) -> list[str]:
        """Records an intent's condition for the waiting pods that it lists, and returns them."""
        members = [member for member in intent.spec.members if not waiting.isdisjoint(member.pods)]
        found = self.members.of(intent.ref.key, condition, members, is_valid=is_valid)
        pairs = zip(members, found, strict=True)
        taken = {uid: known for member, known in pairs for uid in member.pods if uid in waiting}
        self._by_pod |= taken
        return [*taken]

    def of(self, pod: Pod) -> Condition:
        if problem := self.node_problem(pod.node):
            return problem
        is_current = self.is_current  # The webhook may have seen a later edit.
        ref, known = self.intent_of(pod), self._by_pod.get(pod.uid)
        if not self._needs_isolation(pod):
            is_counted = self.topology.gates and not self.job_intents.is_off_fabric(pod)
            may_be_new = not known or known.condition.reason in CLOSED
            tenant = self._inventory.tenants.get(pod.namespace)
            if is_counted and may_be_new and takes_no_new_job(tenant):
                return known.condition if known else _GATHERING
            return MAY_START if is_current else EDITED
        if not (ref and known):
            job = self.workloads.job_of.get(pod.uid)
            return (job and self.job_intents.failure_of(job)) or _GATHERING
        if not isinstance(known.condition, Ready):
            return known.condition
        claim, intent = self.planner.allocator.claims.get(ref.key), self.store.intent(ref)
        if not intent:
            return _GATHERING
        if (claim or intent.status).owner == NO_OWNER and not is_current:
            return EDITED  # The edit may create its Tenant.
        exposure = self._exposure(pod, ref.key, known.ports)
        return exposure or self._reports(intent).hold_on(pod.node, pod.uid) or MAY_START

    def reason_to_withdraw(self, pod: Pod) -> Condition | None:
        """Returns why to withdraw an unstarted pod's release. A new leader reads switches first."""
        if not self._needs_isolation(pod):
            return None
        ref, known = self.intent_of(pod), self._by_pod.get(pod.uid)
        if not ref:
            return _GATHERING
        if not (known and (intent := self.store.intent(ref))):
            return None
        exposure = self._exposure(pod, ref.key, known.ports)
        return exposure or self._reports(intent).exposures.get(pod.node)

    def may_be_exposed(self, intent: FabricIntent, condition: Condition | None) -> bool:
        """A cheap check. If False, no running pod of an intent with this condition is exposed."""
        return self.members.may_be_exposed(condition) or bool(self._reports(intent).exposures)

    def exposures(self, intent: FabricIntent) -> dict[str, Condition]:
        """Returns why each of an intent's exposed pods is exposed, by pod UID."""
        members = intent.spec.members
        found = self._reports(intent).exposures | self.members.exposures(intent.ref.key, members)
        return {uid: found[m.node] for m in members if m.node in found for uid in m.pods}

    def _reports(self, intent: FabricIntent) -> IntentReports:
        return self.other_planes.of(intent, self.topology)

    def _exposure(self, pod: Pod, key: str, ports: set[PortId]) -> Condition | None:
        """An exposure replaces the pod's condition, since its repair may leave permit rules due."""
        if condition := self.members.override(key, ports):
            self._by_pod[pod.uid] = MemberCondition(condition, ports)
        return condition

    def node_problem(self, node: str) -> Condition | None:
        topology = self.topology
        if topology.fabric.spec.mode == "Observe" or topology.is_open:
            return None
        if hosts := self._names_on_invalid_switch.candidates(node):
            switch = self._on_invalid_switch[hosts[0]]
            return Refused(Reason.SWITCH_INVALID, f"{switch} is invalid; its status says why")
        if topology.enforces and (doubt := self.workloads.nodes.ambiguity_of(node, topology)):
            message = f"{doubt}; give the Switches the Node's whole name"
            return Refused(Reason.AMBIGUOUS_NODE, message)
        return None

    def is_enforced_on(self, node: str) -> bool:
        topology = self.topology
        leaves = {port.switch for port in topology.ports_of(node)}
        return not topology.is_open and any(topology.mode_of(leaf) == "Enforce" for leaf in leaves)

    def _needs_isolation(self, pod: Pod) -> bool:
        return self.is_enforced_on(pod.node) and (
            self.intent_of(pod) is not None or not self.job_intents.is_off_fabric(pod)
        )
