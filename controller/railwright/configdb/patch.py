"""Edits as the operations of one Set, in the forms that every release accepts."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple

from railwright.configdb.config import Config, Edits, Entry, natural


class Op(NamedTuple):
    op: Literal["add", "remove", "replace"]
    path: tuple[str, ...]
    value: Any = None

    @property
    def escaped(self) -> tuple[str, ...]:
        return tuple(part.replace("~", "~0").replace("/", "~1") for part in self.path)

    def as_json(self) -> dict[str, Any]:
        """The operation in RFC 6902's form."""
        value = {} if self.op == "remove" else {"value": self.value}
        return {"op": self.op, "path": "/" + "/".join(self.escaped), **value}


def patch(config: Config, edits: Edits) -> list[Op]:
    """Returns the narrowest operations, since writing a node overwrites all beneath it."""
    ops: list[Op] = []
    ordered = sorted(edits, key=lambda key: (key.table, natural(key.name)))
    for name, keys in groupby(ordered, key=lambda key: key.table):
        table = config.get(name, {})
        wanted = {key.name: edits[key] for key in keys}
        added = {key: entry for key, entry in wanted.items() if entry is not None}
        if name not in config:
            # A key cannot be added to an absent table before 202511.
            ops += [Op("add", (name,), added)] if added else []
        elif not added and table.keys() <= wanted.keys():
            # An empty table is illegal, so the last key goes with its table.
            ops.append(Op("remove", (name,)))
        else:
            for key, entry in wanted.items():
                ops += _entry_ops((name, key), table.get(key), entry)
    return ops


def _entry_ops(path: tuple[str, str], old: Entry | None, new: Entry | None) -> Iterator[Op]:
    if old == new:
        return
    if new is None:
        yield Op("remove", path)
    elif old is None or not old.keys() & new.keys():
        # The server prunes an entry when its last field goes, so that is written whole too.
        yield Op("add", path, new)
    else:
        yield from (Op("remove", (*path, field)) for field in old if field not in new)
        for field, value in new.items():
            if old.get(field) != value:
                yield Op("replace" if field in old else "add", (*path, field), value)
