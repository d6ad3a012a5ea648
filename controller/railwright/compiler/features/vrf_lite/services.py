"""The routes by which a leaf leaks a tenant's traffic to its services, in the default VRF.

An ASIC cannot look a packet up in a second VRF, so the leaf sends it to a spine untagged, and the
spine looks it up in the default VRF. The route's next hop is an anchor: an address that exists only
as a BGP route, so that the next hop follows BGP. An address of the service itself cannot serve. FRR
does not resolve it through a prefix that equals the route's, and resolves it through the management
port's default route if nothing else covers it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from railwright.api.switch import Port
from railwright.compiler.device import Device
from railwright.configdb.config import NO_FIELDS, Edits, Entry, entries
from railwright.configdb.interfaces import ROUTED
from railwright.configdb.static_routes import (
    is_sites_route,
    leak_into,
    network_key,
    route_key,
    route_to_neighbours,
)
from railwright.configdb.vrfs import vrf_of
from railwright.topology.addresses import AddressSet, Span, host_part, spans_in, subnet
from railwright.topology.owners import owner_for
from railwright.topology.topology import Topology


class _Anchors(NamedTuple):
    any_spine: str
    """Advertised by every switch above the leaves."""
    any_exit: str
    """Advertised by every switch with an external peer. With none, `any_spine` covers it."""


_ANCHORS = {
    4: _Anchors("192.0.0.252/31", "192.0.0.253/32"),  # In a block that is never routed.
    6: _Anchors("100::fc/127", "100::fd/128"),  # In the discard-only block.
}
ANCHOR_KEYS = [
    key
    for anchors in _ANCHORS.values()
    for prefix in anchors
    for key in (route_key("default", prefix), network_key(prefix))
]


def service_prefixes(topology: Topology, owner: str) -> list[Span]:
    """They are as declared, since merging them would replace a route when a service is added."""
    return [
        subnet(prefix)
        for service in topology.fabric.spec.isolation.services
        if service.tenants is None or owner in map(owner_for, service.tenants)
        for prefix in service.prefixes
    ]


def has_spine(topology: Topology, switch: str) -> bool:
    far_ends = (far for _, far in topology.links_of(switch))
    return any(topology.switches[far.switch].spec.role != "Leaf" for far in far_ends)


def anchors(device: Device, version: int) -> Edits:
    """Returns the anchors that the switch advertises."""
    routes: dict[str, Entry] = {}
    if device.spec.role != "Leaf":
        routes[_ANCHORS[version].any_spine] = {"blackhole": "true"}
    if exits := dict.fromkeys(port.routed_by for port in _exits(device, version)):
        routes[_ANCHORS[version].any_exit] = {"ifname": ",".join(exits)}  # Gone if all are down.
    edits: Edits = {route_key("default", prefix): route for prefix, route in routes.items()}
    return edits | dict.fromkeys(map(network_key, routes), NO_FIELDS)


def leaks(device: Device, vrf: str, prefixes: Iterable[Span]) -> Edits:
    """Returns a leaf's routes from a tenant's VRF to its services. The site's own stay."""
    is_alone = not has_spine(device.topology, device.name)
    edits: Edits = {}
    for prefix in prefixes:
        routes = _on_this_leaf(device, prefix) if is_alone else _by_spines(device, prefix)
        edits |= {route_key(vrf, str(span)): route for span, route in routes}
    return {key: route for key, route in edits.items() if not is_sites_route(device.found, key)}


def _exits(device: Device, version: int) -> list[Port]:
    external = (port for port in device.ports.values() if port.peer.external)
    return [p for p in external if any(subnet(a).version == version for a in p.addresses)]


def _by_spines(device: Device, prefix: Span) -> Iterator[tuple[Span, Entry]]:
    any_spine, any_exit = _ANCHORS[prefix.version]
    anchor = any_spine if _exits(device, prefix.version) else any_exit
    yield prefix, leak_into("default", nexthop=host_part(anchor))


def _on_this_leaf(device: Device, prefix: Span) -> Iterator[tuple[Span, Entry]]:
    """Routes what is attached to its interface, and the rest as the default VRF routes it."""
    rest = AddressSet.of([prefix])
    for interface, address in _attached(device):
        neighbours, route = route_to_neighbours(interface, "default", address)
        yield from ((span, route) for span in AddressSet.of([subnet(neighbours)]).within(prefix))
        rest -= AddressSet.of([subnet(address)])
    for half in (half for part in rest.prefixes() for half in _halves(part)):
        middle = half.first + half.size // 2
        yield half, leak_into("default", nexthop=host_part(str(Span(middle, middle))))


def _attached(device: Device) -> Iterator[tuple[str, str]]:
    """Yields the interfaces and addresses that may lead to a service."""
    ports = device.ports.values()
    yield from ((p.routed_by, address) for p in ports if p.peer.external for address in p.addresses)
    declared = {port.routed_by for port in ports if port.addresses}
    for key, _ in entries(device.found, *ROUTED):
        interface, _bar, address = key.name.partition("|")
        if interface not in declared and any(spans_in([address])) and not vrf_of(device.found, key):
            yield interface, address


def _halves(prefix: Span) -> list[Span]:
    """Splits a prefix, so that a next hop in it can resolve through a route to the whole."""
    middle = prefix.first + prefix.size // 2
    return [Span(prefix.first, middle - 1), Span(middle, prefix.last)][prefix.size == 1 :]
