"""Shares a result between the switches whose inputs to it are equal."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_RESULTS = 32


class Recent(Generic[T]):
    """Keeps the most recently used results by their inputs, so they must not be mutated.

    Inputs hold tables, which cannot be hashed, so they are compared. That is quick: a fabric has
    few kinds of switch, unequal inputs differ early, and shared parts are equal by identity.
    """

    def __init__(self) -> None:
        self._results: list[tuple[object, T]] = []

    def get(self, inputs: object, compute: Callable[[], T]) -> T:
        """Returns what `compute` does, which must depend on nothing but `inputs`."""
        # The list is replaced and never edited, since several threads may compile at once.
        others = [*self._results]
        place = next((n for n, (seen, _) in enumerate(others) if seen == inputs), None)
        result = compute() if place is None else others.pop(place)[1]
        self._results = [(inputs, result), *others[: MOST_RESULTS - 1]]
        return result
