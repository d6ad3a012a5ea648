"""The change in one switch's counters between two samples. An unsupported counter is None."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class QueueActivity:
    sent_bytes: int = 0
    sent_packets: int = 0
    dropped_packets: int = 0
    marked_packets: int | None = None
    """The packets that were ECN-marked."""
    watermark_bytes: int | None = None
    """The peak depth in the switch's last watermark period."""
    is_stormed: bool | None = None
    """Whether the PFC watchdog currently reports a storm."""
    storms: int = 0
    """The number of storms that the watchdog detected."""


@dataclass(frozen=True, slots=True)
class GroupActivity:
    """The activity of a priority group, which is a port's ingress buffer for one priority."""

    dropped_packets: int = 0
    watermark_bytes: int | None = None
    headroom_watermark_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class PortActivity:
    received_bytes: int = 0
    sent_bytes: int = 0
    receive_discards: int = 0
    send_discards: int = 0
    receive_errors: int = 0
    send_errors: int = 0
    pauses_received: Mapping[int, int] = field(default_factory=dict)
    """PFC frames by priority, where there were any."""
    pauses_sent: Mapping[int, int] = field(default_factory=dict)
    queues: Mapping[int, QueueActivity] = field(default_factory=dict)
    """Idle queues are left out."""
    groups: Mapping[int, GroupActivity] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Activity:
    seconds: float
    ports: Mapping[str, PortActivity]
    """By SONiC's port name, never the alias. Ports with no valid counters are left out."""
    rule_hits: Mapping[str, int] = field(default_factory=dict)
    """Packets, by `table|rule`."""
