"""What setting a run against the prediction comes to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from railwright.diagnose.benchmarks.runs import Row

TOLERANCE = 0.1
"""Healthy hosts fall a few percent short of their links, and the model is no finer than that."""
_UNSTEADY = 0.15

Verdict = Literal["AsPredicted", "Faster", "Slower", "NotComparable"]
Cause = Literal["Fabric", "Host", "Unknown"]


@dataclass(frozen=True)
class Figures:
    """In GB/s, at the size where the run came nearest to the prediction."""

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
    def verdict(self) -> Verdict:
        if self.measured < (1 - TOLERANCE) * self.low:
            return "Slower"
        return "Faster" if self.measured > (1 + TOLERANCE) * self.high else "AsPredicted"


@dataclass(frozen=True)
class Judgement:
    figures: Figures | None
    cause: Cause | None
    """None where nothing is slow."""
    reasons: Sequence[str]
    next_steps: Sequence[str] = ()

    @property
    def verdict(self) -> Verdict:
        return self.figures.verdict if self.figures else "NotComparable"


def not_comparable(reason: str, next_step: str) -> Judgement:
    return Judgement(None, "Unknown", [reason], [next_step])


def gravest(judgements: Iterable[Judgement]) -> Judgement:
    """A run that names a cause says more than one that does not, and the slower of two more."""

    def order(judgement: Judgement) -> tuple[bool, bool, bool, float]:
        figures, cause = judgement.figures, judgement.cause
        return not figures, not cause, cause == "Unknown", figures.share if figures else 0

    return min(judgements, key=order)


def unsteadiness(large: Iterable[Row]) -> str:
    """Past the sizes at which latency counts, a larger message is never slower of itself."""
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
