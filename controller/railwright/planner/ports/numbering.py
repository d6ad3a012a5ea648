"""Decides at which addresses each port is reached, and when a tenant may start to use a prefix.

Nothing reports which addresses a running job uses. So a port gains what its Tenant declares, and
keeps what it has until it leaves its owner. What it has is read from the switches.
"""

from collections.abc import Iterable, Iterator, Mapping

from railwright.isolation.prefixes import Addressing, address_names, declared_addressing, in_vrf
from railwright.isolation.tenant_addresses import Trace
from railwright.planner.ports.references import PortReferences
from railwright.planner.switches.view import SwitchView
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


class Numbering:
    def __init__(
        self, topology: Topology, views: Mapping[str, SwitchView], references: PortReferences
    ) -> None:
        self.of: dict[PortId, Addressing] = {}
        """It lists only the ports that are not reached simply at their own subnets."""
        self.unrecalled = {name for name in views if topology.host_ports(name)}
        """Leaves that may be using any prefix, since their ledgers have not been read."""
        self.clashes: dict[PortId, tuple[str, Trace]] = {}
        """The ports whose offset in a prefix another port still uses, with where and by what."""
        self._topology = topology
        self._views = views
        self._references = references
        self._states: dict[str, tuple[bool, bool, set[tuple[str, Trace]]]] = {}
        self._had_unrecalled: bool | None = None
        self._taken: dict[str, AddressSet] = {}

    def update_topology(self, topology: Topology, switches: Iterable[str]) -> None:
        self._topology = topology
        for name in switches:
            self.unrecalled.discard(name)
            if topology.host_ports(name) and not self._views[name].addresses.is_recalled:
                self.unrecalled.add(name)

    def is_clear(self, owner: str) -> bool:
        """Whether no other owner has entries in its prefix, and that leads to no other's port."""
        topology, references = self._topology, self._references
        if owner not in topology.prefixes and not topology.vrf_of(owner):
            return True
        is_shared = references.intruders[owner] or references.astray[owner]
        is_shared = is_shared or references.vrfs.intruders[owner]
        return not is_shared and (self._has_rules_to_prefixes(owner) or not self.unrecalled)

    def _has_rules_to_prefixes(self, owner: str) -> bool:
        if self._topology.vrf_of(owner):
            return False  # Its rules name no prefix, so they do not show that it was free.
        rules = self._references.tenant_rules
        return all(rules.has(owner, prefix) for prefix in self._topology.prefixes.get(owner, ()))

    def in_use(self, owner: str) -> tuple[Span, ...]:
        """Returns the owner's declared prefixes, once it may use them."""
        return self._topology.prefixes.get(owner, ()) if self._may_use(owner) else ()

    def _may_use(self, owner: str) -> bool:
        return self._has_rules_to_prefixes(owner) or self.is_clear(owner)

    def changed_owners(self) -> list[str]:
        """Returns the owners whose prefix or offsets became free, or taken, since the last call."""
        displaced = self._references.displaced
        tenants = self._topology.prefixes.keys() | self._topology.vrfs.keys()
        owners = self._references.take_changed_owners() & tenants
        if self._had_unrecalled != bool(self.unrecalled):
            self._had_unrecalled, owners = bool(self.unrecalled), tenants
        states = {o: (self.is_clear(o), self._may_use(o), displaced[o]) for o in sorted(owners)}
        changed = [owner for owner, state in states.items() if self._states.get(owner) != state]
        self._states |= states
        self._taken |= {o: AddressSet.of(trace.span for _, trace in displaced[o]) for o in changed}
        return changed

    def is_unseen(self, switch: str) -> bool:
        """Whether a switch may have ARP/ND entries that no read has shown."""
        view = self._views[switch]
        if view.addresses.prefixes:
            return view.addresses.reported is None
        return not view.was_read and bool(self._topology.prefixes)

    def put(self, port: PortId, owner: str | None, vrf: str, *, keeps: bool) -> bool:
        """Returns whether anything changed. With `keeps`, the port gains no address."""
        old, host = self.of.pop(port, None), self._topology.hosts.get(port)
        had_clash = self.clashes.pop(port, None) is not None
        if owner and host and vrf:
            self.of[port] = self._in_vrf(port, owner, vrf, keeps)
            return self.of[port] != old or had_clash
        # Outside their VRFs, only one of the tenants that share a prefix could have it.
        keeps |= owner in self._topology.overlapping_owners
        if owner and host and (clash := self._clash(port, owner)):
            self.clashes[port] = clash
        if (
            owner
            and host
            and (new := self._addressing(port, owner, keeps)) != (host.subnets, (), "")
        ):
            self.of[port] = new
        return self.of.get(port) != old or had_clash != (port in self.clashes)

    def _in_vrf(self, port: PortId, owner: str, vrf: str, keeps: bool) -> Addressing:
        members = self._views[port.switch].vrfs
        one = members.on_port.get(port.name)
        is_there = one and one.vrf == vrf and members.owner_of(vrf) == owner
        had = members.prefixes_on(one) if one and is_there else set()
        may_gain = not keeps and (self.is_clear(owner) or not is_there)
        declared = self._topology.prefixes.get(owner, ()) if may_gain else ()
        return in_vrf(self._topology, port, vrf, had.union(declared))

    def _clash(self, port: PortId, owner: str) -> tuple[str, Trace] | None:
        if not (taken := self._taken.get(owner)):
            return None
        places = AddressSet.of(
            subnet.moved_into(prefix)
            for prefix in self._topology.prefixes[owner]
            for subnet in self._topology.hosts[port].subnets
            if subnet.version == prefix.version
        )
        rivals = (
            (switch, trace)
            for switch, trace in (self._references.displaced[owner] if taken & places else ())
            if PortId(switch, trace.port) != port and any(places.within(trace.span))
        )
        return min(rivals, default=None)

    def _addressing(self, port: PortId, owner: str, keeps: bool) -> Addressing:
        topology, references, view = self._topology, self._references, self._views[port.switch]
        subnets = topology.hosts[port].subnets
        had = [t for t in view.addresses.staying_on(port.name) if t.prefix.owner == owner]
        if not (had or keeps or owner in topology.prefixes):
            return Addressing(subnets)
        if keeps or (references.sources.has(port, owner) and not self._may_use(owner)):
            versions = {trace.prefix.span.version for trace in had}
            own = (s for s in subnets if view.was_read and s.version not in versions)
            new = Addressing(tuple(own))
        else:
            new = declared_addressing(topology, owner, port)
        prefixes = {*new.prefixes}
        for trace in had:
            # A prefix that was only resized gives the same address, and then the new one serves.
            if not any(trace.name in address_names(topology, port, p) for p in new.prefixes):
                prefixes.add(trace.prefix.span)
        reached = [s for s in subnets if s in new.subnets or references.reaches_at(owner, port, s)]
        return Addressing(tuple(reached), tuple(sorted(prefixes)))

    def wanted(self, ports: Iterable[PortId], owner: str) -> Iterator[str]:
        """Yields the ports' INTERFACE keys in their owner's prefixes, once those are free."""
        in_use = self.in_use(owner)
        for port in ports if in_use else ():
            if port in self.of and not self.of[port].vrf and port not in self.clashes:
                for prefix in self.of[port].prefixes:
                    if prefix in in_use:
                        yield from address_names(self._topology, port, prefix)
