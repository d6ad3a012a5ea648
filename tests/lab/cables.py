"""Miscables simulated switches."""

from railwright.lab.twin import lldp


def swap_cables(topology, twins, one, other):
    """Swaps the cables of two ports, at both ends. `plug_in` puts every cable back."""
    neighbours = {port: twins[port.switch].lldp.pop(port.name, None) for port in (one, other)}
    for old, new in ((one, other), (other, one)):
        if entry := neighbours[old]:
            twins[new.switch].lldp[new.name] = entry
        if old in topology.ports and (far := topology.far_end(old)):
            twins[far.switch].lldp[far.name] = lldp.from_switch(twins[new.switch].config, new.name)
