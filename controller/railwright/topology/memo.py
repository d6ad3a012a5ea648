"""Keeps results from one build of a fabric's indexes for the next."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")


class Memo:
    """Holds the last result under each name, and returns it while its inputs are equal.

    The inputs are lists of per-switch parts, which builds share. Comparing a part with itself
    costs nothing, so only those of edited Switches are looked into.
    """

    def __init__(self) -> None:
        self._last: dict[Hashable, tuple[object, Any]] = {}

    def get(self, name: Hashable, compute: Callable[[*Inputs], T], *inputs: *Inputs) -> T:
        last = self._last.get(name)
        result: T = last[1] if last and last[0] == inputs else compute(*inputs)
        self._last[name] = inputs, result
        return result
