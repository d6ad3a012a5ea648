"""How a change to the static configuration is rolled out, and its progress."""

from typing import Annotated

from pydantic import Field

from railwright.api.base import Model, StatusModel

Identifier = Annotated[str, Field(pattern=r"^[-0-9a-z]*$", max_length=64)]


class RolloutPolicy(Model):
    canary: int = Field(default=1, ge=1, le=10_000)
    """The most switches in a batch that get a kind of change which no batch has yet passed."""
    batch_size: int = Field(default=16, ge=1, le=10_000)
    """The number of switches in each later batch."""
    max_unavailable: int = Field(default=1, ge=1, le=10_000)
    """The disruption budget: how many of a batch's switches may interrupt traffic."""
    soak_seconds: int = Field(default=30, ge=0, le=86_400)
    """The wait before the health check, after a batch that interrupted traffic."""
    health_timeout_seconds: int = Field(default=180, ge=0, le=86_400)
    """How long links and BGP sessions then have to come back."""
    interrupt_jobs: bool = False
    """Whether `approve` also covers ports that running jobs use. If not, those changes wait."""
    approve: Identifier = ""
    """The hash of the plan that is approved. Each hash can be used once."""
    undo: Identifier = ""
    """A rollout from `railwright history` to revert. While set, other static changes wait."""


class RolloutStatus(StatusModel):
    plan: str = ""
    """The hash to put in `spec.rollout.approve`, while a change waits for approval."""
    message: str = ""
    """What is waiting, or the rollout's progress."""
    isolation_only: bool = False
    """Whether `plan` has only the final deny rule and control-plane ACLs, so no NIC waits."""
    paused: str = ""
    """Why the rollout stopped. No static configuration changes until a new plan is approved."""
    spent: str = ""
    """The last approval that was used. Every later hash depends on it."""
