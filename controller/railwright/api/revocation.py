"""The guard on changes that would cut running jobs off."""

from pydantic import Field

from railwright.api.base import Model, StatusModel
from railwright.api.rollout import Identifier


class RevocationPolicy(Model):
    max_jobs: int = Field(default=2, ge=0, le=100_000)
    """How many running jobs a change to the resources may take ports from, without consent."""
    approve: Identifier = ""
    """The hash of the larger revocation that may go ahead."""


class RevocationStatus(StatusModel):
    plan: str = ""
    """The hash to put in `spec.revocation.approve`, while a revocation waits for consent."""
    intents: list[str] = Field(default=[])
    """The running jobs that it would cut. Meanwhile none of their owners' rules is removed."""
    claims: list[str] = Field(default=[])
    """Each one's `status.claim` from before, by which an edit that is taken back is recognised."""
    rails: str = ""
    """`isolation.rails` as the running jobs have it."""
