"""The ASIC's port, queue and priority group counters, and syncd's polling of them.

The ASIC counts all the time. COUNTERS_DB holds the result of each counter group's last poll, and
only for the groups that FLEX_COUNTER_TABLE has enabled since boot.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from railwright.lab.twin.config import Changes, Config, Entry, lookup, text
from railwright.lab.twin.counters import RuleCounter, oid
from railwright.lab.twin.watchdog import Watchdog

PRIORITIES = range(8)
_PORTS, _QUEUES, _GROUPS = "PORT", "QUEUE", "PG"
_SAI_TYPES = {_PORTS: 0x1, _QUEUES: 0x15, _GROUPS: 0x1A}


class _Poll(NamedTuple):
    objects: str
    seconds: int
    prefix: str
    stats: tuple[str, ...]
    table: str = "COUNTERS"


_WAYS, _WATERMARKS = ("IN", "OUT"), "PERIODIC_WATERMARKS"
_PORT_STATS = (
    *(f"IF_{way}_{s}" for way in _WAYS for s in ("OCTETS", "UCAST_PKTS", "DISCARDS", "ERRORS")),
    *(f"PFC_{priority}_{way}_PKTS" for priority in PRIORITIES for way in ("RX", "TX")),
)
_QUEUE_STATS = ("PACKETS", "BYTES", "DROPPED_PACKETS", "DROPPED_BYTES")
_WRED_STATS = ("ECN_MARKED_PACKETS", "ECN_MARKED_BYTES", "DROPPED_PACKETS", "DROPPED_BYTES")
_GROUP_PEAKS = ("SHARED_WATERMARK_BYTES", "XOFF_ROOM_WATERMARK_BYTES")
_QUEUE_STAT, _GROUP_STAT = "SAI_QUEUE_STAT_", "SAI_INGRESS_PRIORITY_GROUP_STAT_"
_POLLS = {
    "PORT": _Poll(_PORTS, 1, "SAI_PORT_STAT_", _PORT_STATS),
    "QUEUE": _Poll(_QUEUES, 10, _QUEUE_STAT, _QUEUE_STATS),
    "WRED_ECN_QUEUE": _Poll(_QUEUES, 10, f"{_QUEUE_STAT}WRED_", _WRED_STATS),
    "PG_DROP": _Poll(_GROUPS, 10, _GROUP_STAT, ("DROPPED_PACKETS",)),
    "QUEUE_WATERMARK": _Poll(_QUEUES, 60, _QUEUE_STAT, _GROUP_PEAKS[:1], _WATERMARKS),
    "PG_WATERMARK": _Poll(_GROUPS, 60, _GROUP_STAT, _GROUP_PEAKS, _WATERMARKS),
}
METERED_TABLES = ("COUNTERS", _WATERMARKS, *(f"COUNTERS_{kind}_NAME_MAP" for kind in _SAI_TYPES))
_RULE_SECONDS = 10
_READ = {"FLEX_COUNTER_TABLE", "PFC_WD", "PORT", "PORT_QOS_MAP"}

Readings = dict[tuple[str, str], float]
"""Values by object name, such as Ethernet0 or Ethernet0:3, and statistic (without its prefix)."""
_Watches = tuple[tuple[tuple[str, int], tuple[tuple[str, str], ...]], ...]
"""Each watched queue's port and index, and the watchdog's fields for it."""


@dataclass
class Rates:
    """How much each of a switch's counters rises per second. A watermark's value is a depth."""

    groups: dict[str, Readings] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(float))
    )
    """Keyed by FLEX_COUNTER_TABLE's keys."""
    rule_hits: dict[str, float] = field(default_factory=lambda: defaultdict(float))


class Meters:
    def __init__(self) -> None:
        self.watchdog = Watchdog()
        self._counted: dict[str, Readings] = defaultdict(dict)
        self._polled: dict[str, Readings] = {}
        self._tables: Config | None = None

    def notice(self, config: Config, changes: Changes) -> None:
        if all(table not in _READ for table, _ in changes):
            return
        self._tables = None
        self.watchdog.notice(config, changes)
        for group in _POLLS:
            if is_polled(config, group):
                self._polled.setdefault(group, {})

    def count(
        self,
        config: Config,
        rules: Mapping[str, RuleCounter],
        rates: Rates,
        start: float,
        end: float,
    ) -> None:
        self._tables = None
        for group, poll in _POLLS.items():
            period = _period(config, group, poll.seconds)
            rate, since = rates.groups.get(group, {}), start
            if (last := end // period * period) > start and is_polled(config, group):
                is_peak = poll.table == _WATERMARKS
                if is_peak and last - period >= start:
                    self._counted[group].clear()  # An earlier poll in this interval cleared it.
                self._add(group, rate, last - start)
                self._polled[group], since = dict(self._counted[group]), last
                if is_peak:
                    self._counted[group].clear()
            self._add(group, rate, end - since)
        period = _period(config, "ACL", _RULE_SECONDS)
        last = end // period * period
        for key, counter in rules.items():
            hits = rates.rule_hits.get(key, 0.0)
            counter.unpolled += hits * (end - start)
            if last > start:
                polled = int(counter.unpolled - hits * (end - last) + 1e-6)
                counter.packets += polled
                counter.unpolled -= polled

    def tables(self, config: Config) -> Config:
        """Returns the COUNTERS_DB tables for these counters."""
        if self._tables is None:
            self._tables = self._build(tuple(config.get("PORT", ())))
        return self._tables

    def _add(self, group: str, rates: Readings, seconds: float) -> None:
        counted, is_peak = self._counted[group], _POLLS[group].table == _WATERMARKS
        for key, rate in rates.items() if seconds else ():
            before = counted.get(key, 0.0)
            counted[key] = max(before, rate) if is_peak else before + rate * seconds

    def _build(self, ports: tuple[str, ...]) -> Config:
        watches = tuple((at, watch.fields()) for at, watch in self.watchdog.queues.items())
        idle = _watched_tables(ports, frozenset(self._polled), watches)
        changed: Config = {"COUNTERS": {}, _WATERMARKS: {}}

        def entry(table: str, objects: str, name: str) -> Entry:
            if not (key := text(_ids(ports, objects), name)):
                return {}
            if key not in changed[table]:
                changed[table][key] = dict(idle[table].get(key, ()))
            return changed[table][key]

        for group, readings in self._polled.items():
            poll = _POLLS[group]
            for (name, stat), value in readings.items():
                entry(poll.table, poll.objects, name)[poll.prefix + stat] = str(int(value + 1e-6))
        return idle | {table: idle[table] | rows for table, rows in changed.items() if rows}


def is_polled(config: Config, group: str) -> bool:
    return text(lookup(config, "FLEX_COUNTER_TABLE", group), "FLEX_COUNTER_STATUS") == "enable"


def _period(config: Config, group: str, default: int) -> float:
    milliseconds = text(lookup(config, "FLEX_COUNTER_TABLE", group), "POLL_INTERVAL")
    return (int(milliseconds) / 1000 if milliseconds.isdecimal() else 0) or default


@lru_cache(maxsize=256)
def _ids(ports: tuple[str, ...], objects: str) -> Entry:
    names = ports if objects == _PORTS else [f"{p}:{n}" for p in ports for n in PRIORITIES]
    return {name: oid((_SAI_TYPES[objects] << 48) + n) for n, name in enumerate(names, 2)}


@lru_cache(maxsize=64)
def _watched_tables(ports: tuple[str, ...], groups: frozenset[str], watches: _Watches) -> Config:
    """Adds the PFC watchdog's fields, which are also the same on like switches until a storm."""
    idle, ids = _idle_tables(ports, groups), _ids(ports, _QUEUES)
    counters = dict(idle["COUNTERS"])
    for (port, index), fields in watches:
        if key := text(ids, f"{port}:{index}"):
            counters[key] = counters.get(key, {}) | dict(fields)
    return idle | {"COUNTERS": counters}


@lru_cache(maxsize=64)
def _idle_tables(ports: tuple[str, ...], groups: frozenset[str]) -> Config:
    """Builds all-zero tables. To save memory, like switches share them and objects share a hash."""
    zeros: dict[tuple[str, str], Entry] = defaultdict(dict)
    for poll in (poll for group, poll in _POLLS.items() if group in groups):
        zeros[poll.table, poll.objects] |= {poll.prefix + stat: "0" for stat in poll.stats}
    tables: Config = {"COUNTERS": {}, _WATERMARKS: {}}
    for (table, objects), entry in zeros.items():
        tables[table] |= dict.fromkeys(map(str, _ids(ports, objects).values()), entry)
    # Queues and groups get name maps only once one of their polls is enabled.
    for objects in {_PORTS, *(objects for _, objects in zeros)} if ports else ():
        tables[f"COUNTERS_{objects}_NAME_MAP"] = {"": _ids(ports, objects)}
    return tables
