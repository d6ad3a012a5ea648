"""Takes the bandwidth within a domain from a scale-up Fabric, if one is declared."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from railwright.predict.collectives import PAYLOAD_SHARE
from railwright.predict.results import Assumptions
from railwright.topology.topology import Topology


def with_declared_scale_up(
    assumptions: Assumptions, topology: Topology, fabrics: Iterable[Topology]
) -> Assumptions:
    """Sets `scale_up_gbps` from the slowest accelerator of one node that is on both fabrics."""
    if assumptions.scale_up_gbps or topology.is_scale_up:
        return assumptions
    for inner in (fabric for fabric in fabrics if fabric.is_scale_up):
        if node := min(inner.nodes.keys() & topology.nodes.keys(), default=None):
            accelerators = Counter[int | None]()
            for port in inner.nodes[node]:
                accelerators[inner.ports[port].peer.rail] += inner.speed(port) or 0
            gbps: float = min(accelerators.values())
            if None in accelerators:  # Ports name no accelerator, so divide them equally.
                nics = {topology.ports[port].peer.nic for port in topology.nodes[node]}
                gbps = accelerators.total() / (assumptions.gpus_per_node or len(nics))
            return replace(assumptions, scale_up_gbps=gbps * PAYLOAD_SHARE)
    return assumptions
