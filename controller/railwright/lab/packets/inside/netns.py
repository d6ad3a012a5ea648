"""Named network namespaces."""

import ctypes
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

_CLONE_NEWNET = 0x40000000
_SO_RCVBUFFORCE = 33
_BUFFER_BYTES = 64 << 20
_libc = ctypes.CDLL(None, use_errno=True)
_first = os.open("/proc/self/ns/net", os.O_RDONLY)


@contextmanager
def entered(namespace: str) -> Iterator[None]:
    """Enters a namespace ("" is the lab's first). Sockets and processes made there stay there."""
    target = os.open(f"/run/netns/{namespace}", os.O_RDONLY) if namespace else os.dup(_first)
    try:
        _enter(target)
        yield
    finally:
        os.close(target)
        _enter(_first)


def socket_in(namespace: str, family: int, kind: int, protocol: int = 0) -> socket.socket:
    """Opens a non-blocking socket in a namespace, with a buffer too large to overflow."""
    with entered(namespace):
        made = socket.socket(family, kind | socket.SOCK_NONBLOCK, protocol)
    made.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, _BUFFER_BYTES)
    return made


def family_of(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def received(source: socket.socket) -> Iterator[bytes]:
    while True:
        try:
            yield source.recv(65536)
        except BlockingIOError:
            return


def _enter(descriptor: int) -> None:
    if _libc.setns(descriptor, _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "cannot enter a network namespace")
