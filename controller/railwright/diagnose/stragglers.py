"""Finds a member of the job that slows the others down.

A collective runs at the speed of its slowest rank, so a slow GPU slows all NICs equally and no
counter identifies it. Counters do show a link that is slower than the rest, a NIC that carries far
less, and a NIC that sends pauses (which `pauses.py` finds).
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import median, median_high

from railwright.common.grouping import group_by
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding
from railwright.diagnose.rules_of_thumb import FEW, IDLE, LAGGING
from railwright.topology.cabling import PortId


def check_stragglers(view: PathView) -> Iterator[Finding]:
    # A job may use its rails unequally, so each NIC is compared with others on its own rail.
    hosts, specs = view.topology.hosts, view.topology.ports
    read = (port for port in view.job.hosts if port.switch in view.configs)
    rails = group_by(read, lambda port: (hosts[port].group, specs[port].peer.rail))
    by_node = defaultdict(list)
    for ports in rails.values():
        for port, finding in (dict(_lagging(view, ports)) | dict(_slow_links(view, ports))).items():
            by_node[hosts[port].node, finding.cause].append(finding)
    for first, *rest in by_node.values():
        yield replace(first, also=tuple(port for finding in rest for port in finding.ports))


def _slow_links(view: PathView, ports: list[PortId]) -> Iterator[tuple[PortId, Finding]]:
    usual = median_high(map(view.gbps, ports))
    remedy = "correct the port's speed, or keep this node out of jobs with faster ones"
    for port in ports:
        if (gbps := view.gbps(port)) < usual:
            evidence = f"its link runs at {gbps} Gb/s, and the job's others on that rail at {usual}"
            figures = {"linkGbps": gbps, "usualGbps": usual}
            yield port, Finding(Cause.STRAGGLER, port, evidence, remedy, figures)


def _lagging(view: PathView, ports: list[PortId]) -> Iterator[tuple[PortId, Finding]]:
    nics = (port for port in ports if port == view.job.members(port)[0])
    rates = {port: view.nic_gbps(port) for port in nics if view.is_counted(port)}
    usual = median(rates.values()) if rates else 0.0
    slow = [p for p in rates if rates[p] < LAGGING * usual and usual >= IDLE * view.gbps(p)]
    if len(slow) > FEW * len(rates):
        return
    remedy = "check that NCCL uses this NIC, and the node's GPUs and PCIe links"
    for port in slow:
        sends = f"{view.job.peer(port)} sends {rates[port]:,.0f} Gb/s"
        evidence = f"{sends}, and the job's other NICs on that rail {usual:,.0f}"
        figures = {"sentGbps": rates[port], "usualGbps": usual}
        yield port, Finding(Cause.LAGGING_NIC, port, evidence, remedy, figures)
