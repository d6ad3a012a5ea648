"""SONiC's legacy gNMI reader for COUNTERS_DB: resolves paths and reads their values."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from grpc import StatusCode

from railwright.lab.twin.config import Entry, Table
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.gnmi.virtual import HOST, Location, VirtualPaths
from railwright.lab.twin.patch import Path
from railwright.lab.twin.switch import TwinSwitch


class CounterReader:
    """Reads the counters of a switch, or of a line card's namespaces, for one gNMI server."""

    def __init__(self, switches: TwinSwitch | Mapping[str, TwinSwitch]) -> None:
        self._switches = {HOST: switches} if isinstance(switches, TwinSwitch) else switches
        self._release = self._switches[HOST].release
        self._virtual = VirtualPaths(self._switches)
        self._boots = self.boots

    @property
    def boots(self) -> int:
        return sum(switch.boots for switch in self._switches.values())

    def get(self, *path: str, namespace: str = "") -> Any:
        """Returns a Get's value: a hash, hashes by key, or the text of a field."""
        places = self.locate(path, namespace)
        if (found := self.read(places)) is None:
            raise Rejected(StatusCode.NOT_FOUND, "redis: nil")
        is_checked = self._release.reports_absent_keys and path[1:] and not found
        if is_checked and self._virtual.resolve(path) is None:
            raise _no_entry(places[0])
        return found

    def locate(self, path: Path, namespace: str = "") -> list[Location]:
        """Resolves a path. A subscription does this once, even if the name maps change later."""
        if self._boots != self.boots:
            self._virtual, self._boots = VirtualPaths(self._switches), self.boots
        self._virtual.load()
        namespace = namespace if len(self._switches) > 1 else ""
        if (places := self._virtual.resolve(path)) is None:
            return [self._real(path, namespace or HOST)]
        if namespace:
            message = f"Target having {namespace} namespace is not supported for V2R Dataset"
            raise Rejected(StatusCode.NOT_FOUND, message)
        return places

    def read(self, places: Sequence[Location]) -> Any:
        """Returns the current values, or None for a single field that is absent."""
        keys = {place.key for place in places}
        tables = {at: self._table(*at, keys) for at in {place[:2] for place in places}}
        found: dict[str, Any] = {}
        for namespace, table, key, field, label in places:
            if table == "COUNTERS" and not key and not field:
                return tables[namespace, table]
            # Without a key, any other table is read as a single hash.
            entry = tables[namespace, table].get(key) or {}
            if not label:
                return entry.get(field) if field else entry
            if field:
                if field in entry:
                    found[label] = {field: entry[field]}
            elif entry or not self._release.reports_absent_keys:
                found[label] = entry
        return found

    def _table(self, namespace: str, table: str, keys: Collection[str]) -> Table:
        return self._switches[namespace].read_table("COUNTERS_DB", table, keys)

    def _real(self, path: Path, namespace: str) -> Location:
        """Resolves a non-virtual path. Releases differ in how they tell a key from a field."""
        expects_keys = self._release.reports_absent_keys

        def lookup(table: str, key: str) -> Entry | None:
            return self._table(namespace, table, [key]).get(key)

        def is_field(table: str, key: str, last: str) -> bool:
            if lookup(table, f"{key}:{last}" if key else last):
                return False
            return not expects_keys or last in (lookup(table, key) or ())

        if not 1 <= len(path) <= 4:
            raise Rejected(StatusCode.NOT_FOUND, "Invalid db table Path")
        table, *names = path
        if len(names) == 3 or (names and is_field(table, ":".join(names[:-1]), names[-1])):
            place = Location(namespace, table, ":".join(names[:-1]), names[-1])
        else:
            place = Location(namespace, table, ":".join(names))
        if place.key and not expects_keys and not lookup(table, place.key):
            raise _no_entry(place)
        return place


def _no_entry(place: Location) -> Rejected:
    message = f"No valid entry found on COUNTERS_DB with key {place.table}:{place.key}"
    return Rejected(StatusCode.NOT_FOUND, message)
