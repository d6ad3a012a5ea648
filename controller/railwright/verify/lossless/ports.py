"""Checks that each lossless class is lossless on every port, or marked where a link is lossy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from railwright.api.fabric import TrafficClass
from railwright.configdb.config import Config, Entry, items_of, whole
from railwright.configdb.limits import PROFILE_LISTS
from railwright.topology.cabling import PortId
from railwright.topology.qos import PortQos
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding
from railwright.verify.lossless.buffers import Buffers, Cable
from railwright.verify.model.interfaces import InterfaceMap
from railwright.verify.model.treatment import SwitchQos

_REMEDY = "apply the static configuration or, under qos: Adopt, correct the switch or the Fabric"
_REFERENCES = {
    "dscp_to_tc_map": "DSCP_TO_TC_MAP",
    "pfc_to_pg_map": "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP",
    "pfc_to_queue_map": "MAP_PFC_PRIORITY_TO_QUEUE",
    "scheduler": "SCHEDULER",
    "tc_to_dscp_map": "TC_TO_DSCP_MAP",
    "tc_to_pg_map": "TC_TO_PRIORITY_GROUP_MAP",
    "tc_to_queue_map": "TC_TO_QUEUE_MAP",
    "wred_profile": "WRED_PROFILE",
}
_COLOURS = ("green", "yellow", "red")
_ROCE_FRAME = 4200
"""RoCE's largest payload, with its headers."""


class _Problem(NamedTuple):
    kind: str
    message: str
    is_certain: bool = True
    """If false, the site may intend it, so it fails only where Railwright manages QoS."""


def check_lossless(
    topology: Topology, switch: str, config: Config, qos: SwitchQos
) -> Iterator[tuple[Finding, bool]]:
    """Yields each finding, and whether it fails the proof."""
    is_managed = topology.fabric.spec.qos == "Managed"
    every_class, classes = topology.fabric.spec.classes, topology.fabric.spec.lossless_classes
    lengths = {p: str(m) for row in config.get("CABLE_LENGTH", {}).values() for p, m in row.items()}
    rows = config.get("PORT", {})
    for ports in _alike(topology, switch, config, qos, lengths):
        port = PortId(switch, ports[0])
        gbps = (whole(rows.get(port.name, {}).get("speed")) or 0) // 1000 or topology.speed(port)
        row = topology.headroom(port, shared=True) if is_managed else None
        meters, is_lossy = topology.cable_meters(port), topology.is_lossy(port)
        link = Cable(gbps or 0, meters, lengths.get(port.name, ""), row.xoff if row else 0)
        check = _Port(config, port.name, qos.qos_of(port.name), link)
        services = zip(every_class, qos.treatment_of(port.name).classes, strict=True)
        unmapped = {wanted.name: service.why_lossy for wanted, service in services}
        problems = check.on_lossy_link(classes) if is_lossy else check.lossless(classes, unmapped)
        for problem in problems:
            finding = Finding(problem.kind, switch, tuple(ports), problem.message, remedy=_REMEDY)
            yield finding, problem.is_certain or is_managed
    yield from ((finding, True) for finding in _small_mtus(topology, switch, config))


def _alike(
    topology: Topology, switch: str, config: Config, qos: SwitchQos, lengths: dict[str, str]
) -> Iterable[list[str]]:
    """Groups the ports that agree in everything that the check reads."""
    own, rows = topology.ports_on[switch], config.get("PORT", {})
    names, ports = own.ids.keys(), own.ids.values()
    tables = [config[table] for table in ("PFC_WD", *PROFILE_LISTS) if table in config]
    marked = [links for links in (topology.long_links, topology.lossy_ports) if links]
    columns: list[Iterable[object]] = [
        map(qos.qos_of, names),
        [spec.speed_gbps for spec in own.by_name.values()],
        [p and (p.speed_gbps, len(p.lanes)) for p in map(topology.platform_port, ports)],
        map(topology.cable_meters, ports),
        map(lengths.get, names),
        [rows.get(name, {}).get("speed") for name in names],
        *(map(links.__contains__, ports) for links in marked),
        *(map(table.get, names) for table in tables),
    ]
    kinds: list[object] = []  # Entries cannot be hashed, and few ports differ.
    groups: dict[int, list[str]] = defaultdict(list)
    for kind, run in groupby(zip(zip(*columns, strict=True), names, strict=True), itemgetter(0)):
        if kind not in kinds:
            kinds.append(kind)
        groups[kinds.index(kind)] += map(itemgetter(1), run)
    return groups.values()


class _Port:
    def __init__(self, config: Config, name: str, qos: PortQos, link: Cable) -> None:
        self._config, self._name, self._qos, self._link = config, name, qos, link
        self._buffers = Buffers(config)

    def on_lossy_link(self, classes: list[TrafficClass]) -> Iterator[_Problem]:
        if self._qos.paused:
            paused = ",".join(self._qos.paused)
            yield _Problem("PfcOnLossyLink", f"its link is lossy, but it pauses {paused}")
        for wanted in classes:
            queue = self._qos.queue(wanted.dscp)
            if _why_unmarked(self._qos.wred(queue)) or not self._qos.marks(queue):
                what = f"its link is lossy, and queue {queue} of class {wanted.name} marks no ECN"
                yield _Problem("NoEcn", f"{what}, so only drops slow its senders")

    def lossless(self, classes: list[TrafficClass], unmapped: dict[str, str]) -> Iterator[_Problem]:
        for wanted in classes:
            lossy, queue = f"class {wanted.name} is lossy", self._qos.queue(wanted.dscp)
            if why := unmapped[wanted.name] or next(self._why_lossy(wanted, queue), ""):
                yield _Problem("LossyClass", f"{lossy}: {why}")
                continue
            names = self._profiles("BUFFER_QUEUE", queue)
            if (capped := [*filter(self._buffers.is_capped, names)]) or not names:
                what = f"{capped[0]} caps" if capped else "no buffer profile provides for"
                why = f"{what} queue {queue}, which can then drop before its senders pause"
                yield _Problem("LossyClass", f"class {wanted.name} may be lossy: {why}", False)
            if why := _why_unmarked(self._qos.wred(queue)):
                what = f"queue {queue} of class {wanted.name} marks no ECN"
                yield _Problem("NoEcn", f"{what}, so only pauses slow its senders: {why}")
            if why := self._why_unwatched(str(wanted.pfc_priority)):
                message = f"a pause storm in class {wanted.name} would never end: {why}"
                yield _Problem("NoWatchdog", message, False)

    def _why_lossy(self, wanted: TrafficClass, queue: str) -> Iterator[str]:
        qos, priority, dscp = self._qos, str(wanted.pfc_priority), str(wanted.dscp)
        maps, queues = qos.maps, qos.bound("QUEUE", queue)
        # SONiC applies no part of an entry until everything that it refers to exists.
        for field, name in (item for entry in (maps, *queues) for item in entry.items()):
            if field in _REFERENCES and str(name) not in self._config.get(_REFERENCES[field], {}):
                yield f"there is no {_REFERENCES[field]} {name}"
        if "dot1p_to_tc_map" in maps:
            yield "the port also classifies by 802.1p priority"
        if (group := self._mapped("pfc_to_pg_map").get(priority, priority)) != priority:
            yield f"priority {priority} pauses for priority group {group}"
        remarked = self._mapped("tc_to_dscp_map").get(qos.traffic_class(wanted.dscp), dscp)
        if remarked != dscp:
            yield f"it leaves with DSCP {remarked}"
        profiles = self._config.get("WRED_PROFILE", {})
        for name in {str(entry.get("wred_profile")) for entry in queues}:
            if colours := _dropped_early(profiles.get(name, {})):
                yield f"{name} drops {colours[0]} packets instead of marking them"
        if len({entry.get("wred_profile") and str(entry["wred_profile"]) for entry in queues}) > 1:
            yield f"queue {queue} is bound twice, and the last write wins"
        for name in self._profiles("BUFFER_PG", priority):
            yield from self._buffers.of_group(name, self._link)
        for name in self._profiles("BUFFER_QUEUE", queue):
            yield from self._buffers.of_queue(name)
        yield from self._buffers.of_port(self._name)

    def _mapped(self, field: str) -> Entry:
        return self._config.get(_REFERENCES[field], {}).get(str(self._qos.maps.get(field)), {})

    def _profiles(self, table: str, index: str) -> list[str]:
        return [str(entry.get("profile")) for entry in self._qos.bound(table, index)]

    def _why_unwatched(self, priority: str) -> str:
        watchdog = self._config.get("PFC_WD", {}).get(self._name, {})
        counters = self._config.get("FLEX_COUNTER_TABLE", {}).get("PFCWD", {})
        if not whole(watchdog.get("detection_time")) or watchdog.get("action") == "alert":
            return "the port has no PFC watchdog that acts"
        if priority not in items_of(self._qos.maps.get("pfcwd_sw_enable")):
            return f"pfcwd_sw_enable lacks priority {priority}"
        if counters.get("FLEX_COUNTER_STATUS") == "disable":
            return "the watchdog's counters are off"
        return ""


def _enabled(profile: Entry) -> list[str]:
    return [colour for colour in _COLOURS if profile.get(f"wred_{colour}_enable") == "true"]


def _dropped_early(profile: Entry) -> list[str]:
    """Returns the colours that WRED drops, which are those enabled but not ECN-marked."""
    ecn = str(profile.get("ecn")).split("_")
    return [colour for colour in _enabled(profile) if "all" not in ecn and colour not in ecn]


def _why_unmarked(profile: Entry) -> str:
    """Returns why a WRED profile marks nothing, or "". Without a policer, packets are green."""
    if "green" not in _enabled(profile):
        return "it has no WRED profile for green packets"
    for colour in _enabled(profile):
        low, high = (whole(profile.get(f"{colour}_{end}_threshold")) for end in ("min", "max"))
        if low is None or not high or not low <= high < 2**31:
            return f"its {colour} thresholds are missing or out of order"
    return "" if whole(profile.get("green_drop_probability", "100")) else "its probability is 0"


def _small_mtus(topology: Topology, switch: str, config: Config) -> Iterator[Finding]:
    """Reports host ports whose MTU is too small for RoCE. The host's own MTU is not visible."""
    if not topology.ports_on[switch].hosts:
        return
    ports = topology.switches[switch].spec.ports
    texts = [*map(InterfaceMap(config).mtu, ports)]
    sizes = {text: whole(text) or 0 for text in {*texts}}
    least = min(_ROCE_FRAME, max(sizes.values(), default=0))
    for port, text in zip(ports, texts, strict=True) if min(sizes.values()) < least else ():
        if port.peer.node and sizes[text] < least:
            message = f"its MTU of {sizes[text]} drops RoCE that the switch's other ports carry"
            where = "PORT" if port.routed_by == port.name else "PORT, PORTCHANNEL or VLAN"
            yield Finding("MtuMismatch", switch, (port.name,), message, "", f"raise it in {where}")
