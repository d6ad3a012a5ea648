"""The next step for one leaf's rules. It is safe in any order of moves, and if cut short."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain

from railwright.configdb.config import Edits, Key
from railwright.isolation.acl.allow_rules import ALLOW_OWNER, Allow, allows, first_hop
from railwright.isolation.acl.deny_rules import Drop, drops
from railwright.isolation.acl.entries import Exact, Placed, as_edits, placed, table_in
from railwright.isolation.acl.prefix_addresses import INTERFACE
from railwright.isolation.acl.replacement import due, roles_of
from railwright.isolation.acl.rules import Rule, removable, removing
from railwright.isolation.acl.tables import VERSION_OF, Table, bound_ports
from railwright.planner.model import INACTIVE
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.switches.view import SwitchView
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


@dataclass
class LeafStep:
    guards: Edits = field(default_factory=dict)
    """With what the first hop needs. They wait for nothing."""
    permits: Edits = field(default_factory=dict)
    """With the addresses in tenants' prefixes."""
    allows: Edits = field(default_factory=dict)
    drops: Edits = field(default_factory=dict)
    repair: Edits = field(default_factory=dict)
    """Drops that were once in force. Putting them back comes before everything else..."""
    repair_would_cut: bool = False
    """...but the permits of running jobs, where those were lost too."""
    cramped: list[str] = field(default_factory=list)
    """Owners whose new rules do not fit beside their old ones."""
    unfit: list[str] = field(default_factory=list)
    """What else there is no room for."""
    unserved: list[str] = field(default_factory=list)
    """Claims that new drops would cut off."""
    stale: list[str] = field(default_factory=list)
    """Owners with rules or addresses that are no longer wanted."""


def next_rules(
    topology: Topology, allocator: PortAllocator, view: SwitchView, leaf: str, *, is_bound: bool
) -> LeafStep:
    """`is_bound` says that every table is on the right ports."""
    return _Leaf(topology, allocator, view, leaf, is_bound).next_step()


def is_untroubled(
    topology: Topology, allocator: PortAllocator, view: SwitchView, leaf: str
) -> bool:
    """Tells at little cost that `next_rules` would find no one cramped or unserved."""
    owners = {claim.owner for claim in allocator.jobs_on(leaf).values()}
    wanted = sum(len(allocator.granted.reach(owner).permits(leaf)) for owner in owners)
    dropped = drops(topology, leaf, is_counting=view.is_counting)
    return (
        not view.tables.outgoing
        and dropped | first_hop(topology, leaf) <= {rule.exact for rule in view.rules.values()}
        and len(view.names) + wanted <= allocator.budget.of(leaf)
    )


class _Leaf:
    def __init__(
        self,
        topology: Topology,
        allocator: PortAllocator,
        view: SwitchView,
        name: str,
        is_bound: bool,
    ) -> None:
        self.topology, self.allocator, self.view, self.name = topology, allocator, view, name
        self.is_bound, self.is_auditing = is_bound, topology.mode_of(name) == "Audit"
        self.step, self.taken, self.jobs = LeafStep(), view.names, allocator.jobs_on(name)
        owners = {claim.owner for claim in self.jobs.values()}
        permits = {owner: allocator.granted.reach(owner).permits(name) for owner in owners}
        dropped, allowed = drops(topology, name, is_counting=view.is_counting), allows(topology)
        budget, needed = (
            allocator.budget.of(name),
            first_hop(topology, name, bound_ports(view.config)),
        )
        everything: list[Exact] = [*dropped, *allowed, *needed, *chain(*permits.values())]
        self.roles = roles = roles_of(view, everything, budget)
        self.first_hop = placed(needed, view.tables.current)
        self.guards = placed([drop for drop in dropped if drop.is_guard], view.tables.current)
        self.drops = due(view, [drop for drop in dropped if not drop.is_guard], roles.dropping)
        self.allows = placed(allowed, roles.permitting)
        self.permits = {owner: due(view, own, roles.permitting) for owner, own in permits.items()}
        self.dropped = dropped
        self.stale_in: set[str] = set()
        """The tables in use that have a stale permit."""
        self.room = budget - len(self.taken - view.lost)

    def next_step(self) -> LeafStep:
        """Room goes to the guards, the drops, the permits and `isolation.allow`, in that order."""
        self._guard()
        if self.roles.lacks_room:
            self.step.unfit.append("its new tables do not fit beside the old")
        self.room -= len(self.drops - self.view.placed)
        self._permit()
        _add_addresses(self.step, self.allocator, self.view, self.name)
        self._allow()
        if not self.drops <= self.view.placed:
            self._add_drops()
        elif self.drops | self.guards <= self.view.placed_in_force:
            self._remove_drops()
        return self.step

    def _added(self, wanted: set[Placed]) -> Edits | None:
        """All that is absent, if there is room for it."""
        absent = wanted - self.view.placed
        if absent and len(absent) > self.room:
            return None
        self.room -= len(absent)
        return as_edits(absent, self.taken)

    def _unwanted(self, wanted: Collection[Placed], names: Iterable[str]) -> list[str]:
        return [name for name in names if self.view.placement(name) not in wanted]

    def _allow_rules(self, *, is_first_hop: bool) -> dict[str, Allow | None]:
        """One that was lost with its table is not known for either."""
        found = {
            n: r.exact if isinstance(r.exact, Allow) else None
            for n, r in self.view.rules.items()
            if r.allows
        }
        return {n: r for n, r in found.items() if bool(r and r.is_first_hop) == is_first_hop}

    def _guard(self) -> None:
        found = self._allow_rules(is_first_hop=True)
        stale = self._unwanted(self.first_hop, found)
        self.step.guards = removing(name for name in stale if not self._may_be_used(found[name]))
        for wanted, problem in (
            (self.guards, "its guards do not fit, so tunnels pass"),
            (self.first_hop, "its rules for the first hop do not fit"),
        ):
            if (added := self._added(wanted)) is None:
                self.step.unfit.append(problem)
                self.room -= len(wanted - self.view.placed)
            self.step.guards |= added or {}

    def _may_be_used(self, rule: Allow | None) -> bool:
        """Whether its port is still an owner's, though a fault or a paused edit hides that."""
        port = PortId(self.name, rule.in_port if rule else "")
        owners, spared = self.allocator.references.sources[port], self.allocator.spared
        return any(owner in spared or not self.allocator.is_usable(port) for owner in owners)

    def _permit(self) -> None:
        step, view = self.step, self.view
        found: dict[tuple[str, str], dict[str, Rule]] = defaultdict(dict)
        for name, rule in view.rules.items():
            if rule.forwards:
                found[rule.owner, table_in(name)][name] = rule
        present = {owner for owner, _ in found}
        # An owner that has rules may be revoking, which others wait for, so it goes first.
        for owner in sorted(self.permits, key=lambda owner: (owner not in present, owner)):
            if (added := self._added(self.permits[owner])) is None:
                step.cramped.append(owner)
            step.permits |= added or {}
        for (owner, table), rules in found.items():
            stale = {n: rules[n] for n in self._unwanted(self.permits.get(owner, ()), rules)}
            if stale and owner not in step.stale:
                step.stale.append(owner)
            if stale and self._is_unused(table):
                step.permits |= removing(stale)
            elif stale:
                self.stale_in.add(table)
                step.permits |= removing(self._removals(owner, table, stale))

    def _is_unused(self, name: str) -> bool:
        """Whether another table does its work."""
        tables = {t.name for t in self.roles.permitting if t.version == VERSION_OF[name]}
        return bool(tables) and name not in tables

    def _removals(self, owner: str, table: str, stale: dict[str, Rule]) -> list[str]:
        allocator, view = self.allocator, self.view
        if allocator.is_frozen(owner):
            return []
        rejected = {name for name in stale if view.status.get(name) == INACTIVE}
        rest = {name: rule for name, rule in stale.items() if name not in rejected}
        if any(rule.is_tenants for rule in rest.values()) and any(
            not allocator.views[name].was_read for name in allocator.assigned.reach(owner).sources
        ):
            # A port on that leaf may be at an address in a former prefix.
            current = allocator.numbering.in_use(owner)
            rest = {n: r for n, r in rest.items() if not r.is_tenants or r.prefix in current}
        active = view.permits_of(owner, table)
        return [*rejected, *removable(rest, active, allocator.members(owner), self.name)]

    def _allow(self) -> None:
        found = self._allow_rules(is_first_hop=False)
        # Traffic that is still allowed keeps its old rules until the new ones are in force.
        waiting = self.allows - self.view.placed_in_force
        kept = {(t.name, r.traffic) for t, r in waiting if isinstance(r, Allow)}
        is_spared = ALLOW_OWNER in self.allocator.spared
        self.step.allows = removing(
            name
            for name in self._unwanted(self.allows, found)
            if not (rule := found[name])
            or not (is_spared or (table_in(name), rule.traffic) in kept)
        )
        if (added := self._added(self.allows)) is None:
            self.step.unfit.append("isolation.allow does not fit")
        self.step.allows |= added or {}

    def _add_drops(self) -> None:
        step, allocator, view = self.step, self.allocator, self.view
        if self.room < 0:
            # A rule that only counts is not worth the room.
            counts = (
                n for n, r in view.rules.items() if isinstance(r.exact, Drop) and r.exact.audit
            )
            step.drops = removing(self._unwanted(self.guards | self.drops, counts))
            step.unfit += [] if step.drops else ["its drops do not fit"]
            return
        present = {rule.exact for rule in view.rules.values()}
        absent = {(t, drop) for t, drop in self.drops - view.placed if isinstance(drop, Drop)}
        lost = {(table, drop) for table, drop in absent if drop in view.enforced - present}
        step.repair = as_edits(lost, self.taken)
        running = (claim for key, claim in self.jobs.items() if allocator.may_be_running(key))
        step.repair_would_cut = any(self.permits[claim.owner] - view.placed for claim in running)
        # An audit cuts no one off, and is there to count the jobs that enforcing would.
        is_new = any(drop.layer == "protected" and drop not in present for _, drop in absent)
        may_cut = not self.is_auditing and (is_new or not view.enforced)
        step.unserved = sorted(
            key
            for key, claim in self.jobs.items()
            if (may_cut and not allocator.is_unstarted(key) and allocator.would_be_cut(claim))
            or not self.permits[claim.owner] <= view.placed_in_force
        )
        if not step.unserved:
            ready = {(table, drop) for table, drop in absent if self._may_drop(table, drop)}
            step.drops = as_edits(ready, self.taken)

    def _may_drop(self, table: Table, drop: Drop) -> bool:
        view = self.view
        if table not in view.successors:
            return drop.layer == "protected" or self.first_hop <= view.placed_in_force
        # A stale rule of the old table may be serving someone, and has no copy.
        is_copied = not any(old.name in self.stale_in for old in view.tables.replaced)
        return is_copied and self.guards | self.first_hop | self.allows <= view.placed_in_force

    def _remove_drops(self) -> None:
        view = self.view
        wanted = self.guards | placed(self.dropped, self.roles.dropping)
        outgoing = set() if self.is_bound else {table.name for table in view.tables.outgoing}
        found = (n for n, rule in view.rules.items() if rule.drops and table_in(n) not in outgoing)
        stale = (name for name in self._unwanted(wanted, found) if not self._uncovers(name))
        self.step.drops = removing(stale)

    def _uncovers(self, name: str) -> bool:
        """A mistyped protected prefix must not uncover the hosts that it used to cover."""
        drop = self.view.rules[name].exact
        if self.is_auditing or not isinstance(drop, Drop) or drop.layer != "protected":
            return False
        return _has_exposed_hosts(self.allocator, drop.prefix)


def _has_exposed_hosts(allocator: PortAllocator, prefix: Span) -> bool:
    topology = allocator.topology
    prefix_addresses = AddressSet.of(prefix.span for prefix in allocator.references.tenant_prefixes)
    return any((topology.exposed | (prefix_addresses - topology.protected)).within(prefix))


def _add_addresses(step: LeafStep, allocator: PortAllocator, view: SwitchView, leaf: str) -> None:
    addresses, present = view.addresses, view.config.get(INTERFACE, {})
    for trace in (trace for traces in addresses.configured.values() for trace in traces):
        owner = trace.prefix.owner
        if allocator.assigned.owner_of.get(PortId(leaf, trace.port)) != owner:
            step.stale += [owner] if owner not in step.stale else []
            if not allocator.is_frozen(owner):
                step.permits[Key(INTERFACE, trace.name)] = None
    held = defaultdict(list)
    for port in allocator.topology.host_ports(leaf) if allocator.numbering.of else ():
        if (holder := allocator.granted.owner_of.get(port)) and holder not in step.cramped:
            held[holder].append(port)
    for holder, ports in held.items():
        for name in allocator.numbering.wanted(ports, holder):
            # While the last one is leaving the kernel, STATE_DB would confirm this too soon.
            if name not in present and not addresses.is_in_kernel(name):
                step.permits[Key(INTERFACE, name)] = {}
