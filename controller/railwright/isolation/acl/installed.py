"""The ACL tables and rules that one switch has, or may have, kept up to date from its reads."""

from collections.abc import Iterable, Mapping, Set
from functools import cached_property

from railwright.compiler import markers
from railwright.configdb.config import Config, Edits, lookup
from railwright.isolation.acl.deny_rules import Deny, deny_rules
from railwright.isolation.acl.entries import AnyRule, Placed, generation_in, orphaned
from railwright.isolation.acl.parsing import Rule, read_rule, references_in, unread_rule
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.tables import CURRENT, Table, Tables
from railwright.isolation.backend import ACTIVE, Reference
from railwright.isolation.names import VERSION_OF, is_isolation_rule, table_in
from railwright.topology.addresses import Span
from railwright.topology.topology import Topology


class Installed:
    def __init__(self, switch: str) -> None:
        self.switch = switch
        self.config: Config = {}
        self.status: Mapping[str, str] = {}
        self.tables = Tables()
        self.rules: dict[str, Rule] = {}
        """The rules in CONFIG_DB."""
        self.possible: set[tuple[str, Rule]] = set()
        """Those, and any that are in flight or still in the ASIC."""
        self.references: Set[Reference] = set()
        self.lost: Set[str] = set()
        """Rules whose table was removed or redefined. They come back only under new names."""
        self.ever_active: set[Deny] = set()
        """The deny rules by address that have been seen Active, and are still wanted."""
        self.is_counting = False
        self._leaving: set[str] = set()

    def recall(self, enforced: Iterable[Span], lost: Iterable[str]) -> None:
        self.ever_active, self.lost = set(map(Deny.of, enforced)), set(lost)

    def begin(self, edits: Edits) -> None:
        rules = {key.name: entry for key, entry in edits.items() if is_isolation_rule(key)}
        self._leaving.update(name for name, entry in rules.items() if entry is None)
        added = {(n, read_rule(n, entry)) for n, entry in rules.items() if entry is not None}
        self.possible |= added
        self.references = self.references | {*references_in(added)}
        self._clear_cache()

    def observe(
        self, config: Config, status: Mapping[str, str], uncounted: Set[str], *, is_settled: bool
    ) -> None:
        before = self.config.get("ACL_RULE", {})
        self.rules = {
            name: self.rules[name] if before.get(name) == entry else read_rule(name, entry)
            for name, entry in config.get("ACL_RULE", {}).items()
            if table_in(name) in VERSION_OF
        }
        self.config, self.tables = config, Tables.of(config)
        self.status = {name: s for name, s in status.items() if table_in(name) in VERSION_OF}
        # A table that was removed and put back between two reads shows only in lost counters.
        emptied = {name for name in uncounted if name in self.rules and status.get(name) == ACTIVE}
        self.lost = (self.lost & self.rules.keys()) | orphaned(self.tables, self.rules) | emptied
        self.rules |= {name: self.rules[name]._replace(exact=None) for name in self.lost}
        self._update_possible(is_settled)
        self._clear_cache()
        denying = (rule for rule in self.in_force.values() if isinstance(rule, Deny))
        self.ever_active |= {rule for rule in denying if rule.is_by_address and not rule.audit}
        has_denied = any(rule.layer == "final" for rule in self.ever_active)
        is_due = (self.is_counting or self.is_upgrading) and not has_denied
        self.is_counting = is_due or lookup(config, markers.COUNTING) is not None

    def _update_possible(self, is_settled: bool) -> None:
        only_in_asic = {name for name in self.status if "|" in name} - self.rules.keys()
        remembered = self.possible
        if is_settled:
            remembered = {(name, rule) for name, rule in self.possible if name in only_in_asic}
            self._leaving = set()
        unread = only_in_asic - {name for name, _ in remembered}
        self.possible = {*remembered, *self.rules.items(), *((n, unread_rule(n)) for n in unread)}
        self.references = {*references_in(self.possible)}

    def expect(self, topology: Topology, *, is_enforcing: bool) -> None:
        is_counting = lookup(self.config, markers.COUNTING) is not None
        wanted = deny_rules(topology, self.switch, is_counting=is_counting)
        self.ever_active &= wanted if is_enforcing else set()

    def _clear_cache(self) -> None:
        for name, member in vars(Installed).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    def wanted_denies(self, topology: Topology) -> frozenset[Deny]:
        return deny_rules(topology, self.switch, is_counting=self.is_counting)

    @property
    def names(self) -> set[str]:
        """The name of every rule that may take room in the ASIC."""
        return {name for name, _ in self.possible}

    @property
    def is_upgrading(self) -> bool:
        return self._has_earlier_rules or any(t.generation != CURRENT for t in self.tables.outgoing)

    @cached_property
    def _has_earlier_rules(self) -> bool:
        return any(generation_in(name) not in (None, CURRENT) for name in self.rules)

    @cached_property
    def in_force(self) -> Mapping[str, AnyRule]:
        """The rules that are as Railwright writes them, Active, and not being removed."""
        return {
            name: rule.exact
            for name, rule in self.rules.items()
            if rule.exact and self.status.get(name) == ACTIVE and name not in self._leaving
        }

    @cached_property
    def placements(self) -> dict[str, Placed]:
        tables = {table.name: table for table in self.tables.all}
        return {n: (tables[table_in(n)], r.exact) for n, r in self.rules.items() if r.exact}

    @cached_property
    def placed(self) -> set[Placed]:
        return set(self.placements.values())

    @cached_property
    def placed_in_force(self) -> set[Placed]:
        return {self.placements[name] for name in self.in_force}

    @cached_property
    def occupied(self) -> set[Table]:
        """The tables that may have a rule."""
        return self._tables_of(self.names)

    @cached_property
    def filtering(self) -> set[Table]:
        """The tables in which a packet may need a permit."""
        return self._tables_of(name for name, rule in self.possible if rule.filters)

    @cached_property
    def successors(self) -> set[Table]:
        """The current tables beside which an outgoing one may still have a rule."""
        versions = {table.version for table in self.tables.outgoing if table in self.occupied}
        return {table for table in self.tables.current if table.version in versions}

    def _tables_of(self, rules: Iterable[str]) -> set[Table]:
        names = set(map(table_in, rules))
        return {table for table in self.tables.all if table.name in names}

    def permits_of(self, owner: str, table: str) -> dict[str, Permit]:
        """Returns an owner's permits that are in force in a table, by name."""
        return {
            name: rule
            for name, rule in self.in_force.items()
            if isinstance(rule, Permit) and rule.owner == owner and table_in(name) == table
        }
