"""Releases an ended job's nodes, each as soon as its processes have gone."""

import asyncio

from railwright.common.errors import UserError
from railwright.common.hostlists import compress
from railwright.k8s.transport import KubeError
from railwright.slurm import controller
from railwright.slurm.controller import SlurmError
from railwright.slurm.intents import Intents
from railwright.slurm.releases import release_nodes

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 3.0


async def epilog(intents: Intents, job: int, seconds: float) -> None:
    """It takes every run of the job, since after a requeue Slurm gives it the next run's count."""
    why, pause = "Kubernetes or Slurm has not answered", 0.0
    try:
        async with asyncio.timeout(seconds):
            while True:
                try:
                    found = await intents.read(job)
                    members = (member for intent in found for member in intent["spec"]["members"])
                    if not (held := {m["node"] for m in members if "quarantine" not in m}):
                        return
                    why = f"Slurm may still have its processes on {compress(held)}"
                    await release_nodes(intents, found, await controller.jobs(job))
                except (KubeError, SlurmError) as error:
                    if isinstance(error, KubeError) and not error.transient:
                        raise
                    why = str(error)
                pause = min(max(2 * pause, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
                await asyncio.sleep(pause)
    except TimeoutError:
        raise UserError(f"It is left to `slurm reconcile` after {seconds:,} s. {why}") from None
