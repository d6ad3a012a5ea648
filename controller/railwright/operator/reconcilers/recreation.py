"""Cancels a deletion. Kubernetes cannot, so the resource is deleted and then created again.

It is first copied with its status to a ConfigMap, from which any replica can finish the work.
Meanwhile each Store keeps showing the old object, so no job or gate is affected.
"""

import base64
import gzip
import json
import logging
from contextlib import suppress

from railwright.k8s.client import KubeClient
from railwright.k8s.deletion_marks import without_marks
from railwright.k8s.kinds import CONFIG_MAP, Json, version_of
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import FIELD_MANAGER, Conflict, KubeError, NotFound
from railwright.manifests.parse import ref_of
from railwright.operator.status import DELETING, FINALIZER

log = logging.getLogger(__name__)

COPY_LABEL = "railwright.dev/being-recreated"


class NamespaceGone(Exception):
    """The resource's namespace is being deleted too, so it cannot be recreated."""


class Recreation:
    def __init__(self, client: KubeClient, namespace: str) -> None:
        self._client = client
        self._namespace = namespace

    async def start(self, item: Json) -> None:
        """Copies and recreates a resource. Only the copied version is deleted: no write is lost."""
        metadata = item["metadata"]
        with suppress(Conflict):  # Expected, since the old object still exists.
            await self._create(item, dry_run=True)
        if metadata.get("finalizers") != [FINALIZER]:
            return  # Other finalizers must be removed first.
        await self._save(item)
        patch = {"metadata": {"finalizers": None, "resourceVersion": metadata["resourceVersion"]}}
        with suppress(Conflict, NotFound):  # Even if another replica was first, remove this copy.
            await self._patch(item, patch)
        await self.finish(metadata["uid"])

    async def unfinished(self) -> list[str]:
        """Returns the UIDs of the resources that have a copy."""
        copies = await self._client.list(CONFIG_MAP, self._namespace, labels=COPY_LABEL)
        return [copy["metadata"]["labels"][COPY_LABEL] for copy in copies]

    async def finish(self, uid: str) -> bool:
        """Recreates a resource from its copy, and returns whether there was one."""
        if not (copy := await self._client.find(CONFIG_MAP, _name(uid), self._namespace)):
            return False
        old = _unpacked(copy)
        with suppress(NamespaceGone):
            new = await self._successor(old)
            if new["metadata"]["uid"] == uid:
                return True  # The old object still exists.
            if not new.get("status"):
                await self._restore(old, new)
                log.info("%s was applied again, so its deletion is cancelled", ref_of(old))
        with suppress(NotFound):
            await self._client.delete(CONFIG_MAP, _name(uid), self._namespace)
        return True

    async def _save(self, item: Json) -> None:
        uid = item["metadata"]["uid"]
        metadata = {"name": _name(uid), "namespace": self._namespace, "labels": {COPY_LABEL: uid}}
        data = {"resource": base64.b64encode(gzip.compress(json.dumps(item).encode())).decode()}
        try:
            await self._client.create(CONFIG_MAP, {"metadata": metadata, "binaryData": data})
        except Conflict:
            copy = await self._client.get(CONFIG_MAP, _name(uid), self._namespace)
            if version_of(_unpacked(copy)) < version_of(item):
                await self._client.replace(CONFIG_MAP, copy | {"binaryData": data})

    async def _successor(self, old: Json) -> Json:
        ref = ref_of(old)
        found = await self._client.find(API_KINDS[ref.kind], ref.name, ref.namespace)
        return found or await self._create(old)

    async def _create(self, old: Json, *, dry_run: bool = False) -> Json:
        kept = ("name", "namespace", "labels", "ownerReferences")
        metadata = {name: value for name, value in old["metadata"].items() if name in kept}
        annotations = without_marks(old["metadata"].get("annotations", {}))
        metadata |= {"annotations": annotations, "finalizers": [FINALIZER]}
        body = {"metadata": metadata, "spec": old["spec"]}
        try:
            return await self._client.create(API_KINDS[old["kind"]], body, dry_run=dry_run)
        except KubeError as error:
            is_gone = isinstance(error, NotFound) or "being terminated" in str(error)
            if "namespace" in metadata and is_gone:
                raise NamespaceGone from error
            raise

    async def _restore(self, old: Json, new: Json) -> None:
        """Restores the field managers and then the status, which is what each Store waits for."""
        managers = new["metadata"].get("managedFields", ())
        if all((m["manager"], m["operation"]) == (FIELD_MANAGER, "Update") for m in managers):
            # Otherwise the next server-side apply would conflict with us over every field.
            managed = {"managedFields": old["metadata"].get("managedFields") or [{}]}
            new = await self._patch(old, {"metadata": managed | _precondition(new)})
        status = _carried_over(old, new["metadata"]["generation"])
        await self._patch(old, {"metadata": _precondition(new), "status": status}, "status")

    async def _patch(self, item: Json, body: Json, subresource: str | None = None) -> Json:
        ref, client = ref_of(item), self._client
        kind = API_KINDS[ref.kind]
        return await client.patch(kind, ref.name, body, ref.namespace, subresource=subresource)


def _carried_over(old: Json, generation: int) -> Json:
    """Returns the old status, with `observedGeneration` renumbered for the new object."""

    def renumbered(part: Json) -> Json:
        is_current = part.get("observedGeneration") == old["metadata"]["generation"]
        return part | {"observedGeneration": generation if is_current else 0}

    status = old.get("status", {})
    conditions = [renumbered(c) for c in status.get("conditions", ()) if c["type"] != DELETING]
    return renumbered(status) | {"conditions": conditions}


def _name(uid: str) -> str:
    return f"railwright-copy-{uid}"


def _unpacked(copy: Json) -> Json:
    item: Json = json.loads(gzip.decompress(base64.b64decode(copy["binaryData"]["resource"])))
    return item


def _precondition(item: Json) -> Json:
    return {"resourceVersion": item["metadata"]["resourceVersion"]}
