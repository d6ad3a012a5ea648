"""The routes by which services, in the default VRF, answer a host in its tenant's VRF.

Each is advertised by a `network` statement of its own. Redistributing static routes would also
advertise the site's.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from railwright.configdb.config import Config, Edits, Entry, Key, entries, lookup
from railwright.configdb.interfaces import ROUTED
from railwright.configdb.static_routes import (
    NETWORKS,
    RETURN_NETWORK,
    ROUTES,
    is_our_leak,
    is_sites_route,
    network_key,
    route_key,
    route_to_neighbours,
)

NO_INTERFACE = ""
"""Stands for the interface of a `network` statement that outlived its route and its address."""


def return_routes(config: Config, interface: str, vrf: str, addresses: Iterable[str]) -> Edits:
    """Returns the entries for a host interface in a VRF, given the switch's addresses on it.

    The site's own route or statement for a prefix stays. Its route gets no statement of ours.
    """
    edits: Edits = {}
    for address in addresses:
        prefix, route = route_to_neighbours(interface, vrf, address)
        if is_sites_route(config, key := route_key("default", prefix)):
            continue
        edits[key] = route
        if lookup(config, network_key(prefix)) in (None, RETURN_NETWORK):
            edits[network_key(prefix)] = RETURN_NETWORK
    return edits


def found_return_routes(config: Config) -> dict[str, Edits]:
    """Returns the entries that are present, by host interface or else under `NO_INTERFACE`."""
    found: dict[str, Edits] = defaultdict(dict)
    interfaces: dict[Key, str] = {}
    for key, route in entries(config, ROUTES):
        if key.head == "default" and "ifname" in route and is_our_leak(route):
            interface = interfaces[network_key(key.name.partition("|")[2])] = str(route["ifname"])
            found[interface][key] = route
    statements = [key for key, entry in entries(config, NETWORKS) if _is_ours(key, entry)]
    if not interfaces.keys() >= {*statements}:
        interfaces = dict(_interfaces_by_statement(config)) | interfaces
    for key in statements:
        found[interfaces.get(key, NO_INTERFACE)][key] = lookup(config, key)
    return dict(found)


def _is_ours(key: Key, statement: Entry) -> bool:
    return key.head == "default" and statement == RETURN_NETWORK


def _interfaces_by_statement(config: Config) -> Iterator[tuple[Key, str]]:
    for key, _ in entries(config, *ROUTED):
        interface, _bar, address = key.name.partition("|")
        with suppress(ValueError):  # The interface's own entry has no address.
            yield network_key(route_to_neighbours(interface, "", address)[0]), interface
