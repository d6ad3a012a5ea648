"""Whether the leaves, as last read, carry the classes that the hosts are configured for."""

from pydantic import Field

from railwright.api.base import Model

NAMED_LEAVES = 32
"""The most leaves to name. Every node's agent polls the Fabric, so it must stay small."""


class DifferingLeaf(Model):
    name: str
    """The Switch."""
    problem: str
    """The first host port and class that differ, and how."""


class LeavesStatus(Model):
    observed_generation: int = 0
    """The generation of the Fabric whose classes the leaves were compared with."""
    differing_count: int = 0
    """The number of leaves on which a lossless class is lossy, or a lossy class lossless."""
    differing: list[DifferingLeaf] = Field(default=[], max_length=NAMED_LEAVES)
    """The first 32 of those leaves."""
    unconfirmed_count: int = 0
    """The number of leaves that have not yet been read or compared."""
    unconfirmed: list[str] = Field(default=[], max_length=NAMED_LEAVES)
    """The first 32 of those leaves."""

    def difference_at(self, leaf: str) -> str:
        """Describes how the leaf differs. If the list is cut short, any leaf may differ."""
        if own := next((found for found in self.differing if found.name == leaf), None):
            return f"{leaf} {own.problem}"
        if self.differing and self.differing_count > len(self.differing):
            first = self.differing[0]
            return f"{self.differing_count} leaves differ, such as {first.name} {first.problem}"
        return ""

    def may_be_unconfirmed(self, leaf: str) -> bool:
        return leaf in self.unconfirmed or self.unconfirmed_count > len(self.unconfirmed)
