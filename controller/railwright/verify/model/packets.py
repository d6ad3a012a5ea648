"""Exact sets of packets, as decision diagrams over ranges of header field values."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache

from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, AddressSet, Span


class Field(IntEnum):
    """Header fields in diagram order. Destination is first, since rules differ most in it."""

    DESTINATION = 0
    SOURCE = 1
    PROTOCOL = 2
    DESTINATION_PORT = 3
    SOURCE_PORT = 4
    TCP_FLAGS = 5
    ICMP_TYPE = 6


_LAST = (IPV6_SPACE.last, IPV6_SPACE.last, 255, 65535, 65535, 63, 255)
_AND, _OR, _LESS = range(3)


class Packets:
    __slots__ = ("_field", "_parts", "_starts")

    def __init__(self, field: int, starts: tuple[int, ...], parts: tuple["Packets", ...]) -> None:
        """`parts[i]` applies to the field's values from `starts[i]` up to the next start."""
        self._field, self._starts, self._parts = field, starts, parts

    def __bool__(self) -> bool:
        return self is not NONE

    def __and__(self, other: "Packets") -> "Packets":
        """Iterates over the smaller set, so the cost is only the overlap with the larger."""
        if len(other._starts) < len(self._starts):
            return _combine(_AND, other, self)
        return _combine(_AND, self, other)

    def __or__(self, other: "Packets") -> "Packets":
        return _combine(_OR, self, other)

    def __sub__(self, other: "Packets") -> "Packets":
        return _combine(_LESS, self, other)

    @property
    def destinations(self) -> AddressSet:
        runs = self._runs(Field.DESTINATION)
        return AddressSet.of(Span(first, last) for first, last, part in runs if part)

    def example(self) -> dict[Field, int]:
        """Returns the lowest packet in the set, giving only the fields that matter."""
        values, rest = {}, self
        while rest._parts:
            field = Field(rest._field)
            values[field], _, rest = next(run for run in rest._runs(field) if run[2])
        return values

    def _along(self, field: int) -> tuple[tuple[int, ...], tuple["Packets", ...]]:
        return (self._starts, self._parts) if self._field == field else ((0,), (self,))

    def _runs(self, field: int) -> Iterator[tuple[int, int, "Packets"]]:
        starts, parts = self._along(field)
        lasts = (*(start - 1 for start in starts[1:]), _LAST[field])
        return zip(starts, lasts, parts, strict=True)


ALL, NONE = Packets(len(Field), (), ()), Packets(len(Field), (), ())
_interned = lru_cache(maxsize=1 << 14)(Packets)
"""Makes most equal sets one object. This saves work, and no result depends on it."""


def _build(field: int, starts: list[int], parts: list[Packets]) -> Packets:
    if len(parts) == 1:
        return parts[0]
    return (_interned if field else Packets)(field, tuple(starts), tuple(parts))


def _combine(how: int, one: Packets, other: Packets) -> Packets:
    if one is other:
        return NONE if how == _LESS else one
    if how == _LESS:
        if one is NONE or other is ALL:
            return NONE
        if other is NONE:
            return one
    else:
        decides, defers = (NONE, ALL) if how == _AND else (ALL, NONE)
        if one is decides or other is defers:
            return one
        if other is decides or one is defers:
            return other
    return (_cached_merge if one._field and other._field else _merge)(how, one, other)


def _merge(how: int, one: Packets, other: Packets) -> Packets:
    field = min(one._field, other._field)
    ours, our_parts = one._along(field)
    theirs, their_parts = other._along(field)
    decides, count = ALL if how == _OR else NONE, len(theirs)
    starts: list[int] = []
    parts: list[Packets] = []
    for start, end, own in zip(ours, (*ours[1:], _LAST[field] + 1), our_parts, strict=True):
        index = count if own is decides else bisect_right(theirs, start)
        part = own if own is decides else _combine(how, own, their_parts[index - 1])
        if not parts or parts[-1] is not part:
            starts.append(start)
            parts.append(part)
        while index < count and theirs[index] < end:
            if (part := _combine(how, own, their_parts[index])) is not parts[-1]:
                starts.append(theirs[index])
                parts.append(part)
            index += 1
    return _build(field, starts, parts)


_cached_merge = lru_cache(maxsize=1 << 15)(_merge)


def _within(field: Field, runs: Iterable[Span], rest: Packets) -> Packets:
    """`runs` must be sorted and disjoint, and `rest` must constrain only later fields."""
    starts, parts = [0], [NONE]
    for first, last in runs if rest else ():
        if first:
            starts.append(first)
            parts.append(rest)
        else:
            parts[0] = rest
        if last < _LAST[field]:
            starts.append(last + 1)
            parts.append(NONE)
    return _build(field, starts, parts)


def having(field: Field, *values: int | range) -> Packets:
    runs = (Span(v, v) if isinstance(v, int) else Span(v.start, v.stop - 1) for v in values)
    return _within(field, AddressSet.of(runs).spans, ALL)


def sent_to(addresses: AddressSet, headers: Packets = ALL) -> Packets:
    """`headers` must not constrain the destination."""
    return _within(Field.DESTINATION, addresses.spans, headers)


def sent_from(addresses: AddressSet) -> Packets:
    return _within(Field.SOURCE, addresses.spans, ALL)


def union(sets: Sequence[Packets]) -> Packets:
    if len(sets) < 2:
        return sets[0] if sets else NONE
    return union(sets[: len(sets) // 2]) | union(sets[len(sets) // 2 :])


IPV4, IPV6 = AddressSet((IPV4_SPACE,)), AddressSet((IPV6_SPACE,))
IP = sent_to(IPV4, sent_from(IPV4)) | sent_to(IPV6, sent_from(IPV6))
ARP = AddressSet((Span(IPV4_SPACE.last + 2, IPV4_SPACE.last + 2),))
"""A destination in neither IP version, which stands for ARP."""
