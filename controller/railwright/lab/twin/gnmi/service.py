"""The four gNMI calls, for one switch or line card."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from grpc import StatusCode, aio
from pygnmi.spec.v080 import gnmi_pb2 as gnmi

from railwright.lab.twin.errors import SetError
from railwright.lab.twin.gnmi import wire
from railwright.lab.twin.gnmi.card import Card
from railwright.lab.twin.gnmi.security import Caller, TlsSettings
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.gnmi.streams import Requests
from railwright.lab.twin.gnmi.subscriptions import Subscriptions

_Context = aio.ServicerContext[Any, Any]


class Service:
    """The gNMI servicer. gRPC dictates its method names."""

    def __init__(self, card: Card, subscriptions: Subscriptions, tls: TlsSettings | None) -> None:
        self._subscriptions = subscriptions
        self._card = card
        self._tls = tls

    async def Capabilities(  # noqa: N802
        self, _: gnmi.CapabilityRequest, context: _Context
    ) -> gnmi.CapabilityResponse:
        async with self._call(context, database=""):
            return wire.capabilities()

    async def Get(self, request: gnmi.GetRequest, context: _Context) -> gnmi.GetResponse:  # noqa: N802
        async with self._call(context, wire.database_of(request)):
            return wire.answer_get(self._card, request)

    async def Set(self, request: gnmi.SetRequest, context: _Context) -> gnmi.SetResponse:  # noqa: N802
        async with self._call(context, "CONFIG_DB", writing=True):
            host = self._card.at(wire.instance_of(request))
            if host.faults.read_only:
                raise Rejected(StatusCode.UNIMPLEMENTED, "GNMI is in read-only mode")
            try:
                await self._card.serve(host, wire.decode_set(request))
            finally:
                # A switch that became unreachable meanwhile has applied the Set but cannot reply.
                self._card.check_reachable()
            return wire.acknowledge_set(request)

    async def Subscribe(self, requests: Requests, context: _Context) -> None:  # noqa: N802
        if (first := await anext(requests, None)) is None:
            await context.abort(StatusCode.ABORTED, "stream EOF received before init")
        async with self._call(context, first.subscribe.prefix.target.partition("/")[0]):
            if not first.HasField("subscribe"):
                message = "first message must be SubscriptionList"
                raise Rejected(StatusCode.INVALID_ARGUMENT, message)
            peer = context.peer()
            await self._subscriptions.serve(peer, first.subscribe, requests, context.write)

    @asynccontextmanager
    async def _call(
        self, context: _Context, database: str, *, writing: bool = False
    ) -> AsyncIterator[None]:
        """Authenticates the caller, and converts errors to gRPC statuses."""
        power = self._card.power
        cuts = power.cuts
        try:
            await power.receive(context.peer())
            self._card.check_reachable()
            self._card.admit(context.peer())
            if self._tls:
                config = self._card.host.switch.config
                self._tls.admit(_caller(context), config, database, writing=writing)
            yield
        except Rejected as rejection:
            await context.abort(rejection.code, rejection.message)
        except SetError as error:
            await power.send(cuts)
            await context.abort(StatusCode[error.code], error.message)


def _caller(context: _Context) -> Caller:
    metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
    names = context.auth_context().get("x509_common_name", ())
    common_name = next(iter(names), b"").decode()
    return Caller(common_name, metadata.get("username", ""), metadata.get("password", ""))
