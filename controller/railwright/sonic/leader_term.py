"""The period for which a replica holds the Lease. Every write checks it just before sending.

Cancelling a former leader's tasks is not enough: a process that resumes after a pause runs its
ready tasks before it checks any timer.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, time
from typing import NamedTuple, Self


class Deadline(NamedTuple):
    """Uses two clocks: the monotonic one stops during suspend, and the wall one can be set back."""

    by_monotonic: float
    by_wall: float

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(monotonic() + seconds, time() + seconds)

    @property
    def seconds_left(self) -> float:
        return min(self.by_monotonic - monotonic(), self.by_wall - time())


class Term:
    """A term of leadership. Once it has ended, it cannot be extended."""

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
    def as_current(self) -> Iterator[None]:
        """Makes this the current term in the block, and in every task that the block starts."""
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
    """Whether the current task belongs to a leader whose term has ended."""
    term = current()
    return term is not None and not term.seconds_left
