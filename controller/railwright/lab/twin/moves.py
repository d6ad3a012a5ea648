"""Generates the moves that lead straight to the target, in the order that the GCU tries them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from railwright.lab.twin.backlog import Backlog
from railwright.lab.twin.config import Changes, Config, EntryId, Value, diff, lookup
from railwright.lab.twin.patch import Operation, Path

Move = Sequence[Operation]
"""Operations of one kind, which are written together."""

_KINDS = ("remove", "replace", "add")


def effect(config: Config, move: Move) -> Changes:
    """Returns the changes that a move makes. Unlike a patch, a move creates missing parents."""
    changes: Changes = {}
    for operation in move:
        op, path, value = operation
        if len(path) < 2:
            changes |= diff(config, operation.apply(config))
            continue
        entry_id, below = (path[0], path[1]), path[2:]
        if below:
            entry = changes.get(entry_id, lookup(config, *entry_id)) or {}
            if len(below) > 1 and below[0] not in entry:
                entry = entry | {below[0]: []}
            value = Operation(op, below, value).apply(entry)
        changes[entry_id] = value
    return changes


def whole_moves(backlog: Backlog, *, batched: bool) -> Iterator[Move]:
    """Yields the moves that are tried before single-field ones. Removals precede additions."""
    config, rank = backlog.config, int(batched)
    if batched:
        yield from _whole_lists(backlog)
        yield from _sibling_keys(backlog)
    for table, key in backlog.removals(rank):
        yield [Operation("remove", (table,) if len(config[table]) == 1 else (table, key))]
    for entry_id in backlog.additions(-rank):
        yield [Operation("add", entry_id, lookup(backlog.target, *entry_id))]
    if batched:
        yield from _like_edits(backlog)


def field_moves(backlog: Backlog) -> Iterator[Operation]:
    """Yields moves of one field or list member, even in an entry to be added or removed."""
    for entry_id in backlog.table_by_table():
        old, new = lookup(backlog.config, *entry_id), lookup(backlog.target, *entry_id)
        if not old and not new:
            yield Operation("remove" if new is None else "add", entry_id, new)
        old, new = old or {}, new or {}
        for field in old | new:
            if old.get(field) != new.get(field):
                yield from _value_moves((*entry_id, field), old.get(field), new.get(field))


def _value_moves(path: Path, old: Value | None, new: Value | None) -> Iterator[Operation]:
    is_scalar = isinstance(old, str) or isinstance(new, str)
    had, wanted = set(old or ()), set(new or ())
    if is_scalar or had == wanted:
        yield Operation(_kind(old, new), path, new)
        return
    surplus = [str(index) for index, item in enumerate(old or ()) if item not in wanted]
    lacking = [(index, item) for index, item in enumerate(new or ()) if item not in had]
    for position in surplus:
        yield Operation("remove", (*path, position))
    for index, item in lacking:
        yield Operation("add", (*path, str(min(index, len(had)))), item)
    for position in surplus:
        yield from (Operation("replace", (*path, position), item) for _, item in lacking)


def _kind(old: Value | None, new: Value | None) -> str:
    return "remove" if new is None else "add" if old is None else "replace"


def _whole_lists(backlog: Backlog) -> Iterator[Move]:
    for table, key in backlog.edits():
        for field, old in backlog.config[table][key].items():
            new = backlog.target[table][key].get(field)
            if isinstance(old, list) and isinstance(new, list) and old != new:
                yield [Operation("replace", (table, key, field), new)]


def _sibling_keys(backlog: Backlog) -> Iterator[Move]:
    """Yields moves of runs of keys. Only the last can remove its table, and none creates one."""
    runs = _runs(backlog.removals(1))
    for run in runs:
        table = run[0][0]
        takes_table = run is runs[-1] and len(run) == len(backlog.config[table])
        yield [Operation("remove", path) for path in ([(table,)] if takes_table else run)]
    for run in _runs(new for new in backlog.additions(-1) if new[0] in backlog.config):
        yield [Operation("add", entry_id, lookup(backlog.target, *entry_id)) for entry_id in run]


def _runs(entry_ids: Iterable[EntryId]) -> list[list[EntryId]]:
    """Groups consecutive keys that have the same table and number of parts."""
    return [[*run] for _, run in groupby(entry_ids, key=lambda at: (at[0], at[1].count("|")))]


def _like_edits(backlog: Backlog) -> Iterator[Move]:
    """Groups like edits: across adjacent keys that differ in their last part, then by key."""
    edits = {kind: [*_scalar_edits(backlog, kind)] for kind in _KINDS}
    groups = [
        [*group]
        for kind in _KINDS
        for flips_port in (False, True)
        for _, group in groupby(
            (edit for edit in edits[kind] if _flips_port(edit) == flips_port),
            key=lambda edit: (edit.path[0], edit.path[1].rpartition("|")[0]),
        )
    ]
    groups += [
        [edit for edit in group if not _flips_port(edit)]
        for kind in _KINDS
        for _, group in groupby(edits[kind], key=lambda edit: edit.path[:2])
    ]
    return (group for group in groups if len(group) > 1)


def _scalar_edits(backlog: Backlog, kind: str) -> Iterator[Operation]:
    """Yields field edits of one kind, skipping any entry that has a list."""
    for table, key in backlog.edits(1 if kind == "remove" else -1):
        old, new = backlog.config[table][key], backlog.target[table][key]
        if not any(isinstance(value, list) for value in (*old.values(), *new.values())):
            for field in old | new:
                before, after = old.get(field), new.get(field)
                if before != after and _kind(before, after) == kind:
                    yield Operation(kind, (table, key, field), after)


def _flips_port(edit: Operation) -> bool:
    return edit.path[::2] == ("PORT", "admin_status")
