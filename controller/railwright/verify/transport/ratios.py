"""Measures each tier's oversubscription: a switch's bandwidth down to its bandwidth up."""

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

from railwright.api.layout import Layout, Role
from railwright.topology.redundancy import TIERS
from railwright.verify.findings import Finding, Report
from railwright.verify.transport.network import Network, Node


@dataclass(frozen=True)
class TierRatio:
    """The ratio of a tier's most oversubscribed switch, over the links in use."""

    role: Role
    switch: str
    down_gbps: int
    up_gbps: int
    limit: str | None

    def __str__(self) -> str:
        down, up = self.down_gbps, self.up_gbps
        return f"{down / up:.4g}:1" if down >= up or not down else f"1:{up / down:.4g}"


@dataclass
class _Bandwidth:
    down: dict[Node, int] = field(default_factory=lambda: defaultdict(int))
    up: dict[Node, int] = field(default_factory=lambda: defaultdict(int))

    def ratio(self, node: Node) -> Fraction:
        return Fraction(self.down[node], self.up[node])


def check_ratios(network: Network, layout: Layout | None, report: Report) -> list[TierRatio]:
    in_use, cabled = _measure(network)
    ratios = []
    for role in TIERS:
        nodes = [node for node in network.nodes if node.role == role and in_use.up[node]]
        nodes.sort(key=in_use.ratio, reverse=True)
        limit = layout.oversubscription.of(role) if layout else None
        most = Fraction((limit or "1:1").replace(":", "/"))
        for node in nodes:
            ratio = TierRatio(role, node.name, in_use.down[node], in_use.up[node], limit)
            if node is nodes[0]:
                ratios.append(ratio)
            if in_use.ratio(node) <= most:
                break
            # Links between sites are scarce by design, so only a declared limit applies to them.
            above = [far for far in node.links if far.tier > node.tier or far.role == "Border"]
            if limit or (not layout and any(far.role != "Border" for far in above)):
                is_cabled_so = cabled.ratio(node) > most
                finding = _finding(network, node, ratio, most, is_cabled_so)
                report.add(finding, fails=bool(limit) and is_cabled_so, like=(role, is_cabled_so))
    return ratios


def _finding(
    network: Network, node: Node, ratio: TierRatio, most: Fraction, is_cabled_so: bool
) -> Finding:
    message = f"it has {ratio.down_gbps:,}G down and {ratio.up_gbps:,}G up, which is {ratio}"
    message += f", and the layout allows {ratio.limit}" if ratio.limit else ""
    lacking = -(-ratio.down_gbps // most) - ratio.up_gbps
    remedy = f"add {lacking:,}G of uplinks, or declare the ratio in layout.oversubscription"
    if not is_cabled_so:
        remedy = "bring its other uplinks, and the switches at their ends, into service"
    above = {far for far in node.links if far.tier > node.tier or far.role == node.role == "Border"}
    return Finding("Oversubscribed", *network.ports(node, above), message, remedy=remedy)


def _measure(network: Network) -> tuple[_Bandwidth, _Bandwidth]:
    """Returns the bandwidth over the links in use, and over all cabled links."""
    in_use, cabled = _Bandwidth(), _Bandwidth()
    topology, node_of = network.topology, network.node_of
    for name, switch in network.switches.items():
        if node_of[name].role == "Leaf":
            in_use.down[node_of[name]] += switch.edge_gbps
    cabled.down.update(in_use.down)
    tiers = {name: TIERS.index(switch.spec.role) for name, switch in topology.switches.items()}
    transits = {name for name, node in node_of.items() if node.policy.transit == "Full"}

    def add(here: str, far: str, gbps: int, carries: bool) -> None:
        if node := node_of.get(here):
            used = gbps if carries and far in transits else 0
            if tiers[far] < tiers[here]:
                cabled.down[node] += gbps
                in_use.down[node] += used
            elif tiers[far] > tiers[here] or _leaves_site(network, here, far):
                cabled.up[node] += gbps
                in_use.up[node] += used

    for (one, _), (other, _), gbps, settings, blocked_by in network.links:
        carries = bool(settings and not blocked_by)
        add(one, other, gbps, carries)
        add(other, one, gbps, carries)
    return in_use, cabled


def _leaves_site(network: Network, switch: str, far: str) -> bool:
    here, there = (network.topology.switches[name].spec for name in (switch, far))
    return here.role == "Border" and here.site != there.site
