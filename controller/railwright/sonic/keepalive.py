"""A connection that is held open to detect that a switch has restarted or gone.

A restart always breaks the connection, so while it answers, the switch has not restarted.
"""

import asyncio
from typing import Any, NoReturn, Protocol

import grpc

from railwright.sonic.gnmi import GnmiClient, send_poll
from railwright.sonic.switch import SwitchError, Unreachable

_PATH = ("DEVICE_METADATA", "localhost")
_BROKE = "its connection broke"


class Keepalive(Protocol):
    """Calls raise SwitchError on failure. The caller enforces deadlines and closes it."""

    is_streaming: bool
    may_go_idle: bool
    """Whether the switch closes the connection if probes are far apart."""

    async def open(self, seconds: float) -> None:
        """Raises Unreachable unless something answers within that time."""

    async def subscribe(self) -> None:
        """Makes probes cheaper, if the switch supports a subscription."""

    async def probe(self) -> None: ...

    async def until_broken(self) -> NoReturn: ...

    async def close(self) -> None: ...


class GnmiKeepalive:
    """Probes by polling a subscription, or failing that by Get.

    SONiC allows no gRPC keepalive pings, and checks the login at every Get, so a poll costs it
    less. Without a subscription, the Gets also keep the connection from going idle.
    """

    def __init__(self, client: GnmiClient) -> None:
        self.is_streaming, self.may_go_idle = False, True
        self._client = client
        self._subscription: Any = None
        self._answered = asyncio.Event()

    async def open(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                await self.probe()
        except TimeoutError:
            raise Unreachable("it does not answer") from None

    async def subscribe(self) -> None:
        call = await self._client.subscribe("CONFIG_DB", [_PATH])
        try:
            await _until_answered(call)
            self._subscription, self.is_streaming, self.may_go_idle = call, True, False
        finally:
            if not self.is_streaming:
                call.cancel()

    async def probe(self) -> None:
        if not self.is_streaming:
            await self._client.read_entry("CONFIG_DB", *_PATH)
            return
        self._answered.clear()
        await send_poll(self._subscription)
        await self._answered.wait()

    async def until_broken(self) -> NoReturn:
        while self.is_streaming:
            await _until_answered(self._subscription)
            self._answered.set()
        await self._client.until_disconnected()
        raise Unreachable(_BROKE)

    async def close(self) -> None:
        if self._subscription:
            self._subscription.cancel()  # The connection may have another user.
        await self._client.close()


async def _until_answered(call: Any) -> None:
    try:
        while (response := await call.read()) is not grpc.aio.EOF:
            if response.sync_response:
                return
    except grpc.aio.AioRpcError as error:
        if error.code() == grpc.StatusCode.UNAVAILABLE:
            raise Unreachable(_BROKE) from None
    raise SwitchError("it ended its subscription")
