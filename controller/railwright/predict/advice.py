"""Suggests changes that would speed a job up, by running the model again with each one made."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from railwright.api.profile import LoadBalancing
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.hosts.distance import buffers_of, farthest
from railwright.predict.bottlenecks import contested_link, thin_tiers
from railwright.predict.fabric_load import FabricLoad
from railwright.predict.forwarding import FailureState
from railwright.predict.jobs import Member, ModelJob, declares, members_of, modes_under, most_nics
from railwright.predict.results import Advice
from railwright.predict.scenario import Scenario, Simulation, harmonic_mean
from railwright.predict.traffic import Unreachable
from railwright.predict.wiring import TierPairs

_MIN_GAIN = 0.02
"""The smallest gain that is worth reporting, or worth preferring a harder change for."""
_QUEUE_PAIRS = (16, 32)
_MOST_REROUTED, _MOST_REMOVED = 8, 3
"""Limits on the neighbouring jobs that a trial reroutes or removes."""
_TIER_NAMES = "leaves", "spines", "super-spines", "borders"


class _Change(NamedTuple):
    kind: str
    words: str
    scenario: Scenario
    job: ModelJob
    names: tuple[str, ...] = ()


@dataclass
class Adviser:
    fabric: FabricLoad
    scenario: Scenario
    job: ModelJob
    run: Simulation | None
    """None if some of the job's ranks are unreachable."""
    ideal: float

    def changes(self) -> tuple[Advice, ...]:
        """Returns the changes that gain more than noise, best first. Near ties go to the easier."""
        rate, error = (self.run.rate, self.run.error) if self.run else (0, 0)
        if rate * (1 + _MIN_GAIN) >= self.ideal:
            return ()
        left = []
        for kind, words, scenario, job, names in self._candidates():
            with suppress(Unreachable):
                run = scenario.run(job)
                if run.rate > rate * (1 + max(_MIN_GAIN, 3 * math.hypot(error, run.error))):
                    left.append(Advice(kind, words, run.rate / 8, run.rate / self.ideal, names))
        ranked = []
        while left:
            best = max(advice.share for advice in left)
            ranked.append(next(advice for advice in left if advice.share * (1 + _MIN_GAIN) >= best))
            left.remove(ranked[-1])
        return tuple(ranked)

    def _candidates(self) -> Iterator[_Change]:
        """Yields the possible changes, easiest first."""
        if self.run and self.run.traffic.is_hashed:
            yield from self._settings(self.run)
            yield from self._placements()
            if not self.scenario.assumptions.nic_spraying:
                yield from self._spraying()
        yield from self._routing()
        if self.run:
            yield from self._contention(self.run)
            yield from self._uplinks(self.run)

    @cached_property
    def _neighbours(self) -> list[ModelJob]:
        return [job for job, _ in self.fabric.beside(self.job, self.run)] if self.run else []

    def _rerouted(self, state: FailureState, doubled: TierPairs | None = None) -> Scenario:
        moved = ((job, job) for job in self._neighbours[:_MOST_REROUTED])
        return self.scenario.changed(moved, self.fabric.forwarding(state, doubled))

    def _settings(self, run: Simulation) -> Iterator[_Change]:
        scenario, job = self.scenario, self.job
        if run.window < run.ceiling and (distance := farthest([scenario.wiring.topology])):
            nics = most_nics(scenario.wiring, job.members)
            sized = replace(job, buffers=buffers_of(distance.settings, nics))
            if sized != job:
                yield _Change("Window", "set spansSites in its profile", scenario, sized)
        if scenario.assumptions.nic_spraying:
            return
        if not job.hashes_queue_pairs:
            words = "add L4_SRC_PORT to balancing.hashFields, so that queue pairs are told apart"
            yield _Change("HashFields", words, scenario, replace(job, hashes_queue_pairs=True))
        elif more := next((count for count in _QUEUE_PAIRS if count > job.queue_pairs), None):
            words = f"raise nic.queuePairs in its profile from {job.queue_pairs} to {more}"
            yield _Change("QueuePairs", words, scenario, replace(job, queue_pairs=more))

    def _placements(self) -> Iterator[_Change]:
        fabric, job, locations = self.fabric, self.job, self.fabric.locations
        members = {member.node: member for member in job.members}
        order = locations.in_order(members)
        if job.collective != "AllToAll" and order != [*members]:
            ranked = replace(job, members=tuple(members[node] for node in order))
            words = "number its ranks so that nodes on the same leaves are adjacent"
            yield _Change("RankOrder", words, self.scenario, ranked, tuple(order))
        others = {key: claim for key, claim in fabric.claims.items() if key != job.key}
        free = locations.in_order({*locations.free(others, fabric.claims[job.key].owner), *members})
        nodes = locations.packed(free, len(members))
        if locations.scatter(nodes) < locations.scatter(members):
            moved = [self._like(old, node) for old, node in zip(job.members, nodes, strict=True)]
            if all(moved):
                packed = fabric.placed(replace(job, members=tuple(filter(None, moved))))
                words = "pack it onto free nodes that are closer together"
                yield _Change("Packing", words, self.scenario, packed, tuple(nodes))

    def _like(self, member: Member, node: str) -> Member | None:
        """Returns a member on the same rails of `node`, or None if the node lacks them."""
        wiring = self.scenario.wiring
        (whole,) = members_of(wiring, wiring.topology.nodes[node], self.scenario.assumptions)
        lanes = {wiring.lanes[cable] for cable in member.cables}
        cables = tuple(cable for cable in whole.cables if wiring.lanes[cable] in lanes)
        is_alike = len(cables) == len(member.cables)
        return whole._replace(gpus=member.gpus, cables=cables) if is_alike else None

    def _spraying(self) -> Iterator[_Change]:
        """Tries the modes that the leaves' image supports. Upstream SONiC has neither."""
        wiring, job = self.scenario.wiring, self.job
        leaves = np.unique(wiring.leaves(job.cables)).tolist()
        names = [wiring.boxes[leaf].switches[0] for leaf in leaves]
        for mode in ("Packet", "Flowlet"):
            if all(declares(wiring.topology, name, mode) for name in names):
                own: dict[int, LoadBalancing] = dict.fromkeys(leaves, mode)
                if own == job.modes:
                    return
                modes = {**self.fabric.modes, **own}
                scenario = self.scenario.changed(
                    (other, replace(other, modes=modes_under(wiring, other, modes)))
                    for other in self._neighbours[:_MOST_REROUTED]
                )
                words = f"use {mode} balancing on its leaves, in balancing.dialects and its profile"
                yield _Change("Spraying", words, scenario, replace(job, modes=own))

    def _routing(self) -> Iterator[_Change]:
        state, declared = self.scenario.forwarding.state, self.fabric.state
        if not (state.down or state.drained or state.cut):
            return
        if self.run and not state.is_weighted:
            words = "set balancing.weightedEcmp, which needs underlay: External"
            weighted = self._rerouted(state._replace(is_weighted=True))
            yield _Change("WeightedEcmp", words, weighted, self.job)
        if inactive := sorted(declared.down | declared.drained, key=natural):
            back = state._replace(down=state.down - declared.down, drained=frozenset())
            words = f"bring {listed(inactive, 2)} into service"
            yield _Change("Service", words, self._rerouted(back), self.job)

    def _contention(self, run: Simulation) -> Iterator[_Change]:
        if run.rate * (1 + _MIN_GAIN) >= harmonic_mean(run.alone):
            return
        scenario, link = self.scenario, contested_link(run)
        wiring = scenario.wiring
        ends = [wiring.tail[link], wiring.head[link]]
        competing = [
            other
            for other, boxes in self.fabric.beside(self.job, run)
            if (link // 2 in other.cables if wiring.is_end(link) else boxes[ends].all())
        ]
        for other in competing[:_MOST_REMOVED]:
            words = f"run it without a neighbour of {other.ranks:,} GPUs"
            without = scenario.changed([(other, None)])
            yield _Change("Neighbour", words, without, self.job, (other.key,))
        if len(competing) > 1:
            words = f"run it without its {len(competing):,} neighbours on that link"
            alone = scenario.changed((other, None) for other in competing)
            yield _Change("Neighbour", words, alone, self.job, tuple(o.key for o in competing))
        if scenario.storage:
            words = "keep storage traffic off its links"
            yield _Change("Storage", words, replace(scenario, storage={}), self.job)

    def _uplinks(self, run: Simulation) -> Iterator[_Change]:
        if len(run.links) and (tiers := thin_tiers(self.scenario.wiring, run)):
            names = (dict.fromkeys(_TIER_NAMES[tier] for tier in pair) for pair in sorted(tiers))
            words = "double the links between " + ", and between ".join(map(" and ".join, names))
            scenario = self._rerouted(self.scenario.forwarding.state, tiers)
            yield _Change("Uplinks", words, scenario, self.job)
