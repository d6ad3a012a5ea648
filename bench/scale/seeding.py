"""Writes objects straight into etcd, as restoring a backup would.

The API server takes 30 ms to admit a Switch of 128 ports, which for the largest fabric adds up to
minutes. An object that is written here has no `managedFields`, and a Switch is then half the size.
"""

import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from uuid import uuid4

import grpc

from railwright.k8s.kinds import NODE


@asynccontextmanager
async def seeding(cluster):
    """Yields a function like `KubeClient.create`, for Nodes and cluster-wide custom resources."""
    async with grpc.aio.insecure_channel(f"unix:{cluster.etcd_socket}") as channel:
        put = channel.unary_unary("/etcdserverpb.KV/Put")

        async def create(kind, body):
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            metadata = {"uid": str(uuid4()), "creationTimestamp": now, "generation": 1}
            stored = kind.typed(body | {"metadata": body["metadata"] | metadata})
            group = kind.api_version.partition("/")[0]
            folder = "minions" if kind == NODE else f"{group}/{kind.plural}"
            key = f"/registry/{folder}/{body['metadata']['name']}"
            await put(_field(1, key) + _field(2, json.dumps(stored, separators=(",", ":"))))

        yield create


def _field(number, text):
    """Encodes a protocol buffer's field of bytes. etcd has no Python stubs of its own."""
    content, header = text.encode(), [number << 3 | 2]
    length = len(content)
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + content
