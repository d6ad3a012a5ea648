"""An event loop on which gRPC keeps up with thousands of switches.

gRPC's polling thread writes a byte to a socket for each event, and its reader takes one byte in
each turn of the loop. Some 280 bytes fill that socket, and the thread then waits. From there on, a
busy loop gets one event a turn: keepalives are answered late, so their switches are read again,
which keeps the loop busy. The reader handles every queued event, so all but one byte can go.
"""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

_T = TypeVar("_T")
_GRPC_READER = "PollerCompletionQueue._handle_events"
_MOST_BYTES = 4096


class EventLoop(asyncio.SelectorEventLoop):
    def add_reader(self, fd: Any, callback: Callable[..., object], *args: Any) -> None:  # type: ignore[override]
        if isinstance(callback, partial) and _GRPC_READER in repr(callback.func):
            callback = partial(_drain_first, fd, callback)
        super().add_reader(fd, callback, *args)


def _drain_first(wakeups: socket.socket, handle_events: Callable[[], object]) -> None:
    with suppress(BlockingIOError):  # Another thread's loop has taken them.
        if surplus := len(wakeups.recv(_MOST_BYTES, socket.MSG_PEEK)[1:]):
            wakeups.recv(surplus)
        handle_events()


def run(main: Coroutine[Any, Any, _T]) -> _T:
    """Like `asyncio.run`."""
    with asyncio.Runner(loop_factory=EventLoop) as runner:
        return runner.run(main)
