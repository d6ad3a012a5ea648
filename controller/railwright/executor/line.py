"""A lock that allows one exchange with a switch at a time, and aborts it if the switch is lost."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from railwright.sonic.switch import SwitchError


class Line(asyncio.Lock):
    """Held for each exchange, since the health check shares the writer's connection."""

    def __init__(self, hang_up: Callable[[], Awaitable[None]]) -> None:
        super().__init__()
        self._hang_up = hang_up
        self._deadline: asyncio.Timeout | None = None
        self._why_cut = ""

    def cut(self, why: str) -> None:
        """Aborts the exchange, which after a power cut would wait out a deadline of up to 800 s."""
        self._why_cut = why
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)

    @asynccontextmanager
    async def exchange(self) -> AsyncIterator[None]:
        """Raises SwitchError if it is aborted. The next exchange then uses a new connection."""
        while self._why_cut:
            self._why_cut = ""
            await self._hang_up()
        try:
            async with asyncio.timeout(None) as self._deadline:
                yield
        except TimeoutError:
            if not self._why_cut:
                raise
        finally:
            self._deadline = None
        if self._why_cut:
            raise SwitchError(self._why_cut, may_land=True)
