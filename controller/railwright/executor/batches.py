"""Runs a rollout of static configuration: a batch, a wait, a health check, then the next batch."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic
from typing import Literal, NoReturn

from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.configdb.facts import Health
from railwright.executor.events import BatchEnded, BatchStarted
from railwright.executor.shared import Shared
from railwright.executor.writer import Writer
from railwright.planner.rollout.batching import Batches
from railwright.planner.rollout.state import Batch
from railwright.planner.stages import LOGINS


class Turn:
    """The right to run batches. A split fabric's planes take turns, so one canary goes first."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.state: Literal["Idle", "Waiting", "Running"] = "Idle"
        self.is_granted = True
        self.on_change: Callable[[], None] = lambda: None
        self.record_pause: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0)
        """Returns once the next writer would know of the rollout's pause."""
        self._wake = wake

    def grant(self, is_granted: bool) -> None:
        was_granted, self.is_granted = self.is_granted, is_granted
        if is_granted and not was_granted:
            self._wake()

    def enter(self, state: Literal["Idle", "Waiting", "Running"]) -> None:
        was, self.state = self.state, state
        if was != state:
            self.on_change()


class BatchRunner:
    def __init__(self, shared: Shared, writers: Mapping[str, Writer]) -> None:
        self.batches = Batches(shared.planner)
        self.is_idle = False
        """Whether it is waiting for something that only a writer or a person can do."""
        self._shared = shared
        self._writers = writers
        self._woken = asyncio.Event()
        self.turn = Turn(self.wake)

    def wake(self) -> None:
        self.is_idle = False
        self._woken.set()

    async def run(self) -> NoReturn:
        await self._shared.started.wait()
        while True:
            self._woken.clear()
            if names := self.batches.unchecked():
                self.turn.enter("Running")
                await self._resume(names)
            elif (batch := self.batches.choose()) and self.turn.is_granted:
                self.turn.enter("Running")
                await self._run_batch(batch)
            else:
                self.turn.enter("Waiting" if batch else "Idle")
                await self._wait_for_work()

    async def _wait_for_work(self) -> None:
        self.is_idle = not self._woken.is_set()
        self._shared.on_idle()
        await self._woken.wait()
        await asyncio.sleep(self._shared.timing.first_poll)  # Reads come in bursts.
        self._woken.clear()

    async def _run_batch(self, chosen: Batch) -> None:
        shared, batches, rollout_state = self._shared, self.batches, self.batches.rollout_state
        await shared.check_partners(name for name, interrupts in chosen.items() if interrupts)
        before = await self._health_before(chosen)
        # Things may have changed during the reads, so choose again. Any part of a batch is safe.
        batch = {n: may for n, may in batches.choose().items() if n in before and may <= chosen[n]}
        if not batch:
            return
        if batches.is_new_rollout:
            now = datetime.now(UTC)
            rollout_state.start_rollout(f"{now:%Y%m%d-%H%M%S}-r{secrets.token_hex(2)}")
        shared.wake(batches.open(batch, before))
        shared.emit(BatchStarted(rollout_state.rollout_id, batch))
        await self._written()
        names = sorted(rollout_state.touched)
        soaks = any(batch.get(name) for name in names)
        failure = rollout_state.paused or batches.left_halfway()
        await self._close(names, failure or await self._health_check(names, soaks))
        unseen = tuple(batches.unseen(names))
        shared.emit(BatchEnded(rollout_state.rollout_id, batch, rollout_state.paused, unseen))

    async def _resume(self, names: list[str]) -> None:
        rollout_state = self.batches.rollout_state
        failure = "" if rollout_state.paused else await self._health_check(names, soaks=True)
        await self._close(names, failure)
        if failure:
            self._shared.emit(BatchEnded("", dict.fromkeys(names, False), rollout_state.paused))

    async def _close(self, checked: list[str], failure: str) -> None:
        self._shared.wake(self.batches.close(failure))
        if self.batches.rollout_state.paused:
            # Until then the ledgers must ask for the check, or the next writer would go on.
            await self.turn.record_pause()
        for name in checked:
            if writer := self._writers.get(name):
                writer.mark_checked()

    async def _written(self) -> None:
        """Waits until the batch is written, or has stalled, so that no switch blocks the rest."""
        batches, timing = self.batches, self._shared.timing
        sets, deadline = -1, 0.0
        while not batches.is_written:
            if batches.is_sending or batches.rollout_state.sets != sets:
                sets, deadline = batches.rollout_state.sets, monotonic() + timing.stalled_batch
            elif monotonic() >= deadline:
                return
            self._woken.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - monotonic()):
                    await self._woken.wait()
            await asyncio.sleep(timing.first_poll)

    async def _health(self, switch: str) -> Health | str:
        writer = self._writers.get(switch)
        try:
            if writer and LOGINS in self.batches.rollout_state.begun.get(switch, ()):
                await writer.prove_access()
            return await writer.read_health() if writer else "it has left the fabric"
        except UserError as error:
            return f"its health cannot be read: {error}"

    async def _health_of(self, names: Collection[str]) -> dict[str, Health | str]:
        return dict(zip(names, await asyncio.gather(*map(self._health, names)), strict=True))

    async def _health_before(self, batch: Batch) -> dict[str, Health]:
        found = await self._health_of(batch)
        for name, answer in found.items():
            writer = self._writers.get(name)
            # Pause if only its health is unreadable. A wholly unreadable switch is skipped.
            if isinstance(answer, str) and writer and await writer.is_readable():
                self._shared.wake(self.batches.close(f"{name}: {answer}"))
                self._shared.emit(BatchEnded("", batch, self.batches.rollout_state.paused))
        return {name: answer for name, answer in found.items() if isinstance(answer, Health)}

    async def _health_check(self, names: list[str], soaks: bool) -> str:
        """Waits for links and sessions to recover, and describes any that do not in time."""
        timing = self._shared.timing
        policy = self._shared.planner.topology.fabric.spec.rollout
        if soaks:
            await asyncio.sleep(policy.soak_seconds)
        deadline = monotonic() + policy.health_timeout_seconds
        while True:
            failures = [
                f"{name}: {now if isinstance(now, str) else f'{listed(lost)} did not come back'}"
                for name, now in (await self._health_of(names)).items()
                if isinstance(now, str) or (lost := self.batches.lost(name, now))
            ]
            if not failures or monotonic() >= deadline:
                return listed(failures, 2)
            await asyncio.sleep(timing.first_retry)
