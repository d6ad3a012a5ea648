"""An SFTP server for a machine's in-memory files."""

import stat
from collections.abc import AsyncIterator
from posixpath import basename, dirname
from typing import NoReturn

import asyncssh

from railwright.lab.twin.ssh.machine import Machine


class MemorySftp(asyncssh.SFTPServer):
    """Serves in-memory files. An open file's handle is its path."""

    def __init__(self, channel: asyncssh.SSHServerChannel[bytes], machine: Machine) -> None:
        super().__init__(channel)
        self._machine = machine

    def map_path(self, path: bytes) -> NoReturn:
        """Rejects every inherited operation, since each calls this before using the real disk."""
        raise asyncssh.SFTPOpUnsupported("this operation is not simulated")

    def open(self, path: bytes, pflags: int, attrs: asyncssh.SFTPAttrs) -> str:
        if pflags & asyncssh.FXF_TRUNC:
            self._machine.write(path.decode(), b"")
        self._machine.read(path.decode())
        return path.decode()

    def close(self, file_obj: object) -> None:
        """Does nothing: writes are not buffered."""

    def read(self, file_obj: object, offset: int, size: int) -> bytes:
        return self._machine.read(str(file_obj))[offset : offset + size]

    def write(self, file_obj: object, offset: int, data: bytes) -> int:
        old = self._machine.read(str(file_obj)).ljust(offset, b"\0")
        self._machine.write(str(file_obj), old[:offset] + data + old[offset + len(data) :])
        return len(data)

    def mkdir(self, path: bytes, attrs: asyncssh.SFTPAttrs) -> None:
        name, folders = path.decode(), self._machine.folders
        if name in folders or dirname(name) != "/tmp":
            raise asyncssh.SFTPPermissionDenied("Permission denied")
        folders[name] = 0o755 if attrs.permissions is None else attrs.permissions

    def stat(self, path: bytes) -> asyncssh.SFTPAttrs:
        if (mode := self._machine.folders.get(path.decode())) is not None:
            return asyncssh.SFTPAttrs(permissions=stat.S_IFDIR | mode)
        size = len(self._machine.read(path.decode()))
        return asyncssh.SFTPAttrs(size=size, permissions=stat.S_IFREG | 0o644)

    def fstat(self, file_obj: object) -> asyncssh.SFTPAttrs:
        return self.stat(str(file_obj).encode())

    async def scandir(self, path: bytes) -> "AsyncIterator[asyncssh.SFTPName[bytes]]":
        if path.decode() not in self._machine.folders:
            raise asyncssh.SFTPNoSuchFile("No such file")
        for name in [name for name in self._machine.files if dirname(name) == path.decode()]:
            yield asyncssh.SFTPName(basename(name).encode(), attrs=self.stat(name.encode()))
