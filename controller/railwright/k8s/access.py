"""Authenticates and authorises bearer tokens through the API server."""

import asyncio
import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.base import GROUP
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json, Kind
from railwright.k8s.transport import KubeError
from railwright.k8s.ttl_cache import TtlCache

TOKEN_REVIEW = Kind("authentication.k8s.io/v1", "TokenReview", "tokenreviews", namespaced=False)
ACCESS_REVIEW = Kind(
    "authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews", namespaced=False
)

CACHE_SECONDS = 10.0
"""How long a review is cached, and so how long a revoked token or permission still works."""
# Unauthenticated callers cause reviews, which must not crowd the client that releases pods.
_CONCURRENT_REVIEWS = 4
MOST_WAITING = 64
_REVIEW_SECONDS = 5.0


@dataclass(frozen=True)
class User:
    name: str
    uid: str = ""
    groups: tuple[str, ...] = ()
    extra: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Extra attributes, such as a token's scopes, by which an authoriser may narrow access."""

    @property
    def namespace(self) -> str | None:
        """The user's namespace, if it is a ServiceAccount."""
        kind, _, namespace = self.name.rpartition(":")[0].rpartition(":")
        return namespace if kind == "system:serviceaccount" else None


class ListPermission(NamedTuple):
    """Permission to list one of Railwright's kinds."""

    plural: str
    namespace: str | None = None

    @property
    def attributes(self) -> Json:
        what = {"group": GROUP, "resource": self.plural, "namespace": self.namespace}
        return {"resourceAttributes": {"verb": "list", **what}}

    def __str__(self) -> str:
        where = f"in the namespace {self.namespace}" if self.namespace else "cluster-wide"
        return f"list {self.plural}.{GROUP} {where}"


class GetPermission(NamedTuple):
    """Permission to get a non-resource URL."""

    path: str

    @property
    def attributes(self) -> Json:
        return {"nonResourceAttributes": {"verb": "get", "path": self.path}}

    def __str__(self) -> str:
        return f"get the non-resource URL {self.path}"


Permission = ListPermission | GetPermission


class Access:
    """Cached TokenReviews and SubjectAccessReviews. A review that fails raises `KubeError`."""

    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._users = TtlCache[User | None](CACHE_SECONDS)
        self._permissions = TtlCache[bool](CACHE_SECONDS)
        self._review_limit = asyncio.Semaphore(_CONCURRENT_REVIEWS)
        self._waiting = 0

    async def user_of(self, token: str) -> User | None:
        digest = hashlib.sha256(token.encode()).digest()
        return await self._users.get(digest, lambda: self._authenticate(token))

    async def may(self, user: User, permission: Permission) -> bool:
        key = user, permission
        return await self._permissions.get(key, lambda: self._authorize(user, permission))

    async def _authenticate(self, token: str) -> User | None:
        status = await self._review(TOKEN_REVIEW, {"token": token})
        if not status.get("authenticated"):
            return None
        user = status["user"]
        extra = tuple((key, tuple(values)) for key, values in user.get("extra", {}).items())
        return User(user["username"], user.get("uid", ""), tuple(user.get("groups", ())), extra)

    async def _authorize(self, user: User, permission: Permission) -> bool:
        who = {"user": user.name, "uid": user.uid, "groups": [*user.groups]}
        extra = {key: [*values] for key, values in user.extra}
        status = await self._review(ACCESS_REVIEW, {**who, "extra": extra, **permission.attributes})
        return status.get("allowed") is True

    async def _review(self, kind: Kind, spec: Json) -> Json:
        if self._waiting >= MOST_WAITING:
            raise KubeError("too many tokens are waiting to be checked")
        self._waiting += 1
        try:
            async with asyncio.timeout(_REVIEW_SECONDS), self._review_limit:
                review = await self._client.create(kind, {"metadata": {}, "spec": spec})
        except TimeoutError:
            raise KubeError(f"the Kubernetes API did not answer a {kind.kind} in time") from None
        finally:
            self._waiting -= 1
        status: Json = review.get("status", {})
        return status
