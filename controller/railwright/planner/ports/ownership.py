"""The allocator's map from ports to owners, at one step: assigned, admitted or granted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from railwright.isolation.prefixes import Addressing
from railwright.isolation.reach import Reach
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


class Ownership:
    """A partition of ports among owners. A change costs only the leaves that it touches."""

    def __init__(self, topology: Topology, addressing: Mapping[PortId, Addressing]) -> None:
        self._topology = topology
        self._addressing = addressing
        self.owner_of: dict[PortId, str] = {}
        self._ports: dict[tuple[str, str], set[PortId]] = {}
        """By owner and leaf."""
        self._reaches: dict[str, Reach] = {}
        self._touched: dict[str, set[str]] = defaultdict(set)

    def update_topology(self, topology: Topology, moved: Iterable[PortId]) -> None:
        """`moved` are the host ports that have come or gone, or have other subnets or groups."""
        self._topology = topology
        self._reaches = {owner: reach.under(topology) for owner, reach in self._reaches.items()}
        for port in moved:
            self.renumbered(port)

    def put(self, port: PortId, owner: str | None) -> None:
        old = self.owner_of.get(port)
        if old == owner:
            return
        if old:
            del self.owner_of[port]
            self._ports[old, port.switch].remove(port)
            if not self._ports[old, port.switch]:
                del self._ports[old, port.switch]
            self._touched[old].add(port.switch)
        if owner:
            self.owner_of[port] = owner
            self._ports.setdefault((owner, port.switch), set()).add(port)
            self._touched[owner].add(port.switch)

    def renumbered(self, port: PortId) -> None:
        if owner := self.owner_of.get(port):
            self._touched[owner].add(port.switch)

    def settle(self) -> dict[str, tuple[Reach, set[str]]]:
        """Brings `reach` up to date. Returns what it was for each owner, and the leaves touched."""
        before = {owner: (self.reach(owner), leaves) for owner, leaves in self._touched.items()}
        for owner, (was, leaves) in before.items():
            self._reaches[owner] = was.replacing(leaves, self._hosts(owner, leaves))
            if not self._reaches[owner].sources:
                del self._reaches[owner]
        self._touched.clear()
        return before

    def reach(self, owner: str) -> Reach:
        return self._reaches.get(owner) or Reach(self._topology, owner, (), self._addressing)

    def reach_with(self, owner: str, ports: set[PortId]) -> Reach:
        leaves = {port.switch for port in ports}
        return self.reach(owner).replacing(leaves, ports.union(self._hosts(owner, leaves)))

    def _hosts(self, owner: str, leaves: Iterable[str]) -> Iterator[PortId]:
        ports = (port for leaf in leaves for port in self._ports.get((owner, leaf), ()))
        return (port for port in ports if port in self._topology.hosts)

    def ports(self, owner: str) -> Iterator[PortId]:
        """Slow: it scans every owner's leaves."""
        return (port for (name, _), own in self._ports.items() if name == owner for port in own)
