"""Detects when a switch is lost and when it returns, since it may return with older rules."""

import asyncio
import random
from collections.abc import Callable, Coroutine
from contextlib import suppress
from time import monotonic
from typing import Any, NoReturn

from railwright.api.switch import Management
from railwright.common.errors import UserError
from railwright.executor.shared import Shared
from railwright.sonic.keepalive import Keepalive
from railwright.sonic.switch import SwitchError, Unreachable

_KEEPALIVES_PER_SECOND = 80
"""For the whole fabric, so that a larger one costs no more. A broken connection is seen at once."""
_RECONNECTS_PER_SECOND = 100
"""For the whole fabric, so that losing the management network does not use a whole CPU core."""
_STREAM_AGAIN_SECONDS = 3600.0
_WAIT_STEPS = 5
_MOST_LATE_STEPS = 15
_LATE = 1.05
"""A step that takes this many times its length shows that the event loop is behind."""


class Heartbeat:
    def __init__(
        self,
        switch: str,
        shared: Shared,
        on_lost: Callable[[str], None],
        on_back: Callable[[], None],
    ) -> None:
        self._switch, self._shared = switch, shared
        self._on_lost, self._on_back = on_lost, on_back
        self._is_first = True
        self._stream_at = 0.0

    @property
    def _management(self) -> Management:
        return self._shared.planner.topology.switches[self._switch].spec.management

    @property
    def _seconds_to_try_all(self) -> float:
        return len(self._shared.unreachable) / _RECONNECTS_PER_SECOND

    async def run(self) -> NoReturn:
        shared, timing = self._shared, self._shared.timing
        refusals = 0
        try:
            while True:
                began = monotonic()
                try:
                    await self._follow(self._management)
                    refusals, pause = 0, timing.reconnect
                except Unreachable:
                    shared.unreachable.add(self._switch)
                    refusals, self._stream_at = 0, 0.0
                    pause = max(timing.reconnect, self._seconds_to_try_all)
                except UserError:
                    # Failed logins in quick succession could lock the account.
                    refusals, pause = refusals + 1, timing.backoff(refusals)
                self._is_first = False
                await asyncio.sleep(began + pause - monotonic())
        finally:
            shared.unreachable.discard(self._switch)

    async def _follow(self, management: Management) -> None:
        """Watches one connection until it ends. Raises if it cannot be opened."""
        shared = self._shared
        async with shared.connections.keepalive(self._switch, management) as keepalive:
            # Short attempts notice a returning switch at once. A readable switch gets longer, as
            # do all when many are away: attempts that are cut short would only add to the load.
            view = shared.planner.views[self._switch]
            short = shared.timing.connect + self._seconds_to_try_all
            await keepalive.open(short if view.read_error else shared.timing.login)
            shared.unreachable.discard(self._switch)
            if view.read_error or not self._is_first:  # At start-up the writer reads anyway.
                self._on_back()
            if monotonic() >= self._stream_at:
                with suppress(SwitchError):
                    await self._in_time(keepalive.subscribe())
            try:
                await _first_of(keepalive.until_broken(), self._keep_alive(keepalive, management))
            except SwitchError as error:
                if keepalive.is_streaming and not isinstance(error, Unreachable):
                    # Perhaps only the stream failed, so probe with Get for a while.
                    self._stream_at = monotonic() + _STREAM_AGAIN_SECONDS
                self._on_lost(str(error))

    async def _keep_alive(self, keepalive: Keepalive, management: Management) -> None:
        while management == self._management:
            switches = len(self._shared.planner.views)
            spread = 0 if keepalive.may_go_idle else switches / _KEEPALIVES_PER_SECOND
            await asyncio.sleep(max(self._shared.timing.keepalive, spread) * random.uniform(0.8, 1))
            await self._in_time(keepalive.probe())

    async def _in_time(self, work: Coroutine[Any, Any, None]) -> None:
        """Waits in short steps, so that a pause or an overload here is not taken for silence.

        Each switch that seems lost is read again, which would keep an overload going.
        """
        silence, task = self._shared.timing.silence, asyncio.create_task(work)
        step, steps, late = silence / _WAIT_STEPS, 0, 0
        try:
            while steps < _WAIT_STEPS + min(late, _MOST_LATE_STEPS):
                began = monotonic()
                await asyncio.wait([task], timeout=step)
                if task.done():
                    return task.result()
                steps, late = steps + 1, late + (monotonic() - began > step * _LATE)
        finally:
            _abandon(task)
        raise SwitchError(f"it was silent for {silence:g} s")


async def _first_of(*works: Coroutine[Any, Any, None]) -> None:
    tasks = [*map(asyncio.create_task, works)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            _abandon(task)


def _abandon(task: asyncio.Task[None]) -> None:
    if task.cancel():
        task.add_done_callback(_abandon)
    elif not task.cancelled():
        task.exception()  # Otherwise asyncio would log it.
