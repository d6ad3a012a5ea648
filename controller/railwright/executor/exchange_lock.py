"""A lock that allows one exchange with a switch at a time, and aborts it if the switch is lost."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from railwright.sonic.switch import SwitchError


class ExchangeLock(asyncio.Lock):
    """Held for each exchange, since the health check shares the writer's connection."""

    def __init__(self, disconnect: Callable[[], Awaitable[None]]) -> None:
        super().__init__()
        self._disconnect = disconnect
        self._deadline: asyncio.Timeout | None = None
        self._abort_reason = ""

    def abort(self, why: str) -> None:
        """Aborts the exchange, which after a power cut would wait out a deadline of up to 800 s."""
        self._abort_reason = why
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)

    @asynccontextmanager
    async def exchange(self) -> AsyncIterator[None]:
        """Raises SwitchError if it is aborted. The next exchange then uses a new connection."""
        while self._abort_reason:
            self._abort_reason = ""
            await self._disconnect()
        try:
            async with asyncio.timeout(None) as self._deadline:
                yield
        except TimeoutError:
            if not self._abort_reason:
                raise
        finally:
            self._deadline = None
        if self._abort_reason:
            raise SwitchError(self._abort_reason, may_land=True)
