"""A daemon's pending work, kept as swss keeps it."""

from collections.abc import Callable, Hashable, Mapping
from random import Random
from typing import Generic, TypeVar

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class Tasks(Generic[_K, _V]):
    """For each key, at most a deletion (None) and then a write.

    `handle` returns False if a task must wait. A deletion that waits does not hold back the write
    behind it, and so can undo that write later.
    """

    def __init__(self, handle: Callable[[_K, _V | None], bool]) -> None:
        self._handle = handle
        self._pending: dict[_K, list[_V | None]] = {}

    def __bool__(self) -> bool:
        return bool(self._pending)

    def add(self, key: _K, value: _V | None) -> None:
        follows_deletion = value is not None and None in self._pending.get(key, ())
        self._pending[key] = [None, value] if follows_deletion else [value]

    def add_difference(self, old: Mapping[_K, _V], new: Mapping[_K, _V]) -> None:
        for key in {**old, **new}:
            if old.get(key) != new.get(key):
                self.add(key, new.get(key))

    def step(self, shuffle: Random | None) -> bool:
        """Does one task. Returns False if all must wait."""
        keys = [*self._pending]
        if shuffle:
            shuffle.shuffle(keys)
        return any(map(self._attempt, keys))

    def sweep(self) -> bool:
        """Tries each key once. Returns False if all must wait."""
        return sum(map(self._attempt, [*self._pending])) > 0

    def _attempt(self, key: _K) -> bool:
        tasks = self._pending[key]
        for value in tasks:
            if self._handle(key, value):
                tasks.remove(value)
                if not tasks:
                    del self._pending[key]
                return True
        return False
