"""Decides, from one Planner's switches, whether the pods of an intent's members may start."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.intent import FabricIntent, Member
from railwright.api.reasons import Reason
from railwright.k8s.store import Store
from railwright.operator.reconcilers.intrusions import Intrusions
from railwright.operator.sources.workloads import Workloads
from railwright.planner.model import Condition, Ready, Waiting
from railwright.planner.planner import Planner
from railwright.planner.status.pods import exposure, startable
from railwright.topology.cabling import PortId
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology

MAY_START = Ready(Reason.ISOLATED, "")
_REPAIRING = Waiting(Reason.PROGRAMMING, "a switch's rules are being repaired")
_OLD_RULE = Waiting(
    Reason.HANDOVER, "an old rule has come back to a port that its owner has or had"
)


class MemberCondition(NamedTuple):
    condition: Condition
    """It is safe to show to the member's tenant."""
    ports: set[PortId]


def ports_of(member: Member, topology: Topology) -> set[PortId]:
    return {
        port
        for port in topology.ports_of(member.node)
        if topology.switches[port.switch].spec.forwards
        and (member.nics is None or topology.ports[port].peer.nic in member.nics)
    }


@dataclass(eq=False)
class MemberConditions:
    fabric: str
    store: Store
    workloads: Workloads
    planner: Planner

    def __post_init__(self) -> None:
        self.overridden: set[str] = set()
        """Intents whose condition was overridden. Any event from a switch reconciles them again."""
        self._intrusions = Intrusions(self.store, self.workloads, self.planner)

    def may_have_run(self, member: Member) -> bool:
        pods = map(self.workloads.pods.get, member.pods)
        return any(pod and pod.may_have_run for pod in pods)

    def unstarted_ports(self, intent: FabricIntent) -> frozenset[PortId]:
        """Returns the ports of nodes on which the intent's pods have all ended or never started."""

        def is_idle(uid: str) -> bool:
            if not (pod := self.workloads.pods.get(uid)):
                return False
            return pod.life == "Ended" or (self.fabric in pod.held_by and not pod.may_have_run)

        topology, idle, others = self.planner.topology, set[PortId](), set[PortId]()
        for member in intent.spec.members if intent.is_derived or intent.awaits_prolog else ():
            is_held = member.pods or member.reserved or intent.awaits_prolog
            is_unstarted = is_held and not member.quarantine and all(map(is_idle, member.pods))
            (idle if is_unstarted else others).update(topology.ports_of(member.node))
        # The ports of one interface are in use together.
        return frozenset(topology.whole_interfaces(idle) - topology.whole_interfaces(others))

    def of(
        self, key: str, condition: Condition | None, members: list[Member], *, is_valid: bool
    ) -> list[MemberCondition]:
        """Applies an intent's condition to these members. None means that it has no port here."""
        topology, was_overridden = self.planner.topology, key in self.overridden
        # A claim that was Ready stays so without its peers' permits.
        if is_repairing := was_overridden and isinstance(condition, Ready):
            condition = _REPAIRING
        self.overridden.discard(key)
        condition = condition or MAY_START
        is_served = isinstance(condition, Ready) or condition.reason == Reason.AUDITING
        asks_by_port = members and is_valid and not is_served
        clear = startable(self.planner, key) if asks_by_port else frozenset()
        # Check now: the old rule may be gone when the gate looks, with the repair unfinished.
        intrusion, found = self.intrusion(key), []
        for member in members:
            ports = ports_of(member, topology)
            is_clear = ports <= clear if ports else bool(ports_of(member, topology.whole))
            passes = is_served or is_clear
            if intrusion or (was_overridden and not passes):
                self.overridden.add(key)
            if passes:
                told = intrusion or MAY_START
            else:
                exposed = self.exposure(key, ports) if is_repairing else None
                told = exposed or condition.as_told_to_tenant
            found.append(MemberCondition(told, ports))
        return found

    def override(self, key: str, ports: set[PortId]) -> Condition | None:
        """Returns what now stops a member that could start. Its repair may leave permits due."""
        if condition := self.exposure(key, ports) or self.intrusion(key):
            self.overridden.add(key)
        return condition

    def may_be_exposed(self, condition: Condition | None) -> bool:
        """A cheap check. If False, no running pod of an intent with this condition is exposed."""
        is_sure = isinstance(condition, Ready) and not self.planner.open_leaves.unread
        return bool(condition) and self.planner.topology.enforces and not is_sure

    def exposures(self, key: str, members: Iterable[Member]) -> dict[str, Condition]:
        """Returns why each exposed member is exposed, by node."""
        topology = self.planner.topology
        found = ((m.node, self.exposure(key, ports_of(m, topology))) for m in members)
        return {node: why for node, why in found if why} if topology.enforces else {}

    def intrusion(self, key: str) -> Condition | None:
        claim = self.planner.allocator.claims.get(key)
        is_found = claim and claim.owner != NO_OWNER and self._intrusions.by(claim.owner)
        return _OLD_RULE if is_found else None

    def exposure(self, key: str, ports: set[PortId]) -> Condition | None:
        """It is written to a tenant's pod, so it must name no other tenant."""
        found = exposure(self.planner, key, ports)
        return found and found.as_told_to_tenant
