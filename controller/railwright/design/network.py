"""The requirements of one Fabric: the backend, the frontend or a scale-up fabric."""

from dataclasses import dataclass
from typing import Any, Literal

from railwright.design.boxes import Box
from railwright.design.request import Ratio

Purpose = Literal["Backend", "Frontend", "ScaleUp"]
NAMES: dict[Purpose, str] = {"Backend": "backend", "Frontend": "frontend", "ScaleUp": "scale-up"}


@dataclass(frozen=True)
class LongHaul:
    """The links between sites."""

    border: Box
    radix: int
    """How many of a border's ports may be used."""
    meters: float
    ratio: Ratio
    """The ratio of the top tier, whose uplinks lead to the borders."""
    is_lossy: bool


@dataclass(frozen=True)
class Network:
    """Counts are for one plane of one site, since all are identical."""

    purpose: Purpose
    box: Box
    radix: int
    """How many of a box's ports may be used."""
    nodes: int
    final_nodes: int
    """The number of nodes that the upper tiers are sized for."""
    nics: int
    is_aligned: bool
    """Whether each leaf serves one rail."""
    tiers: int
    planes: int
    sites: int
    classes: list[dict[str, Any]]
    meters: tuple[float, ...]
    """The length of the cables below each tier."""
    ratios: tuple[Ratio, ...] = ()
    """From the leaves up, for each tier that has another above it."""
    domain_nodes: int = 1
    storage_ports: int = 0
    long_haul: LongHaul | None = None
    nic_ports: int = 1
    """The ports that a NIC has on its leaf. Several are a port channel."""
    is_unnumbered: bool = False
    has_port_channels: bool = False
    """Whether the parallel links between two switches are one port channel."""

    @property
    def name(self) -> str:
        return NAMES[self.purpose]

    @property
    def copies(self) -> int:
        return self.planes * self.sites

    @property
    def leaves_per_group(self) -> int:
        """The number of leaves that one node is cabled to."""
        return self.nics if self.is_aligned else 1

    @property
    def ports_per_node(self) -> int:
        """The number of ports that one node takes on each of its leaves."""
        return self.nic_ports * self.nics // self.leaves_per_group

    @property
    def lossless_classes(self) -> int:
        return sum(c.get("lossless", False) for c in self.classes)

    def ratio(self, tier: int) -> Ratio | None:
        """Returns a tier's ratio, or None for a top tier whose ports all face down."""
        if tier + 1 < self.tiers:
            return self.ratios[tier] if tier < len(self.ratios) else Ratio()
        return self.long_haul.ratio if self.long_haul else None

    def split(self, tier: int) -> tuple[int, int]:
        """Returns how many downlinks and uplinks a switch in this tier can have."""
        ratio = self.ratio(tier)
        return ratio.split(self.radix) if ratio else (self.radix, 0)
