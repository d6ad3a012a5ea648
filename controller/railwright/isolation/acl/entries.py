"""Turns rules into ACL_RULE entries: in which table each goes, in what form, under what name."""

import hashlib
import re
from collections.abc import Collection, Container, Iterable, Iterator
from functools import lru_cache
from itertools import count, islice

from railwright.configdb.config import Edits, Entry, Key
from railwright.isolation.acl.allow_rules import Allow
from railwright.isolation.acl.deny_rules import Deny
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.tables import CURRENT, PORTS_ONLY, WITH_PROTOCOLS, Table, Tables
from railwright.isolation.names import table_in

_TAGS = {PORTS_ONLY: "", WITH_PROTOCOLS: "w", CURRENT: "x"}
"""A rule's name tells for which generation of table it was written."""
_GENERATIONS = {tag: generation for generation, tag in _TAGS.items()}
_NAME = re.compile("RW_.+_([wx]?)[0-9a-f]{12}")

AnyRule = Permit | Deny | Allow
Placed = tuple[Table, AnyRule]


def placed(rules: Collection[AnyRule], tables: Iterable[Table]) -> set[Placed]:
    """Pairs each rule with each table of its IP version that can hold it."""
    found: set[Placed] = set()
    for table in tables:
        version = table.version
        own = [rule for rule in rules if rule.version == version]
        if table.generation != CURRENT:
            own = [older for rule in own if (older := _in_older_table(rule, table.generation))]
        found.update((table, rule) for rule in own)
    return found


def _in_older_table(rule: AnyRule, generation: int) -> AnyRule | None:
    """An older table matches no source, and passes all that lies outside the protected prefixes."""
    if isinstance(rule, Permit):
        return (
            None
            if rule.service or rule.in_vrf
            else rule._replace(checks_source=False, protocol=None)
        )
    if isinstance(rule, Deny):
        return rule if rule.layer == "protected" else None
    is_supported = generation == WITH_PROTOCOLS and not rule.is_first_hop
    return rule._replace(prefix=None) if is_supported else None


def entry_of(rule: AnyRule, generation: int) -> Entry:
    entry = rule.entry()
    if generation != CURRENT:
        del entry["IP_TYPE"]
    return entry


def as_edits(rules: Iterable[Placed], taken: Container[str] = ()) -> Edits:
    """Names each rule after its owner and content.

    SONiC edits a rule by deleting it first, so a name is never used again while the switch
    still knows it: not for a rule that was tampered with, nor for one still leaving the ASIC.
    """
    edits: Edits = {}
    for table, rule in rules:
        entry = entry_of(rule, table.generation)
        name = next(name for name in _names(table, rule.owner, entry) if name not in taken)
        edits[Key("ACL_RULE", name)] = entry
    return edits


def _names(table: Table, owner: str, entry: Entry) -> Iterator[str]:
    content = " ".join(map(str, entry.values()))
    digests = (hashlib.sha256(f"{n} {content}".encode()).hexdigest()[:12] for n in count())
    return (f"{table.name}|RW_{owner}_{_TAGS[table.generation]}{digest}" for digest in digests)


@lru_cache(maxsize=1 << 14)
def is_named_for(name: str, rule: AnyRule) -> bool:
    """Whether a rule still has the content that it was named after."""
    table = Table(table_in(name), generation_in(name) or CURRENT)
    return name in islice(_names(table, rule.owner, entry_of(rule, table.generation)), 16)


def generation_in(rule_key: str) -> int | None:
    """Returns the table generation in a rule's name, or None if Railwright did not name it."""
    found = _NAME.fullmatch(rule_key.partition("|")[2])
    return _GENERATIONS[found[1]] if found else None


def orphaned(tables: Tables, names: Iterable[str]) -> set[str]:
    """Returns the rules whose table is not the one that they were written to."""
    generations = {table.name: table.generation for table in tables.all}
    return {
        name
        for name in names
        if table_in(name) not in generations
        or generation_in(name) not in (None, generations[table_in(name)])
    }
