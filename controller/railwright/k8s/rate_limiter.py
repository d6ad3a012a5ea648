"""Spaces out writes that can wait, first come first served, after a small burst."""

import math
from collections.abc import Hashable
from time import monotonic


class RateLimiter:
    def __init__(self, per_second: float, burst: int) -> None:
        self._spacing, self._burst = 1 / per_second, burst
        self._last_turn = -math.inf
        self._turns: dict[Hashable, float] = {}

    def seconds_until_turn(self, item: Hashable) -> float:
        """Asking again keeps its place. At zero, the turn is taken."""
        now = monotonic()
        if item not in self._turns:
            earliest = now - (self._burst - 1) * self._spacing
            self._turns[item] = self._last_turn = max(self._last_turn + self._spacing, earliest)
        if self._turns[item] <= now:
            del self._turns[item]
        return self._turns.get(item, now) - now

    def pass_up(self, item: Hashable) -> None:
        """A turn that has yet to come stays its own, so that the queue is never longer than all."""
        if self._turns.get(item, math.inf) <= monotonic():
            del self._turns[item]
