"""Estimates how long GCU takes over one Set. docs/explanation/rollouts.md has the method.

GCU validates the whole configuration for each move that it tries and each value that it replaces,
and then sleeps for a second on each move that it makes.
"""

from collections import Counter
from dataclasses import dataclass

from railwright.configdb.config import Config, Edits, Entry, Key, lookup
from railwright.configdb.limits import PORT_BOUND, Gcu, changed_fields, is_up

LIMIT_SECONDS = 600
"""How long the gNMI server waits for GCU."""
START_SECONDS, MOVE_SECONDS = 0.3, 1.0


@dataclass
class _Work:
    moves: int = 0
    rejected: float = 0
    replacements: float = 0


def seconds(gcu: Gcu, config: Config, edits: Edits) -> float:
    work = _work(config, edits, batched=gcu.batches_moves)
    fields = sum(sum(map(len, table.values())) for table in config.values())
    per_try, per_replacement = (0.035, 0.025) if gcu.batches_moves else (0.045, 0.055)
    sorting = per_try * (work.moves + work.rejected) + per_replacement * work.replacements
    return START_SECONDS + MOVE_SECONDS * work.moves + (1 + fields / 1000) * sorting


def _work(config: Config, edits: Edits, *, batched: bool) -> _Work:
    work, alike, flapped, opened = _Work(), Counter[object](), set(), set()
    for key, new in edits.items():
        old = lookup(config, key)
        fields = changed_fields(old, new)
        replaced = len(fields.intersection(old or (), new or ()))
        if key.table in PORT_BOUND and is_up(config, key.head):
            # Each is tried whole and field by field, and rejected, before its port goes down.
            flapped.add(key.head)
            work.rejected += 1 + len(fields)
            work.replacements += 2 * replaced
        if old is None or new is None:
            opens_table = key.table not in config and key.table not in opened  # Never in bulk.
            opened.add(key.table)
            alike[key.table, key.name.count("|"), new is None, opens_table] += 1
        else:
            work.replacements += replaced
            _count_edit(work, alike, key, old, new, batched=batched)
    work.moves += 2 * len(flapped) + (len(alike) if batched else alike.total())
    work.rejected *= max(len(flapped), 1)
    work.rejected += 0 if batched else _parents_removed(edits) ** 2 / 6
    return work


def _count_edit(
    work: _Work, alike: Counter[object], key: Key, old: Entry, new: Entry, *, batched: bool
) -> None:
    has_list = any(isinstance(value, list) for value in (*old.values(), *new.values()))
    for field in changed_fields(old, new):
        was, now = old.get(field), new.get(field)
        if isinstance(was, list) or isinstance(now, list):
            members = len({*(was or ())} ^ {*(now or ())})
            work.moves += 1 if batched and was and now else max(members, 1)
        elif has_list:
            work.moves += 1
        else:
            alike[key.table, key.name.rpartition("|")[0], was is None, now is None] += 1


def _parents_removed(edits: Edits) -> int:
    """Counts removed entries that must wait for others, as an interface for its addresses."""
    removed = {key.name for key, entry in edits.items() if entry is None}
    return len(removed.intersection(name.rpartition("|")[0] for name in removed))
