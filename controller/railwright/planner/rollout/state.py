"""What the rollout of static configuration has approval for, and how far it has got."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from railwright.configdb.config import Edits
from railwright.configdb.facts import Health
from railwright.planner.approval import Approval, Risk
from railwright.planner.model import Change
from railwright.planner.stages import REPAIR
from railwright.planner.static.feature_changes import FeatureChange
from railwright.planner.switches.paths import Path

Batch = dict[str, bool]
"""Switches, and whether each may interrupt traffic."""


@dataclass
class RolloutState:
    """Any code may read the fields. Only the methods write them."""

    approval: Approval = field(default_factory=Approval)
    approved: dict[str, dict[str, Edits]] = field(default_factory=dict)
    """The edits of an approved plan that have yet to be made, by switch and feature."""
    paused: str = ""
    """Why the rollout is paused. Empty if it is not."""
    rollout_id: str = ""
    """The name of this run of batches in the history."""
    batch: Batch = field(default_factory=dict)
    health_before: Mapping[str, Health] = field(default_factory=dict)
    """The links and sessions that were up on each switch before the batch."""
    touched: dict[str, frozenset[str]] = field(default_factory=dict)
    """The switches that the batch has sent a Set to, and what those Sets interrupted."""
    begun: dict[str, set[str]] = field(default_factory=dict)
    """The features that those Sets belonged to."""
    partner_paths: dict[str, Mapping[str, Path]] = field(default_factory=dict)
    """The paths of partners that another shard writes, as last read from here."""
    sets: int = 0
    """How many Sets all batches have sent."""
    version: int = 0
    """Rises when an approval is given or withdrawn, or the rollout pauses."""

    @property
    def interrupting(self) -> set[str]:
        return {name for name, may in self.batch.items() if may}

    @property
    def interrupts_jobs(self) -> bool:
        return Risk.INTERRUPT_JOBS in self.approval.risks

    def covers(self, switch: str, feature: FeatureChange) -> bool:
        """Whether the change is approved, by a flag or as part of an approved plan."""
        approved = self.approved.get(switch, {}).get(feature.name)
        return (
            self.approval.accepts(Risk.DISRUPTION)
            or (feature.name == REPAIR and self.approval.accepts(Risk.REPAIR) and not self.paused)
            or (approved is not None and feature.edits.items() <= approved.items())
        )

    def approve(
        self, approval: Approval, edits: Mapping[tuple[str, str], Edits] | None = None
    ) -> None:
        """Replaces the approval and ends any pause. `edits` are those of the plan it names."""
        self.approval, self.approved, self.paused = approval, {}, ""
        for (switch, feature), own in (edits or {}).items():
            self.approved.setdefault(switch, {})[feature] = own
        self.version += 1

    def withdraw_plan(self) -> None:
        """Withdraws approval from the plan's remaining edits."""
        self.version += bool(self.approved)
        self.approved.clear()

    def expire_approval(self, switch: str, pending: list[FeatureChange]) -> None:
        """Forgets approval for features that are no longer pending, so that it is used once."""
        names = {feature.name for feature in pending}
        if kept := {n: edits for n, edits in self.approved.pop(switch, {}).items() if n in names}:
            self.approved[switch] = kept

    def pause(self, why: str) -> None:
        """Stops the rollout until a new approval, so that a harmful change does not spread."""
        self.paused, self.approval = self.paused or why, self.approval.without(Risk.DISRUPTION)
        self.version += 1
        self.withdraw_plan()

    def set_partner_paths(self, switch: str, paths: Mapping[str, Path]) -> bool:
        """Returns whether they have changed."""
        before, self.partner_paths[switch] = self.partner_paths.get(switch, {}), paths
        return before != paths

    def start_rollout(self, rollout_id: str) -> None:
        self.rollout_id = rollout_id

    def open_batch(self, batch: Batch, health_before: Mapping[str, Health]) -> None:
        self.batch, self.health_before = dict(batch), health_before
        self.touched, self.begun = {}, {}

    def record_set(self, change: Change) -> None:
        switch = change.switch
        self.touched[switch] = self.touched.get(switch, frozenset()) | change.interrupts
        self.begun.setdefault(switch, set()).add(change.stage)
        self.sets += 1

    def record_failure(self, switch: str, why: str) -> None:
        """Pauses if the batch has written to the switch, and otherwise goes on without it."""
        if switch in self.touched:
            self.pause(f"{switch}: {why}")
        else:
            del self.batch[switch]

    def keep_switches(self, switches: Container[str]) -> None:
        """Takes every other switch out of the batch."""
        self.batch = {name: may for name, may in self.batch.items() if name in switches}

    def close_batch(self) -> Batch:
        batch, self.batch = self.batch, {}
        return batch
