"""CONFIG_DB as immutable nested dictionaries.

A write shares every unchanged part with the previous configuration. Any reference is therefore a
snapshot, and comparing two configurations costs little more than their difference.
"""

from collections.abc import Mapping

Value = str | list[str]
Entry = dict[str, Value]
Table = dict[str, Entry]
Config = dict[str, Table]

EntryId = tuple[str, str]
"""An entry's table and key."""

Changes = dict[EntryId, Entry | None]
"""New content for some entries. None removes the entry."""


def lookup(config: Config, table: str, key: str) -> Entry | None:
    return config.get(table, {}).get(key)


def text(entry: Mapping[str, Value] | None, field: str) -> str:
    """Returns a scalar field, or the empty string if it is absent or a list."""
    value = entry.get(field) if entry else None
    return value if isinstance(value, str) else ""


def integer(entry: Mapping[str, Value] | None, field: str, default: int) -> int:
    digits = text(entry, field)
    return int(digits) if digits.removeprefix("-").isdecimal() else default


def numbers(entry: Mapping[str, Value] | None, field: str) -> list[int]:
    """Parses a comma-separated field of numbers, such as `pfc_enable`."""
    return [int(item) for item in text(entry, field).split(",") if item.isdecimal()]


def items(value: Value) -> list[str]:
    """Returns a list field's members. Some fields store them as comma-separated text."""
    return value.split(",") if isinstance(value, str) else value


def metadata(config: Config, field: str) -> str:
    return text(lookup(config, "DEVICE_METADATA", "localhost"), field)


def is_up(port: Entry | None) -> bool:
    return text(port, "admin_status") == "up"


def write(config: Config, changes: Changes) -> Config:
    """Returns the changed configuration. As in Redis, removing a table's last key removes it."""
    tables = {table: dict(config.get(table, {})) for table in dict.fromkeys(t for t, _ in changes)}
    for (table, key), entry in changes.items():
        if entry is None:
            tables[table].pop(key, None)
        else:
            tables[table][key] = entry
    return {name: table for name, table in (config | tables).items() if table}


def diff(old: Config, new: Config) -> Changes:
    """Returns the changes that turn `old` into `new`."""
    changes: Changes = {}
    for table in old | new:
        before, after = old.get(table, {}), new.get(table, {})
        if not before:
            changes.update({(table, key): entry for key, entry in after.items()})
        elif before is not after and before != after:
            changes.update({(table, key): None for key in before if key not in after})
            changes.update({(table, k): e for k, e in after.items() if e != before.get(k)})
    return changes
