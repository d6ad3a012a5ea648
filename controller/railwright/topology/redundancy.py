"""Which switches are redundant with each other, according to the cabling."""

from collections import defaultdict
from collections.abc import Mapping, Set
from typing import get_args

from railwright.api.layout import Role
from railwright.api.switch import Switch
from railwright.topology.chassis import by_chassis

TIERS: tuple[Role, ...] = get_args(Role)


class Redundancy:
    """A switch serves the hosts, external peers and lower switches that it is cabled to.

    An ASIC of a chassis also serves the whole chassis, by its links to anything else.
    """

    def __init__(self, members: Mapping[str, Switch]) -> None:
        self._neighbours: dict[str, set[str]] = defaultdict(set)
        self.served_by: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        """For each switch, what it serves and through which of its ports."""
        self.providers: dict[str, set[str]] = defaultdict(set)
        self.gateways: set[str] = set()
        """The ASICs through which others of their chassis are reached."""
        switches = {n: s.spec for n, s in members.items() if s.spec.state != "Planned"}
        self._mates: dict[str, frozenset[str]] = {}
        for asics in by_chassis(members[name] for name in switches).values():
            names = frozenset(asic.name for asic in asics)
            self._mates |= dict.fromkeys(names, names)
        for name, spec in switches.items():
            for port in spec.ports:
                peer, far = port.peer, switches.get(port.peer.switch or "")
                served = peer.switch or peer.node or str(peer.external)
                if far:
                    self._neighbours[name].add(served)
                if not peer.switch or (far and TIERS.index(far.role) < TIERS.index(spec.role)):
                    self._serve(name, served, port.name)
                elif far and spec.chassis and len(self.mates(name)) > 1:
                    self._serve(name, f"chassis {spec.chassis.name}", port.name)
                    self.gateways.add(name)

    def _serve(self, switch: str, served: str, port: str) -> None:
        self.served_by[switch][served].append(port)
        self.providers[served].add(switch)

    def mates(self, switch: str) -> frozenset[str]:
        """Returns the ASICs of the switch's chassis, including itself, or else only the switch."""
        return self._mates.get(switch) or frozenset([switch])

    def are_linked(self, switch: str, others: Set[str]) -> bool:
        linked = self._neighbours[switch] | (self.mates(switch) - {switch})
        return not linked.isdisjoint(others)

    def partners(self, switch: str) -> set[str]:
        providers = (self.providers[served] for served in self.served_by[switch])
        return set[str]().union(*providers) - {switch}
