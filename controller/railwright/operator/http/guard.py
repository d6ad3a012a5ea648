"""Admits a request only if its Kubernetes token has the required permissions."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from railwright.k8s.access import Access, Permission, User
from railwright.k8s.transport import KubeError

log = logging.getLogger(__name__)

_BEARER = HTTPBearer(auto_error=False, description="A token that Kubernetes accepts.")


async def _token(sent: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> str:
    return sent.credentials if sent else ""


Token = Annotated[str, Depends(_token)]


class Forbidden(HTTPException):
    def __init__(self, user: User, permission: Permission) -> None:
        super().__init__(HTTPStatus.FORBIDDEN, f"{user.name} may not {permission}")
        self.user = user


class Guard:
    def __init__(self, access: Access) -> None:
        self._access = access

    async def require(self, token: str | None, *permissions: Permission) -> User:
        if not token:
            raise _unknown("Send a Kubernetes token, as `Authorization: Bearer TOKEN`")
        with _failing_closed():
            user = await self._access.user_of(token)
            if user is None:
                raise _unknown("Kubernetes does not accept this token; it may have expired")
            for permission in permissions:
                if not await self._access.may(user, permission):
                    raise Forbidden(user, permission)
        return user

    async def allows(self, user: User, *permissions: Permission) -> bool:
        with _failing_closed():
            for permission in permissions:
                if not await self._access.may(user, permission):
                    return False
        return True


def _unknown(detail: str) -> HTTPException:
    return HTTPException(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except KubeError as error:
        # The cause names the API server and our account, so it is only logged.
        log.warning("Cannot check a token: %s", error)
        detail = "The token cannot be checked with Kubernetes now; the operator's log says why"
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, detail) from error
