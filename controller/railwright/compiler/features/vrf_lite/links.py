"""One tenant's VRF on one switch, with a sub-interface and BGP sessions on each link.

Each VRF reuses the link's own addresses, since SONiC checks for overlaps only within a VRF.
"""

from typing import NamedTuple

from railwright.compiler.device import Device
from railwright.compiler.features.attachments import sub_interface
from railwright.compiler.features.bgp_sessions import MOST_PATHS, sessions
from railwright.configdb.config import NO_FIELDS, OURS, Edits, Entry, Key, lookup, merged
from railwright.configdb.interfaces import VRF_NAME, interface_key
from railwright.configdb.vrfs import MARKER, ROUTERS, VRFS, marker_key, sub_interface_name
from railwright.topology.addresses import host_part, subnet
from railwright.topology.vrfs import TenantVrf, asn_in

PREFER_GLOBAL = f"{OURS}PREFER_GLOBAL"
PREFERRING_GLOBAL: Edits = {
    Key("ROUTE_MAP_SET", PREFER_GLOBAL): NO_FIELDS,
    Key("ROUTE_MAP", f"{PREFER_GLOBAL}|10"): {
        "route_operation": "permit",
        "set_ipv6_next_hop_prefer_global": "true",
    },
}
"""FRR prefers a link-local next hop, and SONiC ignores those on a sub-interface."""
_OF_FAMILY: dict[int, Entry] = {4: {}, 6: {"route_map_in": [PREFER_GLOBAL]}}


class Peering(NamedTuple):
    link: str
    version: int
    local: str
    switch: str
    remote: str


def host_versions(device: Device) -> list[int]:
    return sorted({span.version for span in device.topology.protected.spans})


def peerings_of(device: Device) -> list[Peering]:
    """Returns each link's pairs of addresses, in the IP versions that hosts have."""
    versions, found = host_versions(device), dict[Peering, None]()
    for port, far in device.topology.links_of(device.name):
        remotes = {subnet(address): address for address in device.topology.ports[far].addresses}
        for local in port.addresses:
            if (span := subnet(local)).version in versions:
                found[Peering(port.link, span.version, local, far.switch, remotes[span])] = None
    return [*found]


def vrf_entries(device: Device, vrf: TenantVrf, peerings: list[Peering]) -> Edits:
    edits: Edits = {marker_key(vrf.name): MARKER} | merged(device.found, Key(VRFS, vrf.name), {})
    edits |= _router(device, vrf.name)
    for peering in peerings:
        name = sub_interface_name(peering.link, vrf.vlan or 0)
        found = lookup(device.found, interface_key(name)) or {}
        edits[interface_key(name)] = sub_interface(name, found) | {VRF_NAME: vrf.name}
        edits[interface_key(name, peering.local)] = NO_FIELDS
    for version, fields in _OF_FAMILY.items():
        peers = ((p.local, p.switch, p.remote) for p in peerings if p.version == version)
        edits |= sessions(device, peers, fields, vrf.name)
    return edits


def _router(device: Device, vrf: str) -> Edits:
    spec, found = device.spec, device.found
    router: Entry = {
        "local_asn": str(asn_in(vrf, spec.asn)),
        "router_id": next(host_part(a) for a in spec.loopbacks if subnet(a).version == 4),
        "load_balance_mp_relax": "true",
    }
    edits = merged(found, Key(ROUTERS, vrf), router)
    for version in host_versions(device):
        family = Key("BGP_GLOBALS_AF", f"{vrf}|ipv{version}_unicast")
        edits |= merged(found, family, {"max_ebgp_paths": str(MOST_PATHS)})
        edits |= merged(found, Key("ROUTE_REDISTRIBUTE", f"{vrf}|connected|bgp|ipv{version}"), {})
    return edits
