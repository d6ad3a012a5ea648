"""Reads a fabric's switches for a command."""

import asyncio
import os
from collections.abc import Callable

from railwright.api.faults import UserError
from railwright.app.inputs import Inputs
from railwright.fabric.identity import check_identity
from railwright.fabric.topology import Target, Topology
from railwright.plan.model import Observed
from railwright.rollout.connections import Connections
from railwright.rollout.rollout import CONCURRENT_READS
from railwright.sonic.credentials import Credentials


def connections_to(topology: Topology, inputs: Inputs) -> Connections:
    """Logs in with the Fabric's Secret if the input has it, and else by the environment."""
    named = topology.fabric.spec.credentials
    secret = inputs.others.get(named.secret_ref.ref) if named else None
    login = Credentials.from_secret(secret) if secret else Credentials.from_environment(os.environ)

    async def credentials() -> Credentials:
        return login

    return Connections(credentials)


async def read_switches(
    topology: Topology, inputs: Inputs, on_read: Callable[[], None] = lambda: None
) -> dict[Target, Observed]:
    """All or nothing: with no record of what an unread switch holds, nothing can be proved."""
    connections = connections_to(topology, inputs)
    found, problems = {}, {}
    limit = asyncio.Semaphore(CONCURRENT_READS)

    async def read(target: Target) -> None:
        async with limit:
            try:
                client = await connections.to(
                    target, topology.switches[target.switch].spec.management
                )
                found[target] = Observed(await client.read_config(), await client.read_acl_status())
                check_identity(topology, target.switch, found[target].config)
            except UserError as error:
                problems[target] = f"{target}: {error}"
            finally:
                await connections.drop(target)
        on_read()

    await asyncio.gather(*map(read, topology.targets))
    if problems:
        remedy = "Every switch must be read. Set `state: Fenced` on one that does not forward."
        raise UserError("\n".join([*(problems[target] for target in sorted(problems)), remedy]))
    return {target: found[target] for target in topology.targets}
