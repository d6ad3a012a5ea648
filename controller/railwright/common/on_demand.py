"""A mapping whose values are too large to keep."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


class OnDemand(Mapping[_K, _V]):
    """Makes a value each time that it is looked up, and keeps none."""

    def __init__(self, makers: Mapping[_K, Callable[[], _V]]) -> None:
        self._makers = makers

    def __getitem__(self, key: _K) -> _V:
        return self._makers[key]()

    def __contains__(self, key: object) -> bool:
        return key in self._makers

    def __iter__(self) -> Iterator[_K]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)
