"""The fields by which Slurm's accounts belong to Tenants, and its jobs to FabricIntents."""

from typing import Annotated

from pydantic import Field, model_validator

from railwright.api.base import GROUP, Model, StatusModel
from railwright.api.constraints import IMMUTABLE, require_unique

CLUSTER_LABEL, JOB_LABEL = f"{GROUP}/slurm-cluster", f"{GROUP}/slurm-job"

# Slurm keeps both in lower case, so a name with a capital would never match.
Cluster = Annotated[str, Field(pattern=r"^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$", max_length=40)]
Account = Annotated[str, Field(pattern=r"^[^A-Z\x00-\x1f]+$", max_length=255)]


class SlurmAccounts(Model):
    cluster: Cluster
    """The Slurm cluster's `ClusterName`, in lower case."""
    accounts: list[Account] = Field(min_length=1, max_length=4096)
    """Its accounts whose jobs belong to the tenant, in lower case. List each sub-account too."""

    @model_validator(mode="after")
    def _distinct_accounts(self) -> "SlurmAccounts":
        require_unique(self.accounts, "account", "accounts")
        return self


class SlurmJob(Model):
    cluster: Cluster = Field(json_schema_extra=IMMUTABLE)
    """The Slurm cluster's `ClusterName`."""
    account: Account = Field(json_schema_extra=IMMUTABLE)
    """The job's account, which the Tenant of the intent's namespace must list."""
    job: int = Field(ge=1, le=2**32 - 1, json_schema_extra=IMMUTABLE)
    """The job's ID. Each component of a heterogeneous job, and each task of an array, has one."""
    restarts: int = Field(ge=0, le=65535, json_schema_extra=IMMUTABLE)
    """How many times the job had been requeued before this run."""
    leader: int = Field(ge=1, le=2**32 - 1, json_schema_extra=IMMUTABLE)
    """The ID of a heterogeneous job's first component, or else the job's own."""
    prolog: str = Field(default="", max_length=64)
    """Identifies the prolog that waits for the intent. It is removed before the job starts."""
    off_fabric: str = ""
    """The hooks' `--off-fabric`, for the operator to check, since they cannot read Switches."""


class SlurmStatus(StatusModel):
    may_start: bool = False
    """Whether the start gate would release a pod on each of the job's nodes."""
    why_held: str = ""
    """If not, the reason and its message."""
    uncabled: str = ""
    """The positions in `members` of the nodes that are not on this fabric, as in `0-6:1,9`."""
    cabled_off_fabric: str = ""
    """The nodes of `spec.slurm.offFabric` that are cabled to this fabric, as a host list."""
    nccl: list[str] = Field(default=[])
    """NCCL's variables for the job's tasks, each as `NAME=VALUE`."""
