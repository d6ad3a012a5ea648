"""Reads a fabric's switches once, for a command."""

import asyncio
import os
from collections.abc import Callable, Collection

from railwright.common.errors import UserError
from railwright.executor.connections import Connections
from railwright.executor.fan_out import CONCURRENT_READS, map_bounded
from railwright.executor.reading import read_switch
from railwright.planner.model import Observed
from railwright.sonic.credentials import Credentials
from railwright.topology.identity import check_identity
from railwright.topology.inputs import Inputs
from railwright.topology.neighbours import neighbours_of
from railwright.topology.topology import Topology

_VARIABLES = (
    "RAILWRIGHT_CA_FILE with RAILWRIGHT_CERT_FILE and RAILWRIGHT_KEY_FILE, or with "
    "RAILWRIGHT_USERNAME and RAILWRIGHT_PASSWORD; for SSH, also RAILWRIGHT_KNOWN_HOSTS_FILE"
)


def credentials_of(topology: Topology, inputs: Inputs) -> Credentials:
    """Returns the Fabric's Secret's credentials if it is in the input, else the environment's."""
    named = topology.fabric.spec.credentials
    ref = named.secret_ref.ref if named else None
    if ref and (secret := inputs.others.get(ref)):
        return Credentials.from_secret(secret)
    login = Credentials.from_environment(os.environ)
    if ref and ref in inputs.unread_secrets and login == Credentials():
        raise UserError(
            f"{ref}, the credentials of Fabric {topology.fabric.name}, cannot be read: "
            f"{inputs.unread_secrets[ref]}\nFix that, or give your own: set {_VARIABLES}."
        )
    return login


def connections_to(topology: Topology, inputs: Inputs) -> Connections:
    login = credentials_of(topology, inputs)

    async def credentials() -> Credentials:
        return login

    return Connections(credentials, topology=lambda: topology)


async def require_one_answer(topology: Topology, inputs: Inputs) -> None:
    """Returns as soon as any switch has been read. Raises if none can be."""
    connections, limit = connections_to(topology, inputs), asyncio.Semaphore(CONCURRENT_READS)

    async def read(switch: str) -> str:
        try:
            async with limit:
                management = topology.switches[switch].spec.management
                await read_switch(await connections.to(switch, management), ask_facts=False)
        except UserError as error:
            return f"{switch}: {error}"
        return ""

    reads = [asyncio.create_task(read(switch)) for switch in topology.forwarding_switches]
    try:
        for finished in asyncio.as_completed(reads):
            if not await finished:
                return
    finally:
        for task in reads:
            task.cancel()
        await asyncio.gather(*reads, return_exceptions=True)
        await connections.close()
    if reads:
        raise UserError("\n".join(task.result() for task in reads))


async def read_switches(
    topology: Topology,
    inputs: Inputs,
    on_read: Callable[[], None] = lambda: None,
    needed: Collection[str] = (),
    *,
    optional: Collection[str] = (),
    ask_facts: bool = True,
    keep: Callable[[str, Observed], Observed] = lambda _, seen: seen,
) -> dict[str, Observed]:
    """Reads every switch or raises, since an unread one could hold any rule.

    Given `needed`, only those must answer. The `optional` ones never have to. `keep` returns
    the part of each read that is worth its memory.
    """
    connections = connections_to(topology, inputs)
    found, problems = {}, {}
    ask_lldp = topology.fabric.spec.lldp.is_read

    async def read(switch: str) -> None:
        management = topology.switches[switch].spec.management
        try:
            async with connections.briefly(switch, management) as client:
                neighbours = neighbours_of(topology, switch) if ask_facts else ()
                seen = await read_switch(
                    client,
                    ask_facts=ask_facts,
                    ask_lldp=ask_lldp,
                    ask_routers=bool(topology.vrfs and topology.host_ports(switch)),
                    neighbours=neighbours,
                )
            check_identity(topology, switch, seen.config)
            found[switch] = keep(switch, seen)
        except UserError as error:
            if (not needed or switch in needed) and switch not in optional:
                problems[switch] = f"{switch}: {error}"
        on_read()

    await map_bounded(read, topology.forwarding_switches)
    if problems:
        hint = "Every switch must be read. Set `state: Fenced` on one that does not forward."
        raise UserError("\n".join([*(problems[switch] for switch in sorted(problems)), hint]))
    return {switch: found[switch] for switch in topology.forwarding_switches if switch in found}
