"""A member that holds the others up.

A collective brings every rank down to the slowest, so a slow GPU leaves all NICs equally slow,
and no counter names it. Counters do show a link slower than its fellows, a NIC that carries far
less than they do, and a NIC that pauses (which `pauses.py` finds).
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import median, median_high

from railwright.diagnose.findings import Cause, Finding
from railwright.diagnose.rules_of_thumb import FEW, IDLE, LAGGING
from railwright.diagnose.scene import Scene
from railwright.topology.cabling import PortId


def check_stragglers(scene: Scene) -> Iterator[Finding]:
    # A job may use its rails unequally, so each NIC is set against those of its own rail.
    rails = defaultdict(list)
    for port in scene.job.hosts:
        if port.switch in scene.configs:
            rails[scene.topology.hosts[port].group, scene.topology.ports[port].peer.rail].append(
                port
            )
    by_node = defaultdict(list)
    for ports in rails.values():
        for port, finding in (_lagging(scene, ports) | _slow_links(scene, ports)).items():
            by_node[scene.topology.hosts[port].node, finding.cause].append(finding)
    for first, *rest in by_node.values():
        also = tuple(port for finding in rest for port in finding.ports)
        yield replace(first, also=also)


def _slow_links(scene: Scene, ports: list[PortId]) -> dict[PortId, Finding]:
    usual = median_high(map(scene.gbps, ports))
    return {
        port: Finding(
            Cause.STRAGGLER,
            port,
            f"its link runs at {gbps} Gb/s, and the job's others on that rail at {usual}",
            "set the port's speed right, or keep this node out of jobs with faster ones",
            {"linkGbps": gbps, "usualGbps": usual},
        )
        for port in ports
        if (gbps := scene.gbps(port)) < usual
    }


def _lagging(scene: Scene, ports: list[PortId]) -> dict[PortId, Finding]:
    rates = {port: scene.received_gbps(port) for port in ports if scene.is_counted(port)}
    usual = median(rates.values()) if rates else 0.0
    slow = {
        port: gbps
        for port, gbps in rates.items()
        if gbps < LAGGING * usual and usual >= IDLE * scene.gbps(port)
    }
    if len(slow) > FEW * len(rates):
        return {}
    return {
        port: Finding(
            Cause.LAGGING_NIC,
            port,
            f"{scene.job.peer(port)} sends {gbps:,.0f} Gb/s, and the job's other NICs on that "
            f"rail {usual:,.0f}",
            "check that NCCL uses this NIC, and the node's GPUs and PCIe links",
            {"sentGbps": gbps, "usualGbps": usual},
        )
        for port, gbps in slow.items()
    }
