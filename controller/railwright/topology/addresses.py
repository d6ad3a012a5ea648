"""IP prefixes and sets of addresses as integer ranges, both families on one number line."""

import ipaddress
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from railwright.api.scalars import plain_ipv4

_IPV6 = 1 << 128
"""Where IPv6 starts: a multiple of every prefix's size, so that alignment carries over."""


class Span(NamedTuple):
    """A run of addresses, both ends included."""

    first: int
    last: int

    @property
    def version(self) -> int:
        return 6 if self.first >= _IPV6 else 4

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    def moved_into(self, prefix: "Span") -> "Span":
        """Returns this subnet at the same offset in a tenant's prefix, as `in_prefix` does."""
        first = prefix.first + self.first % prefix.size
        return Span(first, first + self.size - 1)

    def supernets(self) -> Iterator["Span"]:
        """Yields this prefix and each one that contains it."""
        size, space = self.size, IPV6_SPACE if self.version == 6 else IPV4_SPACE
        while size <= space.size:
            yield Span(self.first & -size, self.first | size - 1)
            size *= 2

    def overlaps(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last

    def holds(self, other: "Span") -> bool:
        return self.first <= other.first and other.last <= self.last

    def prefixes(self) -> Iterator["Span"]:
        """Yields the fewest prefixes that cover exactly this span."""
        first = self.first
        while first <= self.last:
            largest = 1 << (self.last - first + 1).bit_length() - 1
            size = min(first & -first or largest, largest)
            yield Span(first, first + size - 1)
            first += size

    def __str__(self) -> str:
        return _text(self)


IPV4_SPACE, IPV6_SPACE = Span(0, 2**32 - 1), Span(_IPV6, 2 * _IPV6 - 1)


@lru_cache(maxsize=1 << 16)
def subnet(text: str) -> Span:
    """Returns the subnet of a prefix or an interface address. Raises ValueError."""
    if found := plain_ipv4(text):
        address, host_bits = found[0], (1 << 32 - found[1]) - 1
        return Span(address & ~host_bits, address | host_bits)
    network = ipaddress.ip_network(text, strict=False)
    first = int(network.network_address) + (_IPV6 if network.version == 6 else 0)
    return Span(first, first + network.num_addresses - 1)


def spans_in(texts: Iterable[str]) -> Iterator[Span]:
    """Yields the subnet of each text that is an address or prefix, and skips the others."""
    for text in texts:
        with suppress(ValueError):
            yield subnet(text)


@lru_cache(maxsize=1 << 16)
def in_prefix(address: str, prefix: str) -> str:
    """Moves an interface address into a tenant's prefix, keeping its low bits."""
    if found := plain_ipv4(address):
        span = subnet(prefix)
        return f"{ipaddress.IPv4Address(span.first + found[0] % span.size)}/{found[1]}"
    interface, network = ipaddress.ip_interface(address), ipaddress.ip_network(prefix)
    moved = network.network_address + int(interface.ip) % network.num_addresses
    return f"{moved}/{interface.network.prefixlen}"


def host_part(address: str) -> str:
    return address.partition("/")[0]


@lru_cache(maxsize=1 << 16)
def _text(span: Span) -> str:
    return ", ".join(map(_prefix_text, span.prefixes()))


def _prefix_text(prefix: Span) -> str:
    host_bits = (prefix.last - prefix.first).bit_length()
    if prefix.version == 6:
        return f"{ipaddress.IPv6Address(prefix.first - _IPV6)}/{128 - host_bits}"
    return f"{ipaddress.IPv4Address(prefix.first)}/{32 - host_bits}"


@dataclass(frozen=True)
class AddressSet:
    spans: tuple[Span, ...] = ()
    """In order, and neither overlapping nor touching."""

    @classmethod
    def of(cls, spans: Iterable[Span]) -> "AddressSet":
        joined: list[Span] = []
        start = end = -2  # A span before every address, which is left out at the end.
        for first, last in sorted(spans):
            if first > end + 1:
                joined.append(Span(start, end))
                start = first
            if last > end:
                end = last
        return cls((*joined, Span(start, end))[1:])

    @classmethod
    def union(cls, sets: Iterable["AddressSet"]) -> "AddressSet":
        return cls.of(span for each in sets for span in each.spans)

    def prefixes(self) -> list[Span]:
        """Returns the fewest prefixes that cover exactly this set."""
        return [prefix for span in self.spans for prefix in span.prefixes()]

    def within(self, window: Span) -> Iterator[Span]:
        start = max(bisect_right(self.spans, (window.first, IPV6_SPACE.last)) - 1, 0)
        for index in range(start, len(self.spans)):
            span = self.spans[index]
            if span.first > window.last:
                return
            if span.last >= window.first:
                yield Span(max(span.first, window.first), min(span.last, window.last))

    def overlaps(self, window: Span) -> bool:
        place = bisect_right(self.spans, (window.last, IPV6_SPACE.last))
        return place > 0 and window.first <= self.spans[place - 1].last

    def __contains__(self, span: Span) -> bool:
        place = bisect_right(self.spans, (span.first, IPV6_SPACE.last))
        return place > 0 and span.last <= self.spans[place - 1].last

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __or__(self, other: "AddressSet") -> "AddressSet":
        return AddressSet.of(self.spans + other.spans)

    def __and__(self, other: "AddressSet") -> "AddressSet":
        return AddressSet(tuple(part for span in other.spans for part in self.within(span)))

    def __sub__(self, other: "AddressSet") -> "AddressSet":
        rest = []
        for span in self.spans:
            first = span.first
            for hole in other.within(span):
                rest.append(Span(first, hole.first - 1))
                first = hole.last + 1
            rest.append(Span(first, span.last))
        return AddressSet(tuple(span for span in rest if span.first <= span.last))
