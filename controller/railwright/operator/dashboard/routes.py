"""The API's routes, and the permissions that each requires."""

from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Request, Response

from railwright.api.base import LABEL_PATTERN, Label, Name
from railwright.k8s.access import ListPermission, User
from railwright.operator.dashboard import models
from railwright.operator.dashboard.leader import Leaders
from railwright.operator.dashboard.merging import merged
from railwright.operator.dashboard.views import ClusterViews
from railwright.operator.http.guard import Guard, Token

PREFIX = "/api/v1"
EVERYTHING = tuple(map(ListPermission, ("fabrics", "switches", "tenants", "fabricintents")))
"""The map and the diffs mix all of these kinds, so they require permission to list them all."""

A = TypeVar("A", bound=models.FabricResponse)

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    401: {
        "model": models.Problem,
        "description": "There is no token, or Kubernetes does not accept it.",
    },
    403: {"model": models.Problem, "description": "The token lacks the permission that is named."},
    404: {"model": models.Problem, "description": "There is no such object."},
    422: {"model": models.Problem, "description": "A name is not one that Kubernetes allows."},
    503: {
        "model": models.Problem,
        "description": "The cluster is not yet read, or does not answer.",
    },
}

Namespace = Annotated[
    str | None,
    Query(
        pattern=LABEL_PATTERN,
        max_length=63,
        description="Only this namespace's jobs. Requires permission to list its intents only.",
    ),
]


def api_router(views: ClusterViews, guard: Guard, leaders: Leaders) -> APIRouter:
    """The routes are async so that they read the operator's state on its own loop."""
    router = APIRouter(prefix=PREFIX, responses=_PROBLEMS)

    def get(path: str, model: type) -> Callable[[Callable[..., Any]], Any]:
        return router.get(path, response_model=model, response_model_exclude_none=True)

    async def admit(token: str, namespace: str | None = None) -> User:
        permissions = (ListPermission("fabricintents", namespace),) if namespace else EVERYTHING
        user = await guard.require(token, *permissions)
        if not views.is_synced:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, "The cluster is not yet read")
        return user

    async def answer(
        request: Request,
        model: type[A],
        view: Callable[[], Awaitable[A | None]],
        what: str,
        switch: str | None = None,
    ) -> A | Response:
        planes = views.planes(fabric := request.path_params["fabric"], switch)
        urls, is_ours_too = leaders.of(fabric, planes)
        theirs = await leaders.ask(urls, request)
        if len(theirs) == 1 and not is_ours_too and theirs[0].status_code != HTTPStatus.OK:
            return theirs[0]
        found = (r.body for r in theirs if r.status_code == HTTPStatus.OK)
        answers = [model.model_validate_json(bytes(body)) for body in found]
        if (is_ours_too or not answers) and (ours := await view()):
            answers.insert(0, ours)
        if not answers:
            raise HTTPException(HTTPStatus.NOT_FOUND, f"There is no {what}")
        return merged(answers, planes)

    @get("/fabrics", models.Fabrics)
    async def fabrics(token: Token, namespace: Namespace = None) -> models.Fabrics:
        """The token's user, and the Fabrics. With a namespace, those on which it has jobs."""
        user = await admit(token, namespace)
        return models.Fabrics(user=user.name, fabrics=views.fabrics(namespace))

    @get("/fabrics/{fabric}", models.Overview)
    async def overview(request: Request, token: Token, fabric: Name) -> models.Overview | Response:
        """A short row for each switch, and the cables between their groups."""
        await admit(token)
        return await answer(
            request, models.Overview, lambda: views.overview(fabric), f"Fabric {fabric}"
        )

    @get("/fabrics/{fabric}/switches/{name}", models.SwitchDetail)
    async def switch(
        request: Request, token: Token, fabric: Name, name: Name
    ) -> models.SwitchDetail | Response:
        """One switch's conditions, ports, counters, pending diff and drift."""
        await admit(token)
        what = f"Switch {name} in Fabric {fabric}"
        return await answer(
            request, models.SwitchDetail, lambda: views.switch(fabric, name), what, name
        )

    @get("/fabrics/{fabric}/jobs", models.Jobs)
    async def jobs(
        request: Request, token: Token, fabric: Name, namespace: Namespace = None
    ) -> models.Jobs | Response:
        """A row for each job, with its gate time and its expected share."""
        await admit(token, namespace)
        what = f"Fabric {fabric}"
        return await answer(request, models.Jobs, lambda: views.jobs(fabric, namespace), what)

    @get("/fabrics/{fabric}/jobs/{namespace}/{name}", models.JobDetail)
    async def job(
        request: Request, token: Token, fabric: Name, namespace: Label, name: Name
    ) -> models.JobDetail | Response:
        """One job, by its FabricIntent. Requires permission to list intents in its namespace."""
        sees_all = await guard.allows(await admit(token, namespace), *EVERYTHING)
        view = partial(views.job, fabric, namespace, name, names_others=sees_all)
        what = f"FabricIntent {namespace}/{name} on Fabric {fabric}"
        return await answer(request, models.JobDetail, view, what)

    return router
