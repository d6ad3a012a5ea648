"""The sums by which ports, jobs, tenants and switches are compared."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from railwright.counters.activity import PortActivity


class Counts(NamedTuple):
    """Directions are the switch's: it receives what a host sends."""

    received_bytes: int = 0
    sent_bytes: int = 0
    pauses_received: int = 0
    pauses_sent: int = 0
    queued_packets: int = 0
    """The packets sent from queues that mark ECN and count their marks."""
    marked_packets: int = 0
    lossless_drops: int = 0
    lossy_drops: int = 0
    errors: int = 0
    storms: int = 0

    @property
    def pauses(self) -> int:
        return self.pauses_received + self.pauses_sent

    @property
    def drops(self) -> int:
        return self.lossless_drops + self.lossy_drops

    @property
    def marked_share(self) -> float | None:
        # The two counters are polled at different times, so the marks can run ahead.
        return min(self.marked_packets / self.queued_packets, 1.0) if self.queued_packets else None


NOTHING = Counts()


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def counts_of(port: PortActivity, lossless: Container[int]) -> Counts:
    """Takes drops from the buffer counters, since a port's discards include ACL drops."""
    queued = marked = storms = 0
    drops = [0, 0]
    for priority, queue in port.queues.items():
        drops[priority in lossless] += queue.dropped_packets
        storms += queue.storms
        if queue.marked_packets is not None and (priority in lossless or queue.marked_packets):
            queued += queue.sent_packets
            marked += queue.marked_packets
    for priority, group in port.groups.items():
        drops[priority in lossless] += group.dropped_packets
    return Counts(
        port.received_bytes,
        port.sent_bytes,
        sum(port.pauses_received.values()),
        sum(port.pauses_sent.values()),
        queued,
        marked,
        drops[True],
        drops[False],
        port.receive_errors + port.send_errors,
        storms,
    )
