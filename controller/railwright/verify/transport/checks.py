"""Runs every check that spans several switches: of links, routes and the fabric's shape."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass

from railwright.common.text import counted, listed
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding, Report
from railwright.verify.transport.deadlock import BufferDependencies, check_cycles, note_valleys
from railwright.verify.transport.equal_paths import EqualPaths
from railwright.verify.transport.link_ends import check_link_ends
from railwright.verify.transport.network import Network
from railwright.verify.transport.rails import Rails, check_domains
from railwright.verify.transport.ratios import TierRatio, check_ratios
from railwright.verify.transport.reach import Reach
from railwright.verify.transport.routing import Routing
from railwright.verify.transport.switch_links import SwitchLinks
from railwright.verify.transport.vrf_links import add_vrf_findings, carriers, check_joins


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


def check_transport(topology: Topology, switches: Mapping[str, SwitchLinks]) -> Transport:
    return next(filter(None, check_in_stages(topology, switches)))


def check_in_stages(
    topology: Topology, switches: Mapping[str, SwitchLinks]
) -> Iterator[Transport | None]:
    """Yields None after each stage, so that a caller can let other work go first, then the result.

    Misconfiguration always fails. A poor shape fails only if the Fabric declares a layout.
    """
    layout, report = topology.fabric.spec.layout, Report()
    network = Network(topology, switches)
    yield None
    check_link_ends(network, report)
    rails = Rails(network)
    routing = yield from _check_routes(network, rails, report)
    yield None
    ratios = check_ratios(network, layout, report)
    note_valleys(network, routing, report)
    check_joins(network, report)
    for carrier in carriers(network):
        if carrier:
            yield from _check_routes(carrier, rails, routes := Report())
            add_vrf_findings(carrier.vrf, routes, report)
        yield None

    links, lossy = [link for link in network.links if link.settings], topology.lossy_ports
    lossy_links = [f"{link.near} to {link.far}" for link in links if link.near in lossy]
    domains = {group.domain for node in network.nodes for group in node.groups} - {""}
    shape = Shape(len(links), len(lossy_links), ratios, *rails.alignment, len(domains))
    yield Transport(report.findings, report.warnings, [*_exceptions(network, lossy_links)], shape)


def _check_routes(network: Network, rails: Rails, report: Report) -> Generator[None, None, Routing]:
    routing = Routing(network.nodes)
    reach = Reach(network, routing)
    paths = EqualPaths(network, routing)
    buffers = BufferDependencies()
    yield None
    for routes in routing:
        reach.observe(routes)
        paths.observe(routes)
        buffers.observe(routes)
    yield None
    check_cycles(network, buffers, report)
    _check_hosts(network, reach, rails, report)
    paths.report(report, fails=network.topology.fabric.spec.layout is not None)
    return routing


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
