"""Computes how each port classifies, queues and pauses traffic, once per distinct binding."""

from collections import defaultdict, deque
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from railwright.api.fabric import TrafficClass
from railwright.configdb.config import Config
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


@dataclass(frozen=True, eq=False)
class Treatment:
    """Equal ones are a single object, even from another process, so `is` compares two ports."""

    paused: frozenset[str]
    by_dscp: tuple[DscpMapping, ...]
    classes: tuple[ClassTreatment, ...]
    """In the order of the Fabric's classes."""

    def __reduce__(self) -> tuple[object, ...]:
        return _treatment, (self.paused, self.by_dscp, self.classes)


_in_use: WeakValueDictionary[object, Treatment] = WeakValueDictionary()
_in_use_lock = Lock()


def _treatment(*fields: Any) -> Treatment:
    with _in_use_lock:
        return _in_use.setdefault(fields, Treatment(*fields))


class SwitchQos:
    """The QoS and the `Treatment` of each of a switch's ports."""

    def __init__(self, classes: list[TrafficClass], config: Config) -> None:
        self._qos = qos_by_port(config)
        self._treatments = {qos: _of_port(qos, classes) for qos in set(self._qos.values())}

    def qos_of(self, port: str) -> PortQos:
        """Returns the port's QoS, which may be shared with an identically configured port."""
        return self._qos.get(port) or self._qos[""]

    def treatment_of(self, port: str) -> Treatment:
        return self._treatments[self.qos_of(port)]


class QosReader:
    """Reads switches' QoS. Most have the same tables as some other, and comparing them is cheap."""

    def __init__(self, classes: list[TrafficClass]) -> None:
        self._classes = classes
        self._recent: deque[tuple[object, set[str], object, SwitchQos]] = deque(maxlen=_CACHED)

    def read(self, config: Config) -> SwitchQos:
        model = config.get("DEVICE_METADATA", {}).get("localhost", {}).get("buffer_model")
        tables = [model, _own_asic(config), *map(config.get, (*_PROFILES, *_BINDINGS))]
        schedulers = config.get("SCHEDULER", {})
        for seen, names, bound, qos in self._recent:
            if seen == tables and bound == [*map(schedulers.get, names)]:
                return qos
        # Unbound schedulers are not compared, as they include markers that differ on every switch.
        names = {str(entry.get("scheduler")) for entry in config.get("QUEUE", {}).values()}
        qos = SwitchQos(self._classes, config)
        self._recent.appendleft((tables, names, [*map(schedulers.get, names)], qos))
        return qos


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


def _of_port(qos: PortQos, classes: list[TrafficClass]) -> Treatment:
    by_dscp = tuple(_mapping(qos, dscp) for dscp in range(64))
    treated = tuple(_class_treatment(qos, wanted) for wanted in classes)
    return _treatment(frozenset(qos.paused), by_dscp, treated)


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
