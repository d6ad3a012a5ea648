"""Starts a lab, waits for its switches, connects to them, and removes the lab."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping

from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.configdb.config import Config
from railwright.lab.containers import containerlab
from railwright.lab.containers.containerlab import Container
from railwright.lab.containers.fit import require_fit
from railwright.lab.containers.folder import Lab
from railwright.lab.containers.kinds import VM, container_name
from railwright.sonic.container import ContainerClient
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.topology import Topology

POLL_SECONDS = 3.0
Say = Callable[[str], None]


async def containers_of(lab: Lab) -> dict[str, Container]:
    containerlab.require_programs()
    containers = await containerlab.inspect(lab.name)
    for container in containers.values():
        if container.topology.resolve() != lab.topology_path:
            problem = f"Another lab named {lab.name} is up, from {container.topology}"
            raise UserError(f"{problem}; take that down, or generate this with another --name")
    return containers


def client_of(
    lab: Lab, containers: Mapping[str, Container], topology: Topology, switch: str
) -> SwitchClient:
    """Connects at the address that containerlab reports, so no edit can reach a real switch."""
    name = container_name(lab.name, switch)
    if name not in containers or containers[name].state != "running":
        hint = f"run `railwright lab {'down`, then `lab ' * bool(containers)}up {lab.folder}`"
        raise UserError(f"{name} is not running; {hint}")
    if lab.kind is not VM:
        return ContainerClient(name)
    management = topology.switches[switch].spec.management
    there = management.model_copy(update={"address": containers[name].address})
    return GnmiClient(there, Credentials())


async def up(lab: Lab, memory_gib: float, seconds: float, say: Say) -> dict[str, Container]:
    if await containers_of(lab):
        raise UserError(f"Lab {lab.name} is up already; run `railwright lab down {lab.folder}`")
    hosts = len(lab.wiring.hosts)
    require_fit(lab.topologies, lab.kind, memory_gib)
    await _require_images(lab)
    configs = lab.write_configs()
    say(f"Starting {len(configs)} switches and {hosts} hosts")
    await containerlab.deploy(lab.topology_path, say, has_vms=lab.kind is VM)
    deadline = time.monotonic() + seconds
    if lab.kind is VM:
        say("Waiting for the VMs to boot")
        await _until_none(lab, lambda: _booting(lab), deadline)
        for switch in configs:
            await containerlab.reload_vm(container_name(lab.name, switch))
    say("Waiting for the switches' ports")
    await _until_none(lab, lambda: _unready(lab, configs), deadline)
    return await containers_of(lab)


async def down(lab: Lab, say: Say) -> bool:
    """Removes the lab, and returns whether it was up."""
    if containers := await containers_of(lab):
        await containerlab.destroy(lab.topology_path, say)
        if left := await containers_of(lab):
            raise UserError(f"containerlab left {listed(left)}; remove them with `docker rm -f`")
    return bool(containers)


async def _require_images(lab: Lab) -> None:
    """Checks that Docker has the default images. containerlab pulls one named with --image."""
    releases = {s.spec.sonic_version for t in lab.topologies for s in t.switches.values()}
    missing = [
        f"Docker has no image {image}; {lab.kind.how_to_get(release)}"
        for release in sorted(releases)
        if (image := lab.kind.image(release)) in lab.images.values()
        and not await containerlab.has_image(image)
    ]
    if missing:
        raise UserError("\n".join(missing))


async def _until_none(
    lab: Lab, problems: Callable[[], Awaitable[list[str]]], deadline: float
) -> None:
    while left := await problems():
        if time.monotonic() >= deadline:
            hint = f"It is still up: look into it, or run `railwright lab down {lab.folder}`."
            raise UserError("\n".join([f"Lab {lab.name} did not get ready:", *left, hint]))
        await asyncio.sleep(POLL_SECONDS)


async def _booting(lab: Lab) -> list[str]:
    containers = await containers_of(lab)
    names = (container_name(lab.name, switch) for switch in lab.images)
    return [
        f"{name} has not booted; see `docker logs {name}`"
        for name in names
        if name not in containers or containers[name].status != "healthy"
    ]


async def _unready(lab: Lab, configs: Mapping[str, Config]) -> list[str]:
    containers = await containers_of(lab)
    problems = []
    for topology in lab.topologies:
        for switch in topology.switches:
            client = client_of(lab, containers, topology, switch)
            try:
                problem = await _why_unready(client, topology, switch, configs[switch])
            except SwitchError as error:
                problem = str(error)
            finally:
                await client.close()
            if problem:
                problems.append(f"{switch}: {problem}")
    return problems


async def _why_unready(
    client: SwitchClient, topology: Topology, switch: str, startup: Config
) -> str:
    config = await client.read_config()
    if config.get("INTERFACE", {}).keys() != startup.get("INTERFACE", {}).keys():
        return "it does not have its start-up configuration"
    links = await client.read_table("APPL_DB", "PORT_TABLE")
    ports = (port.name for port in topology.switches[switch].spec.ports)
    down = [port for port in ports if links.get(port, {}).get("oper_status") != "up"]
    return f"no link on {listed(down)}" if down else ""
