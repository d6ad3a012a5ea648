"""Infers a Fabric's settings from the rules that Railwright has already written to a switch.

A leaf whose tables are being replaced has some rules in each, so all tables are read together.
"""

from collections import defaultdict
from functools import cached_property

from railwright.configdb.config import OURS, Config, entries
from railwright.isolation.acl.allow_rules import Allow
from railwright.isolation.acl.deny_rules import Deny
from railwright.isolation.acl.parsing import read_rule
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.tables import bound_ports
from railwright.isolation.backend import EVERYWHERE
from railwright.isolation.names import AUDIT_OWNER, DROP_OWNER, TABLES
from railwright.isolation.prefixes import TenantPrefix
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.owners import tenant_of


class ExistingRules:
    def __init__(self, config: Config) -> None:
        self.ports = bound_ports(config)
        """The ports that Railwright's tables are bound to."""
        self.is_written_to = any(name.startswith(OURS) for rows in config.values() for name in rows)
        found = entries(config, "ACL_RULE")
        self._rules = [read_rule(key.name, rule) for key, rule in found if key.head in TABLES]
        exact = [rule.exact for rule in self._rules]
        self._permits = [rule for rule in exact if isinstance(rule, Permit)]
        self._drops = [rule for rule in exact if isinstance(rule, Deny)]
        self._allows = [rule for rule in exact if isinstance(rule, Allow)]

    @cached_property
    def protected(self) -> AddressSet:
        """The protected prefixes, including those of deny rules that someone has edited."""
        return AddressSet.of(
            rule.prefix
            for rule in self._rules
            if rule.owner in (DROP_OWNER, AUDIT_OWNER) and rule.prefix != EVERYWHERE
            if not isinstance(rule.exact, Deny) or rule.exact.layer == "protected"
        )

    @cached_property
    def denies_by_default(self) -> bool:
        return any(drop.layer == "final" and not drop.audit for drop in self._drops)

    @property
    def has_owners(self) -> bool:
        return bool(self._permits)

    @property
    def tenant_prefixes(self) -> set[TenantPrefix]:
        return {
            TenantPrefix(rule.owner, rule.prefix) for rule in self._rules if rule.is_tenant_prefix
        }

    @property
    def allowed(self) -> set[tuple[str, int | None]]:
        """The protocols and ports of `isolation.allow`."""
        return {rule.traffic for rule in self._allows if not rule.is_first_hop}

    @cached_property
    def bgp_ports(self) -> set[str]:
        return {rule.in_port for rule in self._allows if rule.in_port and not rule.source}

    @property
    def services(self) -> dict[str, list[Span]]:
        """The services of each tenant that has a port on this switch."""
        found = defaultdict(list)
        for permit in self._permits:
            if permit.service and not permit.is_discovery:
                found[tenant_of(permit.owner)].append(permit.service)
        return found
