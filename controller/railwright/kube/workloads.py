"""Pods and jobs, reduced to the few fields that decide a claim.

Pods alone say which nodes a job has. A job kind only names the job and says how many to expect.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from railwright.kube.client import JOB, POD, Json, Kind, KubeClient
from railwright.kube.watch import Watch

PROFILE_ANNOTATION = "railwright.dev/profile"


class WorkloadId(NamedTuple):
    """Names recur, so a job is its UID. A pod can cite any UID, so its namespace counts too."""

    namespace: str
    uid: str


@dataclass(frozen=True, slots=True)
class Pod:
    uid: str
    node: str
    resources: frozenset[str]
    workload: WorkloadId
    """Its controller, or itself if it has none."""
    workload_kind: str
    workload_name: str
    profile: str | None


@dataclass(frozen=True, slots=True)
class Job:
    id: WorkloadId
    pods: int
    profile: str | None


def _profile(metadata: Json) -> str | None:
    profile: str | None = metadata.get("annotations", {}).get(PROFILE_ANNOTATION)
    return profile or None


def reduce_pod(pod: Json) -> Pod | None:
    """A pod counts from its binding until its phase ends. Deletion is no end: it may run on."""
    metadata, spec = pod["metadata"], pod["spec"]
    resources = frozenset(
        name
        for container in (*spec["containers"], *spec.get("initContainers", ()))
        for name, amount in container.get("resources", {}).get("requests", {}).items()
        if "/" in name and amount != "0"
    )
    if (
        not resources
        or not spec.get("nodeName")
        or pod["status"]["phase"] in ("Succeeded", "Failed")
    ):
        return None
    owners = (owner for owner in metadata.get("ownerReferences", ()) if owner.get("controller"))
    owner = next(owners, {"kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]})
    workload = WorkloadId(metadata["namespace"], owner["uid"])
    return Pod(
        metadata["uid"],
        spec["nodeName"],
        resources,
        workload,
        owner["kind"],
        owner["name"],
        _profile(metadata),
    )


def _batch_job_pods(spec: Json) -> int:
    parallelism: int = spec.get("parallelism", 1)
    return min(parallelism, spec.get("completions") or parallelism)


JOB_KINDS: dict[Kind, Callable[[Json], int]] = {JOB: _batch_job_pods}
"""Each kind, and how many pods its spec runs at once."""


class Workloads:
    def __init__(self, client: KubeClient) -> None:
        self.pods_of: dict[WorkloadId, dict[str, Pod]] = {}
        self.jobs: dict[WorkloadId, Job] = {}
        self.listeners: list[Callable[[WorkloadId, str | None], None]] = []
        """Told of each workload that changed, and of the pod if one did."""
        self._pods = Watch(client, POD, reduce_pod, self._on_pod, fields="spec.nodeName!=")
        self._jobs = [
            Watch(client, kind, _job_reducer(size), self._on_job)
            for kind, size in JOB_KINDS.items()
        ]

    def pod(self, uid: str) -> Pod | None:
        return self._pods.items.get(uid)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._pods.run())
            for watch in self._jobs:
                group.create_task(watch.run())

    async def synced(self) -> None:
        await asyncio.gather(self._pods.synced.wait(), *(w.synced.wait() for w in self._jobs))

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if old:
            del self.pods_of[old.workload][old.uid]
            if not self.pods_of[old.workload]:
                del self.pods_of[old.workload]
        if new:
            self.pods_of.setdefault(new.workload, {})[new.uid] = new
        for pod in filter(None, (old, new)):
            self._tell(pod.workload, pod.uid)

    def _on_job(self, old: Job | None, new: Job | None) -> None:
        if new:
            self.jobs[new.id] = new
            self._tell(new.id, None)
        elif old:
            del self.jobs[old.id]

    def _tell(self, workload: WorkloadId, pod: str | None) -> None:
        for listener in self.listeners:
            listener(workload, pod)


def _job_reducer(size: Callable[[Json], int]) -> Callable[[Json], Job]:
    def reduce(job: Json) -> Job:
        metadata = job["metadata"]
        return Job(
            WorkloadId(metadata["namespace"], metadata["uid"]),
            size(job["spec"]),
            _profile(metadata),
        )

    return reduce
