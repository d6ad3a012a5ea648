"""The order in which ports' QoS bindings change: one port to a Set, around its watchdog.

GCU sorts one live port's bindings in seconds, and two ports' in about a minute.

orchagent reads a port's `pfcwd_sw_enable` only when its PFC_WD entry is written, and GCU skips an
unchanged entry. So the entry is removed before that field changes and added after, each in a Set
of its own. In that order the configuration alone shows, after any crash, what is left to do.
"""

from collections import defaultdict
from collections.abc import Iterator

from railwright.configdb.config import Config, Edits, Key, items_of, lookup, natural
from railwright.configdb.limits import PORT_BOUND, Gcu
from railwright.planner.static.portions import portion

WATCHDOG = "PFC_WD"
_MAPS = "PORT_QOS_MAP"


def is_binding(key: Key) -> bool:
    return key.table in PORT_BOUND or (key.table == WATCHDOG and key.name != "GLOBAL")


def with_watchdogs(config: Config, edits: Edits) -> Edits:
    """Adds the watchdog entries to be rewritten, so that approval and refusals cover them."""
    ports = (key.name for key in edits if key.table == _MAPS)
    keys = (Key(WATCHDOG, port) for port in ports if _outdates_watchdog(config, edits, port))
    return {key: entry for key in keys if (entry := lookup(config, key))} | edits


def binding_sets(gcu: Gcu, config: Config, edits: Edits) -> Iterator[Edits]:
    """Yields the Sets, port by port. A port's VOQs go first, since they take no port down."""
    by_port: dict[str, Edits] = defaultdict(dict)
    voqs: dict[str, Edits] = defaultdict(dict)
    for key, entry in edits.items():
        (by_port if key.head == key.port else voqs)[key.port][key] = entry
    for port in sorted({*by_port, *voqs}, key=natural):
        own, queues, watchdog = by_port[port], voqs[port], Key(WATCHDOG, port)
        while queues:
            yield (part := portion(gcu, config, queues))
            queues = {key: entry for key, entry in queues.items() if key not in part}
        if own.get(watchdog) is None or not _outdates_watchdog(config, own, port):
            yield from [own] if own else ()
            continue
        if lookup(config, watchdog) is not None:
            yield {watchdog: None}
        yield {key: entry for key, entry in own.items() if key != watchdog}
        yield {watchdog: own[watchdog]}


def _outdates_watchdog(config: Config, edits: Edits, port: str) -> bool:
    """Whether the watched priorities change. If there were none, orchagent retries by itself."""
    key = Key(_MAPS, port)
    old = lookup(config, key)
    new = edits.get(key, old)
    was, will_be = ({*items_of((entry or {}).get("pfcwd_sw_enable"))} for entry in (old, new))
    return bool(was) and was != will_be
