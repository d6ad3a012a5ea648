"""Ports, addresses and eBGP, in frrcfgd's tables.

SONiC's default routing daemon, bgpcfgd, cannot advertise routed host ports.
"""

from contextlib import suppress
from dataclasses import replace

from railwright.common.text import counted
from railwright.compiler.device import Device
from railwright.compiler.features import inband
from railwright.compiler.features.bgp_sessions import ANY_PATH, MOST_PATHS, session
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.bgp_policy import LINK_LOCAL
from railwright.configdb.config import Edits, Entry, Key, entries, items_of, merged
from railwright.topology.addresses import AddressSet, host_part, subnet
from railwright.topology.headroom import PORT_MTU
from railwright.topology.identity import routed_subnets
from railwright.topology.topology import Topology

MODE = {"frr_mgmt_framework_config": "true", "docker_routing_config_mode": "unified"}
MTU = str(PORT_MTU)
_NO_FIELDS: Entry = {}


def _check(device: Device) -> str:
    if device.fabric.underlay != "Managed":
        return ""
    return _lane_problem(device) or inband.why_not_routed(device)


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
    tables = ("BGP_NEIGHBOR", "BGP_NEIGHBOR_AF", "INTERFACE")
    edits: Edits = {key: None for key in added if key.table in tables}
    routed = _ports(device) | _addresses(device) | _router(device) | _neighbours(device)
    static = so_far.with_stage(UNDERLAY.stage, edits | inband.with_inband(device, routed))
    lacking = {field: value for field, value in MODE.items() if device.metadata.get(field) != value}
    return replace(static, startup_metadata=static.startup_metadata | {UNDERLAY.stage: lacking})


def _ports(device: Device) -> Edits:
    edits: Edits = {}
    for name in device.ports:
        fields: Entry = {"mtu": MTU, "speed": f"{device.speed(name)}000"}
        # Once a port is routed, shutting it is an engineer's decision, and it stays shut.
        if name not in device.found.get("INTERFACE", {}):
            fields["admin_status"] = "up"
        edits |= merged(device.found, Key("PORT", name), fields)
    return edits


def _addresses(device: Device) -> Edits:
    edits = device.cleared("INTERFACE")
    loopbacks = entries(device.found, "LOOPBACK_INTERFACE")
    edits |= {key: None for key, _ in loopbacks if key.head == "Loopback0"}
    interfaces = [("INTERFACE", port.name, port.addresses) for port in device.ports.values()]
    interfaces.append(("LOOPBACK_INTERFACE", "Loopback0", device.spec.loopbacks))
    for table, name, addresses in interfaces:
        if addresses:
            for key in (name, *(f"{name}|{address}" for address in addresses)):
                edits |= merged(device.found, Key(table, key), _NO_FIELDS)
    for name in sorted(link_local_ports(device.topology, device.name)):
        edits |= merged(device.found, Key("INTERFACE", name), {LINK_LOCAL: "enable"})
    for port in device.ports.values():
        # A host could fill the ASIC with link-local neighbours. Only `disable` clears them.
        own = Key("INTERFACE", port.name)
        if port.peer.node and not port.bgp and (edits.get(own) or {}).get(LINK_LOCAL) == "enable":
            edits |= merged(device.found, own, {LINK_LOCAL: "disable"})
    return edits


def link_local_ports(topology: Topology, switch: str) -> set[str]:
    """Returns the links with an IPv6 session, whose routes use the peer's link-local address.

    Only a route map could make FRR prefer the global address.
    """
    if topology.fabric.spec.underlay != "Managed":
        return set()
    links = topology.links_of(switch)
    return {port.name for port, _ in links if any(":" in address for address in port.addresses)}


def _router(device: Device) -> Edits:
    spec, found = device.spec, device.found
    router_id = next(host_part(a) for a in spec.loopbacks if subnet(a).version == 4)
    asn = str(spec.asn)
    router: Entry = {"local_asn": asn, "router_id": router_id, "load_balance_mp_relax": "true"}
    edits = merged(found, Key("BGP_GLOBALS", "default"), router) | ANY_PATH
    for version in sorted({subnet(address).version for address in spec.addresses}):
        family = Key("BGP_GLOBALS_AF", f"default|ipv{version}_unicast")
        edits |= merged(found, family, {"max_ebgp_paths": str(MOST_PATHS)})
        edits |= merged(found, Key("ROUTE_REDISTRIBUTE", f"default|connected|bgp|ipv{version}"), {})
    return edits


def _neighbours(device: Device) -> Edits:
    edits = _stale_neighbours(device)
    for port, far in device.topology.links_of(device.name):
        remote = {subnet(address): address for address in device.topology.ports[far].addresses}
        for address in port.addresses:
            edits |= session(device, address, far.switch, remote[subnet(address)], {})
    return edits


def _stale_neighbours(device: Device) -> Edits:
    """Removes sessions on the declared links that have old addresses or are in bgpcfgd's form."""
    if not ("BGP_NEIGHBOR" in device.found or "BGP_NEIGHBOR_AF" in device.found):
        return {}
    links = {name for name, port in device.ports.items() if port.peer.switch}
    routed = routed_subnets(device.found)
    declared = [subnet(address) for name in links for address in device.ports[name].addresses]
    subnets = AddressSet.of([*declared, *(span for name in links for span in routed[name])])
    edits: Edits = {}
    for key, _ in entries(device.found, "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"):
        with suppress(ValueError):  # An unnumbered peer, or another VRF's: not ours.
            if subnet(key.name.removeprefix("default|").partition("|")[0]) in subnets:
                edits[key] = None
    return edits


UNDERLAY = Feature(
    stage="underlay",
    compile=_compile,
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
