"""Loads job manifests and the objects that they refer to, from files or from the cluster."""

import dataclasses
from collections import ChainMap, Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from railwright.api.base import Ref
from railwright.api.errors import FieldError, InvalidInput
from railwright.manifests.documents import Document
from railwright.manifests.loading import Loaded
from railwright.manifests.parse import ref_of
from railwright.workloads import kinds
from railwright.workloads.fields import Field, Malformed
from railwright.workloads.sizing import CLUSTER_RUNTIME, RUNTIME, SizedJob, sized

if TYPE_CHECKING:
    from railwright.k8s.client import KubeClient

_KINDS = (*kinds.JOB_KINDS, *kinds.LAUNCHERS)
_RUNTIMES = CLUSTER_RUNTIME, RUNTIME
_REFERRED_TO = {
    **{(kinds.DRA_GROUP, kind): ("v1", plural) for kind, plural in kinds.DRA_PLURALS.items()},
    **{(kinds.TRAIN_JOB.group, k): (*kinds.TRAIN_JOB.versions, f"{k.lower()}s") for k in _RUNTIMES},
}
"""The version and plural of each kind that a job may refer to, by its group and kind."""


class Manifest(NamedTuple):
    ref: Ref
    api_version: str
    kind: kinds.JobKind
    fields: Field


class Manifests(Loaded):
    """Keeps jobs in a list, since several may share a `generateName`, or a kind and a name."""

    def __init__(self, paths: Iterable[Path], namespace: str) -> None:
        self.namespace = namespace
        self.passed_over = Counter[str]()
        self._jobs: list[Manifest] = []
        self._referred_to: dict[Ref, Field] = {}
        self._documents: dict[int, Document] = {}
        """Keyed by the `id` of an object's data."""
        super().__init__(paths)

    def sized(self) -> list[tuple[Manifest, SizedJob]]:
        """Sizes each job. A part, such as a pod, is skipped if its controller is loaded too."""
        uids = {str(job.fields["metadata"]["uid"].value) for job in self._jobs}
        jobs = []
        for job in self._jobs:
            try:
                if uids.isdisjoint(_controller_uids(job)):
                    namespace = job.ref.namespace or self.namespace
                    others = ChainMap(_wrapped_in(job, namespace), self._referred_to)
                    jobs.append((job, sized(job.kind, job.fields, namespace, others)))
            except Malformed as error:
                culprit = self._referred_to.get(error.error.ref or job.ref, job.fields)
                self._record_error(error.error, culprit)
        if self.errors:
            raise InvalidInput(set(self.errors))
        return jobs

    async def add_from(self, client: "KubeClient", *, jobs_too: bool) -> None:
        """Adds the cluster's resources, runtimes and claims. Those from files take precedence."""
        from railwright.k8s.from_cluster import load_cluster
        from railwright.k8s.kinds import Kind
        from railwright.k8s.transport import NotFound

        self.resources.items = (await load_cluster(client)).resources.items | self.resources.items
        served = [(group, v, kind, plural) for (group, kind), (v, plural) in _REFERRED_TO.items()]
        if jobs_too:
            served += [(k.group, v, k.kind, k.plural) for k in _KINDS for v in k.versions]
        namespaces = [None] if jobs_too else {job.ref.namespace for job in self._jobs}
        for group, version, name, plural in served:
            kind = Kind(f"{group}/{version}".lstrip("/"), name, plural, name != CLUSTER_RUNTIME)
            for namespace in namespaces:
                with suppress(NotFound):
                    for item in await client.list(kind, namespace):
                        self._keep(item)

    def _take(self, document: Document) -> None:
        data = document.data
        if isinstance(data, dict):
            self._documents[id(data)] = document
            try:
                if self._keep(data):
                    return
            except Malformed as error:
                self._record_error(error.error, Field(data))
                return
        super()._take(document)
        if isinstance(data, dict) and self.others.get(ref_of(data)) is data:
            self.passed_over[ref_of(data).kind] += 1

    def _keep(self, data: dict[str, Any]) -> bool:
        """Keeps a job, or an object that a job may refer to. Returns False for anything else."""
        version, kind_name = str(data.get("apiVersion") or ""), str(data.get("kind"))
        fields = Field(data, ref_of(data))
        kind = kinds.kind_in(fields)
        if not kind and (kinds.group_of(version), kind_name) not in _REFERRED_TO:
            return False
        metadata = fields.need("metadata")
        name = metadata["name"].text() or metadata["generateName"].text()
        namespace = metadata["namespace"].text() or self.namespace
        name = name or metadata.need("name").text()
        ref = Ref(kind_name, name, None if kind_name == CLUSTER_RUNTIME else namespace)
        if kind:
            self._jobs.append(Manifest(ref, version, kind, Field(data, ref)))
        else:
            self._referred_to.setdefault(ref, Field(data, ref))
        return True

    def _record_error(self, error: FieldError, culprit: Field) -> None:
        if document := self._documents.get(id(culprit.value)):
            line = document.line_of(error.path)
            error = dataclasses.replace(error, file=str(document.file.path), line=line)
        self.errors.append(error)


def _wrapped_in(job: Manifest, namespace: str) -> dict[Ref, Field]:
    """Returns the claim templates and runtimes that an AppWrapper holds for its own jobs."""
    parts = kinds.components(job.fields) if job.kind is kinds.APP_WRAPPER else ()
    objects = (component["template"] for kind, component in parts if not kind)
    return {Ref(o["kind"].text(), o["metadata"]["name"].text(), namespace): o for o in objects}


def _controller_uids(job: Manifest) -> list[str]:
    return [
        owner["uid"].text()
        for owner in job.fields["metadata"]["ownerReferences"]
        if owner["controller"].flag()
        and job.kind.is_part_of(kinds.job_kind(owner["apiVersion"].text(), owner["kind"].text()))
    ]
