"""The ACL back end's implementation of `LeafState`, which describes each member."""

from collections.abc import Callable, Iterator

from railwright.configdb.config import Config, Edits, missing
from railwright.configdb.limits import Gcu
from railwright.isolation.acl import coverage, steps, tables
from railwright.isolation.acl.deny_rules import Deny, deny_rules
from railwright.isolation.acl.entries import AnyRule, is_named_for
from railwright.isolation.acl.installed import Installed
from railwright.isolation.acl.parsing import references_in, removing
from railwright.isolation.backend import ACTIVE, INACTIVE, Allocation, LeafStep, Reference
from railwright.isolation.names import TABLES, table_in
from railwright.isolation.reach import Reach
from railwright.topology.addresses import Span
from railwright.topology.topology import Topology


class AclLeaf(Installed):
    @property
    def enforced(self) -> set[Span]:
        return {rule.prefix for rule in self.ever_active}

    @property
    def rule_count(self) -> int:
        return len(self.rules)

    @property
    def is_set_up(self) -> bool:
        return bool(self._definitions())

    @property
    def is_replacing(self) -> bool:
        return bool(self.tables.outgoing)

    @property
    def is_programming(self) -> bool:
        found = self.config.get("ACL_TABLE", {})
        names = {*self.rules, *(name for name in found if table_in(name) in TABLES)}
        # A rule whose table has gone is never programmed, so its repair must not wait for that.
        awaited = (name for name in names if table_in(name) in found)
        settled = (self.status.get(name) in (ACTIVE, INACTIVE) for name in awaited)
        return not all(settled) or bool(self.status.keys() - names)

    @property
    def pending(self) -> list[str]:
        return [name for name, status in self.status.items() if status == "Pending creation"]

    @property
    def is_filtering(self) -> bool:
        found = (rule.exact for rule in self.rules.values() if rule.filters)
        return bool(self.ever_active) or any(isinstance(r, Deny) and not r.audit for r in found)

    @property
    def may_deny(self) -> bool:
        return any(rule.denies for _, rule in self.possible)

    def configured(self) -> Iterator[Reference]:
        return references_in(self.rules.items())

    def rules_of(self, owner: str) -> set[AnyRule | None]:
        return {rule.exact for rule in self.rules.values() if rule.owner == owner}

    def without_rules(self) -> Config:
        """It keeps a malformed rule, and one whose table has gone: both must be repaired."""
        config = self.config
        bound = config.get("ACL_TABLE", {}).keys() & TABLES
        found = config.get("ACL_RULE", {})
        # Another thread may run this, so `self.rules` can be of a later read than `config`.
        malformed = {name for name, rule in self.rules.items() if rule.malformed}
        rules = {n: rule for n, rule in found.items() if table_in(n) not in bound or n in malformed}
        others = {name: table for name, table in config.items() if name != "ACL_RULE"}
        return others | {"ACL_RULE": rules} if rules else others

    def repairs(self, topology: Topology, found: Config, gcu: Gcu) -> tuple[Edits, Edits]:
        restored = tables.to_put_back(topology, self.switch, found, gcu)
        present = {*found.get("ACL_TABLE", ()), *(key.name for key in restored)}
        malformed = (name for name, rule in self.rules.items() if rule.malformed)
        tableless = (name for name in self.rules if table_in(name) not in present)
        return restored, removing([*malformed, *tableless])

    def next_step(self, topology: Topology, wanted: Allocation, *, is_bound: bool) -> LeafStep:
        return steps.StepPlanner(topology, wanted, self, is_bound).next_step()

    def has_room(self, topology: Topology, wanted: Allocation) -> bool:
        return steps.has_room(topology, wanted, self)

    def unused_setup(self) -> Edits:
        return tables.unused_definitions(self.config, self.tables, set(map(table_in, self.names)))

    def opening(self) -> Edits:
        return removing(name for name, rule in self.rules.items() if rule.denies)

    def teardown(self) -> Edits | None:
        """The deny rules leave the ASIC before any permit does, so that no job is cut off."""
        is_leaving = self.status.keys() - self.rules.keys() - set(TABLES)
        return None if is_leaving else removing(self.rules) or self._definitions()

    def _definitions(self) -> Edits:
        return missing(self.config, dict.fromkeys(tables.DEFINITIONS))

    def is_enforcing(self, topology: Topology, *, is_running: bool) -> bool:
        return self._are_active(
            {
                rule
                for rule in self.wanted_denies(topology)
                if rule.layer == "protected" or not rule.audit
                if not is_running or rule.layer != "final" or rule in self.ever_active
                if not (is_running and self.is_upgrading and not rule.is_by_address)
            }
        )

    def is_closed(self, topology: Topology) -> bool:
        """The final deny rule covers a newly protected prefix until that has a rule of its own."""
        others = {rule for rule in deny_rules(topology, self.switch) if rule.layer != "protected"}
        return self._are_active(others) or self.is_enforcing(topology, is_running=True)

    def _are_active(self, wanted: set[Deny]) -> bool:
        return wanted <= {r for t, r in self.placed_in_force if self.status.get(t.name) == ACTIVE}

    def serves(self, owner: str, own: Reach, peers: Reach, *, is_running: bool) -> bool:
        return coverage.serves_job(self, owner, own, peers, is_running=is_running)

    def breaches(self, topology: Topology, is_stale: Callable[[str], bool]) -> Iterator[str]:
        in_force = set(self.in_force.values())
        for rule in sorted(self.ever_active - in_force, key=lambda r: (r.layer == "final", r)):
            yield f"the deny rule for {rule.prefix} is not in force"
        # Guards are written before deny rules, but `isolation.allow` can lift one for a UDP port.
        guards = {r for r in deny_rules(topology, self.switch) if r.is_guard and not r.port}
        for rule in () if self.is_upgrading else sorted(guards - in_force):
            yield f"the guard against protocol {rule.protocol} in IPv{rule.version} is not in force"
        for name, found in self.rules.items():
            is_foreign = found.forwards and not (found.exact and is_named_for(name, found.exact))
            if is_foreign and name not in self.lost and is_stale(found.owner):
                yield f"{name} is a permit that Railwright did not write"

    def rejected(self, owner: str | None) -> list[str]:
        def is_anothers(name: str) -> bool:
            rule = self.rules.get(name)
            return bool(owner and rule and not rule.denies and rule.owner != owner)

        return [n for n, status in self.status.items() if status == INACTIVE and not is_anothers(n)]
