"""Locates nodes in a fabric, and finds the free ones that are closest together."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from railwright.common.grouping import group_by
from railwright.configdb.config import natural
from railwright.predict.wiring import Wiring
from railwright.topology.claims import Claim

_Place = tuple[str, int, tuple[int, ...], str]
"""Site, pod, leaves and scale-up domain."""


class NodeLocations:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring

    @cached_property
    def _places(self) -> dict[str, _Place]:
        """Each node's location, in the order that keeps a ring's neighbours closest."""
        wiring, topology = self._wiring, self._wiring.topology
        pods = np.argmax(wiring.adjacent, axis=1).tolist()  # Leaves of a pod share a first spine.
        places = {}
        for node, ports in topology.nodes.items():
            leaves = tuple(sorted({wiring.box_of[port.switch] for port in ports}))
            site, domain = wiring.boxes[leaves[0]].spec.site, topology.ports[ports[0]].peer.domain
            places[node] = site or "", pods[leaves[0]], leaves, domain or ""
        return {n: places[n] for n in sorted(places, key=lambda n: (places[n], natural(n)))}

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {node: rank for rank, node in enumerate(self._places)}

    @cached_property
    def _in_service(self) -> list[str]:
        topology = self._wiring.topology
        inactive = {name for name, s in topology.switches.items() if s.spec.state != "Active"}
        return [n for n in self._places if all(p.switch not in inactive for p in topology.nodes[n])]

    def in_order(self, nodes: Iterable[str]) -> list[str]:
        return sorted(nodes, key=self._ranks.__getitem__)

    def scatter(self, nodes: Iterable[str]) -> tuple[int, ...]:
        """Counts the sites, pods, sets of leaves and domains that the nodes span."""
        places = {self._places[node] for node in nodes}
        return tuple(len({place[:depth] for place in places}) for depth in range(1, 5))

    def free(self, claims: Mapping[str, Claim], owner: str) -> list[str]:
        """Returns the nodes on active leaves that run no job and are not dedicated to others."""
        topology = self._wiring.topology
        held = (
            claim.ports
            for claim in claims.values()
            if not claim.standing or (claim.standing == "Dedicated" and claim.owner != owner)
        )
        taken = frozenset().union(*held)
        return [node for node in self._in_service if taken.isdisjoint(topology.nodes[node])]

    def packed(self, nodes: list[str], count: int, depth: int = 0) -> list[str]:
        """Picks `count` nodes: per level, the smallest part that fits, else the largest first."""
        if depth == 4 or count >= len(nodes):
            return nodes[:count]
        parts = group_by(nodes, lambda node: self._places[node][depth])
        left = sorted(parts.values(), key=len, reverse=True)
        chosen: list[str] = []
        while len(left[0]) < count - len(chosen):
            chosen += left.pop(0)
        rest = count - len(chosen)
        snug = min((part for part in left if len(part) >= rest), key=len)
        return self.in_order(chosen + self.packed(snug, rest, depth + 1))
