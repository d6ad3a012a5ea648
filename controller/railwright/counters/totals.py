"""The counter totals of a job's or tenant's host ports. Links between switches are not counted."""

from collections.abc import Sequence
from dataclasses import dataclass

from railwright.common.text import counted
from railwright.counters.counts import NOTHING, Counts, total


@dataclass(frozen=True, slots=True)
class TenantTotals:
    counts: Counts = NOTHING
    permitted_packets: int = 0


@dataclass(frozen=True, slots=True)
class JobTotals:
    tenant: str
    ports: int
    seconds: float
    coverage: float
    """The share of its ports' time that was counted, from 0 to 1."""
    counts: Counts
    permitted_packets: int | None
    """None if the job shares its rules with the rest of its tenant."""
    peak_queue_bytes: int | None
    is_shared: bool
    """Whether another job also used some of its ports. Each job gets those ports' full counts."""
    lacks_drops: bool
    """Whether one of its leaves does not count queue or priority-group drops."""

    def summary(self) -> str:
        if not self.coverage:
            return "No counters were read for its ports."
        counts = self.counts
        figures = [
            f"{counted(counts.pauses_sent, 'pause frame')} to its hosts "
            f"and {counts.pauses_received:,} from them",
            counted(counts.lossless_drops, "lossless drop"),
        ]
        if (share := counts.marked_share) is not None:
            figures.append(f"{share:.1%} of packets marked")
        if counts.storms:
            figures.append(counted(counts.storms, "pause storm"))
        if counts.errors:
            figures.append(counted(counts.errors, "link error"))
        if self.peak_queue_bytes:
            figures.append(f"queues up to {_size(self.peak_queue_bytes)}")
        caveats = []
        if (percent := round(100 * self.coverage)) < 100:
            caveats.append(f"partial: {percent or 'under 1'}% of its time was counted")
        if self.lacks_drops:
            caveats.append("partial: a leaf does not count all drops")
        if self.is_shared:
            caveats.append("shared with another job")
        sent = f"Its hosts sent {_size(counts.received_bytes)}, with {', '.join(figures)}"
        return sent + (f" ({'; '.join(caveats)})." if caveats else ".")


def combined(parts: Sequence[JobTotals], ports: int) -> JobTotals | None:
    """Adds up a job's totals from several planes. Any other of its `ports` went uncounted."""
    if not parts:
        return None
    ports = max(ports, sum(part.ports for part in parts))
    permitted = [part.permitted_packets for part in parts]
    peaks = [part.peak_queue_bytes for part in parts if part.peak_queue_bytes is not None]
    return JobTotals(
        tenant=parts[0].tenant,
        ports=ports,
        seconds=max(part.seconds for part in parts),
        coverage=sum(part.coverage * part.ports for part in parts) / max(ports, 1),
        counts=total(part.counts for part in parts),
        permitted_packets=None if None in permitted else sum(filter(None, permitted)),
        peak_queue_bytes=max(peaks, default=None),
        is_shared=any(part.is_shared for part in parts),
        lacks_drops=any(part.lacks_drops for part in parts),
    )


def _size(count: float) -> str:
    units = ["B", "kB", "MB", "GB", "TB", "PB", "EB"]
    while count >= 999.5 and len(units) > 1:
        count /= 1000
        del units[0]
    return f"{count:.3g} {units[0]}"
