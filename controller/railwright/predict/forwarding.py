"""Each switch's ECMP next hops, and the load on each link if traffic is split evenly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from railwright.predict.wiring import Flags, Floats, Ints, Wiring
from railwright.topology.topology import Topology
from railwright.verify.model.bgp import Policy
from railwright.verify.transport.network import Bundle, Node, forget_internal_as
from railwright.verify.transport.routing import Routes, Routing

_MOST_CACHED_LINKS = 1 << 23


class FailureState(NamedTuple):
    """What is out of service, and whether ECMP is weighted."""

    down: frozenset[str] = frozenset()
    drained: frozenset[str] = frozenset()
    cut: frozenset[int] = frozenset()
    """The numbers of the failed cables."""
    is_weighted: bool = False

    @classmethod
    def of(cls, topology: Topology) -> "FailureState":
        specs, fabric = {n: s.spec for n, s in topology.switches.items()}, topology.fabric.spec
        return cls(
            frozenset(name for name, spec in specs.items() if not spec.forwards),
            frozenset(name for name, spec in specs.items() if spec.state == "Maintenance"),
            is_weighted=fabric.balancing.weighted_ecmp and fabric.underlay == "External",
        )


@dataclass(frozen=True)
class NextHops:
    """Every box's next hops to one `NodeSet`, whose members differ only in the last hop."""

    links: Ints
    """Sorted by tail, and then by head. The members of a port channel are adjacent."""
    shares: Floats
    """By link, its share of what its tail sends to a destination."""
    starts: Ints
    """By next hop, the index of its first link. A last item closes the last hop."""
    first: Ints
    """By box, like the next three fields: the index of its first next hop."""
    fan: Ints
    """The number of next hops, or zero if the box has no route."""
    is_last: Flags
    meters: Floats
    """The length of the box's longest path, counting only links between sites."""
    steps: tuple[Ints, Ints, Floats]
    """Hops between node sets, as source, destination and share. Last hops are left out."""

    @property
    def has_channels(self) -> bool:
        """Whether any next hop is a port channel with several working members."""
        return len(self.starts) <= len(self.links)


class Forwarding:
    def __init__(self, wiring: Wiring, state: FailureState) -> None:
        self.wiring, self.state = wiring, state
        self.is_up = ~self._touching(state.down) & (wiring.gbps > 0)
        self.is_up[[2 * cable + way for cable in state.cut for way in (0, 1)]] = False
        routed = np.flatnonzero(self._undrained(self.is_up & (wiring.tail != wiring.head)))
        # A port channel is one next hop, for as long as any of its members is up.
        hops = np.where(wiring.channel[routed] < 0, len(wiring) + routed, wiring.channel[routed])
        widths = np.bincount(hops)[hops]
        order = np.lexsort((hops, widths, wiring.head[routed], wiring.tail[routed]))
        self._links, self._widths = routed[order], widths[order]
        self._opens_hop = np.diff(hops[order], prepend=-1) != 0
        self.width = np.zeros(len(wiring), np.intp)
        """By routed link, how many working links its next hop has."""
        self.width[routed] = widths
        nodes = self._nodes()
        self._routing = Routing(nodes)
        node_set_of = self._routing.node_set_of
        self._numbers = {each: number for number, each in enumerate(self._routing.node_sets)}
        self.node_sets = np.array([self._numbers[node_set_of[n]] for n in nodes], np.intp)
        self._sizes = np.bincount(self.node_sets)
        ranks = {node: n for node_set in self._numbers for n, node in enumerate(node_set.members)}
        self.rank = np.array([ranks[node] for node in nodes], np.intp)
        """By box, its index within its node set."""
        self._tails, self._heads = wiring.tail[self._links], wiring.head[self._links]
        self._pairs = self.node_sets[self._tails] * len(self._sizes) + self.node_sets[self._heads]
        self._tables: dict[int, NextHops] = {}

    def _touching(self, switches: frozenset[str]) -> Flags:
        wiring = self.wiring
        leaving = np.isin(wiring.switch, [wiring.switch_numbers[name] for name in switches])
        return leaving | leaving[wiring.back]

    def _is_drained(self, switches: list[str]) -> bool:
        return all(name in self.state.drained or name in self.state.down for name in switches)

    def _undrained(self, usable: Flags) -> Flags:
        """Removes a drained ASIC's links, unless they are a box's only uplinks."""
        wiring = self.wiring
        in_use = (box.switches for box in wiring.boxes if not self._is_drained(box.switches))
        drained = self._touching(self.state.drained & {name for box in in_use for name in box})
        is_rising = wiring.tier[wiring.tail] <= wiring.tier[wiring.head]
        is_spare = np.isin(wiring.tail, wiring.tail[usable & is_rising & ~drained]) | ~is_rising
        return usable & ~(drained & is_spare & is_spare[wiring.back])

    def _nodes(self) -> list[Node]:
        wiring, nodes = self.wiring, []
        for box in wiring.boxes:
            policy = Policy(transit="LastResort" if self._is_drained(box.switches) else "Full")
            nodes.append(Node(box.name, box.spec.role, box.spec.plane, box.spec.asn, policy))
        links, widths = self._links[self._opens_hop], self._widths[self._opens_hop].tolist()
        pairs = wiring.tail[links] * len(nodes) + wiring.head[links]
        found = np.unique(pairs, return_index=True, return_counts=True)
        for pair, start, count in zip(*(column.tolist() for column in found), strict=True):
            bundle = _bundle(*widths[start : start + count])
            nodes[pair // len(nodes)].links[nodes[pair % len(nodes)]] = bundle
        forget_internal_as(nodes)
        return nodes

    def by_table(self, targets: Ints) -> Iterator[tuple[NextHops, Ints]]:
        """Yields the table for each node set in `targets`, with the indices that it serves."""
        sets = self.node_sets[targets]
        for target in np.flatnonzero(np.bincount(sets)).tolist():
            if target not in self._tables:
                if len(self._tables) * len(self._links) > _MOST_CACHED_LINKS:
                    self._tables.popitem()
                routes = self._routing.toward(self._routing.node_sets[target])
                self._tables[target] = self._table(routes)
            yield self._tables[target], np.flatnonzero(sets == target)

    def _table(self, routes: Routes) -> NextHops:
        numbers, count, boxes = self._numbers, len(self._sizes), len(self.node_sets)
        is_hop = np.zeros((count, count), bool)
        for node_set, hops in routes.next_hops.items():
            is_hop[numbers[node_set], [numbers[hop] for hop in hops]] = True
        chosen = np.flatnonzero(is_hop.ravel()[self._pairs])
        links, tails, heads = self._links[chosen], self._tails[chosen], self._heads[chosen]
        is_last = is_hop[self.node_sets, numbers[routes.target]]
        starts, widths = np.flatnonzero(self._opens_hop[chosen]), self._widths[chosen]
        listed, copies = np.bincount(tails[starts], minlength=boxes), len(routes.target.members)
        fan = np.where(is_last, listed // copies, listed)
        shares = 1 / (fan[tails] * widths)
        if self.state.is_weighted:  # A next hop advertises only its own path count.
            weights = np.where(is_last[tails], 1, fan[heads]) / widths
            shares = np.where(is_last[tails], shares, weights / np.bincount(tails, weights)[tails])
        typical = ~is_last[tails] & (self.rank[tails] == 0)
        pairs, step = np.unique(self._pairs[chosen[typical]], return_inverse=True)
        steps = pairs // count, pairs % count, sums(step, shares[typical], len(pairs))
        meters, first = self._farthest(links, is_last), np.cumsum(listed) - listed
        return NextHops(
            links, shares, np.r_[starts, len(links)], first, fan, is_last, meters, steps
        )

    def _farthest(self, links: Ints, is_last: Flags) -> Floats:
        wiring = self.wiring
        tails, heads, lengths = wiring.tail[links], wiring.head[links], wiring.meters[links]
        meters = np.zeros(len(is_last))
        while lengths.any():
            before = meters.copy()
            np.maximum.at(meters, tails, lengths + np.where(is_last[tails], 0, before[heads]))
            if (meters == before).all():
                break
        return meters

    def ways(self, sources: Ints, targets: Ints) -> Floats:
        """Returns each path's metres between sites, or infinity if there is no route."""
        meters = np.zeros(len(sources))
        for table, at in self.by_table(targets):
            meters[at] = np.where(table.fan > 0, table.meters, np.inf)[sources[at]]
        return meters

    def spread(self, sources: Ints, targets: Ints, volumes: Floats) -> Floats:
        """Returns each link's load under an exact split, which is also the mean over all hashes.

        A switch splits traffic over its own next hops, regardless of the links beyond them.
        """
        wiring, load = self.wiring, np.zeros(len(self.wiring))
        for table, at in self.by_table(targets):
            # A column for each destination, and one of zeros for the set's other members.
            wanted, columns = np.unique(targets[at], return_inverse=True)
            column_of = np.full(len(self.node_sets), len(wanted))
            column_of[wanted], width = np.arange(len(wanted)), len(wanted) + 1
            held = _grid(sources[at], columns, volumes[at], (len(self.node_sets), width))
            source_sets = self.node_sets[sources[at]]
            own = _grid(source_sets, columns, volumes[at], (len(self._sizes), width))
            held += (_passing(table, own) / self._sizes[:, None])[self.node_sets]
            totals = held.sum(axis=1)
            busy = np.flatnonzero(totals[wiring.tail[table.links]])
            links = table.links[busy]
            tails, heads = wiring.tail[links], wiring.head[links]
            sent = np.where(table.is_last[tails], held[tails, column_of[heads]], totals[tails])
            load[links] += sent * table.shares[busy]
        return load


def _passing(table: NextHops, moving: Floats) -> Floats:
    """Returns the transit traffic that reaches each node set, by destination."""
    starts, ends, shares = table.steps
    passing, columns = np.zeros_like(moving), np.arange(moving.shape[1])
    while (taken := moving.sum(axis=1)[starts] > 0).any():
        moved = moving[starts[taken]] * shares[taken, None]
        moving = _grid(ends[taken, None], columns, moved, moving.shape)
        passing += moving
    return passing


def sums(indices: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(indices.ravel(), values.ravel(), size).astype(float, copy=False)


def _grid(rows: Ints, columns: Ints, values: Floats, shape: tuple[int, ...]) -> Floats:
    return sums(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape)


@cache
def _bundle(*widths: int) -> Bundle:
    """Gives each next hop's width as its speed. Routing only compares those, to group boxes."""
    return Bundle(widths, frozenset())
