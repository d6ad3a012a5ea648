"""CONFIG_DB as data. A configuration is never mutated: an edit shares the unchanged parts."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from railwright.configdb.secrecy import shown_name

Entry = dict[str, str | list[str]]
Table = dict[str, Entry]
Config = dict[str, Table]

OURS = "RW_"
NO_FIELDS: Entry = {}
"""An entry that is only its key, for all such entries to share."""
_NUMBERS = re.compile(r"(\d{1,99})")


class Key(NamedTuple):
    table: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "Key":
        return cls(*text.split("|", 1))

    @property
    def ours(self) -> bool:
        return self.name.startswith(OURS)

    @property
    def head(self) -> str:
        """The first part of the name: the table, in `RW_ISOLATE|rule`."""
        return self.name.partition("|")[0]

    @property
    def port(self) -> str:
        """The port of a per-port entry. A VOQ switch's queues are `host|asic|port|queue`."""
        parts = self.name.split("|")
        return parts[2] if len(parts) == 4 else parts[0]

    @property
    def stored(self) -> str:
        """The form that `parse` reads. It may hold a secret, so never put it in a message."""
        return f"{self.table}|{self.name}"

    def __str__(self) -> str:
        return f"{self.table}|{shown_name(self.table, self.name)}"

    def __repr__(self) -> str:
        return f"Key({self.table!r}, {shown_name(self.table, self.name)!r})"


shared_key = lru_cache(maxsize=1 << 14)(Key)
"""Returns one object for a key that many switches have, such as a port's."""

Edits = dict[Key, Entry | None]
"""The wanted entries, each whole, with None for one that must be absent."""
Originals = Mapping[Key, Entry | None]
"""What each entry not named `RW_…` held before Railwright first changed it."""


def lookup(config: Config, key: Key) -> Entry | None:
    return config.get(key.table, {}).get(key.name)


def metadata_of(config: Config) -> Entry:
    return config.get("DEVICE_METADATA", {}).get("localhost", {})


def entries(config: Config, *tables: str) -> Iterator[tuple[Key, Entry]]:
    for table in tables or config:
        for name, entry in config.get(table, {}).items():
            yield Key(table, name), entry


def merged(config: Config, key: Key, fields: Entry) -> Edits:
    """Returns an edit that sets some fields of an entry and keeps the rest. May share `fields`."""
    found = lookup(config, key)
    entry = {**found, **fields} if found else fields
    return {key: found if found == entry else entry}


def missing(config: Config, edits: Edits) -> Edits:
    """Returns the edits that the configuration does not have yet."""
    absent: Table = {}
    return {key: e for key, e in edits.items() if config.get(key[0], absent).get(key[1]) != e}


def edited(config: Config, edits: Edits) -> Config:
    if not edits and all(config.values()):
        return config
    tables: Config = {}
    for (table, name), entry in edits.items():
        if table not in tables:
            tables[table] = dict(config.get(table, {}))
        if entry is None:
            tables[table].pop(name, None)
        else:
            tables[table][name] = entry
    return {name: table for name, table in (config | tables).items() if table}


def items_of(value: str | list[str] | None) -> list[str]:
    """Returns the items of a list field, which SONiC holds as a list or joined by commas."""
    parts = value if isinstance(value, list) else (value or "").split(",")
    return [part.strip() for part in parts if part.strip()]


def whole(value: object) -> int | None:
    """Returns a field as a whole number, or None. `int` alone raises on thousands of digits."""
    is_number = isinstance(value, str) and len(value) < 100 and value.isdecimal()
    return int(str(value)) if is_number else None


@lru_cache(maxsize=1 << 12)
def natural(name: str) -> list[str | int]:
    """A sort key that puts Ethernet8 before Ethernet12."""
    return [int(part) if i % 2 else part for i, part in enumerate(_NUMBERS.split(name))]


def dumps(config: Config) -> str:
    tables = sorted(config.items())
    ordered = {table: {n: rows[n] for n in sorted(rows, key=natural)} for table, rows in tables}
    return json.dumps(ordered, indent=2) + "\n"


def loads(content: bytes) -> Config:
    """Parses a `config_db.json`, with every value as text. Raises ValueError, naming the place."""
    duplicates: list[tuple[object, str]] = []

    def noting_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(node := dict(pairs)) < len(pairs):
            duplicates.append((node, Counter(name for name, _ in pairs).most_common(1)[0][0]))
        return node

    try:
        config = json.loads(
            content, object_pairs_hook=noting_duplicates, parse_int=str, parse_float=str
        )
    except json.JSONDecodeError as error:
        raise ValueError(f"{error}, so it is not JSON") from None
    except RecursionError:
        raise ValueError("it is nested too deeply to be a configuration") from None
    if duplicates and isinstance(config, dict):
        # The table is known only after parsing. The last duplicate cannot have been overwritten.
        node, name = duplicates[-1]
        table = next((table for table, rows in config.items() if rows is node), "")
        raise ValueError(f"duplicate key {shown_name(table, name)}")
    if not isinstance(config, dict):
        return checked(config)
    if "localhost" in config and "PORT" not in config:
        raise ValueError("it holds a configuration for each namespace, and a file may hold one")
    # SONiC loads only the names that start with a capital. People keep notes in the others.
    tables: dict[str, Any] = {
        name: rows
        for name, rows in config.items()
        if name[:1].isupper() and rows != [] and isinstance(rows, dict | list)
    }
    try:
        return checked(tables)
    except ValueError:
        return checked({name: _as_text(rows, depth=2) for name, rows in tables.items()})


def _as_text(node: Any, depth: int) -> Any:
    """Drops null entries and fields, and spells booleans as SONiC's models do."""
    if isinstance(node, dict) and depth:
        return {name: _as_text(each, depth - 1) for name, each in node.items() if each is not None}
    return str(node).lower() if isinstance(node, bool) else node


def checked(config: Config, last: Config | None = None) -> Config:
    """Returns the configuration. Raises ValueError if the JSON does not have its shape.

    Tables that equal those of `last` are shared with it, to save memory and speed up comparisons.
    """
    if not isinstance(config, dict):
        raise ValueError("expected an object of tables")
    for table, rows in config.items():
        if not isinstance(rows, dict):
            raise ValueError(f"{table} is not a table")
        if last and rows == last.get(table):
            config[table] = last[table]
            continue
        for name, entry in rows.items():
            if not isinstance(entry, dict):
                raise ValueError(f"{Key(table, name)} is not an object of fields")
            for field, value in entry.items():
                if not isinstance(value, str) and not _is_list_of_text(value):
                    problem = f"{field} is not a string or a list of them"
                    raise ValueError(f"{Key(table, name)}: {problem}")
    return config


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
