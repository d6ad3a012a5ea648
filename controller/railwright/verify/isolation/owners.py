"""What each owner's ports may send, and what must get through for its jobs to run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from railwright.common.grouping import multimap
from railwright.topology.addresses import AddressSet
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.topology import Group, Topology
from railwright.verify.isolation.placement import Placement
from railwright.verify.isolation.places import Places
from railwright.verify.model.declared import declared_by
from railwright.verify.model.packets import Packets, sent_from, sent_to
from railwright.verify.model.traffic import FIRST_HOP, JOB


class Allocation:
    """One owner's ports in one VRF, with the traffic that they may send and must be able to."""

    def __init__(
        self,
        topology: Topology,
        owner: str,
        vrf: str,
        ports: Collection[PortId],
        placement: Placement,
    ) -> None:
        """`ports` are all the owner's. `vrf` is "" for those that are isolated by address."""
        self.services, self.vrf = topology.services_of(owner), vrf
        self._declared, self._protected = declared_by(topology), topology.protected
        self._subnets = near = topology.addresses_of(ports)
        self.prefixes = self._sources = placement.open_to(owner)
        if not vrf and owner in topology.overlapping_owners:
            self.prefixes = self._sources = self.prefixes & placement.by_address.get(
                owner, AddressSet()
            )
        elif vrf and topology.fabric.spec.underlay == "Managed":
            self._sources = placement.answerable(owner, ports)
        if owner in placement.vrfs.stray_owners:
            ports = [port for port in ports if placement.vrfs.vrf_of(port) == vrf]
            near = topology.addresses_of(ports)
        self.peers = defaultdict(AddressSet, placement.all_reached_at(owner, ports, near))
        """The addresses at which the ports of each group must be reachable."""
        self._permitted: dict[Group, Packets] = {}
        self._needed: dict[Group, Packets] = {}

    @cached_property
    def own_sources(self) -> Packets:
        """The packets whose source is one of the owner's addresses."""
        subnets = (span for own in self._subnets.values() for span in own.spans)
        return sent_from(AddressSet.of((*subnets, *self._sources.spans)))

    def permitted(self, group: Group) -> Packets:
        """In a VRF any protected address will do, as it leads to no other owner's port."""
        if group not in self._permitted:
            own = sent_to(self._protected if self.vrf else self._subnets[group] | self.prefixes)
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
        owners: Mapping[PortId, str],
        places: Mapping[str, Places],
        claims: Iterable[Claim] = (),
    ) -> None:
        """`owners` must have all the ports of every owner that has one on a checked switch."""
        self._topology, self.owners = topology, owners
        self.placement = Placement(topology, owners, places, claims)
        self._known: dict[tuple[str, str], Allocation] = {}

    @cached_property
    def _ports(self) -> dict[str, list[PortId]]:
        return multimap((owner, port) for port, owner in self.owners.items())

    def of(self, owner: str, vrf: str) -> Allocation:
        if (owner, vrf) not in self._known:
            ports = self._ports.get(owner, [])
            self._known[owner, vrf] = Allocation(self._topology, owner, vrf, ports, self.placement)
        return self._known[owner, vrf]

    def compute_all(self) -> None:
        for owner in self._ports:
            self.of(owner, self._topology.vrf_of(owner))


def owners_of(
    topology: Topology, ports: Iterable[tuple[str, Iterable[PortId]]]
) -> dict[PortId, str]:
    """Returns the owner of each port that can be granted."""
    return {port: owner for owner, own in ports for port in own if port in topology.hosts}
