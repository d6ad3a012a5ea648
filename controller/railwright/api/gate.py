"""The start gate, and the guard on changes that would cut running jobs off."""

from pydantic import Field

from railwright.api.base import Model, StatusModel
from railwright.api.rollout import Identifier


class Gate(Model):
    timeout_seconds: int = Field(default=900, ge=1, le=86_400)
    """How long a pod waits for its ports before its first init container fails."""
    cpu: str = Field(default="250m", pattern=r"^[1-9][0-9]{0,5}m?$")
    """What that container requests. Raise it to a namespace's LimitRange minimum."""
    memory: str = Field(default="64Mi", pattern=r"^[1-9][0-9]{0,5}[MG]i?$")
    """Likewise."""
    keep_apart: bool = False
    """Adds the anti-affinity that keeps a pod off the nodes of other owners' pods."""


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
