"""Separates the runs of several hosts that write to one log concurrently."""

from collections.abc import Callable
from typing import Generic, TypeVar

from railwright.diagnose.benchmarks.lines import Line

D = TypeVar("D")


class Streams(Generic[D]):
    def __init__(self, new: Callable[[int], D]) -> None:
        self.drafts: list[D] = []
        self._new = new
        self._by_source: dict[str, D] = {}

    def begin(self, line: Line) -> D:
        self.drafts.append(draft := self._new(line.number))
        self._by_source[line.source] = draft
        return draft

    def own(self, line: Line) -> D | None:
        return self._by_source.get(line.source)

    def current(self, line: Line) -> D | None:
        """Falls back to the latest run, since a prefix such as a time changes with every line."""
        return self.own(line) or (self.drafts[-1] if self.drafts else None)
