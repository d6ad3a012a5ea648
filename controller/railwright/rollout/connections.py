"""One lazy connection per switch, replaced when its address or the credentials change."""

from collections.abc import Awaitable, Callable

from railwright.api.switch import Management
from railwright.fabric.topology import Target
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.switch import SwitchClient

Connect = Callable[[Management, Credentials], SwitchClient]


class Connections:
    def __init__(
        self, credentials: Callable[[], Awaitable[Credentials]], connect: Connect = GnmiClient
    ) -> None:
        self._credentials = credentials
        self._connect = connect
        self._open: dict[Target, tuple[tuple[Management, Credentials], SwitchClient]] = {}

    async def to(self, target: Target, management: Management) -> SwitchClient:
        """Only a switch's one writer asks, so a connection is never replaced in mid-call."""
        settings = (management, await self._credentials())
        if target in self._open and self._open[target][0] != settings:
            await self.drop(target)
        if target not in self._open:
            self._open[target] = (settings, self._connect(*settings))
        return self._open[target][1]

    async def drop(self, target: Target) -> None:
        if opened := self._open.pop(target, None):
            await opened[1].close()

    async def close(self) -> None:
        for target in list(self._open):
            await self.drop(target)
