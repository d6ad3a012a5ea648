"""The names under which tenants and jobs own ports. Kubernetes names have no underscore."""

import hashlib

from railwright.api.intent import FabricIntent
from railwright.api.tenant import Tenant

NO_OWNER = "_none"
"""The owner of ports claimed by pods of no Tenant. It keeps others off them, and gets no rule."""


def owner_for(tenant: str) -> str:
    return tenant if len(tenant) <= 63 else f"{tenant[:40]}_{_digest(tenant)}"


def owner_name(tenant: Tenant, intent: FabricIntent) -> str:
    name = owner_for(tenant.name)
    if tenant.spec.scope == "Tenant":
        return name
    job = intent.ref
    if slurm := intent.spec.slurm:  # The components of a heterogeneous job must reach each other.
        job = job._replace(name=f"slurm-{slurm.leader}-{slurm.cluster.replace('_', '-')}")
    return f"{name}_{job.name[:40]}_{_digest(job.key)}"


def tenant_of(owner: str) -> str:
    """Returns the owner name of the tenant that an owner belongs to."""
    return owner.rsplit("_", 2)[0] if owner.count("_") >= 2 else owner


def _digest(text: str) -> str:
    # Tenants choose their jobs' names, so finding a collision must be infeasible.
    return hashlib.sha256(text.encode()).hexdigest()[:16]
