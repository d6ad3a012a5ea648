"""FabricIntent: one job's claim on one fabric."""

import hashlib
from typing import Literal

from pydantic import ConfigDict, Field, model_validator

from railwright.api.base import (
    IMMUTABLE,
    Column,
    Model,
    Name,
    Resource,
    Status,
    StatusModel,
    cel,
    keyed_by,
    require_unique,
)
from railwright.api.prediction import PredictionStatus
from railwright.api.switch import NicName

MOST_PODS = 256
"""Of one job on one node."""
Standing = Literal["Dedicated", "Idle"]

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
    """The node's boot ID when its pod was lost. Another one ends the quarantine."""


class Member(Model):
    node: Name
    """A node that some Switch port names as its peer."""
    nics: list[NicName] | None = Field(default=None, min_length=1, max_length=64)
    """Absent, the member claims all of its node's."""
    pods: list[str] = Field(default=[], max_length=MOST_PODS)
    """UIDs of the job's pods on this node. The operator fills it in."""
    quarantine: Quarantine | None = None
    """Set where a pod was lost and may run on, so that its ports pass to no one else."""


class Workload(Model):
    kind: str
    """Such as `Job`."""
    name: str
    """Its name, in the intent's namespace."""
    uid: str
    """Its UID, since names recur."""


def derived_suffix(fabric: str, workload_uid: str) -> str:
    return "-" + hashlib.sha256(f"{fabric} {workload_uid}".encode()).hexdigest()[:8]


class FabricIntentSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            (
                "has(self.workload) ? has(oldSelf.workload) && self.workload == oldSelf.workload "
                ": !has(oldSelf.workload)",
                "workload cannot be changed",
            )
        )
    )

    fabric: Name = Field(json_schema_extra=IMMUTABLE)
    """The Fabric claimed."""
    profile: Name | None = None
    """One of the tenant's TrafficProfiles. Absent, the tenant's first."""
    members: list[Member] = Field(max_length=32768, json_schema_extra=keyed_by("node"))
    """The nodes that must reach each other."""
    workload: Workload | None = None
    """The job that the operator derived this from. Leave it out of an intent that you write."""
    standing: Standing | None = None
    """Set by the operator on the intent for a tenant's dedicated nodes, or for the idle ones."""

    @model_validator(mode="after")
    def _distinct_nodes(self) -> "FabricIntentSpec":
        require_unique((m.node for m in self.members), "node", lambda i: ("members", i, "node"))
        return self


class Holding(StatusModel):
    switch: str
    """A leaf."""
    ports: list[str]
    """Its ports. Above 16,384 in all, they are ranges with a step, as `Ethernet[0-28:4,64]`."""


class FabricIntentStatus(Status):
    owner: str = ""
    """The name in the rules on the switches. It stays while the intent has holdings."""
    holdings: list[Holding] = Field(default=[])
    """Ports that a rule may mention: written before the first Set, kept until revoked."""
    ports: int = 0
    """How many ports the intent claims."""
    claim: str = ""
    """A digest of them, by which an edit elsewhere that takes some away is recognised."""
    profile: str = ""
    """The TrafficProfile that it asks for, by name or by default."""
    load_balancing: str = ""
    """How its leaves spread traffic."""
    sites: str = ""
    """Where its nodes are in several sites, the way between them and what parallelism bears it."""
    gate_seconds: float | None = None
    """The longest that one of its pods waited, from its binding to the end of its gate."""
    prediction: PredictionStatus = PredictionStatus()
    """How fast it should run beside the other jobs. It follows the release, and holds nothing."""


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
        """A copy of a derived intent under another name is an engineer's."""
        job = self.spec.workload
        return job is not None and self.name.endswith(derived_suffix(self.spec.fabric, job.uid))

    @property
    def has_ended(self) -> bool:
        """A derived intent ends with its pods, and not because someone deleted it."""
        deleted = self.metadata.deletion_timestamp is not None
        return not self.spec.members if self.is_derived or self.was_pruned else deleted

    @property
    def was_pruned(self) -> bool:
        """A GitOps tool deletes what has left its repository, which says nothing of the job."""
        metadata = self.metadata
        is_tracked = not _GITOPS_MARKS.isdisjoint(metadata.labels | metadata.annotations)
        is_deleted = metadata.deletion_timestamp is not None
        return is_tracked and is_deleted and bool(self.status.holdings) and not self.is_derived
