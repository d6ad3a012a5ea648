"""Brings a Slurm cluster's intents in line with `squeue`, whichever hooks have run."""

import logging
from dataclasses import dataclass, replace

from railwright.common.grouping import multimap
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json
from railwright.k8s.transport import KubeError
from railwright.slurm import controller
from railwright.slurm.intents import Intents, claims_all, of_run, prolog_of
from railwright.slurm.jobs import Job, Unclaimable, nodes_in
from railwright.slurm.releases import release_nodes
from railwright.slurm.task_files import TaskFiles
from railwright.slurm.verdicts import nccl_of, off_fabric_problems, why_held

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reconciler:
    client: KubeClient
    files: TaskFiles
    fabrics: list[str]
    off_fabric: str

    async def run(self) -> list[str]:
        """Makes one pass, and returns its problems, such as a running job that it cannot serve."""
        config = await controller.config()
        intents = Intents(self.client, config.cluster, self.fabrics, self.off_fabric)
        with_files, found = self.files.jobs(), await intents.read()
        jobs = await controller.jobs()
        await release_nodes(intents, found, jobs)
        if jobs:  # An empty answer must not stop the running jobs' next tasks.
            for ended in with_files - {job.id for job in jobs.values() if job.nodes}:
                self.files.remove(ended)
        fabrics, namespaces = await intents.fabrics(), await intents.namespaces()
        by_job = multimap((intent["spec"]["slurm"]["job"], intent) for intent in found)
        off_fabric = nodes_in(self.off_fabric)
        problems = off_fabric_problems(found, off_fabric)
        for job in (job for job in jobs.values() if job.has_started):
            job = replace(job, nodes=job.nodes - off_fabric)
            own, may_start = of_run(by_job.get(job.id, ()), job), not job.nodes
            try:
                if job.nodes:
                    config.require_checked_accounts()
                    is_claimed = await _claim(intents, job, own, [*fabrics], namespaces)
                    may_start = is_claimed and not why_held(job, own, fabrics)
            except Unclaimable as error:
                problems.append(f"Job {job.id}: {error}")
                may_start = not any(fabrics.values())
            except KubeError as error:
                if error.transient:
                    raise
                problems += [] if error.is_race else [f"Job {job.id}: {error}"]
            if may_start and job.id not in with_files:
                self.files.write(job.id, nccl_of(own))
        return problems


async def _claim(
    intents: Intents,
    job: Job,
    own: dict[str, Json],
    fabrics: list[str],
    namespaces: dict[str, list[str]],
) -> bool:
    """Claims for a job that has grown, or that no prolog saw through. True means none was due."""
    is_claimed = True
    for fabric in fabrics:
        if fabric not in own:
            await intents.create(job, fabric, namespaces)
        elif claims_all(own[fabric], job) and not prolog_of(own[fabric]):
            continue
        elif not await intents.renew(own[fabric], job):
            return False
        log.info("Job %d on Fabric %s: claimed its nodes, since it is running", job.id, fabric)
        is_claimed = False
    return is_claimed
