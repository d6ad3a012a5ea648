"""What each owner's ports may send, and what must get through for its jobs to run."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from railwright.configdb.config import Config
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group, Topology
from railwright.verify.declared import declared_by
from railwright.verify.packets import Packets, sent_from, sent_to
from railwright.verify.placement import Neighbours, Placement
from railwright.verify.traffic import FIRST_HOP, JOB


class Holding:
    """One owner's."""

    def __init__(
        self, topology: Topology, owner: str, ports: Collection[PortId], placement: Placement
    ) -> None:
        self.places = {port: placement.reached_at(port) for port in ports}
        """Where each port's peers must reach it."""
        self.services = topology.services_of(owner)
        self._declared = declared_by(topology)
        self._subnets = topology.addresses_of(ports)
        self.prefixes = placement.open_to(owner)
        peers: dict[Group, list[Span]] = defaultdict(list)
        for port, spans in self.places.items():
            peers[topology.hosts[port].group] += spans
        self.peers = {group: AddressSet.of(spans) for group, spans in peers.items()}
        self._permitted: dict[Group, Packets] = {}
        self._needed: dict[Group, Packets] = {}

    @cached_property
    def honest(self) -> Packets:
        """From its own addresses."""
        subnets = (span for own in self._subnets.values() for span in own.spans)
        return sent_from(AddressSet.of((*subnets, *self.prefixes.spans)))

    def permitted(self, group: Group) -> Packets:
        if group not in self._permitted:
            own = sent_to(self._subnets[group] | self.prefixes)
            plain = own | sent_to(self.services, self.honest) | self._declared.allowed
            self._permitted[group] = (plain - self._declared.tunnels) | FIRST_HOP
        return self._permitted[group]

    def needed(self, group: Group) -> Packets:
        """From any source. The caller knows which are honest."""
        if group not in self._needed:
            self._needed[group] = sent_to(self.peers[group] | self.services) & JOB
        return self._needed[group]


class Holdings:
    """Every owner's, each worked out when a switch first asks for it."""

    def __init__(
        self,
        topology: Topology,
        ports: Mapping[str, Collection[PortId]],
        configs: Mapping[str, Config],
        neighbours: Neighbours,
    ) -> None:
        """`ports` has each owner that has any on the switches of `configs`."""
        self._topology = topology
        self.owners = {p: owner for owner, own in ports.items() for p in own if p in topology.hosts}
        self._ports: dict[str, list[PortId]] = defaultdict(list)
        for port, owner in self.owners.items():
            self._ports[owner].append(port)
        self.neighbours = neighbours
        self.placement = Placement(topology, self.owners, configs, neighbours)
        self._holdings: dict[str, Holding] = {}

    def of(self, owner: str) -> Holding:
        if owner not in self._holdings:
            holding = Holding(self._topology, owner, self._ports[owner], self.placement)
            self._holdings[owner] = holding
        return self._holdings[owner]
