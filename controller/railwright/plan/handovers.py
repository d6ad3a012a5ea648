"""The ports that an owner's rules or addresses lead to, although they are not its own."""

from railwright.fabric.topology import PortId
from railwright.plan.mentions import Tally


class Handovers:
    """Each tally is by the owner that has yet to let go."""

    def __init__(self) -> None:
        self.awaited: Tally[str, PortId] = Tally()
        """Ports that are assigned to another."""
        self.unrecorded: Tally[str, PortId] = Tally()
        """Ports that are in none of its records. No Set of ours leaves such a rule."""
        self.version = 0
        self._owners: dict[PortId, tuple[set[str], set[str]]] = {}

    def put(self, port: PortId, awaited: set[str], unrecorded: set[str]) -> None:
        before = self._owners.pop(port, (set(), set()))
        if awaited or unrecorded:
            self._owners[port] = awaited, unrecorded
        changes = (self.awaited, before[0], awaited), (self.unrecorded, before[1], unrecorded)
        for tally, was, now in changes:
            for owner in was ^ now:
                tally.add(owner, port, 1 if owner in now else -1)
                self.version += 1
