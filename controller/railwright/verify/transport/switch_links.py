"""Reduces a switch's configuration to the little that the checks across switches need."""

import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from railwright.api.switch import Port
from railwright.configdb.config import Config, Entry, Table, whole
from railwright.topology.addresses import host_part
from railwright.topology.cabling import PortId
from railwright.topology.identity import memberships
from railwright.topology.topology import Topology
from railwright.verify.model.bgp import Policy, Session, Speaker
from railwright.verify.model.treatment import SwitchQos, Treatment

IN_CLEAR = "sends in the clear"
_DEFAULT_MTU = "9100"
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
    """One for each of the port's `peer_addresses`."""


class SwitchLinks(NamedTuple):
    """No job changes any of this."""

    asn: int | None
    policy: Policy
    advertises_hosts: bool
    edge_gbps: int
    """The total speed of the ports that lead to no switch."""
    ends: dict[str, LinkEnd]


# A large fabric has half a million ends, and most are equal to many others.
_settings = lru_cache(maxsize=256)(Settings)
_end = lru_cache(maxsize=4096)(LinkEnd)


def read_links(topology: Topology, switch: str, config: Config, qos: SwitchQos) -> SwitchLinks:
    is_managed = topology.fabric.spec.underlay == "Managed"
    own = topology.ports_on[switch]
    first = next((port.addresses for port in own.spec.ports if port.peer.switch), ())
    speaker = Speaker(config, "ipv6" if ":" in _peering(first) else "ipv4")
    rows, interfaces = config.get("PORT", {}), config.get("INTERFACE", {})
    channels, profiles = dict(_channels(config)), config.get("MACSEC_PROFILE")
    far_ends = {port.name: far for port, far in topology.links_of(switch)}
    edge_gbps, ends = 0, {}
    for name, spec in own.by_name.items():
        entry = rows.get(name, {})
        gbps = _gbps(str(entry.get("speed"))) or topology.speed(own.ids[name]) or 0
        if far := far_ends.get(name):
            mtu = str(channels.get(name, entry).get("mtu", _DEFAULT_MTU))
            fixed = None if entry.get("autoneg") == "on" else gbps
            macsec = _macsec(profiles, entry) if profiles else IN_CLEAR
            settings = _settings(mtu, fixed, macsec, qos.treatment_of(name))
            why = "is shut" if entry.get("admin_status") != "up" else ""
            why = why or (_why_unaddressed(interfaces, spec) if is_managed else "")
            peers = peer_addresses(topology, far, is_managed=is_managed)
            sessions = tuple([speaker.session(peer, required=is_managed) for peer in peers])
            ends[sys.intern(name)] = _end(settings, gbps, why, sessions)
        elif not spec.peer.switch:
            edge_gbps += gbps
    return SwitchLinks(speaker.asn, speaker.policy, speaker.advertises_hosts, edge_gbps, ends)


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


def _why_unaddressed(interfaces: Table, port: Port) -> str:
    for own in port.addresses or [""]:
        if port.name not in interfaces or f"{port.name}|{own}" not in interfaces:
            return f"lacks the address {own}"
    if (vrf := interfaces[port.name].get("vrf_name", "default")) != "default":
        return f"is in the VRF {vrf}, away from its BGP session"
    return ""


def _macsec(profiles: Table, port: Entry) -> str:
    """Describes MACsec by cipher and key name. Keys have many encodings, so are not compared."""
    if not (profile := profiles.get(str(port.get("macsec")))):
        return IN_CLEAR
    cipher = profile.get("cipher_suite", _DEFAULT_CIPHER)
    return f"uses {cipher} with the key named {str(profile.get('primary_ckn')).lower()}"


def _channels(config: Config) -> Iterator[tuple[str, Entry]]:
    """Yields each member with its port channel, which sets the member's MTU."""
    channels = config.get("PORTCHANNEL", {})
    members = memberships(config).items()
    return ((port, channels[name]) for port, name in members if name in channels)
