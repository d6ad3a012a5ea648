"""The four gNMI calls, for one switch."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from grpc import StatusCode, aio
from pygnmi.spec.v080 import gnmi_pb2 as gnmi

from railwright.lab.twin.errors import SetError
from railwright.lab.twin.gnmi import wire
from railwright.lab.twin.gnmi.host import Host
from railwright.lab.twin.gnmi.security import Caller, Security
from railwright.lab.twin.gnmi.status import Rejected

_Context = aio.ServicerContext[Any, Any]


class Service:
    """gRPC chooses the methods' names."""

    def __init__(self, host: Host, security: Security | None) -> None:
        self._host = host
        self._security = security

    async def Capabilities(  # noqa: N802
        self, _: gnmi.CapabilityRequest, context: _Context
    ) -> gnmi.CapabilityResponse:
        async with self._call(context, database=""):
            return wire.capabilities()

    async def Get(self, request: gnmi.GetRequest, context: _Context) -> gnmi.GetResponse:  # noqa: N802
        async with self._call(context, wire.database_of(request)):
            return wire.answer_get(self._host.switch, request)

    async def Set(self, request: gnmi.SetRequest, context: _Context) -> gnmi.SetResponse:  # noqa: N802
        async with self._call(context, "CONFIG_DB", writing=True):
            if self._host.faults.read_only:
                raise Rejected(StatusCode.UNIMPLEMENTED, "GNMI is in read-only mode")
            try:
                await self._host.serve(wire.decode_set(request))
            finally:
                # A switch that was cut off meanwhile has done the work, but cannot say so.
                self._check_reachable()
            return wire.acknowledge_set(request)

    async def Subscribe(self, _: object, context: _Context) -> None:  # noqa: N802
        await context.abort(StatusCode.UNIMPLEMENTED, "the twin does not serve Subscribe")

    @asynccontextmanager
    async def _call(
        self, context: _Context, database: str, *, writing: bool = False
    ) -> AsyncIterator[None]:
        """Admits the caller, and reports whatever goes wrong as a gRPC status."""
        try:
            self._check_reachable()
            if self._security:
                config = self._host.switch.config
                self._security.admit(_caller(context), config, database, writing=writing)
            yield
        except Rejected as rejection:
            await context.abort(rejection.code, rejection.message)
        except SetError as error:
            await context.abort(StatusCode[error.code], error.message)

    def _check_reachable(self) -> None:
        if self._host.faults.unreachable:
            raise Rejected(StatusCode.UNAVAILABLE, f"{self._host.switch.name} is unreachable")


def _caller(context: _Context) -> Caller:
    metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
    names = context.auth_context().get("x509_common_name", ())
    return Caller(
        common_name=next(iter(names), b"").decode(),
        username=metadata.get("username", ""),
        password=metadata.get("password", ""),
    )
