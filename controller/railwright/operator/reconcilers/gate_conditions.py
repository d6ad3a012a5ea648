"""Decides whether a pod may start on one fabric. Each message is safe to show to its tenant."""

from collections.abc import Set
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent, Member
from railwright.api.reasons import Reason
from railwright.k8s.store import Store
from railwright.operator.reconcilers.intrusions import Intrusions
from railwright.operator.reconcilers.job_intents import Deriver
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
_GATHERING = Waiting(Reason.GATHERING, "its job's other pods are awaited")
_REPAIRING = Waiting(Reason.PROGRAMMING, "a switch's rules are being repaired")
_OLD_RULE = Waiting(
    Reason.HANDOVER, "an old rule has come back to a port that its owner has or had"
)
_EDITED = Waiting(Reason.PROGRESSING, "an edit of the resources is being read")


class _Judged(NamedTuple):
    condition: Condition
    ports: set[PortId]


class GateConditions:
    def __init__(
        self, fabric: str, store: Store, workloads: Workloads, planner: Planner, deriver: Deriver
    ) -> None:
        self.fabric = fabric
        self.intent_of = deriver.intent_of
        self._store = store
        self.voided: set[str] = set()
        """Intents whose condition was overridden. Any event from a switch reconciles them again."""
        self._intrusions = Intrusions(store, workloads, planner)
        self._nodes = workloads.nodes
        self._planner = planner
        self._deriver = deriver
        self._inventory = store.inventory
        self._judged: dict[str, _Judged] = {}
        self._beyond_reach: dict[str, Ref] = {}
        """Nodes on an invalid Switch. Their ports may have any owner's permit rules."""
        self._names_beyond_reach = NodeNames(())

    @property
    def topology(self) -> Topology:
        return self._planner.topology

    def topology_changed(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._judged.clear()  # A node may now have ports that these conditions did not cover.
        broken = filter(None, map(self._store.objects.get, inventory.resources.broken))
        ours = (stored for stored in broken if stored.fabric == self.fabric)
        self._beyond_reach = {node: stored.ref for stored in ours for node in stored.nodes}
        self._names_beyond_reach = NodeNames(self._beyond_reach)

    def forget(self, uid: str) -> None:
        self._judged.pop(uid, None)

    def take(
        self, intent: FabricIntent, condition: Condition, waiting: Set[str], *, is_sound: bool
    ) -> list[str]:
        """Records an intent's condition for the waiting pods that it lists, and returns them."""
        key = intent.ref.key
        if (was_voided := key in self.voided) and isinstance(condition, Ready):
            condition = _REPAIRING  # A claim that was Ready stays so without its peers' permits.
        self.voided.discard(key)
        members = [member for member in intent.spec.members if not waiting.isdisjoint(member.pods)]
        is_served = isinstance(condition, Ready) or condition.reason == Reason.AUDITING
        asks_by_port = members and is_sound and not is_served
        clear = startable(self._planner, key) if asks_by_port else ()
        # Check now: the old rule may be gone when the gate looks, with the repair unfinished.
        intrusion = self.intrusion(key)
        taken: dict[str, _Judged] = {}
        for member in members:
            ports = self._ports(member)
            passes = is_served or bool(ports and ports.issubset(clear))
            if intrusion or (was_voided and not passes):
                self.voided.add(key)
            told = (intrusion or _MAY_START) if passes else condition.as_told_to_tenant
            judged = _Judged(told, ports)
            taken |= dict.fromkeys(waiting & {*member.pods}, judged)
        self._judged |= taken
        return [*taken]

    def of(self, pod: Pod) -> Condition:
        if objection := self._about_its_node(pod):
            return objection
        # The webhook may have seen an edit that has yet to reach the Planner.
        is_current = self._store.is_at_rest and self._inventory is self._store.inventory
        ref, judged = self.intent_of(pod), self._judged.get(pod.uid)
        if not self._needs_isolation(pod):
            is_counted = self.topology.gates and not self._deriver.is_stranger(pod)
            may_be_new = not judged or judged.condition.reason in CLOSED
            if (
                is_counted
                and may_be_new
                and takes_no_new_job(self._inventory.tenants.get(pod.namespace))
            ):
                return judged.condition if judged else _GATHERING
            return _MAY_START if is_current else _EDITED
        if not (ref and judged):
            return self._deriver.failure_of(pod) or _GATHERING
        if not isinstance(judged.condition, Ready):
            return judged.condition
        claim = self._planner.allocator.claims.get(ref.key)
        if claim and claim.owner == NO_OWNER and not is_current:
            return _EDITED  # The edit may create its Tenant.
        return self._exposure(pod, ref.key, judged.ports) or _MAY_START

    def against_release(self, pod: Pod) -> Condition | None:
        """Returns why to withdraw an unstarted pod's release. A new leader reads switches first."""
        if not self._needs_isolation(pod):
            return None
        ref, judged = self.intent_of(pod), self._judged.get(pod.uid)
        if not ref:
            return _GATHERING
        return self._exposure(pod, ref.key, judged.ports) if judged else None

    def may_be_exposed(self, condition: Condition) -> bool:
        """A cheap check. If False, no running pod of an intent with this condition is exposed."""
        is_sure = isinstance(condition, Ready) and not self._planner.open_leaves.unread
        return self.topology.enforces and not is_sure

    def exposures(self, intent: FabricIntent) -> dict[str, Condition]:
        """Returns why each of an intent's exposed pods is exposed, by pod UID."""
        members = intent.spec.members if self.topology.enforces else ()
        found = (
            (
                m,
                exposure(self._planner, intent.ref.key, self._ports(m)),
            )
            for m in members
        )
        return {uid: condition for member, condition in found if condition for uid in member.pods}

    def intrusion(self, key: str) -> Condition | None:
        claim = self._planner.allocator.claims.get(key)
        is_found = claim and claim.owner != NO_OWNER and self._intrusions.by(claim.owner)
        return _OLD_RULE if is_found else None

    def _exposure(self, pod: Pod, key: str, ports: set[PortId]) -> Condition | None:
        """An exposure replaces the pod's condition, since its repair may leave permit rules due."""
        if condition := exposure(self._planner, key, ports) or self.intrusion(key):
            self._judged[pod.uid] = _Judged(condition, ports)
            self.voided.add(key)
        return condition

    def _about_its_node(self, pod: Pod) -> Condition | None:
        topology = self.topology
        if topology.fabric.spec.mode == "Observe" or topology.is_open:
            return None
        if hosts := self._names_beyond_reach.candidates(pod.node):
            switch = self._beyond_reach[hosts[0]]
            return Refused(Reason.SWITCH_INVALID, f"{switch} has a fault; its status says which")
        if topology.enforces and (doubt := self._nodes.doubt_about(pod.node, topology)):
            return Refused(
                Reason.AMBIGUOUS_NODE, f"{doubt}; give the Switches the Node's whole name"
            )
        return None

    def _needs_isolation(self, pod: Pod) -> bool:
        topology = self.topology
        leaves = {port.switch for port in topology.ports_of(pod.node)}
        return (
            not topology.is_open
            and any(topology.mode_of(leaf) == "Enforce" for leaf in leaves)
            and (self.intent_of(pod) is not None or not self._deriver.is_stranger(pod))
        )

    def _ports(self, member: Member) -> set[PortId]:
        topology = self.topology
        return {
            port
            for port in topology.ports_of(member.node)
            if topology.switches[port.switch].spec.forwards
            and (member.nics is None or topology.ports[port].peer.nic in member.nics)
        }
