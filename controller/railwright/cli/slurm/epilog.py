"""`slurm epilog`: releases an ended job's nodes."""

import logging
import os

from railwright.cli.shared.running import log_to_stderr
from railwright.cli.slurm import EpilogCommand
from railwright.common.errors import UserError
from railwright.k8s.client import KubeClient
from railwright.slurm.epilog import epilog
from railwright.slurm.intents import Intents
from railwright.slurm.jobs import job_id_in, nodes_in, variable

log = logging.getLogger(__name__)


async def run(command: EpilogCommand) -> bool:
    log_to_stderr(logging.INFO)
    job, cluster = job_id_in(os.environ), variable(os.environ, "SLURM_CLUSTER_NAME")
    try:
        command.files.remove(job)
        if nodes_in(variable(os.environ, "SLURM_JOB_NODELIST")) - nodes_in(command.off_fabric):
            async with KubeClient.connect(command.kubeconfig) as client:
                await epilog(Intents(client, cluster), job, command.timeout)
    except (UserError, OSError) as error:
        log.error("Job %d is not released: %s", job, error)
        return False
    return True
