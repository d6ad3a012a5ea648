"""Spreads a fabric's samples over time, and keeps them to a share of the event loop."""

import asyncio
from collections.abc import Callable
from time import monotonic, thread_time
from typing import TypeVar

from railwright.api.telemetry import Telemetry
from railwright.executor.priority import NEVER_DEFER, Priority

_T = TypeVar("_T")
_WIDEST_SPREAD_SECONDS = 0.05
_MOST_DEFERRED = 0.25
"""The largest share of the time for which samples are deferred while pods are starting."""
_SMOOTHING = 0.1
_TRANSPORT_FACTOR = 1.5
"""Allows for gRPC's work on a sample, which cannot be measured apart from the loop's other work."""


class Pacer:
    def __init__(self, priority: Priority = NEVER_DEFER) -> None:
        self._priority = priority
        self.settings = Telemetry()
        self.switches = 0
        self.cpu_seconds = 0.0
        self._sample_seconds = 0.0
        """A moving average of the CPU time of one sample."""
        self._current_cost = 0.0
        self._last_turn = self._may_defer_at = 0.0
        self._queue, self._working = asyncio.Lock(), asyncio.Lock()

    @property
    def interval(self) -> float:
        """The configured interval, or the shortest that the CPU share allows if that is longer."""
        return max(self.settings.interval_seconds, self.switches * self._least_spacing)

    @property
    def _least_spacing(self) -> float:
        return self._sample_seconds * 100 / self.settings.cpu_percent

    async def turn(self) -> None:
        """Waits, first come first served, until another switch may be sampled."""
        async with self._queue:
            even = self.settings.interval_seconds / max(self.switches, 1)
            spacing = max(self._least_spacing, min(0.9 * even, _WIDEST_SPREAD_SECONDS))
            await asyncio.sleep(self._last_turn + spacing - monotonic())
            if (began := monotonic()) >= self._may_defer_at:
                await self._priority.defer()
                self._may_defer_at = began + (monotonic() - began) / _MOST_DEFERRED
            self._last_turn = monotonic()

    async def work(self, step: Callable[[], _T]) -> _T:
        """Runs and times a CPU-bound step. Steps run one at a time, and yield in between."""
        async with self._working:
            await asyncio.sleep(0)
            started = thread_time()
            try:
                return step()
            finally:
                self._current_cost += (thread_time() - started) * _TRANSPORT_FACTOR

    def finish_sample(self) -> None:
        """Adds a finished sample's CPU time to the totals."""
        cost, self._current_cost = self._current_cost, 0.0
        self.cpu_seconds += cost
        weight = _SMOOTHING if self._sample_seconds else 1
        self._sample_seconds += weight * (cost - self._sample_seconds)
