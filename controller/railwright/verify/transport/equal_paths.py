"""Checks that each ECMP next hop can carry its equal share, and that all of them are used."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from railwright.common.text import counted, listed
from railwright.verify.findings import Finding, Report
from railwright.verify.transport.network import Network, Node
from railwright.verify.transport.routing import NodeSet, Routes, Routing


@dataclass(frozen=True)
class _Symptom:
    """One imbalance. A single missing or slow link causes many, all over the fabric."""

    rank: tuple[int, int]
    """Lowest for the symptom that is nearest to the cause."""
    at: NodeSet
    toward: list[Node]
    message: str
    remedy: str
    figures: tuple[object, ...]
    ends: set[NodeSet]
    """Where the cause is, if this is the nearest symptom."""
    passes: set[NodeSet]


class EqualPaths:
    def __init__(self, network: Network, routing: Routing) -> None:
        self._network, self._routing = network, routing
        self._symptoms: dict[tuple[NodeSet, NodeSet, tuple[object, ...]], _Symptom] = {}
        self._capped: dict[NodeSet, tuple[int, list[NodeSet]]] = {}
        self._unmixed: dict[NodeSet, list[NodeSet]] = {}

    def observe(self, routes: Routes) -> None:
        onward = {
            source: sum(sum(source.links[hop].speeds) * len(routes.members(hop)) for hop in hops)
            for source, hops in routes.in_use.items()
        }
        for source, hops in routes.in_use.items():
            self._observe_multipath(routes, source, hops)
            for symptom in self._compare(routes, source, hops, onward):
                key = symptom.at, routes.target, symptom.figures
                if key not in self._symptoms or symptom.rank < self._symptoms[key].rank:
                    self._symptoms[key] = symptom

    def report(self, report: Report, *, fails: bool) -> None:
        network = self._network
        self._report_multipath(report, fails)
        node_set_of = self._routing.node_set_of
        explained = {node_set_of[node] for link in network.unused for node in network.ends(link)}
        # With a switch out of service, paths are unequal whatever the cabling.
        specs = [switch.spec for switch in network.topology.switches.values()]
        degraded = {spec.plane for spec in specs if spec.state != "Active" and spec.role != "Leaf"}
        for symptom in sorted(self._symptoms.values(), key=lambda symptom: symptom.rank):
            if explained.isdisjoint(symptom.passes):
                explained |= symptom.ends
                at, toward = symptom.at, symptom.toward
                finding = self._finding("UnequalPaths", at, toward, symptom.message, symptom.remedy)
                like = at.first.role, symptom.figures
                report.add(finding, fails=fails and at.first.plane not in degraded, like=like)

    def _compare(
        self, routes: Routes, source: NodeSet, hops: list[NodeSet], onward: dict[NodeSet, int]
    ) -> Iterator[_Symptom]:
        if len({gbps for hop in hops for gbps in source.links[hop].speeds}) > 1:
            yield _mixed_speeds(routes, source, hops)
            return
        if routes.target in hops:
            yield from _shortcut(routes, source)
            return
        shapes = {hop: (len(source.links[hop].speeds), onward[hop]) for hop in hops}
        shapes |= {far: (len(source.links[far].speeds), 0) for far in _idle(routes, source, hops)}
        if len({*shapes.values()}) == 1:
            return
        votes = Counter[tuple[int, int]]()
        for hop in hops:
            votes[shapes[hop]] += len(hop.members)
        usual = max(hops, key=lambda hop: (votes[shapes[hop]], shapes[hop]))
        usual_links, usual_gbps = shapes[usual]
        for hop, (links, gbps) in shapes.items():
            if gbps * usual_links == usual_gbps * links:
                continue
            if gbps and links != usual_links:
                yield _uneven_links(routes, source, hop, usual, (gbps, usual_gbps))
            else:
                yield _uneven_onward(routes, source, hop, usual, (gbps, usual_gbps))

    def _observe_multipath(self, routes: Routes, source: NodeSet, hops: list[NodeSet]) -> None:
        policy = source.first.policy
        paths = sum(len(source.links[hop].speeds) * len(routes.members(hop)) for hop in hops)
        if policy.most_paths and paths > self._capped.get(source, (policy.most_paths,))[0]:
            self._capped[source] = paths, hops
        if not policy.mixes_neighbours and source not in self._unmixed:
            systems = {node.asn for hop in hops for node in routes.members(hop)}
            if len(systems - {None}) > 1:
                self._unmixed[source] = hops

    def _report_multipath(self, report: Report, fails: bool) -> None:
        for source, (paths, hops) in self._capped.items():
            most = source.first.policy.most_paths
            message = f"it has {paths} equal next hops, and BGP installs at most {most}"
            remedy = "raise max_ebgp_paths in BGP_GLOBALS_AF, or use fewer and faster links"
            finding = self._finding("MultipathLimit", source, _nodes(hops), message, remedy)
            report.add(finding, fails=fails, like=most)
        for source, hops in self._unmixed.items():
            systems = listed(sorted({node.asn for node in _nodes(hops) if node.asn}))
            message = f"its equal next hops are in AS {systems}, and it uses only those in one AS"
            remedy = "set load_balance_mp_relax in BGP_GLOBALS, or give them one AS"
            finding = self._finding("MultipathLimit", source, _nodes(hops), message, remedy)
            report.add(finding, fails=fails, like=remedy)

    def _finding(
        self, kind: str, at: NodeSet, toward: list[Node], message: str, remedy: str
    ) -> Finding:
        also = tuple(node.switches[0] for node in at.members)
        return Finding(kind, *self._network.ports(at.first, {*toward}), message, "", remedy, also)


def _nodes(hops: list[NodeSet]) -> list[Node]:
    return [node for hop in hops for node in hop.members]


def _bandwidth(source: NodeSet) -> int:
    return sum(sum(bundle.speeds) for bundle in source.first.links.values())


def _idle(routes: Routes, source: NodeSet, hops: list[NodeSet]) -> list[NodeSet]:
    """Returns the uplinks that have no route to the target, though others to that tier do."""
    above = hops[0].first
    leads_up = above.tier > source.first.tier
    if len(hops) == len(source.links) or not routes.target.groups or not leads_up:
        return []
    used = {*hops}
    others = (far for far in source.links if far not in used and far.first.role == above.role)
    return [far for far in others if far.first.policy.transit == "Full"]


def _mixed_speeds(routes: Routes, source: NodeSet, hops: list[NodeSet]) -> _Symptom:
    speeds = [gbps for hop in hops for gbps in source.links[hop].speeds * len(routes.members(hop))]
    slowest = min(speeds)
    slow = [hop for hop in hops if slowest in source.links[hop].speeds]
    message = (
        f"its next hops to {routes.target.first.name} get equal shares, but run at {slowest}G "
        f"to {listed(node.name for hop in slow for node in routes.members(hop))} and at up to "
        f"{max(speeds)}G, so they carry {slowest * len(speeds):,}G of their {sum(speeds):,}G"
    )
    remedy, figures = "run the links at one speed", ("speeds", slowest, max(speeds))
    toward, ends = [node for hop in slow for node in routes.members(hop)], {source, *slow}
    return _Symptom((0, routes.costs[source]), source, toward, message, remedy, figures, ends, ends)


def _shortcut(routes: Routes, leaf: NodeSet) -> Iterator[_Symptom]:
    """Reports a link between two leaves, which as the shortest path leaves their uplinks idle."""
    target = routes.target
    direct = sum(leaf.links[target].speeds)
    shared = (far for far in leaf.links if far.first.tier > leaf.first.tier and far in target.links)
    up = sum(sum(leaf.links[far].speeds) * len(far.members) for far in shared)
    if leaf.first.role == "Leaf" and direct < up:
        message = (
            f"all its traffic to {target.first.name} takes the {direct:,}G that joins them, and "
            f"none its {up:,}G of uplinks"
        )
        remedy, ends = "remove the link between the leaves, or run no BGP over it", {leaf, target}
        yield _Symptom((0, 0), leaf, target.members, message, remedy, ("shortcut",), ends, ends)


def _uneven_links(
    routes: Routes, source: NodeSet, hop: NodeSet, usual: NodeSet, onward: tuple[int, int]
) -> _Symptom:
    links, usual_links = (len(source.links[far].speeds) for far in (hop, usual))
    message = (
        f"it splits traffic over {counted(links, 'link')} to {hop.first.name} and {usual_links} "
        f"to {usual.first.name}, which have {onward[0]:,}G and {onward[1]:,}G onward to "
        f"{routes.target.first.name}"
    )
    remedy = "give it as many links to each"
    figures = "links", Fraction(links, usual_links)
    rank, passes = (routes.costs[source], 1), {source, *routes.beyond(hop)}
    return _Symptom(rank, source, hop.members, message, remedy, figures, {source, hop}, passes)


def _uneven_onward(
    routes: Routes, source: NodeSet, hop: NodeSet, usual: NodeSet, onward: tuple[int, int]
) -> _Symptom:
    ahead, sender = routes.next_hops[usual], source.members[-1]
    names = [routes.target.first.name]
    # Going up, each spine has its own neighbours, so another spine's are no guide.
    leads_down = ahead[0].first.tier < usual.first.tier
    if leads_down and len(ahead) == 1 and ahead != [routes.target] and len(ahead[0].members) == 1:
        names.insert(0, ahead[0].first.name)
    passes = {usual, *routes.beyond(hop if onward[0] else usual), hop}
    if onward[0]:
        effect = f"yet {sender.name} sends as much down each link to them"
        toward = [node for far in routes.next_hops[hop] for node in routes.members(far)]
    else:
        effect = f"so the links from {sender.name} to it carry none of that traffic"
        toward = [sender]
    message = (
        f"it has {onward[0]:,}G onward to {' and so to '.join(names)}, where {usual.first.name} "
        f"has {onward[1]:,}G, {effect}"
    )
    remedy = f"cable it toward {names[0]} as {usual.first.name} is"
    is_further_on = not leads_down and _bandwidth(hop) == _bandwidth(usual)
    if is_further_on:
        remedy = f"cable the switches between it and {names[-1]} as those beyond {usual.first.name}"
    ends = {hop, *ahead} if len(ahead) == 1 else {hop}
    rank = routes.costs[source], 2 * is_further_on
    return _Symptom(rank, hop, toward, message, remedy, ("onward", *onward), ends, passes)
