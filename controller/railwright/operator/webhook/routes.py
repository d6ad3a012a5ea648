"""The admission webhook's one route."""

import base64
import json
import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from railwright.api.base import Name
from railwright.api.limits import REQUEST_BYTES
from railwright.k8s.kinds import Json
from railwright.k8s.transport import KubeError
from railwright.operator.webhook.admission import Admission
from railwright.operator.webhook.registration import PATH

log = logging.getLogger(__name__)


class _Request(BaseModel):
    uid: str
    namespace: str
    object: dict[str, Any]


class _Review(BaseModel):
    request: _Request


def admission_app(admission: Admission, is_ready: Callable[[], bool]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=REQUEST_BYTES)

    @app.post(PATH + "/{fabric}", response_model=None)
    async def admit(fabric: Name, review: _Review) -> Json:
        request = review.request
        if not is_ready():  # With empty caches, every pod would be admitted without a gate.
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, "the cluster is not yet read")
        try:
            decision = await admission.review(fabric, request.namespace, request.object)
        except KubeError as error:
            # The caller may be anyone, and the cause names jobs and our account.
            log.warning("Cannot review a pod in %r: %s", request.namespace, error)
            detail = "the pod's job cannot be read now; the operator's log says why"
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, detail) from error
        response = {"uid": request.uid, "allowed": True, "warnings": decision.warnings}
        if decision.refusal:
            status = {"code": HTTPStatus.FORBIDDEN, "message": decision.refusal}
            response |= {"allowed": False, "status": status}
        elif decision.patch:
            patch = base64.b64encode(json.dumps(decision.patch).encode()).decode()
            response |= {"patchType": "JSONPatch", "patch": patch}
        return {
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "response": response,
        }

    return app
