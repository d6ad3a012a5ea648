"""The work queue that drives the reconcilers, modelled on client-go's."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Generic, NoReturn, TypeVar

from railwright.executor.priority import DEFAULT_SECONDS, LONGEST_SECONDS, NEVER_DEFER, Priority
from railwright.k8s.transport import Conflict, KubeError

log = logging.getLogger(__name__)

T = TypeVar("T", bound=Hashable)

CONCURRENT_REQUESTS = 16
RETRY_SECONDS = 2.0
_AFTER_A_BUG_SECONDS = 60.0
_DEFERRAL_FACTOR = 5
"""A slow pass keeps the API server busy, so the next may be deferred this many times as long."""


async def wait_at_most(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def keep_running(what: str, work: Callable[[], Awaitable[object]]) -> NoReturn:
    """Restarts a loop that only reports, so that a bug in it cannot stop the serving of jobs."""
    while True:
        try:
            await work()
        except Exception:
            log.exception("%s failed, and will start again", what)
        await asyncio.sleep(_AFTER_A_BUG_SECONDS)


@dataclass(eq=False)
class WorkQueue(Generic[T]):
    """Reconciles items in passes: each item once a pass, and again after a `KubeError`.

    A `delay` before each pass lets a burst of changes be handled as one. With a `priority`, a
    pass is also deferred while pods are starting.

    With `survives_bugs`, any other exception is logged and its item retried later, so that one
    odd pod cannot stop the operator. That is safe only if no shared state is left half changed.
    """

    reconcile: Callable[[T], Awaitable[None]]
    delay: float = 0.0
    priority: Priority = NEVER_DEFER
    survives_bugs: bool = False
    workers: int = CONCURRENT_REQUESTS

    def __post_init__(self) -> None:
        self._due: dict[T, None] = {}
        """In the order of arrival, so that an item that keeps failing holds up no other."""
        self._timers: dict[T, asyncio.TimerHandle] = {}
        self._woken = asyncio.Event()
        self._in_pass = asyncio.Lock()

    def add(self, items: Iterable[T]) -> None:
        self._due |= dict.fromkeys(items)
        if self._due:
            self._woken.set()

    def add_after(self, item: T, seconds: float) -> None:
        """Adds an item after a delay. If it already has a timer, only the earlier one is kept."""
        loop = asyncio.get_running_loop()
        if pending := self._timers.get(item):
            if pending.when() <= loop.time() + seconds:
                return
            pending.cancel()
        self._timers[item] = loop.call_later(seconds, self._on_timer, item)

    def _on_timer(self, item: T) -> None:
        del self._timers[item]
        self.add([item])

    async def run(self) -> NoReturn:
        took = 0.0
        while True:
            await self._woken.wait()
            await asyncio.sleep(self.delay)
            limit = min(max(DEFAULT_SECONDS, took * _DEFERRAL_FACTOR), LONGEST_SECONDS)
            await self.priority.defer(limit)
            began = monotonic()
            await self.drain()
            took = monotonic() - began

    async def drain(self) -> bool:
        """Makes one pass. Returns False if an item failed in a way that a retry may soon fix."""
        async with self._in_pass:
            self._woken.clear()
            batch, self._due = self._due, {}
            items, unsettled = iter(batch), []

            async def work() -> None:
                for item in items:
                    await asyncio.sleep(0)  # An item that needs no request would not yield.
                    try:
                        await self.reconcile(item)
                    except KubeError as error:
                        level = logging.DEBUG if error.is_race else logging.WARNING
                        log.log(level, "Will retry: %s", error)
                        self.add_after(item, RETRY_SECONDS / 10 if error.is_race else RETRY_SECONDS)
                        if error.transient or isinstance(error, Conflict):
                            unsettled.append(item)
                    except Exception:
                        if not self.survives_bugs:
                            raise
                        log.exception("Skipping %s for now", item)
                        self.add_after(item, _AFTER_A_BUG_SECONDS)

            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(batch), self.workers)):
                    group.create_task(work())
            return not unsettled


class RateLimiter:
    """Spaces items out after a small burst, first come first served. Use it with `add_after`."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._spacing, self._burst = 1 / per_second, burst
        self._latest = -math.inf
        self._reserved: dict[Hashable, float] = {}

    def when(self, item: Hashable) -> float:
        """Reserves a time for the item and returns the wait. Returning 0 uses the reservation."""
        now = monotonic()
        if item not in self._reserved:
            earliest = now - (self._burst - 1) * self._spacing
            self._reserved[item] = self._latest = max(self._latest + self._spacing, earliest)
        if self._reserved[item] <= now:
            del self._reserved[item]
        return self._reserved.get(item, now) - now

    def forget(self, item: Hashable) -> None:
        """Drops a reservation that is due. A future one is kept, so an item holds at most one."""
        if self._reserved.get(item, math.inf) <= monotonic():
            del self._reserved[item]
