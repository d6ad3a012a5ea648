"""Checks that no static route or neighbour diverts an address from its port, or to a host."""

from collections.abc import Iterator

from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, Span
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.switch import CheckedSwitch, span_in
from railwright.verify.isolation.vrf_routes import check_crossing, crosses_vrfs
from railwright.verify.model.routes import StaticRoute
from railwright.verify.model.traffic import addresses

_DEFAULTS = (IPV4_SPACE, IPV6_SPACE)
_SERVICE_HOPS = addresses("192.0.0.252/31", "100::fc/127")
"""The next hops of VRF-lite's routes to services. `vrf_links.py` checks who advertises them."""


def check_static_routes(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    parsed = {route.key: route for route in switch.static_routes}
    for key in (f"STATIC_ROUTE|{name}" for name in switch.table("STATIC_ROUTE")):
        if not (route := parsed.get(key)):
            yield switch.unmodelled(key, "its prefix or a next hop is not an address")
        elif crosses_vrfs(switch, route):
            yield from check_crossing(switch, route)
        else:
            yield from filter(None, [_route(switch, route)])
    for key in switch.table("NEIGH"):
        yield _neighbour(switch, f"NEIGH|{key}")


def _route(switch: CheckedSwitch, route: StaticRoute) -> Finding | Caveat | None:
    declared, (cause, _, prefix, hops, interfaces, _, discards) = switch.declared, route
    ports = {port for name in interfaces for port in switch.ports_behind(name)}
    if hosts := [*sorted(ports & switch.hosts.keys()), *filter(switch.has_hosts_in, hops)]:
        message = f"{cause} sends {prefix} to a host, at {hosts[0]}"
        return switch.finding("StaticRoute", cause, message, "remove it")
    is_underlay = not discards and _is_underlay(switch, prefix, hops, ports)
    if (declared.outranks_a_port(prefix) or prefix in switch.link_subnets) and not is_underlay:
        message = f"{cause} takes {prefix} from the port that has it"
        return switch.finding("StaticRoute", cause, message, "remove it")
    if prefix in _SERVICE_HOPS and switch.is_managed and switch.allocations.placement.vrfs.holders:
        return None
    is_attached = any(map(prefix.overlaps, declared.attached))
    if discards and prefix in declared.services and not is_attached:
        return switch.finding("ServiceCut", cause, f"{cause} discards a service", "remove it")
    what = "a default route" if prefix in _DEFAULTS else f"a static route to {prefix}"
    return switch.caveat(f"{what} leads to no host port, and is not followed further")


def _is_underlay(switch: CheckedSwitch, prefix: Span, hops: list[Span], ports: set[str]) -> bool:
    """Whether the route is part of an External underlay: a remote subnet, sent over links."""
    if switch.is_managed:
        return False
    links = switch.all_link_subnets
    is_local = any(prefix.overlaps(span) for own in switch.routed.values() for span in own)
    return not is_local and ports <= switch.links.keys() and all(hop in links for hop in hops)


def _neighbour(switch: CheckedSwitch, cause: str) -> Finding | Caveat:
    """Checks a static neighbour, which acts as a host route to a MAC that cannot be verified."""
    _, interface, *rest = cause.split("|")
    ports, address = switch.ports_behind(interface), span_in("|".join(rest))
    inside = sorted(ports & (switch.hosts.keys() | switch.links.keys()))
    is_taken = address and (switch.has_hosts_in(address) or address in switch.declared.services)
    if inside or is_taken or not address:
        message = f"{cause} pins an address to a port and a MAC address, whoever has them"
        return switch.finding("StaticNeighbour", cause, message, "remove it", *inside)
    return switch.caveat(f"a neighbour on {interface} has a pinned MAC address")
