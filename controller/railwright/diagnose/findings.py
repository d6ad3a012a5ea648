"""What is wrong, where, how we know, and what to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from railwright.topology.cabling import PortId


class Cause(StrEnum):
    """Stable names, in the order of a report: what stops a job, and then what slows it."""

    HELD_AT_GATE = "HeldAtGate"
    ISOLATION_DROPS = "IsolationDrops"
    HOST_LINK_DOWN = "HostLinkDown"
    PAUSE_STORM = "PauseStorm"
    PAUSE_DEADLOCK = "PauseDeadlock"
    SWITCH_CUT_OFF = "SwitchCutOff"
    UPLINK_DOWN = "UplinkDown"
    UPLINK_UNROUTED = "UplinkUnrouted"
    SWITCH_MISCLASSIFIES = "SwitchMisclassifies"
    HOST_MISMARKS = "HostMismarks"
    LINK_ERRORS = "LinkErrors"
    HEADROOM_DROPS = "HeadroomDrops"
    WATCHDOG_DROPS = "WatchdogDrops"
    QUEUE_DROPS = "QueueDrops"
    STRAGGLER = "Straggler"
    UNEVEN_UPLINKS = "UnevenUplinks"
    NOISY_NEIGHBOUR = "NoisyNeighbour"
    LAGGING_NIC = "LaggingNic"
    CONGESTION = "Congestion"
    PAUSES_SPREAD = "PausesSpread"


@dataclass(frozen=True)
class Finding:
    cause: Cause
    port: PortId | None
    """Where to look first. Its name is empty where that is a whole switch."""
    evidence: str
    remedy: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    """Those of the evidence, for programs."""
    also: tuple[PortId, ...] = ()
    """Other ports of which the same is true."""
    culprit: str = ""
    """The other job, or the external peer, whose doing it is."""
    consequences: tuple["Finding", ...] = ()

    @property
    def ports(self) -> tuple[PortId, ...]:
        return (self.port, *self.also) if self.port else ()


@dataclass(frozen=True)
class Note:
    """Worth knowing, and no fault of the job's path."""

    text: str
