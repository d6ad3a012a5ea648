"""The permits that let one owner's ports reach each other and its services, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from railwright.compiler.acl import ESP, ICMP, LINK_SCOPES, TCP, UDP, rule_entry
from railwright.configdb.config import Entry, natural, whole
from railwright.isolation.acl.prefix_addresses import Addressing
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group, Topology

PERMIT_PRIORITY, TENANT_PRIORITY = "1000", "900"
SERVICE_PRIORITY, TENANT_SERVICE_PRIORITY = "80", "70"
"""Below the drop of the protected prefixes, so that no service can lead to a host."""
DISCOVERY_PRIORITY = "1450"
"""Above the drop of solicitations."""

PROTOCOLS: dict[int, tuple[int | None, ...]] = {4: (None,), 6: (TCP, UDP, ESP, ICMP[6])}
"""What a permit passes. An owner's subnets hold switches' own addresses, and in IPv6 an
extension header can hide a tunnel from the guards. SONiC's YANG cannot match the hop-by-hop
header to drop it, so each protocol is named instead."""


class Permit(NamedTuple):
    owner: str
    ports: frozenset[str]
    prefix: Span
    """Of the owner's addresses."""
    is_tenants: bool = False
    """Whether the prefix is a tenant's. Its priority says so to whoever reads the switch later."""
    checks_source: bool = False
    service: Span | None = None
    """Where it leads, if not to the prefix."""
    protocol: int | None = None
    is_discovery: bool = False
    """Whether it lets hosts find their gateway from a tenant's IPv6 prefix."""

    @property
    def version(self) -> int:
        return self.prefix.version

    @property
    def source(self) -> Span | None:
        return self.prefix if self.checks_source else None

    @property
    def destination(self) -> Span:
        return self.service or self.prefix

    def entry(self) -> Entry:
        own, served = (
            (PERMIT_PRIORITY, TENANT_PRIORITY),
            (SERVICE_PRIORITY, TENANT_SERVICE_PRIORITY),
        )
        priority = (served if self.service else own)[self.is_tenants]
        return rule_entry(
            int(DISCOVERY_PRIORITY if self.is_discovery else priority),
            "FORWARD",
            self.version,
            ports=",".join(sorted(self.ports, key=natural)),
            source=self.source,
            destination=self.destination,
            IP_PROTOCOL=self.protocol,
        )


def _discovery(owner: str, ports: frozenset[str], prefix: Span) -> Iterator[Permit]:
    for destination in (*LINK_SCOPES, prefix) if prefix.version == 6 else ():
        yield Permit(owner, ports, prefix, True, True, destination, ICMP[6], is_discovery=True)


def possible_permits(
    owner: str, ports: frozenset[str], source: Span | None, destination: Span | None, entry: Entry
) -> Iterator[Permit]:
    """Those like the entry that some owner could have."""
    if not destination:
        return
    is_tenants = entry.get("PRIORITY") in (TENANT_PRIORITY, TENANT_SERVICE_PRIORITY)
    protocol = whole(entry.get("IP_PROTOCOL"))
    if protocol in (None, *PROTOCOLS[destination.version]):
        yield Permit(owner, ports, destination, is_tenants, bool(source), None, protocol)
        if source and source.version == destination.version:
            yield Permit(owner, ports, source, is_tenants, True, destination, protocol)
            yield from _discovery(owner, ports, source)


Senders = Mapping[str, tuple[Span, ...]]
"""Port names, each with the subnets and prefixes from which its host sends."""


class _Destination(NamedTuple):
    group: Group
    span: Span
    is_tenants: bool


class _Share(NamedTuple):
    """What one leaf's ports add to a reach."""

    sources: dict[Group, Senders]
    destinations: frozenset[_Destination]


class Reach:
    """The permits of a set of one owner's ports."""

    def __init__(
        self,
        topology: Topology,
        owner: str,
        ports: Iterable[PortId],
        addressing: Mapping[PortId, Addressing],
        others: Mapping[str, _Share] = {},
    ) -> None:
        """A port that `addressing` lacks is reached at its own subnets."""
        self._topology, self._owner, self._addressing = topology, owner, addressing
        self.services = topology.services_of(owner)
        by_leaf = defaultdict(list)
        for port in ports:
            by_leaf[port.switch].append(port)
        self._shares = {**others, **{leaf: self._share(own) for leaf, own in by_leaf.items()}}
        self.sources = {leaf: share.sources for leaf, share in self._shares.items()}
        """By leaf and group."""
        self._destinations = frozenset[_Destination]().union(
            *(share.destinations for share in self._shares.values())
        )
        self._permits: dict[str, frozenset[Permit]] = {}

    def _share(self, ports: list[PortId]) -> _Share:
        senders: dict[Group, dict[str, tuple[Span, ...]]] = defaultdict(dict)
        places = set[tuple[Group, tuple[Span, ...], bool]]()
        for port in ports:
            host, numbered = self._topology.hosts[port], self._addressing.get(port)
            subnets, prefixes = numbered or (host.subnets, ())
            senders[host.group][port.name] = subnets + prefixes
            places.add((host.group, subnets, False))
            places.add((host.group, prefixes, True))
        return _Share(
            {**senders},
            frozenset(
                _Destination(g, span, prefix_addresses)
                for g, spans, prefix_addresses in places
                for span in spans
            ),
        )

    def replacing(self, leaves: Container[str], ports: Iterable[PortId]) -> "Reach":
        """With these ports in place of all that it has on those leaves, which alone it visits."""
        others = {leaf: share for leaf, share in self._shares.items() if leaf not in leaves}
        return Reach(self._topology, self._owner, ports, self._addressing, others)

    def leads_as(self, other: "Reach") -> bool:
        """Whether both permit the same addresses, so that a leaf with the same ports is alike."""
        return self._destinations == other._destinations

    def leaves_unlike(self, other: "Reach") -> set[str]:
        """Those on which the two may have different permits."""
        leaves = self._shares.keys() | other._shares.keys()
        if not self.leads_as(other):
            return leaves
        return {leaf for leaf in leaves if self.sources.get(leaf) != other.sources.get(leaf)}

    @cached_property
    def ports(self) -> frozenset[PortId]:
        return frozenset(
            PortId(leaf, name)
            for leaf, groups in self.sources.items()
            for names in groups.values()
            for name in names
        )

    def _spans(self, *kinds: bool) -> dict[Group, list[Span]]:
        spans: dict[Group, list[Span]] = {g: [] for groups in self.sources.values() for g in groups}
        for group, span, is_tenants in self._destinations:
            if is_tenants in kinds:
                spans[group].append(span)
        return spans

    @cached_property
    def addresses(self) -> dict[Group, AddressSet]:
        return {group: AddressSet.of(spans) for group, spans in self._spans(False, True).items()}

    @cached_property
    def _aggregates(self) -> dict[Group, list[Span]]:
        return {g: AddressSet.of(spans).prefixes() for g, spans in self._spans(False).items()}

    @cached_property
    def _tenant_prefixes(self) -> dict[Group, list[Span]]:
        return self._spans(True)

    def permits(self, leaf: str) -> frozenset[Permit]:
        if leaf not in self._permits:
            self._permits[leaf] = frozenset(self._permits_on(leaf))
        return self._permits[leaf]

    def _permits_on(self, leaf: str) -> Iterator[Permit]:
        services = self.services.prefixes()
        senders = self.sources.get(leaf, {}).values() if services else ()
        local = AddressSet.of(span for group in senders for own in group.values() for span in own)
        for ports, prefix, is_tenants, is_only in self._prefixes_on(leaf):
            yield from _discovery(self._owner, ports, prefix) if is_tenants else ()
            served = [s for s in services if s.version == prefix.version]
            is_local = bool(served) and any(local.within(prefix))
            for protocol in PROTOCOLS[prefix.version]:
                # A forged source can draw a switch's ICMP error. One prefix is checked for free.
                yield Permit(self._owner, ports, prefix, is_tenants, is_only, None, protocol)
                for service in served if is_local else ():
                    yield Permit(self._owner, ports, prefix, is_tenants, True, service, protocol)

    def _prefixes_on(self, leaf: str) -> Iterator[tuple[frozenset[str], Span, bool, bool]]:
        """Each with its senders, whether it is a tenant's, and whether they have no other."""
        # A tenant's prefix holds all its rails, so one rule serves them all.
        senders: dict[Span, frozenset[str]] = defaultdict(frozenset)
        accompanied = set[Span]()
        for group, own in self.sources.get(leaf, {}).items():
            names, aggregate = frozenset(own), self._aggregates[group]
            counts = self._prefix_counts[group]
            yield from ((names, p, False, counts[p.version] == 1) for p in aggregate)
            for prefix in self._tenant_prefixes[group]:
                senders[prefix] |= names
                accompanied.update([prefix] if counts[prefix.version] > 1 else ())
        yield from ((names, p, True, p not in accompanied) for p, names in senders.items())

    @cached_property
    def _prefix_counts(self) -> dict[Group, Counter[int]]:
        """By IP version."""
        return {
            group: Counter(prefix.version for prefix in (*spans, *self._tenant_prefixes[group]))
            for group, spans in self._aggregates.items()
        }
