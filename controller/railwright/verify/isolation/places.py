"""Reads where one switch routes addresses that are, or were, in a tenant prefix."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from railwright.common.grouping import multimap
from railwright.configdb.config import Config
from railwright.topology.addresses import AddressSet, Span, spans_in
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology
from railwright.verify.model.acl import acl_tables

NeighbourEntries = Collection[tuple[str, str]]
"""The port and IP address of each of a switch's neighbour entries."""


class Places(NamedTuple):
    routed: dict[str, tuple[Span, ...]]
    """A host port's undeclared subnets, and other interfaces' subnets that a prefix could hold."""
    neighbours: dict[str, tuple[Span, ...]]
    former: set[tuple[str, Span]]
    """Prefixes that an owner no longer declares, in which its ports still have addresses."""


def read_places(
    topology: Topology,
    owners: Mapping[PortId, str],
    switch: str,
    config: Config,
    subnets: Mapping[str, set[Span]],
    neighbours: NeighbourEntries,
) -> Places:
    """`subnets` are those of each of the switch's interfaces."""
    hosts = {port.name: port for port in topology.host_ports(switch)}
    declared = (span for own in topology.prefixes.values() for span in own)
    possible = AddressSet.of((*topology.protected.spans, *declared))  # A former one is protected.

    def relevant(name: str, spans: Iterable[Span]) -> tuple[Span, ...]:
        return tuple(spans if name in hosts else filter(possible.overlaps, spans))

    routed, unexplained = {}, {}
    for name, spans in subnets.items():
        if port := hosts.get(name):
            spans = spans.difference(topology.hosts[port].subnets)
            if spans and port in owners:
                prefixes = topology.prefixes.get(owners[port], ())
                if rest := spans - at_offset(topology, port, prefixes):
                    unexplained[port] = rest
        if found := relevant(name, spans):
            routed[name] = found
    learned = {name: relevant(name, {*spans_in(ips)}) for name, ips in multimap(neighbours).items()}
    former = {*_former(topology, owners, switch, config, unexplained)} if unexplained else set()
    return Places(routed, {name: spans for name, spans in learned.items() if spans}, former)


def at_offset(topology: Topology, port: PortId, prefixes: Iterable[Span]) -> set[Span]:
    """Returns a host port's subnets, moved to the same offset in each prefix."""
    own = host.subnets if (host := topology.hosts.get(port)) else ()
    return {s.moved_into(p) for p in prefixes for s in own if s.version == p.version}


def _former(
    topology: Topology,
    owners: Mapping[PortId, str],
    switch: str,
    config: Config,
    unexplained: Mapping[PortId, set[Span]],
) -> Iterator[tuple[str, Span]]:
    """Yields each permitted prefix that explains a subnet of a port that may send to it."""
    rules = (rule for table in acl_tables(config) for rule in table.rules if not rule.drops)
    for rule in rules:
        prefixes = (p for p in rule.destinations.prefixes() if not topology.hosts_in(p))
        for prefix in (p for p in prefixes if p in topology.protected):
            for port in (PortId(switch, name) for name in rule.ports or ()):
                if at_offset(topology, port, [prefix]) & unexplained.get(port, set()):
                    yield owners[port], prefix
