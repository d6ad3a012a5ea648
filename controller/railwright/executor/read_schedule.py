"""Decides when a writer next reads its switch: routinely, after a failure, or to await the ASIC."""

import random
from time import monotonic

from railwright.executor.shared import Shared, read_cost


class ReadSchedule:
    def __init__(self, switch: str, shared: Shared) -> None:
        self.next_at = 0.0
        self.failures = 0
        """How many reads in a row have failed."""
        self._switch, self._shared = switch, shared
        self._routine_at = 0.0
        self._polling_since: float | None = None

    @property
    def is_due(self) -> bool:
        return monotonic() >= self.next_at

    @property
    def is_routine_due(self) -> bool:
        """Whether the next read should also fetch the switch's facts."""
        return monotonic() >= self._routine_at

    @property
    def is_routine_overdue(self) -> bool:
        """Whether that can no longer give way to jobs."""
        return self.is_routine_due and not self._shared.priority.seconds_to_defer(self._routine_at)

    @property
    def is_polling(self) -> bool:
        return self._polling_since is not None

    @property
    def is_hopeful(self) -> bool:
        """Whether it is still retrying or polling, so that a command should wait for it."""
        timing, since = self._shared.timing, self._polling_since
        if self.failures:
            return self.failures < timing.attempts
        return since is not None and monotonic() - since < timing.programming

    def put_off(self) -> bool:
        """A routine read joins no queue, since the switch could send no job's Set meanwhile."""
        shared, pause = self._shared, random.uniform(1, 3)
        if self.is_polling or not self.next_at >= self._routine_at > 0:
            return False
        if not shared.priority.seconds_to_defer(self._routine_at):
            wait = shared.routine_reads.when(self._switch, read_cost(shared.planner.topology))
            pause = wait or (pause if shared.reads.locked() or shared.turn.locked() else 0)
        if pause:
            self.next_at = monotonic() + pause
        return bool(pause)

    def poll(self) -> None:
        now, timing = monotonic(), self._shared.timing
        self._polling_since = self._polling_since or now
        waited = now - self._polling_since
        self.next_at = now + min(max(waited / 2, timing.first_poll), timing.longest_poll)

    def restart_polling(self) -> None:
        """Makes the next polls quick again, after something that the switch must act on."""
        self._polling_since = None

    def rest(self) -> None:
        """Keeps the routine read on schedule, so that no job's read has to fetch the facts."""
        self._polling_since, self.next_at = None, self._routine_at

    def note_routine_read(self) -> None:
        planner = self._shared.planner
        # Add jitter once, so that jobs do not wait behind a fabric-wide reread.
        spread = 1 if self._routine_at else random.uniform(0.5, 1.5)
        interval = self._shared.timing.reread_among(len(planner.views), planner.topology)
        self._routine_at = monotonic() + interval * spread

    def note_failure(self) -> None:
        self.start_over(self._shared.timing.backoff(self.failures))
        self.failures += 1

    def start_over(self, seconds: float) -> None:
        """Reads everything again after a pause: it may come back as another image or switch."""
        self._routine_at, self._polling_since, self.next_at = 0.0, None, monotonic() + seconds
