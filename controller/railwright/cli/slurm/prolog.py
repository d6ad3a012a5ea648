"""`slurm prolog`: holds a job until it is isolated."""

import asyncio
import logging
import os
from contextlib import suppress
from dataclasses import replace

from railwright.cli.shared.running import log_to_stderr
from railwright.cli.slurm import PrologCommand
from railwright.common.errors import UserError
from railwright.k8s.client import KubeClient
from railwright.slurm import controller
from railwright.slurm.intents import Intents
from railwright.slurm.jobs import Job, nodes_in, variable
from railwright.slurm.prolog import Prolog

log = logging.getLogger(__name__)

_COMMENT_SECONDS = 5
_LONGEST_COMMENT = 700


async def run(command: PrologCommand) -> bool:
    log_to_stderr(logging.INFO)
    job, cluster = Job.from_environment(os.environ), variable(os.environ, "SLURM_CLUSTER_NAME")
    try:
        command.files.remove(job.id)
        job, settings = replace(job, nodes=job.nodes - nodes_in(command.off_fabric)), []
        if job.nodes:
            async with KubeClient.connect(command.kubeconfig) as client:
                intents = Intents(client, cluster, command.fabric or (), command.off_fabric)
                settings = await Prolog(intents, job).run(command.timeout)
        command.files.write(job.id, settings)
    except (UserError, OSError) as error:
        log.error("Job %d does not start: %s", job.id, error)
        comment = f"railwright held run {job.restarts}: {error}"[:_LONGEST_COMMENT]
        with suppress(UserError, TimeoutError):
            await asyncio.wait_for(controller.comment_on(job.id, comment), _COMMENT_SECONDS)
        return False
    log.info("Job %d may start", job.id)
    return True
