"""Reads where one switch routes tenant-prefix addresses, and which ports are in another VRF."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from railwright.common.grouping import multimap
from railwright.configdb.config import Config
from railwright.topology.addresses import AddressSet, Span, spans_in
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology
from railwright.verify.model.acl import acl_tables
from railwright.verify.model.declared import declared_by
from railwright.verify.model.interfaces import InterfaceMap, host_vrfs, underlay_vrfs

NeighbourEntries = Collection[tuple[str, str]]
"""The port and IP address of each of a switch's neighbour entries."""


class Places(NamedTuple):
    routed: dict[str, tuple[Span, ...]]
    """A host port's undeclared subnets, and other interfaces' subnets that a prefix could hold."""
    neighbours: dict[str, tuple[Span, ...]]
    former: set[tuple[str, Span]]
    """Prefixes that an owner no longer declares, in which its ports still have addresses."""
    strays: dict[str, str]
    """The owned host ports that keep an earlier form of isolation, each with its VRF or ""."""


def read_places(
    topology: Topology,
    owners: Mapping[PortId, str],
    switch: str,
    config: Config,
    interfaces: InterfaceMap,
    neighbours: NeighbourEntries,
) -> Places:
    """What a host's port channel, VLAN or sub-interface has is listed under each of its ports."""
    hosts = {port.name: port for port in topology.host_ports(switch)}
    specs, subnets = topology.ports_on[switch].by_name, interfaces.subnets
    if ports_of := multimap((by, n) for n in hosts if (by := specs[n].routed_by) != n):
        subnets = {name: own for name, own in subnets.items() if name not in ports_of} | {
            port: subnets[name] for name in ports_of.keys() & subnets for port in ports_of[name]
        }
        neighbours = [(port, ip) for name, ip in neighbours for port in ports_of.get(name, [name])]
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
    vrfs = host_vrfs(
        topology, switch, interfaces, underlay_vrfs(topology, switch, interfaces, owners)
    )
    former = {*_former(topology, owners, switch, config, unexplained)} if unexplained else set()
    # No rule names the prefix of a port in a VRF, so each subnet that it keeps stands for one.
    for port in (port for port in unexplained if port.name in vrfs):
        former |= {(owners[port], s) for s in unexplained[port] if _may_be_kept(topology, port, s)}
    strays = {}
    for name, port in hosts.items() if vrfs or topology.vrfs or topology.overlapping_owners else ():
        if owner := owners.get(port):
            vrf, is_shared = vrfs.get(name, ""), owner in topology.overlapping_owners
            if vrf != topology.vrf_of(owner) or (is_shared and not vrf and name in routed):
                strays[name] = vrf
    return Places(routed, {name: spans for name, spans in learned.items() if spans}, former, strays)


def _may_be_kept(topology: Topology, port: PortId, span: Span) -> bool:
    is_alike = any(span.size == own.size for own in topology.hosts[port].subnets)
    return (
        is_alike and span in topology.protected and not declared_by(topology).subnets.overlaps(span)
    )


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
