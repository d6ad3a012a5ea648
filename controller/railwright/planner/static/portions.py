"""Cuts edits down to a Set that is valid alone and ends well inside SONiC's time limit."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from railwright.configdb import cost
from railwright.configdb.config import Config, Edits, Entry, Key, items_of, lookup
from railwright.configdb.limits import Gcu, changed_fields

SECONDS_PER_SET = cost.LIMIT_SECONDS / 4
"""A switch's processor is slower than the one that the estimate is for."""
ENTRIES_PER_SET = 100
"""For a release that makes a move of each."""

_ROUTING_ORDER = (
    *("LOOPBACK_INTERFACE", "INTERFACE", "VOQ_INBAND_INTERFACE", "ROUTE_MAP_SET", "ROUTE_MAP"),
    "AS_PATH_SET",
    *("BGP_GLOBALS", "BGP_GLOBALS_AF", "ROUTE_REDISTRIBUTE", "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"),
)
"""Each after those that it builds on."""


def portion(gcu: Gcu, config: Config, edits: Edits) -> Edits:
    """The updater orders a Set's moves as it likes, so any valid part is as safe as the whole."""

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
    steps = [*_on_the_way(old, new)]
    return _longest(len(steps), lambda n: {key: steps[n - 1]}, fits)


def _longest(most: int, first: Callable[[int], Edits], fits: Callable[[Edits], bool]) -> Edits:
    """The first n for the greatest n that fits, or else for 1."""
    fitting = bisect_right(range(1, most + 1), False, key=lambda n: not fits(first(n)))
    return first(max(fitting, 1))


def _on_the_way(old: Entry, new: Entry) -> Iterator[Entry]:
    """An entry as each field, or each member of a list, changes. A list grows before it shrinks."""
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
    """Removals go first, since they may end a leak, but no entry is ever named while absent."""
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
    """Whatever could be another entry's name: its values, and the parts of its own."""
    if entry is None:
        return set()
    values = (item for value in entry.values() for item in items_of(value))
    return {*values, *key.name.split("|"), key.name.rpartition("|")[0]} - {key.name}
