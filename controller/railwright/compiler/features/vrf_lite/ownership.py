"""Finds VRF-lite's entries on a switch, even one that booted from `render` and saved no originals.

Templates may write the same tables, so the site's entries in a tenant's VRF are told apart.
"""

from collections.abc import Container, Iterator

from railwright.compiler.device import Device
from railwright.compiler.features.vrf_lite.links import PREFERRING_GLOBAL
from railwright.compiler.features.vrf_lite.services import ANCHOR_KEYS
from railwright.configdb.config import Config, Key, edited, entries, lookup
from railwright.configdb.interfaces import ROUTED, SUB_INTERFACES, parent_of
from railwright.configdb.static_routes import NETWORKS, RETURN_NETWORK, ROUTES, is_our_leak
from railwright.configdb.vrfs import ROUTERS, SESSIONS, VRFS, marked_vrfs, marker_key, vrf_of
from railwright.topology.addresses import host_part

_INSTANCE = (VRFS, ROUTERS, "BGP_GLOBALS_AF", "ROUTE_REDISTRIBUTE")
_SHARED_WITH_TEMPLATES = (VRFS, SUB_INTERFACES, ROUTES, NETWORKS)


def present(device: Device) -> set[Key]:
    """Returns the entries that go if they are not wanted. A VRF that the site also uses stays."""
    found, vrfs = device.found, marked_vrfs(device.found)
    if not vrfs:
        return set()
    own = {*_carrying(device, found, vrfs), *map(marker_key, vrfs)}
    others = [t for t in found if t in (*ROUTED, "LOOPBACK_INTERFACE", ROUTES) or "BGP_" in t]
    users = (key for key, _ in entries(found, *others) if key.table not in _INSTANCE)
    unused = vrfs - {vrf_of(found, key) for key in users if key not in own}
    own.update(key for key, _ in entries(found, *_INSTANCE) if key.head in unused)
    return own.union(k for k in (*ANCHOR_KEYS, *PREFERRING_GLOBAL) if lookup(found, k) is not None)


def saved_for_vrfs(device: Device) -> set[Key]:
    """Returns the saved entries that VRF-lite or a return route changed, and no template did."""
    found, originals = device.found, device.originals
    if not any(key.table in _SHARED_WITH_TEMPLATES for key in originals):
        return set()
    # No template writes a BGP instance, and a drain neither adds nor removes one.
    routers = (key for key in originals if key.table == ROUTERS)
    vrfs = {key.name for key in routers if None in (originals[key], lookup(found, key))}
    vrfs = (vrfs | marked_vrfs(found)) - {"default"}
    own = {*ANCHOR_KEYS, *(Key(VRFS, vrf) for vrf in vrfs)}
    for config in (found, edited(found, {**originals})):
        own.update(_carrying(device, config, vrfs))
        own.update(key for key, route in entries(config, ROUTES) if is_our_leak(route))
        own.update(key for key, entry in entries(config, NETWORKS) if entry == RETURN_NETWORK)
    return own


def _carrying(device: Device, config: Config, vrfs: Container[str]) -> Iterator[Key]:
    """Yields the sub-interfaces, sessions and routes that Railwright has put in these VRFs."""
    ports = device.ports.values()
    leads_to_switch = {name: bool(p.peer.switch) for p in ports for name in (p.name, p.link)}
    addresses = set[tuple[str, str]]()
    for key, _ in entries(config, SUB_INTERFACES):
        is_on_link = leads_to_switch.get(parent_of(key.head), key in device.originals)
        if is_on_link and (vrf := vrf_of(config, key)) in vrfs:
            addresses.add((vrf, host_part(key.name.partition("|")[2])))
            yield key
    for key, _ in entries(config, *SESSIONS):
        session = lookup(config, Key(SESSIONS[0], "|".join(key.name.split("|")[:2]))) or {}
        is_over_ours = (key.head, str(session.get("local_addr"))) in addresses
        if is_over_ours or (key.head in vrfs and key in device.originals):
            yield key
    yield from (k for k, route in entries(config, ROUTES) if k.head in vrfs and is_our_leak(route))
