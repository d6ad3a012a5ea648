"""Decides which work goes first: releases, then revocations, then everything else.

Whoever starts a release or a revocation tells `Priority`. Work of a lower rank is deferred while
that is under way, but only up to a limit, so that a steady stream of new pods cannot starve it.
A Set is never deferred.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from enum import IntEnum
from time import monotonic

EXPECTED_SECONDS = 3.0
"""How long a release or a revocation outranks other work. One that takes longer may be stuck."""
REVOCATION_SECONDS = 0.25
"""The limit for a revocation. It is short, since a release may be waiting for those ports."""
DEFAULT_SECONDS = 5.0
"""The limit for routine reads, history records, status updates, checks and counter samples."""
POD_MESSAGE_SECONDS = 15.0
"""The limit for telling a pod why it waits. Those patches would add to a backlog of releases."""
LONGEST_SECONDS = 30.0
"""The limit for predictions."""
ROUTINE_SHARE = 0.2
"""The share of the time that a queue's routine work gets when it is overdue but still outranked."""
POLL_SECONDS = 0.1


class Rank(IntEnum):
    """The lower number goes first."""

    RELEASE = 0
    REVOCATION = 1
    ROUTINE = 2

    @property
    def max_seconds(self) -> float:
        """How long work of this rank may be deferred."""
        return (0, REVOCATION_SECONDS, DEFAULT_SECONDS)[self]


_RANKS = tuple(Rank)


class Priority:
    """One process has one, since all its fabrics share an event loop and an API server."""

    def __init__(self) -> None:
        self._began = {rank: OrderedDict[Hashable, float]() for rank in Rank}
        """What is under way, oldest first."""

    def begin(self, rank: Rank, work: Hashable) -> None:
        """Says that some work is under way, or has made progress."""
        self._began[rank][work] = monotonic()
        self._began[rank].move_to_end(work)

    def end(self, rank: Rank, work: Hashable) -> None:
        self._began[rank].pop(work, None)

    def outranks(self, rank: Rank = Rank.ROUTINE) -> bool:
        """Whether work that goes before this rank is under way."""
        return any(map(self._is_under_way, _RANKS[:rank]))

    def _is_under_way(self, rank: Rank) -> bool:
        began, expired = self._began[rank], monotonic() - EXPECTED_SECONDS
        while began and next(iter(began.values())) < expired:
            began.popitem(last=False)
        return bool(began)

    def seconds_to_defer(self, since: float, max_seconds: float = DEFAULT_SECONDS) -> float:
        """Returns how much longer to put off routine work that has waited `since`, or 0."""
        left = since + max_seconds - monotonic()
        return left if left > 0 and self.outranks() else 0

    async def defer(self, max_seconds: float = DEFAULT_SECONDS) -> None:
        """Waits until nothing outranks routine work, or for `max_seconds`."""
        since = monotonic()
        while self.seconds_to_defer(since, max_seconds):
            await asyncio.sleep(POLL_SECONDS)


NEVER_DEFER = Priority()
"""For work that runs where there are no pods, such as a command's."""
