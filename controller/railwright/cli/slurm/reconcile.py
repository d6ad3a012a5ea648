"""`slurm reconcile`: makes up for lost epilogs, and follows jobs that shrink or grow."""

import asyncio
import logging

from railwright.cli.shared.running import log_to_stderr
from railwright.cli.slurm import ReconcileCommand
from railwright.common.errors import UserError
from railwright.k8s.client import KubeClient
from railwright.slurm.jobs import nodes_in
from railwright.slurm.reconcile import Reconciler

log = logging.getLogger(__name__)


async def run(command: ReconcileCommand) -> bool:
    log_to_stderr(logging.INFO)
    nodes_in(command.off_fabric)
    known = set[str]()
    async with KubeClient.connect(command.kubeconfig) as client:
        reconciler = Reconciler(client, command.files, command.fabric or [], command.off_fabric)
        while True:
            try:
                problems = await reconciler.run()
            except (UserError, OSError) as error:
                problems = [str(error)]
            for problem in (problem for problem in problems if problem not in known):
                log.error("%s", problem)
            if command.interval is None:
                return not problems
            known = {*problems}
            await asyncio.sleep(command.interval)
