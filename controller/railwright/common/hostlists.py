"""Slurm's host lists, such as `gpu[01-04,07],login1`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, product
from math import prod

from railwright.common.errors import UserError

MOST_HOSTS = 1 << 20
_RANGE = r"[0-9]{1,18}(?:-[0-9]{1,18})?"
_ENTRY = re.compile(rf"(?:[^\[\],\s]|\[{_RANGE}(?:,{_RANGE})*\])+")
_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})")


def expand(hostlist: str) -> list[str]:
    if _ENTRY.sub("", hostlist).replace(",", "").strip():
        raise UserError(f"{hostlist[:80]!r} is not a host list; write it like gpu[01-04,07],cpu1")
    hosts: list[str] = []
    for entry in _ENTRY.findall(hostlist):
        parts = re.split(r"[\[\]]", entry)
        brackets = [[*_ranges(part)] for part in parts[1::2]]
        if len(hosts) + prod(sum(len(r) for r, _ in ranges) for ranges in brackets) > MOST_HOSTS:
            raise UserError(f"{entry[:80]} has over {MOST_HOSTS:,} hosts; correct its ranges")
        numbers = ([f"{n:0{width}}" for r, width in ranges for n in r] for ranges in brackets)
        for chosen in product(*numbers):
            parts[1::2] = chosen
            hosts.append("".join(parts))
    return hosts


def _ranges(text: str) -> Iterator[tuple[range, int]]:
    """Yields each range, with the width to which its numbers are padded."""
    for first, _, last in (part.partition("-") for part in text.split(",")):
        if not (numbers := range(int(first), int(last or first) + 1)):
            raise UserError(f"The range {first}-{last} has no host; put its lower number first")
        yield numbers, len(first)


def compress(hosts: Iterable[str]) -> str:
    plain, numbered = set[str](), defaultdict[str, set[str]](set)
    for host in hosts:
        if match := _NUMBERED.fullmatch(host):
            numbered[match[1]].add(match[2])
        else:
            plain.add(host)
    return ",".join(sorted([*plain, *(stem + _bracket(own) for stem, own in numbered.items())]))


def _bracket(numbers: set[str]) -> str:
    if len(numbers) == 1:
        return min(numbers)
    ordered = enumerate(sorted(numbers, key=lambda digits: (len(digits), digits)))
    # A run has one width, so that its padding is never in doubt.
    runs = groupby(ordered, key=lambda item: (len(item[1]), int(item[1]) - item[0]))
    spans = ([digits for _, digits in run] for _, run in runs)
    return f"[{','.join(f'{s[0]}-{s[-1]}' if s[1:] else s[0] for s in spans)}]"
