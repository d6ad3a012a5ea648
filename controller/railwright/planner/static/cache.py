"""Each switch's static configuration, compiled again only when a read of it differs."""

from collections.abc import Mapping

from railwright.planner.static.compiled import Compiled, Goal, compiled
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


class ConfigCache:
    def __init__(self, topology: Topology, goal: Goal, prepared: Mapping[str, Compiled]) -> None:
        self._topology, self._goal, self._compiled = topology, goal, dict(prepared)
        self.behind: set[str] = set()
        """The switches whose static configuration has a change due that a Set can make."""
        self.mismatches = {p: why for one in prepared.values() for p, why in one.mismatches.items()}
        """The host ports that a switch does not have as its Switch describes them, and why."""

    def __getitem__(self, switch: str) -> Compiled:
        return self._compiled[switch]

    def update(self, switch: str, view: SwitchView) -> set[PortId]:
        """Returns the ports that have become mismatched, or ceased to be."""
        last = self._compiled.get(switch)
        now = self._compiled[switch] = compiled(self._topology, switch, view, self._goal, last)
        self.behind.discard(switch)
        if any(feature.is_possible for feature in now.features):
            self.behind.add(switch)
        if now is last:
            return set()
        before = last.mismatches if last else {}
        for port in before:
            del self.mismatches[port]
        self.mismatches.update(now.mismatches)
        return now.mismatches.keys() ^ before.keys()
