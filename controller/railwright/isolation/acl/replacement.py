"""Which of a leaf's tables holds what, while a new one takes an old one's place.

A port's tables are searched together, and a drop in either wins. So the new table gets every
permit, then its drops. The old one then loses its drops, its permits and at last itself. Until
its drops have gone it follows every job too.
"""

from collections.abc import Collection
from typing import NamedTuple

from railwright.isolation.acl.allow_rules import Allow
from railwright.isolation.acl.deny_rules import Drop
from railwright.isolation.acl.entries import Exact, Placed, placed
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.tables import Table
from railwright.planner.switches.view import SwitchView

REPLACING = "newer tables are replacing those of an earlier release"


class Roles(NamedTuple):
    dropping: set[Table]
    permitting: set[Table]
    """Those, and any that still drops. No other has a use for a permit."""
    lacks_room: bool = False
    """Whether the old tables go on alone, since the new ones do not fit beside them."""


def roles_of(view: SwitchView, wanted: Collection[Exact], budget: int) -> Roles:
    tables, replaced = set(view.tables.all), set(view.tables.replaced)
    if not replaced:
        return Roles(tables, tables)
    new, drops = tables - replaced, [rule for rule in wanted if isinstance(rule, Drop)]
    has_taken_over = due(view, drops, new) <= view.placed_in_force
    is_unused = replaced - view.occupied | (replaced - view.filtering if has_taken_over else set())
    both = tables - is_unused
    absent = (due(view, wanted, both) - placed(drops, replaced)) - view.placed
    if len(view.names) + len(absent) <= budget or view.filtering & view.successors:
        return Roles(new, both)
    return Roles(both - view.successors, both - view.successors, lacks_room=bool(view.successors))


def due(view: SwitchView, rules: Collection[Exact], tables: Collection[Table]) -> set[Placed]:
    """What lies below the protected prefixes waits for the old table to be empty.

    It would forward what the old table drops, and SAI leaves such a tie open.
    """
    found = placed(rules, tables)
    if not view.successors:
        return found
    return {(t, rule) for t, rule in found if t not in view.successors or not _lies_below(rule)}


def _lies_below(rule: Exact) -> bool:
    match rule:
        case Permit():
            return rule.service is not None and not rule.is_discovery
        case Allow():
            return False
    return rule.layer == "final"
