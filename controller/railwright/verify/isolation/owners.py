"""What each owner's ports may send, and what must get through for its jobs to run."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from railwright.common.grouping import multimap
from railwright.configdb.config import Config
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group, Topology
from railwright.verify.isolation.placement import Neighbours, Placement
from railwright.verify.model.declared import declared_by
from railwright.verify.model.packets import Packets, sent_from, sent_to
from railwright.verify.model.traffic import FIRST_HOP, JOB


class Allocation:
    """One owner's ports, with the traffic that they may send and must be able to send."""

    def __init__(
        self, topology: Topology, owner: str, ports: Collection[PortId], placement: Placement
    ) -> None:
        self.places = {port: placement.reached_at(port) for port in ports}
        """The subnets at which each port must be reachable."""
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
    def own_sources(self) -> Packets:
        """The packets whose source is one of the owner's addresses."""
        subnets = (span for own in self._subnets.values() for span in own.spans)
        return sent_from(AddressSet.of((*subnets, *self.prefixes.spans)))

    def permitted(self, group: Group) -> Packets:
        if group not in self._permitted:
            own = sent_to(self._subnets[group] | self.prefixes)
            plain = own | sent_to(self.services, self.own_sources) | self._declared.allowed
            self._permitted[group] = (plain - self._declared.tunnels) | FIRST_HOP
        return self._permitted[group]

    def needed(self, group: Group) -> Packets:
        """Returns what jobs must be able to send. The caller restricts the source."""
        if group not in self._needed:
            self._needed[group] = sent_to(self.peers[group] | self.services) & JOB
        return self._needed[group]


class Allocations:
    """Every owner's `Allocation`, computed on first use."""

    def __init__(
        self,
        topology: Topology,
        ports: Mapping[str, Collection[PortId]],
        configs: Mapping[str, Config],
        neighbours: Neighbours,
    ) -> None:
        """`ports` must include every owner that has a port on a switch in `configs`."""
        self._topology = topology
        self.owners = {p: owner for owner, own in ports.items() for p in own if p in topology.hosts}
        self._ports = multimap((owner, port) for port, owner in self.owners.items())
        self.neighbours = neighbours
        self.placement = Placement(topology, self.owners, configs, neighbours)
        self._by_owner: dict[str, Allocation] = {}

    def of(self, owner: str) -> Allocation:
        if owner not in self._by_owner:
            ports = self._ports.get(owner, [])
            self._by_owner[owner] = Allocation(self._topology, owner, ports, self.placement)
        return self._by_owner[owner]
