"""Finds the addresses at which a switch decapsulates tunnels."""

from collections.abc import Iterator
from ipaddress import ip_interface
from typing import NamedTuple

from railwright.lab.packets.derive.tables import rows
from railwright.lab.twin.config import Config, lookup, metadata, text

_LOOPBACKS = ("Loopback0", "Loopback2", "Loopback3")
_BACK_END = ("BackEndToRRouter", "BackEndLeafRouter", "BackEndSpineRouter")
_MOST_ENDS = 128


class Overlay(NamedTuple):
    """A VXLAN or NVGRE segment, and the VLAN that it is decapsulated into."""

    kind: str
    local: str
    remote: str
    segment: int
    vlan: str


def ip_in_ip_ends(config: Config, version: str) -> list[str]:
    """Returns the IP-in-IP endpoints: TUNNEL's, and `ipinip.json.j2`'s on a fresh swss start."""
    declared = [text(entry, "dst_ip") for _, entry in rows(config, "TUNNEL")]
    default = [] if _is_exempt(config, version) else _default_ends(config)
    return sorted({str(ip_interface(end).ip) for end in (*default, *declared) if end})


def _default_ends(config: Config) -> list[str]:
    def addresses(table: str, names: tuple[str, ...] = ()) -> list[str]:
        keys = (key for key, _ in rows(config, table) if key[1:])
        return [key[1] for key in keys if not names or key[0] in names]

    loopbacks = addresses("LOOPBACK_INTERFACE", _LOOPBACKS)
    kept = loopbacks + addresses("VLAN_INTERFACE")
    ports = addresses("INTERFACE") + addresses("PORTCHANNEL_INTERFACE")
    ends = kept if len(kept + ports) > _MOST_ENDS else kept + ports
    versions = {ip_interface(loopback).version for loopback in loopbacks}
    return [end for end in ends if ip_interface(end).version in versions]


def _is_exempt(config: Config, version: str) -> bool:
    if metadata(config, "switch_type") == "dpu":
        return True
    if version == "202511":
        return text(lookup(config, "SYSTEM_DEFAULTS", "ip_decap"), "status") == "disabled"
    return (
        version == "202605"
        and any(vendor in metadata(config, "platform") for vendor in ("mlnx", "nvidia"))
        and metadata(config, "type") in _BACK_END
        and not metadata(config, "storage_device")
    )


def overlays(config: Config) -> Iterator[Overlay]:
    """Yields each tunnel map whose tunnel and VLAN exist. Without a map, a tunnel does nothing."""
    for kind, segment, vlan_field in (("VXLAN", "vni", "vlan"), ("NVGRE", "vsid", "vlan_id")):
        for key, entry in rows(config, f"{kind}_TUNNEL_MAP"):
            tunnel = lookup(config, f"{kind}_TUNNEL", key[0])
            vlan = "Vlan" + text(entry, vlan_field).removeprefix("Vlan")
            if tunnel and vlan in config.get("VLAN", {}):
                local, remote = text(tunnel, "src_ip"), text(tunnel, "dst_ip")
                yield Overlay(kind, local, remote, int(text(entry, segment)), vlan)


def routed_segments(config: Config) -> Iterator[tuple[str, str]]:
    """Yields the VLAN and the VRF of each L3 VNI. orchagent maps none until EVPN has a tunnel."""
    vrfs = {text(entry, "vni"): name for name, entry in config.get("VRF", {}).items()}
    for overlay in overlays(config) if "VXLAN_EVPN_NVO" in config else ():
        if overlay.kind == "VXLAN" and (vrf := vrfs.get(str(overlay.segment))):
            yield overlay.vlan, vrf
