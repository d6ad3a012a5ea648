"""Converts an ACL rule's match fields into the set of packets that they select."""

import re
from functools import lru_cache
from typing import NamedTuple

from railwright.topology.addresses import AddressSet, subnet
from railwright.verify.model.packets import ALL, ARP, IPV4, IPV6, Field, Packets, having, sent_from

ICMP, TCP, UDP, ICMPV6 = 1, 6, 17, 58
EVERYTHING = IPV4 | ARP | IPV6
_IP = IPV4 | IPV6
_IP_TYPES = {
    "ANY": EVERYTHING,
    "IP": _IP,
    "IPV4ANY": IPV4,
    "IPV6ANY": IPV6,
    "NON_IP": ARP,
    "NON_IPV4": ARP | IPV6,
    "NON_IPV6": IPV4 | ARP,
    "ARP": ARP,
}
_ETHER_TYPES = {0x0800: IPV4, 0x0806: ARP, 0x86DD: IPV6}
_PROTOCOL = ("IP_PROTOCOL", "NEXT_HEADER")
_PORTS = {"L4_DST_PORT": Field.DESTINATION_PORT, "L4_SRC_PORT": Field.SOURCE_PORT}
_CARRIED_BY = {"L4_": (TCP, UDP), "TCP_": (TCP,), "ICMP_": (ICMP,), "ICMPV6_": (ICMPV6,)}
_NUMBER = re.compile("0[xX][0-9a-fA-F]{1,8}|0|[1-9][0-9]{0,9}")
"""Excludes a leading zero, which SONiC reads as octal though the author may not mean it."""


class Match(NamedTuple):
    destinations: AddressSet
    headers: Packets
    is_exact: bool
    """False if a field is not modelled, so that the rule selects only some of these packets."""


def read_match(fields: dict[str, str]) -> Match:
    destinations, rest = EVERYTHING, []
    for field, value in fields.items():
        try:
            if field in ("DST_IP", "DST_IPV6"):
                destinations &= _prefix(field, value)
                continue
        except ValueError:
            pass
        rest.append((field, value))
    kinds, headers, is_exact = _headers(tuple(rest))
    return Match(kinds & destinations, headers, is_exact)


@lru_cache(maxsize=1 << 12)
def _headers(fields: tuple[tuple[str, str], ...]) -> Match:
    kinds, headers, is_exact, carriers = EVERYTHING, ALL, True, ALL
    for field, value in fields:
        try:
            kinds &= _kinds(field, value)
            headers &= _selected(field, value)
        except (KeyError, ValueError):
            is_exact = False
        for start, protocols in _CARRIED_BY.items():
            if field.startswith(start):
                carriers &= having(Field.PROTOCOL, *protocols)
    if not any(field in _PROTOCOL for field, _ in fields):
        return Match(kinds, headers & carriers, is_exact)
    return Match(kinds, headers, is_exact and not headers - carriers)


def _kinds(field: str, value: str) -> AddressSet:
    """Returns the address families matched. A /0 match reportedly covers ARP on some ASICs."""
    if field == "IP_TYPE":
        return _IP_TYPES[value.upper()]
    if field == "ETHER_TYPE":
        return _ETHER_TYPES.get(_number(value, 0xFFFF), AddressSet())
    if field in ("SRC_IP", "SRC_IPV6"):
        space = IPV6 if field == "SRC_IPV6" else IPV4
        return space | ARP if ARP & _prefix(field, value) else space
    return _IP if field.startswith((*_PROTOCOL, *_CARRIED_BY)) else EVERYTHING


def _selected(field: str, value: str) -> Packets:
    if field in ("IP_TYPE", "ETHER_TYPE"):
        return ALL
    if field in ("SRC_IP", "SRC_IPV6"):
        return sent_from(_prefix(field, value))
    if field in _PROTOCOL:
        return having(Field.PROTOCOL, _number(value, 255))
    if field in ("ICMP_TYPE", "ICMPV6_TYPE"):
        return having(Field.ICMP_TYPE, _number(value, 255))
    if field == "TCP_FLAGS":
        flags, _, given = value.partition("/")
        mask = _number(given or "63", 63)
        wanted = _number(flags, 63) & mask
        return having(Field.TCP_FLAGS, *(n for n in range(64) if n & mask == wanted))
    if field in _PORTS:
        return having(_PORTS[field], _number(value, 65535))
    first, last = value.split("-")
    ports = range(_number(first, _number(last, 65535)), _number(last, 65535) + 1)
    return having(_PORTS[field.removesuffix("_RANGE")], ports)


def _prefix(field: str, value: str) -> AddressSet:
    span = subnet(value)
    if (span.version == 6) != field.endswith("V6") or "." in value.partition("/")[2]:
        raise ValueError(value)
    return AddressSet((span, *ARP.spans) if span in IPV4.spans else (span,))


def _number(text: str, most: int) -> int:
    if not _NUMBER.fullmatch(text) or int(text, 0) > most:
        raise ValueError(text)
    return int(text, 0)
