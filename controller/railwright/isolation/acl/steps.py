"""Chooses a leaf's next ACL edits. They are safe in any order of moves, and if cut short."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain

from railwright.configdb.config import Edits
from railwright.isolation.acl.allow_rules import Allow, allows, first_hop
from railwright.isolation.acl.coverage import removable
from railwright.isolation.acl.deny_rules import Deny
from railwright.isolation.acl.entries import AnyRule, Placed, as_edits, placed
from railwright.isolation.acl.installed import Installed
from railwright.isolation.acl.parsing import Rule, removing
from railwright.isolation.acl.permit_rules import permits
from railwright.isolation.acl.replacement import due, roles_of
from railwright.isolation.acl.tables import Table, bound_ports
from railwright.isolation.backend import INACTIVE, Allocation, LeafStep
from railwright.isolation.names import ALLOW_OWNER, VERSION_OF, table_in
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology


def has_room(topology: Topology, allocation: Allocation, leaf: Installed) -> bool:
    name = leaf.switch
    owners = {claim.owner for claim in allocation.claims_on(name).values()}
    wanted = sum(len(permits(allocation.granted_reach(owner, name), name)) for owner in owners)
    fixed = leaf.wanted_denies(topology) | first_hop(topology, name)
    return (
        not leaf.tables.outgoing
        and fixed <= {rule.exact for rule in leaf.rules.values()}
        and len(leaf.names) + wanted <= allocation.rule_budget(name)
    )


class StepPlanner:
    """Works out one `LeafStep`, and is then thrown away."""

    def __init__(
        self, topology: Topology, allocation: Allocation, leaf: Installed, is_bound: bool
    ) -> None:
        self.allocation, self.leaf, name = allocation, leaf, leaf.switch
        self.is_bound, self.is_auditing = is_bound, topology.mode_of(name) == "Audit"
        self.step, self.taken, self.jobs = LeafStep(), leaf.names, allocation.claims_on(name)
        owners = {claim.owner for claim in self.jobs.values()}
        permitted = {
            owner: permits(allocation.granted_reach(owner, name), name) for owner in owners
        }
        self.denied, allowed = leaf.wanted_denies(topology), allows(topology)
        needed = first_hop(topology, name, bound_ports(leaf.config))
        everything: list[AnyRule] = [*self.denied, *allowed, *needed, *chain(*permitted.values())]
        budget = allocation.rule_budget(name)
        self.roles = roles = roles_of(leaf, everything, budget)
        self.first_hop = placed(needed, leaf.tables.current)
        self.guards = placed([rule for rule in self.denied if rule.is_guard], leaf.tables.current)
        self.denies = due(leaf, [rule for rule in self.denied if not rule.is_guard], roles.denying)
        self.allows = placed(allowed, roles.permitting)
        self.permits = {o: due(leaf, own, roles.permitting) for o, own in permitted.items()}
        self.stale_in: set[str] = set()
        """The tables in use that have a stale permit."""
        self.room = budget - len(self.taken - leaf.lost)

    def next_step(self) -> LeafStep:
        """Gives room to the guards, deny rules, permits and `isolation.allow`, in that order."""
        self._guard()
        if self.roles.lacks_room:
            self.step.unfit.append("its new tables do not fit beside the old")
        self.room -= len(self.denies - self.leaf.placed)
        self._permit()
        self._allow()
        if not self.denies <= self.leaf.placed:
            self._add_denies()
        elif self.denies | self.guards <= self.leaf.placed_in_force:
            self._remove_denies()
        return self.step

    def _added(self, wanted: set[Placed]) -> Edits | None:
        """Returns the edits that add what is absent, or None if it does not all fit."""
        absent = wanted - self.leaf.placed
        if absent and len(absent) > self.room:
            return None
        self.room -= len(absent)
        return as_edits(absent, self.taken)

    def _unwanted(self, wanted: Collection[Placed], names: Iterable[str]) -> list[str]:
        return [name for name in names if self.leaf.placements.get(name) not in wanted]

    def _allow_rules(self, *, is_first_hop: bool) -> dict[str, Allow | None]:
        """Returns one kind of allow rule. One that was lost with its table counts as ordinary."""
        rules = ((name, rule.exact) for name, rule in self.leaf.rules.items() if rule.allows)
        found = {name: rule if isinstance(rule, Allow) else None for name, rule in rules}
        return {n: r for n, r in found.items() if bool(r and r.is_first_hop) == is_first_hop}

    def _guard(self) -> None:
        found = self._allow_rules(is_first_hop=True)
        stale = self._unwanted(self.first_hop, found)
        ports = {n: PortId(self.leaf.switch, r.in_port if (r := found[n]) else "") for n in stale}
        self.step.guards = removing(n for n in stale if not self.allocation.may_be_in_use(ports[n]))
        for wanted, problem in (
            (self.guards, "its guards do not fit, so tunnels pass"),
            (self.first_hop, "its rules for the first hop do not fit"),
        ):
            if (added := self._added(wanted)) is None:
                self.step.unfit.append(problem)
                self.room -= len(wanted - self.leaf.placed)
            self.step.guards |= added or {}

    def _permit(self) -> None:
        step, leaf = self.step, self.leaf
        found: dict[tuple[str, str], dict[str, Rule]] = defaultdict(dict)
        for name, rule in leaf.rules.items():
            if rule.forwards:
                found[rule.owner, table_in(name)][name] = rule
        present = {owner for owner, _ in found}
        # An owner that has rules may be revoking, which others wait for, so it goes first.
        for owner in sorted(self.permits, key=lambda owner: (owner not in present, owner)):
            if (added := self._added(self.permits[owner])) is None:
                step.over_budget.append(owner)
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
        """Whether another table has taken over this one's work."""
        tables = {t.name for t in self.roles.permitting if t.version == VERSION_OF[name]}
        return bool(tables) and name not in tables

    def _removals(self, owner: str, table: str, stale: dict[str, Rule]) -> list[str]:
        allocation, leaf = self.allocation, self.leaf
        if allocation.is_frozen(owner):
            return []
        rejected = {name for name in stale if leaf.status.get(name) == INACTIVE}
        rest = {name: rule for name, rule in stale.items() if name not in rejected}
        has_prefix = any(rule.is_tenant_prefix for rule in rest.values())
        if has_prefix and (free := allocation.revocable_prefixes(owner)) is not None:
            rest = {n: r for n, r in rest.items() if not r.is_tenant_prefix or r.prefix in free}
        active = leaf.permits_of(owner, table)
        members = allocation.members(owner, leaf.switch)
        return [*rejected, *removable(rest, active, members, leaf.switch)]

    def _allow(self) -> None:
        found = self._allow_rules(is_first_hop=False)
        # Traffic that is still allowed keeps its old rules until the new ones are in force.
        waiting = self.allows - self.leaf.placed_in_force
        kept = {(t.name, r.traffic) for t, r in waiting if isinstance(r, Allow)}
        is_spared = ALLOW_OWNER in self.allocation.spared
        self.step.allows = removing(
            name
            for name in self._unwanted(self.allows, found)
            if not (rule := found[name])
            or not (is_spared or (table_in(name), rule.traffic) in kept)
        )
        if (added := self._added(self.allows)) is None:
            self.step.unfit.append("isolation.allow does not fit")
        self.step.allows |= added or {}

    def _add_denies(self) -> None:
        step, allocation, leaf = self.step, self.allocation, self.leaf
        if self.room < 0:
            # A rule that only counts is not worth the room.
            counts = (n for n, (_, r) in leaf.placements.items() if isinstance(r, Deny) and r.audit)
            step.denies = removing(self._unwanted(self.guards | self.denies, counts))
            step.unfit += [] if step.denies else ["its deny rules do not fit"]
            return
        present = {rule.exact for rule in leaf.rules.values()}
        absent = {(t, deny) for t, deny in self.denies - leaf.placed if isinstance(deny, Deny)}
        lost = {(table, deny) for table, deny in absent if deny in leaf.ever_active - present}
        step.repair = as_edits(lost, self.taken)
        running = (claim for key, claim in self.jobs.items() if allocation.may_be_running(key))
        step.repair_would_cut = any(self.permits[claim.owner] - leaf.placed for claim in running)
        # An audit cuts no one off, and is there to count what enforcing would cut off.
        is_new = any(deny.layer == "protected" and deny not in present for _, deny in absent)
        may_cut = not self.is_auditing and (is_new or not leaf.ever_active)
        step.unserved = sorted(
            key
            for key, claim in self.jobs.items()
            if (may_cut and allocation.would_be_cut(key))
            or not self.permits[claim.owner] <= leaf.placed_in_force
        )
        if not step.unserved:
            ready = {(table, deny) for table, deny in absent if self._may_deny(table, deny)}
            step.denies = as_edits(ready, self.taken)

    def _may_deny(self, table: Table, deny: Deny) -> bool:
        leaf = self.leaf
        if table not in leaf.successors:
            return deny.layer == "protected" or self.first_hop <= leaf.placed_in_force
        # A stale rule of the old table may be serving someone, and has no copy.
        is_copied = not any(old.name in self.stale_in for old in leaf.tables.replaced)
        return is_copied and self.guards | self.first_hop | self.allows <= leaf.placed_in_force

    def _remove_denies(self) -> None:
        leaf = self.leaf
        wanted = self.guards | placed(self.denied, self.roles.denying)
        outgoing = set() if self.is_bound else {table.name for table in leaf.tables.outgoing}
        found = (n for n, rule in leaf.rules.items() if rule.denies and table_in(n) not in outgoing)
        stale = (name for name in self._unwanted(wanted, found) if not self._uncovers(name))
        self.step.denies = removing(stale)

    def _uncovers(self, name: str) -> bool:
        """Whether removing the rule would expose hosts, as after a mistyped protected prefix."""
        deny = self.leaf.rules[name].exact
        if self.is_auditing or not isinstance(deny, Deny) or deny.layer != "protected":
            return False
        return self.allocation.has_exposed_hosts(deny.prefix)
