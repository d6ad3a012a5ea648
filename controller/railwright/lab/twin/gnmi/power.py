"""Whether a switch is running, and what became of the connections that it had."""

import asyncio
from collections.abc import Callable

from grpc import StatusCode

from railwright.lab.twin.gnmi.status import Rejected

_SYN_SECONDS = 1.0


class Power:
    """A power cut tells no one. What is sent meanwhile is lost, and is never answered."""

    def __init__(self) -> None:
        self.is_off = False
        self.cuts = 0
        self.on_shutdown: list[Callable[[], None]] = []
        """Called when it goes down in good order, and so closes its connections."""
        self._cuts_seen: dict[str, int] = {}

    async def receive(self, peer: str) -> None:
        """A connection from before a cut is reset when it next speaks. Its client then redials."""
        # gRPC accepts a connection even without power, where TCP would go on sending its SYN.
        while self.is_off and peer not in self._cuts_seen:
            await asyncio.sleep(_SYN_SECONDS)
        if self.is_off:
            await asyncio.Future()
        seen, self._cuts_seen[peer] = self._cuts_seen.get(peer, self.cuts), self.cuts
        if seen != self.cuts:
            raise Rejected(StatusCode.UNAVAILABLE, "recvmsg:Connection reset by peer")

    async def send(self, cuts: int) -> None:
        """Nothing more is heard of a call that began before the last cut."""
        if cuts != self.cuts:
            await asyncio.Future()
