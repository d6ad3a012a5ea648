"""Finds the job that a pod belongs to, by following its controller references.

Each controller is read by name on demand, so nothing is watched and a CRD may be added at any time.
"""

import logging
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.workloads import Workloads
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Kind
from railwright.k8s.ttl_cache import TtlCache
from railwright.operator.sources.devices import MOST_CLAIMS, wanted_by
from railwright.operator.sources.pods import Owner, Pod, controller_of
from railwright.operator.sources.references import read_referenced
from railwright.workloads.fields import Malformed
from railwright.workloads.kinds import APP_WRAPPER, POD, TRAIN_JOB, JobKind, job_kind
from railwright.workloads.sizing import profile_of
from railwright.workloads.templates import Role, profile_in

log = logging.getLogger(__name__)

FRESH_SECONDS = 3.0
"""How long a controller is cached, and so how late a resize or a new profile may be seen."""
MOST_CACHED = 4096
_LONGEST_CHAIN = 8
_APP_WRAPPER_VERSION = f"{APP_WRAPPER.group}/{APP_WRAPPER.versions[0]}"
_ANY_UID = ""
"""For a label, which gives only a name. A real owner reference always has a UID."""


class WorkloadId(NamedTuple):
    """Identifies a job. Names are reused, and a pod can refer to any UID, even another tenant's."""

    namespace: str
    uid: str


class Demand(NamedTuple):
    pods: int
    resources: frozenset[str]
    device_classes: frozenset[str]


@dataclass(frozen=True)
class Workload:
    id: WorkloadId
    kind: str
    name: str
    profile: str | None = None
    is_read: bool = False
    """Whether the job's object was read, and is not just known from its pods' references."""
    demands: tuple[Demand, ...] = ()
    api_version: str = ""

    def pods_using(self, fabric: Workloads) -> int:
        """How many of the pods that it runs at once use this fabric; 0 if that is not known."""
        return sum(
            d.pods for d in self.demands if fabric.are_used_by(d.resources, d.device_classes)
        )


def referenced_workload(pod: Pod) -> Workload:
    """Returns the pod's controller as its job, without reading it, or else the pod itself."""
    version, kind, name, uid = pod.owner or ("v1", POD.kind, pod.name, pod.uid)
    return Workload(WorkloadId(pod.namespace, uid), kind, name, api_version=version)


class _Controller(NamedTuple):
    kind: JobKind
    uid: str
    whole: Owner | None
    """The parent controller, if both are parts of one job."""
    profile: str | None
    demands: tuple[Demand, ...]


class Owners:
    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._records = TtlCache[_Controller | None](FRESH_SECONDS, MOST_CACHED)

    async def workload_of(self, pod: Pod) -> Workload:
        """Returns a pod's job. Raises `KubeError` only if a retry may help."""
        if not pod.owner:
            return referenced_workload(pod)
        return await self.workload_above(pod.namespace, pod.owner, pod.app_wrapper)

    async def workload_above(self, namespace: str, owner: Owner, app_wrapper: str = "") -> Workload:
        """Returns the job of the pods that have this controller, and this AppWrapper's label."""
        top, chain = owner, dict[Owner, _Controller]()
        while len(chain) < _LONGEST_CHAIN and (record := await self._controller(namespace, top)):
            chain[top] = record
            if not record.whole or record.whole in chain:
                break
            top = record.whole
        # A controller that we may not read hides its parent, so fall back on AppWrapper's label.
        if app_wrapper and job_kind(top.api_version, top.kind) is not APP_WRAPPER:
            named = Owner(_APP_WRAPPER_VERSION, APP_WRAPPER.kind, app_wrapper, _ANY_UID)
            if record := await self._controller(namespace, named):
                top = named._replace(uid=record.uid)
                chain[top] = record
        records = list(reversed(chain.values()))
        profile = next((record.profile for record in records if record.profile), None)
        # A TrainJob's size is partly in its runtime, and wholly in its JobSet.
        sizes = (record.demands for record in records if record.kind is not TRAIN_JOB)
        demands = next(sizes, ()) if top in chain else ()
        job = WorkloadId(namespace, top.uid)
        return Workload(job, top.kind, top.name, profile, top in chain, demands, top.api_version)

    async def _controller(self, namespace: str, owner: Owner) -> _Controller | None:
        kind = job_kind(owner.api_version, owner.kind)
        if not kind:
            return None
        key = namespace, owner
        return await self._records.get(key, lambda: self._read(kind, namespace, owner))

    async def _read(self, kind: JobKind, namespace: str, owner: Owner) -> _Controller | None:
        served = Kind(owner.api_version, kind.kind, kind.plural, namespaced=True)
        job = await read_referenced(self._client, served, namespace, owner.name)
        uid = job["metadata"]["uid"].text()
        if not job or owner.uid not in (uid, _ANY_UID):
            return None
        above = controller_of(job["metadata"].value)
        is_part = above and kind.is_part_of(job_kind(above.api_version, above.kind))
        try:
            roles, profile = list(kind.roles(job)), profile_of(kind, job)
        except Malformed as error:
            log.debug("A job's size is not known: %s", error)
            roles, profile = [], profile_in(job)
        demands = await self._demands(namespace, roles)
        return _Controller(kind, uid, above if is_part else None, profile, demands)

    async def _demands(self, namespace: str, roles: list[Role]) -> tuple[Demand, ...]:
        sources = list(dict.fromkeys(claim for role in roles for claim in role.template.claims))
        wanted = {s: await wanted_by(self._client, namespace, s) for s in sources[:MOST_CLAIMS]}
        return tuple(
            Demand(
                role.pods or 0,
                frozenset(role.template.resources),
                frozenset(name for s in role.template.claims for name, _ in wanted.get(s) or ()),
            )
            for role in roles
        )
