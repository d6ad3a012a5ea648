"""The results of parsing a benchmark log. Bandwidths are in GB/s, whatever the log's unit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from railwright.diagnose.benchmarks.collectives import ONE_RANK

_UNSTEADY = 0.15


class Failure(NamedTuple):
    line: int
    cause: str


Clue = Literal["Sockets", "NoGpuDirect", "LinkEvent", "Warning", "QueuePairs"]


class Quote(NamedTuple):
    line: int
    words: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.words}"


class Row(NamedTuple):
    size_bytes: int
    bandwidths: tuple[float, ...]
    """nccl-tests measures each size twice: out of place, and in place."""

    @property
    def best(self) -> float:
        return max(self.bandwidths)


@dataclass(frozen=True)
class BenchmarkRun:
    line: int
    """The line at which the run starts."""
    test: str
    """The collective or verb, or empty if the log does not show it."""
    rows: tuple[Row, ...]
    is_excerpt: bool
    """Whether the log lacks the run's closing lines."""

    @property
    def peak(self) -> Row:
        return max(self.rows, key=lambda row: row.best)

    @property
    def figure(self) -> float | None:
        """The best bandwidth, or None if the run had nothing to send."""
        return self.peak.best


@dataclass(frozen=True)
class NcclRun(BenchmarkRun):
    ranks: range
    """The possible ranks in each group: one number, unless inferred from bandwidth ratios."""
    hosts: tuple[str, ...] = ()
    """In rank order. Empty unless the log lists every rank."""
    groups: int = 1
    clues: dict[Clue, Quote] = field(default_factory=dict)
    """Kept per run, since a script may change NCCL's settings between runs."""
    is_mixed: bool = False
    """Whether other runs' lines are interleaved with no prefix, so that a row may be theirs."""

    @property
    def figure(self) -> float | None:
        return None if self.ranks == ONE_RANK else self.peak.best


@dataclass(frozen=True)
class PerftestRun(BenchmarkRun):
    is_bidirectional: bool = False
    """If so, its rows are the sum of both directions."""
    settings: dict[str, str] = field(default_factory=dict)
    """The settings in its banner, such as `Device` and `Mtu`."""
    addresses: tuple[str, ...] = ()
    """The distinct addresses of its two ends."""


@dataclass(frozen=True)
class Log:
    """A parsed log. If it has any failure it has no runs, as those results cannot be trusted."""

    runs: tuple[BenchmarkRun, ...]
    failures: tuple[Failure, ...]
    clues: dict[Clue, Quote]
    """The first of each kind among NCCL's own messages."""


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
