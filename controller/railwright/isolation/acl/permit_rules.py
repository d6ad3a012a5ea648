"""The permit rules, which let one owner's ports reach each other and its services."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from railwright.compiler.acl import ESP, ICMP, LINK_SCOPES, TCP, UDP, rule_entry
from railwright.configdb.config import Entry, natural, whole
from railwright.isolation.reach import Reach
from railwright.topology.addresses import AddressSet, Span

PERMIT_PRIORITY, TENANT_PRIORITY = "1000", "900"
SERVICE_PRIORITY, TENANT_SERVICE_PRIORITY = "80", "70"
"""Below the deny rules of the protected prefixes, so that no service can lead to a host."""
DISCOVERY_PRIORITY = "1450"
"""Above the rules that deny solicitations."""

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
        own = PERMIT_PRIORITY, TENANT_PRIORITY
        served = SERVICE_PRIORITY, TENANT_SERVICE_PRIORITY
        priority = (served if self.service else own)[self.is_tenant_prefix]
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
    """Yields the permits that Railwright could have written as this entry."""
    if not destination:
        return
    is_tenant_prefix = entry.get("PRIORITY") in (TENANT_PRIORITY, TENANT_SERVICE_PRIORITY)
    protocol = whole(entry.get("IP_PROTOCOL"))
    if protocol in (None, *PROTOCOLS[destination.version]):
        yield Permit(owner, ports, destination, is_tenant_prefix, bool(source), None, protocol)
        if source and source.version == destination.version:
            yield Permit(owner, ports, source, is_tenant_prefix, True, destination, protocol)
            yield from _discovery(owner, ports, source)


_CACHE: WeakKeyDictionary[Reach, dict[str, frozenset[Permit]]] = WeakKeyDictionary()


def permits(reach: Reach, leaf: str) -> frozenset[Permit]:
    """Returns the permits that an owner's ports need on one leaf."""
    by_leaf = _CACHE.setdefault(reach, {})
    if leaf not in by_leaf:
        by_leaf[leaf] = frozenset(_permits(reach, leaf))
    return by_leaf[leaf]


def _permits(reach: Reach, leaf: str) -> Iterator[Permit]:
    owner, services = reach.owner, reach.services.prefixes()
    senders = reach.sources.get(leaf, {}).values() if services else ()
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


def _prefixes(reach: Reach, leaf: str) -> Iterator[tuple[frozenset[str], Span, bool, bool]]:
    """Yields senders, a prefix, whether it is a tenant's, and whether it is their only one."""
    # A tenant's prefix holds all its rails, so one rule serves them all.
    senders: dict[Span, frozenset[str]] = defaultdict(frozenset)
    one_of_several = set[Span]()
    for group, own in reach.sources.get(leaf, {}).items():
        names, aggregate = frozenset(own), reach.aggregates[group]
        counts = Counter(prefix.version for prefix in (*aggregate, *reach.tenant_prefixes[group]))
        yield from ((names, p, False, counts[p.version] == 1) for p in aggregate)
        for prefix in reach.tenant_prefixes[group]:
            senders[prefix] |= names
            one_of_several.update([prefix] if counts[prefix.version] > 1 else ())
    yield from ((names, p, True, p not in one_of_several) for p, names in senders.items())
