"""The results of a diagnosis: what is wrong, where, the evidence, and how to fix it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from railwright.topology.cabling import PortId


class Cause(StrEnum):
    """Stable names, in report order: causes that stop a job, then causes that slow it."""

    HELD_AT_GATE = "HeldAtGate"
    WRONG_VRF = "WrongVrf"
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
    """Where to look first. An empty port name means the whole switch."""
    evidence: str
    remedy: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    """The numbers in `evidence`, for programs to read."""
    also: tuple[PortId, ...] = ()
    """Other ports with the same problem."""
    culprit: str = ""
    """The other job or external peer that is responsible."""
    consequences: tuple["Finding", ...] = ()

    @property
    def ports(self) -> tuple[PortId, ...]:
        return (self.port, *self.also) if self.port else ()


@dataclass(frozen=True)
class Note:
    """Useful information that is not a problem with the job's path."""

    text: str
