"""How each port treats traffic, worked out once for each distinct binding."""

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
_REMEMBERED = 16


class Place(NamedTuple):
    """Where one DSCP goes."""

    traffic_class: str
    group: str
    queue: str
    is_paused: bool


class Service(NamedTuple):
    """What one of the Fabric's classes gets."""

    why_lossy: str
    is_strict: bool
    schedule: str


@dataclass(frozen=True)
class Treatment:
    paused: frozenset[str]
    places: tuple[Place, ...]
    """By DSCP."""
    services: tuple[Service, ...]
    """In the order of the Fabric's classes."""


_Ports = dict[str, tuple[PortQos, Treatment]]


def schedulers_in_use(config: Config) -> Table:
    """The others include markers, which differ on every switch."""
    used = {str(entry.get("scheduler")) for entry in config.get("QUEUE", {}).values()}
    return {name: entry for name, entry in config.get("SCHEDULER", {}).items() if name in used}


class Treatments:
    """Equal treatments are one object, so `is` compares two ports."""

    def __init__(self, classes: list[TrafficClass], configs: Mapping[str, Config]) -> None:
        self._classes = classes
        self._distinct: dict[Treatment, Treatment] = {}
        self._by_switch: dict[str, _Ports] = {}
        # Most switches have the same QoS tables as some other, and comparing them is cheap.
        recent: deque[tuple[object, _Ports]] = deque(maxlen=_REMEMBERED)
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
        """It may be that of a port with the same bindings, on a switch with the same tables."""
        return self._of(port)[0]

    def _of(self, port: PortId) -> tuple[PortQos, Treatment]:
        ports = self._by_switch[port.switch]
        return ports.get(port.name) or ports[""]

    def _of_switch(self, config: Config) -> _Ports:
        ports = qos_by_port(config)
        distinct = {qos: self._of_port(qos) for qos in set(ports.values())}
        return {port: (qos, distinct[qos]) for port, qos in ports.items()}

    def _of_port(self, qos: PortQos) -> Treatment:
        places = tuple(_place(qos, dscp) for dscp in range(64))
        services = tuple(_service(qos, wanted) for wanted in self._classes)
        treatment = Treatment(frozenset(qos.paused), places, services)
        return self._distinct.setdefault(treatment, treatment)


def qos_by_port(config: Config) -> dict[str, PortQos]:
    """Ports with equal bindings share one. The empty name stands for every port that has none."""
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
    """A VOQ switch binds the queues of other ASICs' ports too. Samples mix `Asic0` and `asic0`."""
    metadata = config.get("DEVICE_METADATA", {}).get("localhost", {})
    name = f"{metadata.get('hostname')}|{metadata.get('asic_name', 'Asic0')}"
    return name.lower() if "SYSTEM_PORT" in config else ""


def _place(qos: PortQos, dscp: int) -> Place:
    group = qos.group(dscp)
    return Place(qos.traffic_class(dscp), group, qos.queue(dscp), group in qos.paused)


def _service(qos: PortQos, wanted: TrafficClass) -> Service:
    queue = qos.queue(wanted.dscp)
    scheduler = qos.scheduler(queue)
    is_strict = scheduler.get("type") == "STRICT"
    schedule = "strictly" if is_strict else f"with weight {scheduler.get('weight', 'none')}"
    why_lossy = qos.why_lossy(wanted) if wanted.lossless else ""
    return Service(why_lossy, is_strict, schedule)
