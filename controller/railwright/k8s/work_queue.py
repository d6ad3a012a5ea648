"""Things to reconcile: each at most once a pass, a few at a time, and again after a failure."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable, Iterable
from time import monotonic
from typing import Generic, NoReturn, TypeVar

from railwright.executor.priority import DEFAULT_SECONDS, LONGEST_SECONDS, NEVER_DEFER, Priority
from railwright.k8s.transport import Conflict, KubeError, NotFound

log = logging.getLogger(__name__)

T = TypeVar("T", bound=Hashable)

CONCURRENT_REQUESTS = 16
RETRY_SECONDS = 2.0
_AFTER_A_BUG_SECONDS = 60.0
_REST_FACTOR = 5
"""One that yields does so for longer after a long pass, which kept the API server busy."""


async def persisting(what: str, work: Callable[[], Awaitable[object]]) -> NoReturn:
    """For work that only informs, so that a bug in it must not stop the serving of jobs."""
    while True:
        try:
            await work()
        except Exception:
            log.exception("%s failed, and will start again", what)
        await asyncio.sleep(_AFTER_A_BUG_SECONDS)


class Worklist(Generic[T]):
    def __init__(
        self,
        reconcile: Callable[[T], Awaitable[None]],
        *,
        pause: float = 0.0,
        contains: bool = False,
        priority: Priority = NEVER_DEFER,
    ) -> None:
        """A `pause` before each pass lets a burst of changes be handled as one.

        One that `contains` any exception to its item keeps a tenant's odd pod from stopping the
        operator. That is safe only where no shared state is left half changed.
        """
        self._contains = contains
        self._reconcile = reconcile
        self._pause = pause
        self._priority = priority
        self._due: set[T] = set()
        self._later: dict[T, asyncio.TimerHandle] = {}
        self._woken = asyncio.Event()
        self._passing = asyncio.Lock()

    def add(self, items: Iterable[T]) -> None:
        self._due.update(items)
        if self._due:
            self._woken.set()

    def add_later(self, item: T, seconds: float) -> None:
        """Of two such requests for an item, only the sooner stands."""
        loop = asyncio.get_running_loop()
        if pending := self._later.get(item):
            if pending.when() <= loop.time() + seconds:
                return
            pending.cancel()
        self._later[item] = loop.call_later(seconds, self._wake, item)

    def _wake(self, item: T) -> None:
        del self._later[item]
        self.add([item])

    async def run(self) -> NoReturn:
        took = 0.0
        while True:
            await self._woken.wait()
            await asyncio.sleep(self._pause)
            limit = min(max(DEFAULT_SECONDS, took * _REST_FACTOR), LONGEST_SECONDS)
            await self._priority.defer(limit)
            began = monotonic()
            await self.drain()
            took = monotonic() - began

    async def drain(self) -> bool:
        """Makes one pass. Returns whether nothing failed in a way that may soon mend."""
        async with self._passing:
            self._woken.clear()
            batch, self._due = self._due, set()
            items, unsettled = iter(batch), []

            async def work() -> None:
                for item in items:
                    await asyncio.sleep(0)  # One that needs no request would not yield otherwise.
                    try:
                        await self._reconcile(item)
                    except KubeError as error:
                        raced = isinstance(error, Conflict | NotFound)
                        log.log(
                            logging.DEBUG if raced else logging.WARNING, "Will retry: %s", error
                        )
                        self.add_later(item, RETRY_SECONDS / 10 if raced else RETRY_SECONDS)
                        if error.transient or isinstance(error, Conflict):
                            unsettled.append(item)
                    except Exception:
                        if not self._contains:
                            raise
                        log.exception("Passing over %s for now", item)
                        self.add_later(item, _AFTER_A_BUG_SECONDS)

            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(batch), CONCURRENT_REQUESTS)):
                    group.create_task(work())
            return not unsettled
