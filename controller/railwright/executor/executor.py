"""Runs one concurrent writer for each switch, so that a slow switch delays only itself."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from time import time_ns
from typing import NoReturn

from railwright.executor.batches import BatchRunner
from railwright.executor.connections import Connections
from railwright.executor.events import Event
from railwright.executor.fan_out import CONCURRENT_READS
from railwright.executor.heartbeat import Heartbeat
from railwright.executor.ledger import Ledgers
from railwright.executor.partner_reads import PartnerReads
from railwright.executor.priority import NEVER_DEFER, Priority
from railwright.executor.rate_limiter import RateLimiter
from railwright.executor.shared import Shared, Timing
from railwright.executor.state_store import StateStore
from railwright.executor.writer import Writer
from railwright.planner.planner import Planner

_CATCH_UP = 1.5
"""How many times faster than usual routine reads may go, once they have fallen behind."""


def token_from_clock() -> int:
    """Returns a Planner's `first_token`: a fencing token above any that an earlier writer used."""
    return time_ns() // 10**6


class Executor:
    def __init__(
        self,
        planner: Planner,
        connections: Connections,
        state_store: StateStore,
        emit: Callable[[Event], None],
        *,
        inherited: Collection[str] = (),
        timing: Timing | None = None,
        by: str = "operator",
        priority: Priority = NEVER_DEFER,
        take_over: bool = False,
    ) -> None:
        """`inherited` names the switches on which an earlier writer's Set may still be applied.

        `by` is the author to record in the history.
        """
        self.started = asyncio.Event()
        """Set once every switch has had its first read, or the wait for that has timed out."""
        self._went_idle = asyncio.Event()
        self._topology_changed = asyncio.Event()
        self._starting = asyncio.Semaphore(CONCURRENT_READS)
        timing = timing or Timing()
        self._shared = Shared(
            planner,
            connections,
            state_store,
            Ledgers(state_store),
            timing,
            emit,
            self.wake,
            self._check_partners,
            on_idle=self._went_idle.set,
            reads=asyncio.Semaphore(CONCURRENT_READS),
            retries=asyncio.Semaphore(CONCURRENT_READS),
            routine_reads=RateLimiter(_CATCH_UP * timing.most_reread / timing.reread, burst=8),
            turn=asyncio.Lock(),
            by=by,
            started=self.started,
            priority=priority,
            take_over=take_over,
        )
        self._writers = {
            switch: Writer(switch, self._shared, inherited=switch in inherited)
            for switch in planner.topology.forwarding_switches
        }
        self._partner_reads = PartnerReads(self._shared)
        self._runner = BatchRunner(self._shared, self._writers)
        self.batches, self.turn = self._runner.batches, self._runner.turn
        self._tasks: dict[Writer, list[asyncio.Task[None]]] = {}
        """For each writer, the task that runs `_run`, and those that it has started."""
        self._stopping: set[asyncio.Task[None]] = set()
        self._abandoned_a_set = False
        self._was_open = planner.topology.is_open

    @property
    def unsettled(self) -> set[str]:
        """The switches on which a Set may still be applied."""
        return {switch for switch, writer in self._writers.items() if not writer.is_settled}

    @property
    def is_settled(self) -> bool:
        """Whether the next writer can trust its first reads."""
        return not self._abandoned_a_set and not self.unsettled

    def wake(self, switches: Iterable[str]) -> None:
        self._runner.wake()
        for switch in switches:
            if writer := self._writers.get(switch):
                writer.wake()

    def reread(self, switch: str) -> None:
        if writer := self._writers.get(switch):
            writer.reread()

    async def _check_partners(self, switches: Iterable[str]) -> None:
        redundancy, own = self._shared.planner.topology.redundancy, [*switches]
        names = {name for switch in own for name in (switch, *redundancy.partners(switch))}
        writers = (writer for name, writer in self._writers.items() if name in names)
        checks = (writer.check_health() for writer in writers)
        await asyncio.gather(*checks, self._partner_reads.check(own))

    def topology_changed(self) -> None:
        """Starts and stops writers for the Planner's new topology, before any `wake` or await."""
        switches = self._shared.planner.topology.forwarding_switches
        for switch in self._writers.keys() - switches:
            writer = self._writers.pop(switch)
            self._abandoned_a_set |= not writer.is_settled
            # Cancelling only the first would let the others take a step without their switch.
            for task in self._tasks.pop(writer, ()):
                task.cancel()
                self._stopping.add(task)
                task.add_done_callback(self._stopping.discard)
        for switch in switches - self._writers.keys():
            # It may be back from Fenced or Planned, with one of our Sets still in flight.
            self._writers[switch] = Writer(switch, self._shared, inherited=True)
        if self._was_open != self._shared.planner.topology.is_open:
            self._was_open = not self._was_open
            for writer in self._writers.values():
                writer.reread()  # `isolation open` and `close` write to switches directly.
        for switch, writer in self._writers.items():
            if self._shared.planner.views[switch].is_anothers:
                writer.reread()  # The Switch that managed it may have been deleted.
        self._topology_changed.set()

    async def read_all(self) -> None:
        await asyncio.gather(*(writer.read() for writer in self._writers.values()))

    async def run(self, *, heartbeats: bool = True) -> NoReturn:
        self._tasks.clear()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._allow_writes())
            group.create_task(self._runner.run())
            if self._shared.planner.topology.part_of:
                group.create_task(self._partner_reads.run())
            while True:
                self._topology_changed.clear()
                for writer in self._writers.values() - self._tasks.keys():
                    self._tasks[writer] = [group.create_task(self._run(writer, heartbeats))]
                await self._topology_changed.wait()

    async def _allow_writes(self) -> None:
        """Holds writes until every switch is tried, as an unread one may hold rules.

        Each answer restarts the timeout, so a large fabric gets longer.
        """
        seconds, loop = self._shared.timing.first_reads, asyncio.get_running_loop()

        async def follow(writer: Writer) -> None:
            await writer.tried.wait()
            if not silence.expired():
                silence.reschedule(loop.time() + seconds)

        with suppress(TimeoutError):
            async with asyncio.timeout(seconds) as silence:
                await asyncio.gather(*map(follow, self._writers.values()))
        self.started.set()
        self.wake(self._writers)

    async def _run(self, writer: Writer, has_heartbeat: bool) -> None:
        switch = writer.switch
        if self._stopping:
            # A stopping writer may have this switch under another name.
            await asyncio.wait(self._stopping)
        try:
            # Thousands of TLS handshakes at once would all time out.
            async with asyncio.TaskGroup() as group, self._starting:
                if has_heartbeat:
                    heartbeat = Heartbeat(switch, self._shared, writer.on_lost, writer.on_back)
                    self._tasks[writer].append(group.create_task(heartbeat.run()))
                self._tasks[writer].append(group.create_task(writer.run()))
                await writer.tried.wait()
        finally:
            await writer.records.finish()
            await self._shared.connections.drop(switch)

    async def converge(self) -> None:
        """Runs until no writer has anything left that it can do."""
        async with asyncio.TaskGroup() as group:
            self.wake(self._writers)
            running = group.create_task(self.run(heartbeats=False))
            workers: list[Writer | BatchRunner] = [*self._writers.values(), self._runner]
            while not (self.started.is_set() and all(worker.is_idle for worker in workers)):
                self._went_idle.clear()
                await self._went_idle.wait()
            running.cancel()
