"""Runs every check that spans several switches: of links, routes and the fabric's shape."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from railwright.common.text import counted, listed
from railwright.configdb.config import Config
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding, Report
from railwright.verify.model.tables import HARMLESS
from railwright.verify.model.treatment import Treatments, schedulers_in_use
from railwright.verify.transport.deadlock import BufferDependencies, check_cycles, note_valleys
from railwright.verify.transport.equal_paths import EqualPaths
from railwright.verify.transport.link_ends import check_link_ends
from railwright.verify.transport.network import Network
from railwright.verify.transport.rails import Rails, check_domains
from railwright.verify.transport.ratios import TierRatio, check_ratios
from railwright.verify.transport.reach import Reach
from railwright.verify.transport.routing import Routing

_IGNORED = {"ACL_RULE", "ACL_TABLE", "BUFFER_PROFILE", "WRED_PROFILE", *HARMLESS}


@dataclass(frozen=True)
class Shape:
    """The fabric's measured shape, which may differ from its declared layout."""

    links: int
    lossy_links: int
    ratios: list[TierRatio]
    aligned_leaves: int
    rail_leaves: int
    """The number of leaves whose hosts name a rail."""
    domains: int
    """The number of scale-up domains."""


@dataclass(frozen=True)
class Transport:
    findings: list[Finding]
    warnings: list[Finding]
    exceptions: list[str]
    shape: Shape


def check_transport(
    topology: Topology, configs: Mapping[str, Config], treatments: Treatments
) -> Transport:
    """Misconfiguration always fails. A poor shape fails only if the Fabric declares a layout."""
    layout, report = topology.fabric.spec.layout, Report()
    network = Network(topology, configs, treatments)
    check_link_ends(network, treatments, report)

    routing = Routing(network.nodes)
    reach = Reach(network, routing)
    paths = EqualPaths(network, routing)
    buffers = BufferDependencies()
    for routes in routing:
        reach.observe(routes)
        paths.observe(routes)
        buffers.observe(routes)
    check_cycles(network, buffers, report)
    rails = Rails(network)
    _check_hosts(network, reach, rails, report)
    paths.report(report, fails=layout is not None)
    ratios = check_ratios(network, layout, report)
    note_valleys(network, routing, report)

    links = [link for link in network.links if link.is_read]
    lossy_links = [f"{link.near} to {link.far}" for link in links if topology.is_lossy(link.near)]
    domains = {group.domain for node in network.nodes for group in node.groups} - {""}
    shape = Shape(len(links), len(lossy_links), ratios, *rails.alignment, len(domains))
    return Transport(report.findings, report.warnings, [*_exceptions(network, lossy_links)], shape)


def read_by_transport(topology: Topology, switch: str, config: Config) -> Config:
    """Returns the part of a configuration that these checks read. No job changes it."""
    hosts = {port.name for port in topology.host_ports(switch)}
    interfaces = config.get("INTERFACE", {})
    return {table: rows for table, rows in config.items() if table not in _IGNORED} | {
        "INTERFACE": {k: e for k, e in interfaces.items() if k.partition("|")[0] not in hosts},
        "SCHEDULER": schedulers_in_use(config),
    }


def _check_hosts(network: Network, reach: Reach, rails: Rails, report: Report) -> None:
    """Reports a leaf cut off by a wrong cable or split domain as that, not as unreachable."""
    spec = network.topology.fabric.spec
    gaps, cut_off = [], set()
    for gap in () if network.topology.is_scale_up else reach.gaps():
        rail = gap.group.rail if gap.group and spec.isolation.rails == "Same" else None
        strays = {s for s in gap.leaf.switches if rail is not None and rails.is_stray(s, rail)}
        if strays:
            cut_off |= strays
        else:
            gaps.append(gap)
    reach.report(gaps, report, has_layout=spec.layout is not None)
    rails.check(spec.layout, cut_off, report)
    check_domains(network, spec.layout, report)


def _exceptions(network: Network, lossy_links: list[str]) -> Iterator[str]:
    if lossy_links and network.topology.fabric.spec.lossless_classes:
        yield (
            f"on {counted(len(lossy_links), 'lossy link')} ECN stands in for PFC, "
            f"and packets may drop: {listed(lossy_links, 2)}"
        )
    if unknown := [node.name for node in network.nodes if node.links and node.asn is None]:
        yield f"routes are taken to be the shortest where no eBGP was read: {listed(unknown)}"
