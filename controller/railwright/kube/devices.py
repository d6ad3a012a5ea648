"""What a pod's DRA claims ask for, and which NICs they were given."""

from dataclasses import dataclass

from railwright.api.workloads import Workloads
from railwright.kube.client import KubeClient
from railwright.kube.pods import Pod


@dataclass(frozen=True)
class Devices:
    classes: frozenset[str] = frozenset()

    def nics(self, fabric: Workloads) -> frozenset[str] | None:
        """The interface names of its NICs on this fabric, or None unless DRA names them all."""
        return None


async def devices_of(client: KubeClient, pod: Pod) -> Devices:
    """Raises KubeError only where asking again may give another answer."""
    return Devices()
