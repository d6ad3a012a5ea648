"""What the model is told, and what it answers. Bus bandwidths are in GB/s, and links in Gb/s."""

from dataclasses import dataclass
from typing import Literal

from railwright.predict.collectives import Collective, bus_bandwidth, bus_factor
from railwright.topology.cabling import PortId


@dataclass(frozen=True)
class Assumptions:
    """What no resource says. They hold for every job on the fabric."""

    scale_up_gbps: float | None = None
    """From each GPU into its domain. Absent, 3,600, or 9/8 of a node's NICs if that is more."""
    gpus_per_node: int | None = None
    """Absent, one for each NIC."""
    storage_gbps: float | None = None
    """Each way between each busy node and the external peers, in place of the classes' own."""
    storage_class: str | None = None
    nic_spraying: bool = False
    """Whether NICs vary the source port of each packet, which spreads it at every tier."""
    pxn: bool = True
    """Whether all-to-all changes rail inside the sender's domain, as NCCL does by default."""
    outcomes: int | None = None
    """How many hash outcomes to draw. Absent, fewer for a larger job."""
    seed: int = 0


@dataclass(frozen=True)
class Trial:
    """What to suppose of one job, in place of what its claim and profile say."""

    collective: Collective | None = None
    queue_pairs: int | None = None
    order: tuple[str, ...] = ()
    """Its nodes by rank. Those left out follow, by name."""


Cause = Literal[
    "Nic", "ScaleUp", "Capacity", "Collisions", "Neighbours", "Storage", "Window", "Unreachable"
]


@dataclass(frozen=True)
class Bottleneck:
    cause: Cause
    """`Nic` and `ScaleUp` are the hosts' own limits. The rest are the fabric's."""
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
    """A stable word, such as `QueuePairs`."""
    change: str
    bus_bandwidth: float
    """From running the model again with the change made."""
    share: float
    names: tuple[str, ...] = ()
    """The neighbour or nodes that it means. They may be another tenant's, so `change` has none."""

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
    """Alone on a fabric that never blocks, where only its NICs and scale-up links limit it."""
    even: float = 0.0
    """Alone on this fabric, if traffic were spread exactly."""
    alone: float = 0.0
    """Alone on this fabric, as it balances."""
    bus_bandwidth: float = 0.0
    """For large messages, from the mean time over hash outcomes. Zero if ranks are cut off."""
    low: float = 0.0
    high: float = 0.0
    """One hash outcome in twenty is below `low`, and one above `high`."""
    latency_seconds: float = 0.0
    outcomes: int = 0
    changes: tuple[Advice, ...] = ()
    """Those that help, the most helpful first."""
    notes: tuple[str, ...] = ()

    @property
    def share(self) -> float:
        return self.bus_bandwidth / self.ideal if self.ideal else 0.0

    @property
    def advice(self) -> Advice | None:
        return self.changes[0] if self.changes else None

    def at_size(self, size_bytes: float, large: float | None = None) -> float:
        """With the latency counted. `large` stands in for `bus_bandwidth`: `low`, say."""
        large = self.bus_bandwidth if large is None else large
        if not large:
            return 0.0
        sending = size_bytes * bus_factor(self.collective, self.ranks) / (large * 1e9)
        return bus_bandwidth(
            self.collective, self.ranks, size_bytes, self.latency_seconds + sending
        )


Verdict = Literal["Cut", "LosesPorts", "Slowed", "Kept"]


@dataclass(frozen=True)
class Outage:
    """What a failure does to one job, once routes have settled."""

    failed: str
    verdict: Verdict
    """With `LosesPorts`, the figures are those of the job restarted on the ports that are left."""
    kept: float
    """Of its bus bandwidth before."""
    after: Prediction
    kind: str = ""
    """In a sweep, what failed, such as `leaf-spine link`."""
    alike: int = 1
    """In a sweep, how many failures have this result by symmetry."""
    lighter: int = 0
    """How many more of its kind carry less traffic, and were not run."""
