"""The moves that the updater's sorter tries, in the order that it tries them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import groupby

from railwright.lab.twin.config import Changes, Config, Entry, Slot, Value, lookup


class _Edit(IntEnum):
    REMOVE = 0
    REPLACE = 1
    ADD = 2


class Backlog:
    """The changes that are still to be made, and the moves that would bring them closer."""

    def __init__(self, config: Config, changes: Changes) -> None:
        """The changes come with those that others refer to first."""
        self.removals = {slot: None for slot, entry in changes.items() if entry is None}
        self.additions: dict[Slot, Entry] = {}
        self.edits: dict[Slot, Entry] = {}
        for slot, entry in changes.items():
            if entry is not None:
                exists = lookup(config, *slot) is not None
                (self.edits if exists else self.additions)[slot] = entry

    def strike(self, move: Changes) -> None:
        for slot, entry in move.items():
            if entry is None:
                del self.removals[slot]
            elif self.additions.pop(slot, None) is None and self.edits[slot] == entry:
                del self.edits[slot]

    def candidates(self, config: Config, *, batched: bool) -> Iterator[Changes]:
        """Keys come before fields, and removals before additions."""
        if batched:
            yield from self._whole_lists(config)
            yield from _siblings(self.removals.items())
            yield from _siblings(item for item in self.additions.items() if item[0][0] in config)
        yield from _singly(self.removals.items())
        yield from _singly(self.additions.items())
        if batched:
            yield from self._like_edits(config)
        yield from self._single_fields(config)
        yield from _singly(self.edits.items())

    def _differences(self, config: Config) -> Iterator[tuple[Slot, Entry, str, Value | None]]:
        for (table, key), goal in self.edits.items():
            entry = config[table][key]
            for field in entry | goal:
                if entry.get(field) != goal.get(field):
                    yield (table, key), entry, field, goal.get(field)

    def _whole_lists(self, config: Config) -> Iterator[Changes]:
        for slot, entry, field, value in self._differences(config):
            if isinstance(value, list) and field in entry:
                yield {slot: _with(entry, field, value)}

    def _like_edits(self, config: Config) -> Iterator[Changes]:
        """Several scalar edits of one kind, to keys that differ only in their last part."""
        groups = defaultdict(list)
        for slot, entry, field, value in self._differences(config):
            if any(isinstance(v, list) for v in (*entry.values(), *self.edits[slot].values())):
                continue
            edit = _Edit.REMOVE if value is None else _Edit.REPLACE if field in entry else _Edit.ADD
            flips_port = (slot[0], field) == ("PORT", "admin_status")
            groups[edit, flips_port, slot[0], slot[1].rpartition("|")[0]].append(
                (slot, entry, field, value)
            )
        for group in sorted(groups, key=lambda group: group[:2]):
            if len(groups[group]) > 1:
                move: dict[Slot, Entry] = {}
                for slot, entry, field, value in groups[group]:
                    move[slot] = _with(move.get(slot, entry), field, value)
                yield {**move}

    def _single_fields(self, config: Config) -> Iterator[Changes]:
        for slot, entry, field, value in self._differences(config):
            present = entry.get(field)
            # A list appears with its first member, and disappears a member at a time.
            if isinstance(value, list) and present is None:
                value = value[:1]
            elif isinstance(present, list) and value is None:
                value = present[1:] or None
            yield {slot: _with(entry, field, value)}


def _singly(changes: Iterable[tuple[Slot, Entry | None]]) -> Iterator[Changes]:
    return ({slot: entry} for slot, entry in changes)


def _siblings(changes: Iterable[tuple[Slot, Entry | None]]) -> Iterator[Changes]:
    """Runs of keys in one table that have as many parts as each other."""
    for _, run in groupby(changes, key=lambda change: (change[0][0], change[0][1].count("|"))):
        yield dict(run)


def _with(entry: Entry, field: str, value: Value | None) -> Entry:
    if value is None:
        return {name: kept for name, kept in entry.items() if name != field}
    return entry | {field: value}
