"""The probes and the gates' release tokens, over plain HTTP and with no login."""

from collections.abc import Callable
from http import HTTPStatus

from fastapi import FastAPI, Response
from prometheus_client import CollectorRegistry

from railwright.operator.http.metrics import exposition
from railwright.operator.webhook.release_tokens import PATH, ReleaseTokens

_ELSEWHERE = "the metrics need a token, at --metrics-port (in the chart, metrics.tlsPort)\n"


def health_app(
    registry: CollectorRegistry,
    is_ready: Callable[[], bool],
    *,
    public_metrics: bool = False,
    tokens: ReleaseTokens | None = None,
) -> FastAPI:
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
        if not public_metrics:  # This port has no TLS, so it must not ask for a token.
            return Response(_ELSEWHERE, HTTPStatus.NOT_FOUND)
        return await exposition(registry)

    @app.get(PATH + "/{nonce}")
    async def release_token(nonce: str) -> Response:
        token = await tokens.once_released(nonce) if tokens and is_ready() else None
        return Response(token, HTTPStatus.OK if token else HTTPStatus.NOT_FOUND)

    return app
