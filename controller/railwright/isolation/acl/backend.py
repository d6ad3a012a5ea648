"""The ACL back end's implementation of `Backend`, which describes each function."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from railwright.compiler import markers
from railwright.compiler.acl import DESTINATION
from railwright.configdb.config import Config, Edits, Entry, Key, edited, lookup, whole
from railwright.configdb.limits import Gcu
from railwright.isolation.acl.allow_rules import FIRST_HOP_PRIORITY, Allow, allows, first_hop
from railwright.isolation.acl.deny_rules import Deny, deny_rules
from railwright.isolation.acl.entries import AnyRule, as_edits, is_named_for, placed
from railwright.isolation.acl.parsing import read_rule, references_in
from railwright.isolation.acl.permit_rules import TENANT_PRIORITY, VRF_PRIORITY, Permit, permits
from railwright.isolation.acl.state import AclLeaf
from railwright.isolation.acl.tables import (
    CURRENT,
    DEFINITIONS,
    Tables,
    bound_ports,
    compile_tables,
    ports_to_bind,
)
from railwright.isolation.backend import Reference, Setup, Withdrawn
from railwright.isolation.names import NO_TENANT, is_isolation_rule, isolation_rules, owner_in
from railwright.isolation.reach import Reach
from railwright.topology.addresses import AddressSet, Span, spans_in
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology

CONFIG_TABLES: tuple[str, ...] = ("ACL_TABLE_TYPE", "ACL_TABLE", "ACL_RULE")
new_leaf, isolated_ports, rules_for = AclLeaf, bound_ports, permits


def setup(topology: Topology, switch: str, config: Config) -> Setup:
    return Setup(compile_tables(topology, switch, config), bool(Tables.of(config).outgoing))


def invalid_entries(topology: Topology, switch: str, config: Config, gcu: Gcu) -> Edits:
    leaf = AclLeaf(switch)
    leaf.observe(config, {}, set(), is_settled=True)
    return leaf.repairs(topology, leaf.without_rules(), gcu)[1]


def is_setup(key: Key) -> bool:
    return key in DEFINITIONS


def render(
    topology: Topology, switch: str, config: Config, reaches: Iterable[Reach]
) -> tuple[Edits, int]:
    tables = compile_tables(topology, switch, config, for_reload=True)
    # A reload may replace the tables at once, but default deny still needs approval.
    is_upgrade = any(table.generation != CURRENT for table in Tables.of(config).outgoing)
    edits = tables | ({markers.COUNTING: markers.INERT} if is_upgrade else {})
    config = edited(config, edits)
    edits |= {key: None for key, _ in isolation_rules(config)}
    if not tables:
        return edits, 0
    is_counting = lookup(config, markers.COUNTING) is not None
    wanted = _wanted(topology, switch, bound_ports(config), reaches, is_counting=is_counting)
    return edits | as_edits(placed(wanted, Tables.of(config).current)), len(wanted)


def count(topology: Topology, switch: str, config: Config, reaches: Iterable[Reach]) -> int:
    ports = ports_to_bind(topology, switch, config)
    return len(_wanted(topology, switch, ports, reaches)) if ports else 0


def _wanted(
    topology: Topology,
    switch: str,
    bound: set[str],
    reaches: Iterable[Reach],
    *,
    is_counting: bool = False,
) -> list[AnyRule]:
    return [
        *{permit for reach in reaches for permit in permits(reach, switch)},
        *deny_rules(topology, switch, is_counting=is_counting),
        *first_hop(topology, switch, bound),
        *allows(topology),
    ]


def references(config: Config) -> Iterator[Reference]:
    return references_in((k.name, read_rule(k.name, rule)) for k, rule in isolation_rules(config))


def tenant_prefixes(config: Config) -> set[Span]:
    rules = (rule for _, rule in isolation_rules(config) if rule.get("PRIORITY") == TENANT_PRIORITY)
    return set(spans_in(str(rule.get("DST_IP") or rule.get("DST_IPV6")) for rule in rules))


def has_vrf_permits(config: Config) -> bool:
    return any(rule.get("PRIORITY") == VRF_PRIORITY for _, rule in isolation_rules(config))


def fixed_rules(topology: Topology, leaf: str) -> int:
    return len(deny_rules(topology, leaf)) + len(first_hop(topology, leaf)) + len(allows(topology))


def grows_with_jobs(rule: Entry) -> bool:
    has_destination = not rule.keys().isdisjoint(DESTINATION.values())
    return has_destination and whole(rule.get("PRIORITY")) != FIRST_HOP_PRIORITY


def withdrawn(
    removed: Iterable[tuple[str, Key, Entry]], remaining: Iterable[Config]
) -> dict[str, Withdrawn]:
    lost: dict[str, list[tuple[str, Permit]]] = {}
    for leaf, key, entry in removed:
        is_owners = is_isolation_rule(key) and owner_in(key.name) not in NO_TENANT
        if is_owners and (rule := read_rule(key.name, entry)).forwards:
            own = lost.setdefault(rule.owner, [])
            # Any other rule is someone's edit, and its repair must not wait for approval.
            if isinstance(rule.exact, Permit) and is_named_for(key.name, rule.exact):
                own.append((leaf, rule.exact))
    kept = defaultdict(list)
    for key, entry in (rule for config in remaining if lost for rule in isolation_rules(config)):
        permit = read_rule(key.name, entry).exact if owner_in(key.name) in lost else None
        if isinstance(permit, Permit):
            kept[permit.owner].append(permit.destination)
    return {owner: _withdrawn(own, AddressSet.of(kept[owner])) for owner, own in lost.items()}


def _withdrawn(lost: list[tuple[str, Permit]], kept: AddressSet) -> Withdrawn:
    # A tenant's prefix is no loss in itself: it stays for as long as any port that had it.
    named = [permit for _, permit in lost if not (permit.is_tenant_prefix or permit.in_vrf)]
    led_to = [*named, *(p for _, p in lost if p.service and not p.is_discovery)]
    return Withdrawn(
        {PortId(leaf, name) for leaf, permit in lost for name in permit.ports},
        {permit.prefix for permit in named},
        AddressSet.of(permit.destination for permit in led_to) - kept,
    )


def describe(key: Key, entry: Entry) -> str | None:
    rule = read_rule(key.name, entry).exact if is_isolation_rule(key) else None
    if rule is None:
        return None
    if isinstance(rule, Deny):
        action = "count" if rule.audit else "drop"
    else:
        action = "allow" if isinstance(rule, Allow) else "permit"
    destination = entry.get(DESTINATION[rule.version], f"any IPv{rule.version}")
    said = ("PRIORITY", "PACKET_ACTION", "IP_TYPE", "IN_PORTS", DESTINATION[rule.version])
    matches = "".join(f"  {field}={entry[field]}" for field in entry if field not in said)
    matches += "  within its VRF" if isinstance(rule, Permit) and rule.in_vrf else ""
    return f"{action} {entry.get('IN_PORTS', 'any')} -> {destination}{matches}"
