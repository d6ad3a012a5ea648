"""The prefixes that a switch's BGP neighbours should advertise to it."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from railwright.topology.addresses import Span, host_part, subnet
from railwright.topology.topology import Topology

_MOST_PORTS = 4


class Neighbour(NamedTuple):
    peers: tuple[str, ...]
    """The possible names of a session with it: an address or, if unnumbered, the interface."""
    loopbacks: tuple[Span, ...]
    subnets: tuple[Span, ...]
    """A few of its other ports' subnets, since it may have no loopback in one IP version."""
    is_managed: bool
    """Whether Railwright configures it to advertise all of those."""


def neighbours_of(topology: Topology, switch: str) -> list[Neighbour]:
    """Returns the neighbour over each link to another switch, and those inside its chassis."""
    found = []
    for name, peers in _peerings(topology, switch):
        spec = topology.switches[name].spec
        # Links between switches come first, because hosts reboot.
        links = (port for port in spec.ports if port.peer.switch not in (None, switch))
        others = islice(chain(links, (p for p in spec.ports if not p.peer.switch)), _MOST_PORTS)
        subnets = tuple(subnet(address) for port in others for address in port.addresses)
        is_managed = topology.fabric.spec.underlay == "Managed" and topology.is_writable(name)
        loopbacks = tuple(map(subnet, spec.loopbacks))
        found.append(Neighbour(peers, loopbacks, subnets, is_managed))
    return found


def _peerings(topology: Topology, switch: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    spec = topology.switches[switch].spec
    for port, far in topology.links_of(switch):
        yield far.switch, (port.routed_by, *map(host_part, topology.ports[far].addresses))
    if spec.chassis:
        for name, addresses in topology.systems[spec.chassis.name].inband.items():
            if name != switch:
                yield name, tuple(map(host_part, addresses.values()))
