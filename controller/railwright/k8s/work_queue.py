"""The work queue that drives the reconcilers, modelled on client-go's."""

import asyncio
import logging
import math
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Generic, NamedTuple, NoReturn, TypeVar

from railwright.executor import priority
from railwright.executor.priority import NEVER_DEFER, Priority, Rank
from railwright.k8s.transport import Conflict, KubeError

log = logging.getLogger(__name__)

T = TypeVar("T", bound=Hashable)

CONCURRENT_REQUESTS = 16
RETRY_SECONDS = 2.0
_AFTER_A_BUG_SECONDS = 60.0


async def wait_at_most(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(None if seconds == math.inf else seconds):
            await event.wait()


async def keep_running(what: str, work: Callable[[], Awaitable[object]]) -> NoReturn:
    """Restarts a loop that only reports, so that a bug in it cannot stop the serving of jobs."""
    while True:
        try:
            await work()
        except Exception:
            log.exception("%s failed, and will start again", what)
        await asyncio.sleep(_AFTER_A_BUG_SECONDS)


class _Turn(NamedTuple):
    """How long the first item of a rank must still wait."""

    seconds: float
    rank: Rank
    is_rationed: bool = False


@dataclass(eq=False)
class WorkQueue(Generic[T]):
    """Reconciles items by rank, then in order of arrival, and again after a `KubeError`.

    An item is never reconciled twice at once, and a slow one holds up no other. Each waits for
    `delay`, so that a burst of changes is handled as one. It then waits while `priority` or
    another item outranks it, up to its rank's limit.

    With `survives_bugs`, any other exception is logged and its item retried later, so that one
    odd pod cannot stop the operator. That is safe only if no shared state is left half changed.
    """

    reconcile: Callable[[T], Awaitable[None]]
    rank: Rank = Rank.ROUTINE
    """The rank of an item that is added without one."""
    priority: Priority = NEVER_DEFER
    delay: float = 0.0
    survives_bugs: bool = False
    workers: int = CONCURRENT_REQUESTS

    def __post_init__(self) -> None:
        self._due = {rank: OrderedDict[T, float]() for rank in Rank}
        """When each item arrived. It is under one rank at most, and never while it runs."""
        self._running: dict[T, asyncio.Event] = {}
        self._again: dict[T, Rank] = {}
        """The items that were added while they ran."""
        self._timers: dict[tuple[T, Rank], asyncio.TimerHandle] = {}
        self._woken = asyncio.Event()
        self._rests_until = 0.0
        """When the next overdue routine item may start, if it is still outranked."""

    def add(self, items: Iterable[T], rank: Rank | None = None) -> None:
        """Adds items. One that is already due keeps its place, unless this rank is better."""
        rank, now = self.rank if rank is None else rank, monotonic()
        for item in items:
            if item in self._running:
                self._again[item] = min(rank, self._again.get(item, rank))
            elif not any(item in due for other, due in self._due.items() if other <= rank):
                self._take(item)
                self._due[rank][item] = now
                self._woken.set()

    def add_after(self, item: T, seconds: float, rank: Rank | None = None) -> None:
        """Adds an item after a delay. Of its timers for one rank, only the earliest is kept."""
        loop, key = asyncio.get_running_loop(), (item, self.rank if rank is None else rank)
        if pending := self._timers.get(key):
            if pending.when() <= loop.time() + seconds:
                return
            pending.cancel()
        self._timers[key] = loop.call_later(seconds, self._on_timer, *key)

    def cancel_timers(self, item: T) -> None:
        for rank in self._due:
            if pending := self._timers.pop((item, rank), None):
                pending.cancel()

    def _on_timer(self, item: T, rank: Rank) -> None:
        del self._timers[item, rank]
        self.add([item], rank)

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            while True:
                self._woken.clear()
                turn = self._next_turn()
                if turn.seconds > 0:
                    await wait_at_most(turn.seconds, self._woken)
                    continue
                item = next(iter(self._due[turn.rank]))
                self._start(item)
                if turn.is_rationed:
                    self._rests_until = math.inf
                group.create_task(self._process(item, turn.rank, is_rationed=turn.is_rationed))
                if turn.rank is not Rank.RELEASE:
                    await asyncio.sleep(0)  # An item that needs no request would not yield.

    def _next_turn(self) -> _Turn:
        if len(self._running) >= self.workers:
            return _Turn(math.inf, self.rank)
        now = monotonic()
        turns: list[_Turn] = []
        for rank, due in self._due.items():
            if not due:
                continue
            left = next(iter(due.values())) + self.delay - now
            is_behind = bool(turns) and min(turns).seconds <= 0
            if left > 0 or not (is_behind or self.priority.outranks(rank)):
                turns.append(_Turn(left, rank))
                continue
            is_rationed = rank is Rank.ROUTINE
            left = max(left + rank.max_seconds, self._rests_until - now if is_rationed else 0)
            if left <= 0:
                return _Turn(0, rank, is_rationed)
            turns.append(_Turn(min(left, priority.POLL_SECONDS), rank))
        return min(turns, default=_Turn(math.inf, self.rank))

    async def drain(self) -> bool:
        """Reconciles what is due, whatever its rank, and waits for what is already running.

        Returns False if an item failed in a way that a retry may soon fix.
        """
        batch = {item: rank for rank, due in self._due.items() for item in due} | self._again
        items, running, settled = iter(batch.items()), [*self._running.values()], [True]

        async def work() -> None:
            for item, rank in items:
                await asyncio.sleep(0)
                while item in self._running:
                    await self._running[item].wait()
                self._start(item)
                settled.append(await self._process(item, rank))

        async with asyncio.TaskGroup() as group:
            for _ in range(min(len(batch), self.workers)):
                group.create_task(work())
        for finished in running:
            await finished.wait()
        return all(settled)

    def _take(self, item: T) -> None:
        for due in self._due.values():
            due.pop(item, None)

    def _start(self, item: T) -> None:
        self._take(item)
        self._running[item] = asyncio.Event()

    async def _process(self, item: T, rank: Rank, *, is_rationed: bool = False) -> bool:
        began = monotonic()
        try:
            await self.reconcile(item)
        except KubeError as error:
            log.log(logging.DEBUG if error.is_race else logging.WARNING, "Will retry: %s", error)
            self.add_after(item, RETRY_SECONDS / 10 if error.is_race else RETRY_SECONDS, rank)
            return not (error.transient or isinstance(error, Conflict))
        except Exception:
            if not self.survives_bugs:
                raise
            log.exception("Skipping %s for now", item)
            self.add_after(item, _AFTER_A_BUG_SECONDS, rank)
        finally:
            if is_rationed:
                rest = (monotonic() - began) * (1 / priority.ROUTINE_SHARE - 1)
                self._rests_until = monotonic() + min(rest, rank.max_seconds)
            self._running.pop(item).set()
            if item in self._again:
                self.add([item], self._again.pop(item))
            if any(self._due.values()):
                self._woken.set()
        return True
