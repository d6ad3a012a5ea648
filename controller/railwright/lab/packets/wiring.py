"""The lab's links and hosts, which are all that it takes from the resources."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from railwright.api.switch import Peer
from railwright.topology.cabling import Cabling, PortId


@dataclass(frozen=True)
class Host:
    """One NIC of a node, or whatever is behind an external port."""

    name: str
    port: PortId
    gateways: tuple[str, ...] = ()
    """The switch's addresses on the link, as configured on the host."""
    node: str | None = None


@dataclass
class Wiring:
    links: list[tuple[PortId, PortId]] = field(default_factory=list)
    hosts: list[Host] = field(default_factory=list)

    @classmethod
    def of(cls, *fabrics: Cabling) -> "Wiring":
        """Builds the wiring, naming a host `node`, or if need be `node/nic` or `node/nic@port`."""
        links, ends = [], {}
        for fabric in fabrics:
            present = {name for name, switch in fabric.switches.items() if switch.spec.forwards}
            for port, spec in fabric.ports.items():
                far = fabric.far_end(port)
                if far and port < far and {port.switch, far.switch} <= present:
                    links.append((port, far))
                elif not spec.peer.switch and port.switch in present:
                    ends[port] = spec
        uses = Counter(name for port, spec in ends.items() for name in _names(port, spec.peer))
        hosts = []
        for port, spec in ends.items():
            name = next(name for name in _names(port, spec.peer) if uses[name] == 1)
            hosts.append(Host(name, port, tuple(spec.addresses), spec.peer.node))
        return cls(links, hosts)

    def ports_of(self, switch: str) -> list[str]:
        ends = [*(end for link in self.links for end in link), *(host.port for host in self.hosts)]
        return [end.name for end in ends if end.switch == switch]


def _names(port: PortId, peer: Peer) -> Iterable[str]:
    names = [peer.external] if peer.external else [f"{peer.node}", f"{peer.node}/{peer.nic}"]
    return [*names, f"{names[-1]}@{port.switch}/{port.name}"]
