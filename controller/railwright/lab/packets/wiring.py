"""The lab's links and hosts, which are all that it takes from the resources."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from railwright.api.switch import Peer, Port
from railwright.topology.cabling import Cabling, PortId


@dataclass(frozen=True)
class Host:
    """One NIC of a node, or whatever is behind an external port."""

    name: str
    port: PortId
    gateways: tuple[str, ...] = ()
    """The switch's addresses on the link, as configured on the host."""
    node: str | None = None
    bonded: tuple[PortId, ...] = ()
    """Its ports, if it is on a port channel. `port` is the first."""
    interface: str = ""
    """The switch's interface to it, if that is not `port`."""
    place: int = 0
    """How many hosts come before it in a VLAN, each taking an address."""

    @property
    def ports(self) -> tuple[PortId, ...]:
        return self.bonded or (self.port,)

    @property
    def tag(self) -> int | None:
        """The VLAN ID of its frames, if it is on a sub-interface."""
        return int(self.interface.partition(".")[2]) if "." in self.interface else None


@dataclass
class Wiring:
    links: list[tuple[PortId, PortId]] = field(default_factory=list)
    hosts: list[Host] = field(default_factory=list)

    @classmethod
    def of(cls, *fabrics: Cabling) -> "Wiring":
        """Builds the wiring, naming a host `node`, or if need be `node/nic` or `node/nic@port`."""
        links, ends = [], defaultdict[PortId, dict[PortId, Port]](dict)
        for fabric in fabrics:
            present = {name for name, switch in fabric.switches.items() if switch.spec.forwards}
            for port, spec in fabric.ports.items():
                far = fabric.far_end(port)
                if far and port < far and {port.switch, far.switch} <= present:
                    links.append((port, far))
                elif not spec.peer.switch and port.switch in present:
                    ends[PortId(port.switch, spec.link)][port] = spec
        firsts = [(*next(iter(ports.items())), tuple(ports)) for ports in ends.values()]
        uses = Counter(name for port, spec, _ in firsts for name in _names(port, spec.peer))
        hosts, sharing = [], Counter[tuple[str, str]]()
        for port, spec, ports in firsts:
            host = Host(
                next(name for name in _names(port, spec.peer) if uses[name] == 1),
                port,
                tuple(spec.addresses),
                spec.peer.node,
                ports if spec.port_channel else (),
                spec.routed_by if spec.routed_by != port.name else "",
                sharing[port.switch, spec.routed_by],
            )
            hosts.append(host)
            sharing[port.switch, spec.routed_by] += 1
        return cls(links, hosts)

    def ports_of(self, switch: str) -> list[str]:
        ends = [
            *(end for link in self.links for end in link),
            *(p for h in self.hosts for p in h.ports),
        ]
        return [end.name for end in ends if end.switch == switch]


def _names(port: PortId, peer: Peer) -> Iterable[str]:
    names = [peer.external] if peer.external else [f"{peer.node}", f"{peer.node}/{peer.nic}"]
    return [*names, f"{names[-1]}@{port.switch}/{port.name}"]
