"""Serves `/metrics`, which names every tenant's jobs and so requires a token."""

import asyncio
from collections.abc import Iterable

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from railwright.k8s.access import GetPermission
from railwright.operator.http.guard import Guard, Token


class _Collected(Collector):
    def __init__(self, registry: CollectorRegistry) -> None:
        self._families = [*registry.collect()]

    def collect(self) -> Iterable[Metric]:
        return self._families


async def exposition(registry: CollectorRegistry) -> Response:
    """Collects on the event loop, whose state it reads. The slow formatting runs in a thread."""
    text = await asyncio.to_thread(generate_latest, _Collected(registry))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


def add_metrics_route(app: FastAPI, registry: CollectorRegistry, guard: Guard) -> None:
    @app.get("/metrics", include_in_schema=False)
    async def metrics(token: Token) -> Response:
        await guard.require(token, GetPermission("/metrics"))
        return await exposition(registry)


def metrics_app(registry: CollectorRegistry, guard: Guard) -> FastAPI:
    app = FastAPI(openapi_url=None)
    add_metrics_route(app, registry, guard)
    return app
