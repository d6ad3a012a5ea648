"""`host index`: maintains the cabling index."""

import logging

from railwright.agents.host_index import Index
from railwright.cli.host import IndexCommand
from railwright.cli.shared.running import log_to_stderr
from railwright.k8s.client import KubeClient


async def run(command: IndexCommand) -> bool:
    log_to_stderr(logging.INFO)
    async with KubeClient.connect(command.kubeconfig, command.context) as client:
        await Index(client, command.namespace).run()
