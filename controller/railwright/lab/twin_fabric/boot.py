"""Boots a simulated switch for each Switch, and rewrites the resources to point at them."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncssh

from railwright.api.base import Resource
from railwright.api.fabric import Fabric
from railwright.api.platform import PlatformSpec
from railwright.api.switch import Switch
from railwright.compiler.device import Device
from railwright.compiler.features.vendor_extensions import hash_fields_of, tables_of
from railwright.configdb.config import Config
from railwright.lab.twin import HeadroomRows, Security, TwinServer, TwinSwitch, lldp
from railwright.lab.twin.load.traffic import TrafficSimulator
from railwright.lab.twin.pki import Authority
from railwright.lab.twin.ssh import Login, SshServer
from railwright.lab.twin_fabric.traffic import traffic_on
from railwright.planner.render import render
from railwright.topology.chassis import namespace_of
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology

SECRET = {"namespace": "railwright-system", "name": "twin-credentials"}
_CLIENT = "railwright"
_OWN_METADATA = ("name", "namespace", "labels")


@dataclass(frozen=True)
class Twins:
    server: TwinServer
    manifests: list[dict[str, Any]]
    """The input's resources with the simulated switches' addresses, and a Secret for them."""
    ssh: SshServer
    traffic: TrafficSimulator
    """Idle until it is given a scenario and advanced."""


@asynccontextmanager
async def running_twins(
    inputs: Inputs,
    current: Mapping[str, Config] | None = None,
    *,
    delays: bool = False,
    first_port: int | None = None,
    yang_models: Path | None = None,
) -> AsyncIterator[Twins]:
    """Boots each switch from `current` if given, or else from its static configuration.

    Ports count up from `first_port`: all the gNMI ports, and then all the SSH ports.
    """
    switches = []
    cards: dict[str, dict[str, str]] = defaultdict(dict)
    for topology in inputs.topologies.values():
        configs = current or dict(render(topology, {}))
        for name in topology.forwarding_switches:
            switches.append(twin_of(topology, name, configs[name]))
            spec = topology.switches[name].spec
            if spec.chassis and (namespace := namespace_of(spec, topology.platform(name))):
                cards[spec.chassis.card_name][namespace] = name
    plug_in(inputs.topologies.values(), switches)
    security, values = mutual_tls()
    ssh_key = asyncssh.generate_private_key("ssh-ed25519")
    login = Login(public_key=ssh_key.export_public_key())
    first_ssh_port = first_port and first_port + len(switches)
    async with (
        TwinServer(
            switches, security=security, delays=delays, first_port=first_port, cards=cards
        ) as server,
        SshServer(server, login, yang_models=yang_models, first_port=first_ssh_port) as ssh,
    ):
        values |= {
            "username": login.username.encode(),
            "ssh-privatekey": ssh_key.export_private_key(),
            "known_hosts": ssh.known_hosts,
        }
        manifests = [*manifests_for(inputs, values, server.ports, ssh.ports)]
        yield Twins(server, manifests, ssh, traffic_on(inputs.topologies.values(), switches))


def twin_of(topology: Topology, name: str, config: Config) -> TwinSwitch:
    """Returns a simulated switch with this Switch's release and platform."""
    platform = Device(topology, name, {}).platform
    return TwinSwitch(
        name,
        config,
        topology.switches[name].spec.sonic_version,
        headroom_rows=_lookup_rows(platform),
        extra_tables=tables_of(platform),
        extra_hash_fields=hash_fields_of(platform),
    )


def mutual_tls() -> tuple[Security, dict[str, bytes]]:
    """Returns new certificates for the switches, and a client's under their keys in a Secret."""
    authority = Authority()
    client = authority.issue(_CLIENT)
    roles = {_CLIENT: "gnmi_config_db_readwrite"}
    security = Security(authority.issue("twin"), authority.certificate, roles, ignores_table=True)
    values = {"ca.crt": authority.certificate, "tls.crt": client.certificate, "tls.key": client.key}
    return security, values


def manifests_for(
    inputs: Inputs,
    credentials: Mapping[str, bytes],
    ports: Mapping[str, int],
    ssh_ports: Mapping[str, int],
) -> Iterator[dict[str, Any]]:
    """Yields a Secret with the credentials, and then the resources, pointed at these ports."""
    yield {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": dict(SECRET),
        "stringData": {name: value.decode() for name, value in credentials.items()},
    }
    for resource in inputs.resources.items.values():
        yield _redirected(resource, ports, ssh_ports)


def plug_in(topologies: Iterable[Topology], switches: Iterable[TwinSwitch]) -> None:
    """Cables the switches to their hosts and to each other, by setting LLDP neighbours."""
    twins = {twin.name: twin for twin in switches}
    for topology in topologies:
        for port, spec in topology.ports.items():
            if port.switch not in twins:
                continue
            if spec.peer.node and spec.peer.nic:
                twins[port.switch].lldp[port.name] = lldp.from_host(spec.peer.node, spec.peer.nic)
            elif (far := topology.far_end(port)) and far.switch in twins:
                neighbour = lldp.from_switch(twins[far.switch].config, far.name)
                twins[port.switch].lldp[port.name] = neighbour


def _lookup_rows(platform: PlatformSpec) -> HeadroomRows:
    """Returns the platform's headroom table as the switch's buffer manager would read it."""
    return {
        (f"{row.speed_gbps}000", f"{row.cable_meters}m"): {
            "size": str(row.size),
            "xon": str(row.xon),
            "xoff": str(row.xoff),
            "dynamic_th": str(row.alpha_log2),
        }
        for row in platform.buffers.headroom
    }


def _redirected(
    resource: Resource, ports: Mapping[str, int], ssh_ports: Mapping[str, int]
) -> dict[str, Any]:
    data = resource.as_given()
    data["metadata"] = {k: v for k, v in data["metadata"].items() if k in _OWN_METADATA}
    if isinstance(resource, Fabric):
        data["spec"]["credentials"] = {"secretRef": dict(SECRET)}
    elif isinstance(resource, Switch):
        name, declared = resource.name, data["spec"]["management"]
        kept = {key: declared[key] for key in ("protocol", "directLoad") if key in declared}
        if name in ports:
            place = {"address": "127.0.0.1", "port": ports[name], "sshPort": ssh_ports[name]}
        else:
            # A switch that is not simulated gets an unresolvable name, never its real address.
            place = {"address": "no-twin.invalid"}
        data["spec"]["management"] = place | kept
    return data
