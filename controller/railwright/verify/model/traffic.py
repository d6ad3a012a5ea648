"""The kinds of traffic that the proof of isolation distinguishes."""

from collections.abc import Iterable

from railwright.api.isolation import ROCE_PORT, Traffic
from railwright.topology.addresses import AddressSet, subnet
from railwright.verify.model.matches import ICMP, ICMPV6, TCP, UDP
from railwright.verify.model.packets import (
    IP,
    IPV4,
    IPV6,
    Field,
    Packets,
    having,
    sent_from,
    sent_to,
    union,
)

VXLAN_PORT = 4789
BGP_PORT = 179
_TUNNEL_PROTOCOLS = {4: "IP-in-IP", 41: "IPv6-in-IP", 47: "GRE"}
_EXTENSION_HEADERS = (0, 43, 44, 51, 60, 135, 139, 140, 253, 254)
_NAMES = {ICMP: "ICMP", TCP: "TCP", UDP: "UDP", ICMPV6: "ICMPv6", **_TUNNEL_PROTOCOLS}
_EPHEMERAL = range(32768, 61000)
_ACKNOWLEDGING = having(Field.TCP_FLAGS, range(16, 32), range(48, 64))


def addresses(*prefixes: str) -> AddressSet:
    return AddressSet.of(map(subnet, prefixes))


def _to_port(protocol: int, *ports: int | range) -> Packets:
    return having(Field.PROTOCOL, protocol) & having(Field.DESTINATION_PORT, *ports)


def _icmpv6(*types: int | range) -> Packets:
    return having(Field.PROTOCOL, ICMPV6) & having(Field.ICMP_TYPE, *types)


def _tcp_both_ways(port: int) -> Packets:
    """Matches TCP to `port`, and its replies, which have ACK set and so open no connection."""
    replies = having(Field.PROTOCOL, TCP) & having(Field.SOURCE_PORT, port) & _ACKNOWLEDGING
    return _to_port(TCP, port) | replies


LINK_LOCAL = addresses("fe80::/10")
BGP = _tcp_both_ways(BGP_PORT)
SESSION = BGP & (having(Field.SOURCE_PORT, _EPHEMERAL) | having(Field.DESTINATION_PORT, _EPHEMERAL))
"""The BGP packets that a switch really sends: one end uses an ephemeral port."""
ROCE = _to_port(UDP, ROCE_PORT)
JOB = IP & (ROCE | (_to_port(TCP, _EPHEMERAL) & having(Field.SOURCE_PORT, _EPHEMERAL)))
"""RoCE, and the TCP connections over which a job sets it up."""
ON_LINK = addresses("ff02::/16") | LINK_LOCAL
UNROUTED = addresses("::/128") | LINK_LOCAL
"""Source addresses that belong to no owner, since no route leads to them."""
ANY_ICMPV6 = having(Field.PROTOCOL, ICMPV6)
SOLICITATIONS = sent_to(IPV6, _icmpv6(133, 135))
"""A switch learns their source as a neighbour, and so routes it to the port they came in by."""
FIRST_HOP = (
    sent_to(addresses("255.255.255.255/32"), _to_port(UDP, 67))
    | sent_to(ON_LINK, sent_from(UNROUTED) & ANY_ICMPV6)
    | sent_to(addresses("ff02::1:2/128"), _to_port(UDP, 547))
)
"""DHCP and neighbour discovery, to addresses that no switch forwards to."""
DISCOVERY = IP & (
    sent_to(addresses("ff02::1:ff00:0/104"), _icmpv6(135)) | sent_to(LINK_LOCAL, _icmpv6(135, 136))
)
"""What a host needs to find its gateway, and to be found."""
ADVERTISEMENTS = sent_to(IPV6, _icmpv6(136) & sent_from(IPV6))
ROUTER_ADVERTISEMENTS = sent_to(addresses("ff02::1/128"), sent_from(LINK_LOCAL) & _icmpv6(134))
"""How the ends of an unnumbered link learn each other's address."""
VXLAN = _to_port(UDP, VXLAN_PORT)
ENCAPSULATED = having(Field.PROTOCOL, *_TUNNEL_PROTOCOLS) | VXLAN
IPV6_EXTENSIONS = sent_to(IPV6, having(Field.PROTOCOL, *_EXTENSION_HEADERS))
"""An ASIC may match on the first extension header, yet decapsulate what follows the last."""


def allowed(kinds: Iterable[Traffic]) -> Packets:
    return union([*map(_of, kinds)])


def _of(traffic: Traffic) -> Packets:
    if traffic.protocol == "ICMP":
        old, new = having(Field.PROTOCOL, ICMP), having(Field.PROTOCOL, ICMPV6)
        return sent_to(IPV4, old) | sent_to(IPV6, new)
    if traffic.port is None:
        return having(Field.PROTOCOL, TCP)
    if traffic.protocol == "UDP":
        return _to_port(UDP, traffic.port)
    return _tcp_both_ways(traffic.port)


def kind_of(packets: Packets) -> str:
    """Describes one packet of the set, preferring RoCE since that matters most."""
    if packets & ROCE:
        return "RoCE"
    for number, name in _NAMES.items():
        if found := packets & having(Field.PROTOCOL, number):
            port = found.example().get(Field.DESTINATION_PORT)
            return f"{name} to port {port}" if port else name
    protocol = packets.example().get(Field.PROTOCOL, 0)
    what = "IPv6 extension header" if packets & IPV6_EXTENSIONS else "IP protocol"
    return f"{what} {protocol}"
