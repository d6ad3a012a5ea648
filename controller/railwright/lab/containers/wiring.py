"""Derives a lab's hosts and links from its own resources."""

from collections.abc import Collection
from dataclasses import dataclass, field
from ipaddress import ip_interface
from itertools import count
from typing import NamedTuple

from railwright.api.switch import Port
from railwright.lab.containers.fit import LONGEST_NAME
from railwright.lab.twin.links import host_address
from railwright.topology.addresses import AddressSet, host_part, subnet
from railwright.topology.cabling import PortId, in_order
from railwright.topology.topology import Topology

_FIRST_TABLE = 1000


class End(NamedTuple):
    node: str
    interface: str

    def __str__(self) -> str:
        return f"{self.node}:{self.interface}"


class Link(NamedTuple):
    switch: End
    far: End
    nic: str = ""


@dataclass
class Host:
    name: str
    stands_for: str
    interfaces: int = 0
    commands: list[str] = field(default_factory=list)
    routed: set[tuple[str, int]] = field(default_factory=set)
    """The fabrics and IP versions for which the host's main table has routes."""


def switch_end(port: PortId) -> End:
    return End(port.switch, f"eth{int(port.name.removeprefix('Ethernet')) // 4 + 1}")


class Wiring:
    def __init__(self, topologies: Collection[Topology]) -> None:
        self.hosts: dict[tuple[str | None, str | None], Host] = {}
        self.links: list[Link] = []
        self.host_ends: dict[PortId, End] = {}
        self._taken = {name for topology in topologies for name in topology.switches}
        self._nodes = {node for topology in topologies for node in topology.nodes}
        for topology in topologies:
            destinations = [*map(str, _destinations(topology).prefixes())]
            for port in in_order(topology.ports):
                if not topology.ports[port].peer.switch:
                    self._plug_host(topology, port, destinations)
                elif (far := topology.far_end(port)) and port < far:
                    self.links.append(Link(switch_end(port), switch_end(far)))

    def _plug_host(self, topology: Topology, port: PortId, destinations: list[str]) -> None:
        spec = topology.ports[port]
        host = self._host_of(spec)
        host.interfaces += 1
        end = self.host_ends[port] = End(host.name, f"eth{host.interfaces}")
        self.links.append(Link(switch_end(port), end, spec.peer.nic or ""))
        for address in spec.addresses:
            if not (own := host_address(address)):
                continue
            version, table = subnet(own).version, _FIRST_TABLE + host.interfaces
            ip = "ip" if version == 4 else "ip -6"
            way = f"via {ip_interface(address).ip} dev {end.interface}"
            # A packet leaves by the NIC that has its source address, as on a rail.
            host.commands += [
                f"{ip} address add {own} dev {end.interface}",
                f"{ip} rule add from {host_part(own)} table {table}",
                f"{ip} route replace default {way} table {table}",
            ]
            if (topology.fabric.name, version) not in host.routed:
                host.routed.add((topology.fabric.name, version))
                prefixes = (p for p in destinations if subnet(p).version == version)
                host.commands += (f"{ip} route add {p} {way} metric {table}" for p in prefixes)

    def _host_of(self, port: Port) -> Host:
        node, external = key = port.peer.node, port.peer.external
        if key not in self.hosts:
            name = node or ""
            if not name or len(name) > LONGEST_NAME or name in self._taken:
                names = (f"{'host' if node else 'external'}-{n}" for n in count(1))
                name = next(n for n in names if n not in self._taken and n not in self._nodes)
            self._taken.add(name)
            self.hosts[key] = Host(name, node or external or "")
        return self.hosts[key]


def _destinations(topology: Topology) -> AddressSet:
    externals = (port for port in topology.ports.values() if port.peer.external)
    return topology.protected | AddressSet.of(subnet(a) for p in externals for a in p.addresses)
