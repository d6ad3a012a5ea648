"""The model's inputs and outputs. Bus bandwidths are in GB/s, and link speeds in Gb/s."""

from dataclasses import dataclass
from typing import Literal

from railwright.predict.collectives import Collective, bus_bandwidth, bus_factor
from railwright.topology.cabling import PortId


@dataclass(frozen=True)
class Assumptions:
    """Inputs that no resource provides. They apply to every job on the fabric."""

    scale_up_gbps: float | None = None
    """Each GPU's bandwidth into its domain. Default: 3,600, or 9/8 of a node's NICs if more."""
    gpus_per_node: int | None = None
    """Default: one for each NIC."""
    storage_gbps: float | None = None
    """Each way between each busy node and the external peers. Overrides the classes' rates."""
    storage_class: str | None = None
    nic_spraying: bool = False
    """Whether NICs vary the source port of each packet, which spreads it at every tier."""
    pxn: bool = True
    """Whether all-to-all changes rail inside the sender's domain, as NCCL does by default."""
    outcomes: int | None = None
    """How many hash outcomes to sample. The default is smaller for a larger job."""
    seed: int = 0


@dataclass(frozen=True)
class Trial:
    """Settings that override one job's claim and profile."""

    collective: Collective | None = None
    queue_pairs: int | None = None
    order: tuple[str, ...] = ()
    """The job's nodes in rank order. Any that are left out follow, sorted by name."""


BottleneckCause = Literal[
    "Nic", "ScaleUp", "Capacity", "Collisions", "Neighbours", "Storage", "Window", "Unreachable"
]


@dataclass(frozen=True)
class Bottleneck:
    cause: BottleneckCause
    """`Nic` and `ScaleUp` are limits of the hosts. The rest are limits of the fabric."""
    why: str
    port: PortId | None = None
    """The switch port that sends on the link, or that a NIC sends to."""
    peer: str = ""

    @property
    def is_fabric(self) -> bool:
        return self.cause not in ("Nic", "ScaleUp")

    def __str__(self) -> str:
        return f"{self.port} ({self.peer}): {self.why}" if self.port else self.why


@dataclass(frozen=True)
class Advice:
    kind: str
    """A stable identifier, such as `QueuePairs`."""
    change: str
    bus_bandwidth: float
    """The prediction with the change made."""
    share: float
    names: tuple[str, ...] = ()
    """The job or nodes concerned. They may be another tenant's, so `change` never names them."""

    def __str__(self) -> str:
        return f"{self.change} ({self.share:.0%} of the ideal)"


@dataclass(frozen=True)
class Prediction:
    collective: Collective
    ranks: int
    nodes: int
    queue_pairs: int
    balancing: str
    bottleneck: Bottleneck
    ideal: float
    """Alone on a non-blocking fabric, limited only by its NICs and scale-up links."""
    even: float = 0.0
    """Alone on this fabric, if traffic were spread exactly."""
    alone: float = 0.0
    """Alone on this fabric, with its real load balancing."""
    bus_bandwidth: float = 0.0
    """For large messages, from the mean time over hash outcomes. Zero if ranks are cut off."""
    low: float = 0.0
    high: float = 0.0
    """The 5th and 95th percentiles over hash outcomes."""
    latency_seconds: float = 0.0
    outcomes: int = 0
    changes: tuple[Advice, ...] = ()
    """The changes that would help, best first."""
    notes: tuple[str, ...] = ()

    @property
    def share(self) -> float:
        return self.bus_bandwidth / self.ideal if self.ideal else 0.0

    @property
    def advice(self) -> Advice | None:
        return self.changes[0] if self.changes else None

    def at_size(self, size_bytes: float, large: float | None = None) -> float:
        """Returns the bus bandwidth at a message size. `large` overrides `bus_bandwidth`."""
        large = self.bus_bandwidth if large is None else large
        if not large:
            return 0.0
        sending = size_bytes * bus_factor(self.collective, self.ranks) / (large * 1e9)
        seconds = self.latency_seconds + sending
        return bus_bandwidth(self.collective, self.ranks, size_bytes, seconds)


OutageResult = Literal["Cut", "LosesPorts", "Slowed", "Kept"]


@dataclass(frozen=True)
class Outage:
    """The effect of a failure on one job, once routing has converged."""

    failed: str
    verdict: OutageResult
    """With `LosesPorts`, the figures are those of the job restarted on the ports that are left."""
    kept: float
    """The fraction of its bus bandwidth that remains."""
    after: Prediction
    kind: str = ""
    """In a sweep, what failed, such as `leaf-spine link`."""
    alike: int = 1
    """In a sweep, how many failures have this result by symmetry."""
    lighter: int = 0
    """How many more failures of this kind carry less traffic, and were not simulated."""
