"""Samples ECMP hash outcomes: each flow picks a next hop independently at each switch.

If that is a port channel, a second hash picks one of its working members.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from railwright.predict.forwarding import Forwarding, NextHops, sums
from railwright.predict.jobs import Modes, hashes_ingress
from railwright.predict.traffic import Demands
from railwright.predict.wiring import Flags, Floats, Ints

_FLOWS_PER_LINK, _FEWEST_FLOWS, _MOST_FLOWS = 6, 1 << 13, 1 << 17
"""Limits on how many flows are simulated individually."""


class Flows(NamedTuple):
    sources: Ints
    targets: Ints
    sizes: Floats
    turns: Ints
    """The order in which a leaf deals the flows out to its next hops, or -1 if it hashes them."""


def flows_of(forwarding: Forwarding, demands: Demands, modes: Modes, links: int) -> Flows:
    """Returns the hashed flows or, if there are too many, a sample with the same variance.

    A fraction f of the flows, each scaled by 1/sqrt(f), gives every link the same variance.
    """
    sprays = _flagged(forwarding, modes, "Packet")
    ways = _slices(forwarding, demands, sprays)
    counts = demands.flows * ways
    most = min(max(_FLOWS_PER_LINK * links, _FEWEST_FLOWS), _MOST_FLOWS)
    fraction = min(most / max(counts.sum(), 1), 1)
    rng = default_rng(0)
    drawn = np.floor(counts * fraction + rng.random(len(counts))).astype(np.intp)
    rows = np.repeat(np.arange(len(counts)), drawn)
    sources, targets = demands.sources[rows], demands.targets[rows]
    sizes = (demands.volumes / counts / np.sqrt(fraction))[rows]
    turns = np.full(len(rows), -1)
    placed = rng.permutation(np.flatnonzero(_flagged(forwarding, modes, "Flowlet")[sources]))
    turns[placed[np.argsort(sources[placed], kind="stable")]] = np.arange(len(placed))
    # Only leaves spray. The next switch hashes each slice as a flow of its own.
    sliced = np.flatnonzero(sprays[sources])
    # So does a port channel, so a leaf that has any deals its slices out and keeps them.
    is_kept = _has_channels(forwarding)[sources[sliced]]
    turns[sliced[is_kept]], sliced = sliced[is_kept], sliced[~is_kept]
    for table, at in forwarding.by_table(targets[sliced]):
        these = sliced[at]
        leaves, slices = sources[these], ways[rows[these]]
        offsets = these % slices * table.fan[leaves] // slices
        choices = np.asarray(table.first[leaves] + offsets, int)
        beyond = forwarding.wiring.head[table.links[table.starts[choices]]]
        sources[these] = np.where(table.is_last[leaves], targets[these], beyond)
    return Flows(*(column[sources != targets] for column in (sources, targets, sizes, turns)))


def _flagged(forwarding: Forwarding, modes: Modes, mode: str) -> Flags:
    flags = np.zeros(len(forwarding.node_sets), bool)
    flags[[box for box in modes if modes[box] == mode]] = True
    return flags


def _has_channels(forwarding: Forwarding) -> Flags:
    flags = np.zeros(len(forwarding.node_sets), bool)
    flags[forwarding.wiring.tail[forwarding.width > 1]] = True
    return flags


def _slices(forwarding: Forwarding, demands: Demands, sprays: Flags) -> Ints:
    """Returns how many distinguishable slices each flow is sprayed into."""
    wiring, slices = forwarding.wiring, np.ones(len(demands.flows), np.intp)
    sprayed = np.flatnonzero(sprays[demands.sources])
    for table, at in forwarding.by_table(demands.targets[sprayed]):
        ways = table.fan
        if not hashes_ingress(wiring.topology):
            pairs = np.unique(wiring.tail[table.links] * len(ways) + wiring.head[table.links])
            neighbours = np.bincount(pairs // len(ways), minlength=len(ways))
            ways = np.where(_has_channels(forwarding), ways, neighbours)
        slices[sprayed[at]] = ways[demands.sources[sprayed[at]]]
    return slices


def deviations(
    forwarding: Forwarding, flows: Flows, links: Ints, outcomes: int, rng: Generator
) -> Floats:
    """Returns each link's load above its mean, by outcome. `links` must cover all the flows."""
    wiring, count = forwarding.wiring, len(flows.sizes)
    column_of = np.zeros(len(wiring), np.intp)
    column_of[links] = np.arange(len(links))
    loads, rows = np.zeros(outcomes * len(links)), np.arange(outcomes)[:, None]
    starts = rng.integers(1 << 20, size=(outcomes, len(wiring.boxes)))
    # By hop. A flow keeps its random numbers when routes change, so that runs are comparable.
    draws: list[np.ndarray] = []
    member_draws: dict[int, np.ndarray] = {}
    member_rng = rng.spawn(1)[0]
    for table, at in forwarding.by_table(flows.targets):
        heads, columns = wiring.head[table.links], column_of[table.links]
        here, hop = np.tile(flows.sources[at], outcomes), 0
        which, offsets = (rows * count + at).ravel(), np.repeat(rows * len(links), len(at))
        targets, sizes = np.tile(flows.targets[at], outcomes), np.tile(flows.sizes[at], outcomes)
        while len(here):
            if hop == len(draws):
                draws.append(rng.random(outcomes * count, np.float32))
            choices = _chosen(forwarding, table, here, draws[hop][which])
            if hop == 0 and (flows.turns[at] >= 0).any():
                turns = (flows.turns[at] + starts[:, flows.sources[at]]).ravel() % table.fan[here]
                choices = np.where(np.tile(flows.turns[at] >= 0, outcomes), turns, choices)
            is_last = table.is_last[here]
            if arrives := is_last.any():
                choices += is_last * table.fan[here] * forwarding.rank[targets]
            choices += table.first[here]
            if table.has_channels:
                if hop not in member_draws:
                    member_draws[hop] = member_rng.random(outcomes * count, np.float32)
                first, after = table.starts[choices], table.starts[choices + 1]
                choices = first + (member_draws[hop][which] * (after - first)).astype(np.intp)
            loads += sums(offsets + columns[choices], sizes, len(loads))
            here, hop = heads[choices], hop + 1
            if arrives:
                on = np.flatnonzero(~is_last)
                here, which, offsets = here[on], which[on], offsets[on]
                targets, sizes = targets[on], sizes[on]
    mean = forwarding.spread(flows.sources, flows.targets, flows.sizes)[links]
    return loads.reshape(outcomes, len(links)) - mean


def _chosen(forwarding: Forwarding, table: NextHops, boxes: Ints, draws: np.ndarray) -> Ints:
    """Returns the index of the next hop that each box picks."""
    fan = table.fan[boxes]
    if not forwarding.state.is_weighted:
        return np.asarray(draws * fan, np.intp)
    bounds, first = np.r_[0, np.cumsum(table.shares)][table.starts], table.first[boxes]
    found = np.searchsorted(bounds, bounds[first] + draws, "right") - 1 - first
    return np.asarray(np.clip(found, 0, fan - 1))
