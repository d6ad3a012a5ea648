"""Probes and metrics."""

from collections.abc import Callable
from http import HTTPStatus

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest


def health_app(registry: CollectorRegistry, is_ready: Callable[[], bool]) -> FastAPI:
    """The routes are async so that they run on the operator's loop, and stall if it does."""
    app = FastAPI(openapi_url=None)

    @app.get("/healthz")
    async def alive() -> Response:
        return Response("ok\n")

    @app.get("/readyz")
    async def ready() -> Response:
        if is_ready():
            return Response("ok\n")
        return Response("its view of the cluster is not current\n", HTTPStatus.SERVICE_UNAVAILABLE)

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app
