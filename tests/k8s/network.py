"""A loopback TCP relay that fails the way networks do."""

import asyncio
from contextlib import suppress


class Network:
    def __init__(self, server_port: int) -> None:
        self.cuts = 0
        self.on_connection = lambda: None
        self._server_port = server_port
        self._down = False
        self._bytes_until_cut: int | None = None
        self._open: set[asyncio.StreamWriter] = set()
        self._silent: set[asyncio.StreamWriter] = set()

    async def relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.on_connection()
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._server_port)
        self._open |= {writer, to_server}
        if self._down:
            self.reset()
        await asyncio.gather(self._copy(reader, to_server), self._copy(from_server, writer))

    def reset(self) -> None:
        for writer in self._open:
            writer.transport.abort()
        self._open.clear()

    def go_down(self) -> None:
        self._down = True
        self.reset()

    def come_up(self) -> None:
        self._down = False

    def fall_silent(self) -> None:
        """Today's connections stay open and carry nothing more, not even their end."""
        self._silent |= self._open

    def cut_after(self, size: int) -> None:
        self._bytes_until_cut = size

    async def _copy(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(16384):
                if writer in self._silent:
                    continue
                writer.write(data)
                await writer.drain()
                self._count(len(data))
        if writer not in self._silent:
            writer.close()

    def _count(self, size: int) -> None:
        if self._bytes_until_cut is not None:
            self._bytes_until_cut -= size
            if self._bytes_until_cut <= 0:
                self._bytes_until_cut = None
                self.cuts += 1
                self.reset()
