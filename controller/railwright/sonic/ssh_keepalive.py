"""The keepalive connection of a switch that is managed over SSH: a separate, idle shell."""

import asyncio
from contextlib import closing
from typing import NoReturn

from railwright.sonic.ssh import SshClient
from railwright.sonic.switch import Unreachable


class SshKeepalive:
    is_streaming = may_go_idle = False

    def __init__(self, client: SshClient) -> None:
        self._client = client

    async def open(self, seconds: float) -> None:
        """A login may be slow, so only the server's banner has to arrive within `seconds`."""
        address, port = self._client.management.address, self._client.management.ssh_port
        try:
            async with asyncio.timeout(seconds):
                reader, writer = await asyncio.open_connection(address, port)
                with closing(writer):
                    await reader.readexactly(len("SSH-"))
        except (OSError, EOFError, UnicodeError):
            raise Unreachable("it does not answer") from None
        await self.probe()

    async def subscribe(self) -> None:
        pass

    async def probe(self) -> None:
        await self._client.echo()

    async def until_broken(self) -> NoReturn:
        await self._client.until_disconnected()
        raise Unreachable("its connection broke")

    async def close(self) -> None:
        await self._client.close()
