"""Checks whole configurations, single entries and the references between them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from railwright.lab.twin.config import Config, Entry, Slot, diff, metadata, text
from railwright.lab.twin.model.catalogue import modelled_tables
from railwright.lab.twin.model.shapes import Shape
from railwright.lab.twin.model.system import switch_hash
from railwright.lab.twin.release import Release

# Conditions elsewhere read these tables' values, so a change to one voids earlier results.
_CONTEXT = ("DEVICE_METADATA", "ACL_TABLE", "ACL_TABLE_TYPE")
_PLATFORMS_THAT_SHARE_LANES = (
    "x86_64-arista_7050cx3_32c",
    "x86_64-arista_7050cx3_32s",
    "x86_64-dellemc_s5232f_c3538-r0",
)

_Referrers = dict[Slot, list[Slot]]


class Validator:
    """One switch's validator.

    Its verdict is on the whole configuration, but it remembers the last valid one and looks only
    at what differs from that.
    """

    def __init__(
        self,
        release: Release,
        extra_tables: Collection[str] = (),
        extra_hash_fields: Collection[str] = (),
    ) -> None:
        self._tables = {
            **dict.fromkeys(extra_tables, ()),
            **modelled_tables(release),
            "SWITCH_HASH": [switch_hash(extra_hash_fields)],
        }
        self._referring = _referring_tables(release)
        self._valid: Config = {}
        self._indexes: dict[str, tuple[dict[str, Entry], _Referrers]] = {}

    def has_model(self, table: str) -> bool:
        return table in self._tables

    def depth(self, table: str) -> int:
        """The length of the longest chain of tables that refer to this one."""
        referring = (other for other in self._referring.get(table, ()) if other != table)
        return max((1 + self.depth(other) for other in referring), default=0)

    def fault(self, config: Config) -> str | None:
        """The first thing wrong with a configuration, which may be any JSON at all."""
        fault = next(self._faults(config), None)
        if fault is None:
            self._valid = config
        return fault

    def entry_fault(self, config: Config, slot: Slot, entry: Entry) -> str | None:
        """The first thing that would be wrong with the entry if the configuration held it."""
        fault = next(self._entry_faults(config, *slot, entry), None)
        return fault and f"{'|'.join(slot)}: {fault}"

    def referrers(self, config: Config, slot: Slot) -> list[Slot]:
        """The entries that need this one to exist."""
        tables = (table for table in self._referring.get(slot[0], ()) if table in config)
        return [found for table in tables for found in self._index(config, table).get(slot, ())]

    def _faults(self, config: Config) -> Iterator[str]:
        if not self._is_nested(config):
            yield "a configuration is made of tables, keys and fields"
            return
        same_context = all(config.get(table) == self._valid.get(table) for table in _CONTEXT)
        changes = diff(self._valid if same_context else {}, config)
        written = [slot for slot, entry in changes.items() if entry is not None]
        for table, key in written:
            if not all(map(_is_value, config[table][key].values())) and self.has_model(table):
                yield f"{table}|{key}: a value is a string, or a list of distinct strings"
                return
        orphans = [
            referrer
            for slot, entry in changes.items()
            if entry is None
            for referrer in self.referrers(config, slot)
        ]
        for table, key in written + orphans:
            if fault := self.entry_fault(config, (table, key), config[table][key]):
                yield fault
        if any(table == "PORT" for table, _ in written):
            yield from _shared_lanes(config)

    def _is_nested(self, config: object) -> bool:
        return isinstance(config, dict) and all(
            table is self._valid.get(name, ())
            or (isinstance(table, dict) and all(isinstance(e, dict) for e in table.values()))
            for name, table in config.items()
        )

    def _entry_faults(self, config: Config, table: str, key: str, entry: Entry) -> Iterator[str]:
        if not self._tables.get(table):
            return
        shape = self._shape(table, key)
        if shape is None:
            yield "the key has the wrong number of parts"
            return
        yield from (f"{name} is mandatory" for name in shape.mandatory if name not in entry)
        for name, value in entry.items():
            leaf = shape.leaf_of(name)
            if leaf is None:
                yield f"{name} is not a known field"
            elif leaf.is_list != isinstance(value, list) and not leaf.may_be_joined:
                yield f"{name} must be a {'list' if leaf.is_list else 'string'}"
        for leaf, word in shape.leaves(key, entry):
            if not leaf.accepts(word) and not any(word in config.get(t, ()) for t in leaf.tables):
                yield f"{word!r} is not {' or '.join(f'in {t}' for t in leaf.tables) or 'allowed'}"
        for must in shape.musts:
            yield from must(config, key, entry)

    def _shape(self, table: str, key: str) -> Shape | None:
        """By the number of parts in the key, and then by its first."""
        parts = key.split("|")
        fitting = [shape for shape in self._tables[table] if len(shape.key) == len(parts)]
        named = (shape for shape in fitting[1:] if shape.key[0].accepts(parts[0]))
        return next(named, fitting[0]) if fitting else None

    def _index(self, config: Config, table: str) -> _Referrers:
        """What a table refers to. Tables are never edited, so an index holds while it is used."""
        indexed, index = self._indexes.get(table, (None, {}))
        if indexed is not config[table]:
            index = defaultdict(list)
            for key, entry in config[table].items():
                shape = self._shape(table, key)
                for leaf, word in shape.leaves(key, entry) if shape else ():
                    if leaf.tables and not leaf.accepts(word):
                        for referred in leaf.tables:
                            index[referred, word].append((table, key))
            self._indexes[table] = config[table], index
        return index


@cache
def _referring_tables(release: Release) -> dict[str, list[str]]:
    referring = defaultdict(list)
    for table, shapes in modelled_tables(release).items():
        for referred in {name for shape in shapes for name in shape.referred_tables()}:
            referring[referred].append(table)
    return dict(referring)


def _is_value(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value) and len(set(value)) == len(value) > 0
    return isinstance(value, str)


def _shared_lanes(config: Config) -> Iterator[str]:
    if metadata(config, "platform") in _PLATFORMS_THAT_SHARE_LANES:
        return
    users: dict[int, str] = {}
    for name, port in config["PORT"].items():
        for lane in map(int, text(port, "lanes").split(",")):
            if lane in users:
                yield f"PORT|{name}: lane {lane} is also used by {users[lane]}"
            users[lane] = name
