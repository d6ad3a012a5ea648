"""A small cache of answers that go out of date."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from time import monotonic
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Answers kept for a while. Those who ask at once share one, and a failure is not kept."""

    def __init__(self, seconds: float, most: int = 1024) -> None:
        self._seconds, self._most = seconds, most
        self._answers: dict[Hashable, tuple[float, asyncio.Future[T]]] = {}

    async def get(self, key: Hashable, ask: Callable[[], Awaitable[T]]) -> T:
        asked, answer = self._answers.get(key, (0.0, None))
        if not answer or (answer.done() and not self._is_good(asked, answer)):
            answer = asyncio.ensure_future(ask())
            self._answers.pop(key, None)
            self._answers[key] = monotonic(), answer
            if len(self._answers) > self._most:
                del self._answers[next(iter(self._answers))]
        return await asyncio.shield(answer)

    def _is_good(self, asked: float, answer: asyncio.Future[T]) -> bool:
        has_failed = answer.cancelled() or answer.exception()
        return not has_failed and monotonic() - asked < self._seconds
