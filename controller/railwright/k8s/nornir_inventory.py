"""The Nornir inventory plugin: a Fabric's switches, from files or from the cluster."""

import asyncio
import atexit
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nornir.core import inventory as nornir

from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.executor.fabric_reads import credentials_of
from railwright.sonic.credentials import Credentials
from railwright.topology.inputs import Inputs, from_files
from railwright.topology.redundancy import TIERS
from railwright.topology.topology import Topology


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

    def load(self) -> nornir.Inventory:
        inputs = self._inputs()
        inputs.require_fabric()
        fabrics = inputs.topologies
        if self._fabric and self._fabric not in fabrics:
            hint = suggest(self._fabric, fabrics, f"choose from {', '.join(fabrics)}")
            raise UserError(f"There is no Fabric {self._fabric}; {hint}")
        topologies = [fabrics[self._fabric]] if self._fabric else list(fabrics.values())
        inventory = inventory_of(topologies)
        for topology in topologies:
            _add_logins(inventory, topology, credentials_of(topology, inputs))
        return inventory

    def _inputs(self) -> Inputs:
        if self._files:
            return from_files(self._files)
        from railwright.k8s.from_cluster import from_cluster

        return asyncio.run(from_cluster(self._kubeconfig))


def inventory_of(topologies: Iterable[Topology]) -> nornir.Inventory:
    defaults = nornir.Defaults()
    roles = map(str.lower, TIERS)
    groups = nornir.Groups({role: nornir.Group(role, defaults=defaults) for role in roles})
    hosts = nornir.Hosts()
    for topology in topologies:
        for name, switch in topology.switches.items():
            spec = switch.spec
            hosts[name] = nornir.Host(
                name,
                hostname=spec.management.address,
                port=spec.management.ssh_port,
                platform="linux",
                groups=nornir.ParentGroups([groups[spec.role.lower()]]),
                data=spec.model_dump(mode="json", by_alias=True),
                defaults=defaults,
            )
    return nornir.Inventory(hosts, groups, defaults)


def _add_logins(inventory: nornir.Inventory, topology: Topology, login: Credentials) -> None:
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
        host.connection_options["netmiko"] = nornir.ConnectionOptions(extras=dict(extras))
