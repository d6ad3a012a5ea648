"""Groups values by key. Unlike `itertools.groupby`, it needs no sorting, and keeps their order."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


def multimap(pairs: Iterable[tuple[_K, _V]]) -> dict[_K, list[_V]]:
    """Returns the values that are paired with each key."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def group_by(values: Iterable[_V], key: Callable[[_V], _K]) -> dict[_K, list[_V]]:
    return multimap((key(value), value) for value in values)
