"""Checks that leaves have routes to each other wherever their hosts may communicate."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from railwright.common.grouping import group_by, multimap
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group
from railwright.verify.findings import Finding, Report
from railwright.verify.transport.network import Link, Network, Node, islands
from railwright.verify.transport.routing import NodeSet, Routes, Routing


class Gap(NamedTuple):
    """A leaf that no link in use joins to the rest of its group."""

    group: Group | None
    """None for a leaf that has only services."""
    leaf: Node
    rest: Node


class Reach:
    def __init__(self, network: Network, routing: Routing) -> None:
        self._network, self._routing = network, routing
        endpoints = (each for each in routing.node_sets if each.is_endpoint and each.links)
        self._endpoints = group_by(endpoints, lambda each: routing.island_of[each.first])
        self._blocked: dict[object, tuple[Node, Node, str, str]] = {}

    def observe(self, routes: Routes) -> None:
        target = routes.target
        for node_set in self._endpoints.get(self._routing.island_of[target.first], ()):
            if node_set not in routes.next_hops and (pair := _pair_needing_route(node_set, target)):
                cause, why, remedy = _why_blocked(routes, node_set)
                self._blocked.setdefault(cause, (*pair, why, remedy))

    def gaps(self) -> Iterator[Gap]:
        """Yields each leaf outside the connected component with most of its group's ports."""
        island_of = self._routing.island_of
        leaves = multimap((group, node) for node in self._network.nodes for group in node.groups)
        for group, nodes in leaves.items():
            ports: dict[Node, int] = defaultdict(int)
            for node in nodes:
                ports[island_of[node]] += node.groups[group]
            main = max(ports, key=ports.__getitem__)
            rest = next(node for node in nodes if island_of[node] is main)
            yield from (Gap(group, node, rest) for node in nodes if island_of[node] is not main)
        with_hosts = [node for node in self._network.nodes if node.groups]
        served = {island_of[node] for node in with_hosts}
        in_plane = {node.plane: node for node in reversed(with_hosts)}
        for node in self._network.nodes:
            if node.has_services and island_of[node] not in served and node.plane in in_plane:
                yield Gap(None, node, in_plane[node.plane])

    def report(self, gaps: list[Gap], report: Report, *, has_layout: bool) -> None:
        """Only warns where routes may be unseen: an External underlay, or no declared link."""
        network, island_of = self._network, self._routing.island_of
        cabled = islands(network.nodes, [*map(network.ends, network.unused)])
        severed = {island_of[gap.leaf] for gap in gaps if cabled[gap.leaf] is cabled[gap.rest]}
        problems: dict[Node, tuple[PortId, str]] = {}
        for link, blocked_by in network.unused.items():
            one, other = (island_of[node] for node in network.ends(link))
            if one is not other and (cut := severed & {one, other}):
                problems |= {island: blocked_by for island in cut if island not in problems}
            else:
                self._report_unused(link, report, has_layout)
        for _, leaf, rest in gaps:
            if cabled[leaf] is cabled[rest]:
                port, problem = problems[island_of[leaf]]
                why = f"every link that joins them is out of use, as {port} {problem}"
                states = {network.topology.switches[name].spec.state for name in leaf.switches}
                finding = self._no_route(leaf, rest, why, "bring the links into use")
                report.add(finding, fails="Active" in states, like=_pattern_of(problem))
                continue
            remedy, shares = "cable them", self._share_a_rail(leaf, rest)
            if leaf.groups and not shares:
                remedy += ", or set the Fabric's isolation.rails to Same"
            fails = has_layout or (network.is_managed and shares and bool(network.links))
            why = "no links between switches in service join them"
            report.add(self._no_route(leaf, rest, why, remedy), fails=fails, like=why)
        for leaf, rest, why, remedy in self._blocked.values():
            fails = network.is_managed or has_layout
            report.add(self._no_route(leaf, rest, why, remedy), fails=fails, like=why)
        if network.is_managed:
            self._report_unadvertised(report)

    def _report_unused(self, link: Link, report: Report, has_layout: bool) -> None:
        port, why = self._network.unused[link]
        far = link.far if port == link.near else link.near
        message = f"no route uses its {link.gbps}G link to {far}: it {why}"
        remedy = "bring the link into use, or remove it from both Switches"
        states = {self._network.topology.switches[end.switch].spec.state for end in (port, far)}
        finding = Finding("LinkUnused", port.switch, (port.name,), message, remedy=remedy)
        report.add(finding, fails=has_layout and states == {"Active"}, like=_pattern_of(why))

    def _report_unadvertised(self, report: Report) -> None:
        network = self._network
        for name, switch in network.switches.items():
            node, ports = network.node_of[name], network.topology.switches[name].spec.ports
            is_silent = node.links and switch.asn and not switch.advertises_hosts
            if is_silent and node.role == "Leaf" and any(not port.peer.switch for port in ports):
                message = "BGP does not advertise its hosts' subnets, so no other leaf reaches them"
                remedy = "apply the static configuration, which redistributes connected routes"
                report.add(Finding("Unreachable", name, (), message, "ROUTE_REDISTRIBUTE", remedy))

    def _share_a_rail(self, leaf: Node, rest: Node) -> bool:
        """Whether they need a route. Jobs can do without one between rails (rail-only)."""
        switches = self._network.topology.switches
        here, there = (
            {p.peer.rail for s in node.switches for p in switches[s].spec.ports if p.peer.node}
            for node in (leaf, rest)
        )
        return not here.isdisjoint(there)

    def _no_route(self, leaf: Node, rest: Node, why: str, remedy: str) -> Finding:
        switch = leaf.switches[0]
        ports = self._network.topology.switches[switch].spec.ports
        uplinks = tuple(port.name for port in ports if port.peer.switch)
        message = f"it has no route to {rest.name}: {why}"
        return Finding("Unreachable", switch, uplinks, message, remedy=remedy)


def _pattern_of(problem: str) -> tuple[str, ...]:
    """Strips addresses and numbers, so that the same problem on many links is merged."""
    return tuple(word for word in problem.split() if word.isalpha())


def _pair_needing_route(node_set: NodeSet, target: NodeSet) -> tuple[Node, Node] | None:
    """Returns a member of each set such that the two must reach each other, or None."""
    if not node_set.talks_to(target):
        return None
    for a, b in product(node_set.members, target.members):
        if a is not b and (a.has_services or b.has_services or a.groups.keys() & b.groups.keys()):
            return a, b
    return None


def _why_blocked(routes: Routes, node_set: NodeSet) -> tuple[object, str, str]:
    """Finds the nearest switch that rejects or withholds a route between connected nodes."""
    passed, frontier = {node_set}, [node_set]
    for here in frontier:
        if here in routes.refusals and here not in routes.next_hops:
            [asn] = here.shared_as
            why = f"{here.members[-1].name} refuses it, as it has already been through AS {asn}"
            remedy = f"add a link that avoids a second switch of AS {asn}, or renumber one"
            return asn, why, remedy
        if here in routes.next_hops:
            return here, f"{here.first.name} is drained, and passes on no route", "end the drain"
        fresh = [far for far in here.links if far not in passed]
        passed.update(fresh)
        frontier += fresh
    raise AssertionError("a route that stops is refused or withheld")
