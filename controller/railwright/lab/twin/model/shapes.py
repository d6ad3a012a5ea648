"""The building blocks of the table models: leaves (values) and shapes (kinds of entry)."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import inf

from railwright.lab.twin.config import Config, Entry, Value
from railwright.lab.twin.patch import Path


@dataclass(frozen=True)
class Leaf:
    """A value that is valid if `accepts` passes it, or if it is a key in one of `tables`."""

    accepts: Callable[[str], object]
    tables: tuple[str, ...] = ()
    is_list: bool = False
    may_be_joined: bool = False
    is_never_empty: bool = False
    most: float = inf

    def allows(self, config: Config, word: str) -> bool:
        for table in self.tables:
            if word in config.get(table, ()):
                return True
        return bool(self.accepts(word))

    def members(self, value: Value) -> list[str]:
        """Returns a value's members. SONiC splits text into characters where it expects a list."""
        if isinstance(value, list) or not self.is_list:
            return value if isinstance(value, list) else [value]
        return [item.strip() for item in value.split(",")] if self.may_be_joined else [*value]


Must = Callable[[Config, str, Entry], Iterator[str]]
"""A YANG `must`: a condition across fields or entries. It yields an entry's errors."""


@dataclass(frozen=True)
class Shape:
    """One kind of entry. A table has a shape for each form that its keys can have."""

    key: Sequence[Leaf]
    fields: Mapping[str, Leaf] = field(default_factory=dict)
    mandatory: Sequence[str] = ()
    # For maps, whose field names are data: the leaves for a name and for a value.
    pairs: tuple[Leaf, Leaf] | None = None
    # The table that must hold this key without its last part.
    parent: str | None = None
    musts: Sequence[Must] = ()
    # What the musts read in other tables: TABLE, or TABLE/field for a single field.
    reads: Sequence[str] = ()

    def leaves(self, key: str, entry: Entry) -> Iterator[tuple[Leaf, str, Path]]:
        """Yields each string in the key and entry, with its leaf and its path within the entry."""
        for part, word in self.key_leaves(key):
            yield part, word, ()
        for name, value in entry.items():
            leaf = self.leaf_of(name)
            if self.pairs:
                yield self.pairs[0], name, (name,)
            if leaf and isinstance(value, list):
                yield from ((leaf, word, (name, str(at))) for at, word in enumerate(value))
            elif leaf:
                yield from ((leaf, word, (name,)) for word in leaf.members(value))

    def key_leaves(self, key: str) -> Iterable[tuple[Leaf, str]]:
        parts = zip(self.key, key.split("|"), strict=True)
        return [*parts, (ref(self.parent), key.rpartition("|")[0])] if self.parent else parts

    def leaf_of(self, name: str) -> Leaf | None:
        return self.pairs[1] if self.pairs else self.fields.get(name)

    def referred_tables(self) -> set[str]:
        leaves = [*self.key, *self.fields.values(), *(self.pairs or ())]
        tables = {table for leaf in leaves for table in leaf.tables}
        return tables | {self.parent} if self.parent else tables

    def read_tables(self) -> Sequence[str]:
        return self.reads


Tables = Mapping[str, Shape | Sequence[Shape]]
"""Each table's shape, or its shapes if its keys have several forms."""


@cache
def ref(*tables: str, unless: Leaf | None = None) -> Leaf:
    return Leaf(unless.accepts if unless else lambda _: False, tables)


def at_most(count: int, table: str) -> Must:
    def must(config: Config, _: str, __: Entry) -> Iterator[str]:
        if len(config[table]) > count:
            yield f"the table holds at most {count}"

    return must


def each(names: str, leaf: Leaf) -> dict[str, Leaf]:
    return dict.fromkeys(names.split(), leaf)
