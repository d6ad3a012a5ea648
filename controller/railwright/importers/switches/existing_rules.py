"""Infers a Fabric's settings from the rules that Railwright has already written to a switch.

A leaf whose tables are being replaced has some rules in each, so all tables are read together.
"""

from railwright.common.grouping import multimap
from railwright.configdb.config import OURS, Config, entries
from railwright.isolation.acl.allow_rules import Allow
from railwright.isolation.acl.deny_rules import Deny
from railwright.isolation.acl.parsing import read_rule
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.tables import bound_ports
from railwright.isolation.backend import EVERYWHERE
from railwright.isolation.names import AUDIT_OWNER, DROP_OWNER, TABLES
from railwright.isolation.prefixes import TenantPrefix
from railwright.topology.addresses import AddressSet
from railwright.topology.owners import tenant_of


class ExistingRules:
    def __init__(self, config: Config) -> None:
        self.ports = bound_ports(config)
        """The ports that Railwright's tables are bound to."""
        self.is_written_to = any(name.startswith(OURS) for rows in config.values() for name in rows)
        found = entries(config, "ACL_RULE")
        rules = [read_rule(key.name, rule) for key, rule in found if key.head in TABLES]
        permits = [rule.exact for rule in rules if isinstance(rule.exact, Permit)]
        denies = [rule.exact for rule in rules if isinstance(rule.exact, Deny)]
        allows = [rule.exact for rule in rules if isinstance(rule.exact, Allow)]

        self.protected = AddressSet.of(
            rule.prefix
            for rule in rules
            if rule.owner in (DROP_OWNER, AUDIT_OWNER) and rule.prefix != EVERYWHERE
            if not isinstance(rule.exact, Deny) or rule.exact.layer == "protected"
        )
        """The protected prefixes, including those of deny rules that someone has edited."""
        self.denies_by_default = any(rule.layer == "final" and not rule.audit for rule in denies)

        self.allowed = {rule.traffic for rule in allows if not rule.is_first_hop}
        """The protocols and ports of `isolation.allow`."""
        self.bgp_ports = {rule.in_port for rule in allows if rule.in_port and not rule.source}

        self.has_owners = bool(permits)
        self.vrf_owners = {port: p.owner for p in permits if p.in_vrf for port in p.ports}
        """The tenant of each port that Railwright has moved into a VRF."""
        of_tenants = (rule for rule in rules if rule.is_tenant_prefix)
        self.tenant_prefixes = {TenantPrefix(rule.owner, rule.prefix) for rule in of_tenants}
        self.services = multimap(
            (tenant_of(p.owner), p.service) for p in permits if p.service and not p.is_discovery
        )
        """The services of each tenant that has a port on this switch."""
