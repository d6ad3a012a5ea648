"""A set of one owner's ports, indexed by leaf, with the addresses at which they are reached."""

import copy
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from railwright.isolation.prefixes import Addressing
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group, Topology

Senders = Mapping[str, tuple[Span, ...]]
"""Port names, each with the subnets and prefixes from which its host sends."""


class InVrf(NamedTuple):
    """The ports in one VRF. They may send to any protected address, and the VRF does the rest."""

    vrf: str


Peers = Group | InVrf
"""Which of an owner's ports reach each other."""


class _Destination(NamedTuple):
    group: Peers
    span: Span
    is_tenant_prefix: bool


class _LeafPart(NamedTuple):
    sources: dict[Peers, Senders]
    destinations: frozenset[_Destination]


class Reach:
    """Immutable. `replacing` makes a new one, and recomputes only the leaves that differ."""

    def __init__(
        self,
        topology: Topology,
        owner: str,
        ports: Iterable[PortId],
        addressing: Mapping[PortId, Addressing],
        others: Mapping[str, _LeafPart] = {},
    ) -> None:
        """A port that `addressing` lacks is reached at its own subnets."""
        self._topology, self.owner, self._addressing = topology, owner, addressing
        self.services = topology.services_of(owner)
        by_leaf = defaultdict(list)
        for port in ports:
            by_leaf[port.switch].append(port)
        self._parts = {**others, **{leaf: self._part(own) for leaf, own in by_leaf.items()}}
        self.sources = {leaf: part.sources for leaf, part in self._parts.items()}
        """The senders, by leaf and group."""
        self._destinations = frozenset[_Destination]().union(
            *(part.destinations for part in self._parts.values())
        )

    def _part(self, ports: list[PortId]) -> _LeafPart:
        senders: dict[Peers, dict[str, tuple[Span, ...]]] = defaultdict(dict)
        places = set[tuple[Peers, tuple[Span, ...], bool]]()
        for port in ports:
            host, numbered = self._topology.hosts[port], self._addressing.get(port)
            subnets, prefixes, vrf = numbered or (host.subnets, (), "")
            if vrf:
                senders[InVrf(vrf)][port.name] = subnets
                # A job keeps a former prefix, even one that is no longer protected.
                former = (p for p in prefixes if p not in self._topology.protected)
                places.add((InVrf(vrf), tuple(former), False))
                continue
            senders[host.group][port.name] = subnets + prefixes
            places.add((host.group, subnets, False))
            places.add((host.group, prefixes, True))
        for group in (group for group in senders if isinstance(group, InVrf)):
            places.add((group, tuple(self._topology.protected.prefixes()), False))
        found = (_Destination(g, span, kind) for g, spans, kind in places for span in spans)
        return _LeafPart({**senders}, frozenset(found))

    def replacing(self, leaves: Container[str], ports: Iterable[PortId]) -> "Reach":
        """Returns a reach that has these ports in place of all its ports on those leaves."""
        others = {leaf: part for leaf, part in self._parts.items() if leaf not in leaves}
        return Reach(self._topology, self.owner, ports, self._addressing, others)

    def without(self, leaf: str, names: Container[str]) -> "Reach":
        """Returns a reach that lacks these ports of a leaf."""
        own = (name for senders in self.sources[leaf].values() for name in senders)
        return self.replacing({leaf}, [PortId(leaf, name) for name in own if name not in names])

    def under(self, topology: Topology) -> "Reach":
        """Returns the same reach, whose replaced leaves will come from an edited topology."""
        other = copy.copy(self)
        other._topology = topology
        return other

    def has_same_destinations(self, other: "Reach") -> bool:
        return self._destinations == other._destinations

    def leaves_unlike(self, other: "Reach") -> set[str]:
        """Returns the leaves on which the two may need different rules."""
        leaves = self._parts.keys() | other._parts.keys()
        if not self.has_same_destinations(other):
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

    def _spans(self, *kinds: bool) -> dict[Peers, list[Span]]:
        spans: dict[Peers, list[Span]] = {g: [] for groups in self.sources.values() for g in groups}
        for group, span, is_tenant_prefix in self._destinations:
            if is_tenant_prefix in kinds:
                spans[group].append(span)
        return spans

    @cached_property
    def addresses(self) -> dict[Peers, AddressSet]:
        return {group: AddressSet.of(spans) for group, spans in self._spans(False, True).items()}

    @cached_property
    def aggregates(self) -> dict[Peers, list[Span]]:
        """The fewest prefixes that hold exactly the ports' own subnets."""
        return {g: AddressSet.of(spans).prefixes() for g, spans in self._spans(False).items()}

    @cached_property
    def tenant_prefixes(self) -> dict[Peers, list[Span]]:
        return self._spans(True)
