"""Checks which of a switch's protocols answer, and whether they would accept a write."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from railwright.api.switch import Management
from railwright.common.errors import UserError
from railwright.compiler import markers
from railwright.configdb.config import Config, lookup
from railwright.configdb.patch import Op
from railwright.executor.connections import ssh_client
from railwright.sonic.container import ContainerClient
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.switch import SwitchClient

Status = Literal["ok", "note", "warning", "failed"]
"""`failed` means that the Switch relies on it already, and `warning` that it may do later."""

_PROBE_SECONDS = 130.0
"""Longer than the server's own time limits for taking a checkpoint and deleting it."""


class Check(NamedTuple):
    name: str
    status: Status
    message: str


@dataclass
class Access:
    """The result of trying a protocol. `client` is set if it worked."""

    checks: list[Check]
    client: SwitchClient | None = None
    config: Config = field(default_factory=dict, repr=False)


class Target(NamedTuple):
    management: Management
    asic: str
    login: Credentials
    blocks_writes: Status
    """The status of a problem that would stop Railwright from writing."""


async def reach(target: Target, stack: AsyncExitStack) -> Access:
    """Tries gNMI and SSH. Returns the client of the Switch's own protocol, if that works."""
    management = target.management
    if management.protocol == "Container":
        return await _try_container(management.address)
    gnmi, ssh = await asyncio.gather(_try_gnmi(target, stack), _try_ssh(target, stack))
    first, second = (ssh, gnmi) if management.protocol == "Ssh" else (gnmi, ssh)
    access = first if first.client else second
    checks = [*gnmi.checks, *_transport(management), *ssh.checks]
    return Access(checks, access.client, access.config)


async def _try_container(name: str) -> Access:
    client = ContainerClient(name)
    try:
        config = await client.read_config()
    except UserError as error:
        return Access([Check("container", "failed", str(error))])
    return Access([Check("container", "ok", "docker exec reads CONFIG_DB")], client, config)


async def _try_gnmi(target: Target, stack: AsyncExitStack) -> Access:
    management, asic, login, blocks_writes = target
    client = GnmiClient(management, login, asic=asic or "localhost", set_seconds=_PROBE_SECONDS)
    stack.push_async_callback(client.close)
    used = management.protocol == "Gnmi"
    otherwise = "; or set management.protocol to Ssh" if used and not asic else ""
    try:
        config = await client.read_config()
    except UserError as error:
        return Access([_broken("gnmi", "failed" if used else "note", f"{error}{otherwise}")])
    if lookup(config, markers.OPERATOR):
        # Every Set creates and deletes the same checkpoint file, which the operator's Sets need.
        writing = Check("gnmi-write", "note", "not tried, because an operator is its one writer")
    elif asic not in ("", "asic0"):
        why = "a card takes one Set at a time"
        writing = Check("gnmi-write", "note", f"tried on asic0, since {why}")
    else:
        try:
            # The server ignores the removal of an absent entry, and saves nothing for that.
            await client.write([Op("remove", ("SCHEDULER", f"RW_PROBE_{secrets.token_hex(8)}"))])
            writing = Check("gnmi-write", "ok", "it accepts a Set")
        except UserError as error:
            hint = "use an image with native gNMI writes, as a client with the role"
            message = f"{error}; {hint} gnmi_config_db_readwrite{otherwise}"
            writing = _broken("gnmi-write", blocks_writes if used else "note", message)
    reading = Check("gnmi", "ok", f"CONFIG_DB is readable on port {management.port}")
    return Access([reading, writing], client, config)


async def _try_ssh(target: Target, stack: AsyncExitStack) -> Access:
    management, asic, login, blocks_writes = target
    if asic:
        return Access([Check("ssh", "note", "not tried: only gNMI reaches one ASIC of a card")])
    reads = management.protocol == "Ssh"
    for_writing: Status = blocks_writes if reads or management.direct_load else "note"
    if for_writing == "note" and not login.known_hosts:
        return Access([_broken("ssh", "note", "not tried; give known_hosts and a login to try it")])
    client = ssh_client(management, login)
    stack.push_async_callback(client.close)
    try:
        config = await client.read_config()
    except UserError as error:
        return Access([_broken("ssh", "failed" if reads else for_writing, str(error))])
    try:
        await client.check_sudo()
        writing = Check("sudo", "ok", "it needs no password")
    except UserError as error:
        writing = _broken("sudo", for_writing, str(error))
    reading = Check("ssh", "ok", f"CONFIG_DB is readable on port {management.ssh_port}")
    return Access([reading, writing], client, config)


def _broken(name: str, status: Status, message: str) -> Check:
    return Check(name, status, f"unused here: {message}" if status == "note" else message)


def _transport(management: Management) -> Iterator[Check]:
    if management.protocol == "Gnmi" and management.transport != "TLS":
        risk = f"{management.transport} lets anyone on the path pose as the switch"
        hint = "give it a certificate in GNMI|certs, and set management.transport to TLS"
        yield Check("transport", "warning", f"{risk}; {hint}")
