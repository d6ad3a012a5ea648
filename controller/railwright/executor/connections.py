"""Keeps one connection per switch, opened on demand and replaced when its settings change."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from railwright.api.switch import Management
from railwright.sonic.card import Card
from railwright.sonic.container import ContainerClient
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.keepalive import GnmiKeepalive, Keepalive
from railwright.sonic.switch import SET_SECONDS, SwitchClient, SwitchError
from railwright.topology.chassis import namespace_of
from railwright.topology.topology import Topology

if TYPE_CHECKING:
    from railwright.sonic.ssh import SshClient

Connect = Callable[..., GnmiClient]
"""Has GnmiClient's signature."""
_Client = TypeVar("_Client", bound=SwitchClient)
_Open = dict[str, tuple[tuple[Management, Credentials, str], _Client]]


def ssh_client(management: Management, credentials: Credentials, asic: str = "") -> "SshClient":
    from railwright.sonic.ssh import SshClient  # netmiko is slow to import.
    from railwright.sonic.ssh_card import AsicShell

    return AsicShell(management, credentials, asic) if asic else SshClient(management, credentials)


class Connections:
    def __init__(
        self,
        credentials: Callable[[], Awaitable[Credentials]],
        connect: Connect = GnmiClient,
        *,
        topology: Callable[[], Topology] | None = None,
    ) -> None:
        """`connect` makes a gNMI client. `topology` says which switches are ASICs of a card."""
        self._topology = topology
        self._cards: dict[tuple[str, int], Card] = defaultdict(lambda: Card(SET_SECONDS))
        self._credentials = credentials
        self._connect = connect
        self._gnmi: _Open[SwitchClient] = {}
        self._ssh: _Open[SshClient] = {}
        self._offered: _Open[GnmiClient] = {}
        """Keepalives' connections. Each is taken once, so that `drop` leads to a new one."""

    async def to(self, switch: str, management: Management) -> SwitchClient:
        """Returns the switch's client. Only its writer calls this, so none is replaced in use."""
        asic = self._namespace(switch)
        if asic and management.protocol != "Gnmi":
            raise SwitchError(f"it is {asic} of a line card, which only gNMI reaches")
        if management.protocol == "Container":
            return ContainerClient(management.address)  # It keeps no connection.
        if management.protocol == "Ssh":
            return await self.over_ssh(switch, management)
        return await self._reuse(self._gnmi, partial(self._take, switch), switch, management)

    def _take(self, switch: str, management: Management, credentials: Credentials) -> GnmiClient:
        """Prefers the keepalive's connection: it never goes idle, so no Set waits for TLS."""
        asic, offered = self._namespace(switch), self._offered.pop(switch, None)
        if offered and offered[0] == (management, credentials, asic):
            return offered[1].shared()
        return self._over_gnmi(management, credentials, asic)

    def _over_gnmi(self, management: Management, credentials: Credentials, asic: str) -> GnmiClient:
        on_card = {"asic": asic, "card": self._cards[management.endpoint]} if asic else {}
        return self._connect(management, credentials, **on_card)

    async def over_ssh(self, switch: str, management: Management) -> "SshClient":
        """Returns an SSH client, even for a switch that is managed over gNMI."""
        if management.protocol == "Container":
            raise SwitchError("that takes SSH, and a container has no SSH server")
        asic = self._namespace(switch)
        connect = partial(ssh_client, asic=asic) if asic else ssh_client
        return await self._reuse(self._ssh, connect, switch, management)

    @asynccontextmanager
    async def afresh(self, switch: str, management: Management) -> AsyncIterator[SwitchClient]:
        """Opens a second, temporary connection, and leaves the kept one alone."""
        other = Connections(self._credentials, self._connect, topology=self._topology)
        try:
            yield await other.to(switch, management)
        finally:
            await other.close()

    @asynccontextmanager
    async def keepalive(self, switch: str, management: Management) -> AsyncIterator[Keepalive]:
        """Opens a keepalive on a new connection, which over gNMI the switch's writer may share."""
        if management.protocol == "Container":
            raise SwitchError("a container keeps no connection")
        credentials, asic = await self._credentials(), self._namespace(switch)
        if management.protocol == "Ssh":
            from railwright.sonic.ssh_keepalive import SshKeepalive

            keepalive: Keepalive = SshKeepalive(ssh_client(management, credentials))
        else:
            client = self._over_gnmi(management, credentials, asic)
            self._offered[switch] = (management, credentials, asic), client
            keepalive = GnmiKeepalive(client)
        try:
            yield keepalive
        finally:
            self._offered.pop(switch, None)
            await keepalive.close()

    def turn(self, switch: str, management: Management) -> AbstractAsyncContextManager[None]:
        """Stops the other ASICs of the switch's line card from sending, while it is held."""
        asic = self._namespace(switch)
        return self._cards[management.endpoint].turn(asic) if asic else nullcontext()

    def _namespace(self, switch: str) -> str:
        topology = self._topology().whole if self._topology else None
        if not topology or switch not in topology.switches:
            return ""
        return namespace_of(topology.switches[switch].spec, topology.platform(switch))

    async def _reuse(
        self,
        opened: _Open[_Client],
        connect: Callable[[Management, Credentials], _Client],
        switch: str,
        management: Management,
    ) -> _Client:
        credentials = await self._credentials()
        settings = (management, credentials, self._namespace(switch))
        if any(switch in kept and kept[switch][0] != settings for kept in (self._gnmi, self._ssh)):
            await self.drop(switch)
        if switch not in opened:
            opened[switch] = (settings, connect(management, credentials))
        return opened[switch][1]

    @asynccontextmanager
    async def briefly(self, switch: str, management: Management) -> AsyncIterator[SwitchClient]:
        """Connects for one use. There may be thousands, and SONiC closes an idle connection."""
        try:
            yield await self.to(switch, management)
        finally:
            await self.drop(switch)

    async def drop(self, switch: str) -> None:
        for opened in (self._gnmi.pop(switch, None), self._ssh.pop(switch, None)):
            if opened:
                await opened[1].close()

    async def close(self) -> None:
        for switch in {*self._gnmi, *self._ssh}:
            await self.drop(switch)
