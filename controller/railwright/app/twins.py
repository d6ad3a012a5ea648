"""Boots a twin for each Switch, and rewrites the resources to point at them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from railwright.api.base import Resource
from railwright.api.fabric import Fabric
from railwright.api.platform import PlatformSpec
from railwright.api.switch import Switch
from railwright.app.inputs import Inputs
from railwright.compiler.render import render
from railwright.configdb.config import Config
from railwright.lab.twin import HeadroomRows, Security, TwinServer, TwinSwitch
from railwright.lab.twin.pki import Authority

SECRET = {"namespace": "railwright-system", "name": "twin-credentials"}
_CLIENT = "railwright"


@dataclass(frozen=True)
class Twins:
    server: TwinServer
    manifests: list[dict[str, Any]]
    """The input's resources with the twins' addresses, and a Secret that logs in to them."""


@asynccontextmanager
async def running_twins(
    inputs: Inputs,
    current: Mapping[str, Config] | None = None,
    *,
    delays: bool = False,
    first_port: int | None = None,
) -> AsyncIterator[Twins]:
    """Each boots from its current configuration if given, or else from its rendered base."""
    switches = []
    for topology in inputs.topologies.values():
        configs = current or dict(render(topology, {}))
        for name, _ in topology.targets:
            spec = topology.switches[name].spec
            rows = _lookup_rows(topology.platforms[spec.hwsku])
            switches.append(TwinSwitch(name, configs[name], spec.sonic_version, headroom_rows=rows))
    authority = Authority()
    client = authority.issue(_CLIENT)
    roles = {_CLIENT: "gnmi_config_db_readwrite"}
    security = Security(authority.issue("twin"), authority.certificate, roles)
    pems = {"ca.crt": authority.certificate, "tls.crt": client.certificate, "tls.key": client.key}
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": dict(SECRET),
        "stringData": {name: pem.decode() for name, pem in pems.items()},
    }
    async with TwinServer(
        switches, security=security, delays=delays, first_port=first_port
    ) as server:
        resources = inputs.resources.items.values()
        yield Twins(server, [secret, *(_redirected(r, server.ports) for r in resources)])


def _lookup_rows(platform: PlatformSpec) -> HeadroomRows:
    """What the switch's own buffer daemon would work from."""
    return {
        (f"{row.speed_gbps}000", f"{row.cable_meters}m"): {
            "size": str(row.size),
            "xon": str(row.xon),
            "xoff": str(row.xoff),
            "dynamic_th": str(row.alpha_log2),
        }
        for row in platform.buffers.headroom
    }


def _redirected(resource: Resource, ports: Mapping[str, int]) -> dict[str, Any]:
    data = resource.model_dump(by_alias=True, exclude_unset=True, exclude={"status"})
    data["metadata"] = {k: v for k, v in data["metadata"].items() if k in ("name", "namespace")}
    if isinstance(resource, Fabric):
        data["spec"]["credentials"] = {"secretRef": dict(SECRET)}
    elif isinstance(resource, Switch):
        # A switch with no twin gets a name that cannot resolve, never its real address.
        port = ports.get(resource.name)
        data["spec"]["management"] = (
            {"address": "127.0.0.1", "port": port} if port else {"address": "no-twin.invalid"}
        )
    return data
