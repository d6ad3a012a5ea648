"""Checks that BGP policy neither originates routes to hosts' addresses nor filters real ones.

A filter that is not modelled fails under a Managed underlay, and is trusted under an External one.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from railwright.configdb.bgp_policy import FILTER_LISTS, passes_any_path
from railwright.configdb.config import Entry, items_of, whole
from railwright.topology.addresses import Span, subnet
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.peers import fabric_peers
from railwright.verify.isolation.switch import CheckedSwitch, span_in

_ROUTE_MAPS = ("route_map_in", "route_map_out", "route_map", "route_download_filter")
_FILTERS = ("prefix_list_in", "prefix_list_out", "max_prefix_limit")
_ORIGINS = ("BGP_GLOBALS_AF_NETWORK", "BGP_GLOBALS_AF_AGGREGATE_ADDR", "BGP_AGGREGATE_ADDRESS")
_REDISTRIBUTE = "apply the static configuration, which redistributes connected routes"
_UNSEEN = "FRR's own files hold its routing, and are trusted not to misroute any address"


def check_route_policy(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    metadata = switch.table("DEVICE_METADATA").get("localhost", {})
    if "split" in metadata.get("docker_routing_config_mode", ""):
        yield switch.caveat(_UNSEEN)
    yield from _origins(switch)
    yield from _unadvertised(switch) if switch.is_managed else ()
    for cause, what in _filters(switch):
        if switch.is_managed:
            yield switch.unmodelled(cause, f"its {what} may filter routes to hosts")
        else:
            yield switch.caveat("BGP's filters are trusted to pass the routes to hosts")


def _origins(switch: CheckedSwitch) -> Iterator[Finding]:
    # `vrf_routes.py` checks where these lead.
    returned = {
        r.prefix for r in switch.static_routes if any(map(switch.holder_of, r.next_vrfs - {r.vrf}))
    }
    for table in _ORIGINS:
        for key in switch.table(table):
            cause, prefix = f"{table}|{key}", span_in(key.rpartition("|")[2])
            if prefix is None:
                yield switch.unmodelled(cause, "its prefix is not an address")
            elif prefix in returned:
                continue
            elif switch.declared.outranks_a_port(prefix) and not _is_routed(switch, prefix):
                message = f"{cause} announces {prefix}, and so takes it from its port"
                yield switch.finding("StaticRoute", cause, message, "remove it")


def _is_routed(switch: CheckedSwitch, prefix: Span) -> bool:
    return any(prefix in own for own in switch.routed.values())


def _unadvertised(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    """Checks each IP version on the links. `reach.py` reports a leaf that advertises nothing."""
    carried = {span.version for span in switch.link_subnets.spans}
    used = {subnet(a).version for port in switch.hosts.values() for a in port.addresses}
    if any(port.unnumbered for port in switch.links.values()):
        carried |= switch.declared.versions
    for version in sorted(used - carried) if carried else ():
        family = f"IPv{version}"
        yield switch.caveat(f"no link has an {family} address, so {family} stays on the leaf")
    for name, vrf in switch.host_vrfs.items():
        for version in {span.version for span in switch.subnets_of(name)} & carried:
            if f"{vrf}|connected|bgp|ipv{version}" not in switch.table("ROUTE_REDISTRIBUTE"):
                message = f"BGP does not advertise the IPv{version} hosts of {vrf} to other leaves"
                yield switch.finding("Unreachable", f"VRF|{vrf}", message, _REDISTRIBUTE, name)
    keys = {v: f"default|connected|bgp|ipv{v}" for v in carried}
    lacking = {v for v, key in keys.items() if key not in switch.table("ROUTE_REDISTRIBUTE")}
    networks = {span_in(key.rpartition("|")[2]) for key in switch.table("BGP_GLOBALS_AF_NETWORK")}
    is_leaf = switch.topology.switches[switch.name].spec.role == "Leaf"
    if not lacking or (is_leaf and min(carried) in lacking and not networks):
        return
    for name in switch.ports.keys() - switch.links.keys() - switch.host_vrfs.keys():
        for span in {*switch.subnets_of(name)} - networks:
            is_needed = name in switch.hosts or span in switch.declared.attached
            if span.version in lacking and is_needed:
                message = f"BGP does not advertise {span}, so no other leaf reaches it"
                yield switch.finding(
                    "Unreachable", "ROUTE_REDISTRIBUTE", message, _REDISTRIBUTE, name
                )


def _filters(switch: CheckedSwitch) -> Iterator[tuple[str, str]]:
    """Yields each entry that may filter a route to a host, with the field responsible."""
    inside, passing = fabric_peers(switch), _passing_maps(switch)
    any_path = {n for n in switch.table("AS_PATH_SET") if passes_any_path(switch.config, n)}

    def is_inside(peer: str) -> bool:
        span = span_in(peer)
        return span in inside if span else not switch.ports_behind(peer).isdisjoint(switch.links)

    def filtering_fields(entry: Entry) -> list[str]:
        fields = [f for f in _ROUTE_MAPS if f in entry and not {*items_of(entry[f])} <= passing]
        fields += (f for f in FILTER_LISTS if f in entry and str(entry[f]) not in any_path)
        return [*fields, *filter(entry.__contains__, _FILTERS)]

    groups = {
        entry["peer_group_name"]
        for key, entry in switch.table("BGP_NEIGHBOR").items()
        if isinstance(entry.get("peer_group_name"), str) and is_inside(key.rpartition("|")[2])
    }
    for table, applies in (
        ("BGP_NEIGHBOR_AF", is_inside),
        ("BGP_PEER_GROUP_AF", groups.__contains__),
        ("ROUTE_REDISTRIBUTE", "connected".__eq__),
        ("BGP_GLOBALS_AF", bool),
    ):
        # Most sessions have the same policy.
        for entry, run in groupby(switch.table(table).items(), itemgetter(1)):
            for key, _ in run if (fields := filtering_fields(entry)) else ():
                if applies(key.partition("|")[2].partition("|")[0]):
                    yield f"{table}|{key}", fields[0]
    for table in _ORIGINS:
        for key, entry in switch.table(table).items():
            prefix = span_in(key.rpartition("|")[2])
            if prefix and switch.has_hosts_in(prefix):
                fields = [f for f in ("summary_only", "summary-only") if entry.get(f) == "true"]
                fields += ["policy"] * ("policy" in entry and str(entry["policy"]) not in passing)
                yield from ((f"{table}|{key}", field) for field in fields)


def _passing_maps(switch: CheckedSwitch) -> set[str]:
    """Returns the route maps that reach an unconditional permit before any possible deny."""
    decided: dict[str, bool] = {}
    rows = switch.table("ROUTE_MAP")
    for key in sorted(rows, key=lambda key: whole(key.rpartition("|")[2]) or 0):
        entry, name = rows[key], key.rpartition("|")[0]
        is_plain = not any(field.startswith("match_") for field in entry)
        interface = entry.get("match_interface")
        if interface and switch.ports_behind(str(interface)).isdisjoint(switch.ports):
            continue
        # A community can stop a route being advertised, and a prepended AS can get it rejected.
        hinders = any(field.startswith(("call_", "set_community", "set_asn")) for field in entry)
        if entry.get("route_operation") != "permit" or hinders:
            decided.setdefault(name, False)
        elif is_plain:
            decided.setdefault(name, True)
    return {name for name, passes in decided.items() if passes}
