"""FabricIntent: one job's claim on one fabric."""

import hashlib
from typing import Literal

from pydantic import Field, model_validator

from railwright.api.base import Column, Model, Name, Resource, Status, StatusModel
from railwright.api.constraints import IMMUTABLE, keyed_by, model_rules, require_unique
from railwright.api.planes import IntentPlaneStatus
from railwright.api.prediction import PredictionStatus
from railwright.api.slurm import SlurmJob, SlurmStatus
from railwright.api.switch import NicName

MOST_PODS = 256
"""The most pods that one job may have on one node."""
MOST_MEMBERS = 32768
StaticKind = Literal["Dedicated", "Idle"]

# What Argo CD, Flux, Helm and `kubectl apply --prune` mark their objects with.
_GITOPS_MARKS = {
    "argocd.argoproj.io/tracking-id",
    "argocd.argoproj.io/instance",
    "app.kubernetes.io/instance",
    "kustomize.toolkit.fluxcd.io/name",
    "meta.helm.sh/release-name",
    "applyset.kubernetes.io/part-of",
}


class Quarantine(Model):
    boot_id: str = Field(default="", max_length=128)
    """The node's boot ID when its pod was lost. A different boot ID ends the quarantine."""


class Member(Model):
    node: Name
    """A node that some Switch port names as its peer."""
    nics: list[NicName] | None = Field(default=None, min_length=1, max_length=64)
    """The NICs to claim. Defaults to all of the node's."""
    pods: list[str] = Field(default=[], max_length=MOST_PODS)
    """UIDs of the job's pods on this node. The operator fills it in."""
    quarantine: Quarantine | None = None
    """Set if a lost pod may still be running, so that no other owner is given its ports."""
    reserved: bool | None = None
    """Set by the operator while Kueue has assigned the node to the job, and no pod is there yet."""


class Workload(Model):
    kind: str
    """The workload's kind, such as `Job`."""
    name: str
    """Its name, in the intent's namespace."""
    uid: str
    """Its UID, since names are reused."""


def derived_suffix(fabric: str, workload_uid: str) -> str:
    return "-" + hashlib.sha256(f"{fabric} {workload_uid}".encode()).hexdigest()[:8]


class FabricIntentSpec(Model):
    model_config = model_rules(
        (
            "has(self.workload) ? has(oldSelf.workload) && self.workload == oldSelf.workload "
            ": !has(oldSelf.workload)",
            "workload cannot be changed",
        ),
        ("has(self.slurm) == has(oldSelf.slurm)", "slurm cannot be added or removed"),
    )

    fabric: Name = Field(json_schema_extra=IMMUTABLE)
    """The Fabric whose ports are claimed."""
    profile: Name | None = None
    """One of the tenant's TrafficProfiles. Defaults to the tenant's first."""
    members: list[Member] = Field(max_length=MOST_MEMBERS, json_schema_extra=keyed_by("node"))
    """The nodes that must reach each other."""
    workload: Workload | None = None
    """The job that the operator derived this intent from. Omit it in one that you write."""
    standing: StaticKind | None = None
    """Set by the operator on a static claim: a tenant's dedicated nodes, or the idle nodes."""
    slurm: SlurmJob | None = None
    """The Slurm job that it is for. Slurm's hooks set it, and list even nodes on other fabrics."""

    @model_validator(mode="after")
    def _distinct_nodes(self) -> "FabricIntentSpec":
        require_unique((m.node for m in self.members), "node", "members", "node")
        return self


class AllocatedPorts(StatusModel):
    switch: str
    """The leaf."""
    ports: list[str]
    """Its ports. Above 16,384 in all, they are ranges with a step: `Ethernet[0-28:4,64]`."""


class FabricIntentStatus(Status):
    owner: str = ""
    """The owner's name in the switches' rules. It is kept while any port is allocated."""
    holdings: list[AllocatedPorts] = Field(default=[])
    """The allocated ports: recorded before any rule refers to them, and kept until revoked."""
    ports: int = 0
    """How many ports the intent claims."""
    claim: str = ""
    """A digest of those ports, used to detect an edit elsewhere that removes some of them."""
    profile: str = ""
    """The TrafficProfile that it requests, by name or by default."""
    load_balancing: str = ""
    """The load-balancing mode of its leaves."""
    sites: str = ""
    """If it spans sites, the path between them and the kinds of parallelism that suit it."""
    gate_seconds: float | None = None
    """The longest that one of its pods waited, from being bound to passing the start gate."""
    prediction: PredictionStatus = PredictionStatus()
    """Its predicted speed beside the other jobs. It is written later, and delays no pod."""
    planes: list[IntentPlaneStatus] = Field(default=[], json_schema_extra=keyed_by("plane"))
    """What the other planes' leaders report, while the fabric is split over several replicas."""
    slurm: SlurmStatus = SlurmStatus()
    """What a Slurm job's prolog waits for."""


class FabricIntent(Resource):
    """One job's claim on one fabric. The operator derives it from pods, or you write it."""

    plural = "fabricintents"
    short_name = "rwintent"
    namespaced = True
    columns = (
        Column("Fabric", ".spec.fabric"),
        Column("Profile", ".status.profile"),
        Column("Ports", ".status.ports", "integer"),
        Column("Tuned", '.status.conditions[?(@.type=="Tuned")].status'),
        Column("Expected", ".status.prediction.share", wide=True),
        Column("Gate", ".status.gateSeconds", "number", wide=True),
        Column("Owner", ".status.owner", wide=True),
    )

    spec: FabricIntentSpec
    status: FabricIntentStatus = FabricIntentStatus()

    @property
    def is_derived(self) -> bool:
        """Whether the operator derived it from a job. A copy under another name is not."""
        job = self.spec.workload
        return job is not None and self.name.endswith(derived_suffix(self.spec.fabric, job.uid))

    @property
    def reserved_nodes(self) -> set[str]:
        """The nodes that are programmed ahead of their pods. Nothing of the job runs on them."""
        nodes = {member.node for member in self.spec.members if member.reserved}
        return nodes if nodes and self.is_derived else set()

    @property
    def is_only_reserved(self) -> bool:
        return 0 < len(self.reserved_nodes) == len(self.spec.members)

    @property
    def follows_a_scheduler(self) -> bool:
        """Whether a program keeps its members up to date, and empties them when the job ends."""
        return self.is_derived or self.spec.slurm is not None

    @property
    def awaits_prolog(self) -> bool:
        """Whether it is a Slurm job that has not yet been allowed to start."""
        return bool(self.spec.slurm and self.spec.slurm.prolog)

    @property
    def has_work(self) -> bool:
        """Whether a scheduler's job is on any member, as against only holding one in quarantine."""
        return any(m.pods or (self.spec.slurm and not m.quarantine) for m in self.spec.members)

    @property
    def has_ended(self) -> bool:
        """Whether its job is over. Deleting a scheduler's or a pruned intent does not end it."""
        deleted = self.metadata.deletion_timestamp is not None
        return not self.spec.members if self.follows_a_scheduler or self.was_pruned else deleted

    @property
    def was_pruned(self) -> bool:
        """Whether a GitOps tool deleted it, which does not mean that its job has ended."""
        metadata = self.metadata
        is_tracked = not _GITOPS_MARKS.isdisjoint(metadata.labels | metadata.annotations)
        is_deleted = metadata.deletion_timestamp is not None
        return (
            is_tracked
            and is_deleted
            and bool(self.status.holdings)
            and not self.follows_a_scheduler
        )
