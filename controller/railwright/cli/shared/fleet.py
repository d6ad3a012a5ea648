"""A Fabric as a Nornir inventory, and work that is run on each of its switches."""

import asyncio
import atexit
import tempfile
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from nornir.core import Nornir
from nornir.core.inventory import (
    ConnectionOptions,
    Defaults,
    Group,
    Groups,
    Host,
    Hosts,
    Inventory,
    ParentGroups,
)
from nornir.core.task import Task
from nornir.plugins.runners import ThreadedRunner

from railwright.cli.shared.config_folder import write_folder
from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.executor.fabric_reads import connections_to, credentials_of
from railwright.sonic.credentials import Credentials
from railwright.topology.identity import check_identity
from railwright.topology.inputs import Inputs, from_files
from railwright.topology.redundancy import TIERS
from railwright.topology.topology import Topology

WORKERS = 64
_T = TypeVar("_T")


class FabricInventory:
    """Nornir's inventory plugin `railwright`. With no files, it reads the cluster."""

    def __init__(
        self,
        files: str | Path | Iterable[str | Path] = (),
        fabric: str | None = None,
        kubeconfig: str | Path | None = None,
    ) -> None:
        self._files = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
        self._fabric = fabric
        self._kubeconfig = Path(kubeconfig) if kubeconfig else None

    def load(self) -> Inventory:
        inputs = self._inputs()
        inputs.require_fabric()
        fabrics = inputs.topologies
        if self._fabric and self._fabric not in fabrics:
            hint = suggest(self._fabric, fabrics, f"choose from {', '.join(fabrics)}")
            raise UserError(f"There is no Fabric {self._fabric}; {hint}")
        topologies = [fabrics[self._fabric]] if self._fabric else list(fabrics.values())
        inventory = _inventory(topologies)
        for topology in topologies:
            _add_logins(inventory, topology, credentials_of(topology, inputs))
        return inventory

    def _inputs(self) -> Inputs:
        if self._files:
            return from_files(self._files)
        from railwright.k8s.from_cluster import from_cluster

        return asyncio.run(from_cluster(self._kubeconfig))


def _inventory(topologies: Iterable[Topology]) -> Inventory:
    defaults = Defaults()
    groups = Groups({role: Group(role, defaults=defaults) for role in map(str.lower, TIERS)})
    hosts = Hosts()
    for topology in topologies:
        for name, switch in topology.switches.items():
            spec = switch.spec
            hosts[name] = Host(
                name,
                hostname=spec.management.address,
                port=spec.management.ssh_port,
                platform="linux",
                groups=ParentGroups([groups[spec.role.lower()]]),
                data=spec.model_dump(mode="json", by_alias=True),
                defaults=defaults,
            )
    return Inventory(hosts, groups, defaults)


def _add_logins(inventory: Inventory, topology: Topology, login: Credentials) -> None:
    from railwright.sonic.ssh_keys import host_keys, host_name, login_key

    # netmiko reads host keys only from a file, and understands only its plain entries.
    with tempfile.NamedTemporaryFile(prefix="railwright-known-hosts-", delete=False) as file:
        atexit.register(Path(file.name).unlink, missing_ok=True)
        for switch in topology.switches.values():
            management = switch.spec.management
            for key in host_keys(management, login):
                file.write(f"{host_name(management)} ".encode() + key.export_public_key())
    extras: dict[str, Any] = {
        "ssh_strict": True,
        "alt_host_keys": True,
        "alt_key_file": file.name,
        "system_host_keys": False,
        "allow_agent": False,
        "use_keys": False,
        "pkey": login_key(login.ssh_key) if login.ssh_key else None,
    }
    for name in topology.switches:
        host = inventory.hosts[name]
        host.username = login.username or None
        host.password = None if login.ssh_key else login.password or None
        host.connection_options["netmiko"] = ConnectionOptions(extras=dict(extras))


async def on_each_switch(
    inputs: Inputs, work: Callable[[Topology, str], Awaitable[_T]], on_done: Callable[[], None]
) -> dict[str, _T | UserError]:
    """Runs on each switch that forwards. One's failure is its result, and stops no other.

    Nornir's threads hand the work back to this loop, where the clients and their deadlines live.
    """
    loop = asyncio.get_running_loop()
    running: set[asyncio.Task[Any]] = set()
    stopped = False

    async def attempt(host: Host) -> _T | UserError:
        task = asyncio.current_task()
        if stopped or not task:
            return UserError("interrupted")
        running.add(task)
        try:
            return await work(inputs.topologies[host["fabric"]], host.name)
        except UserError as error:
            return error
        except asyncio.CancelledError:
            return UserError("interrupted")
        finally:
            running.discard(task)
            on_done()

    def run(task: Task) -> _T | UserError:
        return asyncio.run_coroutine_threadsafe(attempt(task.host), loop).result()

    forwarding = {
        t for topology in inputs.topologies.values() for t in topology.forwarding_switches
    }
    fleet = Nornir(_inventory(inputs.topologies.values()), runner=ThreadedRunner(WORKERS))
    fleet = fleet.filter(filter_func=lambda host: host.name in forwarding)
    try:
        results = await asyncio.to_thread(fleet.run, run)
    finally:
        stopped = True
        for unfinished in running:
            unfinished.cancel()
    for result in results.values():
        if result.exception:
            raise result.exception
    return {name: results[name].result for name in fleet.inventory.hosts}


def left_out(inputs: Inputs) -> list[str]:
    switches = (s for topology in inputs.topologies.values() for s in topology.switches.values())
    return [switch.name for switch in switches if not switch.spec.forwards]


async def back_up(
    inputs: Inputs, folder: Path, on_done: Callable[[], None]
) -> dict[str, Path | UserError]:
    """A switch's earlier file is replaced only by a whole configuration that is its own."""
    connections = {name: connections_to(t, inputs) for name, t in inputs.topologies.items()}
    write_folder(folder, [])  # Fails once, and before any switch is asked.

    async def save(topology: Topology, name: str) -> Path:
        pool, management = (
            connections[topology.fabric.name],
            topology.switches[name].spec.management,
        )
        try:
            config = await (await pool.to(name, management)).read_config()
        finally:
            await pool.drop(name)
        check_identity(topology, name, config)
        if "PORT" not in config:
            raise UserError("it has no PORT table, so it may be reloading; try again")
        return write_folder(folder, [(name, config)])[0]

    return await on_each_switch(inputs, save, on_done)
