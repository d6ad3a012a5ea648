"""Validates configurations and changes, and finds the references between entries."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import chain

from railwright.lab.twin.config import (
    Changes,
    Config,
    Entry,
    EntryId,
    Table,
    diff,
    lookup,
    metadata,
    text,
)
from railwright.lab.twin.model.catalogue import modelled_tables
from railwright.lab.twin.model.shapes import Leaf, Shape
from railwright.lab.twin.model.system import switch_hash
from railwright.lab.twin.patch import Path
from railwright.lab.twin.release import Release

_PLATFORMS_THAT_SHARE_LANES = (
    "x86_64-arista_7050cx3_32c",
    "x86_64-arista_7050cx3_32s",
    "x86_64-dellemc_s5232f_c3538-r0",
)

_References = dict[EntryId, set[Path]]


class Validator:
    """Validates one switch's configuration.

    The result covers the whole configuration, but only what differs from the last valid one is
    checked.
    """

    def __init__(
        self,
        release: Release,
        extra_tables: Collection[str] = (),
        extra_hash_fields: Collection[str] = (),
    ) -> None:
        self._release = release
        self._tables = {
            **dict.fromkeys(extra_tables, ()),
            **modelled_tables(release),
            "SWITCH_HASH": [switch_hash(extra_hash_fields)],
        }
        self._referring = _dependants(release, Shape.referred_tables)
        self._reading = _dependants(release, Shape.read_tables)
        self._valid: Config = {}
        self._valid_before: Config = {}
        self._words: dict[str, tuple[Table, str]] = {}
        self._indexes: dict[str, tuple[dict[str, Entry], _References]] = {}

    def has_model(self, table: str) -> bool:
        return table in self._tables

    def error(self, config: Config) -> str | None:
        """Returns the first error in a configuration, which may be any JSON at all."""
        return self.model_error(config) or next(_gcu_errors(config, config), None)

    def model_error(self, config: Config) -> str | None:
        """Like `error`, but without the checks that the GCU adds to the YANG models."""
        if not self._is_nested(config):
            return "a configuration is made of tables, keys and fields"
        if config == self._valid_before:  # A Set checks its target, and then where it starts.
            return None
        error = next(self._change_errors(self._valid, config, diff(self._valid, config)), None)
        if error is None:
            self._valid_before, self._valid = self._valid, config
        return error

    def change_error(self, before: Config, config: Config, changes: Changes) -> str | None:
        """Returns the first error in a configuration that was valid before the changes."""
        own = _gcu_errors(config, {table for table, _ in changes})
        return next(chain(self._change_errors(before, config, changes), own), None)

    def entry_error(self, config: Config, entry_id: EntryId, entry: Entry) -> str | None:
        """Returns the first error that the entry would have in this configuration."""
        error = next(self._entry_errors(config, *entry_id, entry), None)
        return error and f"{'|'.join(entry_id)}: {error}"

    def references(self, config: Config, entry_id: EntryId) -> list[Path]:
        """Returns the keys, fields and list members that refer to this entry."""
        tables = (table for table in self._referring.get(entry_id[0], ()) if table in config)
        tables = (table for table in tables if self._may_mention(config, table, entry_id[1]))
        return [path for table in tables for path in self._index(config, table).get(entry_id, ())]

    def _change_errors(self, before: Config, config: Config, changes: Changes) -> Iterator[str]:
        # Thousands of entries differ only in their keys, so equal fields are checked once.
        sound = set[tuple[int, str]]()
        for (table, key), entry in changes.items():
            if entry is None:
                continue
            shape = self._shape(table, key)
            fields = id(shape), repr(entry)
            if shape and fields in sound and _suits_key(config, shape, key, entry):
                continue
            if error := self.entry_error(config, (table, key), entry):
                yield error
            else:
                sound.add(fields)
        for entry_id in (entry_id for entry_id, entry in changes.items() if entry is None):
            for table, key, *_ in sorted(self.references(config, entry_id)):
                if error := self.entry_error(config, (table, key), config[table][key]):
                    yield error
        for table in self._readers(before, changes):
            for key, entry in config.get(table, {}).items():
                shape = self._shape(table, key)
                for must in shape.musts if shape and (table, key) not in changes else ():
                    yield from (f"{table}|{key}: {error}" for error in must(config, key, entry))

    def _readers(self, before: Config, changes: Changes) -> list[str]:
        """Returns the tables whose musts read something that changed."""
        changed, readers = {table for table, _ in changes}, set()
        for read, tables in self._reading.items():
            table, _, field = read.partition("/")
            if table in changed and any(
                not field or text(lookup(before, *entry_id), field) != text(entry, field)
                for entry_id, entry in changes.items()
                if entry_id[0] == table
            ):
                readers.update(tables)
        return sorted(readers)

    def _is_nested(self, config: object) -> bool:
        return isinstance(config, dict) and all(
            table is self._valid.get(name, ())
            or (isinstance(table, dict) and all(isinstance(e, dict) for e in table.values()))
            for name, table in config.items()
        )

    def _entry_errors(self, config: Config, table: str, key: str, entry: Entry) -> Iterator[str]:
        if self.has_model(table) and not all(map(_is_value, entry.values())):
            yield "a value is a string, or a list of distinct strings"
        if not self._tables.get(table):
            return
        shape = self._shape(table, key)
        if shape is None:
            yield "the key has the wrong number of parts"
            return
        yield from (f"{name} is mandatory" for name in shape.mandatory if name not in entry)
        if shape.pairs and not entry and not self._release.takes_empty_lists:
            yield "a map cannot be empty"
        for name, value in entry.items():
            if (leaf := shape.leaf_of(name)) is None:
                yield f"{name} is not a known field"
            elif leaf.is_list:
                yield from (f"{name} {error}" for error in self._list_errors(config, leaf, value))
            elif isinstance(value, list):
                yield f"{name} must be a string"
        for leaf, word, _ in shape.leaves(key, entry):
            if not leaf.allows(config, word):
                yield f"{word!r} is not {' or '.join(f'in {t}' for t in leaf.tables) or 'allowed'}"
        for must in shape.musts:
            yield from must(config, key, entry)

    def _list_errors(self, config: Config, leaf: Leaf, value: str | list[str]) -> Iterator[str]:
        members = leaf.members(value)
        is_sound = len(set(members)) == len(members) <= leaf.most
        if isinstance(value, str) and not leaf.may_be_joined:
            if not is_sound or not all(leaf.allows(config, member) for member in members):
                yield "must be a list"
        elif not is_sound:
            yield "has too many members"
        if not members and (leaf.is_never_empty or not self._release.takes_empty_lists):
            yield "must be a list of distinct strings, and not empty"

    def _shape(self, table: str, key: str) -> Shape | None:
        """Selects a key's shape by its number of parts, and then by its first part."""
        parts = key.count("|") + 1
        fitting = [shape for shape in self._tables.get(table, ()) if len(shape.key) == parts]
        if len(fitting) > 1:
            first = key.partition("|")[0]
            return next((shape for shape in fitting if shape.key[0].accepts(first)), fitting[0])
        return fitting[0] if fitting else None

    def _may_mention(self, config: Config, table: str, word: str) -> bool:
        """Most entries that a Set removes are named nowhere, which a search shows with no index."""
        if table in self._indexes:
            return True
        entries, words = self._words.get(table, (None, ""))
        if entries is not config[table]:
            entries, words = self._words[table] = config[table], " ".join(_words_in(config[table]))
        return word in words

    def _index(self, config: Config, table: str) -> _References:
        """Indexes a table's references. Entries are immutable, so only new ones are read."""
        old, index = self._indexes.get(table) or ({}, defaultdict(set))
        new = config[table]
        if old is not new:
            for entries, others, note in ((old, new, set.discard), (new, old, set.add)):
                for key in [key for key, entry in entries.items() if others.get(key) is not entry]:
                    for entry_id, path in self._references_from(table, key, entries[key]):
                        note(index[entry_id], path)
            self._indexes[table] = new, index
        return index

    def _references_from(
        self, table: str, key: str, entry: Entry
    ) -> Iterator[tuple[EntryId, Path]]:
        shape = self._shape(table, key)
        for leaf, word, place in shape.leaves(key, entry) if shape else ():
            if leaf.tables and not leaf.accepts(word):
                yield from (((referred, word), (table, key, *place)) for referred in leaf.tables)


@cache
def _dependants(release: Release, needs: Callable[[Shape], Iterable[str]]) -> dict[str, list[str]]:
    dependants = defaultdict(list)
    for table, shapes in modelled_tables(release).items():
        for needed in {name for shape in shapes for name in needs(shape)}:
            dependants[needed].append(table)
    return dict(dependants)


def _words_in(table: Table) -> Iterator[str]:
    """Yields a table's keys, and its distinct field names and values."""
    yield from table
    yield from {name for entry in table.values() for name in entry}
    values = [value for entry in table.values() for value in entry.values()]
    yield from {value for value in values if isinstance(value, str)}
    yield from (str(item) for value in values if isinstance(value, list) for item in value)


def _suits_key(config: Config, shape: Shape, key: str, entry: Entry) -> bool:
    """Whether an entry with sound fields is valid under this key."""
    for leaf, word in shape.key_leaves(key):
        if not leaf.allows(config, word):
            return False
    return not any(True for must in shape.musts for _ in must(config, key, entry))


def _is_value(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value) and len(set(value)) == len(value)
    return isinstance(value, str)


def _gcu_errors(config: Config, tables: Collection[str]) -> Iterator[str]:
    if "PORT" in tables or "DEVICE_METADATA" in tables:
        yield from _lane_errors(config)
    if "BGP_PEER_RANGE" in tables:
        yield from _shared_ranges(config)


def _lane_errors(config: Config) -> Iterator[str]:
    may_share = metadata(config, "platform") in _PLATFORMS_THAT_SHARE_LANES
    users: dict[str, str] = {}
    for name, port in config.get("PORT", {}).items():
        for lane in map(str.strip, text(port, "lanes").split(",")) if "lanes" in port else ():
            if not lane.isdigit():
                yield f"PORT|{name}: lane {lane!r} is not a number"
            if lane in users and not may_share:
                yield f"PORT|{name}: lane {lane} is also used by {users[lane]}"
            users[lane] = name


def _shared_ranges(config: Config) -> Iterator[str]:
    taken = set()
    for key, peers in config.get("BGP_PEER_RANGE", {}).items():
        vrf = key.rpartition("|")[0] or "default"
        for prefix in peers.get("ip_range", ()):
            if (vrf, prefix) in taken:
                yield f"BGP_PEER_RANGE|{key}: {prefix} is in another range"
            taken.add((vrf, prefix))
