"""Decides which of a leaf's tables holds what, while a new table replaces an old one.

A port's tables are searched together, and a deny rule in either wins. So the new table gets every
permit, and then its deny rules. The old table then loses its deny rules, then its permits, and is
removed. Until its deny rules have gone, it gets every job's permits too.
"""

from collections.abc import Collection
from typing import NamedTuple

from railwright.isolation.acl.allow_rules import Allow
from railwright.isolation.acl.deny_rules import Deny
from railwright.isolation.acl.entries import AnyRule, Placed, placed
from railwright.isolation.acl.installed import Installed
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.tables import Table


class Roles(NamedTuple):
    denying: set[Table]
    permitting: set[Table]
    """The denying tables, and any old one that still denies. No other needs a permit."""
    lacks_room: bool = False
    """Whether the old tables go on alone, since the new ones do not fit beside them."""


def roles_of(leaf: Installed, wanted: Collection[AnyRule], budget: int) -> Roles:
    tables, replaced = set(leaf.tables.all), set(leaf.tables.replaced)
    if not replaced:
        return Roles(tables, tables)
    new, denies = tables - replaced, [rule for rule in wanted if isinstance(rule, Deny)]
    has_taken_over = due(leaf, denies, new) <= leaf.placed_in_force
    is_unused = replaced - leaf.occupied | (replaced - leaf.filtering if has_taken_over else set())
    both = tables - is_unused
    absent = (due(leaf, wanted, both) - placed(denies, replaced)) - leaf.placed
    if len(leaf.names) + len(absent) <= budget or leaf.filtering & leaf.successors:
        return Roles(new, both)
    return Roles(both - leaf.successors, both - leaf.successors, lacks_room=bool(leaf.successors))


def due(leaf: Installed, rules: Collection[AnyRule], tables: Collection[Table]) -> set[Placed]:
    """Places the rules, holding back the low-priority ones until the old table is empty.

    Those would forward what the old table denies, and SAI does not say which table wins.
    """
    found = placed(rules, tables)
    if not leaf.successors:
        return found
    held = {table for table in leaf.successors if not _denies_the_same(leaf, table)}
    return {(table, rule) for table, rule in found if table not in held or not _lies_below(rule)}


def _denies_the_same(leaf: Installed, table: Table) -> bool:
    """Whether the old table is of its generation, and it has that one's protected prefixes.

    The two then agree, so the final deny rule need never be absent.
    """
    old = [each for each in leaf.tables.outgoing if each.version == table.version]
    return all(each.generation == table.generation for each in old) and all(
        (table, rule) in leaf.placed_in_force
        for each, rule in leaf.placed
        if each in old and isinstance(rule, Deny) and rule.layer == "protected"
    )


def _lies_below(rule: AnyRule) -> bool:
    match rule:
        case Permit():
            return rule.service is not None and not rule.is_discovery
        case Allow():
            return False
    return rule.layer == "final"
