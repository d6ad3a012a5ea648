"""One stand-in switch, without a network or a clock."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from random import Random
from typing import Any

from railwright.lab.twin.aclorch import AclOrch
from railwright.lab.twin.buffermgr import BufferManager, HeadroomRows
from railwright.lab.twin.config import Changes, Config, Entry, diff, is_up, lookup, metadata, write
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.patch import Operation
from railwright.lab.twin.release import Release
from railwright.lab.twin.request import SetOps, build_patch, stages_for_reboot
from railwright.lab.twin.timing import MOVE_SECONDS, sort_seconds
from railwright.lab.twin.updater import Updater


@dataclass
class PendingSet:
    """A Set that has reached the switch."""

    done: bool = False
    error: SetError | None = None
    moves: int = 0
    # How many moves it takes in all, once it has been accepted and sorted.
    planned_moves: int | None = None
    # How long SONiC's updater would have spent on it so far.
    seconds: float = 0.0


class TwinSwitch:
    """A deterministic switch that advances only when it is stepped.

    `config` and all that the methods return are snapshots which share their unchanged parts.
    Read them freely, and change the switch only through a Set or `load`.
    """

    def __init__(
        self,
        name: str,
        config: Config,
        version: str = "202605",
        *,
        acl_capacity: int | None = None,
        record: bool = False,
        auto_program: bool = True,
        shuffle: Random | None = None,
        headroom_rows: HeadroomRows | None = None,
    ) -> None:
        self.name = name
        self.version = version
        self.release = Release(version)
        self.auto_program = auto_program
        self.config: Config = {}
        self.sets = 0
        self.moves = 0
        self.flaps: list[str] = []
        self.history: list[Config] = []
        self.on_move: Callable[[TwinSwitch], None] | None = None

        self._record = record
        self._updater = Updater(self.release, shuffle)
        self._acls = AclOrch(acl_capacity, shuffle)
        self._buffers = None
        # The buffer model picks the daemon at boot, and a later change does not swap it.
        if headroom_rows is not None and metadata(config, "buffer_model") != "dynamic":
            self._buffers = BufferManager(self.release, headroom_rows)
        self._checkpoint: Config | None = None
        self._queue: deque[tuple[PendingSet, Iterator[None]]] = deque()

        self._write(diff({}, json.loads(json.dumps(config))))
        self._acls.catch_up(self.config)

    @property
    def has_checkpoint(self) -> bool:
        return self._checkpoint is not None

    def read_config(self) -> Config:
        """What a native Get sees: the checkpoint, for as long as a Set keeps one."""
        return self.config if self._checkpoint is None else self._checkpoint

    def read_state(self) -> Config:
        """STATE_DB's ACL_TABLE_TABLE and ACL_RULE_TABLE."""
        return self._acls.state()

    def programmed(self) -> Config:
        """The configuration, with the ACL tables and rules that the ASIC holds right now."""
        return self._acls.programmed(self.config)

    def program(self) -> bool:
        """Lets orchagent take one step towards CONFIG_DB. False if it has nothing to do."""
        progressed = self._acls.step(self.config)
        if progressed and self.on_move:
            self.on_move(self)
        return progressed

    def catch_up(self) -> None:
        while self.program():
            pass

    def submit(self, ops: SetOps, *, fail_after: int | None = None) -> PendingSet:
        """A Set arrives and queues behind older ones. It can fail after `fail_after` moves."""
        self.sets += 1
        # All Sets share one checkpoint file: each overwrites it, and the first to end deletes it.
        self._checkpoint = self.config
        pending = PendingSet()
        work = self._serve(pending, ops.operations(), self.config, fail_after)
        self._queue.append((pending, work))
        return pending

    def step(self) -> bool:
        """Validates the oldest Set, writes one of its moves or finishes it. False when idle."""
        if not self._queue:
            return False
        pending, work = self._queue[0]
        try:
            next(work)
        except StopIteration:
            self._finish(None)
        except SetError as error:
            self._finish(error)
        else:
            if pending.moves and self.on_move:
                self.on_move(self)
        return True

    def set(self, ops: SetOps) -> None:
        """Carries out a Set, after any older ones."""
        self._complete(self.submit(ops))

    def apply_patch(self, patch: Iterable[Mapping[str, Any]]) -> None:
        """Applies an RFC 6902 patch as `config apply-patch` does, bypassing the gNMI server."""
        operations = [Operation.from_json(operation) for operation in deepcopy(list(patch))]
        pending = PendingSet()
        self._queue.append((pending, self._apply(pending, operations, None)))
        self._complete(pending)

    def load(self, table: str, key: str, entry: Entry | None) -> None:
        """Writes straight to CONFIG_DB, unvalidated, as someone on the switch's shell could."""
        self._write({(table, key): deepcopy(entry)})

    def _complete(self, pending: PendingSet) -> None:
        while not pending.done:
            self.step()
        if pending.error:
            raise pending.error

    def _finish(self, error: SetError | None) -> None:
        pending, _ = self._queue.popleft()
        pending.done, pending.error = True, error
        self._checkpoint = None

    def _serve(
        self,
        pending: PendingSet,
        operations: Sequence[Operation],
        checkpoint: Config,
        fail_after: int | None,
    ) -> Iterator[None]:
        if stages_for_reboot(operations):
            self._updater.validate(operations[-1].value, operations)
        elif patch := build_patch(operations, checkpoint):
            yield from self._apply(pending, patch, fail_after)
        if fail_after is not None:
            raise SetError.from_updater(Cause.UNFINISHED, "injected after the last move")

    def _apply(
        self, pending: PendingSet, patch: Sequence[Operation], fail_after: int | None
    ) -> Iterator[None]:
        target, moves = self._updater.plan(self.config, patch)
        pending.planned_moves = len(moves)
        pending.seconds += sort_seconds(self.release, self.config, target, moves)
        yield
        for move in moves:
            if pending.moves == fail_after:
                raise SetError.from_updater(Cause.UNFINISHED, f"injected after {fail_after} moves")
            self._move(move)
            pending.moves += 1
            pending.seconds += MOVE_SECONDS
            yield
        self._updater.verify(self.config, target)

    def _move(self, move: Changes) -> None:
        self.flaps += [
            key
            for (table, key), entry in move.items()
            if table == "PORT" and is_up(lookup(self.config, table, key)) and not is_up(entry)
        ]
        self._write(move)
        self.moves += 1
        if self._record:
            self.history.append(self.config)

    def _write(self, changes: Changes) -> None:
        before, self.config = self.config, write(self.config, changes)
        if self._buffers:
            self.config = write(self.config, self._buffers.react(before, self.config, changes))
        self._acls.notice(changes)
        if self.auto_program:
            self._acls.catch_up(self.config)
