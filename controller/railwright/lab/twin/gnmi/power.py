"""A switch's power state, and the effect of a power cut on its connections."""

import asyncio
from collections.abc import Callable

from grpc import StatusCode

from railwright.lab.twin.gnmi.status import Rejected

_SYN_SECONDS = 1.0


class Power:
    """A power cut closes no connection: whatever is sent during it is lost without an answer."""

    def __init__(self) -> None:
        self.is_off = False
        self.cuts = 0
        self.on_shutdown: list[Callable[[], None]] = []
        """Called on an orderly shutdown, to close connections."""
        self._cuts_seen: dict[str, int] = {}

    async def receive(self, peer: str) -> None:
        """Stalls while the power is off, and resets a connection from before the last cut."""
        # gRPC accepts the connection even with the power off, whereas TCP would keep resending SYN.
        while self.is_off and peer not in self._cuts_seen:
            await asyncio.sleep(_SYN_SECONDS)
        if self.is_off:
            await asyncio.Future()
        seen, self._cuts_seen[peer] = self._cuts_seen.get(peer, self.cuts), self.cuts
        if seen != self.cuts:
            raise Rejected(StatusCode.UNAVAILABLE, "recvmsg:Connection reset by peer")

    async def send(self, cuts: int) -> None:
        """Blocks for ever if the call began before the last cut."""
        if cuts != self.cuts:
            await asyncio.Future()
