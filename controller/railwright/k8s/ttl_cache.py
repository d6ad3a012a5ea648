"""A small cache for the results of requests, which expire."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from time import monotonic
from typing import Generic, TypeVar

T = TypeVar("T")


class TtlCache(Generic[T]):
    """Concurrent callers share one request, and a failure is not cached.

    An entry's age counts from the start of its request, which bounds how stale it can be.
    """

    def __init__(self, seconds: float, max_size: int = 1024) -> None:
        self._seconds, self._max_size = seconds, max_size
        self._entries: OrderedDict[Hashable, tuple[float, asyncio.Future[T]]] = OrderedDict()
        """Oldest first."""

    async def get(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T:
        entries = self._entries
        if key not in entries or self._is_stale(key):
            entries.pop(key, None)
            while entries and (
                len(entries) >= self._max_size or self._is_stale(next(iter(entries)))
            ):
                entries.popitem(last=False)
            entries[key] = monotonic(), asyncio.ensure_future(fetch())
        # One caller's deadline must not cancel the request that others are waiting for.
        return await asyncio.shield(entries[key][1])

    def _is_stale(self, key: Hashable) -> bool:
        began, result = self._entries[key]
        if not result.done():
            return False
        has_failed = result.cancelled() or result.exception() is not None
        return has_failed or monotonic() - began >= self._seconds
