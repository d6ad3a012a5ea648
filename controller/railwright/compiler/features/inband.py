"""iBGP between the ASICs of a chassis, over their inband ports.

It is the mesh that bgpcfgd makes of BGP_VOQ_CHASSIS_NEIGHBOR, a table that frrcfgd does not read.
Next hops are left as they are, so that a packet is queued straight for its egress port.
"""

from railwright.common.text import listed
from railwright.compiler.device import Device
from railwright.compiler.features.bgp_sessions import MOST_PATHS, sessions
from railwright.compiler.problems import Provisional
from railwright.configdb.bgp_policy import FAMILIES
from railwright.configdb.config import Config, Edits, Key, edited, entries, lookup, merged
from railwright.topology.addresses import host_part

TABLE = "VOQ_INBAND_INTERFACE"
_NOT_INBAND = "RW_NOT_INBAND"


def _inband_port(found: Config) -> str:
    return next((port for port in found.get("PORT", {}) if port.startswith("Ethernet-IB")), "")


def why_not_routed(device: Device) -> str:
    if device.remote_ports and not _inband_port(device.found):
        hint = "start from its stock configuration (--current), or give its Platform innerPorts"
        return Provisional(f"it has no inband port; {hint}")
    undeclared = device.asic_ports.keys() - {*device.prefixes.values()}
    if undeclared and "BGP_VOQ_CHASSIS_NEIGHBOR" in device.found:
        return (
            f"a Managed underlay would end its sessions with {listed(sorted(undeclared))}; give "
            "each ASIC a Switch with spec.chassis, or set underlay to External"
        )
    return ""


def with_inband(device: Device, routed: Edits) -> Edits:
    """Returns the underlay's edits with the chassis's internal sessions added."""
    if not device.remote_ports:
        return routed
    edits = _stale(device.found) | routed
    found, port = edited(device.found, routed), _inband_port(device.found)
    own = device.system.inband[device.name]
    edits |= merged(found, Key("PORT", port), {"admin_status": "up"})
    edits |= merged(found, Key(TABLE, port), {"inband_type": "port"})
    edits |= {
        Key("ROUTE_MAP_SET", _NOT_INBAND): {},
        Key("ROUTE_MAP", f"{_NOT_INBAND}|10"): {"route_operation": "deny", "match_interface": port},
        Key("ROUTE_MAP", f"{_NOT_INBAND}|20"): {"route_operation": "permit"},
    }
    for version, address in own.items():
        edits[Key(TABLE, f"{port}|{address}")] = {}
        family = Key("BGP_GLOBALS_AF", f"default|ipv{version}_unicast")
        connected = Key("ROUTE_REDISTRIBUTE", f"default|connected|bgp|ipv{version}")
        edits |= merged(found, family, {"max_ibgp_paths": str(MOST_PATHS)})
        # Keep a site's own filter: replacing it could advertise routes that it holds back.
        edits[connected] = {"route_map": [_NOT_INBAND], **(lookup(found, connected) or {})}
        peers = ((address, n, device.system.inband[n][version]) for n in device.remote_ports)
        # Advertise all of an ASIC's paths to a prefix, and not only its best.
        edits |= sessions(device, peers, {"tx_add_paths": "tx_all_paths"})
    return edits


def _stale(found: Config) -> Edits:
    """Removes the inband addresses and their sessions. Those still wanted overwrite this."""
    addresses = [key for key, _ in entries(found, TABLE) if "|" in key.name]
    local = {host_part(key.name.partition("|")[2]) for key in addresses}
    neighbours = found.get("BGP_NEIGHBOR", {})
    peers = {name for name, entry in neighbours.items() if str(entry.get("local_addr")) in local}
    families = (key for key, _ in entries(found, FAMILIES) if key.name.rpartition("|")[0] in peers)
    return dict.fromkeys([*addresses, *(Key("BGP_NEIGHBOR", peer) for peer in peers), *families])
