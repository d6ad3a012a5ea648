"""What all the writers of one fabric share."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from railwright.executor.connections import Connections
from railwright.executor.events import Event
from railwright.executor.ledger import Ledgers
from railwright.executor.priority import Priority
from railwright.executor.state_store import StateStore
from railwright.planner.planner import Planner


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    first_poll: float = 0.02
    longest_poll: float = 5
    first_retry: float = 0.5
    longest_retry: float = 60
    reread: float = 60
    """How often a switch at rest is read for drift."""
    beat: float = 3
    """How often a switch is asked whether it is there. SONiC closes a connection idle for 5."""
    silence: float = 5
    """How long it may take to say so."""
    probe: float = 0.25
    """How often a switch that is away is dialled."""
    dial: float = 1.5
    """How long each of those tries may take."""
    first_reads: float = 10
    """The first write waits for every switch to be tried, or this long since the last was."""
    tuning_yields: float = 30
    """How long tuning stands back for a job's permits, which could not overtake it once sent."""
    stalled_batch: float = 120
    """How long a batch may go without sending, before it is ended."""
    control_plane: float = 2
    """How long caclmgrd is given to act on a change, before a new login is tried."""
    login: float = 20
    """How long that login may take."""
    attempts: float = math.inf
    """Failures in a row after which a switch is given up."""
    programming: float = math.inf
    """How long STATE_DB may take before a switch is given up."""

    def backoff(self, failures: int) -> float:
        return min(self.first_retry * 2.0 ** min(failures, 30), self.longest_retry)


@dataclass
class Shared:
    planner: Planner
    connections: Connections
    state_store: StateStore
    ledgers: Ledgers
    timing: Timing
    emit: Callable[[Event], None]
    wake: Callable[[set[str]], None]
    check_partners: Callable[[Iterable[str]], Awaitable[None]]
    rested: Callable[[], None]
    reads: asyncio.Semaphore
    turn: asyncio.Lock
    by: str
    started: asyncio.Event
    priority: Priority
    take_over: bool
    """Whether a switch may be taken from a Fabric that is not among the resources."""
    away: set[str] = field(default_factory=set)
    """The switches that are being dialled."""
