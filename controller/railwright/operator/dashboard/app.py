"""The app on the dashboard's port: the page, the API, its OpenAPI description and the metrics."""

from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry
from starlette.middleware.base import RequestResponseEndpoint

from railwright.operator.dashboard.leader import Leaders
from railwright.operator.dashboard.routes import PREFIX, api_router
from railwright.operator.dashboard.views import ClusterViews
from railwright.operator.http.guard import Forbidden, Guard, Token
from railwright.operator.http.metrics import add_metrics_route

PAGE = Path(__file__).parents[2] / "templates" / "dashboard"

_POLICY = (
    "default-src 'none'",
    *(f"{source}-src 'self'" for source in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    # With no Trusted Types policy allowed, the browser refuses to parse any string as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def dashboard_app(
    views: ClusterViews, guard: Guard, leaders: Leaders, registry: CollectorRegistry
) -> FastAPI:
    app = FastAPI(title="Railwright dashboard", version="1", openapi_url=None)
    app.include_router(api_router(views, guard, leaders))
    add_metrics_route(app, registry, guard)
    app.add_middleware(GZipMiddleware, compresslevel=1)

    @app.get(f"{PREFIX}/openapi.json", include_in_schema=False)
    async def description(token: Token) -> dict[str, Any]:
        await guard.require(token)
        return app.openapi()

    @app.exception_handler(Forbidden)
    async def forbidden(_: Request, error: Forbidden) -> Response:
        own = {"ownNamespace": error.user.namespace} if error.user.namespace else {}
        return JSONResponse({"detail": error.detail, **own}, error.status_code)

    @app.exception_handler(RequestValidationError)
    async def misnamed(_: Request, error: RequestValidationError) -> Response:
        field = error.errors()[0]["loc"][-1]
        detail = f"The {field} is not a Kubernetes name; use lowercase letters, digits and hyphens"
        return JSONResponse({"detail": detail}, HTTPStatus.UNPROCESSABLE_ENTITY)

    @app.middleware("http")
    async def harden(request: Request, respond: RequestResponseEndpoint) -> Response:
        response = await respond(request)
        response.headers.update(_HEADERS)
        return response

    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app
