"""The VRF that each of a leaf's host interfaces is in, or may be in, kept up to date from reads.

It follows the leaf whatever the Fabric's back end, so that ports can also leave their VRFs.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import replace

from railwright.configdb.config import (
    NO_FIELDS,
    Config,
    Edits,
    Key,
    Originals,
    lookup,
)
from railwright.configdb.facts import Interfaces
from railwright.configdb.interfaces import ROUTED, interface_key, ports_under, vrf_in
from railwright.isolation.backend import Reference
from railwright.isolation.prefixes import subnet_in
from railwright.isolation.vrf.history import UsedVrf, VrfHistory
from railwright.isolation.vrf.interfaces import HostInterface, Progress
from railwright.isolation.vrf.locator import Locator
from railwright.isolation.vrf.return_routes import NO_INTERFACE
from railwright.topology.addresses import Span
from railwright.topology.topology import Topology


class VrfMembers:
    def __init__(self, switch: str) -> None:
        self.switch = switch
        self.history = VrfHistory()
        self.reported: Interfaces | None = None
        self.interfaces: dict[str, HostInterface] = {}
        """Empty unless the leaf has, or has had, to do with tenants' VRFs."""
        self.on_port: dict[str, HostInterface] = {}
        self.as_if_outside: Edits = {}
        """What would put every interface outside the tenants' VRFs. It is replaced whole, since
        another thread may be compiling."""
        self.exposed: dict[str, Reference] = {}
        """The ports that are outside an owner's VRF, each with a permit that relies on it."""
        self.redeclared: dict[str, tuple[str, Reference]] = {}
        """The permitted ports that are in their VRF by another interface than their Switch now
        declares, each with that VRF and the permit."""
        self.leftovers: list[Key] = []
        """The return routes' entries that a Set cut short has left without their interface."""
        self._sent: dict[str, set[str]] = {}
        """The interfaces that a Set may still add or remove, each with the VRFs that it names."""
        self._moved: set[str] = set()
        """The interfaces that our Sets have added, until they read back."""

    @property
    def is_readable(self) -> bool:
        return self.reported is not None and self.reported.routers is not None

    @property
    def is_programming(self) -> bool:
        """Whether the kernel or the ASIC has yet to catch up with a move."""
        return self.is_readable and any(self.pending())

    def pending(self) -> Iterator[HostInterface]:
        return (one for one in self.interfaces.values() if one.progress == Progress.PENDING)

    def moving(self) -> Iterator[HostInterface]:
        """Yields the interfaces that a move has removed, and not yet added whole."""
        begun = {key.head for key in self.history.removed}
        return (one for one in self.interfaces.values() if one.vrf is None or one.name in begun)

    def owner_of(self, vrf: str | None) -> str | None:
        return self.history.vrfs[vrf].owner if vrf else None

    @property
    def owners(self) -> set[str]:
        vrfs = {vrf for one in self.interfaces.values() for vrf in one.possible}
        return {self.history.vrfs[vrf].owner for vrf in vrfs}

    def may_permit(self, port: str, vrf: str, owner: str, *, has_permit: bool) -> bool:
        """Whether a port is in its owner's VRF. A permit that it has stays until a read says no."""
        one = self.on_port.get(port)
        if not one or one.vrf != vrf or self.owner_of(vrf) != owner or one.possible != {vrf}:
            return False
        return one.progress == Progress.DONE or (has_permit and one.progress == Progress.PENDING)

    def prefixes_on(self, one: HostInterface) -> set[Span]:
        """Returns the prefixes in which an interface has an address from its VRF's tenant."""
        prefixes = self.history.vrfs[one.vrf].prefixes if one.vrf else ()
        keys = (key for key in one.present.keys() - one.own.keys() if key.table in ROUTED)
        spans = filter(None, (subnet_in(key.name) for key in keys))
        return {prefix for span in spans for prefix in prefixes if prefix.holds(span)}

    @property
    def added(self) -> list[Key]:
        """The tenant-prefix addresses and return routes, whether a Set or `render` made them."""
        return [key for key, entry in self.as_if_outside.items() if entry is None]

    def outside(self, edits: Edits) -> Edits:
        """Returns the edits that concern no interface in a tenant's VRF, nor one that moves."""
        away = {n for n, one in self.interfaces.items() if not one.is_outside or one.key in edits}
        return {key: entry for key, entry in edits.items() if key.head not in away}

    def reported_outside(self) -> Interfaces | None:
        """Returns the addresses and neighbours of the interfaces outside the tenants' VRFs."""
        away = {name for name, one in self.interfaces.items() if not one.is_outside}
        if not (away and (reported := self.reported)):
            return self.reported
        addresses = (name for name in reported.addresses if name.partition("|")[0] not in away)
        neighbours = (pair for pair in reported.neighbours if pair[0] not in away)
        return replace(reported, addresses=frozenset(addresses), neighbours=frozenset(neighbours))

    def recall(self, history: VrfHistory) -> None:
        self.history = history

    def begin(self, edits: Edits, tenant_addresses: Container[str]) -> None:
        """Notes a job's Set. `tenant_addresses` were added outside a VRF, and do not return."""
        removed = dict(self.history.removed)
        moved = {key.name for key in edits if key.table in ROUTED} & self.interfaces.keys()
        for one in map(self.interfaces.__getitem__, sorted(moved)):
            named = self._sent.setdefault(one.name, set())
            if (entry := edits[one.key]) is None:
                removed |= {k: e for k, e in one.own.items() if k.name not in tenant_addresses}
            else:
                named.add(vrf_in(entry))
                self._moved.add(one.name)
        interfaces = self.history.interfaces | moved
        self.history = replace(self.history, interfaces=interfaces, removed=removed)

    def observe(self, config: Config, reported: Interfaces | None, *, is_settled: bool) -> None:
        """`is_settled` says that no Set can land any more."""
        self.reported = reported
        if is_settled:
            self._sent = {}
        if is_settled and (removed := self.history.removed):
            absent = {
                key: entry
                for key, entry in removed.items()
                if not config.get(key.table, {}).keys() >= {key.name, key.head}
            }
            self.history = replace(self.history, removed=absent)

    def locate(
        self,
        topology: Topology,
        config: Config,
        originals: Originals,
        rules: Collection[Reference],
        *,
        is_known: bool,
    ) -> None:
        """Works out where each interface is. Unless `is_known`, another writer's Set may land."""
        permits = [rule for rule in rules if rule.in_vrf]
        has_hosts = bool(topology.ports_on[self.switch].hosts)
        if not (self.history or permits or (topology.vrfs and has_hosts)):
            return
        ports = self._host_interfaces(topology, config)
        self._learn_vrfs(topology, config, ports, permits)
        reported, last = self.reported or Interfaces(), self.interfaces
        found = Locator(topology, self.switch, self.history, reported, config, originals, ports)
        located = (found.interface(n, last.get(n), self._sent.get(n), self._moved) for n in ports)
        self.interfaces = {one.name: one for one in located if one}
        self.on_port = {port: one for one in self.interfaces.values() for port in one.ports}
        strays = found.routes.get(NO_INTERFACE, {})
        self.leftovers = [key for key in strays if originals.get(key, NO_FIELDS) is None]
        self._moved &= {one.name for one in self.pending()}
        self._update_history(
            topology, may_forget=is_known and self.is_readable, is_used=bool(permits)
        )
        self._check_permits(config, permits)
        self.as_if_outside = {
            key: one.own.get(key)
            for one in self.interfaces.values()
            for key in (*one.own, *one.present)
            if one.own.get(key) != one.present.get(key)
        }

    def _check_permits(self, config: Config, permits: Collection[Reference]) -> None:
        self.exposed, self.redeclared = {}, {}
        for permit in permits:
            for port in permit.ports:
                if self._is_confined(self.on_port.get(port), permit.owner):
                    continue
                above = [name for name, own in ports_under(config).items() if port in own]
                routed = [n for n in (port, *above) if lookup(config, interface_key(n)) is not None]
                one = self.interfaces.get(routed[0]) if len(routed) == 1 else None
                if one and one.vrf and self._is_confined(one, permit.owner):
                    self.redeclared[port] = one.vrf, permit
                else:
                    self.exposed[port] = permit

    def _is_confined(self, one: HostInterface | None, owner: str) -> bool:
        if not one or one.progress == Progress.WRONG or one.pinned_by or one.is_flushing:
            return False
        return one.vrf is None or self.owner_of(one.vrf) == owner

    def _host_interfaces(self, topology: Topology, config: Config) -> dict[str, list[str]]:
        """Returns each one's ports. One that is no longer declared a host's must still leave."""
        declared, ports = topology.ports_on[self.switch].by_name.values(), defaultdict(list)
        for port in (port for port in declared if port.peer.node):
            ports[port.routed_by].append(port.name)
        dropped = sorted(self.history.interfaces - ports.keys())
        under = ports_under(config) if dropped else {}
        hosts = {port for own in ports.values() for port in own}
        left = {name: [p for p in under.get(name, ()) if p not in hosts] for name in dropped}
        return {name: own or [name] for name, own in left.items()} | ports

    def _learn_vrfs(
        self,
        topology: Topology,
        config: Config,
        ports: Mapping[str, list[str]],
        permits: Collection[Reference],
    ) -> None:
        vrfs = dict(self.history.vrfs)
        for owner, (name, _) in topology.vrfs.items():
            used = vrfs.get(name, UsedVrf(owner))
            if used.owner == owner:
                vrfs[name] = UsedVrf(owner, used.prefixes.union(topology.prefixes.get(owner, ())))
        # With no ledger and no Tenant to tell, a permit shows whose VRF its ports are in.
        unlisted = {name: ports[name][0] for name in ports.keys() - self.history.interfaces}
        for permit in permits:
            for key in (interface_key(n) for n, port in unlisted.items() if port in permit.ports):
                if name := vrf_in(lookup(config, key)):
                    prefixes = frozenset(topology.prefixes.get(permit.owner, ()))
                    vrfs.setdefault(name, UsedVrf(permit.owner, prefixes))
        self.history = replace(self.history, vrfs=vrfs)

    def _update_history(self, topology: Topology, *, may_forget: bool, is_used: bool) -> None:
        history, away = self.history, [i for i in self.interfaces.values() if not i.is_outside]
        occupied = {vrf for one in away for vrf in one.possible}
        vrfs = dict(history.vrfs)
        for owner, (name, _) in topology.vrfs.items() if may_forget else ():
            if name not in occupied and vrfs[name].owner != owner:
                prefixes = vrfs[name].prefixes.union(topology.prefixes.get(owner, ()))
                vrfs[name] = UsedVrf(owner, prefixes)
        interfaces = history.interfaces.union(one.name for one in away)
        if may_forget:  # One that is not a host's is the site's again once it has left.
            hosts = topology.ports_on[self.switch].hosts
            busy = (one.name for one in (*away, *self.moving(), *self.pending()))
            interfaces &= {*busy, *(topology.ports[port].routed_by for port in hosts)}
        self.history = replace(history, vrfs=vrfs, interfaces=interfaces)
        is_at_rest = not (is_used or away or self._sent or history.removed or any(self.pending()))
        if may_forget and is_at_rest and topology.fabric.spec.isolation.backend != "Vrf":
            self.history, self.interfaces, self.on_port = VrfHistory(), {}, {}
