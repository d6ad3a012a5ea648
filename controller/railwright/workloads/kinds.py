"""The kinds of job: each one's API, how to read its roles, and what it can be a part of."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from railwright.workloads import grove, roles
from railwright.workloads.fields import Field
from railwright.workloads.pod_sets import declared_roles
from railwright.workloads.templates import CLAIM, CLAIM_TEMPLATE, Role

DRA_GROUP = "resource.k8s.io"
DRA_PLURALS = {CLAIM: "resourceclaims", CLAIM_TEMPLATE: "resourceclaimtemplates"}


@dataclass(frozen=True)
class JobKind:
    group: str
    kind: str
    roles: Callable[[Field], Iterator[Role]]
    versions: tuple[str, ...] = ("v1",)
    """The versions to list. An owner is read in whatever version its reference gives."""
    suspend: tuple[str, ...] = ()
    """The path to its suspend flag, which Railwright reads and never writes."""
    part_of: tuple["JobKind", ...] = ()
    """The controllers that create it as part of a larger job. An AppWrapper may wrap any kind."""

    @property
    def plural(self) -> str:
        return f"{self.kind.lower()}s"

    def is_part_of(self, controller: "JobKind | None") -> bool:
        return self is POD or controller is APP_WRAPPER or controller in self.part_of


_SPEC, _RUN_POLICY = ("spec", "suspend"), ("spec", "runPolicy", "suspend")


def _kubeflow(kind: str, key: str) -> JobKind:
    return JobKind("kubeflow.org", kind, roles.kubeflow(key), suspend=_RUN_POLICY)


def _grove(kind: str, roles: Callable[[Field], Iterator[Role]], *part_of: JobKind) -> JobKind:
    return JobKind("grove.io", kind, roles, ("v1alpha1",), part_of=part_of)


def components(wrapper: Field) -> Iterator[tuple[JobKind | None, Field]]:
    """Yields an AppWrapper's components, each with the kind of its `template` if that is a job."""
    for component in wrapper.need("spec").need("components"):
        template = component.need("template")
        if (kind := kind_in(template)) is APP_WRAPPER:
            raise template["kind"].malformed("cannot be nested", "move its components up")
        yield kind, component


def wrapped_roles(
    wrapper: Field,
    roles_of: Callable[[JobKind, Field], Iterable[Role]] = lambda kind, job: kind.roles(job),
) -> Iterator[Role]:
    """Yields an AppWrapper's roles. `podSets` are read only for components of an unknown kind."""
    for kind, component in components(wrapper):
        metadata = component["template"]["metadata"]
        name = metadata["name"].text() or metadata["generateName"].text()
        for role in roles_of(kind, component["template"]) if kind else declared_roles(component):
            yield role._replace(name=f"{name}/{role.name}".strip("/"))


POD = JobKind("", "Pod", roles.pod)
TRAIN_JOB = JobKind("trainer.kubeflow.org", "TrainJob", roles.train_job_alone, ("v1alpha1",), _SPEC)
JOB_SET = JobKind("jobset.x-k8s.io", "JobSet", roles.job_set, ("v1alpha2",), _SPEC, (TRAIN_JOB,))
_MPI_ROLES = roles.kubeflow("mpiReplicaSpecs", workers=0)
MPI_JOB = JobKind("kubeflow.org", "MPIJob", _MPI_ROLES, ("v2beta1", "v1"), _RUN_POLICY)
RAY_JOB = JobKind("ray.io", "RayJob", roles.ray_job, suspend=_SPEC)
LEADER_WORKER_SET = JobKind("leaderworkerset.x-k8s.io", "LeaderWorkerSet", roles.leader_worker_set)
DEPLOYMENT = JobKind("apps", "Deployment", roles.replicas)
APP_WRAPPER = JobKind("workload.codeflare.dev", "AppWrapper", wrapped_roles, ("v1beta2",), _SPEC)
APP_WRAPPER_LABEL = "workload.codeflare.dev/appwrapper"
"""The label in which an AppWrapper puts its name, on each pod template of its components."""
CLIQUE_SETS = (_grove("PodCliqueSet", grove.clique_set), _grove("PodGangSet", grove.clique_set))
_SCALING_GROUP = _grove("PodCliqueScalingGroup", grove.scaling_group, *CLIQUE_SETS)
CRON_JOBS = (
    JobKind("batch", "CronJob", roles.cron(roles.batch), suspend=_SPEC),
    JobKind("batch.volcano.sh", "CronJob", roles.cron(roles.volcano), ("v1alpha1",), _SPEC),
)
RAY_SERVICE = JobKind("ray.io", "RayService", roles.ray_service, suspend=_SPEC)
LAUNCHERS = (*CRON_JOBS, RAY_SERVICE)
"""Kinds that create jobs. Each run or cluster is its own job, so the operator never reads these."""

JOB_KINDS = (
    POD,
    JobKind("batch", "Job", roles.batch, ("v1",), _SPEC, (JOB_SET, MPI_JOB, RAY_JOB)),
    JOB_SET,
    TRAIN_JOB,
    _kubeflow("PyTorchJob", "pytorchReplicaSpecs"),
    _kubeflow("TFJob", "tfReplicaSpecs"),
    _kubeflow("JAXJob", "jaxReplicaSpecs"),
    _kubeflow("XGBoostJob", "xgbReplicaSpecs"),
    _kubeflow("PaddleJob", "paddleReplicaSpecs"),
    MPI_JOB,
    JobKind("batch.volcano.sh", "Job", roles.volcano, ("v1alpha1",)),
    RAY_JOB,
    JobKind("ray.io", "RayCluster", roles.ray_cluster, ("v1",), _SPEC, (RAY_JOB,)),
    LEADER_WORKER_SET,
    JobKind("apps", "StatefulSet", roles.replicas, part_of=(LEADER_WORKER_SET, POD)),
    DEPLOYMENT,
    JobKind("apps", "ReplicaSet", roles.replicas, part_of=(DEPLOYMENT,)),
    JobKind("apps", "DaemonSet", roles.daemons),
    APP_WRAPPER,
    *CLIQUE_SETS,
    _SCALING_GROUP,
    _grove("PodClique", grove.clique, _SCALING_GROUP, *CLIQUE_SETS),
)

_BY_NAME = {(kind.group, kind.kind): kind for kind in JOB_KINDS}


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def job_kind(api_version: str, kind: str) -> JobKind | None:
    return _BY_NAME.get((group_of(api_version), kind))


def kind_in(job: Field) -> JobKind | None:
    """Returns a manifest's kind of job or launcher. A misspelt kind raises, and is not skipped."""
    group, name = group_of(str(job["apiVersion"].value or "")), str(job["kind"].value)
    letters = re.sub("[^a-z]", "", unicodedata.normalize("NFKC", name).lower())
    namesakes = [kind for kind in (*JOB_KINDS, *LAUNCHERS) if kind.kind.lower() == letters]
    for kind in namesakes:
        if kind.group == group and job["apiVersion"].value:
            if kind.kind != name:
                raise job["kind"].malformed(f"there is no kind {name}", f"write {kind.kind}")
            return kind
    if namesakes and "." not in group:
        versions = " or ".join(f"{k.group}/{v}".lstrip("/") for k in namesakes for v in k.versions)
        problem = f"has no kind {name}" if job["apiVersion"] else "is missing"
        raise job["apiVersion"].malformed(problem, f"write {versions}")
    return None
