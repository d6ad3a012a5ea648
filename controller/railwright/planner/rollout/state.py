"""What the base rollout has consent for, and how far it has got."""

from dataclasses import dataclass, field

from railwright.configdb.config import Edits
from railwright.configdb.facts import Health
from railwright.planner.model import Change
from railwright.planner.stages import REPAIR
from railwright.planner.static.feature_changes import FeatureChange
from railwright.topology.cabling import PortId

Batch = dict[str, bool]
"""Switches, and whether each may interrupt traffic."""


@dataclass
class RolloutState:
    approved: dict[tuple[str, str], Edits] = field(default_factory=dict)
    """The edits that were shown and approved, by switch and section, until they are made."""
    approves_all: bool = False
    approves_repairs: bool = False
    interrupts_jobs: bool = False
    paused: str = ""
    batch: Batch = field(default_factory=dict)
    touched: dict[str, frozenset[str]] = field(default_factory=dict)
    """Those of the batch that have been sent a Set of it, and what those Sets interrupted."""
    before: dict[str, Health] = field(default_factory=dict)
    """What worked on each before the batch."""
    begun: dict[str, set[str]] = field(default_factory=dict)
    """The sections that those Sets belonged to."""
    sets: int = 0
    """How many Sets the batches have sent."""
    rollout: str = ""
    """What the history calls this run of batches."""
    reserved: set[PortId] = field(default_factory=set)
    """Idle host ports that the batch affects, on which no job may start meanwhile."""

    @property
    def interrupting(self) -> set[str]:
        return {name for name, may in self.batch.items() if may}

    def covers(self, switch: str, feature: FeatureChange) -> bool:
        approved = self.approved.get((switch, feature.name))
        is_repair = feature.name == REPAIR and self.approves_repairs and not self.paused
        return (
            self.approves_all
            or is_repair
            or (approved is not None and feature.edits.items() <= approved.items())
        )

    def note(self, change: Change) -> None:
        switch = change.switch
        self.touched[switch] = self.touched.get(switch, frozenset()) | change.interrupts
        self.begun.setdefault(switch, set()).add(change.stage)
        self.sets += 1

    def spend(self, switch: str, pending: list[FeatureChange]) -> None:
        """Consent is good once: it does not outlast the change that it was for."""
        names = {feature.name for feature in pending}
        for key in [key for key in self.approved if key[0] == switch and key[1] not in names]:
            del self.approved[key]

    def pause(self, why: str) -> None:
        """What hurt one switch is not tried on the next, nor again, without new consent."""
        self.paused, self.approves_all = self.paused or why, False
        self.approved.clear()
