"""One Fabric's needs, whether it is the backend, the frontend or a scale-up fabric."""

from dataclasses import dataclass
from typing import Any, Literal

from railwright.design.boxes import Box
from railwright.design.request import Ratio

Purpose = Literal["Backend", "Frontend", "ScaleUp"]
NAMES: dict[Purpose, str] = {"Backend": "backend", "Frontend": "frontend", "ScaleUp": "scale-up"}


@dataclass(frozen=True)
class Reach:
    """The links between sites."""

    border: Box
    radix: int
    """The ports of a border that may be used."""
    meters: float
    ratio: Ratio
    """Of the top tier, whose uplinks lead to the borders."""
    is_lossy: bool


@dataclass(frozen=True)
class Network:
    """Counts are for one plane of one site. All are alike."""

    purpose: Purpose
    box: Box
    radix: int
    """The ports of a box that may be used."""
    nodes: int
    final_nodes: int
    """What the upper tiers are sized for."""
    nics: int
    is_aligned: bool
    """Whether each leaf serves one rail."""
    tiers: int
    planes: int
    sites: int
    classes: list[dict[str, Any]]
    meters: tuple[float, ...]
    """Of the cables below each tier."""
    ratios: tuple[Ratio, ...] = ()
    """From the leaves up, for each tier that has another above it."""
    domain_nodes: int = 1
    storage_ports: int = 0
    reach: Reach | None = None

    @property
    def name(self) -> str:
        return NAMES[self.purpose]

    @property
    def copies(self) -> int:
        return self.planes * self.sites

    @property
    def leaves_per_group(self) -> int:
        """Those that one node is cabled to."""
        return self.nics if self.is_aligned else 1

    @property
    def lossless_classes(self) -> int:
        return sum(c.get("lossless", False) for c in self.classes)

    def ratio(self, tier: int) -> Ratio | None:
        """None where the tier is the top, with all its ports facing down."""
        if tier + 1 < self.tiers:
            return self.ratios[tier] if tier < len(self.ratios) else Ratio()
        return self.reach.ratio if self.reach else None

    def split(self, tier: int) -> tuple[int, int]:
        """The ports that a switch of this tier has for links down, and for links up."""
        ratio = self.ratio(tier)
        return ratio.split(self.radix) if ratio else (self.radix, 0)
