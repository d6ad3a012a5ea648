"""Decides when one switch's ledger and history are written, and under which name."""

import asyncio
import logging
import math
from contextlib import suppress
from time import monotonic

from railwright.common.errors import UserError
from railwright.configdb.config import Config, Originals
from railwright.executor import priority
from railwright.executor.history import History, HistoryRecord
from railwright.executor.managing_switch import SameSwitch, former_name
from railwright.executor.shared import Shared
from railwright.planner.model import Change, SavedState
from railwright.planner.stages import FENCE, STAGED
from railwright.planner.status.health import why_not_ours
from railwright.planner.switches.to_save import is_partial, to_save

log = logging.getLogger(__name__)

_FINISH_SECONDS = 2.0


class Records:
    def __init__(self, switch: str, shared: Shared) -> None:
        self.history = History(shared.state_store, switch)
        self.history_due = math.inf
        """The deadline for writing deferred history."""
        self.is_ledger_behind = False
        self.former = ""
        """The switch's previous name, while its documents are still stored under that."""
        self._switch = switch
        self._shared = shared
        self._view = shared.planner.views[switch]
        self._has_loaded = False

    async def load(self) -> tuple[Originals, SavedState]:
        """Loads the ledger, and gives it to the Planner at once, since the read may then fail."""
        originals, saved = await self._shared.ledgers.load(self._switch, self.former)
        if not self._has_loaded:
            self._view.set_unchecked(saved.unchecked)
            self._has_loaded = True
            self._shared.planner.recall(self._switch, saved)
        return originals, saved

    async def follow_rename(self, config: Config) -> tuple[Originals, SavedState] | None:
        """Returns another ledger, if the configuration shows that the switch was renamed."""
        if (former := await self._former_name(config)) == self.former:
            return None
        loaded = await self._shared.ledgers.load(self._switch, former)
        self.former = former
        return loaded

    async def _former_name(self, config: Config) -> str:
        shared, planner, name = self._shared, self._shared.planner, self._switch
        try:
            return await former_name(
                planner.topology, name, config, shared.ledgers, operator=planner.operator
            )
        except SameSwitch as error:
            if not (shared.take_over and error.former):
                raise
            return "" if error.former == name else error.former

    async def keep_before(self, change: Change, record: HistoryRecord) -> None:
        """Stores what must survive if this process dies during the Set."""
        ledgers, planner, name = self._shared.ledgers, self._shared.planner, self._switch
        if self.former and planner.goal.opening is None:
            await ledgers.rename(self.former, name)
            self.former = ""
        if self._needs_ledger_first(change):
            await ledgers.keep(name, *to_save(planner, self._switch))
        if change.stage in STAGED:
            self.history.note(record)
            await self.history.flush()  # So that it can be undone after a crash.

    def _needs_ledger_first(self, change: Change) -> bool:
        """Whether the Set may destroy information that no later read could recover."""
        if change.stage == FENCE and is_partial(self._shared.planner.context(self._switch)):
            return True
        view = self._view
        only_in_ledger = view.isolation.lost or view.addresses.prefixes or view.vrfs.history
        return bool(change.originals or change.stage in STAGED or only_in_ledger)

    async def catch_up(self) -> None:
        """Writes what is pending while the writer is idle. A failure is retried the next time."""
        shared, name = self._shared, self._switch
        try:
            if self.is_ledger_behind and self._may_keep_ledger():
                originals, saved = to_save(shared.planner, self._switch)
                await shared.ledgers.keep(name, originals, saved)
                if saved.joined:
                    self._view.mark_joined()  # A Set may be sent before the next read shows it.
                self.is_ledger_behind = bool(saved.unchecked) and not self._view.unchecked
            if self.history.has_unwritten:
                self.history_due = min(self.history_due, monotonic() + priority.DEFAULT_SECONDS)
            if monotonic() >= self.history_due or not shared.priority.outranks():
                self.history_due = math.inf
                await self.history.flush()
        except UserError as error:
            self.history_due = math.inf
            log.warning("%s: its records are not up to date: %s", name, error)

    def _may_keep_ledger(self) -> bool:
        planner, view, name = self._shared.planner, self._view, self._switch
        return (
            planner.topology.is_writable(name)
            and not planner.goal.skips(name)
            and view.was_read
            and not (self.former or view.is_anothers)
            and not why_not_ours(planner.context(self._switch))
        )

    async def finish(self) -> None:
        """Writes any deferred history."""
        if self.history_due < math.inf:
            with suppress(UserError, TimeoutError):
                await asyncio.wait_for(self.history.flush(), _FINISH_SECONDS)
            self.history_due = math.inf
