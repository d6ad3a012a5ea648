"""Finds where tenant-prefix addresses are really routed, and checks that against the resources."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from railwright.common.grouping import group_by, multimap
from railwright.configdb.config import Config
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.cabling import PortId, in_order
from railwright.topology.identity import ADDRESSED, routed_subnets
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding
from railwright.verify.model.acl import acl_tables

Neighbours = Mapping[str, Collection[tuple[str, str]]]
"""For each switch, the port and IP address of its neighbour entries."""


class Placement:
    def __init__(
        self,
        topology: Topology,
        owners: Mapping[PortId, str],
        configs: Mapping[str, Config],
        neighbours: Neighbours,
    ) -> None:
        self._topology = topology
        self._owners = owners
        self._extra: dict[PortId, set[Span]] = {}
        """A host port's undeclared subnets, and other interfaces' subnets in a tenant prefix."""
        self._neighbours: dict[PortId, set[Span]] = defaultdict(set)
        self.former: dict[str, set[Span]] = defaultdict(set)
        """Prefixes that an owner no longer declares, in which its ports still have addresses."""
        self.with_former: set[str] = set()
        """The switches that have such ports."""
        for switch, config in configs.items():
            routed = routed_subnets(config, ADDRESSED) if topology.host_ports(switch) else {}
            for port in topology.host_ports(switch):
                if extra := routed.get(port.name, set()).difference(self._own(port)):
                    self._extra[port] = extra
            for name, ip in neighbours.get(switch, ()):
                with suppress(ValueError):
                    self._neighbours[PortId(switch, name)].add(subnet(ip))
        unexplained = (port for port in self._extra if port in owners and self._unexplained(port))
        for switch in {port.switch for port in unexplained}:
            self._find_former(switch, configs[switch])
        self._prefixes = {
            owner: AddressSet.of([*topology.prefixes.get(owner, ()), *self.former.get(owner, ())])
            for owner in {*topology.prefixes, *self.former}
        }
        prefix_addresses = AddressSet.of(s for own in self._prefixes.values() for s in own.spans)
        for switch, config in configs.items() if prefix_addresses else ():
            for name, spans in routed_subnets(config, ADDRESSED).items():
                inside = {span for span in spans if any(prefix_addresses.within(span))}
                if inside and (port := PortId(switch, name)) not in topology.hosts:
                    self._extra[port] = inside
        self._prefix_addresses = prefix_addresses
        self._places = [
            (port, span)
            for found in (self._extra, self._neighbours)
            for port, spans in (found.items() if self._prefixes else ())
            for span in spans
            if port in topology.hosts or any(prefix_addresses.within(span))
        ]
        """The subnets that could affect a tenant prefix. Most link addresses cannot."""
        self._interfaces = multimap((port.switch, port) for port, _ in self._places)
        held = multimap((owners.get(port), span) for port, span in self._places)
        self._held = {owner: AddressSet.of(spans) for owner, spans in held.items()}
        self._shared = group_by(self._routed_twice(), lambda finding: finding.switch)

    def _routed_twice(self) -> Iterator[Finding]:
        """Reports an address on two ports of one owner, which no ACL rule would reveal."""
        widest: dict[str, tuple[PortId, Span]] = {}
        for port, span in sorted(self._places, key=lambda p: (p[1].first, -p[1].last, p[0])):
            if (owner := self._owners.get(port)) and span in self._prefixes.get(owner, ()):
                other, wide = widest.get(owner, (port, span))
                if other != port and wide.overlaps(span):
                    message = f"it routes {span}, and {other} routes {wide}"
                    yield Finding("AddressMismatch", port.switch, (port.name,), message)
                elif owner not in widest or not wide.overlaps(span):
                    widest[owner] = port, span

    def _own(self, port: PortId) -> Iterable[Span]:
        return self._topology.hosts[port].subnets if port in self._topology.hosts else ()

    def _at_offset(self, port: PortId, prefixes: Iterable[Span]) -> set[Span]:
        own = self._own(port)
        return {s.moved_into(p) for p in prefixes for s in own if s.version == p.version}

    def _unexplained(self, port: PortId) -> set[Span]:
        """Returns an owned port's undeclared subnets, other than its places in tenant prefixes."""
        prefixes = self._topology.prefixes.get(self._owners[port], ())
        return self._extra.get(port, set()) - self._at_offset(port, prefixes)

    def _find_former(self, switch: str, config: Config) -> None:
        topology = self._topology
        rules = (rule for table in acl_tables(config) for rule in table.rules if not rule.drops)
        for rule in rules:
            prefixes = (p for p in rule.destinations.prefixes() if not topology.hosts_in(p))
            for prefix in (p for p in prefixes if p in topology.protected):
                for port in (PortId(switch, name) for name in rule.ports or ()):
                    owner = self._owners.get(port)
                    if owner and self._at_offset(port, [prefix]) & self._unexplained(port):
                        self.former[owner].add(prefix)
                        self.with_former.add(switch)

    def reached_at(self, port: PortId) -> set[Span]:
        """Returns the subnets at which the port must be reachable."""
        owner = self._owners[port]
        prefixes = self._topology.prefixes.get(owner, ())
        own = {s for s in self._own(port) if all(s.version != p.version for p in prefixes)}
        kept = self._at_offset(port, self.former.get(owner, ())) & self._extra.get(port, set())
        return own | self._at_offset(port, prefixes) | kept

    def is_prefix_address(self, span: Span) -> bool:
        """Whether `span` lies in an owner's prefix, including former ones that are in use."""
        return span in self._prefix_addresses

    def open_to(self, owner: str) -> AddressSet:
        """Returns the owner's prefixes, less any part that is routed to someone else's port."""
        if owner not in self._prefixes:
            return AddressSet()
        own = self._prefixes[owner]
        others = (spans & own for holder, spans in self._held.items() if holder != owner)
        return own - AddressSet.of(span for inside in others for span in inside.spans)

    def host_at(self, addresses: AddressSet) -> Iterator[tuple[PortId, Span]]:
        """Yields the host ports that route any of `addresses` besides their declared subnets."""
        for port, span in sorted(self._places):
            if port in self._topology.hosts and any(addresses.within(span)):
                yield port, span

    def check(self, switch: str) -> Iterator[Finding]:
        yield from self._shared.get(switch, ())
        hosts = self._topology.host_ports(switch) if self._prefixes else ()
        for port in in_order({*self._interfaces.get(switch, ()), *hosts}):
            owner = self._owners.get(port, "")
            routed = self._extra.get(port, set())
            for span in self._at_offset(port, self._topology.prefixes.get(owner, ())) - routed:
                place = f"its place in the prefix of {owner}"
                message = f"INTERFACE does not route {span} here, {place}"
                yield Finding("AddressMismatch", switch, (port.name,), message, "INTERFACE")
            own = self._prefixes.get(owner, AddressSet())
            reached = routed | self._neighbours.get(port, set())
            for span in sorted(s for s in reached if s not in own):
                for other, prefixes in self._prefixes.items():
                    if not any(prefixes.within(span)):
                        continue
                    where = f"in the prefix of {other}, which does not own the port"
                    if span in routed:
                        message = f"it routes {span}, {where}"
                        yield Finding("AddressMismatch", switch, (port.name,), message, other)
                    elif span not in AddressSet.of(routed):
                        message = f"a neighbour entry still routes {span} here, {where}"
                        yield Finding("NeighbourLingers", switch, (port.name,), message, other)
