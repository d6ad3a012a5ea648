"""Checks each switch's LLDP neighbours, and keeps miscabled host ports from new owners."""

from collections.abc import Mapping, Set

from railwright.api.reasons import Reason
from railwright.common.text import numbered
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.switches.view import SwitchView
from railwright.topology.addresses import subnet
from railwright.topology.cabling import PortId
from railwright.topology.changes import Changes
from railwright.topology.identity import routed_subnets
from railwright.topology.lldp import LldpChecker, LldpResult, NeighbourByPort
from railwright.topology.topology import Topology

HINT = "move the cable or correct the Switch"


class LldpNeighbours:
    def __init__(self, topology: Topology, views: Mapping[str, SwitchView]) -> None:
        self.of: dict[str, LldpResult] = {}
        self.barred: dict[PortId, str] = {}
        """The miscabled host ports, if the Fabric withholds those, and each one's neighbour."""
        self.unfiltered: set[PortId] = set()
        """The barred ports that need no permit yet, so that a job may be running on them."""
        self._barred_on: dict[str, dict[PortId, str]] = {}
        self._topology, self._views = topology, views
        self._checker = LldpChecker(topology)
        self._last: dict[str, NeighbourByPort] = {}

    def update_topology(
        self, topology: Topology, changes: Changes, switches: Set[str]
    ) -> set[PortId]:
        """Judges the edited switches again, and those that hear a name that has been recabled."""
        self._topology = topology
        self._checker = LldpChecker(topology)
        hearing = (
            name
            for name, heard in (self._last.items() if changes.has_recabling else ())
            if any(changes.is_recabled(neighbour.system) for neighbour in heard.values())
        )
        ports = set(self.unfiltered)
        for name in {*switches, *hearing}:
            self._last.pop(name, None)
            self.of.pop(name, None)
            ports |= self._bar(name, {}, set())
            ports |= self.update(name) if name in self._views else set()
        return ports

    def update(self, switch: str) -> set[PortId]:
        """Returns the ports that may have become withheld, or ceased to be."""
        view = self._views[switch]
        if is_new := self._last.get(switch) != view.lldp:
            self._last[switch] = view.lldp
            self.of[switch] = self._checker.judge(switch, view.lldp)
        now = self._to_bar(switch)
        changed = self._bar(switch, now, self._unfiltered(now, view))
        return changed | self.unfiltered if changed or is_new else changed

    def _bar(self, switch: str, now: dict[PortId, str], unfiltered: set[PortId]) -> set[PortId]:
        """Replaces a switch's barred ports, and returns those that differ."""
        before = self._barred_on.pop(switch, {})
        for port in before:
            del self.barred[port]
        if now:
            self._barred_on[switch] = now
        self.barred |= now
        flipped = self.unfiltered.intersection(before) ^ unfiltered
        self.unfiltered ^= flipped
        return flipped | (before.keys() ^ now.keys())

    def swapped_with(self, port: PortId) -> list[PortId]:
        """Returns the declared ports of this port's LLDP neighbour that are miscabled too."""
        neighbour = self._last[port.switch].get(port.name)
        declared = self._checker.ports_of(neighbour) if neighbour else []
        return [other for other in declared if other in self.barred]

    def _unfiltered(self, ports: dict[PortId, str], view: SwitchView) -> set[PortId]:
        if not ports or view.isolation.is_filtering:
            return set()
        routed, specs = routed_subnets(view.config), self._topology.ports
        own = {port: routed[specs[port].routed_by] for port in ports}
        return {p for p in ports if own[p].intersection(map(subnet, specs[p].addresses))}

    def _to_bar(self, switch: str) -> dict[PortId, str]:
        topology, result = self._topology, self.of.get(switch, LldpResult())
        # A leaf that only observes has no rule to show that a job is running on a port.
        if topology.fabric.spec.lldp.action != "Hold" or topology.mode_of(switch) == "Observe":
            return {}
        ports = {PortId(switch, name): why for name, why in result.miscabled.items()}
        for port, why in [*ports.items()]:
            for other in topology.ports_with(port):
                ports.setdefault(other, f"shares its interface with {port.name}, which {why}")
        return {port: why for port, why in ports.items() if port in topology.hosts}

    def condition(self, switch: str) -> Condition | None:
        """Returns `Cabled`. It is apart from `Ready`, so that no host's LLDP can stall a switch."""
        if not self._views[switch].was_read:
            return None
        result = self.of.get(switch, LldpResult())
        if result.miscabled:
            return Refused(Reason.MISCABLED, f"by LLDP, {numbered(result.errors)}; {HINT}")
        if result.is_available:
            return Ready(Reason.NO_MISCABLING, result.tally)
        if not self._topology.fabric.spec.lldp.is_read:
            return None
        message = "it shows no LLDP neighbour, so its Switch is believed"
        return Waiting(Reason.NOTHING_HEARD, message)
