"""A Kubernetes client that speaks plain JSON.

The official package supplies authentication and transport. Its typed models are left out:
they take several times the CPU and memory, and callers keep only a few fields of each object.
"""

import asyncio
import builtins
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from http import HTTPStatus
from typing import cast

import aiohttp

from railwright.k8s.kinds import JSON, Json, Kind, version_of
from railwright.k8s.transport import (
    FIELD_MANAGER,
    Conflict,
    KubeError,
    NotFound,
    Query,
    Transport,
    error_for,
)

PatchFor = Callable[[Json], Json | None]

REQUEST_SECONDS = 30.0
_MOST_CONFLICTS = 20


class KubeClient(Transport):
    """Requests to one cluster. Each has a deadline, and fails with a `KubeError`."""

    async def get(self, kind: Kind, name: str, namespace: str | None = None) -> Json:
        return await self._request("GET", kind.path(namespace, name))

    async def find(self, kind: Kind, name: str, namespace: str | None = None) -> Json | None:
        """Like `get`, but returns None if the object does not exist."""
        with suppress(NotFound):
            return await self.get(kind, name, namespace)
        return None

    async def list(
        self,
        kind: Kind,
        namespace: str | None = None,
        *,
        labels: str | None = None,
        fields: str | None = None,
        keep: Callable[[Json], object] = lambda _: True,
    ) -> builtins.list[Json]:
        """Lists the objects that match the selectors and `keep`, in one namespace or in all."""

        async def read(*, is_whole: bool) -> builtins.list[Json]:
            pages = self.pages(kind, namespace, labels=labels, fields=fields, is_whole=is_whole)
            return [item async for page in pages for item in page["items"] if keep(item)]

        try:
            return await read(is_whole=False)
        except KubeError as error:
            if error.status != HTTPStatus.GONE:
                raise
        # The first page's version was compacted. That could happen again, so do not paginate.
        return await read(is_whole=True)

    async def pages(
        self,
        kind: Kind,
        namespace: str | None = None,
        *,
        labels: str | None = None,
        fields: str | None = None,
        is_whole: bool = False,
    ) -> AsyncIterator[Json]:
        """Yields one consistent list a page at a time, so that it need not fit in memory."""
        limit = None if is_whole else kind.page_size
        query: Query = {"labelSelector": labels, "fieldSelector": fields, "limit": limit}
        accept = kind.media_type(is_list=True)
        while True:
            page = await self._request("GET", kind.path(namespace), query, accept=accept)
            page["items"] = [kind.typed(item) for item in page["items"] or ()]
            yield page
            if not (token := page["metadata"].get("continue")):
                return
            query = {**query, "continue": token}

    async def version(self, kind: Kind, namespace: str | None = None) -> int:
        """Returns the server's current resource version."""
        accept = kind.metadata.media_type(is_list=True)
        return version_of(
            await self._request("GET", kind.path(namespace), {"limit": 1}, accept=accept)
        )

    async def events(
        self,
        kind: Kind,
        since: str,
        *,
        seconds: int,
        namespace: str | None = None,
        labels: str | None = None,
        fields: str | None = None,
    ) -> AsyncGenerator[Json, None]:
        """Yields the watch events after a resource version, until the server ends the stream.

        The server is asked to end it after `seconds`. A stream that lasts much longer is dead.
        """
        query: Query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": since,
            "timeoutSeconds": seconds,
            "labelSelector": labels,
            "fieldSelector": fields,
        }
        request, deadline = f"WATCH {kind.path(namespace)}", _in(seconds * 1.25)
        with self._transport_errors(request):
            async with (
                await self._send(
                    "GET", kind.path(namespace), query, accept=kind.media_type(), deadline=deadline
                ) as response,
                aclosing(_whole_lines(response.content, deadline)) as lines,
            ):
                async for line in lines:
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        status = event["object"]
                        raise error_for(request, status.get("code", 500), status.get("message", ""))
                    yield event

    async def create(self, kind: Kind, body: Json, *, dry_run: bool = False) -> Json:
        path = kind.path(body["metadata"].get("namespace"))
        query: Query = {"fieldManager": FIELD_MANAGER, "dryRun": "All" if dry_run else None}
        return await self._request("POST", path, query, kind.typed(body), accept=kind.media_type())

    async def replace(self, kind: Kind, body: Json) -> Json:
        """Overwrites an object. Raises `Conflict` if the body's resource version is stale."""
        query = {"fieldManager": FIELD_MANAGER}
        return await self._request("PUT", _path_of(kind, body), query, kind.typed(body))

    async def patch(
        self,
        kind: Kind,
        name: str,
        body: Json,
        namespace: str | None = None,
        *,
        subresource: str | None = None,
        is_strategic: bool = False,
    ) -> Json:
        """Sends a JSON merge patch: `None` removes a key, and lists are replaced whole.

        A strategic patch merges some lists instead. Only Kubernetes' own kinds take one.
        """
        path = kind.path(namespace, name) + (f"/{subresource}" if subresource else "")
        query = {"fieldManager": FIELD_MANAGER}
        media_type = f"application/{'strategic-' * is_strategic}merge-patch+json"
        return await self._request("PATCH", path, query, body, media_type, accept=kind.media_type())

    async def amend(
        self, kind: Kind, item: Json, patch_for: PatchFor, *, subresource: str | None = None
    ) -> bool:
        """Patches an object only at the version that `patch_for` saw, rereading after a conflict.

        Returns False if no patch is needed, or the object is gone.
        """
        first, conflicts = item["metadata"], 0
        name, namespace = first["name"], first.get("namespace")
        with suppress(NotFound):
            while item["metadata"]["uid"] == first["uid"] and (patch := patch_for(item)):
                version = {"resourceVersion": item["metadata"]["resourceVersion"]}
                body = patch | {"metadata": patch.get("metadata", {}) | version}
                try:
                    await self.patch(kind, name, body, namespace, subresource=subresource)
                    return True
                except Conflict:
                    if (conflicts := conflicts + 1) == _MOST_CONFLICTS:
                        raise
                item = await self.get(kind, name, namespace)
        return False

    async def amend_named(
        self,
        kind: Kind,
        name: str,
        patch_for: PatchFor,
        namespace: str | None = None,
        *,
        subresource: str | None = None,
    ) -> bool:
        """Reads an object, and amends it if it exists."""
        item = await self.find(kind, name, namespace)
        return item is not None and await self.amend(kind, item, patch_for, subresource=subresource)

    async def apply(self, kind: Kind, body: Json) -> Json:
        """Applies server-side, taking over any field that another manager holds."""
        query = {"fieldManager": FIELD_MANAGER, "force": "true"}
        path, media_type = _path_of(kind, body), "application/apply-patch+yaml"
        return await self._request(
            "PATCH", path, query, kind.typed(body), media_type, accept=kind.media_type()
        )

    async def delete(
        self,
        kind: Kind,
        name: str,
        namespace: str | None = None,
        *,
        uid: str | None = None,
        **options: object,
    ) -> None:
        """Deletes an object and, in the background, its dependents.

        With `uid`, another object of the same name is kept, and `Conflict` is raised. `options` are
        fields of DeleteOptions, such as `gracePeriodSeconds`.
        """
        body: Json = {"propagationPolicy": "Background", **options}
        if uid:
            body["preconditions"] = {"uid": uid}
        await self._request("DELETE", kind.path(namespace, name), body=body)

    async def _request(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: Json | None = None,
        content_type: str = JSON,
        *,
        accept: str = JSON,
    ) -> Json:
        deadline = _in(REQUEST_SECONDS)
        with self._transport_errors(f"{method} {path}"):
            async with (
                await self._send(
                    method, path, query or {}, body, content_type, accept=accept, deadline=deadline
                ) as response,
                asyncio.timeout_at(deadline),
            ):
                return cast(Json, json.loads(await response.read()))


def _in(seconds: float) -> float:
    return asyncio.get_running_loop().time() + seconds


def _path_of(kind: Kind, body: Json) -> str:
    return kind.path(body["metadata"].get("namespace"), body["metadata"]["name"])


async def _whole_lines(
    stream: aiohttp.StreamReader, deadline: float
) -> AsyncGenerator[bytes, None]:
    """Yields complete lines. Unlike aiohttp's reader, it has no size limit and skips a cut line."""
    unfinished = b""
    while True:
        async with asyncio.timeout_at(deadline):
            if not (chunk := await stream.readany()):
                return
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in lines:
            yield line
