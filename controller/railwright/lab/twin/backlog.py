"""The entries that the sorter has yet to change, in the order in which the GCU visits them."""

from collections.abc import Collection, Iterable, Iterator

from railwright.lab.twin.config import Changes, Config, EntryId, diff, lookup
from railwright.lab.twin.model import key_rank, table_rank

_Keys = dict[str, dict[str, None]]


class Backlog:
    """The keys in which a configuration differs from its target, updated after each move."""

    def __init__(self, config: Config, target: Config) -> None:
        self.config = config
        self.target = target
        # Keys to remove or edit are in the configuration's order, and keys to add in the target's.
        self.present: _Keys = {}
        self.absent: _Keys = {}
        for table in {table for table, _ in diff(config, target)}:
            self._list(table)

    def __bool__(self) -> bool:
        return bool(self.present or self.absent)

    def advance(self, config: Config, changes: Changes) -> None:
        """Updates the backlog after a move. `config` is the result of applying `changes`."""
        self.config = config
        disordered = set()
        for (table, key), entry in changes.items():
            if entry == lookup(self.target, table, key):
                _discard(self.present, table, key)
                _discard(self.absent, table, key)
            elif entry is None or key not in self.present.get(table, ()):
                disordered.add(table)
        for table in disordered:
            self._list(table)

    def only(self, entry_id: EntryId) -> "Backlog":
        table, key = entry_id
        alone = Backlog({}, {})
        alone.config, alone.target = self.config, self.target
        keys = alone.absent if lookup(self.config, table, key) is None else alone.present
        keys[table] = {key: None}
        return alone

    def entry_ids(self, tables: Collection[str] | None = None) -> list[EntryId]:
        return [
            (table, key)
            for keys in (self.present, self.absent)
            for table in sorted(keys)
            if tables is None or table in tables
            for key in keys[table]
        ]

    def removals(self, rank: int = 0) -> Iterator[EntryId]:
        """Yields entries to remove. A `rank` of 1 puts the most referenced last, and -1 first."""
        entry_ids = _ordered(self.config, self.present, rank)
        return (entry_id for entry_id in entry_ids if lookup(self.target, *entry_id) is None)

    def edits(self, rank: int = 0) -> Iterator[EntryId]:
        entry_ids = _ordered(self.config, self.present, rank)
        return (entry_id for entry_id in entry_ids if lookup(self.target, *entry_id) is not None)

    def additions(self, rank: int = 0) -> Iterator[EntryId]:
        return _ordered(self.target, self.absent, rank)

    def table_by_table(self) -> Iterator[EntryId]:
        for table in self.config | self.target:
            for keys in (self.present, self.absent):
                yield from ((table, key) for key in keys.get(table, ()))

    def _list(self, table: str) -> None:
        now, wanted = self.config.get(table, {}), self.target.get(table, {})
        present = [key for key, entry in now.items() if entry != wanted.get(key)]
        absent = [key for key in wanted if key not in now]
        for keys, found in ((self.present, present), (self.absent, absent)):
            keys[table] = dict.fromkeys(found)
            if not found:
                del keys[table]


def _discard(keys: _Keys, table: str, key: str) -> None:
    if key in keys.get(table, ()):
        del keys[table][key]
        if not keys[table]:
            del keys[table]


def _ordered(config: Config, keys: _Keys, rank: int) -> Iterator[EntryId]:
    tables = [table for table in config if table in keys] if len(keys) > 1 else [*keys]
    if rank:
        tables.sort(key=table_rank, reverse=rank < 0)
    for table in tables:
        entry_ids: Iterable[EntryId] = ((table, key) for key in keys[table])
        yield from sorted(entry_ids, key=key_rank, reverse=rank < 0) if rank else entry_ids
