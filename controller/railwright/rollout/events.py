"""What a rollout tells whoever is watching."""

from dataclasses import dataclass

from railwright.fabric.topology import Target
from railwright.plan.model import Change


@dataclass(frozen=True)
class Read:
    target: Target
    error: str
    changed: bool


@dataclass(frozen=True)
class Sending:
    change: Change


@dataclass(frozen=True)
class Sent:
    """The Set has returned. What it did is known only from the read that follows."""

    change: Change
    seconds: float
    error: str = ""


Event = Read | Sending | Sent
