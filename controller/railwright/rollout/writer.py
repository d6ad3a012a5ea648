"""The one writer of one switch: read, ask the Planner, send, read again.

It has no queue. Work that arrives during a Set only changes the Planner's next answer, so
whatever waited goes out together.
"""

import asyncio
import math
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from time import monotonic
from typing import NoReturn

from railwright.api.faults import UserError
from railwright.fabric.identity import check_identity
from railwright.fabric.topology import Target
from railwright.plan.model import Change, Observed, Unknown
from railwright.plan.planner import Planner
from railwright.plan.steps import PERMITS, TUNE
from railwright.rollout.connections import Connections
from railwright.rollout.events import Event, Read, Sending, Sent
from railwright.rollout.ledger import Ledgers
from railwright.sonic.switch import SwitchClient, SwitchError


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    first_poll: float = 0.02
    longest_poll: float = 5
    first_retry: float = 0.5
    longest_retry: float = 60
    reread: float = 60
    """How often a switch at rest is read for drift."""
    first_reads: float = 10
    """How long the first write waits for every switch to be tried, in case one holds rules."""
    tuning_yields: float = 30
    """How long tuning stands back for a job's permits, which could not overtake it once sent."""
    attempts: float = math.inf
    """Failures in a row after which a switch is given up."""
    programming: float = math.inf
    """How long STATE_DB may take before a switch is given up."""


@dataclass
class Shared:
    """What all the writers of one fabric share."""

    planner: Planner
    connections: Connections
    ledgers: Ledgers
    timing: Timing
    emit: Callable[[Event], None]
    wake: Callable[[set[Target]], None]
    rested: Callable[[], None]
    reads: asyncio.Semaphore
    turn: asyncio.Lock
    disruption: asyncio.Lock
    started: asyncio.Event


class Writer:
    def __init__(self, target: Target, shared: Shared, *, inherited: bool) -> None:
        self.target = target
        self.resting = False
        """Whether it has nothing to do, or has given up."""
        self.tried = asyncio.Event()
        self._shared = shared
        self._view = shared.planner.views[target.switch]
        self._woken = asyncio.Event()
        # How the last Set ended, kept until a read succeeds and the Planner can be told.
        self._may_land, self._error = inherited, ""
        self._has_sent = inherited
        self._read_at, self._retry_at, self._tune_at = 0.0, math.inf, math.inf
        self._failed_reads = self._failed_sets = 0
        self._programming_since: float | None = None

    @property
    def is_settled(self) -> bool:
        """Whether no Set, of ours or inherited, can land on this switch any more."""
        view = self._view
        return not self._has_sent or (view.token is not None and not view.flight)

    def wake(self) -> None:
        self.resting = False
        self._woken.set()

    async def run(self) -> NoReturn:
        planner = self._shared.planner
        while True:
            self._woken.clear()
            if monotonic() >= self._retry_at:
                self._retry_at = math.inf
                planner.retry(self.target)
            if change := self._due():
                await self._write(change)
            elif monotonic() >= self._read_at:
                await self.read()
            else:
                await self._rest()

    def _due(self) -> Change | None:
        shared, planner = self._shared, self._shared.planner
        writable = shared.started.is_set() and planner.topology.fabric.spec.writable
        change = planner.peek(self.target) if writable else None
        if change and change.stage == TUNE and planner.outlook(self.target).expects_permits:
            self._tune_at = min(self._tune_at, monotonic() + shared.timing.tuning_yields)
            return change if monotonic() >= self._tune_at else None
        self._tune_at = math.inf
        return change

    async def _rest(self) -> None:
        timing, since = self._shared.timing, self._programming_since
        rereading = 0 < self._failed_reads < timing.attempts
        polling = since is not None and monotonic() - since < timing.programming
        next_write = min(self._retry_at, self._tune_at)
        reading = rereading or (polling and not self._failed_reads)
        self.resting = not reading and next_write == math.inf
        self._shared.rested()
        with suppress(TimeoutError):
            async with asyncio.timeout(min(self._read_at, next_write) - monotonic()):
                await self._woken.wait()

    async def _client(self) -> SwitchClient:
        switch = self._shared.planner.topology.switches[self.target.switch]
        return await self._shared.connections.to(self.target, switch.spec.management)

    async def read(self) -> None:
        view = self._view

        def known() -> tuple[object, ...]:
            return view.config, view.status, view.token, view.flight, view.read_error

        before = known()
        await self._read()
        self.tried.set()
        self._shared.emit(Read(self.target, view.read_error, changed=known() != before))

    async def _read(self) -> None:
        shared, timing = self._shared, self._shared.timing
        try:
            async with shared.reads:
                ledger = await shared.ledgers.load(self.target.switch)
                client = await self._client()
                # In this order, a rule that is in neither answer has left the ASIC too.
                config = await client.read_config()
                status = await client.read_acl_status()
            # Many answers can arrive at once. One per turn of the loop leaves room for a Lease.
            async with shared.turn:
                await asyncio.sleep(0)
            check_identity(shared.planner.topology, self.target.switch, config)
        except UserError as error:
            shared.planner.observe(self.target, Unknown(str(error)))
            self._read_at = monotonic() + self._backoff(self._failed_reads)
            self._failed_reads += 1
            await shared.connections.drop(self.target)
            return
        observed = Observed(config, status, self._may_land, self._error, ledger)
        self._may_land, self._error, self._failed_reads = False, "", 0
        shared.wake(shared.planner.observe(self.target, observed))
        now, view = monotonic(), self._view
        if not view.failures:
            self._failed_sets = 0
        elif view.paused and self._retry_at == math.inf and self._failed_sets < timing.attempts:
            self._failed_sets += 1
            if self._failed_sets < timing.attempts:
                self._retry_at = now + self._backoff(self._failed_sets - 1)
        if view.is_programming:
            self._programming_since = self._programming_since or now
            waited = now - self._programming_since
            self._read_at = now + min(max(waited / 2, timing.first_poll), timing.longest_poll)
        else:
            self._programming_since, self._read_at = None, now + timing.reread

    def _backoff(self, failures: int) -> float:
        timing = self._shared.timing
        return min(timing.first_retry * 2.0 ** min(failures, 30), timing.longest_retry)

    async def _write(self, expected: Change) -> None:
        shared = self._shared
        async with AsyncExitStack() as stack:
            if expected.disruptive:
                await stack.enter_async_context(shared.disruption)
            if not _is_narrow(expected):
                await self.read()
            # The world may have moved while we waited: start again if the change did.
            change = shared.planner.peek(self.target)
            if not change or (change.stage, change.disruptive) != (
                expected.stage,
                expected.disruptive,
            ):
                return
            if change := shared.planner.begin(self.target):
                await self._send(change)
                await self.read()
                if change.disruptive and (
                    self._view.read_error or change.stage in self._view.failures
                ):
                    # What hurt one switch must not be tried on the next.
                    shared.planner.allow_disruption = False

    async def _send(self, change: Change) -> None:
        shared = self._shared
        shared.emit(Sending(change))
        began = monotonic()
        try:
            await shared.ledgers.extend(self.target.switch, change.originals)
            client = await self._client()
            self._has_sent = True
            await client.write(change.patch)
        except UserError as error:
            self._error = str(error)
            self._may_land = isinstance(error, SwitchError) and error.may_land
        self._programming_since = None
        shared.emit(Sent(change, monotonic() - began, self._error))


def _is_narrow(change: Change) -> bool:
    """Whether it touches only our own entries, so that an old read can overwrite no one's work."""
    return change.stage in (PERMITS, TUNE) and all(len(op.path) > 1 for op in change.patch)
