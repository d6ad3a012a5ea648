"""Simulates traffic through cabled switches, to drive their counters."""

from railwright.lab.twin.load.scenario import (
    Cable,
    End,
    Fault,
    IgnoresPauses,
    Job,
    LinkDown,
    LinkErrors,
    LongCable,
    PauseStorm,
    Scenario,
    SessionDown,
    SkewedHash,
    SlowNic,
    WrongDscp,
    all_to_all,
    incast,
    ring,
)
from railwright.lab.twin.load.traffic import TrafficSimulator

__all__ = [
    "Cable",
    "End",
    "Fault",
    "IgnoresPauses",
    "Job",
    "LinkDown",
    "LinkErrors",
    "LongCable",
    "PauseStorm",
    "Scenario",
    "SessionDown",
    "SkewedHash",
    "SlowNic",
    "TrafficSimulator",
    "WrongDscp",
    "all_to_all",
    "incast",
    "ring",
]
