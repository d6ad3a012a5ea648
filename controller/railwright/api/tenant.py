"""Tenant: a party that is isolated from all others."""

from typing import Literal

from pydantic import Field, model_validator

from railwright.api.base import Column, Label, Model, Name, Resource
from railwright.api.constraints import invalid, keyed_by, model_rules, named_list, require_unique
from railwright.api.scalars import Prefix, VrfName
from railwright.api.slurm import SlurmAccounts


class TenantFabric(Model):
    name: Name
    """The Fabric's name."""
    prefixes: list[Prefix] = Field(default=[], max_length=2)
    """One per IP version. Each granted port gets an address in it, so a leaf needs one rule."""
    nodes: list[Name] = Field(default=[], max_length=32768)
    """Nodes dedicated to the tenant even when idle, so that a job on them changes no rule."""
    vrf: VrfName | None = None
    """The VRF that its ports join, where the Fabric's `isolation.backend` is `Vrf`."""
    vlan: int | None = Field(default=None, ge=2, le=4094)
    """The VLAN ID that carries its VRF between switches. Required with `underlay: Managed`."""


class TenantSpec(Model):
    model_config = model_rules(
        (
            "!has(self.slurm) || size(self.slurm) == 0 || size(self.namespaces) > 0",
            "slurm needs a namespace for its jobs' intents",
        )
    )

    namespaces: list[Label] = Field(max_length=1024)
    """The namespaces whose jobs and intents belong to the tenant."""
    profiles: list[Name] = Field(default=[], max_length=64)
    """The TrafficProfiles that it may use. The first is its default."""
    scope: Literal["Tenant", "Job"] = "Tenant"
    """`Job` also isolates the tenant's jobs from each other. A change affects new jobs only."""
    suspend: bool = False
    """Holds its new jobs at the start gate. Running jobs are not affected."""
    fabrics: list[TenantFabric] = named_list(max_length=64)
    """Its prefixes, dedicated nodes and VRF on each fabric. Needs `scope: Tenant`."""
    slurm: list[SlurmAccounts] = Field(
        default=[], max_length=64, json_schema_extra=keyed_by("cluster")
    )
    """Its accounts in each Slurm cluster. Their jobs' intents go in the first of `namespaces`."""

    def on(self, fabric: str) -> TenantFabric:
        return next((f for f in self.fabrics if f.name == fabric), TenantFabric(name=fabric))

    @model_validator(mode="after")
    def _distinct_fabrics(self) -> "TenantSpec":
        require_unique((f.name for f in self.fabrics), "fabric", "fabrics", "name")
        return self

    @model_validator(mode="after")
    def _usable_slurm_accounts(self) -> "TenantSpec":
        require_unique((own.cluster for own in self.slurm), "cluster", "slurm", "cluster")
        if self.slurm and not self.namespaces:
            raise invalid("is empty", "add one, to hold the Slurm jobs' intents", "namespaces")
        return self


class Tenant(Resource):
    """A party whose ports no other party may reach."""

    plural = "tenants"
    short_name = "rwtenant"
    columns = (
        Column("Scope", ".spec.scope"),
        Column("Namespaces", ".spec.namespaces"),
        Column("Suspend", ".spec.suspend", "boolean", wide=True),
    )

    spec: TenantSpec
