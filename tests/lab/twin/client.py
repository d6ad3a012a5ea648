"""The least gNMI client that the server's tests need, straight on the stubs."""

import json
from contextlib import asynccontextmanager

import grpc
import pytest
from pygnmi.spec.v080 import gnmi_pb2 as gnmi
from pygnmi.spec.v080.gnmi_pb2_grpc import gNMIStub

from railwright.lab.twin import TwinServer, TwinSwitch
from tests.lab.twin.leaf import leaf

OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]


def path(*names, **options):
    return gnmi.Path(elem=[gnmi.PathElem(name=name) for name in names], **options)


def native(*names):
    return path("CONFIG_DB", "localhost", *names, origin="sonic-db")


def set_request(ops):
    def updates(pairs):
        return [
            gnmi.Update(path=native(*at), val={"json_ietf_val": json.dumps(value).encode()})
            for at, value in pairs
        ]

    return gnmi.SetRequest(
        delete=[native(*at) for at in ops.deletes],
        replace=updates(ops.replaces),
        update=updates(ops.updates),
    )


class Client:
    def __init__(self, channel, metadata=()):
        self.stub = gNMIStub(channel)
        self.metadata = metadata

    def set(self, ops, timeout=30):
        return self.stub.Set(set_request(ops), metadata=self.metadata, timeout=timeout)

    async def get(self, *names, target=None):
        request = gnmi.GetRequest(
            prefix=path(target=target),
            path=[path(*names) if target else native(*names)],
            encoding=gnmi.JSON_IETF,
        )
        reply = await self.stub.Get(request, metadata=self.metadata, timeout=30)
        if not reply.notification:
            return None
        value = reply.notification[0].update[0].val
        return value.string_val or json.loads(value.json_ietf_val)


@asynccontextmanager
async def connect(address, credentials=None, metadata=()):
    if credentials:
        channel = grpc.aio.secure_channel(address, credentials, OPTIONS)
    else:
        channel = grpc.aio.insecure_channel(address, OPTIONS)
    async with channel:
        yield Client(channel, metadata)


@asynccontextmanager
async def serving(config=None, version="202605", **options):
    """A server with one switch named leaf, and a client of it."""
    async with (
        TwinServer([TwinSwitch("leaf", config or leaf(), version)], **options) as server,
        connect(server.address("leaf")) as client,
    ):
        yield server, client


async def failure(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value.code().name, caught.value.details()
