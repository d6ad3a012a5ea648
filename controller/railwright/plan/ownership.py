"""Whose each port is, at one step of the barrier."""

from collections.abc import Iterable, Mapping

from railwright.compiler.addressing import Addressing
from railwright.compiler.isolation import Reach
from railwright.fabric.topology import PortId, Topology


class Ownership:
    """A partition of ports among owners."""

    def __init__(self, topology: Topology, addressing: Mapping[PortId, Addressing]) -> None:
        self._topology = topology
        self._addressing = addressing
        self.owner_of: dict[PortId, str] = {}
        self._ports: dict[str, set[PortId]] = {}
        self._reaches: dict[str, Reach] = {}

    def put(self, port: PortId, owner: str | None) -> list[str]:
        """Returns the owners that changed."""
        old = self.owner_of.get(port)
        if old == owner:
            return []
        if old:
            del self.owner_of[port]
            self._ports[old].remove(port)
            if not self._ports[old]:
                del self._ports[old]
        if owner:
            self.owner_of[port] = owner
            self._ports.setdefault(owner, set()).add(port)
        changed = [name for name in (old, owner) if name]
        for name in changed:
            self._reaches.pop(name, None)
        return changed

    def ports(self, owner: str) -> Iterable[PortId]:
        return self._ports.get(owner, ())

    def reach(self, owner: str) -> Reach:
        if reach := self._reaches.get(owner):
            return reach
        hosts = (port for port in self.ports(owner) if port in self._topology.hosts)
        reach = Reach(self._topology, owner, hosts, self._addressing)
        if owner in self._ports:
            self._reaches[owner] = reach
        return reach

    def renumbered(self, owner: str) -> None:
        self._reaches.pop(owner, None)
