"""One lazy connection per switch, replaced when its address or the credentials change."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from railwright.api.switch import Management
from railwright.fabric.topology import Target
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.switch import SwitchClient

if TYPE_CHECKING:
    from railwright.sonic.ssh import SshClient

Connect = Callable[[Management, Credentials], SwitchClient]
_Client = TypeVar("_Client", bound=SwitchClient)
_Open = dict[Target, tuple[tuple[Management, Credentials], _Client]]


def ssh_client(management: Management, credentials: Credentials) -> "SshClient":
    from railwright.sonic.ssh import SshClient  # netmiko is slow to import.

    return SshClient(management, credentials)


class Connections:
    def __init__(
        self, credentials: Callable[[], Awaitable[Credentials]], connect: Connect = GnmiClient
    ) -> None:
        """`connect` makes the client of a switch whose protocol is gNMI."""
        self._credentials = credentials
        self._connect = connect
        self._gnmi: _Open[SwitchClient] = {}
        self._ssh: _Open[SshClient] = {}

    async def to(self, target: Target, management: Management) -> SwitchClient:
        """Only a switch's one writer asks, so a connection is never replaced in mid-call."""
        if management.protocol == "Ssh":
            return await self.over_ssh(target, management)
        return await self._reuse(self._gnmi, self._connect, target, management)

    async def over_ssh(self, target: Target, management: Management) -> "SshClient":
        """Whatever the switch's protocol."""
        return await self._reuse(self._ssh, ssh_client, target, management)

    async def _reuse(
        self,
        opened: _Open[_Client],
        connect: Callable[[Management, Credentials], _Client],
        target: Target,
        management: Management,
    ) -> _Client:
        settings = (management, await self._credentials())
        if any(target in kept and kept[target][0] != settings for kept in (self._gnmi, self._ssh)):
            await self.drop(target)
        if target not in opened:
            opened[target] = (settings, connect(*settings))
        return opened[target][1]

    async def drop(self, target: Target) -> None:
        for opened in (self._gnmi.pop(target, None), self._ssh.pop(target, None)):
            if opened:
                await opened[1].close()

    async def close(self) -> None:
        for target in {*self._gnmi, *self._ssh}:
            await self.drop(target)
