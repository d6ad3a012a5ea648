"""Parses addresses and their subnets, quickly enough for a fabric that has millions."""

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_interface
from socket import inet_aton, inet_ntoa
from typing import NamedTuple

_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = re.compile(rf"((?:{_OCTET}\.){{3}}{_OCTET})(?:/(3[0-2]|[12]?[0-9]))?")


class Address(NamedTuple):
    version: int
    ip: str
    subnet: str
    """The subnet as a route's key, in which a host route has no prefix length."""
    first: int
    last: int

    def overlaps_any(self, others: Iterable["Address"]) -> bool:
        version, _, _, first, last = self
        return any(o.last >= first and o.first <= last and o.version == version for o in others)


@lru_cache(maxsize=1 << 16)
def parse_address(prefix: str) -> Address | None:
    return _parse_ipv4(prefix) or _parse_any(prefix)


def _parse_ipv4(prefix: str) -> Address | None:
    """Parses the usual spelling, several times faster than `ipaddress` does."""
    if not (found := _IPV4.fullmatch(prefix)):
        return None
    ip, spare = found[1], 32 - int(found[2] or 32)
    first = int.from_bytes(inet_aton(ip)) >> spare << spare
    subnet = f"{inet_ntoa(first.to_bytes(4))}/{found[2]}" if spare else ip
    return Address(4, ip, subnet, first, first + (1 << spare) - 1)


def _parse_any(prefix: str) -> Address | None:
    try:
        address = ip_interface(prefix)
    except ValueError:
        return None
    network = address.network
    key = network.network_address if network.num_addresses == 1 else network
    return Address(address.version, str(address.ip), str(key), int(network[0]), int(network[-1]))
