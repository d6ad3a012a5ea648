"""What LLDP says of each switch's cabling, and so which host ports no new owner gets."""

from railwright.api.reasons import Reason
from railwright.common.text import numbered
from railwright.isolation.acl.deny_rules import Drop
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.switches.view import SwitchView
from railwright.topology.addresses import subnet
from railwright.topology.cabling import PortId
from railwright.topology.identity import routed_subnets
from railwright.topology.lldp import LldpChecker, LldpResult, NeighbourByPort
from railwright.topology.topology import Topology

HINT = "move the cable or correct the Switch"


class LldpNeighbours:
    def __init__(self, topology: Topology) -> None:
        self.of: dict[str, LldpResult] = {}
        self.barred: dict[PortId, str] = {}
        """The miscabled host ports, where the Fabric holds those, and what each hears."""
        self.unfiltered: set[PortId] = set()
        """Those of them that need no permit yet, so that a job may be running on them."""
        self._topology = topology
        self._roster = LldpChecker(topology)
        self._heard: dict[str, NeighbourByPort] = {}

    def hear(self, switch: str, view: SwitchView) -> set[PortId]:
        """Returns the ports that may have become withheld, or ceased to be."""
        before = self._to_bar(switch)
        if is_news := self._heard.get(switch) != view.heard:
            self._heard[switch] = view.heard
            self.of[switch] = self._roster.judge(switch, view.heard)
        now = self._to_bar(switch)
        for port in before:
            del self.barred[port]
        self.barred |= now
        flipped = self.unfiltered.intersection(before) ^ self._unfiltered(now, view)
        self.unfiltered ^= flipped
        changed = before.keys() ^ now.keys()
        return flipped | changed | (self.unfiltered if changed or is_news else set())

    def swapped_with(self, port: PortId) -> list[PortId]:
        """The declared ports of the host that it hears, where those are miscabled too."""
        speaker = self._heard[port.switch].get(port.name)
        declared = self._roster.ports_of(speaker) if speaker else []
        return [other for other in declared if other in self.barred]

    def _unfiltered(self, ports: dict[PortId, str], view: SwitchView) -> set[PortId]:
        rules = (rule.exact for rule in view.rules.values() if rule.filters)
        if not ports or view.enforced or any(isinstance(r, Drop) and not r.audit for r in rules):
            return set()
        routed, specs = routed_subnets(view.config), self._topology.ports
        return {p for p in ports if routed[p.name].intersection(map(subnet, specs[p].addresses))}

    def _to_bar(self, switch: str) -> dict[PortId, str]:
        topology, lldp_result = self._topology, self.of.get(switch, LldpResult())
        # A leaf that only observes has no rule to show that a job is running on a port.
        if topology.fabric.spec.lldp.action != "Hold" or topology.mode_of(switch) == "Observe":
            return {}
        ports = {PortId(switch, name): why for name, why in lldp_result.miscabled.items()}
        return {port: why for port, why in ports.items() if port in topology.hosts}

    def condition(self, switch: str) -> Condition | None:
        """None where there is nothing to say."""
        lldp_result = self.of.get(switch, LldpResult())
        if lldp_result.miscabled:
            return Refused(Reason.MISCABLED, f"by LLDP, {numbered(lldp_result.errors)}; {HINT}")
        if lldp_result.is_told:
            return Ready(Reason.NO_MISCABLING, lldp_result.tally)
        if not self._topology.fabric.spec.lldp.is_read:
            return None
        return Waiting(
            Reason.NOTHING_HEARD, "it shows no LLDP neighbour, so its Switch is believed"
        )
