"""Checks that each lossless class is lossless on every port, and that each link's ends agree."""

from collections.abc import Iterator, Mapping

from railwright.analysis.findings import Finding
from railwright.api.fabric import TrafficClass
from railwright.configdb.config import Config, Entry, items_of
from railwright.fabric.topology import PortId, Topology


class PortQos:
    """One port's QoS, with its references followed."""

    def __init__(self, config: Config, port: str) -> None:
        self._config, self._port = config, port
        self._maps = config.get("PORT_QOS_MAP", {}).get(port, {})
        self.paused = sorted(set(items_of(self._maps.get("pfc_enable"))))

    def _map(self, field: str, table: str) -> Entry:
        name = self._maps.get(field) or self._config.get("PORT_QOS_MAP", {}).get("global", {}).get(
            field
        )
        return self._config.get(table, {}).get(str(name), {})

    def traffic_class(self, dscp: int) -> str:
        return str(self._map("dscp_to_tc_map", "DSCP_TO_TC_MAP").get(str(dscp), "none"))

    def why_lossy(self, wanted: TrafficClass) -> str:
        priority, tc = str(wanted.pfc_priority), self.traffic_class(wanted.dscp)
        if priority not in self.paused:
            return f"PFC is off for priority {priority}"
        group = self._map("tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP").get(tc, "none")
        queue = self._map("tc_to_queue_map", "TC_TO_QUEUE_MAP").get(tc, "none")
        paused_queue = self._map("pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE").get(
            priority, priority
        )
        if group != priority or queue != paused_queue:
            place = f"traffic class {tc}, priority group {group} and queue {queue}"
            return f"DSCP {wanted.dscp} goes to {place}, which priority {priority} does not protect"
        if not self._has_headroom(wanted.pfc_priority):
            return f"priority group {priority} has no headroom"
        return ""

    def _has_headroom(self, group: int) -> bool:
        bound = self._config.get("BUFFER_PG", {})
        keys = (
            f"{self._port}|{low}-{high}" if low < high else f"{self._port}|{low}"
            for low in range(group + 1)
            for high in range(group, 8)
        )
        names = [str(bound[key].get("profile")) for key in keys if key in bound]
        profiles = self._config.get("BUFFER_PROFILE", {})
        metadata = self._config.get("DEVICE_METADATA", {}).get("localhost", {})

        def has_headroom(name: str) -> bool:
            profile = profiles.get(name, {})
            if name == "NULL" or profile.get("headroom_type") == "dynamic":
                return metadata.get("buffer_model") == "dynamic"  # Only it computes headroom.
            return profile.get("xoff", "0") != "0"

        # Where ranges overlap the last write wins, so each must do.
        return bool(names) and all(map(has_headroom, names))


def check_lossless(topology: Topology, configs: Mapping[str, Config]) -> Iterator[Finding]:
    classes = topology.fabric.spec.lossless_classes
    for port in topology.ports:
        if port.switch not in configs:
            continue
        qos = PortQos(configs[port.switch], port.name)
        for wanted in classes:
            if why := qos.why_lossy(wanted):
                message = f"class {wanted.name} is lossy: {why}"
                yield Finding("LossyClass", port.switch, (port.name,), message)
        far = topology.far_end(port)
        if far and port < far and far.switch in configs:
            yield from _link(port, qos, far, PortQos(configs[far.switch], far.name))


def _link(port: PortId, qos: PortQos, far: PortId, far_qos: PortQos) -> Iterator[Finding]:
    if qos.paused != far_qos.paused:
        here, there = (",".join(q.paused) or "nothing" for q in (qos, far_qos))
        message = f"PFC mismatch across the link: it pauses {here}, but {far} pauses {there}"
        yield Finding("PfcMismatch", port.switch, (port.name,), message)
