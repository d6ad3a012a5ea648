"""Which switches are redundant with each other, according to the cabling."""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import cached_property
from typing import TypeVar, get_args

from railwright.api.layout import Role
from railwright.topology.cabling import Cabling
from railwright.topology.chassis import by_chassis

V = TypeVar("V")

TIERS: tuple[Role, ...] = get_args(Role)


class _OnDemand(dict[str, V]):
    def __init__(self, compute: Callable[[str], V]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> V:
        return self.setdefault(key, self._compute(key))


class Redundancy:
    """A switch serves the hosts, external peers and lower switches that it is cabled to.

    An ASIC of a chassis also serves the whole chassis, by its links to anything else.
    Each answer is worked out when first asked for, so it costs only the switches concerned.
    """

    def __init__(self, cabling: Cabling) -> None:
        self._cabling = cabling
        built = [switch for switch in cabling.switches.values() if switch.spec.state != "Planned"]
        self._specs = {switch.name: switch.spec for switch in built}
        self._chassis: dict[str, frozenset[str]] = {}
        self._mates: dict[str, frozenset[str]] = {}
        for chassis, asics in by_chassis(built).items():
            names = self._chassis[f"chassis {chassis}"] = frozenset(asic.name for asic in asics)
            self._mates |= dict.fromkeys(names, names)
        self.served_by: Mapping[str, dict[str, list[str]]] = _OnDemand(self._served_by)
        """For each switch, what it serves and through which of its ports."""
        self.providers: Mapping[str, set[str]] = _OnDemand(self._providers)

    @cached_property
    def gateways(self) -> set[str]:
        """The ASICs through which others of their chassis are reached."""
        return set[str]().union(*map(self.providers.__getitem__, self._chassis))

    def _served_by(self, switch: str) -> dict[str, list[str]]:
        ports: dict[str, list[str]] = {}
        if not (spec := self._specs.get(switch)):
            return ports
        for port in spec.ports:
            peer, far = port.peer, self._specs.get(port.peer.switch or "")
            if not peer.switch or (far and TIERS.index(far.role) < TIERS.index(spec.role)):
                served = peer.switch or peer.node or str(peer.external)
                ports.setdefault(served, []).append(port.name)
            elif far and spec.chassis and len(self.mates(switch)) > 1:
                ports.setdefault(f"chassis {spec.chassis.name}", []).append(port.name)
        return ports

    def _providers(self, served: str) -> set[str]:
        return {switch for switch in self._cabled_to(served) if served in self.served_by[switch]}

    def _cabled_to(self, peer: str) -> Iterator[str]:
        """Yields the switches that may name a node, switch, external peer or chassis."""
        cabling = self._cabling
        yield from (port.switch for port in cabling.nodes.get(peer, ()))
        yield from cabling.ports_on[peer].neighbours if peer in cabling.ports_on else ()
        yield from self._others.get(peer, ())
        yield from self._chassis.get(peer, ())

    @cached_property
    def _others(self) -> dict[str, set[str]]:
        """The switches that name each peer which has no port that leads back to them."""
        switches: dict[str, set[str]] = {}
        for port, far in self._cabling.one_sided.items():
            switches.setdefault(far.switch, set()).add(port.switch)
        for name, ports in self._cabling.ports_on.items():
            for peer in filter(None, ports.other_peers):
                switches.setdefault(peer, set()).add(name)
        return switches

    def mates(self, switch: str) -> frozenset[str]:
        """Returns the ASICs of the switch's chassis, including itself, or else only the switch."""
        return self._mates.get(switch) or frozenset([switch])

    def are_linked(self, switch: str, others: Set[str]) -> bool:
        ports = self._specs[switch].ports if switch in self._specs else ()
        named = {port.peer.switch for port in ports} & self._specs.keys()
        linked = named | (self.mates(switch) - {switch})
        return not linked.isdisjoint(others)

    def partners(self, switch: str) -> set[str]:
        providers = (self.providers[served] for served in self.served_by[switch])
        return set[str]().union(*providers) - {switch}
