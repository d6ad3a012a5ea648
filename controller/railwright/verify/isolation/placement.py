"""Joins the switches' `Places`, and checks where tenant-prefix addresses are really routed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from railwright.common.grouping import multimap
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.topology import Group, Topology
from railwright.verify.findings import Finding
from railwright.verify.isolation.places import Places, at_offset
from railwright.verify.isolation.vrf_members import VrfMembers
from railwright.verify.model.declared import declared_by
from railwright.verify.model.interfaces import table_of


class Placement:
    """All that the proof of one switch's isolation needs to know of other configurations."""

    def __init__(
        self,
        topology: Topology,
        owners: Mapping[PortId, str],
        switches: Mapping[str, Places],
        claims: Iterable[Claim] = (),
    ) -> None:
        self.vrfs = VrfMembers(topology, owners, switches, claims)
        self._topology, self._owners, self._switches = topology, owners, switches
        self.former: dict[str, set[Span]] = {}
        """Prefixes that an owner no longer declares, in which its ports still have addresses."""
        for owner, prefix in (each for places in switches.values() for each in places.former):
            self.former.setdefault(owner, set()).add(prefix)
        self.with_former = {name for name, places in switches.items() if places.former}
        self._prefixes = {
            owner: AddressSet.of([*topology.prefixes.get(owner, ()), *self.former.get(owner, ())])
            for owner in sorted({*topology.prefixes, *self.former})
        }
        self._addresses = AddressSet.of(s for own in self._prefixes.values() for s in own.spans)
        held: dict[str | None, list[tuple[Span, PortId]]] = defaultdict(list)
        for port, span in self._places():
            held[owners.get(port)].append((span, port))
        has_vrfs = bool(self.vrfs.holders)
        joined = {
            holder: AddressSet.of(s for s, port in own if not (has_vrfs and self.vrfs.vrf_of(port)))
            for holder, own in held.items()
        }
        self._taken = {
            owner: AddressSet.of(
                span
                for holder, spans in joined.items()
                if holder != owner
                for span in (spans & own).spans
            )
            for owner, own in self._prefixes.items()
        }
        """The parts of each owner's prefixes that are routed to someone else's port in no VRF."""
        self._unshared: dict[str, AddressSet] = {}
        twice = (
            each for owner in self._prefixes for each in self._routed_twice(owner, held[owner])
        )
        self._shared = multimap(
            (port.switch, found) for _, port, found in sorted(twice, key=_widest_first)
        )

    def _places(self) -> Iterator[tuple[PortId, Span]]:
        for switch, places in self._switches.items() if self._prefixes else ():
            for name, spans in (*places.routed.items(), *places.neighbours.items()):
                port = PortId(switch, name)
                for span in spans:
                    yield port, span

    def _routed_twice(
        self, owner: str, held: list[tuple[Span, PortId]]
    ) -> Iterator[tuple[Span, PortId, Finding]]:
        """Reports an address on two ports of one owner, which no ACL rule would reveal."""
        prefixes, wide, other = self._prefixes[owner], Span(-1, -1), None
        for span, port in sorted(held, key=_widest_first):
            if span not in prefixes:
                continue
            if span.first > wide.last:
                wide, other = span, port
            elif other and other != port and not self._share_an_interface(port, other):
                message = f"it routes {span}, and {other} routes {wide}"
                yield span, port, Finding("AddressMismatch", port.switch, (port.name,), message)

    def _share_an_interface(self, port: PortId, other: PortId) -> bool:
        ports = self._topology.ports
        return port.switch == other.switch and ports[port].routed_by == ports[other].routed_by

    def bears_on(self, switch: str, *, has_findings: bool) -> bool:
        """Whether a switch's result may differ from that under a `Placement` of no switches."""
        if self.former or self.vrfs.undeclared or switch in self._shared:
            return True
        hosts, strays = self._topology.host_ports(switch), self.vrfs.stray_owners
        if strays and self._topology.overlapping_owners and hosts:
            return True
        if strays and not strays.isdisjoint(map(self._owners.get, hosts)):
            return True
        if any(self._taken.get(self._owners.get(port, "")) for port in hosts):
            return True
        # A finding about a host port may name a victim through `host_at`.
        ports = self._topology.switches[switch].spec.ports
        return has_findings and bool(self._prefixes) and any(port.peer.node for port in ports)

    def reached_at(self, port: PortId) -> set[Span]:
        """Returns the subnets at which the port must be reachable."""
        topology = self._topology
        prefixes = self._prefixes_of(port)
        subnets = host.subnets if (host := topology.hosts.get(port)) else ()
        kept = self._kept(port)
        instead = (*prefixes, *kept) if port in self.vrfs.strays else prefixes
        own = {s for s in subnets if all(s.version != other.version for other in instead)}
        return own | at_offset(topology, port, prefixes) | kept

    def _prefixes_of(self, port: PortId) -> Collection[Span]:
        """Returns the declared prefixes in which a port is to have an address.

        A port that has yet to move gains none, and only a VRF can hold a shared one.
        """
        topology, owner = self._topology, self._owners.get(port, "")
        prefixes = topology.prefixes.get(owner, ())
        if port in self.vrfs.strays:
            routed = {*self._switches[port.switch].routed.get(port.name, ())}
            return [prefix for prefix in prefixes if at_offset(topology, port, [prefix]) & routed]
        return (
            () if owner in topology.overlapping_owners and not topology.vrf_of(owner) else prefixes
        )

    def served_at(self, port: PortId) -> set[Span]:
        """Returns the subnets from which a port in a VRF must be able to use its services."""
        topology, sizes = self._topology, declared_by(self._topology).distinct_offsets
        large = [
            prefix for prefix in self._prefixes_of(port) if prefix.size >= sizes(prefix.version)
        ]
        return {*topology.hosts[port].subnets} | at_offset(topology, port, large)

    def answerable(self, owner: str, ports: Iterable[PortId]) -> AddressSet:
        """Returns the prefix addresses of these ports that no other owner's port can also claim.

        A service may answer only those, since the routes back from it are in one table.
        """
        if owner not in self._prefixes or self.unshared(owner) == self._prefixes[owner]:
            return self.unshared(owner)
        sizes = declared_by(self._topology).distinct_offsets
        at_own_offset = (
            span
            for port in ports
            for span in self.reached_at(port)
            for own in self._topology.hosts[port].subnets
            if own.version == span.version and not (span.first - own.first) % sizes(own.version)
        )
        return self.unshared(owner) | AddressSet.of(at_own_offset)

    @cached_property
    def by_address(self) -> dict[str, AddressSet]:
        """The prefixes to which each owner's ports in no VRF may send."""
        outside = {owner for port, owner in self._owners.items() if not self.vrfs.vrf_of(port)}
        shared = self._topology.overlapping_owners
        kept = {owner: {*self.former.get(owner, ())} for owner in outside & shared}
        for port in (port for port, vrf in self.vrfs.strays.items() if not vrf):
            kept.get(self._owners[port], set()).update(self._prefixes_of(port))
        own = {owner: self._prefixes[owner] for owner in (outside - shared) & self._prefixes.keys()}
        return own | {owner: AddressSet.of(spans) for owner, spans in kept.items()}

    def all_reached_at(
        self, owner: str, ports: Collection[PortId], subnets: Mapping[Group, AddressSet]
    ) -> dict[Group, AddressSet]:
        """Joins `reached_at` for an owner's ports, moving whole runs of their `subnets` at once."""
        spans: dict[Group, list[Span]] = {group: [] for group in subnets}
        if owner in self.vrfs.stray_owners:
            for port in ports:
                spans[self._topology.hosts[port].group] += self.reached_at(port)
            return {group: AddressSet.of(own) for group, own in spans.items()}
        prefixes = self._prefixes_of(next(iter(ports))) if ports else ()
        for group, own in subnets.items():
            for run in own.prefixes():
                homes = [prefix for prefix in prefixes if prefix.version == run.version]
                moved = [run.moved_into(home) if run.size < home.size else home for home in homes]
                spans[group] += moved or [run]
        for port in ports if owner in self.former else ():
            spans[self._topology.hosts[port].group] += self._kept(port)
        return {group: AddressSet.of(own) for group, own in spans.items()}

    def _kept(self, port: PortId) -> set[Span]:
        """Returns the port's places in former prefixes, where it still has them."""
        former, places = self.former.get(self._owners[port]), self._switches.get(port.switch)
        if not (former and places):
            return set()
        routed = {*places.routed.get(port.name, ())}
        homes = former.intersection(prefix for span in routed for prefix in span.supernets())
        return at_offset(self._topology, port, homes) & routed

    def is_prefix_address(self, span: Span) -> bool:
        """Whether `span` lies in an owner's prefix, including former ones that are in use."""
        return span in self._addresses

    def open_to(self, owner: str) -> AddressSet:
        """Returns the owner's prefixes, less any part that is routed to someone else's port."""
        if owner not in self._prefixes:
            return AddressSet()
        own, taken = self._prefixes[owner], self._taken[owner]
        return own - taken if taken else own

    def unshared(self, owner: str) -> AddressSet:
        """Returns what is `open_to` an owner and is in no other owner's prefix."""
        if owner not in self._unshared:
            others = AddressSet.union(own for name, own in self._prefixes.items() if name != owner)
            self._unshared[owner] = self.open_to(owner) - others
        return self._unshared[owner]

    def host_at(self, addresses: AddressSet) -> Iterator[tuple[PortId, Span]]:
        """Yields the host ports that route any of `addresses` besides their declared subnets."""
        return (each for each in self._of_hosts if addresses.overlaps(each[1]))

    @cached_property
    def _of_hosts(self) -> list[tuple[PortId, Span]]:
        return sorted(each for each in self._places() if each[0] in self._topology.hosts)

    def check(self, switch: str, places: Places) -> Iterator[Finding]:
        yield from self._shared.get(switch, ())
        if self._prefixes:
            others = (PortId(switch, name) for name in (*places.routed, *places.neighbours))
            ports = {*self._topology.host_ports(switch), *others}
            found = {port: own for port in ports if (own := [*self._check_port(port, places)])}
            yield from (finding for port in in_order(found) for finding in found[port])

    def _check_port(self, port: PortId, places: Places) -> Iterator[Finding]:
        topology, switch, owner = self._topology, port.switch, self._owners.get(port, "")
        routed = {*places.routed.get(port.name, ())}
        for span in at_offset(topology, port, self._prefixes_of(port)) - routed:
            table = table_of(topology.ports[port].routed_by)
            message = f"{table} does not route {span} here, its place in the prefix of {owner}"
            yield Finding("AddressMismatch", switch, (port.name,), message, table)
        own = self._prefixes.get(owner, ())
        reached = routed.union(places.neighbours.get(port.name, ()))
        for span in sorted(s for s in reached if s not in own):
            for other, prefixes in self._prefixes.items():
                if not prefixes.overlaps(span):
                    continue
                where = f"in the prefix of {other}, which does not own the port"
                if span in routed:
                    message = f"it routes {span}, {where}"
                    yield Finding("AddressMismatch", switch, (port.name,), message, other)
                elif span not in AddressSet.of(routed) and not self.vrfs.vrf_of(port):
                    message = f"a neighbour entry still routes {span} here, {where}"
                    yield Finding("NeighbourLingers", switch, (port.name,), message, other)


def _widest_first(place: tuple[Span, PortId] | tuple[Span, PortId, Finding]) -> tuple[object, ...]:
    return place[0].first, -place[0].last, place[1]
