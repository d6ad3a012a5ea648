"""The permit rules, which let one owner's ports reach each other and its services."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple
from weakref import WeakKeyDictionary

from railwright.compiler.acl import ESP, ICMP, LINK_SCOPES, TCP, UDP, rule_entry
from railwright.configdb.config import Entry, natural, whole
from railwright.isolation.reach import InVrf, Reach, Senders
from railwright.topology.addresses import AddressSet, Span

PERMIT_PRIORITY, TENANT_PRIORITY = "1000", "900"
SERVICE_PRIORITY, TENANT_SERVICE_PRIORITY = "80", "70"
"""Below the deny rules of the protected prefixes, so that no service can lead to a host."""
DISCOVERY_PRIORITY = "1450"
"""Above the rules that deny solicitations."""
VRF_PRIORITIES = VRF_PRIORITY, VRF_SERVICE_PRIORITY, VRF_DISCOVERY_PRIORITY = "800", "60", "1440"
"""Those of the same three kinds of rule, for ports in their tenant's VRF."""

PROTOCOLS: dict[int, tuple[int | None, ...]] = {4: (None,), 6: (TCP, UDP, ESP, ICMP[6])}
"""The protocols that a permit passes. An owner's subnets hold switches' own addresses, and in IPv6
an extension header can hide a tunnel from the guards. SONiC's YANG model cannot match the
hop-by-hop header to drop it, so each protocol is named instead."""


class Permit(NamedTuple):
    owner: str
    ports: frozenset[str]
    prefix: Span
    """A prefix of the owner's own addresses."""
    is_tenant_prefix: bool = False
    """The rule's priority records this, so that a later read of the switch can tell."""
    checks_source: bool = False
    service: Span | None = None
    """The destination, if that is not `prefix`."""
    protocol: int | None = None
    is_discovery: bool = False
    """Whether it lets hosts find their gateway from a tenant's IPv6 prefix."""
    in_vrf: bool = False
    """Whether its ports are in their tenant's VRF, so that `prefix` may hold others' addresses."""

    @property
    def version(self) -> int:
        return self.prefix.version

    @property
    def source(self) -> Span | None:
        return self.prefix if self.checks_source else None

    @property
    def destination(self) -> Span:
        return self.service or self.prefix

    @property
    def _priority(self) -> str:
        if self.is_discovery:
            return VRF_DISCOVERY_PRIORITY if self.in_vrf else DISCOVERY_PRIORITY
        if self.in_vrf:
            return VRF_SERVICE_PRIORITY if self.service else VRF_PRIORITY
        own = PERMIT_PRIORITY, TENANT_PRIORITY
        served = SERVICE_PRIORITY, TENANT_SERVICE_PRIORITY
        return (served if self.service else own)[self.is_tenant_prefix]

    def entry(self) -> Entry:
        return rule_entry(
            int(self._priority),
            "FORWARD",
            self.version,
            ports=",".join(sorted(self.ports, key=natural)),
            source=self.source,
            destination=self.destination,
            IP_PROTOCOL=self.protocol,
        )


def _discovery(
    owner: str, ports: frozenset[str], prefix: Span, *, in_vrf: bool = False
) -> Iterator[Permit]:
    for destination in (*LINK_SCOPES, prefix) if prefix.version == 6 else ():
        yield Permit(owner, ports, prefix, not in_vrf, True, destination, ICMP[6], True, in_vrf)


def possible_permits(
    owner: str, ports: frozenset[str], source: Span | None, destination: Span | None, entry: Entry
) -> Iterator[Permit]:
    """Yields the permits that Railwright could have written as this entry."""
    if not destination:
        return
    is_tenant_prefix = entry.get("PRIORITY") in (TENANT_PRIORITY, TENANT_SERVICE_PRIORITY)
    protocol = whole(entry.get("IP_PROTOCOL"))
    if protocol in (None, *PROTOCOLS[destination.version]):
        in_vrf = entry.get("PRIORITY") in VRF_PRIORITIES
        own = Permit(owner, ports, destination, is_tenant_prefix, bool(source), None, protocol)
        yield (own := own._replace(in_vrf=in_vrf))
        if source and source.version == destination.version:
            yield own._replace(prefix=source, service=destination)
            yield from _discovery(owner, ports, source, in_vrf=in_vrf)


_CACHE: WeakKeyDictionary[Reach, dict[str, frozenset[Permit]]] = WeakKeyDictionary()


def permits(reach: Reach, leaf: str) -> frozenset[Permit]:
    """Returns the permits that an owner's ports need on one leaf."""
    by_leaf = _CACHE.setdefault(reach, {})
    if leaf not in by_leaf:
        by_leaf[leaf] = frozenset(_permits(reach, leaf))
    return by_leaf[leaf]


def _permits(reach: Reach, leaf: str) -> Iterator[Permit]:
    owner, services = reach.owner, reach.services.prefixes()
    groups = reach.sources.get(leaf, {})
    for group in (group for group in groups if isinstance(group, InVrf)):
        yield from _in_vrf(owner, groups[group], reach.aggregates[group], services)
    senders = groups.values() if services else ()
    local = AddressSet.of(span for group in senders for own in group.values() for span in own)
    for ports, prefix, is_tenant_prefix, is_only in _prefixes(reach, leaf):
        yield from _discovery(owner, ports, prefix) if is_tenant_prefix else ()
        served = [s for s in services if s.version == prefix.version]
        is_local = bool(served) and any(local.within(prefix))
        for protocol in PROTOCOLS[prefix.version]:
            # A forged source can draw a switch's ICMP error. Checking one prefix costs no rule.
            yield Permit(owner, ports, prefix, is_tenant_prefix, is_only, None, protocol)
            for service in served if is_local else ():
                yield Permit(owner, ports, prefix, is_tenant_prefix, True, service, protocol)


def _in_vrf(
    owner: str, senders: Senders, protected: list[Span], services: list[Span]
) -> Iterator[Permit]:
    """No rule names another leaf's port, so none changes as the job grows."""
    ports, local = frozenset(senders), AddressSet.of(chain(*senders.values())).prefixes()
    counts = Counter(prefix.version for prefix in protected)
    for prefix in protected:
        yield from _discovery(owner, ports, prefix, in_vrf=True)
        is_only = counts[prefix.version] == 1
        for protocol in PROTOCOLS[prefix.version]:
            yield Permit(owner, ports, prefix, False, is_only, None, protocol, in_vrf=True)
    # A VRF checks no source, and the services are shared.
    for source, service in product(local, services):
        for protocol in PROTOCOLS[source.version] if source.version == service.version else ():
            yield Permit(owner, ports, source, False, True, service, protocol, in_vrf=True)


def _prefixes(reach: Reach, leaf: str) -> Iterator[tuple[frozenset[str], Span, bool, bool]]:
    """Yields senders, a prefix, whether it is a tenant's, and whether it is their only one."""
    # A tenant's prefix holds all its rails, so one rule serves them all.
    senders: dict[Span, frozenset[str]] = defaultdict(frozenset)
    one_of_several = set[Span]()
    for group, own in reach.sources.get(leaf, {}).items():
        if isinstance(group, InVrf):
            continue
        names, aggregate = frozenset(own), reach.aggregates[group]
        counts = Counter(prefix.version for prefix in (*aggregate, *reach.tenant_prefixes[group]))
        yield from ((names, p, False, counts[p.version] == 1) for p in aggregate)
        for prefix in reach.tenant_prefixes[group]:
            senders[prefix] |= names
            one_of_several.update([prefix] if counts[prefix.version] > 1 else ())
    yield from ((names, p, True, p not in one_of_several) for p, names in senders.items())
