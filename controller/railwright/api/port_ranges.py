"""A compact form of many port names, as in `Ethernet[0-28:4,64]`. A range is first-last:step."""

import re
from collections.abc import Iterable, Iterator

_NUMBERED = re.compile(r"Ethernet(0|[1-9][0-9]{0,4})")
_NUMBER = "[0-9]{1,5}"
_RANGE = re.compile(rf"({_NUMBER})(?:-({_NUMBER}):([1-9][0-9]{{0,4}}))?")
_RANGES = re.compile(rf"Ethernet\[{_RANGE.pattern}(?:,{_RANGE.pattern})*\]")


def as_ranges(names: Iterable[str]) -> list[str]:
    numbers, others = [], []
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            numbers.append(int(match[1]))
        else:
            others.append(name)
    return [f"Ethernet[{numbers_as_ranges(numbers)}]"] * bool(numbers) + others


def numbers_as_ranges(numbers: Iterable[int]) -> str:
    return ",".join(_ranges(sorted(numbers)))


def numbers_in(ranges: str) -> Iterator[int]:
    for first, last, step in _RANGE.findall(ranges):
        yield from range(int(first), int(last or first) + 1, int(step or 1))


def expanded(entries: Iterable[str]) -> Iterator[str]:
    for entry in entries:
        if _RANGES.fullmatch(entry):
            yield from (f"Ethernet{number}" for number in numbers_in(entry))
        else:
            yield entry


def _ranges(numbers: list[int]) -> Iterator[str]:
    start = 0
    while start < len(numbers):
        end = start + 1
        step = numbers[end] - numbers[start] if end < len(numbers) else 0
        while end < len(numbers) and numbers[end] - numbers[end - 1] == step:
            end += 1
        if end - start < 3:
            yield str(numbers[start])
            start += 1
        else:
            yield f"{numbers[start]}-{numbers[end - 1]}:{step}"
            start = end
