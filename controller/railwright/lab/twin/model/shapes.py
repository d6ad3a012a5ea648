"""The vocabulary in which tables are described: leaves, and the shapes of entries."""

import ipaddress
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from railwright.lab.twin.config import Config, Entry, Value, items


@dataclass(frozen=True)
class Leaf:
    """A value: text that passes a test, or else the key of an entry in one of some tables."""

    accepts: Callable[[str], object]
    tables: tuple[str, ...] = ()
    is_list: bool = False
    may_be_joined: bool = False

    def members(self, value: Value) -> list[str]:
        return items(value) if self.is_list or isinstance(value, list) else [value]


Must = Callable[[Config, str, Entry], Iterator[str]]
"""A condition across fields or entries. Given a key and its entry, it yields what is wrong."""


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

    def leaves(self, key: str, entry: Entry) -> Iterator[tuple[Leaf, str]]:
        """Every piece of text in an entry that the shape describes, with its leaf."""
        yield from zip(self.key, key.split("|"), strict=True)
        if self.parent:
            yield ref(self.parent), key.rpartition("|")[0]
        for name, value in entry.items():
            leaf = self.leaf_of(name)
            if self.pairs:
                yield self.pairs[0], name
            if leaf:
                yield from ((leaf, member) for member in leaf.members(value))

    def leaf_of(self, name: str) -> Leaf | None:
        return self.pairs[1] if self.pairs else self.fields.get(name)

    def referred_tables(self) -> set[str]:
        leaves = [*self.key, *self.fields.values(), *(self.pairs or ())]
        tables = {table for leaf in leaves for table in leaf.tables}
        return tables | {self.parent} if self.parent else tables


Tables = Mapping[str, Sequence[Shape]]


def pattern(expression: str) -> Leaf:
    return Leaf(re.compile(expression, re.DOTALL).fullmatch)


def one_of(words: str) -> Leaf:
    return Leaf(frozenset(words.split()).__contains__)


def number(low: int = 0, high: int = 2**64 - 1) -> Leaf:
    digits = re.compile("-?[0-9]{1,20}")
    return Leaf(lambda text: digits.fullmatch(text) and low <= int(text) <= high)


def ref(*tables: str, unless: Leaf | None = None) -> Leaf:
    return Leaf(unless.accepts if unless else lambda _: False, tables)


def either(*leaves: Leaf) -> Leaf:
    return Leaf(lambda text: any(leaf.accepts(text) for leaf in leaves))


def list_of(leaf: Leaf, *, may_be_joined: bool = False) -> Leaf:
    return replace(leaf, is_list=True, may_be_joined=may_be_joined)


def address(*versions: int, prefix: bool = False) -> Leaf:
    return Leaf(lambda text: ("/" in text) == prefix and _ip_version(text) in versions)


def each(names: str, leaf: Leaf) -> dict[str, Leaf]:
    return dict.fromkeys(names.split(), leaf)


@lru_cache(maxsize=65536)
def _ip_version(text: str) -> int | None:
    host, slash, length = text.partition("/")
    try:
        parsed = ipaddress.ip_address(host)
    except ValueError:
        return None
    fits = not slash or (length.isdecimal() and int(length) <= parsed.max_prefixlen)
    return parsed.version if fits else None


TEXT = Leaf(lambda _: True)
BOOLEAN = one_of("true false")
BOOLEAN_IN_EITHER_CASE = one_of("true false True False")
UP_OR_DOWN = one_of("up down")
UINT8 = number(0, 2**8 - 1)
UINT16 = number(0, 2**16 - 1)
UINT32 = number(0, 2**32 - 1)
UINT64 = number()
PORT = ref("PORT")
