"""Finds the host ports whose traffic an interruption on one switch can affect."""

from collections.abc import Iterable

from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


def exposed_ports(topology: Topology, switch: str, interrupts: Iterable[str]) -> set[PortId]:
    """Assumes that a job uses every link above its leaves, since routes are not known here."""
    spec = topology.switches[switch].spec
    peers = {port.name: port.peer for port in spec.ports}
    ports: set[PortId] = set()
    switches: set[str] = set()
    for what in interrupts:
        peer = peers.get(what)
        if peer and peer.node:
            ports.add(PortId(switch, what))
        elif peer and peer.switch and _is_leaf(topology, peer.switch):
            switches |= {peer.switch, switch} if spec.role == "Leaf" else {peer.switch}
        else:
            switches |= _leaves_under(topology, switch)
    switches = {mate for name in switches for mate in topology.redundancy.mates(name)}
    return ports.union(*map(topology.host_ports, switches))


def _is_leaf(topology: Topology, name: str) -> bool:
    return name in topology.switches and topology.switches[name].spec.role == "Leaf"


def _leaves_under(topology: Topology, switch: str) -> set[str]:
    spec = topology.switches[switch].spec
    mates = (topology.switches[mate].spec for mate in topology.redundancy.mates(switch))
    below = {
        "Leaf": [switch],
        "Spine": (port.peer.switch or "" for mate in mates for port in mate.ports),
    }
    return {name for name in below.get(spec.role, topology.switches) if _is_leaf(topology, name)}
