"""Which switches stand in for each other, as the cabling shows it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Set

from railwright.api.switch import Switch

TIERS = ("Leaf", "Spine", "SuperSpine")


class Redundancy:
    def __init__(self, members: Mapping[str, Switch]) -> None:
        self._neighbours: dict[str, set[str]] = defaultdict(set)
        providers: dict[str, set[str]] = defaultdict(set)
        switches = {n: s.spec for n, s in members.items() if s.spec.state != "Planned"}
        for name, spec in switches.items():
            for peer in (port.peer for port in spec.ports):
                if not peer.switch:
                    providers[peer.node or str(peer.external)].add(name)
                elif far := switches.get(peer.switch):
                    self._neighbours[name].add(peer.switch)
                    if TIERS.index(far.role) < TIERS.index(spec.role):
                        providers[peer.switch].add(name)
        self._groups: dict[str, dict[frozenset[str], str]] = defaultdict(dict)
        """The sets of switches that serve a host or lower switch, each with one that it serves."""
        for served, group in providers.items():
            partners = frozenset(group)
            for name in partners:
                self._groups[name].setdefault(partners, served)

    def are_linked(self, switch: str, others: Set[str]) -> bool:
        return not self._neighbours[switch].isdisjoint(others)

    def objection(self, switch: str, is_down: Callable[[str], bool]) -> str:
        """Why the switch may not join those that are down: half of each group must stay."""
        for group, served in self._groups[switch].items():
            others = [*filter(is_down, group - {switch})]
            if others and len(others) + 1 > len(group) // 2:
                return f"{min(others)}, which also serves {served}, is unavailable"
        return ""

    def cut_off_without(self, switch: str, is_down: Callable[[str], bool]) -> str:
        """Something that would have no other way, if anything."""
        groups = self._groups[switch].items()
        return next((served for group, served in groups if all(map(is_down, group - {switch}))), "")
