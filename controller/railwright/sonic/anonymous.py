"""Tests, without writing, whether a switch's gNMI server accepts writes with no login.

The probe is a Set to STATE_DB. SONiC's server authorises the caller first, and then rejects that
database. It does so before taking the checkpoint on which any Set in flight relies.
"""

from typing import Literal

import grpc
from pygnmi.spec.v080 import gnmi_pb2, gnmi_pb2_grpc

from railwright.api.switch import Management
from railwright.sonic.channel import open_channel
from railwright.sonic.credentials import Credentials
from railwright.sonic.switch import SwitchError

Answer = Literal["Admitted", "NeedsLogin", "ReadOnly", "NoConnection", "Unclear"]

_SECONDS = 15.0
_PATH = ("STATE_DB", "localhost", "RW_PROBE", "absent")
_Code = grpc.StatusCode


async def probe_anonymous_write(management: Management, ca: bytes | None) -> Answer:
    try:
        channel = await open_channel(management, Credentials(ca=ca), _SECONDS)
    except SwitchError:
        return "NoConnection"
    async with channel:
        stub = gnmi_pb2_grpc.gNMIStub(channel)
        request = gnmi_pb2.SetRequest(prefix=gnmi_pb2.Path(origin="sonic-db"))
        request.delete.add(elem=[gnmi_pb2.PathElem(name=name) for name in _PATH])
        try:
            try:
                await stub.Set(request, timeout=_SECONDS)
            except grpc.aio.AioRpcError as error:
                if "native write is disabled" not in (error.details() or ""):
                    raise
                # This server writes only OpenConfig. Every call needs the same login, so try
                # another.
                await stub.Capabilities(gnmi_pb2.CapabilityRequest(), timeout=_SECONDS)
        except grpc.aio.AioRpcError as error:
            return _classify(error.code(), error.details() or "")
    return "Admitted"


def _classify(code: grpc.StatusCode, details: str) -> Answer:
    if "Set RPC does not support" in details:
        return "Admitted"
    if code in (_Code.UNAUTHENTICATED, _Code.PERMISSION_DENIED):
        return "NeedsLogin"
    if "read-only mode" in details:
        return "ReadOnly"
    return "NoConnection" if code == _Code.UNAVAILABLE else "Unclear"
