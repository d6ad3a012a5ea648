"""Reads the ACL rules that are found on a switch."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from railwright.compiler.acl import DESTINATION, SOURCE
from railwright.configdb.config import Edits, Entry, Key, items_of
from railwright.isolation.acl.allow_rules import possible_allows
from railwright.isolation.acl.deny_rules import Deny, possible_denies
from railwright.isolation.acl.entries import AnyRule, entry_of, generation_in, is_named_for
from railwright.isolation.acl.permit_rules import Permit, possible_permits
from railwright.isolation.acl.tables import CURRENT
from railwright.isolation.backend import EVERYWHERE, Reference
from railwright.isolation.names import ALLOW_OWNER, NO_TENANT, VERSION_OF, owner_in, table_in
from railwright.topology.addresses import Span, subnet


class Rule(NamedTuple):
    """A rule as its content shows it. Its name is not trusted, as anyone may have edited it."""

    owner: str
    forwards: bool
    """Whether it can let through RoCE that the deny rules would stop."""
    ports: frozenset[str]
    """Empty if it matches every port."""
    prefix: Span
    """Its destination or, for a service, its source, to which the answers go."""
    exact: AnyRule | None = None
    """The rule that it is, if its entry is exactly as Railwright writes that rule."""
    malformed: bool = False
    """Whether it makes the GCU refuse every patch, even one that removes it."""
    unread: bool = False
    is_tenant_prefix: bool = False
    """Whether Railwright wrote it for a tenant's prefix."""
    allows: bool = False
    """Whether it is an allow rule, which has no owner."""

    @property
    def in_vrf(self) -> bool:
        return isinstance(self.exact, Permit) and self.exact.in_vrf

    @property
    def denies(self) -> bool:
        """Whether it denies, or counts in a deny rule's place."""
        return not (self.forwards or self.allows)

    @property
    def filters(self) -> bool:
        """Whether it denies, or counts, what a permit would let pass."""
        return self.denies and not (isinstance(self.exact, Deny) and self.exact.is_guard)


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
    candidates: Iterator[AnyRule] = chain(
        possible_allows(version, source, destination, entry) if owner == ALLOW_OWNER else (),
        possible_permits(owner, ports, source, destination, entry) if ports else (),
        possible_denies(version, destination),
    )
    generation = generation_in(key) or CURRENT
    alike = (r for r in candidates if r.version == version and entry_of(r, generation) == entry)
    match exact := next(alike, None):
        case None:
            return Rule(owner, forwards, ports, destination or EVERYWHERE)
        case Permit():
            is_tenant_prefix = exact.is_tenant_prefix and is_named_for(key, exact)
            return Rule(owner, True, ports, exact.prefix, exact, is_tenant_prefix=is_tenant_prefix)
        case Deny():
            return Rule(owner, False, ports, exact.prefix, exact)
    return Rule(owner, False, ports, EVERYWHERE, exact, allows=True)


def unread_rule(key: str) -> Rule:
    """Returns a rule that is left only in STATE_DB. Its content is unknown: it may be anything."""
    owner = owner_in(key)
    forwards, allows = owner not in NO_TENANT, owner == ALLOW_OWNER
    return Rule(owner, forwards, frozenset(), EVERYWHERE, unread=True, allows=allows)


def removing(names: Iterable[str]) -> Edits:
    return {Key("ACL_RULE", name): None for name in names}


def references_in(rules: Iterable[tuple[str, Rule]]) -> Iterator[Reference]:
    for name, r in rules:
        if r.forwards:
            yield Reference(
                name, r.owner, r.ports, r.prefix, r.is_tenant_prefix, r.unread, r.in_vrf
            )
