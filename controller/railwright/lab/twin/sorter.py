"""Turns the difference between two configurations into a sequence of valid moves.

Like the GCU's sorter it never sees the patch, so the order of the operations is lost. It takes the
first valid move that leads to an unvisited state, whether or not that helps. As a result it makes
changes that nobody asked for: it takes ports down, empties entries, and re-creates them.
"""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from random import Random

from railwright.lab.twin import create_only, live_ports
from railwright.lab.twin.backlog import Backlog
from railwright.lab.twin.config import Changes, Config, EntryId, lookup, write
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.model import Validator
from railwright.lab.twin.moves import Move, effect, field_moves, whole_moves
from railwright.lab.twin.patch import Operation, Path, pointer, resolve
from railwright.lab.twin.timing import Effort

# The GCU's search has no limit and can run for hours. This one stops after this many steps.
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
        self._start_error = validator.model_error(config)
        self._backlog = Backlog(config, target)
        self._batched = batched
        self._shuffle = shuffle
        self._moves: list[Changes] = []
        self._state = 0
        self._visited = {self._state}

    def sort(self) -> list[Changes]:
        entry_ids = self._backlog.entry_ids()
        for _ in range(_STEPS + _STEPS_PER_KEY * len(entry_ids)):
            if not self._backlog:
                return self._moves
            if not self._advance():
                if not self._moves:
                    break
                self._backtrack()
        reason = f"there is no possible sorting for {'|'.join(entry_ids[0])}"
        raise SetError.from_gcu(Cause.UNFINISHED, reason)

    def _advance(self) -> bool:
        config, recreated = self._backlog.config, create_only.to_recreate(self._backlog)
        for move in self._candidates(recreated):
            self.effort.moves += 1
            self.effort.replacements += len(move) * (move[0].op == "replace")
            changes = effect(config, move)
            after = self._outcome(move, changes, recreated)
            if after is not None and self._state ^ _digest(config, changes) not in self._visited:
                self._take(after, changes)
                return True
        return False

    def _take(self, after: Config, changes: Changes) -> None:
        self._state ^= _digest(self._backlog.config, changes)
        self._visited.add(self._state)
        self._moves.append(changes)
        self._backlog.advance(after, changes)

    def _backtrack(self) -> None:
        """Backtracks by replaying all moves but the last, since undoing it would reorder keys."""
        config, last = self._start, self._moves.pop()
        for changes in self._moves:
            config = write(config, changes)
        self._state ^= _digest(config, last)
        self._backlog = Backlog(config, self._backlog.target)

    def _candidates(self, recreated: list[EntryId]) -> Iterator[Move]:
        backlog = self._backlog
        if self._shuffle and not create_only.is_pending(backlog):
            yield from self._at_random(self._shuffle)
        if self._batched:
            yield from ([removal] for removal in create_only.removals(backlog, self._references))
        yield from whole_moves(backlog, batched=self._batched and not self._shuffle)
        references = (path for entry_id in recreated for path in self._references(entry_id))
        clearing = () if self._batched else (Operation("remove", path) for path in references)
        yield from self._with_extensions(chain(clearing, field_moves(backlog)))

    def _at_random(self, shuffle: Random) -> Iterator[Move]:
        backlog = self._backlog
        entry_ids = backlog.entry_ids()
        while entry_ids:
            entry_id = entry_ids.pop(shuffle.randrange(len(entry_ids)))
            alone = backlog.only(entry_id)
            yield from whole_moves(alone, batched=self._batched)
            if any(alone.edits()):
                yield from ([operation] for operation in field_moves(alone))

    def _with_extensions(self, direct: Iterator[Operation]) -> Iterator[Move]:
        """Yields the direct operations, then their extensions, breadth first."""
        extensions: deque[Operation] = deque()
        tried: dict[tuple[str, Path], list[object]] = {}
        while operation := next(direct, None) or (extensions and extensions.popleft()):
            values = tried.setdefault(operation[:2], [])
            if operation.value not in values:
                values.append(operation.value)
                yield [operation]
                extensions += self._extensions(operation)

    def _extensions(self, operation: Operation) -> Iterator[Operation]:
        """Yields the GCU's alternatives: port down, whole parent, remove, or remove references."""
        backlog, (op, path, _) = self._backlog, operation
        yield from live_ports.hints(backlog, operation, effect(backlog.config, [operation]))
        if path:
            old, new = resolve(backlog.config, path[:-1]), resolve(backlog.target, path[:-1])
            kind = "add" if old is None else "remove" if new is None else "replace"
            yield Operation(kind, path[:-1], new)
        if op == "replace" and path:
            yield Operation("remove", path)
        if op == "remove":
            yield from (Operation("remove", reference) for reference in self._references(path))

    def _outcome(self, move: Move, changes: Changes, recreated: list[EntryId]) -> Config | None:
        """Returns the configuration after the move, or None if the GCU rejects the move."""
        backlog, config = self._backlog, self._backlog.config
        is_repair = bool(self._start_error) and not self._moves
        if is_repair and not self._repairs(move, changes):
            return None
        if live_ports.disturbed(config, changes) or live_ports.raised_early(backlog, changes):
            return None
        if not create_only.is_respected(backlog, changes):
            return None
        after, path = write(config, changes), move[0].path
        reloads = not self._batched or move[0].op == "add"
        is_rejected = (
            (len(path) > 1 and path[0] not in after)  # It would leave its table empty.
            or (not is_repair and self._validator.change_error(config, after, changes))
            or (len(path) < 2 and self._moves_with_reference(after, changes))
            or any(
                create_only.blocks_move(self._validator, config, after, entry_id, reloads=reloads)
                for entry_id in recreated
            )
        )
        return None if is_rejected else after

    def _moves_with_reference(self, after: Config, changes: Changes) -> bool:
        """Whether the move adds or removes an entry together with a reference to it."""
        config = self._backlog.config
        return any(
            self._validator.references(config if entry is None else after, entry_id)
            for entry_id, entry in changes.items()
            if entry is None or lookup(config, *entry_id) is None
        )

    def _repairs(self, move: Move, changes: Changes) -> bool:
        """Whether a move fixes an invalid start. Only additions can: others fail to load it."""
        if self._validator.error(write(self._start, changes)):
            return False
        if move[0].op != "add":
            self._load()
        return True

    def _references(self, path: Path) -> list[Path]:
        """Returns the references to a table or key. Nothing refers to a field."""
        self._load()
        config = self._backlog.config
        keys = path[1:] or config[path[0]] if len(path) < 3 else ()
        found = {at for key in keys for at in self._validator.references(config, (path[0], key))}
        return sorted(found, key=pointer)

    def _load(self) -> None:
        if self._start_error and not self._moves:
            raise SetError.from_gcu(Cause.UNLOADABLE, self._start_error)


def _digest(config: Config, changes: Changes) -> int:
    """Returns the value to XOR into the configuration's digest. It ignores the order of fields."""
    digest = 0
    for entry_id, new in changes.items():
        for entry in (lookup(config, *entry_id), new):
            if entry is not None:
                digest ^= hash((entry_id, repr(sorted(entry.items()))))
    return digest
