"""A job's manifest, with the runtime and the claims that it refers to, as pods and devices."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.workloads import Workloads, class_resources
from railwright.jobs import roles
from railwright.jobs.fields import Field
from railwright.jobs.kinds import CRON_JOB, POD, RAY_JOB, TRAIN_JOB, JobKind
from railwright.jobs.templates import (
    CLAIM,
    DeviceRequest,
    Role,
    Template,
    device_requests,
    profile_in,
)

CLUSTER_RUNTIME, RUNTIME = "ClusterTrainingRuntime", "TrainingRuntime"
_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"


class SizedRole(NamedTuple):
    name: str
    pods: int | None
    template: Template
    requests: tuple[DeviceRequest, ...]
    is_complete: bool
    """Whether all its claims were found."""
    shared: Mapping[str, tuple[DeviceRequest, ...]]
    """Those of `requests` that are in a named ResourceClaim, which all its pods share."""

    def devices(self, resources: Collection[str], classes: Collection[str]) -> int:
        """Each pod's, with those that it shares."""
        names = {*resources, *class_resources(classes)}
        counted = (n for name, n in self.template.resources.items() if name in names)
        return sum(counted) + _amount(self.requests, classes)

    def uses(self, fabric: Workloads, *, is_tenants: bool = False) -> bool:
        """As the webhook judges it: a claim that cannot be read may ask for anything."""
        asked = {request.device_class for request in self.requests}
        classes = asked if self.is_complete else fabric.all_device_classes
        is_on_it = is_tenants and self.template.host_network and fabric.host_network
        return self.pods != 0 and (is_on_it or fabric.are_used_by(self.template.resources, classes))

    def named_nics(self, fabric: Workloads) -> int:
        """How many NICs each pod would claim; 0 for its whole node."""
        template = self.template
        has_others = template.host_network or template.has_attachments or not self.is_complete
        if has_others or self.devices(fabric.all_rdma_resources, ()):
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

    def devices(self, resources: Collection[str], classes: Collection[str]) -> int | None:
        """In all, or None if that depends on the number of nodes."""
        own, shared = 0, dict[str, int]()
        for role in (role for role in self.roles if role.pods != 0):
            each = role.devices(resources, classes)
            if each and role.pods is None:
                return None
            amounts = {claim: _amount(asked, classes) for claim, asked in role.shared.items()}
            own += (role.pods or 0) * (each - sum(amounts.values()))
            shared |= amounts
        return own + sum(shared.values())


def _amount(requests: Iterable[DeviceRequest], classes: Collection[str]) -> int:
    """A request for all of a node's counts as one, the least that meets it."""
    return sum(r.amount or 1 for r in requests if r.device_class in classes and not r.is_fallback)


def sized(kind: JobKind, job: Field, namespace: str, others: Mapping[Ref, Field]) -> SizedJob:
    """Raises Malformed. What it refers to and `others` lacks is left out, with a note."""
    notes: list[str] = []

    def referred(ref: Ref) -> Field | None:
        if ref not in others:
            notes.append(f"{ref} is not in the input, so what it asks for is not counted.")
        return others.get(ref)

    def size(role: Role) -> SizedRole:
        own: list[DeviceRequest] = []
        shared, is_complete = {}, True
        for source in role.template.claims:
            if not (claim := referred(Ref(source.kind, source.name, namespace))):
                is_complete = False
            elif source.kind == CLAIM:
                shared[source.name] = tuple(device_requests(CLAIM, claim))
                notes.append(f"Its pods share ResourceClaim {source.name}, which is counted once.")
            else:
                own += device_requests(source.kind, claim)
        requests = (*own, *(request for asked in shared.values() for request in asked))
        if role.pods is None:
            notes.append("It runs one pod on each node that it selects.")
        notes.extend(
            f"Its request for all of {r.device_class} on a node is counted as one."
            for r in requests
            if r.amount is None
        )
        return SizedRole(*role, requests, is_complete, shared)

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
