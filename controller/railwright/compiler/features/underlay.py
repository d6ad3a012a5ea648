"""Ports, their interfaces and addresses, and eBGP, in frrcfgd's tables.

SONiC's default routing daemon, bgpcfgd, cannot advertise routed host ports.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from railwright.common.text import counted
from railwright.compiler.device import Device
from railwright.compiler.features import attachments, inband
from railwright.compiler.features.bgp_sessions import (
    ANY_PATH,
    FILTERS,
    MOST_PATHS,
    sessions,
    unnumbered_sessions,
)
from railwright.compiler.recent import Recent
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.bgp_policy import LINK_LOCAL
from railwright.configdb.config import (
    NO_FIELDS,
    Edits,
    Entry,
    Key,
    entries,
    items_of,
    lookup,
    merged,
    shared_key,
)
from railwright.configdb.interfaces import attached_ports, interface_key, parent_of, ports_under
from railwright.topology.addresses import AddressSet, host_part, subnet
from railwright.topology.headroom import PORT_MTU
from railwright.topology.identity import routed_subnets
from railwright.topology.topology import Topology

MODE = {"frr_mgmt_framework_config": "true", "docker_routing_config_mode": "unified"}
MTU = str(PORT_MTU)
_recent_lanes, _recent_ports = Recent[str](), Recent[Edits]()


def _check(device: Device) -> str:
    if device.fabric.underlay != "Managed":
        return ""
    inputs = device.hardware, device.found.get("PORT")
    problem = _recent_lanes.get(inputs, lambda: _lane_problem(device))
    return problem or inband.why_not_routed(device) or attachments.why_overlapping(device)


def _lane_problem(device: Device) -> str:
    """Checks the lanes, since a broken-out port keeps its name but cannot keep its speed."""
    for port in (port for port in device.platform.ports if port.name in device.ports):
        found, speed = device.found["PORT"][port.name], device.speed(port.name)
        if found.get("speed") == f"{speed}000":
            continue
        if (lanes := len(items_of(found.get("lanes")))) not in (0, len(port.lanes)):
            return (
                f"{port.name} has {counted(lanes, 'lane')}, and {speed}G was meant for "
                f"{len(port.lanes)}; correct spec.breakout or the port's breakout"
            )
    return ""


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    if device.fabric.underlay != "Managed":
        return so_far
    # Start by removing what Railwright added. Whatever is still wanted overwrites that.
    added = (key for key, was in device.originals.items() if was is None)
    edits: Edits = dict.fromkeys(filter(_is_the_underlays, added))
    edits |= attachments.edits_for(device)
    routed = _ports(device) | _addresses(device) | _router(device) | _neighbours(device, edits)
    edits |= inband.with_inband(device, routed)
    edits |= attachments.unused_groups(device, edits)
    static = so_far.with_stage(UNDERLAY.stage, edits)
    lacking = {field: value for field, value in MODE.items() if device.metadata.get(field) != value}
    return replace(static, startup_metadata=static.startup_metadata | {UNDERLAY.stage: lacking})


def _is_the_underlays(key: Key) -> bool:
    is_session = key.table in ("BGP_NEIGHBOR", "BGP_NEIGHBOR_AF")
    return key.table == "INTERFACE" or (is_session and key.head == "default")


def _ports(device: Device) -> Edits:
    routed = attached_ports(device.found) & device.ports.keys()
    inputs = device.hardware, routed, device.found.get("PORT")
    return _recent_ports.get(inputs, lambda: _port_settings(device, routed))


def _port_settings(device: Device, routed: set[str]) -> Edits:
    edits: Edits = {}
    for name in device.ports:
        fields: Entry = {"mtu": MTU, "speed": f"{device.speed(name)}000"}
        # Once a port is in use, shutting it is an engineer's decision, and it stays shut.
        if name not in routed:
            fields["admin_status"] = "up"
        edits |= merged(device.found, Key("PORT", name), fields)
    return edits


def _addresses(device: Device) -> Edits:
    ports = {port.routed_by: port for port in device.ports.values()}
    loopbacks = entries(device.found, "LOOPBACK_INTERFACE")
    edits: Edits = {key: None for key, _ in loopbacks if key.head == "Loopback0"}
    for interface, port in ports.items():
        if port.addresses or port.unnumbered:
            key = shared_key(*interface_key(interface))
            edits |= _interface(device, key, port.addresses)
            if port.interface and parent_of(interface):
                edits[key] = attachments.sub_interface(interface, edits[key] or {})
    if own := device.spec.loopbacks:
        edits |= _interface(device, shared_key("LOOPBACK_INTERFACE", "Loopback0"), own)
    for name in sorted(link_local_interfaces(device.topology, device.name)):
        edits |= merged(device.found, interface_key(name), {LINK_LOCAL: "enable"})
    for key in [key for key, entry in edits.items() if entry and entry.get(LINK_LOCAL) == "enable"]:
        # A host could fill the ASIC with link-local neighbours. Only `disable` clears them.
        if (host := ports.get(key.name)) and host.peer.node and not host.bgp:
            edits |= merged(device.found, key, {LINK_LOCAL: "disable"})
    return edits


def _interface(device: Device, key: Key, addresses: list[str]) -> Edits:
    """Returns an interface's own entry, and one for each address."""
    found = device.found.get(key.table, {})
    edits: Edits = {key: found.get(key.name, NO_FIELDS)}
    for address in addresses:
        name = f"{key.name}|{address}"
        edits[Key(key.table, name)] = found.get(name, NO_FIELDS)
    return edits


def link_local_interfaces(topology: Topology, switch: str) -> set[str]:
    """Returns the links whose sessions' routes use the peer's link-local address.

    That includes any IPv6 session. Only a route map could make FRR prefer the global address.
    """
    if topology.fabric.spec.underlay != "Managed":
        return set()
    ports = [port for port, _ in topology.links_of(switch)]
    with_ipv6 = {port.routed_by for port in ports for address in port.addresses if ":" in address}
    return with_ipv6.union(port.routed_by for port in ports if port.unnumbered)


def _router(device: Device) -> Edits:
    spec, found = device.spec, device.found
    router_id = next(host_part(a) for a in spec.loopbacks if subnet(a).version == 4)
    asn = str(spec.asn)
    router: Entry = {"local_asn": asn, "router_id": router_id, "load_balance_mp_relax": "true"}
    edits = merged(found, Key("BGP_GLOBALS", "default"), router) | ANY_PATH
    versions = {6 if ":" in address else 4 for address in spec.addresses}
    for version in (4, 6) if any(port.unnumbered for port in spec.ports) else sorted(versions):
        family = Key("BGP_GLOBALS_AF", f"default|ipv{version}_unicast")
        edits |= merged(found, family, {"max_ebgp_paths": str(MOST_PATHS)})
        edits |= merged(found, Key("ROUTE_REDISTRIBUTE", f"default|connected|bgp|ipv{version}"), {})
    return edits


def _neighbours(device: Device, removed: Edits) -> Edits:
    links = device.topology.links_of(device.name)
    unnumbered = {port.routed_by: far.switch for port, far in links if port.unnumbered}
    wanted = sessions(device, _peers(device), {}) | unnumbered_sessions(device, unnumbered.items())
    return _stale_neighbours(device, wanted, removed) | wanted


def _peers(device: Device) -> Iterator[tuple[str, str, str]]:
    """Yields the two addresses in each subnet of each link, with the other switch."""
    for port, far in device.topology.links_of(device.name):
        remote = device.topology.ports[far].addresses
        if len(port.addresses) == len(remote) == 1:  # Validation has paired them.
            yield port.addresses[0], far.switch, remote[0]
        else:
            by_subnet = {subnet(address): address for address in remote}
            yield from ((own, far.switch, by_subnet[subnet(own)]) for own in port.addresses)


def _stale_neighbours(device: Device, wanted: Edits, removed: Edits) -> Edits:
    """Removes the declared links' sessions that have old addresses, or another form.

    The site may have an unnumbered session of its own beside a numbered link's.
    """
    found = [key for key, _ in entries(device.found, "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF")]
    if all(key in wanted for key in found):  # So all are on declared links.
        return dict.fromkeys(found)
    links = [port for port in device.ports.values() if port.peer.switch]
    names, routed = {port.name for port in links}, routed_subnets(device.found)
    under = ports_under(device.found).items()
    interfaces = names.union(
        n for n, ports in under if interface_key(n) in removed and not names.isdisjoint(ports)
    )
    declared = [subnet(address) for port in links for address in port.addresses]
    subnets = AddressSet.of([*declared, *(span for name in interfaces for span in routed[name])])
    numbered = {port.routed_by for port in links if not port.unnumbered}
    interfaces -= numbered - {_peer_in(key) for key in found if _is_our_session(device, key)}
    edits: Edits = {}
    for key in found:
        peer = _peer_in(key)
        with suppress(ValueError):  # Another interface's peer, or another VRF's: not ours.
            if peer in interfaces or subnet(peer) in subnets:
                edits[key] = None
    return edits


def _peer_in(session: Key) -> str:
    return session.name.removeprefix("default|").partition("|")[0]


def _is_our_session(device: Device, key: Key) -> bool:
    """The filter shows it on a switch that booted from `render`, and saved no originals."""
    return key in device.originals or FILTERS.items() <= (lookup(device.found, key) or {}).items()


UNDERLAY = Feature(
    stage="underlay",
    compile=_compile,
    can_refuse=False,
    check=_check,
    tables=(
        *("BGP_DEVICE_GLOBAL", "BGP_GLOBALS", "BGP_GLOBALS_AF", "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"),
        *("DEVICE_METADATA", "INTERFACE", "LOOPBACK_INTERFACE", "PORT", "ROUTE_REDISTRIBUTE"),
        inband.TABLE,
    ),
    setting="spec.underlay and draining",
    fabric_fields=("underlay",),
    switch_fields=("asn", "loopbacks"),
)
