"""Cables simulated switches to their hosts and to each other, by setting LLDP neighbours."""

from collections.abc import Iterable

from railwright.lab.twin import TwinSwitch, lldp
from railwright.topology.topology import Topology


def plug_in(topologies: Iterable[Topology], switches: Iterable[TwinSwitch]) -> None:
    twins = {twin.name: twin for twin in switches}
    for topology in topologies:
        for port, spec in topology.ports.items():
            if port.switch not in twins:
                continue
            if spec.peer.node and spec.peer.nic:
                twins[port.switch].lldp[port.name] = lldp.from_host(spec.peer.node, spec.peer.nic)
            elif (far := topology.far_end(port)) and far.switch in twins:
                neighbour = lldp.from_switch(twins[far.switch].config, far.name)
                twins[port.switch].lldp[port.name] = neighbour
