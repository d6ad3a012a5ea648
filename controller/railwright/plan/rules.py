"""Rules as found on a switch, and which of them can go without cutting anyone off."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from railwright.compiler.allowed import ALLOW_OWNER, read_allow
from railwright.compiler.isolation import (
    FAMILIES,
    NO_TENANT,
    TENANT_PRIORITY,
    Drop,
    Exact,
    Permit,
    Reach,
    is_named_for,
    owner_in,
)
from railwright.configdb.config import Entry, items_of
from railwright.fabric.addresses import IPV4_SPACE, IPV6_SPACE, AddressSet, Span, subnet

EVERYWHERE = Span(IPV4_SPACE.first, IPV6_SPACE.last)


class Rule(NamedTuple):
    """Read from its content, since anyone may have edited it since it was named."""

    owner: str
    forwards: bool
    """Whether it can let through RoCE that the drops would stop."""
    ports: frozenset[str]
    """Empty where it matches every port."""
    prefix: Span
    exact: Exact | None = None
    """What the compiler would call it, if it is just as the compiler writes it."""
    malformed: bool = False
    """It serves no one, and the updater refuses any patch that leaves it there."""
    unread: bool = False
    is_tenants: bool = False
    """Whether Railwright wrote it for a tenant's prefix."""
    allows: bool = False
    """Whether it is one of `isolation.allow`, which is no owner's and mentions no port."""

    @property
    def guards(self) -> bool:
        return not (self.forwards or self.allows)


def read_rule(key: str, entry: Entry) -> Rule:
    owner = owner_in(key)
    forwards = entry.get("PACKET_ACTION") != "DROP"
    ports = frozenset(items_of(entry.get("IN_PORTS")))
    version, family = next(f for f in FAMILIES.items() if key.partition("|")[0] == f[1].table)
    if owner == ALLOW_OWNER and (allow := read_allow(version, entry)):
        return Rule(owner, False, ports, EVERYWHERE, allow, allows=True)
    try:
        prefix = subnet(str(entry.get(family.match)))
    except ValueError:
        return Rule(owner, forwards, ports, EVERYWHERE, malformed=family.match in entry)
    if (
        forwards
        and entry == (audit := Drop(prefix, audit=True)).entry()
        and FAMILIES[prefix.version] == family
    ):
        return Rule(owner, False, ports, prefix, audit)
    is_tenants = forwards and entry.get("PRIORITY") == TENANT_PRIORITY
    meant = Permit(owner, ports, prefix, is_tenants) if forwards else Drop(prefix)
    is_exact = meant.entry() == entry and FAMILIES[prefix.version] == family
    is_tenants = is_tenants and is_exact and is_named_for(key, meant)
    return Rule(owner, forwards, ports, prefix, meant if is_exact else None, is_tenants=is_tenants)


def unread_rule(key: str) -> Rule:
    """A rule that only STATE_DB still has, which gives its name alone: it may permit anything."""
    owner = owner_in(key)
    forwards, allows = owner not in NO_TENANT, owner == ALLOW_OWNER
    return Rule(owner, forwards, frozenset(), EVERYWHERE, unread=True, allows=allows)


def covers(permits: Iterable[Permit], sources: Collection[str], wanted: Iterable[Span]) -> bool:
    """Whether every one of these ports is permitted to all of these addresses."""
    prefixes = defaultdict(list)
    for permit in permits:
        prefixes[permit.ports].append(permit.prefix)
    wanted = list(wanted)
    # Ports that sit in the same rules have the same answer.
    for alike in {frozenset(ports for ports in prefixes if port in ports) for port in sources}:
        reached = AddressSet.of(prefix for ports in alike for prefix in prefixes[ports])
        if not all(span in reached for span in wanted):
            return False
    return True


def removable(
    stale: Mapping[str, Rule], active: Mapping[str, Permit], members: Reach, leaf: str
) -> Iterator[str]:
    """The stale rules of one owner whose surviving pairs are covered by Active ones that stay.

    A stale rule may cover another, or an owner that never stops changing would never shed any.
    Those that mention a port that has left go first, since someone may be waiting for it.
    """
    staying = dict(active)
    groups = members.sources.get(leaf, {})
    names = frozenset().union(*groups.values())

    def is_harmless(rule: Rule) -> bool:
        return rule.ports <= names and any(rule.prefix in a for a in members.addresses.values())

    for key, rule in sorted(stale.items(), key=lambda item: (is_harmless(item[1]), item[0])):
        others = [p for k, p in staying.items() if k != key and p.prefix.overlaps(rule.prefix)]
        if all(
            covers(
                others, ports & (rule.ports or ports), members.addresses[group].within(rule.prefix)
            )
            for group, ports in groups.items()
        ):
            staying.pop(key, None)
            yield key
