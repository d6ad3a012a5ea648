"""Summarises a switch's congestion, in a size that does not grow with its ports."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from railwright.counters.activity import Activity, PortActivity
from railwright.counters.counts import Counts, total

Level = Literal["Clear", "Marking", "Pausing", "Dropping", "Storm"]
LEVELS: tuple[Level, ...] = get_args(Level)
"""From best to worst. `Dropping` means lossless traffic, since lossy classes drop by design."""
WORST_PORTS = 5
_MARKED_SHARE = 0.01
"""DCQCN marks a few packets on any full link, so a smaller share is normal."""
_PAUSES_PER_SECOND = 100
"""Fewer pauses stop a 400G link for under 1% of the time, and any busy lossless port has some."""


class PortCongestion(NamedTuple):
    port: str
    level: Level
    utilization: float
    """In its busier direction, from 0 to 1."""
    pauses_per_second: float
    marked_share: float | None
    drops: int

    @property
    def severity(self) -> tuple[float, ...]:
        rank = LEVELS.index(self.level)
        return rank, self.drops, self.pauses_per_second, self.marked_share or 0, self.utilization


@dataclass(frozen=True, slots=True)
class Congestion:
    """Rates use only port counters. Queue counters are polled too rarely to divide by time."""

    seconds: float
    counts: Counts
    utilization: float
    """That of the busiest port."""
    stormed_queues: int
    peak_queue_bytes: int | None
    worst: tuple[PortCongestion, ...]
    """The most congested ports, worst first. Clear ports are left out."""

    @property
    def level(self) -> Level:
        return self.worst[0].level if self.worst else "Clear"

    @property
    def pauses_per_second(self) -> float:
        return self.counts.pauses / self.seconds

    @property
    def marked_share(self) -> float | None:
        return self.counts.marked_share


def congestion_of(
    activity: Activity, counts: Mapping[str, Counts], speeds: Mapping[str, int]
) -> Congestion:
    seconds, ports, stormed = activity.seconds, [], 0
    for name, port in activity.ports.items():
        its, held = counts[name], sum(bool(queue.is_stormed) for queue in port.queues.values())
        stormed += held
        gbps = max(its.received_bytes, its.sent_bytes) * 8 / 1e9 / seconds
        load = min(gbps / speeds[name], 1.0) if name in speeds else 0.0
        level, pauses = _level(its, seconds, is_stormed=held > 0), its.pauses / seconds
        ports.append(PortCongestion(name, level, load, pauses, its.marked_share, its.drops))
    congested = (port for port in ports if port.level != "Clear")
    peaks = (peak for port in activity.ports.values() if (peak := peak_of(port)) is not None)
    busiest = max((port.utilization for port in ports), default=0.0)
    worst = tuple(heapq.nlargest(WORST_PORTS, congested, key=lambda port: port.severity))
    deepest = max(peaks, default=None)
    return Congestion(seconds, total(counts.values()), busiest, stormed, deepest, worst)


def peak_of(port: PortActivity) -> int | None:
    peaks = [q.watermark_bytes for q in port.queues.values() if q.watermark_bytes is not None]
    return max(peaks) if peaks else None


def _level(counts: Counts, seconds: float, *, is_stormed: bool) -> Level:
    if is_stormed or counts.storms:
        return "Storm"
    if counts.lossless_drops:
        return "Dropping"
    if counts.pauses >= _PAUSES_PER_SECOND * seconds:
        return "Pausing"
    return "Marking" if (counts.marked_share or 0) >= _MARKED_SHARE else "Clear"
