"""Estimates how long a plan takes, if every health check passes at once."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from railwright.configdb import cost
from railwright.planner.dry_run import DryRun
from railwright.planner.model import Change


@dataclass(frozen=True)
class Duration:
    """In seconds."""

    total: float
    soaks: float
    switches: Mapping[str, float]
    """How long each spends on its own Sets."""


def duration_of(dry_run: DryRun) -> Duration:
    """A batch takes as long as its slowest switch, and so does the work between two batches."""
    topology = dry_run.outcome.topology
    switches: dict[str, float] = defaultdict(float)
    writing = 0.0
    for _, stages in groupby(dry_run.stages, key=lambda stage: stage.batch):
        # The ASICs of one card take their Sets in turn.
        by_endpoint: dict[tuple[str, int], float] = defaultdict(float)
        for change in (change for stage in stages for change in stage.changes):
            name, seconds = change.switch, _seconds(dry_run, change)
            switches[name] += seconds
            by_endpoint[topology.switches[name].spec.management.endpoint] += seconds
        writing += max(by_endpoint.values())
    soaked = {stage.batch for stage in dry_run.stages if stage.batch and stage.disruptive}
    soaks = len(soaked) * topology.fabric.spec.rollout.soak_seconds
    return Duration(writing + soaks, soaks, dict(switches))


def _seconds(dry_run: DryRun, change: Change) -> float:
    if change.direct:
        return cost.START_SECONDS + cost.MOVE_SECONDS
    gcu = dry_run.outcome.context(change.switch).gcu
    return cost.seconds(gcu, change.before, change.edits)
