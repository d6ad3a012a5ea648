"""The result of comparing a benchmark run with the prediction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

TOLERANCE = 0.1
"""Healthy hosts fall a few percent short of line rate, and the model is no more precise."""

ComparisonResult = Literal["AsPredicted", "Faster", "Slower", "NotComparable"]
Culprit = Literal["Fabric", "Host", "Unknown"]


@dataclass(frozen=True)
class Figures:
    """Bandwidths in GB/s, at the message size where the run did best against the prediction."""

    size_bytes: int
    measured: float
    predicted: float
    low: float
    high: float
    ideal: float

    @property
    def share(self) -> float:
        return self.measured / self.predicted

    @property
    def verdict(self) -> ComparisonResult:
        if self.measured < (1 - TOLERANCE) * self.low:
            return "Slower"
        return "Faster" if self.measured > (1 + TOLERANCE) * self.high else "AsPredicted"


@dataclass(frozen=True)
class Comparison:
    figures: Figures | None
    cause: Culprit | None
    """None if nothing is slow."""
    reasons: Sequence[str]
    next_steps: Sequence[str] = ()

    @property
    def verdict(self) -> ComparisonResult:
        return self.figures.verdict if self.figures else "NotComparable"


def not_comparable(reason: str, next_step: str) -> Comparison:
    return Comparison(None, "Unknown", [reason], [next_step])


def most_significant(comparisons: Iterable[Comparison]) -> Comparison:
    """Returns the result to report: one that names a cause if possible, and then the slowest."""

    def order(comparison: Comparison) -> tuple[bool, bool, bool, float]:
        figures, cause = comparison.figures, comparison.cause
        return not figures, not cause, cause == "Unknown", figures.share if figures else 0

    return min(comparisons, key=order)
