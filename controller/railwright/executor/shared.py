"""The timings and services that all the writers of one fabric share."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from railwright.executor.connections import Connections
from railwright.executor.events import Event
from railwright.executor.ledger import Ledgers
from railwright.executor.priority import Priority
from railwright.executor.rate_limiter import RateLimiter
from railwright.executor.state_store import StateStore
from railwright.planner.planner import Planner
from railwright.topology.topology import Topology


def read_cost(topology: Topology) -> float:
    """Returns what reading an average switch costs, as a multiple of one with up to 128 ports."""
    return max(1, len(topology.ports) / max(len(topology.switches), 1) / 128)


@dataclass(frozen=True)
class Timing:
    """The executor's intervals and limits. Times are in seconds."""

    first_poll: float = 0.02
    longest_poll: float = 5
    first_retry: float = 0.5
    longest_retry: float = 60
    reread: float = 60
    """How often an idle switch is read for drift."""
    most_reread: int = 720
    """How many switches of 128 ports are read in that time, so a larger fabric costs no more."""
    keepalive: float = 3
    """How often the keepalive probes a switch. SONiC closes a connection idle for 5 seconds."""
    silence: float = 5
    """How long a switch may take to answer a probe."""
    reconnect: float = 0.25
    """How often to try to reconnect to an unreachable switch."""
    connect: float = 1.5
    """How long each of those attempts may take."""
    first_reads: float = 10
    """The first write waits until every switch is tried, or none has answered for this long."""
    tuning_deferral: float = 30
    """How long tuning defers to a job's expected permits, which could not overtake it once sent."""
    gathering: float = 0.25
    """How long new permits wait for another job's ports to be recorded, to share their Set."""
    stalled_batch: float = 120
    """How long a batch may go without sending, before it is ended."""
    control_plane: float = 2
    """How long caclmgrd is given to act on a change, before a new login is tried."""
    login: float = 20
    """How long that login may take."""
    attempts: float = math.inf
    """How many consecutive failures make a writer give up on its switch."""
    programming: float = math.inf
    """How long STATE_DB may take to confirm a change before a writer gives up."""

    def reread_among(self, switches: int, topology: Topology) -> float:
        return self.reread * max(1, switches * read_cost(topology) / self.most_reread)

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
    on_idle: Callable[[], None]
    reads: asyncio.Semaphore
    retries: asyncio.Semaphore
    """For switches whose last read failed, so that waiting for them holds up no other read."""
    routine_reads: RateLimiter
    turn: asyncio.Lock
    """Lets one answer be processed in each turn of the event loop, so the Lease renews in time."""
    by: str
    started: asyncio.Event
    priority: Priority
    take_over: bool
    """Whether a switch may be taken from a Fabric that is not among the resources."""
    unreachable: set[str] = field(default_factory=set)
    """The unreachable switches that are being reconnected to."""
