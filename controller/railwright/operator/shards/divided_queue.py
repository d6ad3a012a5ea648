"""A queue for work that any replica may do, which spares them from all doing it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import Generic, NoReturn, TypeVar

from railwright.executor.priority import Priority, Rank
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.shards.replicas import Replicas

T = TypeVar("T", bound=Hashable)

FALLBACK_SECONDS = 10.0
"""How long an item is left to the replica that it falls to, which may have died."""


class DividedQueue(Generic[T]):
    def __init__(
        self,
        reconcile: Callable[[T], Awaitable[None]],
        rank: Rank,
        priority: Priority,
        replicas: Replicas,
        *,
        delay: float,
    ) -> None:
        self._replicas = replicas
        self._ours = WorkQueue(reconcile, rank, priority, delay=delay)
        self._theirs = WorkQueue(reconcile, Rank.ROUTINE, priority, delay=FALLBACK_SECONDS)

    def add(self, items: Iterable[T]) -> None:
        replicas = self._replicas
        for item in items:
            is_ours = replicas.is_chosen(str(item), replicas.working)
            (self._ours if is_ours else self._theirs).add([item])

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._theirs.run())
            await self._ours.run()
