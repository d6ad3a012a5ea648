"""Compares what a switch's ports hear over LLDP with what they are declared to be cabled to.

Anyone with root on a host can send any frame. So each port is judged by what it hears itself,
never by what another port hears.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from railwright.api.switch import Peer
from railwright.configdb.config import natural
from railwright.topology.cabling import PortId
from railwright.topology.node_names import stems
from railwright.topology.topology import Topology

STOCK_NAMES = {"localhost", "localhost.localdomain", "sonic"}
"""What a machine that was never named calls itself."""


class Speaker(NamedTuple):
    """Who a port hears. Either part may be empty."""

    system: str
    port: str

    def __str__(self) -> str:
        return f"{self.system} {self.port}".strip()


Heard = Mapping[str, Speaker]
"""By the port that hears it. Empty where the switch cannot show LLDP."""


@dataclass
class LldpResult:
    """What one switch's ports say of its cabling."""

    is_told: bool = False
    miscabled: dict[str, str] = field(default_factory=dict)
    """For each such port, what it hears and what it should."""
    confirmed: list[str] = field(default_factory=list)
    strangers: dict[str, Speaker] = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[str]:
        return [f"{port} {self.miscabled[port]}" for port in sorted(self.miscabled, key=natural)]

    @property
    def tally(self) -> str:
        counts = {
            "confirmed": self.confirmed,
            "with an unknown name": self.strangers,
            "silent": self.silent,
        }
        return "ports: " + ", ".join(f"{len(ports)} {what}" for what, ports in counts.items())


class Roster:
    """The names in one fabric. Judging a switch costs only its own ports."""

    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        self._panels: dict[tuple[str, int], dict[str, set[str]]] = {}

    def judge(self, switch: str, heard: Heard) -> LldpResult:
        topology, policy = self._topology, self._topology.fabric.spec.lldp
        if not heard or not policy.is_read:
            return LldpResult()
        lldp_result = LldpResult(is_told=True)
        peers = {port.name: port.peer for port in topology.switches[switch].spec.ports}
        for port, speaker in heard.items():
            peer = peers.get(port)
            if (not peer or peer.external) and port != "eth0" and (nic := self._nic_of(speaker)):
                declared = "is external, so not isolated" if peer else "is not in the Switch"
                lldp_result.miscabled[port] = f"hears {nic}, and {declared}"
        for port, peer in peers.items():
            if peer.external:
                continue
            speaker = heard.get(port, Speaker("", ""))
            if not speaker.system:
                lldp_result.silent.append(port)
                wrong = "no name" if policy.silence == "Miscabled" else ""
            elif not (names := self._called(speaker.system)):
                lldp_result.strangers[port] = speaker
                wrong = str(speaker) if policy.unknown_names == "Miscabled" else ""
            elif not (wrong := self._instead_of(peer, names, speaker.port)):
                lldp_result.confirmed.append(port)
            if wrong:
                expected = f"{peer.node or peer.switch} {peer.nic or peer.port}"
                lldp_result.miscabled[port] = f"hears {wrong}, not {expected}"
        return lldp_result

    def ports_of(self, speaker: Speaker) -> list[PortId]:
        """Where a node's NIC is declared to be, or all its NICs if it names none of them."""
        topology = self._topology
        ports = [p for n in sorted(self._called(speaker.system)) for p in topology.nodes.get(n, ())]
        return [port for port in ports if topology.ports[port].peer.nic == speaker.port] or ports

    def _instead_of(self, peer: Peer, names: set[str], port: str) -> str:
        """Whom it hears, if that is not its peer. A port that the peer lacks proves nothing."""
        if peer.node in names:
            is_other = port != peer.nic and port in self._nics(peer.node)
            return f"{peer.node} {port}" if is_other else ""
        if peer.switch and self._box(peer.switch) in map(self._box, names):
            called = self._panel(peer.switch).get(port)
            return f"{peer.switch} {port}" if called and peer.port not in called else ""
        return str(Speaker(min(names), port))

    def _nic_of(self, speaker: Speaker) -> Speaker | None:
        nodes = (n for n in sorted(self._called(speaker.system)) if speaker.port in self._nics(n))
        return next((Speaker(node, speaker.port) for node in nodes), None)

    def _nics(self, node: str) -> set[str | None]:
        ports: list[PortId] = self._topology.nodes.get(node, [])
        return {self._topology.ports[port].peer.nic for port in ports}

    def _box(self, name: str) -> str:
        """A line card's ASICs have one host name between them."""
        switch = self._topology.switches.get(name)
        chassis = switch.spec.chassis if switch else None
        return chassis.card_name.lower() if chassis else name

    def _panel(self, switch: str) -> dict[str, set[str]]:
        """SONiC sends a port's alias, which may be another port's name."""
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

    def _called(self, system: str) -> set[str]:
        """The nodes and switches that it may mean, with or without a domain."""
        name = system.lower().rstrip(".")
        if name in STOCK_NAMES:
            return set()
        shorter = next((stem for stem in (name, *stems(name)) if stem in self._names), None)
        return self._longer_names.get(name, set()) | ({shorter} if shorter else set())

    @cached_property
    def _names(self) -> set[str]:
        switches = self._topology.switches
        return {*self._topology.nodes, *switches, *map(self._box, switches)}

    @cached_property
    def _longer_names(self) -> dict[str, set[str]]:
        longer = defaultdict(set)
        for name in self._names:
            for stem in stems(name):
                longer[stem].add(name)
        return longer
