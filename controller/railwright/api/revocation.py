"""Approval of changes that would disconnect running jobs."""

from pydantic import Field

from railwright.api.base import Model, StatusModel
from railwright.api.rollout import Identifier


class RevocationPolicy(Model):
    max_jobs: int = Field(default=0, ge=0, le=100_000)
    """How many running jobs an edit may disconnect unapproved. Recabling always needs approval."""
    approve: Identifier = ""
    """The hash of the revocation that is approved."""


class ServiceInUse(StatusModel):
    prefixes: list[str]
    """Its addresses."""
    tenants: list[str] | None = None
    """The Tenants that reach it. If unset, all do."""


class RevocationStatus(StatusModel):
    plan: str = ""
    """The hash to put in `spec.revocation.approve`, while a revocation waits for approval."""
    intents: list[str] = Field(default=[])
    """The running jobs that it would disconnect. Their owners keep all rules while it waits."""
    losses: list[str] = Field(default=[])
    """What those jobs would lose."""
    claims: list[str] = Field(default=[])
    """Each job's earlier `status.claim`, used to detect that the edit has been reverted."""
    rails: str = ""
    """The `isolation.rails` that is in force for the running jobs."""
    services: list[ServiceInUse] | None = None
    """The `isolation.services` that are in force for the running jobs."""
    allow: list[str] = Field(default=[])
    """The `isolation.allow` that is in force for the running jobs."""
    since: int = 0
    """The Fabric generation that set those three, so that an approval cannot be reused."""
    ignores_max_jobs: bool = False
    """Set while `maxJobs` is the 2 that an earlier release defaulted. It then counts as 0."""
