"""Counts the pods and devices of a job, with the runtime and the claims that it refers to."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from railwright.api.base import FieldPath, Ref
from railwright.api.shared_gpus import device_count, share_named
from railwright.api.workloads import Workloads
from railwright.workloads import kinds, roles, templates
from railwright.workloads.fields import Field
from railwright.workloads.kinds import JobKind
from railwright.workloads.templates import CLAIM, CLAIM_TEMPLATE, DeviceRequest, Role, Template

CLUSTER_RUNTIME, RUNTIME = "ClusterTrainingRuntime", "TrainingRuntime"
_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"


class DeviceClaim(NamedTuple):
    requests: tuple[DeviceRequest, ...]
    shared_as: FieldPath
    """Identifies a shared claim among the job's others. Empty if pods do not share it."""
    copies: int = 1


class SizedRole(NamedTuple):
    name: str
    pods: int | None
    template: Template
    requests: tuple[DeviceRequest, ...]
    is_complete: bool
    """Whether all its claims were found."""
    shared: tuple[DeviceClaim, ...]
    """The claims among `requests` that several pods share."""

    def gpus(self, fabrics: Collection[Workloads]) -> int:
        """Counts each pod's GPUs, including shared ones. A fraction of a GPU counts as one."""
        resources = self.template.resources.items()
        asked = {name: n for name, n in resources if any(f.is_gpu(name) for f in fabrics)}
        return device_count(asked) + _amount(self.requests, _gpu_classes(fabrics))

    def uses(self, fabric: Workloads, *, is_tenants: bool = False) -> bool:
        """Whether the pods use the fabric. As in the webhook, an unread claim counts as a use."""
        asked = {request.device_class for request in self.requests}
        classes = asked if self.is_complete else fabric.all_device_classes
        is_on_it = is_tenants and self.template.host_network and fabric.host_network
        return self.pods != 0 and (is_on_it or fabric.are_used_by(self.template.resources, classes))

    def named_nics(self, fabric: Workloads) -> int:
        """Returns how many NICs each pod would claim, or 0 if it claims its whole node."""
        template = self.template
        has_others = template.host_network or template.has_attachments or not self.is_complete
        if has_others or not fabric.all_rdma_resources.isdisjoint(template.resources):
            return 0
        return _amount(self.requests, fabric.rdma_device_classes)


@dataclass(frozen=True)
class SizedJob:
    roles: list[SizedRole]
    profile: str | None
    """The profile on the job or its parts, which takes precedence over that on its pods."""
    is_suspended: bool
    queue: str | None
    notes: list[str]

    def gpus(self, fabrics: Collection[Workloads]) -> int | None:
        """Counts the job's GPUs. Returns None if that depends on the number of nodes."""
        own, shared, classes = 0, dict[FieldPath, int](), _gpu_classes(fabrics)
        for role in (role for role in self.roles if role.pods != 0):
            each = role.gpus(fabrics)
            if each and role.pods is None:
                return None
            amounts = [(claim, _amount(claim.requests, classes)) for claim in role.shared]
            own += (role.pods or 0) * (each - sum(amount for _, amount in amounts))
            shared |= {claim.shared_as: claim.copies * amount for claim, amount in amounts}
        return own + sum(shared.values())


def _gpu_classes(fabrics: Iterable[Workloads]) -> set[str]:
    return {name for fabric in fabrics for name in fabric.gpu_classes}


def _amount(requests: Iterable[DeviceRequest], classes: Collection[str]) -> int:
    """Counts the devices requested. A request for all of a node's counts as one, the minimum."""
    return sum(r.amount or 1 for r in requests if r.device_class in classes and not r.is_fallback)


def sized(kind: JobKind, job: Field, namespace: str, others: Mapping[Ref, Field]) -> SizedJob:
    """Sizes a job, or raises Malformed. An object that `others` lacks is left out, with a note."""
    reader = _Reader(namespace, others)
    found = [*map(reader.size, reader.roles(kind, job))]
    suspend = job if kind.suspend else Field(None)
    for key in kind.suspend:
        suspend = suspend[key]
    queue = job["metadata"]["labels"][_QUEUE_LABEL].text() or None
    profile = profile_of(kind, job, reader.runtime) if kind is not kinds.POD else None
    return SizedJob(found, profile, suspend.flag(), queue, [*dict.fromkeys(reader.notes)])


class _Reader:
    def __init__(self, namespace: str, others: Mapping[Ref, Field]) -> None:
        self.notes: list[str] = []
        self._namespace = namespace
        self._others = others

    def runtime(self, job: Field) -> Field | None:
        return self._referred(_runtime_of(job, self._namespace))

    def roles(self, kind: JobKind, job: Field) -> Iterable[Role]:
        if kind is kinds.APP_WRAPPER:
            return kinds.wrapped_roles(job, self.roles)
        if kind is kinds.TRAIN_JOB and (runtime := self.runtime(job)):
            return roles.train_job(job, runtime)
        if kind is kinds.RAY_JOB and job["spec"]["clusterSelector"].entries():
            self.notes.append("It borrows a RayCluster, whose pods are that cluster's job.")
        if kind in kinds.CRON_JOBS:
            self.notes.append("Each of its runs is a job of this size.")
        if kind is kinds.RAY_SERVICE:
            self.notes.append("Each of its RayClusters is a job of this size. An upgrade runs two.")
        if kind in kinds.CLIQUE_SETS and not job["spec"]["replicas"]:
            self.notes.append("It has no spec.replicas, which Grove takes for 0.")
        return kind.roles(job)

    def size(self, role: Role) -> SizedRole:
        claims = [*self._claims(role.template)]
        found = [claim for claim in claims if claim]
        requests = tuple(request for claim in found for request in claim.requests)
        if any(map(share_named, role.template.resources)):
            self.notes.append("Each slice or fraction of a GPU is counted as one GPU.")
        if role.pods is None:
            self.notes.append("It runs one pod on each node that it selects.")
        for name in (request.device_class for request in requests if request.amount is None):
            self.notes.append(f"Its request for all of {name} on a node is counted as one.")
        shared = tuple(claim for claim in found if claim.shared_as)
        return SizedRole(*role, requests, len(found) == len(claims), shared)

    def _claims(self, template: Template) -> Iterator[DeviceClaim | None]:
        """Yields each of the template's claims, or None for one that is not in the input."""
        for kind, name in template.claims:
            claim = self._referred(Ref(kind, name, self._namespace))
            if claim and kind == CLAIM:
                self.notes.append(f"Its pods share ResourceClaim {name}, which is counted once.")
            shared_as = (name,) if kind == CLAIM else ()
            requests = templates.device_requests(kind, claim) if claim else ()
            yield DeviceClaim(tuple(requests), shared_as) if claim else None
        for shared in template.shared_claims:
            ref = Ref(CLAIM_TEMPLATE, shared.template, shared.namespace or self._namespace)
            spec = shared.spec or (self._referred(ref) or Field(None))["spec"]["spec"]
            requests = templates.requests_in(spec)
            yield DeviceClaim(tuple(requests), shared.path, shared.copies) if spec else None

    def _referred(self, ref: Ref) -> Field | None:
        if ref not in self._others:
            self.notes.append(f"{ref} is not in the input, so what it asks for is not counted.")
        return self._others.get(ref)


def _runtime_of(job: Field, namespace: str) -> Ref:
    runtime = job.need("spec").need("runtimeRef")
    kind, name = runtime["kind"].text(CLUSTER_RUNTIME), runtime.need("name").text()
    if kind not in (CLUSTER_RUNTIME, RUNTIME):
        raise runtime["kind"].malformed("is not a runtime", f"use {CLUSTER_RUNTIME} or {RUNTIME}")
    return Ref(kind, name, namespace if kind == RUNTIME else None)


def profile_of(
    kind: JobKind, job: Field, runtime_of: Callable[[Field], Field | None] = lambda _: None
) -> str | None:
    """Returns the first profile annotation on the objects above the pods, from the top down."""
    top = job["spec"]["jobTemplate"] if kind in kinds.CRON_JOBS else job
    below: Iterable[str | None]
    if kind is kinds.APP_WRAPPER:
        parts = ((of, part["template"]) for of, part in kinds.components(job))
        below = (profile_of(of, part, runtime_of) for of, part in parts if of)
    elif kind in kinds.CLIQUE_SETS:
        cliques = job["spec"]["template"]["cliques"]
        below = (clique["annotations"][templates.PROFILE_ANNOTATION].text() for clique in cliques)
    else:
        runtime = runtime_of(job) if kind is kinds.TRAIN_JOB else None
        job_set = runtime["spec"]["template"] if runtime else top
        jobs = (part["template"] for part in job_set["spec"]["replicatedJobs"])
        below = map(templates.profile_in, (job_set, *jobs))
    return templates.profile_in(top) or next(filter(None, below), None)
