"""Finds a few prefixes that cover every host and little else. Each costs a rule on every leaf."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, islice

from railwright.topology.addresses import AddressSet, Span

_FEW = 16
_SLACKS = [4**power for power in range(1, 65)]
"""How many times larger than the host subnets inside it a prefix may be."""


def cover(hosts: AddressSet, avoided: AddressSet) -> list[Span]:
    """Covers `hosts` but nothing `avoided`, in `_FEW` prefixes per IP version if possible."""
    prefixes = hosts.prefixes()
    families = ([span for span in prefixes if span.version == version] for version in (4, 6))
    return [prefix for spans in families if spans for prefix in _tightest(spans, avoided)]


def _tightest(spans: list[Span], avoided: AddressSet) -> list[Span]:
    before = [0, *accumulate(span.last - span.first + 1 for span in spans)]

    def split(start: int, end: int, slack: int) -> Iterator[Span]:
        size = 1 << (spans[start].first ^ spans[end - 1].last).bit_length()
        first = spans[start].first & -size
        around = Span(first, first + size - 1)
        is_tight = size <= slack * (before[end] - before[start])
        if end - start == 1 or (is_tight and not any(avoided.within(around))):
            yield around
        else:
            middle = bisect_left(spans, Span(first + size // 2, 0), start, end)
            yield from split(start, middle, slack)
            yield from split(middle, end, slack)

    most = max(_FEW, len([*split(0, len(spans), _SLACKS[-1])]))
    tries = ([*islice(split(0, len(spans), slack), most + 1)] for slack in _SLACKS)
    return next(found for found in tries if len(found) <= most)
