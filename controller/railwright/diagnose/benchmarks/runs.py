"""What a benchmark measured. Bandwidths are in GB/s, whatever the log's unit."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from railwright.diagnose.benchmarks.collectives import ONE_RANK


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
class Run:
    line: int
    """Where it starts."""
    test: str
    """The collective or verb, or empty where the log does not tell."""
    rows: tuple[Row, ...]
    is_excerpt: bool
    """Whether the log lacks the lines with which the tool ends a run."""

    @property
    def peak(self) -> Row:
        return max(self.rows, key=lambda row: row.best)

    @property
    def figure(self) -> float | None:
        """Its best bandwidth, unless it had nothing to send."""
        return self.peak.best


@dataclass(frozen=True)
class NcclRun(Run):
    ranks: range
    """The counts that the log allows, in each group: one, unless only its ratios tell."""
    hosts: tuple[str, ...] = ()
    """In rank order. Empty unless the log lists every rank."""
    groups: int = 1
    clues: dict[Clue, Quote] = field(default_factory=dict)
    """Its own, since a script may change NCCL's settings from one run to the next."""
    is_mixed: bool = False
    """Whether other runs wrote between its lines with no prefix, so that a row may be theirs."""

    @property
    def figure(self) -> float | None:
        return None if self.ranks == ONE_RANK else self.peak.best


@dataclass(frozen=True)
class PerftestRun(Run):
    is_bidirectional: bool = False
    """If so, its rows are the sum of both directions."""
    settings: dict[str, str] = field(default_factory=dict)
    """From its banner, such as `Device` and `Mtu`."""
    addresses: tuple[str, ...] = ()
    """The distinct ones of its two ends."""


@dataclass(frozen=True)
class Log:
    """One with any failure has no runs: what a failing system measured is not a result."""

    runs: tuple[Run, ...]
    failures: tuple[Failure, ...]
    clues: dict[Clue, Quote]
    """The first of each kind among NCCL's own messages."""
