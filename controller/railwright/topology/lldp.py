"""Compares a switch's LLDP neighbours with its declared cabling.

Anyone with root on a host can send any frame. So each port is judged by its own neighbour, and
never by another port's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from railwright.api.switch import Peer
from railwright.configdb.config import natural
from railwright.topology.cabling import PortId
from railwright.topology.node_names import NodeNames
from railwright.topology.topology import Topology

STOCK_NAMES = {"localhost", "localhost.localdomain", "sonic"}
"""The default host names of machines that were never named."""


class LldpNeighbour(NamedTuple):
    """A port's LLDP neighbour. Either part may be empty."""

    system: str
    port: str

    def __str__(self) -> str:
        return f"{self.system} {self.port}".strip()


NeighbourByPort = Mapping[str, LldpNeighbour]
"""The neighbour of each port. Empty if the switch cannot show LLDP."""


@dataclass
class LldpResult:
    """The result of checking one switch's cabling."""

    is_available: bool = False
    miscabled: dict[str, str] = field(default_factory=dict)
    """For each miscabled port, its actual and expected neighbour."""
    confirmed: list[str] = field(default_factory=list)
    unknown: dict[str, LldpNeighbour] = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[str]:
        return [f"{port} {self.miscabled[port]}" for port in sorted(self.miscabled, key=natural)]

    @property
    def tally(self) -> str:
        confirmed, unknown, silent = len(self.confirmed), len(self.unknown), len(self.silent)
        return f"ports: {confirmed} confirmed, {unknown} with an unknown name, {silent} silent"


class LldpChecker:
    """Indexes a fabric's node and switch names, so that checking a switch costs only its ports."""

    def __init__(self, topology: Topology) -> None:
        self._topology = topology.whole  # A cable may have gone to another plane.
        self._panels: dict[tuple[str, int], dict[str, set[str]]] = {}

    def judge(self, switch: str, neighbours: NeighbourByPort) -> LldpResult:
        topology, policy = self._topology, self._topology.fabric.spec.lldp
        if not neighbours or not policy.is_read:
            return LldpResult()
        result = LldpResult(is_available=True)
        peers = {port.name: port.peer for port in topology.switches[switch].spec.ports}
        for port, neighbour in neighbours.items():
            peer = peers.get(port)
            if (not peer or peer.external) and port != "eth0" and (nic := self._nic_of(neighbour)):
                declared = "is external, so not isolated" if peer else "is not in the Switch"
                result.miscabled[port] = f"has LLDP neighbour {nic}, and {declared}"
        for port, peer in peers.items():
            if peer.external:
                continue
            neighbour = neighbours.get(port, LldpNeighbour("", ""))
            expected = f"{peer.node or peer.switch} {peer.nic or peer.port}"
            if not neighbour.system:
                result.silent.append(port)
                if policy.silence == "Miscabled":
                    result.miscabled[port] = f"has no LLDP neighbour, and should have {expected}"
            elif not (names := self._called(neighbour.system)):
                result.unknown[port] = neighbour
                if policy.unknown_names == "Miscabled":
                    result.miscabled[port] = f"has LLDP neighbour {neighbour}, not {expected}"
            elif other := self._instead_of(peer, names, neighbour.port):
                result.miscabled[port] = f"has LLDP neighbour {other}, not {expected}"
            else:
                result.confirmed.append(port)
        return result

    def ports_of(self, neighbour: LldpNeighbour) -> list[PortId]:
        """Returns the ports declared for a neighbour's NIC, or else for its whole node."""
        topology = self._topology
        ports = [p for n in self._called(neighbour.system) for p in topology.nodes.get(n, ())]
        return [port for port in ports if topology.ports[port].peer.nic == neighbour.port] or ports

    def _instead_of(self, peer: Peer, names: list[str], port: str) -> str:
        """Names the neighbour if it is not the peer. An unknown port name proves nothing."""
        if peer.node in names:
            is_other = port != peer.nic and port in self._nics(peer.node)
            return f"{peer.node} {port}" if is_other else ""
        if peer.switch and self._box(peer.switch) in map(self._box, names):
            called = self._panel(peer.switch).get(port)
            return f"{peer.switch} {port}" if called and peer.port not in called else ""
        return str(LldpNeighbour(min(names), port))

    def _nic_of(self, neighbour: LldpNeighbour) -> LldpNeighbour | None:
        nodes = (n for n in self._called(neighbour.system) if neighbour.port in self._nics(n))
        return next((LldpNeighbour(node, neighbour.port) for node in nodes), None)

    def _nics(self, node: str) -> set[str | None]:
        ports: list[PortId] = self._topology.nodes.get(node, [])
        return {self._topology.ports[port].peer.nic for port in ports}

    def _box(self, name: str) -> str:
        """Returns a switch's host name, which the ASICs of a line card share."""
        switch = self._topology.switches.get(name)
        chassis = switch.spec.chassis if switch else None
        return chassis.card_name.lower() if chassis else name

    def _panel(self, switch: str) -> dict[str, set[str]]:
        """Maps names and aliases to ports. SONiC sends the alias, which may be another's name."""
        if switch not in self._topology.switches:
            return {}
        hardware = self._topology.switches[switch].spec.hardware
        if hardware not in self._panels:
            panel = self._panels[hardware] = {}
            platform = self._topology.platform(switch)
            for port in platform.ports if platform else ():
                for label in (port.name, port.alias or port.name):
                    panel.setdefault(label, set()).add(port.name)
        return self._panels[hardware]

    def _called(self, system: str) -> list[str]:
        """Returns the nodes and switches that a system name may mean, with or without a domain."""
        name = system.lower().rstrip(".")
        return [] if name in STOCK_NAMES else self._names.related(name)

    @cached_property
    def _names(self) -> NodeNames:
        switches = self._topology.switches
        names = {*self._topology.nodes, *switches, *map(self._box, switches)}
        return self._topology.memo.get("LLDP names", NodeNames, names)
