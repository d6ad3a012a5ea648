"""Finds the switches that a job's traffic can cross, from the cabling alone.

They are those on the shortest paths between its leaves. Links that are down are included, since
they may be what needs explaining.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Set

from railwright.configdb.config import natural
from railwright.topology.cabling import PortId
from railwright.topology.topology import Group, Topology

_Box = frozenset[str]
"""A switch, or all the ASICs of a chassis."""


def footprint(topology: Topology, ports: Collection[PortId]) -> list[str]:
    box_of = {name: topology.redundancy.mates(name) for name in topology.forwarding_switches}
    neighbours: dict[_Box, set[_Box]] = defaultdict(set)
    for name, box in box_of.items():
        peers = (port.peer.switch for port in topology.switches[name].spec.ports)
        neighbours[box].update(box_of[peer] for peer in peers if peer in box_of)
    transit = {box for name, box in box_of.items() if topology.switches[name].spec.role != "Leaf"}
    leaves: dict[Group, set[_Box]] = defaultdict(set)
    for port in filter(topology.hosts.__contains__, ports):
        leaves[topology.hosts[port].group].add(box_of[port.switch])
    crossed: set[_Box] = set()
    for ends in leaves.values():
        crossed |= ends
        # Leaves with the same neighbours have the same paths, so search from one in each pod.
        for start in {frozenset(neighbours[leaf]): leaf for leaf in ends}.values():
            crossed |= _between(start, ends, neighbours, transit)
    return sorted((name for box in crossed for name in box if name in box_of), key=natural)


def _between(
    start: _Box, ends: Set[_Box], neighbours: Mapping[_Box, set[_Box]], transit: Set[_Box]
) -> set[_Box]:
    """Searches breadth-first from `start`, then keeps the boxes on a shortest path to an end."""
    rings, seen, frontier = [], {start}, {start}
    while frontier and not ends <= seen:
        rings.append(ring := set().union(*(neighbours[box] for box in frontier)) - seen)
        seen |= ring
        frontier = ring & transit
    crossed: set[_Box] = set()
    further: set[_Box] = set()
    for ring in reversed(rings):
        onward = {box for box in ring & transit if not further.isdisjoint(neighbours[box])}
        further = onward | (ring & ends)
        crossed |= further
    return crossed
