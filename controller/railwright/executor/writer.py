"""The only writer of one switch, in a loop: read, ask the Planner, send, read again.

It has no queue. Work that arrives during a Set only changes the Planner's next answer, so
whatever waited goes out together.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from time import monotonic
from typing import NoReturn

from railwright.api.switch import Management
from railwright.common.errors import UserError
from railwright.compiler import markers
from railwright.configdb.config import edited
from railwright.configdb.facts import Health
from railwright.configdb.interfaces import ROUTED
from railwright.executor import access
from railwright.executor.events import Read, Sending, Sent
from railwright.executor.exchange_lock import ExchangeLock
from railwright.executor.history import HistoryRecord
from railwright.executor.managing_switch import SameSwitch
from railwright.executor.neighbours import NeighbourClearer
from railwright.executor.read_schedule import ReadSchedule
from railwright.executor.reading import Expected, read_switch
from railwright.executor.records import Records
from railwright.executor.shared import Shared
from railwright.isolation.backends import BACKEND
from railwright.planner.model import Change, SavedState, Unknown
from railwright.planner.ports import stale_neighbours
from railwright.planner.rollout.batching import health_to_restore
from railwright.planner.stages import DRAIN, FENCE, PERMITS, STAGED, TUNE
from railwright.planner.static.login_order import changes_access
from railwright.sonic.readings import read_health
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.identity import check_identity
from railwright.topology.neighbours import Neighbour, neighbours_of
from railwright.topology.topology import Topology

_JOB_STAGES = (PERMITS, TUNE)
_ALWAYS_CONFIRMED = frozenset({*BACKEND.CONFIG_TABLES, markers.OPERATOR.table})
"""What a release rests on: the interfaces, the isolation, and the markers with the token."""


def _to_confirm(change: Change) -> frozenset[str]:
    return _ALWAYS_CONFIRMED.union(change.tables, change.before.keys() & ROUTED)


class Writer:
    def __init__(self, switch: str, shared: Shared, *, inherited: bool) -> None:
        self.switch = switch
        self.is_idle = False
        """Whether it has nothing to do, or has given up."""
        self.tried = asyncio.Event()
        self.records = Records(switch, shared)
        self._shared = shared
        self._view = shared.planner.views[switch]
        self._woken = asyncio.Event()
        self._lock = ExchangeLock(lambda: shared.connections.drop(switch))
        # How the last Set ended, kept until a read succeeds and the Planner can be told.
        self._may_land, self._error = inherited, ""
        self._has_sent = inherited
        self._retry_at = self._held_until = math.inf
        self._reads = ReadSchedule(switch, shared)
        self._clearer = NeighbourClearer(
            self._view.addresses, self._clear_neighbour, shared.timing.reread
        )
        self._has_just_read = self._must_read = self._may_be_starting = False
        self._failed_sets = 0
        self._job_tables = frozenset[str]()
        """The tables that confirm the last Set, if that was a job's and all has gone to plan."""

    @property
    def is_settled(self) -> bool:
        """Whether no Set, ours or an earlier writer's, can still be applied to this switch."""
        return not self._has_sent or self._view.is_settled

    def wake(self) -> None:
        self.is_idle = False
        self._woken.set()

    async def run(self) -> NoReturn:
        planner = self._shared.planner
        while True:
            self._woken.clear()
            if monotonic() >= self._retry_at:
                self._retry_at = math.inf
                planner.retry(self.switch)
            if self._must_read:
                await self.read()
            elif change := self._due():
                await self._write(change)
            elif self._reads.is_due:
                if not self._reads.put_off():
                    await self.read(whole=False)
            elif neighbours := self._neighbours_to_clear():
                if await self._clearer.clear_first(neighbours):
                    self._reads.restart_polling()
                    await self.read()
                    self._shared.emit(Read(self.switch, self._view.read_error, changed=True))
            else:
                await self._wait_for_work()

    def _neighbours_to_clear(self) -> list[str]:
        planner = self._shared.planner
        may = self._shared.started.is_set() and not planner.goal.skips(self.switch)
        stale = stale_neighbours.to_clear(planner.context(self.switch)) if may else []
        return self._clearer.due(stale)

    async def _clear_neighbour(self, ip: str) -> None:
        async with self._lock, self._lock.exchange():
            client = await self._shared.connections.over_ssh(self.switch, self._management)
            await client.clear_neighbour(ip)

    def _due(self) -> Change | None:
        shared, planner = self._shared, self._shared.planner
        writable = shared.started.is_set() and planner.topology.is_writable(self.switch)
        change = planner.next_change(self.switch) if writable else None
        if change and (seconds := self._seconds_to_hold(change)):
            self._held_until = min(self._held_until, monotonic() + seconds)
            return change if monotonic() >= self._held_until else None
        self._held_until = math.inf
        return change

    def _seconds_to_hold(self, change: Change) -> float:
        """A Set takes seconds, so it waits for permits that could otherwise only follow it."""
        context, timing = self._shared.planner.context(self.switch), self._shared.timing
        if change.stage == TUNE and context.expects_permits:
            return timing.tuning_deferral
        only_grants = change.stage == PERMITS and None not in change.edits.values()
        return timing.gathering if only_grants and context.awaits_record else 0

    async def _wait_for_work(self) -> None:
        self._has_just_read = False
        await self.records.catch_up()
        if self._woken.is_set():
            return
        if not self._reads.is_polling and self._is_awaited():
            self._reads.poll()
        next_write = min(self._retry_at, self._held_until)
        self.is_idle = not self._reads.is_hopeful and next_write == math.inf
        self._shared.on_idle()
        with suppress(TimeoutError):
            wake_at = min(self._reads.next_at, next_write, self.records.history_due)
            async with asyncio.timeout(wake_at - monotonic()):
                await self._woken.wait()

    @property
    def _topology(self) -> Topology:
        """A health check may still be under way when the switch leaves."""
        if self.switch not in (topology := self._shared.planner.topology).switches:
            raise SwitchError("it has left the fabric")
        return topology

    @property
    def _management(self) -> Management:
        return self._topology.switches[self.switch].spec.management

    @property
    def _neighbours(self) -> list[Neighbour]:
        return neighbours_of(self._topology, self.switch)

    async def _client(self) -> SwitchClient:
        return await self._shared.connections.to(self.switch, self._management)

    def _new_connection(self) -> AbstractAsyncContextManager[SwitchClient]:
        return self._shared.connections.afresh(self.switch, self._management)

    async def prove_access(self) -> None:
        await access.prove_access(self._new_connection, self._shared.timing)

    async def read_health(self) -> Health:
        async with self._lock, self._lock.exchange():
            health = await read_health(await self._client(), self._view.config, self._neighbours)
        self._shared.planner.observe_health(self.switch, health)
        return health

    async def check_health(self) -> None:
        """Rereads health for a partner that will rely on this switch, unless a Set is in flight."""
        if not self._view.flight and not self._view.read_error:
            try:
                await self.read_health()
            except UserError:
                self._shared.planner.observe_health(self.switch, Health(told=False))

    def mark_checked(self) -> None:
        self._view.set_unchecked(None)
        self.records.is_ledger_behind = True
        self.wake()

    def reread(self) -> None:
        """Makes the writer start a new read before it does anything else."""
        self._must_read = True
        self.wake()

    def on_lost(self, why: str) -> None:
        """Forgets the switch's state, since it may be restarting with any rules that it saved."""
        problem = f"{why}, so it may have restarted; it is read as soon as it answers"
        self._lock.abort(problem)
        self._forget(Unknown(problem, is_anothers=self._view.is_anothers))
        self._reads.start_over(self._shared.timing.first_retry)
        self._shared.emit(Read(self.switch, problem, changed=True))
        self.wake()

    def on_back(self) -> None:
        if self._view.read_error:
            self._lock.abort(self._view.read_error)  # A read may be waiting on a dead connection.
        self._reads.failures = self._failed_sets = 0
        self._retry_at = min(self._retry_at, monotonic())
        self.reread()

    def _forget(self, unknown: Unknown) -> None:
        self._shared.wake(self._shared.planner.observe(self.switch, unknown))
        self._may_be_starting = True

    async def is_readable(self) -> bool:
        """Asks the writer for a read, and returns whether it succeeded."""
        self.tried.clear()
        self.reread()
        await self.tried.wait()
        return not self._view.read_error

    async def read(self, *, whole: bool = True) -> None:
        """Unless `whole`, the tables of a job's Set may stand for all of CONFIG_DB."""
        view = self._view

        def known() -> tuple[object, ...]:
            entries = view.config, view.isolation.status, view.vrfs.reported, view.neighbours
            readings = view.facts, view.would_drop, view.lldp, view.dead, view.unseen
            trust = view.token, view.flight, view.read_error, view.is_outdated
            return entries, readings, trust

        before = known()
        async with self._lock:
            await self._read(None if whole else self._expected(), self._read_limit(whole=whole))
        self._has_just_read = self._shared.started.is_set()
        self.tried.set()
        self._shared.emit(Read(self.switch, view.read_error, changed=known() != before))

    def _expected(self) -> Expected | None:
        """Returns what a job's Set should have left, unless there is a reason to read it all."""
        view = self._view
        is_in_doubt = self._must_read or self._may_be_starting or view.token is None
        if self._reads.is_routine_overdue or is_in_doubt or not self._job_tables:
            return None
        config = edited(view.config, view.flight.edits) if view.flight else view.config
        return Expected(config, self._job_tables)

    def _read_limit(self, *, whole: bool) -> AbstractAsyncContextManager[None]:
        """Like a job's Set, the reads that confirm it wait for no other switch."""
        is_a_jobs = self._job_tables and not (whole or self._reads.failures)
        return nullcontext() if is_a_jobs else self._in_turn()

    @asynccontextmanager
    async def _in_turn(self) -> AsyncIterator[None]:
        shared = self._shared
        async with shared.retries if self._reads.failures else shared.reads:
            yield
            async with shared.turn:
                await asyncio.sleep(0)

    async def _read(
        self, expected: Expected | None, limit: AbstractAsyncContextManager[None]
    ) -> None:
        shared, timing = self._shared, self._shared.timing
        ask_facts = not expected and self._reads.is_routine_due
        saved, self._must_read = None, False
        try:
            async with self._lock.exchange():
                async with limit:
                    originals, saved = await self.records.load()
                    wants_facts = ask_facts or self._may_be_starting
                    seen = await read_switch(
                        await self._client(),
                        self._view.facts,
                        ask_facts=wants_facts,
                        neighbours=self._neighbours if wants_facts else (),
                        ask_lldp=ask_facts and shared.planner.topology.fabric.spec.lldp.is_read,
                        ask_interfaces=self._ask_interfaces(saved, is_routine=ask_facts),
                        ask_routers=self._has_vrfs(saved),
                        expected=expected,
                    )
                check_identity(shared.planner.topology, self.switch, seen.config)
                if loaded := await self.records.follow_rename(seen.config):
                    originals, saved = loaded
                    # Its previous writer may have left a Set in flight.
                    self._may_land |= bool(self.records.former) and not self._view.was_read
        except UserError as error:
            self._forget(Unknown(str(error), saved, isinstance(error, SameSwitch)))
            self._reads.note_failure()
            await shared.connections.drop(self.switch)
            return
        if ask_facts:
            self._reads.note_routine_read()
        if not expected or seen.config is not expected.config:
            self._job_tables = frozenset()
        seen = replace(
            seen, in_flight=self._may_land, error=self._error, originals=originals, saved=saved
        )
        self._may_land, self._error, self._reads.failures = False, "", 0
        self.records.is_ledger_behind = True
        shared.wake(shared.planner.observe(self.switch, seen))
        now, view = monotonic(), self._view
        self._may_be_starting &= view.is_catching_up  # Until then STATE_DB may lack facts too.
        if not view.failures:
            self._failed_sets = 0
        elif view.paused and self._retry_at == math.inf and self._failed_sets < timing.attempts:
            self._failed_sets += 1
            if self._failed_sets < timing.attempts:
                self._retry_at = now + timing.backoff(self._failed_sets - 1)
        if view.is_programming or self._is_awaited():
            self._reads.poll()
        else:
            self._reads.rest()

    def _ask_interfaces(self, saved: SavedState, *, is_routine: bool) -> bool | None:
        """True where there are tenant prefixes. None tries for ND entries, to spot forgeries."""
        topology, view = self._shared.planner.topology, self._view
        is_declared = topology.prefixes and topology.host_ports(self.switch)
        if saved.prefixes or view.addresses.prefixes or is_declared:
            return True
        is_due = is_routine or view.neighbours is None  # Reads for a job skip them.
        return None if is_due and topology.has_ipv6_hosts(self.switch) else False

    def _has_vrfs(self, saved: SavedState) -> bool:
        is_declared = self._topology.vrfs and self._topology.ports_on[self.switch].hosts
        return bool(is_declared or saved.vrfs or self._view.vrfs.history)

    def _is_awaited(self) -> bool:
        """Whether only a read can end a wait: for router interfaces, or a stale ARP/ND entry."""
        vrfs = self._view.vrfs
        if vrfs.history and not (vrfs.is_readable or self._view.read_error):
            return True
        has_any = bool(self._view.addresses.stale_neighbours)
        return has_any and stale_neighbours.is_awaited(self._shared.planner.context(self.switch))

    async def _write(self, expected: Change) -> None:
        shared = self._shared
        if expected.stage == FENCE:
            shared.ledgers.evict(self.switch)
        if expected.stage == DRAIN:
            await shared.check_partners([self.switch])
        async with shared.connections.turn(self.switch, self._management):
            is_fresh = expected.stage == PERMITS and self._has_just_read
            if not (is_fresh or await self._overwrites_nothing_unseen(expected)):
                await self.read()
            async with self._lock:
                # The next change may differ after the wait. If so, start again.
                is_held = expected.stage == TUNE and not self._due()
                if is_held or not (change := shared.planner.begin(self.switch, expected.stage)):
                    return
                self._held_until = math.inf
                await self._send(change)
        await self.read(whole=False)

    async def _overwrites_nothing_unseen(self, change: Change) -> bool:
        """Whether a job's Set touches only our own entries, or tables that are as last read."""
        if change.stage not in _JOB_STAGES:
            return False
        if not change.originals and all(len(op.path) > 1 for op in change.patch):
            return True
        with suppress(UserError):
            async with self._lock, self._lock.exchange():
                as_read = Expected(change.before, _to_confirm(change))
                return await as_read.is_confirmed(await self._client())
        return False

    async def _send(self, change: Change) -> None:
        shared, is_staged = self._shared, change.stage in STAGED
        rollout_id = shared.planner.rollout_state.rollout_id if is_staged else ""
        record = HistoryRecord.of(change, shared.by, rollout_id)
        if is_staged:
            self._view.set_unchecked(health_to_restore(shared.planner.context(self.switch)))
        shared.emit(Sending(change))
        began = monotonic()
        try:
            async with self._lock.exchange():
                await self.records.keep_before(change, record)
                if change.direct:
                    send = (await shared.connections.over_ssh(self.switch, self._management)).load
                else:
                    send = (await self._client()).write
                self._has_sent = True
                await send(change.patch)
            # This is never aborted, since its connection may be the last way in.
            if changes_access(change.before, change.edits):
                held = await self._client()
                await access.confirm_or_revert(change, held, self._new_connection, shared.timing)
        except UserError as error:
            self._error = str(error)
            self._may_land = isinstance(error, SwitchError) and error.may_land
        self._reads.restart_polling()
        is_plain = change.stage in _JOB_STAGES and not self._error
        self._job_tables = _to_confirm(change) if is_plain else frozenset()
        self.records.history.note(replace(record, error=self._error))
        shared.emit(Sent(change, monotonic() - began, self._error))
