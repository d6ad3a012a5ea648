"""Whether the leaves, as read, carry the classes that the hosts are set for."""

from pydantic import Field

from railwright.api.base import Model

NAMED_LEAVES = 32
"""Every node's agent reads the Fabric each round, so it must stay small."""


class DifferingLeaf(Model):
    name: str
    """The Switch."""
    problem: str
    """The first host port and class that differ, and how."""


class LeavesStatus(Model):
    observed_generation: int = 0
    """The generation of the Fabric whose classes they were compared with."""
    differing_count: int = 0
    """Leaves on which a lossless class is lossy, or a lossy one lossless."""
    differing: list[DifferingLeaf] = Field(default=[], max_length=NAMED_LEAVES)
    """The first of those."""
    unconfirmed_count: int = 0
    """Leaves that have not been read, or not yet compared."""
    unconfirmed: list[str] = Field(default=[], max_length=NAMED_LEAVES)
    """The first of those."""

    def difference_at(self, leaf: str) -> str:
        """Where there are too many to name, any leaf may be one."""
        if own := next((found for found in self.differing if found.name == leaf), None):
            return f"{leaf} {own.problem}"
        if self.differing and self.differing_count > len(self.differing):
            first = self.differing[0]
            return f"{self.differing_count} leaves differ, such as {first.name} {first.problem}"
        return ""

    def may_be_unconfirmed(self, leaf: str) -> bool:
        return leaf in self.unconfirmed or self.unconfirmed_count > len(self.unconfirmed)
