"""Serves `/metrics`, which names every tenant's jobs and so requires a token."""

import asyncio
from collections.abc import Iterable

from fastapi import APIRouter, FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from railwright.k8s.access import Getting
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


def metrics_router(registry: CollectorRegistry, guard: Guard) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/metrics")
    async def metrics(token: Token) -> Response:
        await guard.require(token, Getting("/metrics"))
        return await exposition(registry)

    return router


def metrics_app(registry: CollectorRegistry, guard: Guard) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(metrics_router(registry, guard))
    return app
