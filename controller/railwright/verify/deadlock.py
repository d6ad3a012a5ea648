"""Looks for a cycle of lossless links, each waiting on the next, which PFC can lock for good."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import cycle, pairwise

from railwright.verify.findings import Finding, Report
from railwright.verify.network import Network, Node
from railwright.verify.routing import Routes, Routing, Twins

_Hop = tuple[Twins, Twins]


class Dependencies:
    """A link waits on each link by which some route leaves the switch that it leads to."""

    def __init__(self) -> None:
        self._waits_on: dict[_Hop, dict[_Hop, Twins]] = defaultdict(dict)
        """With a destination whose traffic takes both."""

    def see(self, routes: Routes) -> None:
        for sender, hops in routes.in_use.items():
            for hop in hops:
                if hop is not routes.home and sender.links[hop].paused:
                    waits = self._waits_on[sender, hop]
                    for onward in routes.next_hops[hop]:
                        waits.setdefault((hop, onward), routes.home)

    def cycles(self) -> list[tuple[str, list[tuple[Node, Node]]]]:
        """One for each plane that has any: its priority, and each switch with a destination.

        Traffic to that destination comes from the switch before, and goes to the one after.
        """
        graphs: dict[tuple[int, str], dict[_Hop, dict[_Hop, Twins]]] = defaultdict(dict)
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
        """Traffic that turns back to the same twins goes to another of them: it may take laps."""
        before, here = (twins.first for twins in hops[0])
        steps: list[tuple[Node, Node]] = []
        seen: dict[tuple[_Hop, Node, Node], int] = {}
        for arrival, departure in cycle(pairwise(hops)):
            if (arrival, before, here) in seen:
                break
            seen[arrival, before, here] = len(steps)
            after = next(node for node in departure[1].members if node is not before)
            home = self._waits_on[arrival][departure]
            steps.append((here, after if home is departure[1] else home.first))
            before, here = here, after
        return steps[seen[arrival, before, here] :]


def check_cycles(network: Network, dependencies: Dependencies, report: Report) -> None:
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
    """A switch refuses a route that went down and up again only if it finds its own AS there."""
    for twins in routing.twins:
        low = twins.first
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
        also = tuple(node.switches[0] for node in twins.members)
        finding = Finding("ValleyPossible", *network.ports(low, above), message, "", remedy, also)
        report.add(finding, fails=False, like=(low.role, remedy))
