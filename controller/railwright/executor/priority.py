"""Decides which work goes first: while pods are starting, work that no pod waits for is deferred.

Releasing a pod and writing its rules are never deferred. Everything else asks `Priority`, and
has a limit here, so that a steady stream of new pods cannot starve it.
"""

import asyncio
from collections.abc import Callable
from time import monotonic

DEFAULT_SECONDS = 5.0
"""The limit for routine reads, history records, status updates, checks and counter samples."""
POD_MESSAGE_SECONDS = 15.0
"""The limit for telling a pod why it waits. Those patches would add to a backlog of releases."""
LONGEST_SECONDS = 30.0
"""The limit for predictions, and for a work queue whose last pass was slow."""
POLL_SECONDS = 0.1


class Priority:
    def __init__(self, pods_starting: Callable[[], bool]) -> None:
        self.pods_starting = pods_starting

    def seconds_to_defer(self, since: float, max_seconds: float = DEFAULT_SECONDS) -> float:
        """Returns how much longer to put off work that has waited `since`, or 0 to do it now."""
        left = since + max_seconds - monotonic()
        return left if left > 0 and self.pods_starting() else 0

    async def defer(self, max_seconds: float = DEFAULT_SECONDS) -> None:
        """Waits until no pods are starting, or for `max_seconds`."""
        since = monotonic()
        while self.seconds_to_defer(since, max_seconds):
            await asyncio.sleep(POLL_SECONDS)


NEVER_DEFER = Priority(lambda: False)
"""For work that runs where there are no pods, such as a command's."""
