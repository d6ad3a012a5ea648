"""Decides whether a pod may start on one fabric. Each message is safe to show to its tenant."""

from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent, Member
from railwright.api.reasons import Reason
from railwright.k8s.store import Store
from railwright.operator.reconcilers.intrusions import Intrusions
from railwright.operator.reconcilers.job_intents import JobIntents
from railwright.operator.sources.pods import Pod
from railwright.operator.sources.workloads import Workloads
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.planner.status.pods import exposure, startable
from railwright.topology.cabling import PortId
from railwright.topology.inventory import CLOSED, Inventory, takes_no_new_job
from railwright.topology.node_names import NodeNames
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology

_MAY_START = Ready(Reason.ISOLATED, "")
_GATHERING = Waiting(Reason.GATHERING, "waiting for its job's other pods")
_REPAIRING = Waiting(Reason.PROGRAMMING, "a switch's rules are being repaired")
_OLD_RULE = Waiting(
    Reason.HANDOVER, "an old rule has come back to a port that its owner has or had"
)
_EDITED = Waiting(Reason.PROGRESSING, "an edit of the resources is being read")


class _PodCondition(NamedTuple):
    condition: Condition
    ports: set[PortId]


@dataclass(eq=False)
class GateConditions:
    fabric: str
    store: Store
    workloads: Workloads
    planner: Planner
    job_intents: JobIntents

    def __post_init__(self) -> None:
        self.intent_of = self.job_intents.intent_of
        self.overridden: set[str] = set()
        """Intents whose condition was overridden. Any event from a switch reconciles them again."""
        self._intrusions = Intrusions(self.store, self.workloads, self.planner)
        self._inventory = self.store.inventory
        self._by_pod: dict[str, _PodCondition] = {}
        self._on_invalid_switch: dict[str, Ref] = {}
        """Nodes on an invalid Switch. Their ports may have any owner's permit rules."""
        self._names_on_invalid_switch = NodeNames(())

    @property
    def topology(self) -> Topology:
        return self.planner.topology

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
        self, intent: FabricIntent, condition: Condition, waiting: Set[str], *, is_valid: bool
    ) -> list[str]:
        """Records an intent's condition for the waiting pods that it lists, and returns them."""
        key = intent.ref.key
        was_overridden = key in self.overridden
        # A claim that was Ready stays so without its peers' permits.
        if is_repairing := was_overridden and isinstance(condition, Ready):
            condition = _REPAIRING
        self.overridden.discard(key)
        members = [member for member in intent.spec.members if not waiting.isdisjoint(member.pods)]
        is_served = isinstance(condition, Ready) or condition.reason == Reason.AUDITING
        asks_by_port = members and is_valid and not is_served
        clear = startable(self.planner, key) if asks_by_port else ()
        # Check now: the old rule may be gone when the gate looks, with the repair unfinished.
        intrusion = self.intrusion(key)
        taken: dict[str, _PodCondition] = {}
        for member in members:
            ports = self._ports(member)
            passes = is_served or bool(ports and ports.issubset(clear))
            if intrusion or (was_overridden and not passes):
                self.overridden.add(key)
            if passes:
                told = intrusion or _MAY_START
            else:
                exposed = self._exposure_of(key, ports) if is_repairing else None
                told = exposed or condition.as_told_to_tenant
            known = _PodCondition(told, ports)
            taken |= dict.fromkeys(waiting & {*member.pods}, known)
        self._by_pod |= taken
        return [*taken]

    def of(self, pod: Pod) -> Condition:
        if problem := self._node_problem(pod):
            return problem
        # The webhook may have seen an edit that has yet to reach the Planner.
        is_current = self.store.is_at_rest and self._inventory is self.store.inventory
        ref, known = self.intent_of(pod), self._by_pod.get(pod.uid)
        if not self._needs_isolation(pod):
            is_counted = self.topology.gates and not self.job_intents.is_off_fabric(pod)
            may_be_new = not known or known.condition.reason in CLOSED
            tenant = self._inventory.tenants.get(pod.namespace)
            if is_counted and may_be_new and takes_no_new_job(tenant):
                return known.condition if known else _GATHERING
            return _MAY_START if is_current else _EDITED
        if not (ref and known):
            return self.job_intents.failure_of(pod) or _GATHERING
        if not isinstance(known.condition, Ready):
            return known.condition
        claim = self.planner.allocator.claims.get(ref.key)
        if claim and claim.owner == NO_OWNER and not is_current:
            return _EDITED  # The edit may create its Tenant.
        return self._exposure(pod, ref.key, known.ports) or _MAY_START

    def reason_to_withdraw(self, pod: Pod) -> Condition | None:
        """Returns why to withdraw an unstarted pod's release. A new leader reads switches first."""
        if not self._needs_isolation(pod):
            return None
        ref, known = self.intent_of(pod), self._by_pod.get(pod.uid)
        if not ref:
            return _GATHERING
        return self._exposure(pod, ref.key, known.ports) if known else None

    def may_be_exposed(self, condition: Condition) -> bool:
        """A cheap check. If False, no running pod of an intent with this condition is exposed."""
        is_sure = isinstance(condition, Ready) and not self.planner.open_leaves.unread
        return self.topology.enforces and not is_sure

    def exposures(self, intent: FabricIntent) -> dict[str, Condition]:
        """Returns why each of an intent's exposed pods is exposed, by pod UID."""
        members = intent.spec.members if self.topology.enforces else ()
        found: dict[str, Condition] = {}
        for member in members:
            if condition := self._exposure_of(intent.ref.key, self._ports(member)):
                found |= dict.fromkeys(member.pods, condition)
        return found

    def intrusion(self, key: str) -> Condition | None:
        claim = self.planner.allocator.claims.get(key)
        is_found = claim and claim.owner != NO_OWNER and self._intrusions.by(claim.owner)
        return _OLD_RULE if is_found else None

    def _exposure_of(self, key: str, ports: set[PortId]) -> Condition | None:
        """It is written to a tenant's pod, so it must name no other tenant."""
        found = exposure(self.planner, key, ports)
        return found and found.as_told_to_tenant

    def _exposure(self, pod: Pod, key: str, ports: set[PortId]) -> Condition | None:
        """An exposure replaces the pod's condition, since its repair may leave permit rules due."""
        if condition := self._exposure_of(key, ports) or self.intrusion(key):
            self._by_pod[pod.uid] = _PodCondition(condition, ports)
            self.overridden.add(key)
        return condition

    def _node_problem(self, pod: Pod) -> Condition | None:
        topology = self.topology
        if topology.fabric.spec.mode == "Observe" or topology.is_open:
            return None
        if hosts := self._names_on_invalid_switch.candidates(pod.node):
            switch = self._on_invalid_switch[hosts[0]]
            return Refused(Reason.SWITCH_INVALID, f"{switch} is invalid; its status says why")
        if topology.enforces and (doubt := self.workloads.nodes.ambiguity_of(pod.node, topology)):
            message = f"{doubt}; give the Switches the Node's whole name"
            return Refused(Reason.AMBIGUOUS_NODE, message)
        return None

    def _needs_isolation(self, pod: Pod) -> bool:
        topology = self.topology
        leaves = {port.switch for port in topology.ports_of(pod.node)}
        return (
            not topology.is_open
            and any(topology.mode_of(leaf) == "Enforce" for leaf in leaves)
            and (self.intent_of(pod) is not None or not self.job_intents.is_off_fabric(pod))
        )

    def _ports(self, member: Member) -> set[PortId]:
        topology = self.topology
        return {
            port
            for port in topology.ports_of(member.node)
            if topology.switches[port.switch].spec.forwards
            and (member.nics is None or topology.ports[port].peer.nic in member.nics)
        }
