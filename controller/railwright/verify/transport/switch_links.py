"""Reduces a switch's configuration to the little that the checks across switches need."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from railwright.api.switch import Port
from railwright.configdb.bgp_policy import LINK_LOCAL
from railwright.configdb.config import Config, Entry, Table, whole
from railwright.topology.addresses import host_part
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology
from railwright.verify.model.bgp import Policy, Session, Speaker
from railwright.verify.model.declared import declared_by
from railwright.verify.model.interfaces import InterfaceMap, table_of
from railwright.verify.model.treatment import SwitchQos, Treatment
from railwright.verify.transport.switch_vrfs import SwitchVrfs, read_vrfs

IN_CLEAR = "sends in the clear"
_DEFAULT_CIPHER = "GCM-AES-128"


class Settings(NamedTuple):
    """What both ends of a link must agree on."""

    mtu: str
    gbps: int | None
    """None if it is negotiated."""
    macsec: str
    treatment: Treatment


class LinkEnd(NamedTuple):
    settings: Settings
    gbps: int
    why_unrouted: str
    """Why the port itself keeps routes off the link, or ""."""
    sessions: tuple[Session, ...]
    """One for each peer."""
    channel: str | None = None
    """Its port channel, all of whose members are one next hop."""
    peers: tuple[str, ...] = ()
    """What names each session's far end. Empty where that is one of the `peer_addresses`."""


class SwitchLinks(NamedTuple):
    """No job changes any of this, unless its ports are in a VRF that no Tenant declares."""

    asn: int | None
    policy: Policy
    advertises_hosts: bool
    edge_gbps: int
    """The total speed of the ports that lead to no switch."""
    ends: dict[str, LinkEnd]
    vrfs: SwitchVrfs | None = None
    """None for a switch with no VRF, VLAN or sub-interface."""


# A large fabric has half a million ends, and most are equal to many others.
_settings = lru_cache(maxsize=256)(Settings)
_end = lru_cache(maxsize=4096)(LinkEnd)


def read_links(topology: Topology, switch: str, config: Config, qos: SwitchQos) -> SwitchLinks:
    is_managed = topology.fabric.spec.underlay == "Managed"
    own, interfaces = topology.ports_on[switch], InterfaceMap(config)
    first = next((port.addresses for port in own.spec.ports if port.peer.switch), ())
    versions = sorted(declared_by(topology).versions) or [4]
    family = f"ipv{versions[0]}" if not first else "ipv6" if ":" in _peering(first) else "ipv4"
    speaker = Speaker(config, family)
    rows, profiles = config.get("PORT", {}), config.get("MACSEC_PROFILE")
    far_ends = {port.name: far for port, far in topology.links_of(switch)}
    edge_gbps, ends = 0, {}
    for name, spec in own.by_name.items():
        entry = rows.get(name, {})
        gbps = _gbps(str(entry.get("speed"))) or topology.speed(own.ids[name]) or 0
        if far := far_ends.get(name):
            fixed = None if entry.get("autoneg") == "on" else gbps
            macsec = _macsec(profiles, entry) if profiles else IN_CLEAR
            by = spec.routed_by
            settings = _settings(interfaces.mtu(spec), fixed, macsec, qos.treatment_of(name))
            why = interfaces.why_down(name, by) or _why_unrouted(
                config, interfaces, spec, by, is_managed
            )
            if spec.unnumbered:
                families = [f"ipv{version}_unicast" for version in versions]
                sessions = [speaker.session(by, required=is_managed, family=f) for f in families]
                named = (by,) * len(sessions)
            else:
                peers = peer_addresses(topology, far, is_managed=is_managed)
                sessions, named = [speaker.session(p, required=is_managed) for p in peers], ()
            channel = interfaces.channel_of.get(name)
            ends[sys.intern(name)] = _end(settings, gbps, why, tuple(sessions), channel, named)
        elif not spec.peer.switch:
            edge_gbps += gbps
    links = SwitchLinks(speaker.asn, speaker.policy, speaker.advertises_hosts, edge_gbps, ends)
    if "VRF" in config or topology.vrfs or interfaces.on_link or interfaces.vrfs:
        return links._replace(vrfs=read_vrfs(topology, switch, config, interfaces, speaker))
    return links


def peer_addresses(topology: Topology, far: PortId, *, is_managed: bool) -> list[str]:
    """Returns the far end's addresses that need a session. In an External underlay, one does."""
    addresses = topology.ports_on[far.switch].by_name[far.name].addresses
    return [*map(host_part, addresses if addresses and is_managed else [_peering(addresses)])]


@lru_cache(maxsize=64)
def _gbps(speed: str) -> int:
    return (whole(speed) or 0) // 1000


def _peering(addresses: Iterable[str]) -> str:
    """Returns the address whose session represents the link, preferring IPv4."""
    return min(addresses, key=lambda address: ":" in address, default="")


def _why_unrouted(
    config: Config, interfaces: InterfaceMap, port: Port, name: str, is_managed: bool
) -> str:
    """An External underlay is held only to what its Switch declares beyond addresses."""
    is_grouped = name != port.name or (is_managed and name in interfaces.channel_of)
    if is_grouped and (why := interfaces.why_not_as_declared(port)):
        return why
    rows = config.get(table_of(name), {})
    if port.unnumbered:
        if rows.get(name, {}).get(LINK_LOCAL) != "enable":
            return f"lacks {LINK_LOCAL}, so no route by it reaches the ASIC"
    elif is_managed:
        for own in port.addresses or [""]:
            if name not in rows or f"{name}|{own}" not in rows:
                return f"lacks the address {own}"
    if is_managed and name in interfaces.vrfs:
        return f"is in the VRF {interfaces.vrfs[name]}, away from its BGP session"
    return ""


def _macsec(profiles: Table, port: Entry) -> str:
    """Describes MACsec by cipher and key name. Keys have many encodings, so are not compared."""
    if not (profile := profiles.get(str(port.get("macsec")))):
        return IN_CLEAR
    cipher = profile.get("cipher_suite", _DEFAULT_CIPHER)
    return f"uses {cipher} with the key named {str(profile.get('primary_ckn')).lower()}"
