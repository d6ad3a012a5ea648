"""Gives each item a time, so that a backlog of routine work is spread out and holds nothing."""

import math
from collections.abc import Hashable
from time import monotonic


class RateLimiter:
    """Spaces items out after a small burst, first come first served."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._spacing, self._burst = 1 / per_second, burst
        self._latest = -math.inf
        self._reserved: dict[Hashable, float] = {}

    def when(self, item: Hashable, cost: float = 1) -> float:
        """Reserves a time for the item and returns the wait. Returning 0 uses the reservation."""
        now = monotonic()
        if item not in self._reserved:
            earliest = now - (self._burst - 1) * self._spacing
            self._latest = max(self._latest + self._spacing * cost, earliest)
            self._reserved[item] = self._latest
        if self._reserved[item] <= now:
            del self._reserved[item]
        return self._reserved.get(item, now) - now

    def forget(self, item: Hashable) -> None:
        """Drops a reservation that is due. A future one is kept, so an item holds at most one."""
        if self._reserved.get(item, math.inf) <= monotonic():
            del self._reserved[item]
