"""The result of comparing a benchmark run with the prediction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from railwright.diagnose.benchmarks.runs import Row

TOLERANCE = 0.1
"""Healthy hosts fall a few percent short of line rate, and the model is no more precise."""
_UNSTEADY = 0.15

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


def unsteadiness(large: Iterable[Row]) -> str:
    """Describes any dip in bandwidth, or returns "". Large messages should never get slower."""
    best = 0.0
    for row in sorted(large, key=lambda row: (row.size_bytes, -row.best)):
        best = max(best, row.best)
        if (worst := min(row.bandwidths)) < (1 - _UNSTEADY) * best:
            return (
                f"It is unsteady: it reaches {best:.1f} GB/s, but only {worst:.1f} at "
                f"{size_text(row.size_bytes)}. Congestion and pauses come and go, while a host's "
                "limits are mostly constant."
            )
    return ""


def size_text(size_bytes: float) -> str:
    units = ("B", "KiB", "MiB", "GiB")
    power = min(max(int(size_bytes).bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{size_bytes / 1024**power:.4g} {units[power]}"
