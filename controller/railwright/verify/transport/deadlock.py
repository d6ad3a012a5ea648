"""Finds cyclic buffer dependencies between lossless links, which can deadlock PFC."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import cycle, pairwise

from railwright.verify.findings import Finding, Report
from railwright.verify.transport.network import Network, Node
from railwright.verify.transport.routing import NodeSet, Routes, Routing

_Hop = tuple[NodeSet, NodeSet]


class BufferDependencies:
    """A graph in which a lossless link waits on each link that its traffic takes next."""

    def __init__(self) -> None:
        self._waits_on: dict[_Hop, dict[_Hop, NodeSet]] = defaultdict(dict)
        """Each edge is labelled with a destination whose traffic takes both links."""

    def observe(self, routes: Routes) -> None:
        for sender, hops in routes.in_use.items():
            for hop in hops:
                if hop is not routes.target and sender.links[hop].paused:
                    waits = self._waits_on[sender, hop]
                    for onward in routes.next_hops[hop]:
                        waits.setdefault((hop, onward), routes.target)

    def cycles(self) -> list[tuple[str, list[tuple[Node, Node]]]]:
        """Returns at most one cycle per plane, as its priority and (switch, destination) pairs.

        Traffic to each destination arrives from the previous switch and leaves for the next.
        """
        graphs: dict[tuple[int, str], dict[_Hop, dict[_Hop, NodeSet]]] = defaultdict(dict)
        for (sender, hop), waits in self._waits_on.items():
            for priority in sorted(sender.links[hop].paused):
                graphs[sender.first.plane, priority][sender, hop] = waits
        found: dict[int, tuple[str, list[tuple[Node, Node]]]] = {}
        for (plane, priority), graph in graphs.items():
            try:
                TopologicalSorter(graph).prepare()
            except CycleError as error:
                found.setdefault(plane, (priority, self._on_switches(error.args[1][::-1])))
        return [*found.values()]

    def _on_switches(self, hops: list[_Hop]) -> list[tuple[Node, Node]]:
        """Expands a cycle of node sets into switches. A U-turn changes member, so may add laps."""
        before, here = (node_set.first for node_set in hops[0])
        steps: list[tuple[Node, Node]] = []
        seen: dict[tuple[_Hop, Node, Node], int] = {}
        for arrival, departure in cycle(pairwise(hops)):
            if (arrival, before, here) in seen:
                break
            seen[arrival, before, here] = len(steps)
            after = next(node for node in departure[1].members if node is not before)
            target = self._waits_on[arrival][departure]
            steps.append((here, after if target is departure[1] else target.first))
            before, here = here, after
        return steps[seen[arrival, before, here] :]


def check_cycles(network: Network, dependencies: BufferDependencies, report: Report) -> None:
    for priority, steps in dependencies.cycles():
        hops, places = [], []
        for (node, destination), (after, _) in pairwise([*steps, steps[0]]):
            switch, ports = network.ports(node, [after])
            places.append((switch, ports))
            hops.append(f"{switch} {ports[0]} -> {after.name} (for {destination.name})")
        message = f"PFC can deadlock priority {priority}, as each link waits on the next: "
        remedy = "set lossy on one link of the cycle, or add links so that no route goes round it"
        report.add(Finding("BufferCycle", *places[0], message + ", ".join(hops), remedy=remedy))


def note_valleys(network: Network, routing: Routing, report: Report) -> None:
    """Warns of possible down-then-up routes, which BGP rejects only through an AS loop."""
    for node_set in routing.node_sets:
        low = node_set.first
        above = [far for far, bundle in low.links.items() if far.tier > low.tier and bundle.paused]
        above = [far for far in above if far.asn]
        if len(above) < 2:
            continue
        first = above[0]
        if lenient := next((far for far in above if far.policy.accepts_own_as), None):
            why = f"{lenient.name} accepts routes with its own AS"
            remedy = "turn allowas-in off there, or filter such routes"
        elif other := next((far for far in above if far.asn != first.asn), None):
            why = f"{first.name} is in AS {first.asn} and {other.name} in AS {other.asn}"
            remedy = "give the switches above it one AS, or filter such routes"
        else:
            continue
        message = (
            f"{why}, so after a link fails a route may go down to {low.name} and up again, "
            "which can close a buffer cycle"
        )
        also = tuple(node.switches[0] for node in node_set.members)
        finding = Finding("ValleyPossible", *network.ports(low, above), message, "", remedy, also)
        report.add(finding, fails=False, like=(low.role, remedy))
