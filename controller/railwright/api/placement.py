"""What topology information is published for schedulers."""

from typing import Literal

from railwright.api.base import Model
from railwright.api.scalars import Mode


class Placement(Model):
    node_labels: Literal["UnlessObserving", "Always", "Never"] = "UnlessObserving"
    """When Nodes get the topology labels by which Kueue and Volcano pack jobs."""

    def labels_nodes(self, mode: Mode) -> bool:
        if self.node_labels == "UnlessObserving":
            return mode != "Observe"
        return self.node_labels == "Always"
