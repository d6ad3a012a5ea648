"""The jobs on a fabric and their total load, updated incrementally as they start and end."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from railwright.predict.forwarding import FailureState, Forwarding
from railwright.predict.jobs import ModelJob, Modes, job_of, modes_of, modes_under
from railwright.predict.packing import NodeLocations
from railwright.predict.results import Assumptions, Trial
from railwright.predict.scenario import Scenario, Simulation
from railwright.predict.sharing import BackgroundLoad
from railwright.predict.storage import storage_rates
from railwright.predict.wiring import Flags, Ints, TierPairs, Wiring
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

_MOST_STATES = 4
_NONE = np.zeros(0, np.intp)


class FabricLoad:
    def __init__(self, topology: Topology, assumptions: Assumptions) -> None:
        self.wiring, self.state = Wiring(topology), FailureState.of(topology)
        self.locations = NodeLocations(self.wiring)
        self.claims: Mapping[str, Claim] = {}
        self.modes: Modes = {}
        self.forwarding = lru_cache(_MOST_STATES)(self._forwarding)
        """Returns the forwarding for a state, optionally with some tiers' links doubled."""
        self._jobs: dict[str, tuple[Claim, ModelJob]] = {}
        self._present: dict[str, tuple[ModelJob, Flags]] = {}
        """The jobs in the background load, with the boxes that their traffic crosses."""
        forwarding, storage = self._forwarding(self.state), storage_rates(self.wiring, assumptions)
        background = BackgroundLoad(len(self.wiring))
        self._scenario = Scenario(forwarding, assumptions, background, storage, busy=_NONE)

    def _forwarding(self, state: FailureState, doubled: TierPairs | None = None) -> Forwarding:
        return Forwarding(self.wiring.doubled(doubled) if doubled else self.wiring, state)

    def around(
        self, claims: Mapping[str, Claim], key: str, trial: Trial
    ) -> tuple[Scenario, ModelJob]:
        """Makes every job except `key` the background load, recomputing only what changed."""
        self.claims, scenario = claims, self._scenario
        running = {name: c for name, c in claims.items() if name == key or not c.standing}
        self.modes = modes_of(self.wiring, running)
        self._jobs = {name: (claim, self._job(name, claim)) for name, claim in running.items()}
        wanted = {name: job for name, (_, job) in self._jobs.items() if name != key and job.ranks}
        for name in [name for name, (job, _) in self._present.items() if job != wanted.get(name)]:
            if offer := scenario.offer(self._present[name][0]):
                scenario.background.add(offer, -1)
            del self._present[name]
        for name in sorted(wanted.keys() - self._present.keys()):
            if offer := scenario.offer(wanted[name]):
                scenario.background.add(offer)
            self._present[name] = wanted[name], self.boxes_on(offer.links if offer else _NONE)
        job = self._jobs[key][1]
        if trial != Trial():
            job = self.placed(job_of(self.wiring, key, claims[key], trial, scenario.assumptions))
        busy = np.concatenate([_NONE, *(other.cables for other in wanted.values())])
        return replace(scenario, busy=busy), job

    def _job(self, key: str, claim: Claim) -> ModelJob:
        known = self._jobs.get(key)
        if known and known[0] == claim:
            return self.placed(known[1])
        return self.placed(job_of(self.wiring, key, claim, Trial(), self._scenario.assumptions))

    def placed(self, job: ModelJob) -> ModelJob:
        modes = modes_under(self.wiring, job, self.modes)
        return job if modes == job.modes else replace(job, modes=modes)

    def boxes_on(self, links: Ints) -> Flags:
        wiring, boxes = self.wiring, np.zeros(len(self.wiring.boxes), bool)
        inner = links[wiring.tail[links] != wiring.head[links]]
        boxes[wiring.tail[inner]] = boxes[wiring.head[inner]] = True
        return boxes

    def beside(self, job: ModelJob, run: Simulation) -> list[tuple[ModelJob, Flags]]:
        """Returns the jobs that may share a link with `job`, largest first, with their boxes."""
        own, is_own = self.boxes_on(run.links), np.zeros(len(self.wiring.end_of), bool)
        is_own[job.cables] = True
        found = [
            (other, boxes)
            for other, boxes in self._present.values()
            if is_own[other.cables].any() or self.wiring.adjacent[own & boxes][:, own & boxes].any()
        ]
        return sorted(found, key=lambda pair: (-pair[0].ranks, pair[0].key))

    def passing(self, boxes: list[int]) -> list[ModelJob]:
        return [job for job, passed in self._present.values() if passed[boxes].any()]
