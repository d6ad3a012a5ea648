"""The arithmetic of a Clos: how many switches each tier needs, and which are linked.

Each switch has the same number of links to every switch above it that it connects to. That makes
paths equal, and is why a tier is sometimes wider than its port count alone requires.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from railwright.api.layout import Role
from railwright.design.boxes import Box
from railwright.design.network import Network
from railwright.design.request import Impossible, Ratio, TooLarge

_ROLES: tuple[Role, ...] = ("Leaf", "Spine", "SuperSpine")
_REDUNDANT = 2
_NO_OVERSUBSCRIPTION = {
    "oversubscription": (Ratio(),),
    "frontend_oversubscription": Ratio(),
    "site_oversubscription": Ratio(),
}


class Leaf(NamedTuple):
    group: int
    """Its index among its rail's leaves, or among the storage leaves."""
    rail: int | None
    """Set if it serves only one rail."""
    nodes: range
    storage: range = range(0)


@dataclass(frozen=True)
class Stage:
    """A tier above the leaves. Each block links some lower switches to `width` upper ones."""

    role: Role
    blocks: list[range]
    """Each block's lower switches, by their index in their tier."""
    width: int
    links: int
    """The links between each lower switch of a block and each upper one."""

    @property
    def count(self) -> int:
        return len(self.blocks) * self.width

    @property
    def uplinks(self) -> int:
        """The uplinks of each lower switch."""
        return self.width * self.links

    @property
    def downlinks(self) -> int:
        """The downlinks of the fullest upper switch."""
        return len(self.blocks[0]) * self.links


class LinkCounts(NamedTuple):
    """The links of one switch."""

    down: int
    up: int


@dataclass(frozen=True)
class Shape:
    network: Network
    leaves: list[Leaf]
    """The leaves at the final size. One with nothing attached yet is not built."""
    stages: list[Stage]
    long_links: int = 0
    """The links from each border to each other site."""

    @property
    def roles(self) -> list[Role]:
        return ["Leaf", *(stage.role for stage in self.stages)]

    @property
    def hops(self) -> int:
        """The number of switches on the longest path within a site."""
        return 2 * self.network.tiers - 1

    def box(self, tier: int) -> Box:
        long_haul = self.network.long_haul
        return long_haul.border if long_haul and tier == self.network.tiers else self.network.box

    def first_up(self, tier: int) -> int:
        """Returns the position of the first uplink. Downlinks fill ports from position 0."""
        if tier == self.network.tiers:
            return len(self.box(tier).sockets) // 2
        box, (down, up) = self.box(tier), self.network.split(tier)
        # A cage takes one module, and uplinks seldom use the same medium as downlinks.
        return min(down + -down % box.ports_per_cage, len(box.sockets) - up)

    @cached_property
    def built(self) -> list[dict[int, LinkCounts]]:
        """For each tier, the switches that the initial size needs, by index."""
        on_leaves = (_downlinks(self.network, leaf) for leaf in self.leaves)
        downs = [{place: down for place, down in enumerate(on_leaves) if down}]
        for stage in self.stages:
            present = [sum(lower in downs[-1] for lower in block) for block in stage.blocks]
            counts = ((place, present[place // stage.width]) for place in range(stage.count))
            downs.append({place: count * stage.links for place, count in counts if count})
        ups = [*(s.uplinks for s in self.stages), self.long_links * (self.network.sites - 1)]
        return [
            {place: LinkCounts(down, up) for place, down in tier.items()}
            for tier, up in zip(downs, ups, strict=True)
        ]


def shape_of(network: Network) -> Shape:
    for tier in range(network.tiers):
        if not network.split(tier)[0]:
            reason = f"{network.radix} ports cannot be divided {network.ratio(tier)}"
            raise Impossible(reason, {"radix": None}, _NO_OVERSUBSCRIPTION)
    leaves = [*_leaves(network, network.final_nodes)]
    stages: list[Stage] = []
    count = len(leaves)
    down = max(_downlinks(network, leaf) for leaf in leaves)
    for tier in range(1, network.tiers):
        stages.append(_stage(network, tier, count, down, stages))
        count, down = stages[-1].count, stages[-1].downlinks
    long_links = 0
    if network.long_haul:
        stages.append(_borders(network, count, down))
        long_links = math.ceil(stages[-1].downlinks / (network.sites - 1))
    today = [
        leaf._replace(nodes=leaf.nodes[: max(network.nodes - leaf.nodes.start, 0)])
        for leaf in leaves
    ]
    return Shape(network, today, stages, long_links)


def _downlinks(network: Network, leaf: Leaf) -> int:
    return len(leaf.nodes) * network.ports_per_node + len(leaf.storage)


def _leaves(network: Network, nodes: int) -> Iterator[Leaf]:
    ports, _ = network.split(0)
    storage = range(network.storage_ports)
    if network.tiers == 1:
        yield from _lone_leaves(network, nodes, ports, storage)
        return
    for group, members in enumerate(_chunks(nodes, _nodes_per_leaf(network))):
        for rail in range(network.nics) if network.is_aligned else (None,):
            yield Leaf(group, rail, members)
    spread = _storage_leaves(network)
    for group in range(spread):
        yield Leaf(group, None, range(0), storage[group::spread])


def _nodes_per_leaf(network: Network) -> int:
    ports, _ = network.split(0)
    nodes = ports // network.ports_per_node
    if not nodes:
        reason = f"A leaf has {ports} ports for hosts, and a node needs {network.ports_per_node}"
        raise Impossible(reason, {"layout": "rail"}, {"dual_port_nics": False})
    return nodes - nodes % network.domain_nodes or nodes  # So that no rack straddles two groups.


def _storage_leaves(network: Network) -> int:
    filled = math.ceil(network.storage_ports / network.split(0)[0])
    return min(max(filled, _REDUNDANT), network.storage_ports)


def _leaves_per_pod(network: Network) -> int:
    """Returns a pod's size in leaves: whole groups of rails, if at least one fits."""
    ports, _ = network.split(1)
    return ports - ports % network.leaves_per_group or ports


def _lone_leaves(network: Network, nodes: int, ports: int, storage: range) -> Iterator[Leaf]:
    per_leaf = network.domain_nodes if network.purpose == "ScaleUp" else nodes
    needed = per_leaf * network.ports_per_node + len(storage)
    if needed > ports and network.purpose == "ScaleUp":
        reason = f"A scale-up domain of {needed} accelerators is one hop only on {needed} ports"
        most = ports - ports % network.nics or None
        raise Impossible(f"{reason}, and a switch has {ports}", {"domain_gpus": most})
    if needed > ports:
        raise TooLarge(f"One switch has {ports} ports for hosts, and {needed:,} are needed")
    for group, members in enumerate(_chunks(nodes, per_leaf)):
        yield Leaf(group, None, members, storage)


def _chunks(count: int, size: int) -> list[range]:
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def _stage(network: Network, tier: int, lowers: int, down: int, below: list[Stage]) -> Stage:
    ports, _ = network.split(tier)
    if below:  # Super-spines: a block joins the same spine of every pod.
        blocks = [range(first, lowers, below[0].width) for first in range(below[0].width)]
    elif network.tiers == 3:  # Spines: a block is a pod.
        blocks = _chunks(lowers, _leaves_per_pod(network))
    else:
        blocks = [range(lowers)]
    members = len(blocks[0])
    if members > ports:
        upper, lower = ("super-spine", "pods") if below else ("spine", "leaves")
        raise TooLarge(
            f"{network.tiers} tiers need a link from each {upper} to each of {members:,} {lower}, "
            f"and it has {ports} ports for them"
        )
    fewest = 1 if below else _REDUNDANT
    return Stage(_ROLES[tier], blocks, *_mesh(network, tier - 1, down, ports // members, fewest))


def _mesh(network: Network, tier: int, down: int, most_links: int, fewest: int) -> tuple[int, int]:
    """Returns the fewest upper switches for one with `down` downlinks, and its links to each."""
    ratio, (_, ports) = network.ratio(tier), network.split(tier)
    assert ratio, "only a tier with another above it has uplinks"
    needed = ratio.uplinks_for(down)
    options = ((width, math.ceil(needed / width)) for width in range(min(fewest, ports), ports + 1))
    return next((w, links) for w, links in options if links <= most_links and w * links <= ports)


def _borders(network: Network, tops: int, down: int) -> Stage:
    """Splits the top tier into equal blocks, as a border seldom has a port for every switch."""
    assert network.long_haul
    others, radix = network.sites - 1, network.long_haul.radix
    ports = radix // 2 - radix // 2 % others
    if not ports:
        raise Impossible(f"A border's {radix} ports cannot reach {others} other sites")
    stages = []
    for size in (size for size in range(min(tops, ports), 0, -1) if tops % size == 0):
        fewest = _REDUNDANT if size == tops else 1
        mesh = _mesh(network, network.tiers - 1, down, ports // size, fewest)
        stages.append(Stage("Border", _chunks(tops, size), *mesh))
    return min(stages, key=lambda stage: (stage.uplinks, stage.count))


def most_nodes(network: Network) -> int:
    """Returns how many nodes a site could have with these tiers and this radix."""
    ports, _ = network.split(network.tiers - 1)
    if network.tiers == 1:
        return (ports - network.storage_ports) // network.ports_per_node
    leaves = ports * (_leaves_per_pod(network) if network.tiers == 3 else 1)
    groups = max(leaves - _storage_leaves(network), 0) // network.leaves_per_group
    return groups * _nodes_per_leaf(network)
