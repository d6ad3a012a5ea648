"""How a change to the base goes across a fabric, and how far it has got."""

from typing import Annotated

from pydantic import Field

from railwright.api.base import Model, StatusModel

Identifier = Annotated[str, Field(pattern=r"^[-0-9a-z]*$", max_length=64)]


class RolloutPolicy(Model):
    canary: int = Field(default=1, ge=1, le=10_000)
    """Switches in the first batch."""
    batch_size: int = Field(default=16, ge=1, le=10_000)
    """Switches in each later batch."""
    max_unavailable: int = Field(default=1, ge=1, le=10_000)
    """The disruption budget: how many of a batch's switches may interrupt traffic."""
    soak_seconds: int = Field(default=30, ge=0, le=86_400)
    """The wait before the health check, after a batch that interrupted traffic."""
    health_timeout_seconds: int = Field(default=180, ge=0, le=86_400)
    """How long links and BGP sessions then have to come back."""
    interrupt_jobs: bool = False
    """Whether `approve` also covers ports that running jobs use. Otherwise those wait."""
    approve: Identifier = ""
    """The hash of the plan that the operator may carry out. It is good once."""
    undo: Identifier = ""
    """A rollout from `railwright history`. While this is set, its inverse stands for the base."""


class RolloutStatus(StatusModel):
    plan: str = ""
    """The hash to put in `spec.rollout.approve`, while something waits for consent."""
    message: str = ""
    """What waits, or how far the rollout has got."""
    isolation_only: bool = False
    """Whether `plan` has only the final drop and control-plane ACLs, for which no NIC waits."""
    paused: str = ""
    """Why the rollout stopped. Until a new plan is approved, no base changes."""
    spent: str = ""
    """The last hash that was acted on. Every later hash depends on it."""
