"""SONiC's virtual gNMI paths into COUNTERS_DB, and the name maps that resolve them."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from railwright.lab.twin.config import lookup, numbers, text
from railwright.lab.twin.patch import Path
from railwright.lab.twin.switch import TwinSwitch

HOST = "localhost"
_WATERMARKS, _QUEUE_PEAK = "PERIODIC_WATERMARKS", "SAI_QUEUE_STAT_SHARED_WATERMARK_BYTES"
_PORTS, _QUEUES, _GROUPS = (f"COUNTERS_{kind}_NAME_MAP" for kind in ("PORT", "QUEUE", "PG"))
_RULES = "ACL_COUNTER_RULE_MAP"


class Location(NamedTuple):
    """A hash in Redis, or a field of one."""

    namespace: str
    table: str
    key: str = ""
    field: str = ""
    label: str = ""
    """The value's key in the reply. If empty, the value is the whole reply."""


class VirtualPaths:
    """One server's virtual paths, which cover all the ASICs of a line card."""

    def __init__(self, namespaces: Mapping[str, TwinSwitch]) -> None:
        self._release = namespaces[HOST].release
        self._asics = {n: s for n, s in namespaces.items() if n != HOST} or namespaces
        self._maps: dict[str, Mapping[str, Any]] = {}
        self._aliases: dict[str, str] = {}
        self._namespaces: dict[str, str] = {}
        self._watched: dict[str, str] = {}

    def load(self) -> None:
        """Loads the name maps, as every COUNTERS_DB request does. Non-empty maps never reload."""
        if self._maps and self._release.loads_name_maps_once:
            return
        for table in (_PORTS, _QUEUES, _GROUPS, _RULES):
            if not self._maps.get(table):
                found = (each.read_table("COUNTERS_DB", table) for each in self._asics.values())
                # Like switches share their maps, and a lone ASIC's is not copied.
                self._maps[table] = reduce(or_, (hashes.get("", {}) for hashes in found))
        for namespace, switch in () if self._aliases else self._asics.items():
            for port, entry in switch.config.get("PORT", {}).items():
                self._aliases[port] = text(entry, "alias") or port
                self._namespaces[port] = namespace
        self._watched = self._watched or dict(self._watched_queues())

    def resolve(self, path: Path) -> list[Location] | None:
        """Resolves a virtual path. Returns None if it is not virtual or names nothing known."""
        match path:
            case ("COUNTERS", port, *below) if port.startswith("Ethernet") and len(below) < 2:
                return self._of_ports(port, "".join(below))
            case ("PERIODIC_WATERMARKS", port, "PriorityGroups") if port.startswith("Ethernet"):
                if self._release.serves_watermark_paths:
                    return self._indexed(port, _WATERMARKS, self._maps[_GROUPS])
            case ("COUNTERS", rule) if rule.startswith("ACL_RULE"):
                if self._release.serves_rule_paths:
                    return self._of_rules(rule)
        return None

    def _of_ports(self, asked: str, below: str) -> list[Location] | None:
        if below == "Pfcwd":
            return self._indexed(asked, "COUNTERS", self._watched)
        if below == "Queues":
            queues = self._indexed(asked, "COUNTERS", self._maps[_QUEUES])
            if queues and self._release.serves_watermark_paths:
                queues += [
                    Location(q.namespace, _WATERMARKS, q.key, _QUEUE_PEAK, f"{q.label}:periodic")
                    for q in queues
                ]
            return queues
        ids, is_all = self._maps[_PORTS], asked.endswith("*")
        places = [
            Location(self._namespaces[port], "COUNTERS", ids[port], below, label if is_all else "")
            for port, label in self._labels(asked).items()
            if port in ids
        ]
        return places if places or is_all else None

    def _indexed(self, asked: str, table: str, ids: Mapping[str, str]) -> list[Location] | None:
        if not (labels := self._labels(asked)) and not asked.endswith("*"):
            return None
        named = ((*name.rpartition(":"), key) for name, key in ids.items())
        return [
            Location(self._namespaces[port], table, key, "", f"{labels[port]}:{index}")
            for port, _, index, key in named
            if port in labels
        ]

    def _labels(self, asked: str) -> Mapping[str, str]:
        """Maps ports to their names in the reply. A trailing `*` selects every port, by alias."""
        if asked.endswith("*"):
            return self._aliases
        port = next((port for port, alias in self._aliases.items() if alias == asked), asked)
        return {port: asked} if port in self._namespaces else {}

    def _of_rules(self, asked: str) -> list[Location] | None:
        """Resolves rule counters. On a line card SONiC reads the host's, which has none."""
        ids = self._maps[_RULES]
        if asked.endswith("*"):
            return [Location(HOST, "COUNTERS", key, label=rule) for rule, key in ids.items()]
        key = ids.get(asked.removeprefix("ACL_RULE:"))
        return [Location(HOST, "COUNTERS", key)] if key else None

    def _watched_queues(self) -> Iterator[tuple[str, str]]:
        """Yields watched queues. SONiC uses the first port's priorities, and the map AZURE."""
        for switch in self._asics.values():
            config = switch.config
            queue_of = lookup(config, "MAP_PFC_PRIORITY_TO_QUEUE", "AZURE")
            bound = (e for port, e in config.get("PORT_QOS_MAP", {}).items() if port != "global")
            for priority in numbers(next(bound, None), "pfc_enable"):
                for port in config.get("PFC_WD", ()):
                    name = f"{port}:{text(queue_of, str(priority))}"
                    if name in self._maps[_QUEUES]:
                        yield name, self._maps[_QUEUES][name]
