"""Checks that BGP's policy neither makes routes to hosts' addresses nor holds the true ones back.

Under a Managed underlay a filter that cannot be read fails. Under the site's own it is trusted.
"""

from collections.abc import Iterator

from railwright.configdb.bgp_policy import FILTER_LISTS, passes_any_path
from railwright.configdb.config import items_of, whole
from railwright.topology.addresses import Span, subnet
from railwright.verify.findings import Caveat, Finding
from railwright.verify.peers import fabric_peers
from railwright.verify.subject import Subject, span_in

_ROUTE_MAPS = ("route_map_in", "route_map_out", "route_map", "route_download_filter")
_FILTERS = ("prefix_list_in", "prefix_list_out", "max_prefix_limit")
_ORIGINS = ("BGP_GLOBALS_AF_NETWORK", "BGP_GLOBALS_AF_AGGREGATE_ADDR", "BGP_AGGREGATE_ADDRESS")
_UNSEEN = "FRR's own files hold its routing, and are trusted to lead no address astray"


def check_route_policy(subject: Subject) -> Iterator[Finding | Caveat]:
    is_managed = subject.topology.fabric.spec.underlay == "Managed"
    metadata = subject.table("DEVICE_METADATA").get("localhost", {})
    if "split" in metadata.get("docker_routing_config_mode", ""):
        yield subject.caveat(_UNSEEN)
    yield from _origins(subject)
    yield from _unadvertised(subject) if is_managed else ()
    for cause, what in _filters(subject):
        if is_managed:
            yield subject.unmodelled(cause, f"its {what} may hold back routes to hosts")
        else:
            yield subject.caveat("BGP's filters are trusted to pass the routes to hosts")


def _origins(subject: Subject) -> Iterator[Finding]:
    own = set[Span]().union(*subject.routed.values())
    for table in _ORIGINS:
        for key in subject.table(table):
            cause, prefix = f"{table}|{key}", span_in(key.rpartition("|")[2])
            if prefix is None:
                yield subject.unmodelled(cause, "its prefix is no address")
            elif subject.declared.outranks_a_port(prefix) and prefix not in own:
                message = f"{cause} announces {prefix}, and so takes it from its port"
                yield subject.finding("StaticRoute", cause, message, "remove it")


def _unadvertised(subject: Subject) -> Iterator[Finding | Caveat]:
    """Of each IP version that its links carry. reach.py names a leaf that advertises nothing."""
    carried = {span.version for span in subject.link_subnets.spans}
    used = {subnet(a).version for port in subject.hosts.values() for a in port.addresses}
    for version in sorted(used - carried) if carried else ():
        yield subject.caveat(
            f"no link has an IPv{version} address, so IPv{version} stays on the leaf"
        )
    keys = {v: f"default|connected|bgp|ipv{v}" for v in carried}
    lacking = {v for v, key in keys.items() if key not in subject.table("ROUTE_REDISTRIBUTE")}
    networks = {span_in(key.rpartition("|")[2]) for key in subject.table("BGP_GLOBALS_AF_NETWORK")}
    is_leaf = subject.topology.switches[subject.name].spec.role == "Leaf"
    if not lacking or (is_leaf and min(carried) in lacking and not networks):
        return
    for name in subject.ports.keys() - subject.links.keys():
        for span in subject.routed.get(name, set()) - networks:
            if span.version in lacking and (
                name in subject.hosts or span in subject.declared.attached
            ):
                message = f"BGP does not advertise {span}, so no other leaf reaches it"
                remedy = "apply the base, which redistributes connected routes"
                yield subject.finding("Unreachable", "ROUTE_REDISTRIBUTE", message, remedy, name)


def _filters(subject: Subject) -> Iterator[tuple[str, str]]:
    """Each entry on the way of a host's route that may not pass it, and by which field."""
    inside, passing = fabric_peers(subject), _passing_maps(subject)
    any_path = {n for n in subject.table("AS_PATH_SET") if passes_any_path(subject.config, n)}

    def is_inside(peer: str) -> bool:
        span = span_in(peer)
        return span in inside if span else not subject.ports_behind(peer).isdisjoint(subject.links)

    groups = {
        entry["peer_group_name"]
        for key, entry in subject.table("BGP_NEIGHBOR").items()
        if isinstance(entry.get("peer_group_name"), str) and is_inside(key.rpartition("|")[2])
    }
    for table, applies in (
        ("BGP_NEIGHBOR_AF", is_inside),
        ("BGP_PEER_GROUP_AF", groups.__contains__),
        ("ROUTE_REDISTRIBUTE", "connected".__eq__),
        ("BGP_GLOBALS_AF", bool),
    ):
        for key, entry in subject.table(table).items():
            fields = [f for f in _ROUTE_MAPS if f in entry and not {*items_of(entry[f])} <= passing]
            fields += (f for f in FILTER_LISTS if f in entry and str(entry[f]) not in any_path)
            fields += filter(entry.__contains__, _FILTERS)
            if fields and applies(key.partition("|")[2].partition("|")[0]):
                yield f"{table}|{key}", fields[0]
    for table in _ORIGINS:
        for key, entry in subject.table(table).items():
            prefix = span_in(key.rpartition("|")[2])
            if prefix and subject.has_hosts_in(prefix):
                fields = [f for f in ("summary_only", "summary-only") if entry.get(f) == "true"]
                fields += ["policy"] * ("policy" in entry and str(entry["policy"]) not in passing)
                yield from ((f"{table}|{key}", field) for field in fields)


def _passing_maps(subject: Subject) -> set[str]:
    """Those that reach a plain permit before anything that could deny a host's route."""
    decided: dict[str, bool] = {}
    rows = subject.table("ROUTE_MAP")
    for key in sorted(rows, key=lambda key: whole(key.rpartition("|")[2]) or 0):
        entry, name = rows[key], key.rpartition("|")[0]
        is_plain = not any(field.startswith("match_") for field in entry)
        interface = entry.get("match_interface")
        if interface and subject.ports_behind(str(interface)).isdisjoint(subject.ports):
            continue
        # A community can keep a route from being passed on, and an AS can have it refused.
        hinders = any(field.startswith(("call_", "set_community", "set_asn")) for field in entry)
        if entry.get("route_operation") != "permit" or hinders:
            decided.setdefault(name, False)
        elif is_plain:
            decided.setdefault(name, True)
    return {name for name, passes in decided.items() if passes}
