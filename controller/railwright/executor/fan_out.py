"""Runs one coroutine function over many items, with a limit on how many run at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CONCURRENT_READS = 256
"""How many switches are read at once."""


async def map_bounded(
    work: Callable[[Item], Awaitable[Result]], items: Iterable[Item], limit: int = CONCURRENT_READS
) -> list[Result]:
    """Returns the result for each item, in order. A failure is raised once nothing is in flight.

    Each failure ends one of the `limit` workers, so catch in `work` what must stop no other item.
    """
    pending = list(enumerate(items))
    remaining, results = iter(pending), dict[int, Result]()

    async def worker() -> None:
        for index, item in remaining:
            results[index] = await work(item)

    workers = (worker() for _ in range(min(limit, len(pending))))
    for failure in await asyncio.gather(*workers, return_exceptions=True):
        if failure is not None:
            raise failure
    return [results[index] for index, _ in pending]
