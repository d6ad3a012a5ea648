"""While pods wait at the gate, work that no pod waits for stands back for a bounded time."""

import asyncio
from collections.abc import Callable
from time import monotonic

IsRushed = Callable[[], bool]

LONGEST_SECONDS = 5.0
POLL_SECONDS = 0.1


def never() -> bool:
    return False


async def stand_back(is_rushed: IsRushed, seconds: float = LONGEST_SECONDS) -> None:
    deadline = monotonic() + seconds
    while is_rushed() and monotonic() < deadline:
        await asyncio.sleep(POLL_SECONDS)
