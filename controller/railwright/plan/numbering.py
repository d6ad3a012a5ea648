"""Which addresses each assigned port is reached at, and when a tenant may start on a prefix.

No one tells us which addresses a running job uses. So a port gains what its Tenant declares, and
keeps what it has until it leaves its owner. What it has is read from the switches.
"""

from collections.abc import Mapping

from railwright.compiler.addressing import Addressing, address_names, declared_addressing
from railwright.fabric.addresses import Span
from railwright.fabric.topology import PortId, Topology
from railwright.plan.mentions import Mentions
from railwright.plan.view import SwitchView


class Numbering:
    def __init__(
        self, topology: Topology, views: Mapping[str, SwitchView], mentions: Mentions
    ) -> None:
        self.of: dict[PortId, Addressing] = {}
        """Only for the ports that are reached otherwise than at their own subnets."""
        self.unrecalled = {name for name in views if topology.host_ports(name)}
        """Leaves that may be using any prefix, since their ledgers have not been read."""
        self._topology = topology
        self._views = views
        self._mentions = mentions
        self._states: dict[str, tuple[bool, bool]] = {}

    def is_clear(self, owner: str) -> bool:
        """The barrier for a prefix: no one else may have anything in it, or be reached by it."""
        if owner not in self._topology.prefixes:
            return True
        is_shared = self._mentions.intruders[owner] or self._mentions.astray[owner]
        return not is_shared and (self._began(owner) or not self.unrecalled)

    def _began(self, owner: str) -> bool:
        rules = self._mentions.tenant_rules
        return all(rules.has(owner, prefix) for prefix in self._topology.prefixes.get(owner, ()))

    def in_use(self, owner: str) -> tuple[Span, ...]:
        """Its declared prefixes, if they have passed that barrier."""
        return self._topology.prefixes.get(owner, ()) if self._may_use(owner) else ()

    def _may_use(self, owner: str) -> bool:
        return self._began(owner) or self.is_clear(owner)

    def changed_owners(self) -> list[str]:
        """Those for which the barrier has opened or closed since this was last asked."""
        before = self._states
        self._states = {o: (self.is_clear(o), self._may_use(o)) for o in self._topology.prefixes}
        return [owner for owner, state in self._states.items() if before.get(owner) != state]

    def is_unseen(self, switch: str) -> bool:
        """Whether its ports may have neighbour entries that no read has shown."""
        view = self._views[switch]
        if view.addresses.prefixes:
            return view.addresses.told is None
        return not view.was_read and bool(self._topology.prefixes)

    def put(self, port: PortId, owner: str | None, *, keeps: bool) -> bool:
        """`keeps` says that the Tenant is in doubt. Returns whether anything changed."""
        old, host = self.of.pop(port, None), self._topology.hosts.get(port)
        if owner and host and (new := self._addressing(port, owner, keeps)) != (host.subnets, ()):
            self.of[port] = new
        return self.of.get(port) != old

    def _addressing(self, port: PortId, owner: str, keeps: bool) -> Addressing:
        topology, mentions, view = self._topology, self._mentions, self._views[port.switch]
        subnets = topology.hosts[port].subnets
        had = [t for t in view.addresses.staying_on(port.name) if t.prefix.owner == owner]
        if not (had or keeps or owner in topology.prefixes):
            return Addressing(subnets)
        if keeps or (mentions.sources.has(port, owner) and not self._may_use(owner)):
            versions = {trace.prefix.span.version for trace in had}
            new = Addressing(
                tuple(s for s in subnets if view.was_read and s.version not in versions)
            )
        else:
            new = declared_addressing(topology, owner, port)
        # A prefix that was only resized gives the same address, and then the new one serves.
        same = {name for prefix in new.prefixes for name in address_names(topology, port, prefix)}
        kept = (trace.prefix.span for trace in had if trace.name not in same)
        return Addressing(
            tuple(s for s in subnets if s in new.subnets or mentions.reaches_at(owner, port, s)),
            tuple(sorted({*new.prefixes, *kept})),
        )

    def wanted(self, port: PortId, owner: str) -> set[str]:
        """The port's keys in INTERFACE for its owner's declared prefixes."""
        ours = self.of[port].prefixes if port in self.of else ()
        prefixes = (prefix for prefix in self.in_use(owner) if prefix in ours)
        return {name for p in prefixes for name in address_names(self._topology, port, p)}
