"""One fabric's writers, side by side, so that a slow switch delays only itself."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from time import time_ns
from typing import NoReturn

from railwright.fabric.topology import Target
from railwright.plan.planner import Planner
from railwright.rollout import rush
from railwright.rollout.batches import BatchRunner
from railwright.rollout.connections import Connections
from railwright.rollout.events import Event
from railwright.rollout.heartbeat import Heartbeat
from railwright.rollout.ledger import Ledgers
from railwright.rollout.shared import Shared, Timing
from railwright.rollout.shelf import Shelf
from railwright.rollout.writer import Writer

CONCURRENT_READS = 256


def token_from_clock() -> int:
    """A Planner's `first_token`, above any that an earlier writer offered."""
    return time_ns() // 10**6


class Rollout:
    def __init__(
        self,
        planner: Planner,
        connections: Connections,
        shelf: Shelf,
        emit: Callable[[Event], None],
        *,
        inherited: Collection[Target] = (),
        timing: Timing | None = None,
        by: str = "operator",
        is_rushed: rush.IsRushed = rush.never,
        take_over: bool = False,
    ) -> None:
        """`inherited` names the switches on which an earlier writer's Set may still land.

        `by` is whom the history names.
        """
        self.started = asyncio.Event()
        """Set once every switch has been tried, or waited for long enough."""
        self._rested = asyncio.Event()
        self._rewired = asyncio.Event()
        self._shared = Shared(
            planner,
            connections,
            shelf,
            Ledgers(shelf),
            timing or Timing(),
            emit,
            self.wake,
            self._check_partners,
            rested=self._rested.set,
            reads=asyncio.Semaphore(CONCURRENT_READS),
            turn=asyncio.Lock(),
            by=by,
            started=self.started,
            is_rushed=is_rushed,
            take_over=take_over,
        )
        self._writers = {
            target: Writer(target, self._shared, inherited=target in inherited)
            for target in planner.topology.targets
        }
        self._runner = BatchRunner(self._shared, self._writers)
        self.batches = self._runner.batches
        self._tasks: dict[Writer, asyncio.Task[None]] = {}
        self._stopping: set[asyncio.Task[None]] = set()
        self._abandoned_a_set = False
        self._was_open = planner.topology.is_open

    @property
    def unsettled(self) -> set[Target]:
        """The switches on which a Set may still land."""
        return {target for target, writer in self._writers.items() if not writer.is_settled}

    @property
    def is_settled(self) -> bool:
        """Whether the next writer can trust its first reads."""
        return not self._abandoned_a_set and not self.unsettled

    def wake(self, targets: Iterable[Target]) -> None:
        self._runner.wake()
        for target in targets:
            if writer := self._writers.get(target):
                writer.wake()

    async def _check_partners(self, switches: Iterable[str]) -> None:
        redundancy = self._shared.planner.topology.redundancy
        names = {name for switch in switches for name in (switch, *redundancy.partners(switch))}
        writers = (writer for target, writer in self._writers.items() if target.switch in names)
        await asyncio.gather(*(writer.check_health() for writer in writers))

    def rewired(self) -> None:
        """Follows the Planner's new topology. Call it before anything else is awaited."""
        targets = self._shared.planner.topology.targets
        for target in self._writers.keys() - targets:
            writer = self._writers.pop(target)
            self._abandoned_a_set |= not writer.is_settled
            if task := self._tasks.pop(writer, None):
                task.cancel()
                self._stopping.add(task)
                task.add_done_callback(self._stopping.discard)
        for target in targets - self._writers.keys():
            # It may be back from Fenced or Planned with a Set of ours still on its way.
            self._writers[target] = Writer(target, self._shared, inherited=True)
        if self._was_open != self._shared.planner.topology.is_open:
            self._was_open = not self._was_open
            for writer in self._writers.values():
                writer.reread()  # `isolation open` and `close` write behind our back.
        for target, writer in self._writers.items():
            if self._shared.planner.views[target.switch].is_anothers:
                writer.reread()  # The other may have gone.
        self.wake(targets)
        self._rewired.set()

    async def read_all(self) -> None:
        await asyncio.gather(*(writer.read() for writer in self._writers.values()))

    async def run(self, *, heartbeats: bool = True) -> NoReturn:
        self._tasks.clear()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._allow_writes())
            group.create_task(self._runner.run())
            while True:
                self._rewired.clear()
                for writer in self._writers.values() - self._tasks.keys():
                    self._tasks[writer] = group.create_task(self._run(writer, heartbeats))
                await self._rewired.wait()

    async def _allow_writes(self) -> None:
        """An unread switch may hold rules. A large fabric takes longer, but is never silent."""
        patience, loop = self._shared.timing.first_reads, asyncio.get_running_loop()

        async def follow(writer: Writer) -> None:
            await writer.tried.wait()
            if not silence.expired():
                silence.reschedule(loop.time() + patience)

        with suppress(TimeoutError):
            async with asyncio.timeout(patience) as silence:
                await asyncio.gather(*map(follow, self._writers.values()))
        self.started.set()
        self.wake(self._writers)

    async def _run(self, writer: Writer, has_heartbeat: bool) -> None:
        if self._stopping:
            await asyncio.wait(self._stopping)  # One may have had this switch under another name.
        try:
            async with asyncio.TaskGroup() as group:
                if has_heartbeat:
                    heartbeat = Heartbeat(writer.target, self._shared, writer.lose, writer.regain)
                    group.create_task(heartbeat.run())
                await writer.run()
        finally:
            await writer.records.finish()
            await self._shared.connections.drop(writer.target)

    async def converge(self) -> None:
        """Runs until no writer has anything left that it can do."""
        async with asyncio.TaskGroup() as group:
            self.wake(self._writers)
            running = group.create_task(self.run(heartbeats=False))
            workers: list[Writer | BatchRunner] = [*self._writers.values(), self._runner]
            while not (self.started.is_set() and all(worker.resting for worker in workers)):
                self._rested.clear()
                await self._rested.wait()
            running.cancel()
