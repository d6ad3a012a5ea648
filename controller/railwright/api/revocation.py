"""The guard on changes that would cut running jobs off."""

from pydantic import Field

from railwright.api.base import Model, StatusModel
from railwright.api.rollout import Identifier


class RevocationPolicy(Model):
    max_jobs: int = Field(default=0, ge=0, le=100_000)
    """How many running jobs an edit may cut without consent. Recabling always needs it."""
    approve: Identifier = ""
    """The hash of the revocation that may go ahead."""


class ServiceInUse(StatusModel):
    prefixes: list[str]
    """Its addresses."""
    tenants: list[str] | None = None
    """Absent, every tenant reaches it."""


class RevocationStatus(StatusModel):
    plan: str = ""
    """The hash to put in `spec.revocation.approve`, while a revocation waits for consent."""
    intents: list[str] = Field(default=[])
    """The running jobs that it would cut. Meanwhile none of their owners' rules is removed."""
    losses: list[str] = Field(default=[])
    """What they would lose."""
    claims: list[str] = Field(default=[])
    """Each one's `status.claim` from before, by which an edit that is taken back is recognised."""
    rails: str = ""
    """`isolation.rails` as the running jobs have it."""
    services: list[ServiceInUse] | None = None
    """`isolation.services`, likewise."""
    allow: list[str] = Field(default=[])
    """`isolation.allow`, likewise."""
    since: int = 0
    """The Fabric's generation that brought those three, so that no approval serves twice."""
    ignores_max_jobs: bool = False
    """Set while `maxJobs` is still the 2 that an earlier release filled in, which no one chose."""
