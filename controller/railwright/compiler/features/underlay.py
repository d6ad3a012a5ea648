"""Ports, addresses and eBGP, in frrcfgd's tables.

SONiC's default routing daemon, bgpcfgd, cannot advertise routed host ports.
"""

from contextlib import suppress

from railwright.compiler.device import Device
from railwright.configdb.bgp_policy import FILTER_LISTS, LINK_LOCAL, ROUTE_MAPS
from railwright.configdb.config import Edits, Entry, Key, entries, lookup, merged
from railwright.topology.addresses import AddressSet, host_part, subnet
from railwright.topology.cabling import PortId
from railwright.topology.headroom import PORT_MTU
from railwright.topology.identity import routed_subnets
from railwright.topology.topology import Topology

MODE = {"frr_mgmt_framework_config": "true", "docker_routing_config_mode": "unified"}
MTU = str(PORT_MTU)
# FRR can be set to pass no eBGP route without a policy, and CONFIG_DB cannot switch that off.
# It is an AS-path filter, since 202505's updater refuses a neighbour's route maps.
PERMIT_ALL = "RW_PERMIT_ALL"
ANY_PATH: Edits = {
    Key("AS_PATH_SET", PERMIT_ALL): {"action": "permit", "as_path_set_member": [".*"]}
}
FILTERS: Entry = dict.fromkeys(FILTER_LISTS, PERMIT_ALL)
_NO_FIELDS: Entry = {}
MOST_PATHS = 256


def compile_underlay(device: Device) -> Edits:
    return _ports(device) | _addresses(device) | _router(device) | _neighbours(device)


def _ports(device: Device) -> Edits:
    edits: Edits = {}
    for name in device.ports:
        key = Key("PORT", name)
        fields: Entry = {"mtu": MTU, "speed": f"{device.speed(name)}000"}
        # Once a port is routed, shutting it is an engineer's decision, and it stays shut.
        if name not in device.found.get("INTERFACE", {}):
            fields["admin_status"] = "up"
        edits |= merged(device.found, key, fields)
    return edits


def _addresses(device: Device) -> Edits:
    edits = device.cleared("INTERFACE")
    edits |= {
        k: None for k, _ in entries(device.found, "LOOPBACK_INTERFACE") if k.head == "Loopback0"
    }
    interfaces = [("INTERFACE", port.name, port.addresses) for port in device.ports.values()]
    for table, name, addresses in [
        *interfaces,
        ("LOOPBACK_INTERFACE", "Loopback0", device.spec.loopbacks),
    ]:
        if addresses:
            for key in (name, *(f"{name}|{address}" for address in addresses)):
                edits |= merged(device.found, Key(table, key), _NO_FIELDS)
    for name in sorted(link_local_ports(device.topology, device.name)):
        edits |= merged(device.found, Key("INTERFACE", name), {LINK_LOCAL: "enable"})
    for port in device.ports.values():
        # A host could fill the ASIC with such neighbours. intfmgrd drops them only when told.
        own = Key("INTERFACE", port.name)
        if port.peer.node and not port.bgp and (edits.get(own) or {}).get(LINK_LOCAL) == "enable":
            edits |= merged(device.found, own, {LINK_LOCAL: "disable"})
    return edits


def link_local_ports(topology: Topology, switch: str) -> set[str]:
    """The links with an IPv6 session, whose routes FRR installs by the peer's link-local address.

    Only a route map could make it prefer the global one.
    """
    ports = (
        topology.switches[switch].spec.ports if topology.fabric.spec.underlay == "Managed" else ()
    )
    return {
        port.name
        for port in ports
        if any(":" in address for address in port.addresses)
        and topology.far_end(PortId(switch, port.name))
    }


def _router(device: Device) -> Edits:
    spec, found = device.spec, device.found
    router_id = next(host_part(a) for a in spec.loopbacks if subnet(a).version == 4)
    router: Entry = {
        "local_asn": str(spec.asn),
        "router_id": router_id,
        "load_balance_mp_relax": "true",
    }
    edits = merged(found, Key("BGP_GLOBALS", "default"), router) | ANY_PATH
    addresses = [*spec.loopbacks, *(a for port in spec.ports for a in port.addresses)]
    for version in sorted({subnet(address).version for address in addresses}):
        family = Key("BGP_GLOBALS_AF", f"default|ipv{version}_unicast")
        edits |= merged(found, family, {"max_ebgp_paths": str(MOST_PATHS)})
        edits |= merged(found, Key("ROUTE_REDISTRIBUTE", f"default|connected|bgp|ipv{version}"), {})
    return edits


def _neighbours(device: Device) -> Edits:
    edits = _stale_neighbours(device)
    topology = device.topology
    for name, port in device.ports.items():
        if far := topology.far_end(PortId(device.name, name)):
            remote = {subnet(address): address for address in topology.ports[far].addresses}
            for address in port.addresses:
                edits |= session(device, address, far.switch, remote[subnet(address)], {})
    return edits


def session(device: Device, local: str, switch: str, remote: str, extra: Entry) -> Edits:
    """A BGP neighbour, with `extra` fields for its address family."""
    key = f"default|{host_part(remote)}"
    neighbour: Entry = {
        "admin_status": "up",
        "asn": str(device.topology.switches[switch].spec.asn),
        "local_addr": host_part(local),
    }
    # A new name takes a new session, so one that is otherwise right keeps its peer's former name.
    found = lookup(device.found, Key("BGP_NEIGHBOR", key)) or {}
    is_same = all(found.get(field) == neighbour[field] for field in ("asn", "local_addr"))
    if not (is_same and str(found.get("name", switch)) not in device.topology.switches):
        neighbour["name"] = switch
    family = Key("BGP_NEIGHBOR_AF", f"{key}|ipv{subnet(local).version}_unicast")
    edits = merged(device.found, Key("BGP_NEIGHBOR", key), neighbour)
    # A site's own filter stays: replacing it could advertise what it holds back.
    kept = {f: v for f, v in (lookup(device.found, family) or {}).items() if f not in ROUTE_MAPS}
    return edits | {family: {**FILTERS, **kept, "admin_status": "up", **extra}}


def _stale_neighbours(device: Device) -> Edits:
    """Sessions over the declared links, at their old addresses or in bgpcfgd's form."""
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
