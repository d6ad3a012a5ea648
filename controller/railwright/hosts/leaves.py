"""Compares each leaf's host ports with the traffic classes, so NICs are not set to mismatch."""

import heapq
from collections.abc import Iterable

from railwright.api.fabric import TrafficClass
from railwright.api.leaves import NAMED_LEAVES, DifferingLeaf, LeavesStatus
from railwright.configdb.config import Config
from railwright.topology.qos import PortQos
from railwright.topology.topology import Topology


class Leaves:
    """Keeps each leaf's result, so that a new read compares only that leaf."""

    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        self._unconfirmed = _forwarding_leaves(topology)
        self._differing: dict[str, str] = {}

    def topology_changed(self, topology: Topology) -> None:
        """Keeps a leaf's result only if the classes and its Switch's spec are unchanged."""
        before, self._topology = self._topology, topology
        leaves = _forwarding_leaves(topology)
        same = before.switches if before.fabric.spec.classes == topology.fabric.spec.classes else {}
        kept = {n for n in leaves if n in same and same[n].spec == topology.switches[n].spec}
        self._unconfirmed = leaves - (kept - self._unconfirmed)
        self._differing = {name: why for name, why in self._differing.items() if name in kept}

    def compare(self, name: str, config: Config) -> None:
        topology = self._topology
        self._unconfirmed.discard(name)
        self._differing.pop(name, None)
        ports = (port.name for port in topology.host_ports(name))
        if problem := _difference(config, ports, topology.fabric.spec.classes):
            self._differing[name] = problem

    @property
    def status(self) -> LeavesStatus:
        first = heapq.nsmallest(NAMED_LEAVES, self._differing.items())
        fields = {
            "observedGeneration": self._topology.fabric.metadata.generation,
            "differingCount": len(self._differing),
            "differing": [DifferingLeaf(name=name, problem=why) for name, why in first],
            "unconfirmedCount": len(self._unconfirmed),
            "unconfirmed": heapq.nsmallest(NAMED_LEAVES, self._unconfirmed),
        }
        return LeavesStatus.model_validate(fields)


def _forwarding_leaves(topology: Topology) -> set[str]:
    switches = topology.switches.items()
    return {name for name, s in switches if s.spec.role == "Leaf" and s.spec.forwards}


def _difference(config: Config, ports: Iterable[str], classes: list[TrafficClass]) -> str:
    for port in ports:
        qos = PortQos(config, port)
        for traffic in classes:
            if traffic.lossless and (why := qos.why_lossy(traffic)):
                return f"{port}: class {traffic.name} is lossy, since {why}"
            if not traffic.lossless and (group := qos.group(traffic.dscp)) in qos.paused:
                return f"{port}: class {traffic.name} is not lossy, since PFC is on for {group}"
    return ""
