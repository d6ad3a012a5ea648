"""Simulates SONiC's host service, which runs the GCU for each Set, in real time."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.gnmi.faults import Faults, Hold
from railwright.lab.twin.request import SetOps
from railwright.lab.twin.switch import PendingSet, TwinSwitch
from railwright.lab.twin.timing import SET_LIMIT_SECONDS


@dataclass(eq=False)
class Host:
    """Runs one Set at a time, to its end. Neither a cancelled call nor a timeout stops it."""

    switch: TwinSwitch
    _faults: Mapping[str, Faults]
    _time_scale: float
    _lock: asyncio.Lock
    # Exceptions from `on_move` observers. A client would only see a failed Set and retry.
    crashes: list[BaseException] = field(default_factory=list)
    _work: set[asyncio.Task[SetError | None]] = field(default_factory=set)
    _lag: asyncio.TimerHandle | None = None

    @property
    def faults(self) -> Faults:
        return self._faults[self.switch.name]

    @property
    def is_busy(self) -> bool:
        return bool(self._work)

    async def serve(self, ops: SetOps) -> None:
        """Runs a Set, and returns or raises when SONiC would answer, perhaps before its end."""
        faults = self.faults
        fail_after, faults.fail_next_after = faults.fail_next_after, None
        restart_after, faults.restart_next_after = faults.restart_next_after, None
        time_out, faults.time_out_next = faults.time_out_next, False
        hold, faults.next_hold = faults.next_hold, None

        timed_out: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        if time_out:
            timed_out.set_result(None)
        submit = partial(
            self.switch.submit, ops, fail_after=fail_after, restart_after=restart_after
        )
        work = asyncio.create_task(self._submit_and_run(submit, hold, timed_out))
        self._work.add(work)
        work.add_done_callback(self._forget)
        # Unlike awaiting the task, waiting for it does not pass a cancellation on.
        await asyncio.wait([work, timed_out], return_when=asyncio.FIRST_COMPLETED)
        if timed_out.done():
            raise SetError(Cause.TIMEOUT, f"Timeout {SET_LIMIT_SECONDS}")
        if error := work.result():
            raise error

    async def settle(self) -> None:
        while self._work:
            await asyncio.wait(self._work)

    async def stop(self) -> None:
        if self._lag:
            self._lag.cancel()
        for work in self._work:
            work.cancel()
        await self.settle()

    def _forget(self, work: asyncio.Task[SetError | None]) -> None:
        self._work.discard(work)
        if not work.cancelled() and (crash := work.exception()):
            self.crashes.append(crash)

    async def _submit_and_run(
        self, submit: Callable[[], PendingSet], hold: Hold | None, timed_out: asyncio.Future[None]
    ) -> SetError | None:
        if hold and hold.after_moves is None:
            await hold.stop()
        pending = submit()
        if task := asyncio.current_task():
            # A restart must end the Set wherever it waits: for the lock, at a hold or in a delay.
            pending.on_lost = task.cancel
        try:
            await self._run(pending, hold, timed_out)
        except asyncio.CancelledError:
            if not pending.done:
                raise
        if hold:
            hold.finished.set()
        return pending.error

    async def _run(
        self, pending: PendingSet, hold: Hold | None, timed_out: asyncio.Future[None]
    ) -> None:
        async with self._lock:
            while not pending.done:
                if hold and pending.moves in (hold.after_moves, pending.planned_moves):
                    await hold.stop()
                elapsed = pending.seconds
                pending.saves = not timed_out.done()
                self._step()
                await self._sleep(pending, elapsed, timed_out)

    async def _sleep(
        self, pending: PendingSet, elapsed: float, timed_out: asyncio.Future[None]
    ) -> None:
        """Sleeps for the last step's duration. Even without delays, this yields to other calls."""
        if self._time_scale and pending.seconds > SET_LIMIT_SECONDS and not timed_out.done():
            await asyncio.sleep((SET_LIMIT_SECONDS - elapsed) * self._time_scale)
            timed_out.set_result(None)
            elapsed = SET_LIMIT_SECONDS
        await asyncio.sleep((pending.seconds - elapsed) * self._time_scale)

    def _step(self) -> None:
        # With auto_program=False, the test programs the ASIC itself.
        if not (self.faults.programming_lag and self.switch.auto_program):
            self.switch.step()
            return
        self.switch.auto_program = False
        try:
            self.switch.step()
        finally:
            self.switch.auto_program = True
        self._program_later()

    def boot(self) -> None:
        is_late = bool(self.faults.programming_lag)
        self.switch.restart(programmed=not is_late)
        if is_late:
            self._program_later()

    def _program_later(self) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + self.faults.programming_lag
        if self._lag:
            due = min(due, self._lag.when())
            self._lag.cancel()
        self._lag = loop.call_at(due, self._catch_up)

    def _catch_up(self) -> None:
        self._lag = None
        try:
            self.switch.catch_up()
        except Exception as crash:
            self.crashes.append(crash)
