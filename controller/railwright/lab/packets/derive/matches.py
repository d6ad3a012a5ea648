"""Translates an ACL rule into nftables matches that see only as much of a frame as an ASIC."""

from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from itertools import product

from railwright.lab.packets.derive.devices import UNTAGGED, Devices, members
from railwright.lab.packets.errors import CannotExpress
from railwright.lab.twin.config import Entry, items, text

_IP_TYPES = {
    "ANY": "",
    "IP": "meta protocol { ip, ip6 }",
    "NON_IP": "meta protocol != { ip, ip6 }",
    "IPV4ANY": "meta protocol ip",
    "IPV6ANY": "meta protocol ip6",
    "NON_IPV4": "meta protocol != ip",
    "NON_IPV6": "meta protocol != ip6",
    "ARP": "meta protocol arp",
}
_ETHER_TYPES = {"ip": 0x0800, "ip6": 0x86DD}
_ADDRESSES = {
    "SRC_IP": "ip saddr",
    "DST_IP": "ip daddr",
    "SRC_IPV6": "ip6 saddr",
    "DST_IPV6": "ip6 daddr",
}
# Not `meta l4proto`, which would look past IPv6's extension headers.
_PROTOCOL = {"ip": "ip protocol", "ip6": "ip6 nexthdr"}
_TCP, _UDP = 6, 17
_TRANSPORT = {
    "L4_SRC_PORT": ({_TCP, _UDP}, "@th,0,16"),
    "L4_DST_PORT": ({_TCP, _UDP}, "@th,16,16"),
    "L4_SRC_PORT_RANGE": ({_TCP, _UDP}, "@th,0,16"),
    "L4_DST_PORT_RANGE": ({_TCP, _UDP}, "@th,16,16"),
    "TCP_FLAGS": ({_TCP}, "@th,104,8"),
    "ICMP_TYPE": ({1}, "@th,0,8"),
    "ICMP_CODE": ({1}, "@th,8,8"),
    "ICMPV6_TYPE": ({58}, "@th,0,8"),
    "ICMPV6_CODE": ({58}, "@th,8,8"),
}
"""The protocols that have each field, and the field's position in their header."""
_IN_PACKET = {*_ADDRESSES, *_TRANSPORT, "IP_PROTOCOL", "NEXT_HEADER", "DSCP"}
FIELDS = {*_IN_PACKET, "IP_TYPE", "ETHER_TYPE", "VLAN_ID", "IN_PORTS", "OUT_PORTS"}
PORT_KEY = {"ingress": "iifname", "egress": "oifname"}


def one_of(values: Iterable[object], *, quoted: bool = False) -> str:
    return "{ " + ", ".join(f'"{value}"' if quoted else str(value) for value in values) + " }"


def on_ports(stage: str, ports: list[str]) -> list[str]:
    return [f"{PORT_KEY[stage]} {one_of(ports, quoted=True)}"] if ports else []


def matches(name: str, rule: Entry, stage: str, devices: Devices) -> list[str]:
    """Returns alternative matches: a frame hits the rule if it passes any of them."""
    own, other = ("IN_PORTS", "OUT_PORTS") if stage == "ingress" else ("OUT_PORTS", "IN_PORTS")
    if other in rule:
        raise CannotExpress(f"{other} in {name}, of an {stage} table")
    named = items(rule.get(own, []))
    are_physical = not any(name.strip() in devices.added for name in named)
    if not are_physical or text(rule, "IP_TYPE").upper() not in ("", *_IP_TYPES):
        return []  # orchagent refuses the rule.
    ports = on_ports(stage, members(named, devices)) if own in rule else [""]
    vlans = _in_vlan(text(rule, "VLAN_ID"), stage, devices) if "VLAN_ID" in rule else [""]
    return [" ".join(filter(None, parts)) for parts in product(ports, vlans, _contents(rule))]


def _in_vlan(number: str, stage: str, devices: Devices) -> list[str]:
    links = (link for link, on in devices.stacked.items() if on.get(UNTAGGED) == f"Vlan{number}")
    untagged = on_ports(stage, members(links, devices))
    tagged = f"@ll,96,16 0x8100 @ll,112,16 & 0xfff == {number}"
    return [tagged, *(f"{ports} @ll,96,16 != 0x8100" for ports in untagged)]


def _contents(rule: Entry) -> Iterator[str]:
    ip_type = text(rule, "IP_TYPE").upper() or "ANY"
    ether_type = _number(text(rule, "ETHER_TYPE")) if "ETHER_TYPE" in rule else None
    if _IN_PACKET.isdisjoint(rule):
        # Written as a mask, so that nft accepts a rule that can match nothing.
        exact = "" if ether_type is None else f"meta protocol & 0xffff == {ether_type}"
        yield f"{_IP_TYPES[ip_type]} {exact}".strip()
        return
    for family, own, other in (("ip", "IPV4", "IPV6"), ("ip6", "IPV6", "IPV4")):
        is_typed = ip_type in ("ANY", "IP", f"{own}ANY", f"NON_{other}")
        if is_typed and ether_type in (None, _ETHER_TYPES[family]):
            yield from _in_packet(rule, family)


def _in_packet(rule: Entry, family: str) -> Iterator[str]:
    parts = [f"meta protocol {family}"]
    for field in sorted(_ADDRESSES.keys() & rule.keys()):
        if _ADDRESSES[field].split()[0] != family:
            return
        parts.append(f"{_ADDRESSES[field]} {ip_network(text(rule, field), strict=False)}")
    if "DSCP" in rule:
        parts.append(_compared(f"{family} dscp", text(rule, "DSCP")))
    transport = sorted(_TRANSPORT.keys() & rule.keys())
    protocols = [_TRANSPORT[field][0] for field in transport]
    protocols += [{_number(text(rule, f))} for f in ("IP_PROTOCOL", "NEXT_HEADER") if f in rule]
    if protocols:
        if not (possible := set.intersection(*protocols)):
            return
        parts.append(f"{_PROTOCOL[family]} {one_of(sorted(possible))}")
    if transport and family == "ip":
        parts.append("ip frag-off & 0x1fff == 0")
    parts += (_compared(_TRANSPORT[field][1], text(rule, field)) for field in transport)
    yield " ".join(parts)


def _compared(place: str, value: str) -> str:
    if "-" in value:
        first, last = value.split("-")
        return f"{place} >= {int(first)} {place} <= {int(last)}"
    wanted, _, mask = value.partition("/")
    if mask:
        return f"{place} & {_number(mask)} == {_number(wanted) & _number(mask)}"
    return f"{place} {_number(wanted)}"


def _number(digits: str) -> int:
    return int(digits, 16 if digits.lower().startswith("0x") else 10)
