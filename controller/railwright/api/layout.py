"""A fabric's purpose, and the topology against which `verify` checks its cabling."""

from typing import Annotated, Literal

from pydantic import Field

from railwright.api.base import Model

Role = Literal["Leaf", "Spine", "SuperSpine", "Border"]
Ratio = Annotated[str, Field(pattern=r"^[1-9][0-9]{0,2}:[1-9][0-9]{0,2}$", max_length=7)]


class Oversubscription(Model):
    leaf: Ratio | None = None
    """The highest ratio of downlink to uplink bandwidth for a leaf, such as `"3:1"`."""
    spine: Ratio | None = None
    """The same ratio for a spine that has a tier above it."""
    super_spine: Ratio | None = None
    """The same ratio for a super-spine, whose uplinks lead to borders."""
    border: Ratio | None = None
    """The same ratio for a border, whose uplinks lead to other sites."""

    def of(self, role: Role) -> str | None:
        tiers = {"Leaf": self.leaf, "Spine": self.spine, "SuperSpine": self.super_spine}
        return tiers.get(role, self.border)


class Layout(Model):
    purpose: Literal["Backend", "Frontend", "ScaleUp"] = "Backend"
    """In a `ScaleUp` fabric, each domain's accelerators reach only each other, in one hop."""
    rails: Literal["Mixed", "Aligned"] = "Mixed"
    """`Aligned` requires each leaf to serve one rail."""
    oversubscription: Oversubscription = Oversubscription()
    """The most oversubscription allowed in each tier."""
