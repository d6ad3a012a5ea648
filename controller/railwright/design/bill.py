"""The bill of materials: switches, line cards, cables and optical modules."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from railwright.api.layout import Role
from railwright.design.media import medium_for
from railwright.design.shape import Shape

_NOUNS = {"Leaf": "leaf", "Spine": "spine", "SuperSpine": "super-spine", "Border": "border"}


@dataclass(frozen=True)
class Tier:
    role: Role
    hwsku: str
    switches: int
    line_cards: int
    """Zero for fixed switches."""
    down: int
    """The downlinks of the tier's fullest switch."""
    up: int


@dataclass(frozen=True)
class LinkGroup:
    """All the links between two tiers."""

    between: str
    links: int
    speed_gbps: int
    meters: float
    medium: str
    optics: int
    """The modules at both ends. Links in one cage, or in one NIC, share a module."""


@dataclass(frozen=True)
class Bill:
    tiers: list[Tier]
    runs: list[LinkGroup]

    @property
    def switches(self) -> int:
        return sum(tier.switches for tier in self.tiers)

    @property
    def optics(self) -> int:
        return sum(run.optics for run in self.runs)


def bill_of(shape: Shape) -> Bill:
    return Bill([_tier(shape, tier) for tier in range(len(shape.roles))], [*_runs(shape)])


def _tier(shape: Shape, tier: int) -> Tier:
    box, loads, copies = shape.box(tier), Counter(shape.built[tier].values()), shape.network.copies
    cards = 0
    for (down, up), count in loads.items() if box.is_chassis else ():
        first_up = shape.first_up(tier)
        used = box.sockets[:down] + box.sockets[first_up : first_up + up]
        cards += count * len({socket.slot for socket in used})
    role, hwsku = shape.roles[tier], box.platform.hwsku
    return Tier(role, hwsku, loads.total() * copies, cards * copies, *max(loads))


def _runs(shape: Shape) -> Iterator[LinkGroup]:
    network, built = shape.network, shape.built

    def modules(tier: int, side: int) -> int:
        per_cage = shape.box(tier).ports_per_cage
        cages = (math.ceil(load[side] / per_cage) for load in built[tier].values())
        return network.copies * sum(cages)

    def run(between: str, links: int, meters: float, ends: int) -> LinkGroup:
        medium = medium_for(meters)
        optics = ends if medium.is_optical else 0
        return LinkGroup(between, links, network.box.speed_gbps, meters, medium.name, optics)

    # A backend NIC's planes share one module.
    nics = network.nodes * network.nics * network.nic_ports + network.storage_ports
    nics *= network.sites
    below, ends_below = "host", nics * (1 if network.purpose == "Backend" else network.planes)
    for tier, role in enumerate(shape.roles):
        links = network.copies * sum(load.down for load in built[tier].values())
        ends = ends_below + modules(tier, 0)
        yield run(f"{below} to {_NOUNS[role]}", links, network.meters[tier], ends)
        below, ends_below = _NOUNS[role], modules(tier, 1)
    if network.long_haul:
        ends = network.copies * sum(load.up for load in built[-1].values())
        yield run("site to site", ends // 2, network.long_haul.meters, ends_below)
