"""`host agent`: runs the host agent."""

import logging

from railwright.agents.host_agent import Agent
from railwright.agents.host_nics import Machine
from railwright.cli.host import AgentCommand
from railwright.cli.shared.running import log_to_stderr
from railwright.k8s.client import KubeClient


async def run(command: AgentCommand) -> bool:
    log_to_stderr(logging.INFO)
    async with KubeClient.connect(command.kubeconfig, command.context) as client:
        machine = Machine(command.node, command.root)
        await Agent(client, machine, command.namespace, command.ready_file).run(command.interval)
