"""The arithmetic of a Clos: how many switches each tier takes, and which are joined.

Every switch of a tier has the same number of links to each switch above it that it meets at
all. That is what makes paths equal, and why a tier is sometimes wider than its ports alone ask.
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


class Leaf(NamedTuple):
    group: int
    """Its place among those of its rail, or among the storage leaves."""
    rail: int | None
    """Set where it serves only one."""
    nodes: range
    storage: range = range(0)


@dataclass(frozen=True)
class Stage:
    """A tier above the leaves, as blocks: each joins some lower switches to `width` of its own."""

    role: Role
    blocks: list[range]
    """The lower switches of each, by their place in their tier."""
    width: int
    links: int
    """Between each lower switch of a block and each upper one."""

    @property
    def count(self) -> int:
        return len(self.blocks) * self.width

    @property
    def uplinks(self) -> int:
        """Of each lower switch."""
        return self.width * self.links

    @property
    def downlinks(self) -> int:
        """Of the fullest upper switch."""
        return len(self.blocks[0]) * self.links


class Load(NamedTuple):
    """The links of one switch."""

    down: int
    up: int


@dataclass(frozen=True)
class Shape:
    network: Network
    leaves: list[Leaf]
    """Those of the final size. One with nothing on it yet is not built."""
    stages: list[Stage]
    long_links: int = 0
    """From each border to each other site."""

    @property
    def roles(self) -> list[Role]:
        return ["Leaf", *(stage.role for stage in self.stages)]

    @property
    def hops(self) -> int:
        """The switches on the longest path within a site."""
        return 2 * self.network.tiers - 1

    def box(self, tier: int) -> Box:
        reach = self.network.reach
        return reach.border if reach and tier == self.network.tiers else self.network.box

    def first_up(self, tier: int) -> int:
        """Links down fill a switch's ports from the first, and links up from this one."""
        if tier == self.network.tiers:
            return len(self.box(tier).sockets) // 2
        box, (down, up) = self.box(tier), self.network.split(tier)
        # A cage takes one module, and links up are seldom of the same medium as links down.
        return min(down + -down % box.ports_per_cage, len(box.sockets) - up)

    @cached_property
    def built(self) -> list[dict[int, Load]]:
        """For each tier, the switches that are needed now, by their place in it."""
        downs = [
            {
                place: down
                for place, leaf in enumerate(self.leaves)
                if (down := _downlinks(self.network, leaf))
            }
        ]
        for stage in self.stages:
            present = [sum(lower in downs[-1] for lower in block) for block in stage.blocks]
            counts = ((place, present[place // stage.width]) for place in range(stage.count))
            downs.append({place: count * stage.links for place, count in counts if count})
        ups = [*(s.uplinks for s in self.stages), self.long_links * (self.network.sites - 1)]
        return [
            {place: Load(down, up) for place, down in tier.items()}
            for tier, up in zip(downs, ups, strict=True)
        ]


def shape_of(network: Network) -> Shape:
    for tier in range(network.tiers):
        if not network.split(tier)[0]:
            raise Impossible(
                f"{network.radix} ports cannot be divided {network.ratio(tier)}",
                {"radix": None},
                {
                    "oversubscription": (Ratio(),),
                    "frontend_oversubscription": Ratio(),
                    "site_oversubscription": Ratio(),
                },
            )
    leaves = [*_leaves(network, network.final_nodes)]
    stages: list[Stage] = []
    count = len(leaves)
    down = max(_downlinks(network, leaf) for leaf in leaves)
    for tier in range(1, network.tiers):
        stages.append(_stage(network, tier, count, down, stages))
        count, down = stages[-1].count, stages[-1].downlinks
    long_links = 0
    if network.reach:
        stages.append(_borders(network, count, down))
        long_links = math.ceil(stages[-1].downlinks / (network.sites - 1))
    today = [
        leaf._replace(nodes=leaf.nodes[: max(network.nodes - leaf.nodes.start, 0)])
        for leaf in leaves
    ]
    return Shape(network, today, stages, long_links)


def _downlinks(network: Network, leaf: Leaf) -> int:
    return len(leaf.nodes) * (network.nics if leaf.rail is None else 1) + len(leaf.storage)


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
    nodes = ports if network.is_aligned else ports // network.nics
    if not nodes:
        reason = f"A leaf has {ports} ports for hosts, and a node has {network.nics} NICs"
        raise Impossible(reason, {"layout": "rail"})
    return nodes - nodes % network.domain_nodes or nodes  # So that no rack straddles two groups.


def _storage_leaves(network: Network) -> int:
    filled = math.ceil(network.storage_ports / network.split(0)[0])
    return min(max(filled, _REDUNDANT), network.storage_ports)


def _leaves_per_pod(network: Network) -> int:
    """Whole groups of rails, if one fits."""
    ports, _ = network.split(1)
    return ports - ports % network.leaves_per_group or ports


def _lone_leaves(network: Network, nodes: int, ports: int, storage: range) -> Iterator[Leaf]:
    per_leaf = network.domain_nodes if network.purpose == "ScaleUp" else nodes
    needed = per_leaf * network.nics + len(storage)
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
    """The fewest switches above one with `down` links below it, and its links to each."""
    ratio, (_, ports) = network.ratio(tier), network.split(tier)
    assert ratio, "only a tier with another above it has uplinks"
    needed = ratio.uplinks_for(down)
    options = ((width, math.ceil(needed / width)) for width in range(min(fewest, ports), ports + 1))
    return next((w, links) for w, links in options if links <= most_links and w * links <= ports)


def _borders(network: Network, tops: int, down: int) -> Stage:
    """A border seldom has a port for every top switch, so those are shared out in equal blocks."""
    assert network.reach
    others, radix = network.sites - 1, network.reach.radix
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
    """How many a site could have with these tiers and this radix."""
    ports, _ = network.split(network.tiers - 1)
    if network.tiers == 1:
        return (ports - network.storage_ports) // network.nics
    leaves = ports * (_leaves_per_pod(network) if network.tiers == 3 else 1)
    groups = max(leaves - _storage_leaves(network), 0) // network.leaves_per_group
    return groups * _nodes_per_leaf(network)
