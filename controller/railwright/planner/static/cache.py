"""Each switch's static configuration, compiled again only when a read or an edit affects it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from railwright.planner.static.compiled import Compiled, Goal, compiled
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId
from railwright.topology.changes import Changes
from railwright.topology.topology import Topology


class ConfigCache:
    def __init__(self, topology: Topology, goal: Goal) -> None:
        self._topology, self._goal = topology, goal
        self._compiled: dict[str, Compiled] = {}
        self._outdated: dict[str, Compiled | None] = {}
        """The switches that an edit affects, each with what has been compiled ahead for it."""
        self.behind: set[str] = set()
        """The switches whose static configuration has a change due that a Set can make."""
        self.mismatches: dict[PortId, str] = {}
        """The host ports that a switch does not have as its Switch describes them, and why."""

    def __getitem__(self, switch: str) -> Compiled:
        return self._compiled[switch]

    def affected(self, topology: Topology, changes: Changes, goal: Goal) -> set[str]:
        """Returns the switches that may compile differently. Another thread may run this."""
        last, everything = self._topology, set(topology.forwarding_switches)
        if replace(goal, spared=self._goal.spared) != self._goal or (
            changes.is_fabric_wide and not _is_only_approval(last, topology)
        ):
            return everything
        known = self._compiled.copy()
        names = changes.with_neighbours | (everything - known.keys())
        if last.in_use != topology.in_use:
            names.update(name for name, one in known.items() if one.depends_on_hosts)
        if others := changes.added_or_removed:
            # A session keeps its peer's former name only while no Switch has that name.
            names.update(n for n, one in known.items() if not others.isdisjoint(_peers(one)))
        return names & everything

    def update_topology(
        self, topology: Topology, goal: Goal, affected: Mapping[str, Compiled | None]
    ) -> None:
        """Call `update` for each of the `affected` switches next."""
        self._topology, self._goal = topology, goal
        self._outdated = dict(affected)
        for switch in self._compiled.keys() - topology.forwarding_switches:
            self.behind.discard(switch)
            for port in self._compiled.pop(switch).mismatches:
                del self.mismatches[port]

    def update(self, switch: str, view: SwitchView) -> set[PortId]:
        """Returns the ports that have become mismatched, or ceased to be."""
        last = self._compiled.get(switch)
        current = self._outdated.pop(switch, last)
        now = self._compiled[switch] = compiled(self._topology, switch, view, self._goal, current)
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


def _is_only_approval(before: Topology, after: Topology) -> bool:
    """Whether the Fabric differs only in how changes are approved and rolled out."""
    spec = after.fabric.spec
    policies = {"rollout": spec.rollout, "revocation": spec.revocation}
    approved = before.with_spec(before.fabric.spec.model_copy(update=policies))
    return not Changes(approved, after).is_fabric_wide


def _peers(one: Compiled) -> Iterable[str]:
    return (str(entry.get("name")) for entry in one.found.get("BGP_NEIGHBOR", {}).values())
