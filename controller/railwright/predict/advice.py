"""The changes that might help a job. Each is judged by running the model with it made."""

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
from railwright.predict.forwarding import State
from railwright.predict.jobs import Job, Member, declares, members_of, modes_under
from railwright.predict.neighbourhood import Neighbourhood
from railwright.predict.results import Advice
from railwright.predict.scene import Run, Scene, typical
from railwright.predict.traffic import Cut
from railwright.predict.wiring import TierPairs

_WORTH = 0.02
"""The least gain that is worth naming, or worth a harder change."""
_QUEUE_PAIRS = (16, 32)
_MOST_REROUTED, _MOST_REMOVED = 8, 3
"""Of its neighbours. The rest stay as they are."""
_TIER_NAMES = "leaves", "spines", "super-spines", "borders"


class _Change(NamedTuple):
    kind: str
    words: str
    scene: Scene
    job: Job
    names: tuple[str, ...] = ()


@dataclass
class Adviser:
    place: Neighbourhood
    scene: Scene
    job: Job
    run: Run | None
    """None where the job is cut."""
    ideal: float

    def changes(self) -> tuple[Advice, ...]:
        """Those that gain more than chance would. Of two that are close, the easier is first."""
        rate, error = (self.run.rate, self.run.error) if self.run else (0, 0)
        if rate * (1 + _WORTH) >= self.ideal:
            return ()
        left = []
        for kind, words, scene, job, names in self._candidates():
            with suppress(Cut):
                run = scene.run(job)
                if run.rate > rate * (1 + max(_WORTH, 3 * math.hypot(error, run.error))):
                    left.append(Advice(kind, words, run.rate / 8, run.rate / self.ideal, names))
        ranked = []
        while left:
            best = max(advice.share for advice in left)
            ranked.append(next(advice for advice in left if advice.share * (1 + _WORTH) >= best))
            left.remove(ranked[-1])
        return tuple(ranked)

    def _candidates(self) -> Iterator[_Change]:
        """The easiest first."""
        if self.run and len(self.run.traffic.demands.sources):
            yield from self._settings(self.run)
            yield from self._placements()
            if not self.scene.assumptions.nic_spraying:
                yield from self._spraying()
        yield from self._routing()
        if self.run:
            yield from self._company(self.run)
            yield from self._uplinks(self.run)

    @cached_property
    def _neighbours(self) -> list[Job]:
        return [job for job, _ in self.place.beside(self.job, self.run)] if self.run else []

    def _rerouted(self, state: State, doubled: TierPairs | None = None) -> Scene:
        moved = ((job, job) for job in self._neighbours[:_MOST_REROUTED])
        return self.scene.changed(moved, self.place.forwarding(state, doubled))

    def _settings(self, run: Run) -> Iterator[_Change]:
        scene, job = self.scene, self.job
        if run.window < run.ceiling and (distance := farthest([scene.wiring.topology])):
            nics = max(len(member.cables) for member in job.members)
            sized = replace(job, buffers=buffers_of(distance.settings, nics))
            if sized != job:
                yield _Change("Window", "set spansSites in its profile", scene, sized)
        if scene.assumptions.nic_spraying:
            return
        if not job.hashes_queue_pairs:
            words = "add L4_SRC_PORT to balancing.hashFields, so that queue pairs are told apart"
            yield _Change("HashFields", words, scene, replace(job, hashes_queue_pairs=True))
        elif more := next((count for count in _QUEUE_PAIRS if count > job.queue_pairs), None):
            words = f"raise nic.queuePairs in its profile from {job.queue_pairs} to {more}"
            yield _Change("QueuePairs", words, scene, replace(job, queue_pairs=more))

    def _placements(self) -> Iterator[_Change]:
        place, job, floor = self.place, self.job, self.place.floor
        members = {member.node: member for member in job.members}
        order = floor.in_order(members)
        if job.collective != "AllToAll" and order != [*members]:
            ranked = replace(job, members=tuple(members[node] for node in order))
            words = "number its ranks so that nodes on the same leaves are adjacent"
            yield _Change("RankOrder", words, self.scene, ranked, tuple(order))
        others = {key: claim for key, claim in place.claims.items() if key != job.key}
        free = floor.in_order({*floor.free(others, place.claims[job.key].owner), *members})
        nodes = floor.packed(free, len(members))
        if floor.scatter(nodes) < floor.scatter(members):
            moved = [self._like(old, node) for old, node in zip(job.members, nodes, strict=True)]
            if all(moved):
                packed = place.placed(replace(job, members=tuple(filter(None, moved))))
                words = "pack it onto free nodes that are closer together"
                yield _Change("Packing", words, self.scene, packed, tuple(nodes))

    def _like(self, member: Member, node: str) -> Member | None:
        """The same rails of another node, if it has them."""
        wiring = self.scene.wiring
        (whole,) = members_of(wiring, wiring.topology.nodes[node], self.scene.assumptions)
        lanes = {wiring.lanes[cable] for cable in member.cables}
        cables = tuple(cable for cable in whole.cables if wiring.lanes[cable] in lanes)
        is_alike = len(cables) == len(member.cables)
        return whole._replace(gpus=member.gpus, cables=cables) if is_alike else None

    def _spraying(self) -> Iterator[_Change]:
        """Only what the leaves' image has. Upstream SONiC has neither mode."""
        wiring, job = self.scene.wiring, self.job
        leaves = np.unique(wiring.leaves(job.cables)).tolist()
        names = [wiring.boxes[leaf].switches[0] for leaf in leaves]
        for mode in ("Packet", "Flowlet"):
            if all(declares(wiring.topology, name, mode) for name in names):
                own: dict[int, LoadBalancing] = dict.fromkeys(leaves, mode)
                if own == job.modes:
                    return
                modes = {**self.place.modes, **own}
                scene = self.scene.changed(
                    (other, replace(other, modes=modes_under(wiring, other, modes)))
                    for other in self._neighbours[:_MOST_REROUTED]
                )
                words = f"use {mode} balancing on its leaves, in balancing.dialects and its profile"
                yield _Change("Spraying", words, scene, replace(job, modes=own))

    def _routing(self) -> Iterator[_Change]:
        state, declared = self.scene.forwarding.state, self.place.state
        if not (state.down or state.drained or state.cut):
            return
        if self.run and not state.is_weighted:
            words = "set balancing.weightedEcmp, which needs underlay: External"
            weighted = self._rerouted(state._replace(is_weighted=True))
            yield _Change("WeightedEcmp", words, weighted, self.job)
        if resting := sorted(declared.down | declared.drained, key=natural):
            back = state._replace(down=state.down - declared.down, drained=frozenset())
            words = f"bring {listed(resting, 2)} into service"
            yield _Change("Service", words, self._rerouted(back), self.job)

    def _company(self, run: Run) -> Iterator[_Change]:
        if run.rate * (1 + _WORTH) >= typical(run.alone):
            return
        scene, link = self.scene, contested_link(run)
        wiring = scene.wiring
        ends = [wiring.tail[link], wiring.head[link]]
        rivals = [
            other
            for other, boxes in self.place.beside(self.job, run)
            if (link // 2 in other.cables if wiring.is_end(link) else boxes[ends].all())
        ]
        for other in rivals[:_MOST_REMOVED]:
            words = f"run it without a neighbour of {other.ranks:,} GPUs"
            yield _Change(
                "Neighbour", words, scene.changed([(other, None)]), self.job, (other.key,)
            )
        if len(rivals) > 1:
            words = f"run it without its {len(rivals):,} neighbours on that link"
            alone = scene.changed((other, None) for other in rivals)
            yield _Change("Neighbour", words, alone, self.job, tuple(o.key for o in rivals))
        if scene.storage:
            words = "keep storage traffic off its links"
            yield _Change("Storage", words, replace(scene, storage={}), self.job)

    def _uplinks(self, run: Run) -> Iterator[_Change]:
        if len(run.links) and (tiers := thin_tiers(self.scene.wiring, run)):
            names = (dict.fromkeys(_TIER_NAMES[tier] for tier in pair) for pair in sorted(tiers))
            words = "double the links between " + ", and between ".join(map(" and ".join, names))
            scene = self._rerouted(self.scene.forwarding.state, tiers)
            yield _Change("Uplinks", words, scene, self.job)
