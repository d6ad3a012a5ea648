"""Rules as found on a switch, and which of them can go without cutting anyone off."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from railwright.compiler.acl import DESTINATION, SOURCE
from railwright.configdb.config import Edits, Entry, Key, items_of
from railwright.isolation.acl.allow_rules import ALLOW_OWNER, possible_allows
from railwright.isolation.acl.deny_rules import Drop, possible_drops
from railwright.isolation.acl.entries import (
    NO_TENANT,
    Exact,
    entry_of,
    generation_in,
    is_named_for,
    owner_in,
    table_in,
)
from railwright.isolation.acl.permit_rules import (
    PROTOCOLS,
    Permit,
    Reach,
    Senders,
    possible_permits,
)
from railwright.isolation.acl.tables import CURRENT, VERSION_OF
from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, AddressSet, Span, subnet
from railwright.topology.topology import Group

EVERYWHERE = Span(IPV4_SPACE.first, IPV6_SPACE.last)


class Rule(NamedTuple):
    """Read from its content, since anyone may have edited it since it was named."""

    owner: str
    forwards: bool
    """Whether it can let through RoCE that the drops would stop."""
    ports: frozenset[str]
    """Empty where it matches every port."""
    prefix: Span
    """Where it leads, or for a service, where the answers go."""
    exact: Exact | None = None
    """What the compiler would call it, if it is just as the compiler writes it."""
    malformed: bool = False
    """It serves no one, and the updater refuses every patch, even one that removes it."""
    unread: bool = False
    is_tenants: bool = False
    """Whether Railwright wrote it for a tenant's prefix."""
    allows: bool = False
    """Whether it is the first hop's or of `isolation.allow`, which are no owner's."""

    @property
    def drops(self) -> bool:
        """Or counts in a drop's place."""
        return not (self.forwards or self.allows)

    @property
    def filters(self) -> bool:
        """Whether it drops what a permit would let pass, or counts that."""
        return self.drops and not (isinstance(self.exact, Drop) and self.exact.is_guard)


def read_rule(key: str, entry: Entry) -> Rule:
    owner, version = owner_in(key), VERSION_OF[table_in(key)]
    forwards = entry.get("PACKET_ACTION") != "DROP"
    ports = frozenset(items_of(entry.get("IN_PORTS")))
    try:
        source, destination = (
            subnet(str(entry[field])) if field in entry else None
            for field in (SOURCE[version], DESTINATION[version])
        )
    except ValueError:
        return Rule(owner, forwards, ports, EVERYWHERE, malformed=True)
    candidates: Iterator[Exact] = chain(
        possible_allows(version, source, destination, entry) if owner == ALLOW_OWNER else (),
        possible_permits(owner, ports, source, destination, entry) if ports else (),
        possible_drops(version, destination),
    )
    generation = generation_in(key) or CURRENT
    alike = (r for r in candidates if r.version == version and entry_of(r, generation) == entry)
    match exact := next(alike, None):
        case None:
            return Rule(owner, forwards, ports, destination or EVERYWHERE)
        case Permit():
            is_tenants = exact.is_tenants and is_named_for(key, exact)
            return Rule(owner, True, ports, exact.prefix, exact, is_tenants=is_tenants)
        case Drop():
            return Rule(owner, False, ports, exact.prefix, exact)
    return Rule(owner, False, ports, EVERYWHERE, exact, allows=True)


def unread_rule(key: str) -> Rule:
    """A rule that only STATE_DB still has, which gives its name alone: it may permit anything."""
    owner = owner_in(key)
    forwards, allows = owner not in NO_TENANT, owner == ALLOW_OWNER
    return Rule(owner, forwards, frozenset(), EVERYWHERE, unread=True, allows=allows)


def covers(permits: Iterable[Permit], senders: Senders, wanted: Iterable[Span]) -> bool:
    """Whether every one of these ports is permitted to all of these addresses of its owner."""
    return _passes([permit for permit in permits if not permit.service], senders, wanted)


def serves(permits: Iterable[Permit], senders: Senders, services: Iterable[Span]) -> bool:
    """Likewise to these services, in each IP version in which the port has an address."""
    served, services = [p for p in permits if p.service and not p.is_discovery], list(services)
    return all(
        _passes(
            served,
            {port: own for port, own in senders.items() if _of_version(own, version)},
            _of_version(services, version),
        )
        for version in {service.version for service in services}
    )


def repeats(permits: Iterable[Permit], wanted: Permit) -> bool:
    """Whether each of its ports has a permit that is the same but for the ports."""
    alike = (p.ports for p in permits if p._replace(ports=wanted.ports) == wanted)
    return wanted.ports <= frozenset[str]().union(*alike)


def _passes(permits: Collection[Permit], senders: Senders, wanted: Iterable[Span]) -> bool:
    destinations = defaultdict(list)
    for permit in permits:
        destinations[permit.ports, permit.source, permit.protocol].append(permit.destination)
    wanted = list(wanted)
    for version in {span.version for span in wanted}:
        # Packets that meet the same rules have the same answer.
        for alike in {
            frozenset(
                (ports, checked, named)
                for ports, checked, named in destinations
                if port in ports
                and named in (None, protocol)
                and (not (checked and source) or checked.holds(source))
            )
            for port, own in senders.items()
            for source in _of_version(own, version) or (None,)
            for protocol in PROTOCOLS[version]
        }:
            reached = AddressSet.of(span for match in alike for span in destinations[match])
            if not all(span in reached for span in _of_version(wanted, version)):
                return False
    return True


def _of_version(spans: Iterable[Span], version: int) -> list[Span]:
    return [span for span in spans if span.version == version]


def removing(names: Iterable[str]) -> Edits:
    return {Key("ACL_RULE", name): None for name in names}


def removable(
    stale: Mapping[str, Rule], active: Mapping[str, Permit], members: Reach, leaf: str
) -> Iterator[str]:
    """The stale rules of one owner and table whose surviving pairs Active ones cover, which stay.

    A stale rule may cover another, or an owner that never stops changing would never shed any.
    Those that mention a port that has left go first, since someone may be waiting for it.
    """
    staying = dict(active)
    groups = members.sources.get(leaf, {})
    names = frozenset[str]().union(*groups.values())

    def is_harmless(rule: Rule) -> bool:
        return rule.ports <= names and any(rule.prefix in a for a in members.addresses.values())

    for key, rule in sorted(stale.items(), key=lambda item: (is_harmless(item[1]), item[0])):
        leads_to = rule.exact.destination if isinstance(rule.exact, Permit) else rule.prefix
        others = [p for k, p in staying.items() if k != key and p.destination.overlaps(leads_to)]
        if all(_is_replaced(rule, others, members, group, own) for group, own in groups.items()):
            staying.pop(key, None)
            yield key


def _is_replaced(
    rule: Rule, others: list[Permit], members: Reach, group: Group, own: Senders
) -> bool:
    permit = rule.exact if isinstance(rule.exact, Permit) else None
    senders = _matched(own, rule.ports, permit.source if permit else None)
    if not permit or not permit.service:
        return covers(others, senders, members.addresses[group].within(rule.prefix))
    if permit.is_discovery:
        still = frozenset(port for port, spans in senders.items() if permit.prefix in spans)
        return repeats(others, permit._replace(ports=still))
    return serves(others, senders, members.services.within(permit.service))


def _matched(senders: Senders, ports: frozenset[str], source: Span | None) -> Senders:
    """Those that a rule with these matches serves."""
    named = {port: own for port, own in senders.items() if port in ports or not ports}
    if not source:
        return named
    inside = {port: tuple(filter(source.overlaps, own)) for port, own in named.items()}
    return {port: own for port, own in inside.items() if own}
