"""The dashboard over resources in memory, with no cluster: for sizes that twins cannot reach."""

import asyncio
import socket
from contextlib import asynccontextmanager, suppress

from prometheus_client import CollectorRegistry

from railwright.k8s import store as stores
from railwright.k8s.access import TOKEN_REVIEW, Access
from railwright.k8s.lease import Leadership
from railwright.k8s.leases import Leases
from railwright.operator.dashboard.app import dashboard_app
from railwright.operator.dashboard.leader import Leaders
from railwright.operator.dashboard.views import ClusterViews
from railwright.operator.http.guard import Guard
from railwright.operator.http.server import serve
from railwright.operator.shards.replicas import Replicas

TOKEN = "the-readers-token"


class Reviews:
    """An API server that knows one token, which may do anything."""

    def __init__(self):
        self.asked, self.error, self.is_open = [], None, asyncio.Event()
        self.is_open.set()

    async def create(self, kind, body):
        self.asked.append(body["spec"])
        await self.is_open.wait()
        if self.error:
            raise self.error
        if kind != TOKEN_REVIEW:
            return {"status": {"allowed": True}}
        user = {"username": "reader", "groups": ["staff"], "extra": {"scopes": ["read"]}}
        return {
            "status": {"authenticated": True, "user": user}
            if body["spec"]["token"] == TOKEN
            else {}
        }


def reported(document, reason, message="", *, ready=True, **status):
    """The document as the cluster would have it, with a status."""
    condition = {
        "reason": reason,
        "message": message,
        "lastTransitionTime": "",
        "observedGeneration": 1,
    }
    conditions = [{"type": "Ready", "status": str(ready), **condition}]
    conditions += [] if ready else [{"type": "Stalled", "status": "True", **condition}]
    metadata = document["metadata"]
    server = {"generation": 1, "uid": metadata["name"], "creationTimestamp": "2026-01-01T00:00:00Z"}
    return document | {
        "metadata": metadata | server,
        "status": {"conditions": conditions, **status},
    }


async def store_of(documents):
    store = stores.Store(None)
    for document in documents:
        store._on_change(None, store._reduce(document))
    await store._rebuild()
    store.synced.set()
    return store


@asynccontextmanager
async def serving(store, led, reviews, is_current=lambda: True):
    alone = Replicas(Leases(None, "", 1), Leadership(None, "", "", "alone"), is_current)
    views, leaders = ClusterViews(store, led, is_current, {}), Leaders(alone, None)
    app = dashboard_app(views, Guard(Access(reviews)), leaders, CollectorRegistry())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = asyncio.create_task(serve(app, listener))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.cancel()
            with suppress(asyncio.CancelledError):
                await server
