"""A switch's whole configuration, as it stands once everything has converged."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from railwright.common.errors import UserError
from railwright.compiler import markers, tuning
from railwright.compiler.device import METADATA, Device
from railwright.compiler.factory import factory_config, with_new_cards
from railwright.compiler.features import macsec, route_maps
from railwright.compiler.registry import compile_static
from railwright.configdb.config import Config, Edits, Entry, Key, edited, entries, lookup, merged
from railwright.configdb.invalid import takes_route_maps
from railwright.isolation.acl.allow_rules import allows, first_hop
from railwright.isolation.acl.deny_rules import drops
from railwright.isolation.acl.entries import FEWER_RULES, Exact, as_edits, placed
from railwright.isolation.acl.permit_rules import TENANT_PRIORITY, Permit, Reach
from railwright.isolation.acl.prefix_addresses import (
    INTERFACE,
    address_names,
    declared_addressing,
    subnet_in,
    without_tenant_addresses,
)
from railwright.isolation.acl.tables import TABLES, Tables, bound_ports, compile_tables
from railwright.topology.addresses import Span, spans_in
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.identity import ADDRESSED
from railwright.topology.topology import Topology


class Unrenderable(UserError):
    def __init__(self, subject: str, *problems: str) -> None:
        super().__init__(f"{subject} {'; '.join(problems)}")
        self.problems = problems


def render(
    topology: Topology, claims: Mapping[str, Claim], current: Mapping[str, Config] | None = None
) -> Iterator[tuple[str, Config]]:
    """Each switch's configuration: on top of its current one, or else from nothing."""
    return ((name, make()) for name, make in renderers(topology, claims, current or {}))


def renderers(
    topology: Topology, claims: Mapping[str, Claim], current: Mapping[str, Config]
) -> Iterator[tuple[str, Callable[[], Config]]]:
    """For a caller that goes on past a switch that is Unrenderable."""
    ports: dict[str, set[PortId]] = defaultdict(set)
    jobs: dict[str, dict[str, Claim]] = defaultdict(dict)
    for key, claim in claims.items():
        ports[claim.owner] |= claim.ports
        for port in claim.ports:
            jobs[port.switch][key] = claim
    permits: dict[str, set[Permit]] = defaultdict(set)
    for owner, owned in ports.items():
        hosts = (port for port in owned if port in topology.hosts)
        addressing = {port: declared_addressing(topology, owner, port) for port in hosts}
        reach = Reach(topology, owner, addressing, addressing)
        for leaf in reach.sources:
            permits[leaf] |= reach.permits(leaf)
    in_use = {permit.prefix for rules in permits.values() for permit in rules if permit.is_tenants}

    def rendered(name: str) -> Config:
        found = current.get(name)
        found = with_new_cards(topology, name, found) if found else factory_config(topology, name)
        found = edited(
            found, without_tenant_addresses(topology, name, found, _prefix_addresses(found))
        )
        _check_free(name, found, in_use)
        return _whole(topology, name, found, permits[name], jobs[name])

    return ((name, partial(rendered, name)) for name in topology.switches)


def _whole(
    topology: Topology,
    switch: str,
    found: Config,
    permits: set[Permit],
    jobs: Mapping[str, Claim],
) -> Config:
    found = edited(found, _without_route_maps(topology, switch, found))
    found = macsec.encrypted(Device(topology, switch, found))
    static = compile_static(topology, switch, found)
    if problems := [static.problem] if static.problem else static.unsupported:
        raise Unrenderable(f"{switch}:", *problems)
    # A reload may replace the tables at once, but the final drop still takes consent.
    config = edited(found, compile_tables(topology, switch, found, for_reload=True))
    config = edited(config, {markers.COUNTING: markers.INERT} if Tables.of(found).outgoing else {})
    for edits in static.features.values():
        config = edited(config, edits)
    modes: Entry = {
        field: value for needs in static.modes.values() for field, value in needs.items()
    }
    config = edited(config, merged(config, METADATA, modes) if modes else {})
    rules: Edits = {k: None for k, _ in entries(config, "ACL_RULE") if k.head in TABLES}
    if static.isolation:
        dropped = drops(topology, switch, is_counting=lookup(config, markers.COUNTING) is not None)
        wanted: list[Exact] = [
            *permits,
            *dropped,
            *first_hop(topology, switch, bound_ports(config)),
            *allows(topology),
        ]
        if len(wanted) > topology.rule_budget(switch):
            raise Unrenderable(
                switch,
                f"needs {len(wanted)} isolation rules, and its budget is "
                f"{topology.rule_budget(switch)}; {FEWER_RULES}",
            )
        rules |= as_edits(placed(wanted, Tables.of(config).current))
        rules |= _tenant_addresses(topology, switch, permits)
    # A file has no ledger, so a switch's own thresholds would be lost under a job's.
    is_ours = topology.fabric.spec.qos == "Managed"
    profiles = tuning.winning_profiles(topology.fabric.spec, static, jobs if is_ours else {})
    token: Edits = {} if markers.tokens(config) else {markers.token_key(1): markers.INERT}
    name = _name(topology, switch, config)
    return edited(config, rules | tuning.compile_tuning(static, config, profiles) | token | name)


def _without_route_maps(topology: Topology, switch: str, found: Config) -> Edits:
    is_refused = not takes_route_maps(topology.switches[switch].spec.sonic_version)
    edits = route_maps.unbound(topology, switch, found) if is_refused else {}
    return edits | route_maps.retired(topology, switch, edited(found, edits))


def _name(topology: Topology, switch: str, config: Config) -> Edits:
    """One that it has stays, to say whose it is and where its records are, unless it is a copy."""
    found = markers.names(config)
    if any(name.switch == switch or name.switch not in topology.switches for name in found):
        return {}
    return markers.naming(config, markers.SwitchName(topology.fabric.name, switch))


def _check_free(switch: str, found: Config, prefixes: set[Span]) -> None:
    for key, _ in entries(found, *ADDRESSED) if prefixes else ():
        if (span := subnet_in(key.name)) and (homes := [*filter(span.overlaps, prefixes)]):
            problem = f"{key} lies inside {min(homes)}, whose tenant could reach it"
            raise Unrenderable(f"{switch}:", f"{problem}; remove it, or choose another prefix")


def _prefix_addresses(found: Config) -> set[Span]:
    """The prefixes in which a switch may have tenants' addresses: those of its rules."""
    destinations = (
        str(rule.get("DST_IP") or rule.get("DST_IPV6"))
        for key, rule in entries(found, "ACL_RULE")
        if key.head in TABLES and rule.get("PRIORITY") == TENANT_PRIORITY
    )
    return set(spans_in(destinations))


def _tenant_addresses(topology: Topology, switch: str, permits: set[Permit]) -> Edits:
    return {
        Key(INTERFACE, name): {}
        for permit in permits
        for port in (permit.ports if permit.is_tenants else ())
        for name in address_names(topology, PortId(switch, port), permit.prefix)
    }
