"""A leader's term of office, which every write is checked against as it leaves the process.

Cancelling a leader's tasks is not enough. A process that wakes from a pause runs whatever was
ready before it looks at any timer.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, time
from typing import NamedTuple, Self


class Deadline(NamedTuple):
    """By two clocks: one stands still while the machine is suspended, and one can be set back."""

    by_monotonic: float
    by_wall: float

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(monotonic() + seconds, time() + seconds)

    @property
    def seconds_left(self) -> float:
        return min(self.by_monotonic - monotonic(), self.by_wall - time())


class Term:
    """Once it is over, it stays so."""

    def __init__(self, deadline: Deadline | None = None) -> None:
        self._deadline = deadline

    @property
    def seconds_left(self) -> float:
        if self._deadline and (left := self._deadline.seconds_left) > 0:
            return left
        self.end()
        return 0

    def extend(self, deadline: Deadline) -> None:
        if self.seconds_left:
            self._deadline = deadline

    def end(self) -> None:
        self._deadline = None

    @contextmanager
    def governing(self) -> Iterator[None]:
        """Applies to the block, and to every task that is started in it."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Term | None] = ContextVar("term", default=None)

NOT_SENT = "not sent, since this replica's hold on the Lease has run out"


def current() -> Term | None:
    return _current.get()


def is_over() -> bool:
    """Whether the caller works for a leader that may no longer write."""
    term = current()
    return term is not None and not term.seconds_left
