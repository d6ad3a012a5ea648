"""What each plane's leader reports while a fabric is split over the operator's replicas."""

from typing import Literal

from pydantic import Field

from railwright.api.base import StatusModel
from railwright.api.leaves import LeavesStatus
from railwright.api.rollout import RolloutStatus


class FabricPlaneStatus(StatusModel):
    plane: int
    """The plane."""
    replica: str = ""
    """The replica that last led it."""
    layout: str = ""
    """A digest of the resources that this report is for."""
    rollout: RolloutStatus = RolloutStatus()
    """The plane's part of the Fabric's `status.rollout`."""
    changes: str = ""
    """A digest of its changes that need approval. The Fabric's plan hash is made from these."""
    approve: str = ""
    """The plane's part of the approved plan. The Fabric's leader sets it."""
    rolling: bool = False
    """Whether it is this plane's turn to change its static configuration."""
    leaves: LeavesStatus = LeavesStatus()
    """The plane's part of the Fabric's `status.leaves`."""
    stranded_nodes: list[str] = Field(default=[])
    """The nodes whose ports cannot be revoked within the rule budget."""
    unrevoked: str = ""
    """Why permits of ended jobs remain in the plane, if any do."""


class PlaneCondition(StatusModel):
    state: Literal["Ready", "Reconciling", "Stalled"]
    """Whether it holds, soon will, or needs action."""
    reason: str
    """As in the intent's own conditions."""
    message: str = ""
    """As in the intent's own conditions."""


class HeldMembers(StatusModel):
    members: str
    """Positions in `spec.members`, as ranges with a step: `0-7:1,12`."""
    why: PlaneCondition
    """Why their pods must not start."""
    exposed: bool = False
    """Whether a release that they already have must be withdrawn."""


class PlaneCounters(StatusModel):
    ports: int
    """The ports that were counted."""
    seconds: float
    """How long the job held them."""
    coverage: float
    """The share of that time that was counted."""
    counts: list[int]
    """The totals of bytes, pauses, marks, drops, errors and storms."""
    peak_queue_bytes: int | None = None
    """The deepest that a lossless queue has been."""
    is_shared: bool = False
    """Whether another job also used some of the ports."""
    lacks_drops: bool = False
    """Whether one of the leaves does not count all drops."""


class IntentPlaneStatus(StatusModel):
    plane: int
    """The plane."""
    observed_generation: int = 0
    """The generation that this report is for."""
    agreement: str = ""
    """Names the term of the plane's leader. No pod is released on an earlier term's report."""
    ready: PlaneCondition | None = None
    """The plane's part of the `Ready` condition."""
    tuned: PlaneCondition | None = None
    """The plane's part of the `Tuned` condition."""
    startable: str = ""
    """The members whose waiting pods may start, written as in `held`."""
    held: list[HeldMembers] = Field(default=[])
    """The members that the plane does not let start."""
    ports: int = 0
    """How many ports the intent claims in the plane."""
    load_balancing: str = ""
    """The load-balancing mode of its leaves in the plane."""
    counters: PlaneCounters | None = None
    """The job's totals in the plane, once it has ended."""
