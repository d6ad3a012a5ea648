"""The building blocks of the table models: leaves (values) and shapes (kinds of entry)."""

import ipaddress
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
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
        return bool(self.accepts(word)) or any(word in config.get(t, ()) for t in self.tables)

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
        for part, word in zip(self.key, key.split("|"), strict=True):
            yield part, word, ()
        if self.parent:
            yield ref(self.parent), key.rpartition("|")[0], ()
        for name, value in entry.items():
            leaf = self.leaf_of(name)
            if self.pairs:
                yield self.pairs[0], name, (name,)
            if leaf and isinstance(value, list):
                yield from ((leaf, word, (name, str(at))) for at, word in enumerate(value))
            elif leaf:
                yield from ((leaf, word, (name,)) for word in leaf.members(value))

    def leaf_of(self, name: str) -> Leaf | None:
        return self.pairs[1] if self.pairs else self.fields.get(name)

    def referred_tables(self) -> set[str]:
        leaves = [*self.key, *self.fields.values(), *(self.pairs or ())]
        tables = {table for leaf in leaves for table in leaf.tables}
        return tables | {self.parent} if self.parent else tables

    def read_tables(self) -> Sequence[str]:
        return self.reads


Tables = Mapping[str, Sequence[Shape]]


def pattern(expression: str) -> Leaf:
    return Leaf(re.compile(expression, re.DOTALL).fullmatch)


def one_of(words: str) -> Leaf:
    return Leaf(frozenset(words.split()).__contains__)


def number(low: int = 0, high: int = 2**64 - 1) -> Leaf:
    digits = re.compile("-?[0-9]{1,20}")
    return Leaf(lambda text: digits.fullmatch(text) and low <= int(text) <= high)


@cache
def ref(*tables: str, unless: Leaf | None = None) -> Leaf:
    return Leaf(unless.accepts if unless else lambda _: False, tables)


def either(*leaves: Leaf) -> Leaf:
    return Leaf(lambda text: any(leaf.accepts(text) for leaf in leaves))


def sized(shortest: int, longest: int) -> Leaf:
    return Leaf(lambda text: shortest <= len(text) <= longest)


def list_of(
    leaf: Leaf, *, may_be_joined: bool = False, is_never_empty: bool = False, most: float = inf
) -> Leaf:
    return replace(
        leaf, is_list=True, may_be_joined=may_be_joined, is_never_empty=is_never_empty, most=most
    )


def joined(expression: str) -> Leaf:
    """Returns a leaf of comma-separated values, one for each of a route's next hops."""
    return pattern(f"({expression})(,({expression}))*")


def at_most(count: int, table: str) -> Must:
    def must(config: Config, _: str, __: Entry) -> Iterator[str]:
        if len(config[table]) > count:
            yield f"the table holds at most {count}"

    return must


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
    lengths = map(str, range(parsed.max_prefixlen + 1))
    fits = "%" not in host and (not slash or length in lengths)
    return parsed.version if fits else None


TEXT = Leaf(lambda _: True)
BOOLEAN = one_of("true false")
BOOLEAN_IN_EITHER_CASE = one_of("true false True False")
UP_OR_DOWN = one_of("up down")
UINT8 = number(0, 2**8 - 1)
UINT16 = number(0, 2**16 - 1)
UINT32 = number(0, 2**32 - 1)
UINT64 = number()
ENABLE_OR_DISABLE = one_of("enable disable")
ENABLED_OR_DISABLED = one_of("enabled disabled")
IP = address(4, 6)
PREFIX = address(4, 6, prefix=True)
MAC_PATTERN = "[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}"
MAC = pattern(MAC_PATTERN)
NAME = pattern("[a-zA-Z0-9][-a-zA-Z0-9_]{0,31}")
HOSTNAME = sized(1, 63)
ASIC_NAME = pattern("(?i:asic)[0-9]{1,2}")
VNI = number(1, 2**24 - 1)
# The models use this pattern where a reference to a VLAN would make an import cycle.
VLAN_NAME = pattern("Vlan([0-9]{1,3}|[1-3][0-9]{3}|40[0-8][0-9]|409[0-4])")
PORT = ref("PORT")
VRF = ref("VRF")
VRF_OR_DEFAULT = ref("VRF", unless=one_of("default"))
