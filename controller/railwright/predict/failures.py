"""Groups all single failures into the few cases that affect a job differently."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from railwright.predict.forwarding import sums
from railwright.predict.scenario import Scenario, Simulation
from railwright.predict.wiring import Flags, Floats
from railwright.topology.cabling import PortId

_NAMES = "leaf", "spine", "super-spine", "border"
_SMALL_FABRIC_LINKS, _MOST_IF_SMALL, _MOST_IF_LARGE = 4096, 16, 2
"""Limits on how many differently loaded failures of one kind are simulated."""

Part = PortId | str
"""A link, named by either of its ports, or a Switch."""


class Case(NamedTuple):
    part: Part
    kind: str
    alike: int
    lighter: int


class _Load(NamedTuple):
    own: float
    others: float


_Failure = tuple[str, Hashable, _Load, Part]


def cases(scenario: Scenario, run: Simulation, near: Flags) -> Iterator[Case]:
    """Yields the failures on the job's path, and those in `near` that would reroute a neighbour.

    Parts are equivalent if they have the same position in the fabric and carry the same load.
    """
    wiring = scenario.wiring
    own = np.zeros(len(wiring))
    own[run.links] = run.mean * run.ceiling
    is_near = near[wiring.tail] & near[wiring.head] & (wiring.tail != wiring.head)
    others = np.where(is_near, scenario.background.mean, 0)
    kinds: dict[tuple[str, Hashable], dict[_Load, list[Part]]] = defaultdict(dict)
    failures = *_cables(scenario, own, others), *_switches(scenario, own, others)
    for name, shape, load, part in failures:
        name = name if load.own else f"neighbour's {name}"
        kinds[name, shape].setdefault(load, []).append(part)
    most = _MOST_IF_SMALL if len(wiring) <= _SMALL_FABRIC_LINKS else _MOST_IF_LARGE
    for (name, _), by_load in kinds.items():
        groups = [by_load[load] for load in sorted(by_load, key=sum, reverse=True)]
        for count, parts in enumerate(groups[:most], 1):
            yield Case(parts[0], name, len(parts), sum(map(len, groups[most:])) * (count == most))


def _loads(own: Floats, others: Floats) -> Iterator[tuple[int, _Load]]:
    own, others = own.round(4), others.round(4)
    loaded = np.flatnonzero((own > 0) | (others > 0))
    loads = map(_Load, own[loaded].tolist(), others[loaded].tolist())
    return zip(loaded.tolist(), loads, strict=True)


def _cables(scenario: Scenario, own: Floats, others: Floats) -> Iterator[_Failure]:
    wiring, is_up = scenario.wiring, scenario.forwarding.is_up
    _, pair = np.unique(wiring.tail * len(wiring.boxes) + wiring.head, return_inverse=True)
    parallel = np.bincount(pair, is_up)[pair].tolist()
    degrees, widths = _degrees(scenario), scenario.forwarding.width.tolist()
    tails, heads, tiers = wiring.tail.tolist(), wiring.head.tolist(), wiring.tier.tolist()
    for cable, load in _loads(own[::2] + own[1::2], others[::2] + others[1::2]):
        link = 2 * cable + (tiers[tails[2 * cable]] > tiers[heads[2 * cable]])
        low, high = tails[link], heads[link]
        if wiring.is_end(link):
            members = len(wiring.bonds.get(cable, ()))
            yield "host link", (wiring.gbps[link], members), load, wiring.ports[link]
        else:
            name = f"{_NAMES[tiers[low]]} to {_NAMES[tiers[high]]} link"
            shape = wiring.gbps[link], parallel[link], widths[link], degrees[low], degrees[high]
            yield name, shape, load, wiring.ports[link]


def _switches(scenario: Scenario, own: Floats, others: Floats) -> Iterator[_Failure]:
    wiring, degrees = scenario.wiring, _degrees(scenario)
    names = [*wiring.switch_numbers]
    by_switch = (sums(wiring.switch, x + x[wiring.back], len(names)) for x in (own, others))
    for number, load in _loads(*by_switch):
        box = wiring.box_of[names[number]]
        kind = _NAMES[int(wiring.tier[box])] + " ASIC" * bool(wiring.boxes[box].spec.chassis)
        yield kind, degrees[box], load, names[number]


def _degrees(scenario: Scenario) -> list[int]:
    wiring = scenario.wiring
    inner = scenario.forwarding.is_up & (wiring.tail != wiring.head)
    return [*map(int, np.bincount(wiring.tail[inner], minlength=len(wiring.boxes)))]
