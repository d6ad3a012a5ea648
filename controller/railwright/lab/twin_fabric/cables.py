"""Cables simulated switches to their hosts and to each other, by setting LLDP neighbours."""

from collections.abc import Iterable, Mapping

from railwright.lab.twin import TwinSwitch, lldp
from railwright.topology.cabling import PortId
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
                _set_neighbour(twins, port, far)


def swap_cables(
    topology: Topology, twins: Mapping[str, TwinSwitch], one: PortId, other: PortId
) -> None:
    """Swaps the cables of two ports, at both ends. `plug_in` puts every cable back."""
    neighbours = {port: twins[port.switch].lldp.pop(port.name, None) for port in (one, other)}
    for old, new in ((one, other), (other, one)):
        if entry := neighbours[old]:
            twins[new.switch].lldp[new.name] = entry
        if old in topology.ports and (far := topology.far_end(old)):
            _set_neighbour(twins, far, new)


def _set_neighbour(twins: Mapping[str, TwinSwitch], port: PortId, far: PortId) -> None:
    twins[port.switch].lldp[port.name] = lldp.from_switch(twins[far.switch].config, far.name)
