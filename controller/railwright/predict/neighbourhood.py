"""The jobs on a fabric, and their summed load, kept up as they come and go."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from railwright.predict.forwarding import Forwarding, State
from railwright.predict.jobs import Job, Modes, job_of, modes_of, modes_under
from railwright.predict.packing import Floor
from railwright.predict.results import Assumptions, Trial
from railwright.predict.scene import Run, Scene
from railwright.predict.sharing import Crowd
from railwright.predict.storage import storage_rates
from railwright.predict.wiring import Flags, Ints, TierPairs, Wiring
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

_MOST_STATES = 4
_NONE = np.zeros(0, np.intp)


class Neighbourhood:
    def __init__(self, topology: Topology, assumptions: Assumptions) -> None:
        self.wiring, self.state = Wiring(topology), State.of(topology)
        self.floor = Floor(self.wiring)
        self.claims: Mapping[str, Claim] = {}
        self.modes: Modes = {}
        self.forwarding = lru_cache(_MOST_STATES)(self._forwarding)
        """In a state, and with the links between some tiers doubled."""
        self._jobs: dict[str, tuple[Claim, Job]] = {}
        self._present: dict[str, tuple[Job, Flags]] = {}
        """Those in the crowd, with the boxes that their traffic passes."""
        self._scene = Scene(
            self._forwarding(self.state),
            assumptions,
            Crowd(len(self.wiring)),
            storage_rates(self.wiring, assumptions),
            _NONE,
        )

    def _forwarding(self, state: State, doubled: TierPairs | None = None) -> Forwarding:
        return Forwarding(self.wiring.doubled(doubled) if doubled else self.wiring, state)

    def around(self, claims: Mapping[str, Claim], key: str, trial: Trial) -> tuple[Scene, Job]:
        """Makes the crowd that of every job but this one, at the cost of what has changed."""
        self.claims, scene = claims, self._scene
        running = {name: c for name, c in claims.items() if name == key or not c.standing}
        self.modes = modes_of(self.wiring, running)
        self._jobs = {name: (claim, self._job(name, claim)) for name, claim in running.items()}
        wanted = {name: job for name, (_, job) in self._jobs.items() if name != key and job.ranks}
        for name in [name for name, (job, _) in self._present.items() if job != wanted.get(name)]:
            if offer := scene.offer(self._present[name][0]):
                scene.crowd.add(offer, -1)
            del self._present[name]
        for name in sorted(wanted.keys() - self._present.keys()):
            if offer := scene.offer(wanted[name]):
                scene.crowd.add(offer)
            self._present[name] = wanted[name], self.boxes_on(offer.links if offer else _NONE)
        job = self._jobs[key][1]
        if trial != Trial():
            job = self.placed(job_of(self.wiring, key, claims[key], trial, scene.assumptions))
        busy = np.concatenate([_NONE, *(other.cables for other in wanted.values())])
        return replace(scene, busy=busy), job

    def _job(self, key: str, claim: Claim) -> Job:
        known = self._jobs.get(key)
        if known and known[0] == claim:
            return self.placed(known[1])
        return self.placed(job_of(self.wiring, key, claim, Trial(), self._scene.assumptions))

    def placed(self, job: Job) -> Job:
        modes = modes_under(self.wiring, job, self.modes)
        return job if modes == job.modes else replace(job, modes=modes)

    def boxes_on(self, links: Ints) -> Flags:
        wiring, boxes = self.wiring, np.zeros(len(self.wiring.boxes), bool)
        inner = links[wiring.tail[links] != wiring.head[links]]
        boxes[wiring.tail[inner]] = boxes[wiring.head[inner]] = True
        return boxes

    def beside(self, job: Job, run: Run) -> list[tuple[Job, Flags]]:
        """The jobs that may share a link with it, the largest first, and the boxes they pass."""
        own, is_own = self.boxes_on(run.links), np.zeros(len(self.wiring.end_of), bool)
        is_own[job.cables] = True
        found = [
            (other, boxes)
            for other, boxes in self._present.values()
            if is_own[other.cables].any() or self.wiring.adjacent[own & boxes][:, own & boxes].any()
        ]
        return sorted(found, key=lambda pair: (-pair[0].ranks, pair[0].key))

    def passing(self, boxes: list[int]) -> list[Job]:
        return [job for job, passed in self._present.values() if passed[boxes].any()]
