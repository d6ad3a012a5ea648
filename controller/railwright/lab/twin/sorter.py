"""Turns the difference between two configurations into a sequence of valid moves.

Like SONiC's sorter it never sees the patch, so the order of the operations is lost. It takes the
first move that is valid and leads somewhere new, whether or not that helps. So it makes changes
that nobody asked for: it takes ports down, empties entries, and removes them to add them again.
"""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from random import Random

from railwright.lab.twin import create_only, live_ports
from railwright.lab.twin.backlog import Backlog
from railwright.lab.twin.config import Changes, Config, Slot, lookup, write
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.model import Validator
from railwright.lab.twin.moves import Move, effect, field_moves, whole_moves
from railwright.lab.twin.patch import Operation, Path, pointer, resolve
from railwright.lab.twin.timing import Effort

# SONiC's search has no limit, and can wander for hours. This one ends after these many steps.
_STEPS, _STEPS_PER_KEY = 1000, 20


class Sorter:
    """Sorts one change. With `shuffle`, a move holds one entry and any valid one may be next."""

    def __init__(
        self,
        validator: Validator,
        config: Config,
        target: Config,
        *,
        batched: bool,
        shuffle: Random | None,
    ) -> None:
        self.effort = Effort()
        self._validator = validator
        self._start = config
        self._start_fault = validator.model_fault(config)
        self._backlog = Backlog(config, target)
        self._batched = batched
        self._shuffle = shuffle
        self._moves: list[Changes] = []
        self._state = 0
        self._visited = {self._state}

    def sort(self) -> list[Changes]:
        slots = self._backlog.slots()
        for _ in range(_STEPS + _STEPS_PER_KEY * len(slots)):
            if not self._backlog:
                return self._moves
            if not self._advance():
                if not self._moves:
                    break
                self._retreat()
        reason = f"there is no possible sorting for {'|'.join(slots[0])}"
        raise SetError.from_updater(Cause.UNFINISHED, reason)

    def _advance(self) -> bool:
        config, watched = self._backlog.config, create_only.watched(self._backlog)
        for move in self._candidates(watched):
            self.effort.moves += 1
            self.effort.replacements += len(move) * (move[0].op == "replace")
            changes = effect(config, move)
            after = self._outcome(move, changes, watched)
            if after is not None and self._state ^ _digest(config, changes) not in self._visited:
                self._take(after, changes)
                return True
        return False

    def _take(self, after: Config, changes: Changes) -> None:
        self._state ^= _digest(self._backlog.config, changes)
        self._visited.add(self._state)
        self._moves.append(changes)
        self._backlog.advance(after, changes)

    def _retreat(self) -> None:
        """Replays all moves but the last, since undoing that one would reorder the keys."""
        config, last = self._start, self._moves.pop()
        for changes in self._moves:
            config = write(config, changes)
        self._state ^= _digest(config, last)
        self._backlog = Backlog(config, self._backlog.target)

    def _candidates(self, watched: list[Slot]) -> Iterator[Move]:
        backlog = self._backlog
        if self._shuffle and not create_only.is_pending(backlog):
            yield from self._at_random(self._shuffle)
        if self._batched:
            yield from ([removal] for removal in create_only.clearing(backlog, self._references))
        yield from whole_moves(backlog, batched=self._batched and not self._shuffle)
        mentions = (path for slot in watched for path in self._references(slot))
        clearing = () if self._batched else (Operation("remove", path) for path in mentions)
        yield from self._with_detours(chain(clearing, field_moves(backlog)))

    def _at_random(self, shuffle: Random) -> Iterator[Move]:
        backlog = self._backlog
        slots = backlog.slots()
        while slots:
            slot = slots.pop(shuffle.randrange(len(slots)))
            alone = backlog.only(slot)
            yield from whole_moves(alone, batched=self._batched)
            if any(alone.edits()):
                yield from ([operation] for operation in field_moves(alone))

    def _with_detours(self, direct: Iterator[Operation]) -> Iterator[Move]:
        """The operations, then the detours around each, then the detours around those."""
        detours: deque[Operation] = deque()
        tried: dict[tuple[str, Path], list[object]] = {}
        while operation := next(direct, None) or (detours and detours.popleft()):
            values = tried.setdefault(operation[:2], [])
            if operation.value not in values:
                values.append(operation.value)
                yield [operation]
                detours += self._detours(operation)

    def _detours(self, operation: Operation) -> Iterator[Operation]:
        """Take a port down, change the parent whole, remove instead, or remove what refers."""
        backlog, (op, path, _) = self._backlog, operation
        yield from live_ports.hints(backlog, operation, effect(backlog.config, [operation]))
        if path:
            old, new = resolve(backlog.config, path[:-1]), resolve(backlog.target, path[:-1])
            yield Operation(
                "add" if old is None else "remove" if new is None else "replace", path[:-1], new
            )
        if op == "replace" and path:
            yield Operation("remove", path)
        if op == "remove":
            yield from (Operation("remove", mention) for mention in self._references(path))

    def _outcome(self, move: Move, changes: Changes, watched: list[Slot]) -> Config | None:
        """The configuration after the move, unless the updater rejects it."""
        backlog, config = self._backlog, self._backlog.config
        is_repair = bool(self._start_fault) and not self._moves
        if is_repair and not self._repairs(move, changes):
            return None
        if live_ports.disturbed(config, changes) or live_ports.raised_early(backlog, changes):
            return None
        if not create_only.is_kept(backlog, changes):
            return None
        after, path = write(config, changes), move[0].path
        reloads = not self._batched or move[0].op == "add"
        is_rejected = (
            (len(path) > 1 and path[0] not in after)  # It would leave its table empty.
            or (not is_repair and self._validator.change_fault(config, after, changes))
            or (len(path) < 2 and self._is_tangled(after, changes))
            or any(
                create_only.hinders(self._validator, config, after, slot, reloads=reloads)
                for slot in watched
            )
        )
        return None if is_rejected else after

    def _is_tangled(self, after: Config, changes: Changes) -> bool:
        """An entry never comes or goes in the same move as a reference to it."""
        config = self._backlog.config
        return any(
            self._validator.references(config if entry is None else after, slot)
            for slot, entry in changes.items()
            if entry is None or lookup(config, *slot) is None
        )

    def _repairs(self, move: Move, changes: Changes) -> bool:
        """Only an addition can, since to judge any other move the updater loads what it has."""
        if self._validator.fault(write(self._start, changes)):
            return False
        if move[0].op != "add":
            self._load()
        return True

    def _references(self, path: Path) -> list[Path]:
        """Only keys are referred to, so there are none to a field."""
        self._load()
        config = self._backlog.config
        keys = path[1:] or config[path[0]] if len(path) < 3 else ()
        found = {at for key in keys for at in self._validator.references(config, (path[0], key))}
        return sorted(found, key=pointer)

    def _load(self) -> None:
        if self._start_fault and not self._moves:
            raise SetError.from_updater(Cause.UNLOADABLE, self._start_fault)


def _digest(config: Config, changes: Changes) -> int:
    """What the changes do to a digest of the configuration, whatever the order of its fields."""
    digest = 0
    for slot, new in changes.items():
        for entry in (lookup(config, *slot), new):
            if entry is not None:
                digest ^= hash((slot, repr(sorted(entry.items()))))
    return digest
