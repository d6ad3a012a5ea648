"""Tracks a server's open Subscribe calls, and ends them as SONiC does."""

import asyncio
from typing import Any

from grpc import StatusCode
from pygnmi.spec.v080 import gnmi_pb2 as gnmi

from railwright.lab.twin.gnmi.card import Card
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.gnmi.streams import CLOSED, Requests, Stream, Write

_LOST = StatusCode.UNAVAILABLE, "Socket closed"
_Ending = asyncio.Future[tuple[StatusCode, str]]


class Subscriptions:
    def __init__(self, card: Card) -> None:
        self.limit = 100
        self.accepted = 0
        self._card = card
        self._open: dict[_Ending, str] = {}

    def __len__(self) -> int:
        return len(self._open)

    def break_all(self) -> None:
        for ending in list(self._open):
            self._end(ending, _LOST)

    async def serve(
        self, peer: str, request: gnmi.SubscriptionList, requests: Requests, write: Write
    ) -> None:
        """Serves a subscription until it raises. SONiC allows one per client address and port."""
        for earlier in [ending for ending, other in self._open.items() if other == peer]:
            self._end(earlier, CLOSED)
        _check_form(request)
        if len(self) >= self.limit:
            raise Rejected(StatusCode.UNAVAILABLE, "Server connections are at capacity.")
        power = self._card.power
        boots, cuts = self._card.counters.boots, power.cuts

        async def send(response: gnmi.SubscribeResponse) -> None:
            await power.send(cuts)
            await write(response)

        stream = Stream(self._card, request, send)
        ending: _Ending = asyncio.get_running_loop().create_future()

        def notice_restart() -> None:
            if self._card.counters.boots != boots and power.cuts == cuts:
                self._end(ending, _LOST)

        async def received() -> Requests:
            async for each in requests:
                await power.receive(peer)
                await power.send(cuts)
                yield each

        self._open[ending] = peer
        self.accepted += 1
        clocks = [host.switch.clock for host in self._card.namespaces.values()]
        for clock in clocks:
            clock.listeners.add(notice_restart)
        work = asyncio.create_task(stream.run(received()))
        try:
            either: list[asyncio.Future[Any]] = [work, ending]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
            raise Rejected(*ending.result())
        finally:
            work.cancel()
            # Writing to a client that has left fails, and there is no one to report that to.
            work.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._open.pop(ending, None)
            for clock in clocks:
                clock.listeners.discard(notice_restart)

    def _end(self, ending: _Ending, status: tuple[StatusCode, str]) -> None:
        if self._open.pop(ending, None) is not None:
            ending.set_result(status)


def _check_form(request: gnmi.SubscriptionList) -> None:
    if not request.subscription:
        raise Rejected(StatusCode.NOT_FOUND, "Invalid subscription path: No Subscription")
    # Unlike in a Get, an origin takes precedence over the target.
    if request.prefix.origin or any(each.path.origin for each in request.subscription):
        raise Rejected(StatusCode.UNIMPLEMENTED, "only a Subscribe with no origin is simulated")
    if not request.prefix.target:
        raise Rejected(StatusCode.UNIMPLEMENTED, "Empty target data not supported")
