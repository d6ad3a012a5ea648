"""What each owner's ports may send, and what must get through for its jobs to run."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from railwright.common.grouping import multimap
from railwright.topology.addresses import AddressSet
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group, Topology
from railwright.verify.isolation.placement import Placement
from railwright.verify.isolation.places import Places
from railwright.verify.model.declared import declared_by
from railwright.verify.model.packets import Packets, sent_from, sent_to
from railwright.verify.model.traffic import FIRST_HOP, JOB


class Allocation:
    """One owner's ports, with the traffic that they may send and must be able to send."""

    def __init__(
        self, topology: Topology, owner: str, ports: Collection[PortId], placement: Placement
    ) -> None:
        self.services = topology.services_of(owner)
        self._declared = declared_by(topology)
        self._subnets = topology.addresses_of(ports)
        self.prefixes = placement.open_to(owner)
        self.peers = placement.all_reached_at(owner, ports, self._subnets)
        """The addresses at which the ports of each group must be reachable."""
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
        self, topology: Topology, owners: Mapping[PortId, str], places: Mapping[str, Places]
    ) -> None:
        """`owners` must have all the ports of every owner that has one on a checked switch."""
        self._topology, self.owners = topology, owners
        self.placement = Placement(topology, owners, places)
        self._by_owner: dict[str, Allocation] = {}

    @cached_property
    def _ports(self) -> dict[str, list[PortId]]:
        return multimap((owner, port) for port, owner in self.owners.items())

    def of(self, owner: str) -> Allocation:
        if owner not in self._by_owner:
            ports = self._ports.get(owner, [])
            self._by_owner[owner] = Allocation(self._topology, owner, ports, self.placement)
        return self._by_owner[owner]

    def compute_all(self) -> None:
        for owner in self._ports:
            self.of(owner)


def owners_of(
    topology: Topology, ports: Iterable[tuple[str, Iterable[PortId]]]
) -> dict[PortId, str]:
    """Returns the owner of each port that can be granted."""
    return {port: owner for owner, own in ports for port in own if port in topology.hosts}
