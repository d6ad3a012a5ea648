"""The ports that one owner's rules or addresses still lead to, and that are now another's."""

from railwright.fabric.topology import PortId
from railwright.plan.mentions import Tally


class Handovers:
    def __init__(self) -> None:
        self.by_owner: Tally[str, PortId] = Tally()
        """By the owner that has yet to let go."""
        self.version = 0
        self._owners: dict[PortId, set[str]] = {}

    def put(self, port: PortId, owners: set[str]) -> None:
        before = self._owners.pop(port, set())
        if owners:
            self._owners[port] = owners
        for owner in before ^ owners:
            self.by_owner.add(owner, port, 1 if owner in owners else -1)
            self.version += 1
