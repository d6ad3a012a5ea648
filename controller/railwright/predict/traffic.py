"""Computes what a collective sends between leaves, per Gb/s of its bus bandwidth."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from railwright.predict.bonds import Bond, spread_over_members
from railwright.predict.forwarding import sums
from railwright.predict.jobs import ModelJob
from railwright.predict.results import Assumptions
from railwright.predict.wiring import Flags, Floats, Ints, Lane, Wiring

_USUAL_SCALE_UP_GBPS, _SCALE_UP_OVER_NICS = 3600, 9 / 8
"""An H100 has 3,600 Gb/s of NVLink each way, in a node with eight NICs of 400G."""


class Demands(NamedTuple):
    """A table in columns. Each row is a set of equal flows from one box to another."""

    sources: Ints
    targets: Ints
    volumes: Floats
    flows: Floats
    """The number of flows that a hash can distinguish."""
    windows: Floats
    """The bytes that the whole job may have in flight, if all its flows were like these."""

    @classmethod
    def joined(cls, parts: list["Demands"]) -> "Demands":
        """Concatenates tables, leaving out traffic that stays inside a box."""
        empty = cls(*np.zeros((2, 0), np.intp), *np.zeros((3, 0)))
        whole = cls(*map(np.concatenate, zip(empty, *parts, strict=True)))
        return cls(*(column[whole.sources != whole.targets] for column in whole))


@dataclass(frozen=True)
class JobTraffic:
    demands: Demands
    ends: Floats
    """The load on each link to or from a NIC."""
    bonds: list[Bond]
    inside: float
    """The highest bus bandwidth that its scale-up links allow."""
    ranks: int
    domains: int
    """Both count one collective. On a scale-up fabric, each domain runs its own."""

    @property
    def is_hashed(self) -> bool:
        return bool(len(self.demands.sources) or self.bonds)


class _Ends(NamedTuple):
    """By link to or from a NIC, its load and the number of flows that a hash can distinguish."""

    loads: Floats
    flows: Floats


class Unreachable(Exception):
    """Some ranks cannot reach each other. The message says which."""


class _Unit(NamedTuple):
    """GPUs that reach each other without this fabric, and so can use each other's NICs."""

    name: str
    gpus: int
    cables: list[int]
    """A working cable for each NIC."""


def traffic_of(wiring: Wiring, job: ModelJob, is_up: Flags, assumptions: Assumptions) -> JobTraffic:
    groups = _groups(wiring, job, is_up)
    ends, parts = _Ends(*np.zeros((2, len(wiring)))), list[Demands]()
    for units in (units for units in groups if len(units) > 1):
        if alone := next((unit for unit in units if not unit.cables), None):
            raise Unreachable(f"{alone.name} has no port left")
        if job.collective == "AllToAll":
            parts += _all_to_all(wiring, job, units, ends, pxn=assumptions.pxn)
        else:
            parts.append(_ring(wiring, job, units, ends))
    units = max(groups, key=len)
    ranks, largest = sum(unit.gpus for unit in units), max(unit.gpus for unit in units)
    inside = _scale_up_gbps(wiring, job, assumptions) if largest > 1 else np.inf
    if job.collective == "AllToAll" and not assumptions.pxn and largest > 1:
        inside *= (ranks - 1) / (largest - 1)
    bonds = spread_over_members(wiring, is_up, *ends)
    return JobTraffic(Demands.joined(parts), ends.loads, bonds, inside, ranks, len(units))


def _scale_up_gbps(wiring: Wiring, job: ModelJob, assumptions: Assumptions) -> float:
    nics = float(wiring.gbps[2 * job.cables].sum()) / len(job.members)
    return assumptions.scale_up_gbps or max(_USUAL_SCALE_UP_GBPS, nics * _SCALE_UP_OVER_NICS)


def _groups(wiring: Wiring, job: ModelJob, is_up: Flags) -> list[list[_Unit]]:
    """Returns the units of each collective, in rank order."""
    lost = set(job.cables[~is_up[2 * job.cables]].tolist())
    groups: dict[str, dict[tuple[str, str, int], _Unit]] = defaultdict(dict)
    for node, domain, gpus, cables in job.members:
        if not wiring.topology.is_scale_up:
            key = (domain, "", 0) if domain else ("", node, 0)
            unit = groups[""].get(key) or _Unit(domain or node, 0, [])
            unit.cables.extend(wiring.nics(cable for cable in cables if cable not in lost))
            groups[""][key] = unit._replace(gpus=unit.gpus + gpus)
            continue
        for cable in wiring.nics(sorted(cables, key=lost.__contains__)):
            rail = wiring.lanes[cable].rail
            fresh = _Unit(f"accelerator {rail} of {node}", 1, [])
            unit = groups[domain].setdefault((domain, node, rail), fresh)
            unit.cables.extend({cable} - lost)
    return [[*units.values()] for units in groups.values()]


def _ring(wiring: Wiring, job: ModelJob, units: list[_Unit], ends: _Ends) -> Demands:
    """Models NCCL's rings: one through each NIC, leaving each domain once. They sum to 1."""
    pairs, counts = list[tuple[int, int]](), list[int]()
    for one, other in pairwise([*units, units[0]]):
        if not (found := _paired(wiring, one.cables, other.cables)):
            both = f"{one.name} and {other.name}"
            raise Unreachable(f"{both} have no ports that may reach each other")
        pairs += found
        counts += [len(found)] * len(found)
    (senders, receivers), rings = np.array(pairs, np.intp).T, np.array(counts, float)
    flows = np.full(len(pairs), float(job.flows_per_pair))
    for links in (2 * senders + 1, 2 * receivers):
        ends.loads[links], ends.flows[links] = 1 / rings, flows
    windows = rings * job.buffers.ring_bytes
    return Demands(wiring.leaves(senders), wiring.leaves(receivers), 1 / rings, flows, windows)


def _paired(wiring: Wiring, senders: list[int], receivers: list[int]) -> list[tuple[int, int]]:
    """Pairs cables on the same rail, and then the rest across rails if that is permitted."""
    pairs = []
    for by_rail in (True, False) if _may_cross_rails(wiring) else (True,):
        waiting, left = defaultdict(list), []
        for cable in reversed(receivers):
            waiting[_lane(wiring, cable, by_rail)].append(cable)
        for cable in senders:
            if free := waiting[_lane(wiring, cable, by_rail)]:
                pairs.append((cable, free.pop()))
            else:
                left.append(cable)
        senders, receivers = left, [cable for free in waiting.values() for cable in free]
    return pairs


def _may_cross_rails(wiring: Wiring) -> bool:
    return wiring.topology.fabric.spec.isolation.rails == "Any"


def _lane(wiring: Wiring, cable: int, by_rail: bool) -> Lane:
    return wiring.lanes[cable] if by_rail else Lane(wiring.lanes[cable].plane, 0)


def _all_to_all(
    wiring: Wiring, job: ModelJob, units: list[_Unit], ends: _Ends, *, pxn: bool
) -> Iterator[Demands]:
    """Models each rank sending 1/(n-1) to each other, summed by leaf to avoid listing pairs.

    Within a lane, a port's weight is its unit's GPUs divided by its unit's ports. Two ports
    exchange the product of their weights, so two leaves exchange the product of their sums.
    """
    lanes = _shared_lanes(wiring, units, pxn=pxn)
    gpus = np.array([unit.gpus for unit in units])
    ranks, total = int(gpus.sum()), sum(map(len, lanes))
    for lane in lanes:
        owners, cables = np.array(lane, np.intp).T
        masses, each = (gpus / np.bincount(owners))[owners], len(lane) / total / (ranks - 1)
        for links in (2 * cables, 2 * cables + 1):
            ends.loads[links] = each * masses * (ranks - gpus[owners])
            ends.flows[links] = (len(lane) - np.bincount(owners)[owners]) * job.flows_per_pair
        leaves, places = np.unique(wiring.leaves(cables), return_inverse=True)
        pairs = _products(owners, places, np.ones(len(lane)), len(leaves))
        sources, targets = np.nonzero(pairs)
        volumes = each * _products(owners, places, masses, len(leaves))[sources, targets]
        flows = pairs[sources, targets] * job.flows_per_pair
        windows = np.full(len(flows), float(job.buffers.peer_bytes * (ranks - 1)))
        yield Demands(leaves[sources], leaves[targets], volumes, flows, windows)


def _shared_lanes(wiring: Wiring, units: list[_Unit], *, pxn: bool) -> list[list[tuple[int, int]]]:
    """Returns the lanes that every unit is on, as (unit, cable) pairs. PXN stays on one rail."""

    def shared(by_rail: bool) -> list[list[tuple[int, int]]]:
        lanes = defaultdict(list)
        for number, unit in enumerate(units):
            for cable in unit.cables:
                lanes[_lane(wiring, cable, by_rail)].append((number, cable))
        return [lane for lane in lanes.values() if len(dict(lane)) == len(units)]

    if not _may_cross_rails(wiring):
        lanes = shared(by_rail=True)
        if not pxn and len({wiring.lanes[c].rail for unit in units for c in unit.cables}) > 1:
            why = "without PXN all-to-all crosses rails, which isolation.rails: Same forbids"
            raise Unreachable(why)
    else:
        lanes = shared(by_rail=True) if pxn else []
        usable = Counter(number for lane in lanes for number, _ in lane)
        if min(usable.values(), default=0) < min(len(unit.cables) for unit in units):
            lanes = shared(by_rail=False)
    if not lanes:
        raise Unreachable("its nodes have no plane and rail in common")
    return lanes


def _products(owners: Ints, places: Ints, masses: Floats, size: int) -> Floats:
    """For each pair of places, sums products over ports of different units. Sorted `owners`."""
    counts = np.bincount(owners)
    mates = counts[owners]
    one = np.repeat(np.arange(len(owners)), mates)
    other = (np.cumsum(counts) - counts)[owners[one]] + _places_within(mates)
    inner = sums(places[one] * size + places[other], masses[one] * masses[other], size * size)
    totals = sums(places, masses, size)
    return np.outer(totals, totals) - inner.reshape(size, size)


def _places_within(counts: Ints) -> Ints:
    """Numbers the items within each run: 0, 1, 0, 1, 2 for runs of 2 and 3."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
