"""Simulated SONiC switches that reproduce the real ones' limits and failures.

This package models SONiC independently: it shares no code with the compiler, the planner or the
gNMI client, so what it repeats of them is deliberate. See docs/reference/simulated-switch.md.
"""

from railwright.lab.twin.buffermgr import HeadroomRows, parse_headroom_rows
from railwright.lab.twin.config import Config, Entry
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.gnmi.counter_reads import CounterReader
from railwright.lab.twin.gnmi.faults import Faults, Hold
from railwright.lab.twin.gnmi.security import Security
from railwright.lab.twin.gnmi.server import TwinServer
from railwright.lab.twin.release import VERSIONS
from railwright.lab.twin.request import SetOps
from railwright.lab.twin.switch import PendingSet, TwinSwitch

__all__ = [
    "VERSIONS",
    "Cause",
    "Config",
    "CounterReader",
    "Entry",
    "Faults",
    "HeadroomRows",
    "Hold",
    "PendingSet",
    "Security",
    "SetError",
    "SetOps",
    "TwinServer",
    "TwinSwitch",
    "parse_headroom_rows",
]
