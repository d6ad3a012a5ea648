"""A job's manifest, with the runtime and the claims that it refers to, as pods and devices."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.workloads import Workloads
from railwright.jobs import roles
from railwright.jobs.fields import Field
from railwright.jobs.kinds import CRON_JOB, POD, RAY_JOB, TRAIN_JOB, JobKind
from railwright.jobs.templates import DeviceRequest, Role, Template, device_requests, profile_in

CLUSTER_RUNTIME, RUNTIME = "ClusterTrainingRuntime", "TrainingRuntime"
_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"


class SizedRole(NamedTuple):
    name: str
    pods: int | None
    template: Template
    requests: tuple[DeviceRequest, ...]
    is_complete: bool
    """Whether all its claims were found."""

    def devices(self, resources: Collection[str], classes: Collection[str]) -> int:
        """Each pod's. A request for all of a node's counts as one, the least that meets it."""
        firsts = (r for r in self.requests if r.device_class in classes and not r.is_fallback)
        counted = (n for name, n in self.template.resources.items() if name in resources)
        return sum(counted) + sum(request.amount or 1 for request in firsts)

    def uses(self, fabric: Workloads) -> bool:
        classes = {request.device_class for request in self.requests}
        return self.pods != 0 and fabric.are_used_by(self.template.resources, classes)

    def named_nics(self, fabric: Workloads) -> int:
        """How many NICs each pod would claim; 0 for its whole node."""
        template = self.template
        has_others = template.host_network or template.has_attachments or not self.is_complete
        if has_others or self.devices(fabric.rdma_resources, ()):
            return 0
        return self.devices((), fabric.rdma_device_classes)


@dataclass(frozen=True)
class SizedJob:
    roles: list[SizedRole]
    profile: str | None
    """That of the job or of its parts, which goes before its pods'."""
    is_suspended: bool
    queue: str | None
    notes: list[str]


def sized(kind: JobKind, job: Field, namespace: str, others: Mapping[Ref, Field]) -> SizedJob:
    """Raises Malformed. What it refers to and `others` lacks is left out, with a note."""
    notes: list[str] = []

    def referred(ref: Ref) -> Field | None:
        if ref not in others:
            notes.append(f"{ref} is not in the input, so what it asks for is not counted.")
        return others.get(ref)

    def size(role: Role) -> SizedRole:
        claims = [(c.kind, referred(Ref(c.kind, c.name, namespace))) for c in role.template.claims]
        requests = tuple(r for of, claim in claims if claim for r in device_requests(of, claim))
        if role.pods is None:
            notes.append("It runs one pod on each node that it selects.")
        notes.extend(
            f"Its request for all of {r.device_class} on a node is counted as one."
            for r in requests
            if r.amount is None
        )
        return SizedRole(*role, requests, all(claim for _, claim in claims))

    runtime = referred(_runtime_of(job, namespace)) if kind is TRAIN_JOB else None
    found = [*map(size, roles.train_job(job, runtime) if runtime else kind.roles(job))]
    if kind is RAY_JOB and job["spec"]["clusterSelector"].entries():
        notes.append("It borrows a RayCluster, whose pods are that cluster's job.")
    if kind is CRON_JOB:
        notes.append("Each of its runs is a job of this size.")
    suspend = job if kind.suspend else Field(None)
    for key in kind.suspend:
        suspend = suspend[key]
    queue = job["metadata"]["labels"][_QUEUE_LABEL].text() or None
    profile = next(filter(None, map(profile_in, _owners(kind, job, runtime))), None)
    return SizedJob(found, profile, suspend.flag(), queue, list(dict.fromkeys(notes)))


def _runtime_of(job: Field, namespace: str) -> Ref:
    runtime = job.need("spec").need("runtimeRef")
    kind, name = runtime["kind"].text(CLUSTER_RUNTIME), runtime.need("name").text()
    if kind not in (CLUSTER_RUNTIME, RUNTIME):
        raise runtime["kind"].malformed("is no runtime's", f"use {CLUSTER_RUNTIME} or {RUNTIME}")
    return Ref(kind, name, namespace if kind == RUNTIME else None)


def _owners(kind: JobKind, job: Field, runtime: Field | None) -> list[Field]:
    """The objects that would be above its pods, or their templates, from the top down."""
    if kind is POD:
        return []
    top = job["spec"]["jobTemplate"] if kind is CRON_JOB else job
    job_set = runtime["spec"]["template"] if runtime else top
    return [top, job_set, *(part["template"] for part in job_set["spec"]["replicatedJobs"])]
