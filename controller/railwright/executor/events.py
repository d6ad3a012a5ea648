"""The events that the executor emits, for logs, metrics and a command's output."""

from dataclasses import dataclass

from railwright.planner.model import Change
from railwright.planner.rollout.state import Batch


@dataclass(frozen=True)
class Read:
    switch: str
    error: str
    changed: bool


@dataclass(frozen=True)
class Sending:
    change: Change


@dataclass(frozen=True)
class Sent:
    """A Set has returned. Its effect is known only from the read that follows."""

    change: Change
    seconds: float
    error: str = ""


@dataclass(frozen=True)
class BatchStarted:
    rollout: str
    batch: Batch


@dataclass(frozen=True)
class BatchEnded:
    rollout: str
    batch: Batch
    failure: str
    """Why the rollout is paused, if it is."""
    unseen: tuple[str, ...] = ()
    """The BGP sessions whose state the health check could not read."""


@dataclass(frozen=True)
class PartnerChanged:
    """A switch that another shard writes has changed, and these were waiting for it."""

    switches: frozenset[str]


Event = PartnerChanged | Read | Sending | Sent | BatchStarted | BatchEnded
