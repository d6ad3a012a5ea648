"""Computes how each port classifies, queues and pauses traffic, once per distinct binding."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.fabric import TrafficClass
from railwright.configdb.config import Config, Table
from railwright.topology.cabling import PortId
from railwright.topology.qos import PortQos

_BINDINGS = ("PORT_QOS_MAP", "BUFFER_PG", "QUEUE", "BUFFER_QUEUE")
_PROFILES = (
    "DSCP_TO_TC_MAP",
    "TC_TO_PRIORITY_GROUP_MAP",
    "TC_TO_QUEUE_MAP",
    "MAP_PFC_PRIORITY_TO_QUEUE",
    "BUFFER_PROFILE",
    "WRED_PROFILE",
)
_CACHED = 16


class DscpMapping(NamedTuple):
    """What one DSCP is mapped to."""

    traffic_class: str
    group: str
    queue: str
    is_paused: bool


class ClassTreatment(NamedTuple):
    """How a port treats one of the Fabric's classes."""

    why_lossy: str
    is_strict: bool
    schedule: str


@dataclass(frozen=True)
class Treatment:
    paused: frozenset[str]
    by_dscp: tuple[DscpMapping, ...]
    classes: tuple[ClassTreatment, ...]
    """In the order of the Fabric's classes."""


_Ports = dict[str, tuple[PortQos, Treatment]]


def schedulers_in_use(config: Config) -> Table:
    """Leaves out unbound schedulers, which include markers that differ on every switch."""
    used = {str(entry.get("scheduler")) for entry in config.get("QUEUE", {}).values()}
    return {name: entry for name, entry in config.get("SCHEDULER", {}).items() if name in used}


class Treatments:
    """Every port's `Treatment`. Equal ones are a single object, so `is` compares two ports."""

    def __init__(self, classes: list[TrafficClass], configs: Mapping[str, Config]) -> None:
        self._classes = classes
        self._distinct: dict[Treatment, Treatment] = {}
        self._by_switch: dict[str, _Ports] = {}
        # Most switches have the same QoS tables as some other, and comparing them is cheap.
        recent: deque[tuple[object, _Ports]] = deque(maxlen=_CACHED)
        for switch, config in configs.items():
            model = config.get("DEVICE_METADATA", {}).get("localhost", {}).get("buffer_model")
            tables = [model, _own_asic(config), *map(config.get, (*_PROFILES, *_BINDINGS))]
            tables.append(schedulers_in_use(config))
            ports = next((ports for seen, ports in recent if seen == tables), None)
            if ports is None:
                ports = self._of_switch(config)
                recent.appendleft((tables, ports))
            self._by_switch[switch] = ports

    def of(self, port: PortId) -> Treatment:
        return self._of(port)[1]

    def qos_of(self, port: PortId) -> PortQos:
        """Returns the port's QoS, which may be shared with an identically configured port."""
        return self._of(port)[0]

    def _of(self, port: PortId) -> tuple[PortQos, Treatment]:
        ports = self._by_switch[port.switch]
        return ports.get(port.name) or ports[""]

    def _of_switch(self, config: Config) -> _Ports:
        ports = qos_by_port(config)
        distinct = {qos: self._of_port(qos) for qos in set(ports.values())}
        return {port: (qos, distinct[qos]) for port, qos in ports.items()}

    def _of_port(self, qos: PortQos) -> Treatment:
        by_dscp = tuple(_mapping(qos, dscp) for dscp in range(64))
        classes = tuple(_class_treatment(qos, wanted) for wanted in self._classes)
        treatment = Treatment(frozenset(qos.paused), by_dscp, classes)
        return self._distinct.setdefault(treatment, treatment)


def qos_by_port(config: Config) -> dict[str, PortQos]:
    """Returns each port's QoS, shared between equal bindings. The key "" is any unbound port."""
    bindings: dict[str, list[object]] = defaultdict(list, {"": []})
    system_ports, own = {}, _own_asic(config)
    for table in _BINDINGS:
        for key, entry in config.get(table, {}).items():
            port, _, indices = key.partition("|")
            if key.count("|") == 3:
                host, asic, port, indices = key.split("|")
                if f"{host}|{asic}".lower() != own:
                    continue
                system_ports[port] = f"{host}|{asic}|{port}"
            bindings[port].append((table, indices, entry))
    distinct: dict[str, PortQos] = {}
    ports = {}
    for port, bound in bindings.items():
        if (binding := repr(bound)) not in distinct:
            distinct[binding] = PortQos(config, port, system_ports.get(port, ""))
        ports[port] = distinct[binding]
    return ports


def _own_asic(config: Config) -> str:
    """Names this ASIC, as a VOQ switch also binds others' queues. Case varies in real files."""
    metadata = config.get("DEVICE_METADATA", {}).get("localhost", {})
    name = f"{metadata.get('hostname')}|{metadata.get('asic_name', 'Asic0')}"
    return name.lower() if "SYSTEM_PORT" in config else ""


def _mapping(qos: PortQos, dscp: int) -> DscpMapping:
    group = qos.group(dscp)
    return DscpMapping(qos.traffic_class(dscp), group, qos.queue(dscp), group in qos.paused)


def _class_treatment(qos: PortQos, wanted: TrafficClass) -> ClassTreatment:
    queue = qos.queue(wanted.dscp)
    scheduler = qos.scheduler(queue)
    is_strict = scheduler.get("type") == "STRICT"
    schedule = "strictly" if is_strict else f"with weight {scheduler.get('weight', 'none')}"
    why_lossy = qos.why_lossy(wanted) if wanted.lossless else ""
    return ClassTreatment(why_lossy, is_strict, schedule)
