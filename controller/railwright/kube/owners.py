"""The job that a pod belongs to, found by following its controllers."""

from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.workloads import Workloads
from railwright.kube.client import KubeClient
from railwright.kube.pods import Pod


class WorkloadId(NamedTuple):
    """Names recur, so a job is its UID. A pod can cite any UID, so its namespace counts too."""

    namespace: str
    uid: str


@dataclass(frozen=True)
class Workload:
    id: WorkloadId
    kind: str
    name: str
    profile: str | None = None
    is_read: bool = False
    """Whether the object itself was read, as against only cited by its pods."""

    def pods_using(self, fabric: Workloads) -> int:
        """How many of the pods that it runs at once use this fabric; 0 if that is not known."""
        return 0


class Owners:
    def __init__(self, client: KubeClient) -> None:
        self._client = client

    async def workload_of(self, pod: Pod) -> Workload:
        """Raises KubeError only where asking again may give another answer."""
        owner = pod.owner
        kind, name, uid = (
            (owner.kind, owner.name, owner.uid) if owner else ("Pod", pod.name, pod.uid)
        )
        return Workload(WorkloadId(pod.namespace, uid), kind, name)
