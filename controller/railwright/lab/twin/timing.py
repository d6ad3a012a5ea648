"""Estimates how long the GCU would take.

The GCU validates the whole configuration for every move that it tries, and again for every value
that the move replaces. The constants are fitted to runs of the GCU against an in-memory database,
on a 2.6 GHz server core. A switch's own processor is likely to be slower.
"""

from dataclasses import dataclass

from railwright.lab.twin.config import Config
from railwright.lab.twin.release import Release

MOVE_SECONDS = 1.0
"""202605 sleeps this long after a move. Earlier releases dump the database twice instead."""

SET_LIMIT_SECONDS = 600
"""The gNMI server waits this long for the GCU."""

_START_SECONDS = 0.3


@dataclass
class Effort:
    """Counts what a sort tried, including rejected moves."""

    moves: int = 0
    replacements: int = 0


def sort_seconds(release: Release, config: Config, target: Config, effort: Effort) -> float:
    per_move, per_replacement = (0.0355, 0.024) if release.batches_moves else (0.045, 0.055)
    scale = 1 + max(map(_count_fields, (config, target))) / 1000
    validating = per_move * effort.moves + per_replacement * effort.replacements
    return _START_SECONDS + scale * validating


def _count_fields(config: Config) -> int:
    return sum(sum(map(len, table.values())) for table in config.values())
