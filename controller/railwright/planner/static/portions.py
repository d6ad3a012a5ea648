"""Cuts edits down to a Set that is valid alone and ends well within SONiC's time limit."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from railwright.configdb import cost
from railwright.configdb.config import Config, Edits, Entry, Key, items_of, lookup
from railwright.configdb.interfaces import GROUPS, MEMBERS, ROUTED
from railwright.configdb.limits import Gcu, changed_fields

SECONDS_PER_SET = cost.LIMIT_SECONDS / 4
"""A margin, since a switch's processor is slower than the one that the estimate is for."""
ENTRIES_PER_SET = 100
"""The limit on releases where each entry is a move of its own."""

_ROUTING_ORDER = (
    *("VRF", *GROUPS, *MEMBERS),
    *("LOOPBACK_INTERFACE", *ROUTED, "VOQ_INBAND_INTERFACE", "ROUTE_MAP_SET", "ROUTE_MAP"),
    "AS_PATH_SET",
    *("BGP_GLOBALS", "BGP_GLOBALS_AF", "ROUTE_REDISTRIBUTE", "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"),
    *("STATIC_ROUTE", "BGP_GLOBALS_AF_NETWORK"),
)
"""Each table comes after those that it depends on."""


def portion(gcu: Gcu, config: Config, edits: Edits) -> Edits:
    """Returns the first part that fits. GCU reorders a Set anyway, so a valid part is as safe."""

    def fits(part: Edits) -> bool:
        is_short = gcu.batches_moves or len(part) <= ENTRIES_PER_SET
        return is_short and cost.seconds(gcu, config, part) <= SECONDS_PER_SET

    if fits(edits):
        return edits
    order = _in_order(config, edits)
    part = _longest(len(order), lambda n: {key: edits[key] for key in order[:n]}, fits)
    key, new = order[0], edits[order[0]]
    if fits(part) or (old := lookup(config, key)) is None or new is None:
        return part
    steps = [*_intermediate_entries(old, new)]
    return _longest(len(steps), lambda n: {key: steps[n - 1]}, fits)


def _longest(most: int, first: Callable[[int], Edits], fits: Callable[[Edits], bool]) -> Edits:
    """Returns `first(n)` for the greatest n that fits, or else for 1."""
    fitting = bisect_right(range(1, most + 1), False, key=lambda n: not fits(first(n)))
    return first(max(fitting, 1))


def _intermediate_entries(old: Entry, new: Entry) -> Iterator[Entry]:
    """Yields an entry as each field or list item changes. A list grows before it shrinks."""
    for field in sorted(changed_fields(old, new)):
        was, now = old.get(field), new.get(field)
        if isinstance(was, list) and isinstance(now, list):
            added, dropped = [m for m in now if m not in was], [m for m in was if m not in now]
            members = was
            for member in islice([*added, *dropped], max(len(added) + len(dropped) - 1, 0)):
                is_new = member in now
                members = [*members, member] if is_new else [m for m in members if m != member]
                yield old | {field: members}
        old = {f: v for f, v in old.items() if f != field} if now is None else old | {field: now}
        yield old


def _in_order(config: Config, edits: Edits) -> list[Key]:
    """Orders removals first, as they may end a leak, but never leaves a dangling reference."""
    added: dict[str, list[Key]] = defaultdict(list)
    users: dict[str, list[Key]] = defaultdict(list)
    for key, entry in edits.items():
        if (old := lookup(config, key)) is None:
            added[key.name].append(key)
        for name in _names_in(key, old) - _names_in(key, entry):
            users[name].append(key)
    seen: set[Key] = set()

    def after_its_needs(key: Key) -> Iterator[Key]:
        if key not in seen:
            seen.add(key)
            needs = (other for name in sorted(_names_in(key, edits[key])) for other in added[name])
            for other in users[key.name] if edits[key] is None else needs:
                yield from after_its_needs(other)
            yield key

    def rank(key: Key) -> tuple[int, int, int, Key]:
        sign, order = -1 if edits[key] is None else 1, _ROUTING_ORDER
        place = sign * order.index(key.table) if key.table in order else -len(order)
        return sign, place, sign * key.name.count("|"), key

    return [key for first in sorted(edits, key=rank) for key in after_its_needs(first)]


def _names_in(key: Key, entry: Entry | None) -> set[str]:
    """Returns whatever may name another entry: the entry's values and the parts of its key."""
    if entry is None:
        return set()
    values = (item for value in entry.values() for item in items_of(value))
    return {*values, *key.name.split("|"), key.name.rpartition("|")[0]} - {key.name}
