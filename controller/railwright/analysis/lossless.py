"""Checks that each lossless class is lossless on every port, and that each link's ends agree."""

from collections.abc import Iterator, Mapping

from railwright.analysis.findings import Finding
from railwright.configdb.config import Config
from railwright.fabric.qos import PortQos
from railwright.fabric.topology import PortId, Topology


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
