"""Indexes which owners may refer to each port, on any switch. Revoke-before-grant consults it."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from railwright.isolation.backend import EVERYWHERE, Reference
from railwright.isolation.prefixes import TenantPrefix, declared_prefixes
from railwright.isolation.tenant_addresses import TenantAddresses, Trace
from railwright.isolation.vrf.members import VrfMembers
from railwright.planner.model import Record
from railwright.planner.ports.tally import Tally
from railwright.planner.ports.vrfs import VrfReferences
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


class _Counted(NamedTuple):
    """What has been counted of one switch's `TenantAddresses`."""

    prefixes: Set[TenantPrefix] = frozenset()
    possible: Set[Trace] = frozenset()
    stale_neighbours: Set[Trace] = frozenset()
    displaced: Set[Trace] = frozenset()


class PortReferences:
    """A method that changes it returns the ports whose owners may have changed."""

    def __init__(self, topology: Topology, *, has_records: bool) -> None:
        self._topology = topology
        self._has_records = has_records
        self._changed_owners: set[str] = set()
        self.sources: Tally[PortId, str] = Tally()
        """The owners with a rule from each port."""
        self.vrf_sources: Tally[PortId, str] = Tally()
        """Those whose rule relies on the port being in their VRF."""
        self.leaves: Tally[str, str] = Tally()
        """The switches with a rule or an address of each owner."""
        self._destinations: Tally[PortId, str] = Tally()
        # Every leaf of an owner has the same prefixes, so each is expanded into ports only once.
        self._prefixes: Tally[str, Span] = Tally()
        self._aggregates: Tally[str, Span] = Tally()
        self.tenant_rules: Tally[str, Span] = Tally(self._changed_owners)
        """The tenant prefixes that each owner has a rule to."""
        self.tenant_prefixes: Tally[TenantPrefix, str] = Tally()
        """By tenant prefix, or foreign subnet in one, the switches that may have entries in it."""
        self.intruders: Tally[str, str] = Tally(self._changed_owners)
        """For each tenant, the others that may have anything inside its declared prefixes."""
        self.addressed: Tally[PortId, str] = Tally()
        """The owners with an address on each port."""
        self.stale_neighbours: Tally[PortId, str] = Tally()
        """The owners with a stale ARP/ND entry on each port."""
        self.astray: Tally[str, PortId] = Tally(self._changed_owners)
        """By owner, the ports of others, or of no host, that its addresses or neighbours are on."""
        self._strays: dict[PortId, set[str]] = {}
        self.displaced: Tally[str, tuple[str, Trace]] = Tally(self._changed_owners)
        """Each tenant's addresses that lie at another port's offset, with their switches."""
        self.vrfs = VrfReferences(topology, self._changed_owners)
        self._placed: dict[str, _Counted] = {}
        self._last: dict[str, tuple[Set[Reference], Set[Trace]]] = {}
        self._declared = [*declared_prefixes(topology)]
        self.records: dict[str, Record] = {}
        self.recorded: Tally[PortId, str] = Tally()
        """The intents that have recorded each port."""
        self.recorded_on: Tally[str, str] = Tally()
        self._known: set[str] = set()
        self._unknown_leaves: Tally[str, str] = Tally()

    def take_changed_owners(self) -> set[str]:
        """Returns the owners in whose prefixes anything may have changed since the last call."""
        owners = self._changed_owners.copy()
        self._changed_owners.clear()
        return owners

    def update_topology(
        self, topology: Topology, switches: Set[str], moved: Set[PortId]
    ) -> set[PortId]:
        """Takes an edit of these switches, in which the `moved` host ports are all that differ."""
        touched: set[PortId] = set()
        for switch in set(switches).difference(topology.forwarding_switches):
            touched |= self.update(switch, frozenset(), TenantAddresses())
            touched |= self.vrfs.update(switch, VrfMembers(switch))
            self.vrfs.set_unfinished(switch, frozenset())
        prefixes = [(o, p) for o in self._prefixes for p in self._prefixes[o]] if moved else []
        for hosts, step in ((topology.hosts, 1), (self._topology.hosts, -1)):
            subnets = [
                (span, port) for port in moved & hosts.keys() for span in hosts[port].subnets
            ]
            near = AddressSet.of(span for span, _ in subnets)
            for owner, prefix in (pair for pair in prefixes if any(near.within(pair[1]))):
                for port in (port for span, port in subnets if span.overlaps(prefix)):
                    self._destinations.add(port, owner, step)
        self._topology = topology
        for switch in switches & self._placed.keys():
            traces = self._placed[switch].possible | self._placed[switch].stale_neighbours
            self._find_strays({PortId(switch, trace.port) for trace in traces})
        return touched

    def update(self, switch: str, found: Set[Reference], addresses: TenantAddresses) -> set[PortId]:
        """Takes what a switch has now, in place of what it had."""
        had, stayed = self._last.get(switch, (frozenset(), frozenset()))
        self._last[switch] = found, addresses.staying
        touched = self._count(switch, found - had, 1) | self._count(switch, had - found, -1)
        moved = {PortId(switch, trace.port) for trace in stayed ^ addresses.staying}
        return touched | self._place(switch, addresses) | moved

    def _count(self, switch: str, rules: Iterable[Reference], step: int) -> set[PortId]:
        touched: set[PortId] = set()
        for rule in rules:
            self.leaves.add(rule.owner, switch, step)
            if rule.is_unread and self._has_records:
                self._unknown_leaves.add(rule.owner, switch, step)
                touched |= self._recorded_ports({rule.owner})
                continue
            for name in rule.ports:
                if self.sources.add(PortId(switch, name), rule.owner, step):
                    touched.add(PortId(switch, name))
            if rule.in_vrf:
                ports = (PortId(switch, name) for name in rule.ports)
                touched.update(p for p in ports if self.vrf_sources.add(p, rule.owner, step))
                continue
            prefix = rule.prefix if rule.ports else EVERYWHERE
            kind = self.tenant_rules if rule.is_tenant_prefix else self._aggregates
            kind.add(rule.owner, prefix, step)
            touched.update(self._count_prefix(rule.owner, prefix, step))
        self._find_strays(port for port in touched if port.switch == switch)
        return touched

    def _count_prefix(self, owner: str, prefix: Span, step: int) -> list[PortId]:
        if not self._prefixes.add(owner, prefix, step):
            return []
        for tenant, span in self._declared:
            if tenant != owner and span.overlaps(prefix):
                self.intruders.add(tenant, owner, step)
        ports = self._topology.hosts_in(prefix)
        for port in ports:
            self._destinations.add(port, owner, step)
        return ports

    def _place(self, switch: str, found: TenantAddresses) -> set[PortId]:
        had, prefixes = self._placed.get(switch, _Counted()), found.prefixes | found.foreign
        has = _Counted(prefixes, found.possible, found.stale_neighbours, found.displaced)
        self._placed[switch] = has
        touched: set[PortId] = set()
        for these, others, step in ((has, had, 1), (had, has, -1)) if has != had else ():
            for prefix in these.prefixes - others.prefixes:
                self.tenant_prefixes.add(prefix, switch, step)
                touched.update(self._count_prefix(*prefix, step))
            for trace in these.displaced - others.displaced:
                self.displaced.add(trace.prefix.owner, (switch, trace), step)
            for trace in these.possible - others.possible:
                touched.add(port := PortId(switch, trace.port))
                self.addressed.add(port, trace.prefix.owner, step)
                self.leaves.add(trace.prefix.owner, switch, step)
            for trace in these.stale_neighbours - others.stale_neighbours:
                touched.add(port := PortId(switch, trace.port))
                self.stale_neighbours.add(port, trace.prefix.owner, step)
        self._find_strays(port for port in touched if port.switch == switch)
        return touched

    def _find_strays(self, ports: Iterable[PortId]) -> None:
        """Updates `astray`. Such entries can date only from before the tenant had its prefix."""
        for port in ports:
            was = self._strays.pop(port, set())
            now = self.addressed[port] | self.stale_neighbours[port]
            is_host = port in self._topology.hosts or port in self._topology.unsound
            if now and (self.sources[port] or not is_host):
                self._strays[port] = now - self.sources[port]
            for owners, step in ((self._strays.get(port, ()), 1), (was, -1)):
                for owner in owners:
                    self.astray.add(owner, port, step)

    def reaches_at(self, owner: str, port: PortId, subnet: Span) -> bool:
        """Whether the owner has a rule to one of the port's own subnets."""
        return self._destinations.has(port, owner) and any(
            self._aggregates.has(owner, prefix) for prefix in subnet.supernets()
        )

    def record(self, key: str, record: Record | None) -> set[PortId]:
        old = self.records.pop(key, None)
        suspects = {e.owner: bool(self._unknown_leaves[e.owner]) for e in (old, record) if e}
        if record:
            self.records[key] = record
        for entry, step in ((old, -1), (record, 1)):
            if entry:
                for port in entry.ports:
                    self.recorded.add(port, key, step)
                for switch in {port.switch for port in entry.ports}:
                    self.recorded_on.add(switch, key, step)
                    if switch not in self._known:
                        self._unknown_leaves.add(entry.owner, switch, step)
        turned = {o for o, was in suspects.items() if was != bool(self._unknown_leaves[o])}
        had, has = (entry.ports if entry else frozenset() for entry in (old, record))
        return self._recorded_ports(turned) | (had ^ has if len(suspects) == 1 else had | has)

    def set_known(self, switch: str, *, is_known: bool = True) -> set[PortId]:
        """While a switch is known, its own rules are counted in place of the intents' records."""
        if is_known == (switch in self._known):
            return set()
        self._known ^= {switch}
        owners = [self.records[key].owner for key in self.recorded_on[switch]]
        suspects = {owner: bool(self._unknown_leaves[owner]) for owner in owners}
        for owner in owners:
            self._unknown_leaves.add(owner, switch, -1 if is_known else 1)
        turned = {o for o, was in suspects.items() if was != bool(self._unknown_leaves[o])}
        return self._recorded_ports(turned)

    def _recorded_ports(self, owners: set[str]) -> set[PortId]:
        records = self.records.values() if owners else ()
        return {port for record in records if record.owner in owners for port in record.ports}

    def switches_of(self, owner: str) -> set[str]:
        """Returns the switches that may have a rule, an address or a port in a VRF of an owner."""
        return self.leaves[owner].union(self.vrfs.leaves.at(owner))

    def unseen(self, owner: str) -> set[PortId]:
        """Returns the ports that an owner has recorded on switches that are not known."""
        leaves = self.unknown_leaves(owner)
        records = (self.records[key] for leaf in leaves for key in self.recorded_on[leaf])
        return {p for r in records if r.owner == owner for p in r.ports if p.switch in leaves}

    def is_known(self, switch: str) -> bool:
        return switch in self._known

    def recorders(self, port: PortId) -> set[str]:
        return {self.records[key].owner for key in self.recorded.at(port)}

    def unknown_leaves(self, owner: str) -> set[str]:
        """Returns the unread leaves, each of which may hold any rule that the records allow."""
        return self._unknown_leaves[owner] - self._known

    def owners(self, port: PortId) -> set[str]:
        return self.writers(port).union(self.stale_neighbours.at(port))

    def writers(self, port: PortId) -> set[str]:
        """Returns the owners whose references to a port a Set can remove."""
        owners = {*self.sources.at(port), *self._destinations.at(port), *self.addressed.at(port)}
        owners.update(self.vrfs.members.at(port))
        if self._unknown_leaves:
            owners.update(owner for owner in self.recorders(port) if self._unknown_leaves.at(owner))
        return owners
