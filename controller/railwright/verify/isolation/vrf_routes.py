"""Checks the routes that lead from one VRF to another.

A route out of a tenant's VRF may cover only services. A route into one may cover only addresses
that are that tenant's alone. So no chain of them leads from one tenant to another.
"""

from collections.abc import Iterator

from railwright.common.grouping import multimap
from railwright.configdb.config import items_of
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.cabling import PortId
from railwright.verify.findings import Finding
from railwright.verify.isolation.switch import CheckedSwitch, span_in
from railwright.verify.model.interfaces import DEFAULT_VRF
from railwright.verify.model.routes import StaticRoute

_APPLY = "run `railwright apply`, which adds it"


def crosses_vrfs(switch: CheckedSwitch, route: StaticRoute) -> bool:
    """Whether it leads into or out of a tenant's VRF, or from any VRF to a service."""
    if not (others := route.next_vrfs - {route.vrf}):
        return False
    serves = route.vrf not in switch.underlay and route.prefix in switch.declared.services
    return serves or any(map(switch.holder_of, (route.vrf, *others)))


def check_crossing(switch: CheckedSwitch, route: StaticRoute) -> Iterator[Finding]:
    reasons = (_why_leaks(switch, route, vrf) for vrf in sorted(route.next_vrfs))
    if why := next(filter(None, reasons), ""):
        remedy = "remove it, or narrow it to a prefix of isolation.services"
        remedy = remedy if switch.holder_of(route.vrf) else "remove it"
        ports = sorted(switch.hosts_behind(route))
        yield switch.finding("RouteLeak", route.key, f"{route.key} {why}", remedy, *ports)


def _why_leaks(switch: CheckedSwitch, route: StaticRoute, into: str) -> str:
    prefix, source, target = route.prefix, switch.holder_of(route.vrf), switch.holder_of(into)
    if target and into != route.vrf:
        if source:
            return f"leads from the VRF of {source} into {into}, the VRF of {target}"
        return _why_not_returned(switch, route, into, target)
    if prefix not in switch.declared.services:
        return f"leaks {prefix} out of {route.vrf}, and no service has all of it"
    if hosts := [*sorted(switch.hosts_behind(route)), *filter(switch.has_hosts_in, route.hops)]:
        return f"sends a service's traffic to a host, at {hosts[0]}"
    return ""


def _why_not_returned(switch: CheckedSwitch, route: StaticRoute, vrf: str, owner: str) -> str:
    """Checks a route that returns services' replies to a tenant's VRF."""
    prefix, placement = route.prefix, switch.allocations.placement
    ports = sorted(switch.hosts_behind(route))
    if wrong := [port for port in ports if switch.host_vrfs.get(port) != vrf]:
        return f"returns {prefix} to {wrong[0]}, which is not in {vrf}"
    if wrong := [p for p in ports if not any(s.holds(prefix) for s in switch.subnets_of(p))]:
        return f"returns {prefix} to {wrong[0]}, which does not have all of it"
    here = [PortId(switch.name, name) for name, own in switch.host_vrfs.items() if own == vrf]
    near = [port for port in here if port.name in ports or not ports]
    owned = [port for port in near if switch.allocations.owners.get(port) == owner]
    declared = (subnet(a) for port in near for a in switch.hosts[port.name].addresses)
    if any(own.holds(prefix) for own in declared):
        return ""
    if prefix not in placement.open_to(owner):
        return f"returns {prefix} to {owner}, whose ports do not have all of it"
    if prefix not in placement.answerable(owner, owned):
        return f"returns {prefix} to {owner}, but another tenant's port may have that address too"
    for other, reached in placement.by_address.items():
        if other != owner and reached.overlaps(prefix):
            return f"leads into {vrf} from the prefix of {other}, which has ports in no VRF"
    return ""


def check_imports(switch: CheckedSwitch) -> Iterator[Finding]:
    """Checks BGP's `import_vrf`, which copies every route that its route map passes."""
    placement = switch.allocations.placement
    for key, entry in switch.table("BGP_GLOBALS_AF").items():
        if "import_vrf" not in entry:
            continue
        cause, vrf, origin = f"BGP_GLOBALS_AF|{key}", key.partition("|")[0], entry["import_vrf"]
        importer, exporter = switch.holder_of(vrf), switch.holder_of(str(origin))
        passed = _passed_by(switch, str(entry.get("import_vrf_route_map")))
        only_serves = passed is not None and not passed - switch.declared.services
        remedy = "remove it"
        if importer and exporter:
            why = f"imports the routes of {origin}, so {importer} can reach {exporter}"
        elif exporter:
            if placement.unshared(exporter) == placement.open_to(exporter):
                continue
            why = f"imports the routes of {origin}, whose addresses another tenant has too"
        elif only_serves and vrf not in switch.underlay:
            continue
        elif importer:
            why = f"imports more than the services from {origin}, which has routes to other hosts"
            remedy = "set import_vrf_route_map to a map that matches only the services' prefixes"
        else:
            yield switch.unmodelled(cause, "it has import_vrf")
            continue
        yield switch.finding("RouteLeak", cause, f"{cause} {why}", remedy)


def _passed_by(switch: CheckedSwitch, route_map: str) -> AddressSet | None:
    """Returns the addresses that hold every route that a map may permit, or None for any."""
    clauses = [e for key, e in switch.table("ROUTE_MAP").items() if key.split("|")[0] == route_map]
    spans: list[Span] = []
    for clause in (clause for clause in clauses if clause.get("route_operation") != "deny"):
        names = items_of(clause.get("match_prefix_set") or clause.get("match_ipv6_prefix_set"))
        rows = [(k, e) for k, e in switch.table("PREFIX").items() if k.split("|")[0] in names]
        permits = [
            span_in(k.rpartition("|")[0].rpartition("|")[2])
            for k, e in rows
            if e.get("action") != "deny"
        ]
        if not rows or None in permits:
            return None
        spans += filter(None, permits)
    return AddressSet.of(spans) if clauses else None


def check_service_routes(switch: CheckedSwitch) -> Iterator[Finding]:
    """Checks that ports in VRFs have routes to their services and back. A site's are trusted."""
    if not (switch.host_vrfs and switch.is_managed and switch.declared.services):
        return
    crossing = (r for r in switch.static_routes if r.next_vrfs - {r.vrf} and not r.discards)
    routes = [route for route in crossing if route.vrf != DEFAULT_VRF or switch.hosts_behind(route)]
    by_vrfs = multimap(((r.vrf, into), r.prefix) for r in routes for into in r.next_vrfs)
    attached = (a for port in switch.ports.values() if port.peer.external for a in port.addresses)
    vacant = AddressSet.union(
        AddressSet((subnet(a),)) - _neighbours(a, subnet(a)) for a in attached
    )
    for vrf, names in multimap((vrf, name) for name, vrf in switch.host_vrfs.items()).items():
        owner, back = switch.holder_of(vrf), by_vrfs.get((DEFAULT_VRF, vrf), [])
        services = switch.topology.services_of(owner) if owner else AddressSet()
        unleaked = services - AddressSet.of(by_vrfs.get((vrf, DEFAULT_VRF), ())) - vacant
        returned = AddressSet.of(back)
        advertised = AddressSet.of(p for p in back if _is_advertised(switch, p))
        versions = {span.version for span in services.spans}
        for port in (PortId(switch.name, name) for name in names if services):
            if switch.allocations.owners.get(port) != owner:
                continue
            for hosts in _hosts_of(switch, port, versions):
                if lost := [span for span in unleaked.spans if span.version == hosts.version]:
                    cause, remedy = f"VRF|{vrf}", "apply the static configuration, which leaks it"
                    message = f"{vrf} has no route to its service at {lost[0]}"
                elif hosts not in returned:
                    cause, remedy = "STATIC_ROUTE", _APPLY
                    message = f"no route returns its services' replies to {hosts} in {vrf}"
                elif hosts not in advertised:
                    cause, remedy = "BGP_GLOBALS_AF_NETWORK", _APPLY
                    message = f"no network statement advertises the route back to {hosts} in {vrf}"
                else:
                    continue
                yield switch.finding("ServiceCut", cause, message, remedy, port.name)


def _is_advertised(switch: CheckedSwitch, prefix: Span) -> bool:
    family = f"ipv{prefix.version}"
    is_named = f"default|{family}_unicast|{prefix}" in switch.table("BGP_GLOBALS_AF_NETWORK")
    is_covered = f"default|static|bgp|{family}" in switch.table("ROUTE_REDISTRIBUTE")
    return is_named or is_covered or not switch.links


def _hosts_of(switch: CheckedSwitch, port: PortId, versions: set[int]) -> Iterator[Span]:
    """Yields the addresses that a port's hosts can have, in the subnets that services answer."""
    served = switch.allocations.placement.served_at(port)
    for address in switch.hosts[port.name].addresses:
        if (version := subnet(address).version) in versions:
            for span in sorted(span for span in served if span.version == version):
                yield from _neighbours(address, span).spans


def _neighbours(address: str, span: Span) -> AddressSet:
    """Returns the addresses that others can have in `span`, if the switch's is moved into it."""
    usable = Span(span.first + 1, span.last - 1) if span.size > 2 else span
    return AddressSet((usable,)) - AddressSet((subnet(host_part(address)).moved_into(span),))
