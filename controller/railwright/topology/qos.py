"""What a switch's own QoS maps do with traffic."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from railwright.api.fabric import TrafficClass
from railwright.configdb.config import Config, Entry, items_of, metadata_of

_PRIORITIES = frozenset("01234567")


class PortQos:
    """One port's QoS, with its references followed."""

    def __init__(self, config: Config, port: str, system_port: str = "") -> None:
        """A VOQ switch binds queues by `system_port`, which is `host|asic|port`."""
        self._config, self._port, self._queues = config, port, system_port or port
        self.maps = config.get("PORT_QOS_MAP", {}).get(port, {})
        self.paused = sorted(set(items_of(self.maps.get("pfc_enable"))))

    def _map(self, field: str, table: str) -> Entry:
        shared = self._config.get("PORT_QOS_MAP", {}).get("global", {})
        return self._config.get(table, {}).get(str(self.maps.get(field) or shared.get(field)), {})

    def traffic_class(self, dscp: int) -> str:
        return str(self._map("dscp_to_tc_map", "DSCP_TO_TC_MAP").get(str(dscp), "none"))

    def group(self, dscp: int) -> str:
        groups = self._map("tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP")
        return str(groups.get(self.traffic_class(dscp), "none"))

    def queue(self, dscp: int) -> str:
        queues = self._map("tc_to_queue_map", "TC_TO_QUEUE_MAP")
        return str(queues.get(self.traffic_class(dscp), "none"))

    def paused_queue(self, priority: str) -> str:
        """The queue that stops when the peer pauses this priority."""
        queues = self._map("pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE")
        return str(queues.get(priority, priority))

    def protects(self, priority: str, dscp: int) -> bool:
        """Whether the DSCP enters by this priority's group and leaves by its queue."""
        return self.group(dscp) == priority and self.queue(dscp) == self.paused_queue(priority)

    def why_lossy(self, wanted: TrafficClass) -> str:
        priority, dscp = str(wanted.pfc_priority), wanted.dscp
        if priority not in self.paused:
            return f"PFC is off for priority {priority}"
        if not self.protects(priority, dscp):
            tc, group, queue = self.traffic_class(dscp), self.group(dscp), self.queue(dscp)
            place = f"traffic class {tc}, priority group {group} and queue {queue}"
            return f"DSCP {dscp} goes to {place}, which priority {priority} does not protect"
        if not self._has_headroom(priority):
            return f"priority group {priority} has no headroom"
        return ""

    def scheduler(self, queue: str) -> Entry:
        return self._profile("QUEUE", queue, "scheduler", "SCHEDULER")

    def wred(self, queue: str) -> Entry:
        return self._profile("QUEUE", queue, "wred_profile", "WRED_PROFILE")

    def buffer(self, group: str) -> Entry:
        """The buffer profile of a priority group."""
        return self._profile("BUFFER_PG", group, "profile", "BUFFER_PROFILE")

    def bound(self, table: str, index: str) -> list[Entry]:
        """The entries of QUEUE, BUFFER_QUEUE or BUFFER_PG whose range holds this index."""
        if index not in _PRIORITIES:
            return []
        head = self._port if table == "BUFFER_PG" else self._queues
        rows = self._config.get(table, {})
        ends = product(range(int(index) + 1), range(int(index), 8))
        keys = (f"{head}|{low}-{high}" if low < high else f"{head}|{low}" for low, high in ends)
        return [rows[key] for key in keys if key in rows]

    def marks(self, queue: str) -> bool:
        """Whether the queue marks ECN on green packets, which all are without a policer."""
        profile = self.wred(queue)
        ecn = str(profile.get("ecn"))
        return profile.get("wred_green_enable") == "true" and (ecn == "ecn_all" or "green" in ecn)

    def _profile(self, bindings: str, index: str, field: str, table: str) -> Entry:
        name = next((entry[field] for entry in self.bound(bindings, index) if field in entry), None)
        return self._config.get(table, {}).get(str(name), {})

    def _has_headroom(self, group: str) -> bool:
        names = [str(entry.get("profile")) for entry in self.bound("BUFFER_PG", group)]
        profiles = self._config.get("BUFFER_PROFILE", {})
        metadata = metadata_of(self._config)

        def has_headroom(name: str) -> bool:
            profile = profiles.get(name, {})
            if name == "NULL" or profile.get("headroom_type") == "dynamic":
                return metadata.get("buffer_model") == "dynamic"  # Only it computes headroom.
            return profile.get("xoff", "0") != "0"

        # Where ranges overlap the last write wins, so every one needs headroom.
        return bool(names) and all(map(has_headroom, names))


def lossless_priorities(config: Config, ports: Iterable[str]) -> dict[int, list[int]]:
    """Each priority with PFC on, and the DSCPs that reach it on every port that pauses it."""
    bindings = config.get("PORT_QOS_MAP", {})
    unlike = {str(bindings.get(port)): port for port in ports}
    reaching: dict[int, list[set[int]]] = defaultdict(list)
    for port in unlike.values():
        qos = PortQos(config, port)
        for priority in _PRIORITIES.intersection(qos.paused):
            reaching[int(priority)].append({d for d in range(64) if qos.protects(priority, d)})
    return {p: sorted(set.intersection(*reaching[p])) for p in sorted(reaching)}
