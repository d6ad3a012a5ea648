"""Moves sessions from the route map that earlier releases gave them to the AS-path filter."""

from collections.abc import Container

from railwright.compiler.features.bgp_sessions import ANY_PATH, FILTERS, PERMIT_ALL
from railwright.compiler.features.underlay import link_local_interfaces
from railwright.configdb.bgp_policy import FAMILIES, FILTER_LISTS, LINK_LOCAL, ROUTE_MAPS
from railwright.configdb.config import (
    Config,
    Edits,
    Key,
    edited,
    entries,
    items_of,
    lookup,
    merged,
    missing,
)
from railwright.configdb.interfaces import interface_key
from railwright.topology.addresses import host_part
from railwright.topology.topology import Topology

ROUTE_MAP = Key("ROUTE_MAP_SET", PERMIT_ALL)


def unbound(
    topology: Topology, switch: str, config: Config, only: Container[str] | None = None
) -> Edits:
    """Replaces the route map with the filter, for `only` these peers or else for all."""
    edits: Edits = {}
    for key, family in entries(config, FAMILIES, "BGP_PEER_GROUP_AF"):
        ours = {
            route_map: filter_list
            for route_map, filter_list in zip(ROUTE_MAPS, FILTER_LISTS, strict=True)
            if route_map in family
            # GCU empties a list before it removes it, and FRR then still has the map.
            if (items_of(family[route_map]) or items_of(family.get(filter_list))) == [PERMIT_ALL]
        }
        if ours and (only is None or key.name.rpartition("|")[0] in only):
            kept = {field: value for field, value in family.items() if field not in ours}
            edits[key] = {field: FILTERS[field] for field in ours.values()} | kept
    if not edits:
        return {}
    for key in map(interface_key, link_local_interfaces(topology, switch)):
        if lookup(config, key) is not None:
            edits |= merged(config, key, {LINK_LOCAL: "enable"})
    return missing(config, dict(sorted((edits | ANY_PATH).items())))


def retired(topology: Topology, switch: str, config: Config) -> Edits:
    """Moves the fabric's own sessions to the filter, and removes the map once it is unused."""
    if topology.fabric.spec.underlay != "Managed" or lookup(config, ROUTE_MAP) is None:
        return {}
    edits = unbound(topology, switch, config, _peers(topology, switch))
    after = edited(config, edits)
    routing = (table for table in after if table.startswith(("BGP_", "ROUTE_", "OSPF")))
    is_used = any(
        field not in FILTER_LISTS and PERMIT_ALL in items_of(value)
        for _, entry in entries(after, *routing)
        for field, value in entry.items()
    )
    parts = (key for key, _ in entries(config, "ROUTE_MAP") if key.head == PERMIT_ALL)
    return edits if is_used else edits | dict.fromkeys([*parts, ROUTE_MAP])


def _peers(topology: Topology, switch: str) -> set[str]:
    spec = topology.switches[switch].spec
    addresses = [a for _, far in topology.links_of(switch) for a in topology.ports[far].addresses]
    if spec.chassis:
        inband = topology.systems[spec.chassis.name].inband
        addresses += (address for own in inband.values() for address in own.values())
    return {f"default|{host_part(address)}" for address in addresses}
