"""Tracks the ports that an owner's rules or addresses refer to, although they are not its own."""

from collections.abc import Set

from railwright.planner.ports.tally import Tally
from railwright.topology.cabling import PortId

_NO_ONE: frozenset[str] = frozenset()


class Handovers:
    def __init__(self) -> None:
        self.contested: Tally[str, PortId] = Tally()
        """The ports that are assigned to one owner and referred to by another, under both."""
        self.unrecorded: Tally[str, PortId] = Tally()
        """The ports that an owner refers to and has not recorded. No Set of ours leaves those."""
        self.version = 0
        self._owners: dict[PortId, tuple[Set[str], Set[str]]] = {}

    def put(self, port: PortId, contested: Set[str], unrecorded: Set[str]) -> None:
        before = self._owners.pop(port, (_NO_ONE, _NO_ONE))
        if contested or unrecorded:
            self._owners[port] = contested, unrecorded
        changes = (self.contested, before[0], contested), (self.unrecorded, before[1], unrecorded)
        for tally, was, now in changes:
            for owner in was ^ now:
                tally.add(owner, port, 1 if owner in now else -1)
                self.version += 1
