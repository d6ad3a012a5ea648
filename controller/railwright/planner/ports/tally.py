"""A multiset of pairs, with which the allocator's indexes count their reasons for each entry."""

from collections.abc import Collection, Hashable, Iterator
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)


class Tally(Generic[K, V]):
    """A multiset of (key, value) pairs, indexed by key."""

    def __init__(self, changed: set[K] | None = None) -> None:
        """If `changed` is given, it gains the key of each pair that is added or removed."""
        self._counts: dict[K, dict[V, int]] = {}
        self._changed = changed

    def add(self, key: K, value: V, step: int) -> bool:
        """Returns whether the pair came or went."""
        if self._changed is not None:
            self._changed.add(key)
        counts = self._counts.setdefault(key, {})
        now = counts[value] = counts.get(value, 0) + step
        if not now:
            del counts[value]
            if not counts:
                del self._counts[key]
        return now in (0, step)

    def __getitem__(self, key: K) -> set[V]:
        return set(self._counts.get(key, ()))

    def at(self, key: K) -> Collection[V]:
        """Returns a key's values without copying them, for use before the next change."""
        return self._counts.get(key, ())

    def __bool__(self) -> bool:
        return bool(self._counts)

    def has(self, key: K, value: V) -> bool:
        return value in self._counts.get(key, ())

    def __iter__(self) -> Iterator[K]:
        return iter(self._counts)
