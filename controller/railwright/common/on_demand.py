"""A mapping whose values are too large to keep."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


class OnDemand(Mapping[_K, _V]):
    """Makes a value each time that it is looked up, and keeps none."""

    def __init__(self, keys: Iterable[_K], make: Callable[[_K], _V]) -> None:
        self._keys, self._make = dict.fromkeys(keys), make

    def __getitem__(self, key: _K) -> _V:
        if key not in self._keys:
            raise KeyError(key)
        return self._make(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[_K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
