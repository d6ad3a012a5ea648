"""One reading of a switch's counters, reduced from COUNTERS_DB to the numbers that are used."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from railwright.isolation.names import TABLES

REFRESH_SECONDS = 10
"""The maximum age of queue, group and rule counters. Port counters are polled every second."""
PRIORITIES = range(8)
UNKNOWN = -1

PORT_MAP, QUEUE_MAP, GROUP_MAP, RULE_MAP = NAME_MAPS = (
    "COUNTERS_PORT_NAME_MAP",
    "COUNTERS_QUEUE_NAME_MAP",
    "COUNTERS_PG_NAME_MAP",
    "ACL_COUNTER_RULE_MAP",
)
COUNTERS, WATERMARKS = "COUNTERS", "PERIODIC_WATERMARKS"

_PORT_COUNTS = ("OCTETS", "DISCARDS", "ERRORS")
_PORT_FIELDS = (
    *(f"SAI_PORT_STAT_IF_{way}_{what}" for what in _PORT_COUNTS for way in ("IN", "OUT")),
    *(f"SAI_PORT_STAT_PFC_{n}_{way}_PKTS" for way in ("RX", "TX") for n in PRIORITIES),
)
_QUEUE_FIELDS = (
    "SAI_QUEUE_STAT_BYTES",
    "SAI_QUEUE_STAT_PACKETS",
    "SAI_QUEUE_STAT_DROPPED_PACKETS",
    "SAI_QUEUE_STAT_WRED_ECN_MARKED_PACKETS",
    "PFC_WD_QUEUE_STATS_DEADLOCK_DETECTED",
)
_GROUP_FIELDS = ("SAI_INGRESS_PRIORITY_GROUP_STAT_DROPPED_PACKETS",)
_RULE_FIELDS = ("SAI_ACL_COUNTER_ATTR_PACKETS",)
_QUEUE_WATERMARKS = ("SAI_QUEUE_STAT_SHARED_WATERMARK_BYTES",)
_GROUP_WATERMARKS = (
    "SAI_INGRESS_PRIORITY_GROUP_STAT_SHARED_WATERMARK_BYTES",
    "SAI_INGRESS_PRIORITY_GROUP_STAT_XOFF_ROOM_WATERMARK_BYTES",
)
_NOTHING: Mapping[str, Any] = {}

Tables = Mapping[str, Mapping[str, Any]]
"""COUNTERS_DB's tables by name. Values are unvalidated, and may be of any type."""
Numbers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Readings:
    """The counters of one kind of object, with a row for each object."""

    ids: Numbers
    """Digests of the object ids. A recreated object has a new id, and counts from zero."""
    values: Numbers


@dataclass(frozen=True, eq=False)
class Sample:
    """Each port has eight rows of queues and of groups. A value that was not read is UNKNOWN."""

    at: float
    """In seconds, on a monotonic clock."""
    port_names: tuple[str, ...]
    rule_names: tuple[str, ...]
    """The isolation rules, as `table|rule`."""
    ports: Readings
    queues: Readings
    groups: Readings
    rules: Readings
    stormed: Numbers
    """For each queue: 1, 0, or UNKNOWN where no watchdog covers it."""
    watermarks: Numbers
    """Three columns for each queue: its own, its priority group's, and that group's headroom."""

    @property
    def uncounted(self) -> tuple[str, ...]:
        """The FLEX_COUNTER_TABLE groups for which the sample has no counters."""
        groups = {
            "PORT": self.ports.values,
            "QUEUE": self.queues.values[:, :3],
            "PG_DROP": self.groups.values,
            "WRED_ECN_QUEUE": self.queues.values[:, 3],
        }
        return tuple(name for name, values in groups.items() if (values == UNKNOWN).all())


def sample_of(tables: Tables, ports: Collection[str], at: float) -> Sample:
    rules, counters = _rule_ids(tables), tables.get(COUNTERS, _NOTHING)
    queues, groups = (_ids(tables, name, _places(ports)) for name in (QUEUE_MAP, GROUP_MAP))
    states = (entry.get("PFC_WD_STATUS") for entry in _entries(counters, queues))
    stormed = [1 if s == "stormed" else 0 if s == "operational" else UNKNOWN for s in states]
    table = tables.get(WATERMARKS, _NOTHING)
    peaks = [_numbers(table, queues, _QUEUE_WATERMARKS), _numbers(table, groups, _GROUP_WATERMARKS)]
    return Sample(
        at,
        tuple(ports),
        tuple(rules),
        _readings(counters, _ids(tables, PORT_MAP, ports), _PORT_FIELDS),
        _readings(counters, queues, _QUEUE_FIELDS),
        _readings(counters, groups, _GROUP_FIELDS),
        _readings(counters, list(rules.values()), _RULE_FIELDS),
        np.array(stormed, np.int64),
        np.hstack(peaks),
    )


def counter_ids(tables: Tables, ports: Collection[str]) -> list[list[str]]:
    """Returns the COUNTERS keys that a sample needs, in one list for each kind of object."""
    kinds = [_ids(tables, PORT_MAP, ports), list(_rule_ids(tables).values())]
    return [sorted(filter(None, ids)) for ids in kinds] + buffer_ids(tables, ports, PRIORITIES)


def buffer_ids(tables: Tables, ports: Iterable[str], priorities: Iterable[int]) -> list[list[str]]:
    """Returns the object ids of the queues, and those of the priority groups."""
    places = _places(ports, sorted(priorities))
    return [list(filter(None, _ids(tables, name, places))) for name in (QUEUE_MAP, GROUP_MAP)]


def _places(ports: Iterable[str], priorities: Collection[int] = PRIORITIES) -> list[str]:
    return [f"{port}:{priority}" for port in ports for priority in priorities]


def _ids(tables: Tables, name_map: str, names: Iterable[str]) -> list[str]:
    found = map(tables.get(name_map, _NOTHING).get, names)
    return [oid if type(oid) is str else "" for oid in found]


def _rule_ids(tables: Tables) -> dict[str, str]:
    names = [name for name in tables.get(RULE_MAP, ()) if name.partition(":")[0] in TABLES]
    keys = (name.replace(":", "|", 1) for name in names)
    return dict(zip(keys, _ids(tables, RULE_MAP, names), strict=True))


def _readings(table: Mapping[str, Any], ids: list[str], fields: tuple[str, ...]) -> Readings:
    digests = np.array([crc32(oid.encode()) for oid in ids], np.int64)
    return Readings(digests, _numbers(table, ids, fields))


def _entries(table: Mapping[str, Any], ids: list[str]) -> list[Mapping[str, Any]]:
    return [entry if type(entry) is dict else _NOTHING for entry in map(table.get, ids)]


def _numbers(table: Mapping[str, Any], ids: list[str], fields: tuple[str, ...]) -> Numbers:
    if not table:
        return np.full((len(ids), len(fields)), UNKNOWN, np.int64)
    texts = [entry.get(field) for entry in _entries(table, ids) for field in fields]
    # There are some ten thousand values, and most are zero or absent.
    numbers = [0 if text == "0" else UNKNOWN if text is None else _number(text) for text in texts]
    return np.array(numbers, np.int64).reshape(len(ids), len(fields))


def _number(text: object) -> int:
    """Parses a counter. A value of 2^63 or more is an error code or an underflow."""
    if type(text) is str and len(text) < 20 and text.isdecimal() and (n := int(text)) < 1 << 63:
        return n
    return UNKNOWN
