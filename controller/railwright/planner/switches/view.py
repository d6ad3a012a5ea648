"""What is known of one switch, and what may be true of it beyond that.

A Set that timed out, or that an earlier writer sent, is invisible to reads and may still land.
So every Set names a token, and is refused if that token is gone. The switch runs patches one
at a time: once a new token is read back, every older Set has finished or will be refused.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property

from railwright.compiler import markers
from railwright.configdb.config import Config, Edits, Entry, Key, Originals, lookup, missing
from railwright.configdb.facts import Facts, Health
from railwright.configdb.invalid import foreign_errors
from railwright.configdb.limits import PORT_BOUND, is_up
from railwright.isolation.acl.deny_rules import Drop
from railwright.isolation.acl.entries import Exact, Placed, generation_in, orphaned, table_in
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.prefix_addresses import INTERFACE
from railwright.isolation.acl.prefix_state import TenantAddresses
from railwright.isolation.acl.rules import Rule, read_rule, unread_rule
from railwright.isolation.acl.tables import CURRENT, VERSION_OF, Table, Tables
from railwright.planner.model import ACTIVE, INACTIVE, Change, Memory, Observed
from railwright.planner.stages import DENY, FENCE, PERMITS, RELEASE
from railwright.planner.switches import originals
from railwright.planner.switches.paths import Path, paths_of, peers_of
from railwright.topology.identity import mac_of
from railwright.topology.lldp import NeighbourByPort
from railwright.topology.topology import Topology


def _is_isolation(name: str) -> bool:
    return table_in(name) in VERSION_OF


class SwitchView:
    def __init__(self, first_token: int) -> None:
        self.config: Config = {}
        self.originals: Originals = {}
        self.has_ledger = False
        self.unchecked: Health | None = None
        """What a health check has yet to find working."""
        self.memory = Memory()
        self.facts = Facts()
        self.would_drop: int | None = None
        self.status: dict[str, str] = {}
        self.was_read = False
        self.read_error = ""
        self.is_anothers = False
        """Whether the read failed because another Switch manages it."""
        self.tables = Tables()
        self.rules: dict[str, Rule] = {}
        """Those in CONFIG_DB."""
        self.possible: set[tuple[str, Rule]] = set()
        """Those, and any in flight or still in the ASIC."""
        self.leaving: set[str] = set()
        self.addresses = TenantAddresses()
        self.lost: set[str] = set()
        """Rules whose table was removed or redefined. They come back only under new names."""
        self.tells_health = True
        self.dead: set[str] = set()
        """The ports and peers that were configured and not working, when that was last read."""
        self.unseen: set[str] = set()
        """The peers of which that could not be told."""
        self.heard: NeighbourByPort = {}
        self.neighbours: frozenset[tuple[str, str]] | None = None
        """As it last showed them when asked. Only reports use them, since they may be old."""
        self.enforced: set[Drop] = set()
        """Drops that were ever seen Active, of those that go by address."""
        self.is_counting = False
        """Whether the final drop waits for consent, since it could cut what is not declared."""
        self.flight: Change | None = None
        self.token: int | None = None
        """None while a Set may still land."""
        self.inherited = False
        """Whether such a Set may be an earlier writer's, whose content we cannot know."""
        self.flapped: set[str] = set()
        """Ports that a Set of ours took down, until they are seen up again."""
        self.to_put_back: dict[Key, Entry] = {}
        """Entries that a Set of ours removed for a while, until they are seen again."""
        self.failures: dict[str, str] = {}
        self.paused: set[str] = set()
        """Stages that failed, and that wait for a retry while the others go on."""
        self.is_outdated = False
        """Whether its drops may have been taken away since the last read."""
        self._is_released = False
        self._heard_last_time = False
        self._next_token = first_token
        self._offered: int | None = None
        self._paths: dict[str, Path] | None = None
        self._errors: dict[str, list[str]] = {}

    @property
    def is_known(self) -> bool:
        """Whether `possible` is all that the switch may hold."""
        return self.was_read and not self.inherited

    @property
    def is_settled(self) -> bool:
        """Whether no Set can land any more. Each names a token, so none lands after a hand-back."""
        return not self.flight and (self.token is not None or self._is_released)

    @property
    def absent(self) -> dict[Key, Entry]:
        """The entries to put back that are not there, but for the watchdog of a port that went."""
        return {
            key: entry
            for key, entry in self.to_put_back.items()
            if not self.has(key) and (key.table != "PFC_WD" or self.has(Key("PORT", key.name)))
        }

    @property
    def is_programming(self) -> bool:
        """Whether STATE_DB has yet to catch up with CONFIG_DB."""
        names = {*self.rules, *filter(_is_isolation, self.config.get("ACL_TABLE", {}))}
        settled = (self.status.get(name) in (ACTIVE, INACTIVE) for name in names)
        return not all(settled) or bool(self.status.keys() - names) or self.addresses.is_programming

    @property
    def is_catching_up(self) -> bool:
        """As against waiting for room in the ASIC, which may never come."""
        return self.is_programming and "Pending creation" not in self.status.values()

    @property
    def owners(self) -> set[str]:
        """Those that may have a rule or an address here."""
        addressed = {trace.prefix.owner for trace in self.addresses.possible}
        return addressed | {rule.owner for _, rule in self.possible if rule.forwards}

    @property
    def may_permit(self) -> bool:
        return bool(self.owners)

    @property
    def paths(self) -> dict[str, Path]:
        if self._paths is None:
            self._paths = paths_of(self.config, self.dead)
        return self._paths

    @property
    def sure_paths(self) -> dict[str, Path]:
        """Without the sessions that are unseen, which `paths` takes to be up."""
        return paths_of(self.config, self.dead | self.unseen) if self.unseen else self.paths

    @property
    def chassis(self) -> str:
        return mac_of(self.config)

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.possible}

    def errors(self, release: str) -> list[str]:
        """The entries for which that release's updater would refuse any patch."""
        if release not in self._errors:
            self._errors[release] = foreign_errors(self.config, release)
        return self._errors[release]

    @property
    def is_upgrading(self) -> bool:
        """Whether it has the tables or rules of a release that had no final drop."""
        return self._has_earlier_rules or bool(self.tables.outgoing)

    @cached_property
    def _has_earlier_rules(self) -> bool:
        return any(generation_in(name) not in (None, CURRENT) for name in self.rules)

    @cached_property
    def in_force(self) -> Mapping[str, Exact]:
        return {
            name: rule.exact
            for name, rule in self.rules.items()
            if rule.exact and self.status.get(name) == ACTIVE and name not in self.leaving
        }

    @cached_property
    def _placements(self) -> dict[str, Placed]:
        tables = {table.name: table for table in self.tables.all}
        return {n: (tables[table_in(n)], r.exact) for n, r in self.rules.items() if r.exact}

    def placement(self, name: str) -> Placed | None:
        return self._placements.get(name)

    @cached_property
    def placed(self) -> set[Placed]:
        return set(self._placements.values())

    @cached_property
    def placed_in_force(self) -> set[Placed]:
        return {self._placements[name] for name in self.in_force}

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

    def _clear_cache(self) -> None:
        for name, member in vars(SwitchView).items():
            if isinstance(member, cached_property):
                vars(self).pop(name, None)

    def permits_of(self, owner: str, table: str) -> dict[str, Permit]:
        return {
            name: rule
            for name, rule in self.in_force.items()
            if isinstance(rule, Permit) and rule.owner == owner and table_in(name) == table
        }

    def rotation(self) -> Edits:
        """Replaces the token with one that no writer, this one included, has offered before."""
        found = markers.tokens(self.config)
        edits: Edits = {markers.token_key(number): None for number in found}
        fresh = max(self._next_token, max(found, default=0) + 1)
        return edits | {markers.token_key(fresh): markers.INERT}

    def forgive(self, stage: str) -> None:
        self.paused.discard(stage)
        self.failures.pop(stage, None)

    def begin(self, change: Change) -> None:
        self.flight = change
        self._clear_cache()
        for key, entry in change.edits.items():
            is_rule = key.table == "ACL_RULE" and _is_isolation(key.name)
            if is_rule and entry is None:
                self.leaving.add(key.name)
            elif is_rule and entry is not None:
                self.possible = self.possible | {(key.name, read_rule(key.name, entry))}
            elif key.table in PORT_BOUND and is_up(self.config, key.head) and not change.direct:
                self.flapped.add(key.head)
        self.to_put_back |= change.to_put_back
        if change.stage == PERMITS:
            self.addresses.begin(change.edits)
        if change.stage == FENCE:
            self.token = None
            (self._offered,) = markers.tokens(_added(change.edits))
            self._next_token = self._offered + 1

    def observe(self, observed: Observed) -> None:
        self._recall(observed)
        self._judge_token(observed)
        if self.flight:
            self._end_flight(self.flight, observed)
        before = self.config.get("ACL_RULE", {})
        self.rules = {
            name: self.rules[name] if before.get(name) == entry else read_rule(name, entry)
            for name, entry in observed.config.get("ACL_RULE", {}).items()
            if _is_isolation(name)
        }
        self.tables = Tables.of(observed.config)
        self.lost = (self.lost & self.rules.keys()) | orphaned(self.tables, self.rules)
        self.lost |= self._no_longer_counted(observed)
        self.rules |= {name: self.rules[name]._replace(exact=None) for name in self.lost}
        if observed.config != self.config:
            self._errors = {}
        self.config, self.facts, self.would_drop = (
            observed.config,
            observed.facts,
            observed.would_drop,
        )
        self.status = {name: s for name, s in observed.active.items() if _is_isolation(name)}
        self.was_read, self.read_error, self.is_outdated = True, "", False
        self._paths, self.is_anothers = None, False
        if observed.health:
            self.observe_health(observed.health)
        if observed.lldp is not None:
            # One failed read must not let a miscabled port through, nor many hold it for good.
            if observed.lldp or not self._heard_last_time:
                self.heard = observed.lldp
            self._heard_last_time = bool(observed.lldp)
        if not observed.skipped_interfaces:
            self.neighbours = observed.interfaces.neighbours if observed.interfaces else None
        self._update_possible()
        self.addresses.observe(observed.interfaces, is_settled=self.token is not None)
        self._clear_cache()
        drops = (rule for rule in self.in_force.values() if isinstance(rule, Drop))
        self.enforced |= {drop for drop in drops if drop.is_by_address and not drop.audit}
        has_denied = any(drop.layer == "final" for drop in self.enforced)
        is_due = (self.is_counting or self.is_upgrading) and not has_denied
        self.is_counting = is_due or self.has(markers.COUNTING)

    def _no_longer_counted(self, observed: Observed) -> set[str]:
        """A table that was removed and put back between two reads shows in nothing else."""
        before, now = self.facts.counted, observed.facts.counted
        gone = before - now if before and now is not None else ()
        return {name for name in gone if name in self.rules and observed.active.get(name) == ACTIVE}

    def locate_addresses(self, topology: Topology, switch: str) -> None:
        rules = [rule for _, rule in self.possible]
        is_settled = self.token is not None and not self.flight
        ever_used = self.memory.ever_used
        self.addresses.locate(
            topology, switch, self.config, self.originals, rules, ever_used, is_settled=is_settled
        )
        if ours := {Key(INTERFACE, name): None for name in self.addresses.names}:
            # One that came from `render` was no more the site's than one that a Set added.
            self.originals = {**self.originals, **ours}

    def observe_health(self, health: Health) -> None:
        ports = {port for port in self.config.get("PORT", {}) if is_up(self.config, port)}
        sessions = {peer.lower() for peer in health.sessions}
        self.unseen = {peer.lower() for peer in health.unseen}
        dead = (ports - health.links) | (peers_of(self.config) - sessions - self.unseen)
        self.tells_health, self.dead, self._paths = (
            health.told,
            dead if health.told else set(),
            None,
        )

    def _recall(self, observed: Observed) -> None:
        self.originals, self.memory = observed.originals, observed.memory
        self.has_ledger = bool(self.originals) or self.memory != Memory()
        self.addresses.recall(observed.memory.prefixes)
        self.is_counting |= self.memory.counting and not self.was_read
        if self.memory.chassis not in ("", mac_of(observed.config)):
            self.memory = Memory(fields=self.memory.fields, partial=self.memory.partial)
            self.enforced, self.flapped, self.lost = set(), set(), set()
            self.to_put_back = {}
            # A replacement has the old one's originals only if it was given its configuration.
            self.originals = observed.originals if markers.tokens(observed.config) else {}
        elif not self.was_read:
            self.enforced = set(map(Drop.of, self.memory.enforced))
            self.flapped, self.lost = set(self.memory.flapped), set(self.memory.lost)
            self.to_put_back = dict(self.memory.to_put_back)
        self.originals = originals.rebased(self.originals, self.memory.fields, observed.config)

    def _judge_token(self, observed: Observed) -> None:
        found = markers.tokens(observed.config)
        if not self.was_read:
            self.inherited = observed.in_flight
            self.token = next(iter(found)) if len(found) == 1 and not observed.in_flight else None
        elif self._offered is not None and found == {self._offered}:
            # Even if the rotation itself timed out: it is there, so it has run.
            self.token, self._offered, self.inherited = self._offered, None, False
        elif observed.in_flight or found != {self.token}:
            self.token = None

    def _end_flight(self, change: Change, observed: Observed) -> None:
        self.flight = None
        outstanding = missing(observed.config, change.edits)
        self._is_released = change.stage == RELEASE and not outstanding
        if change.stage not in (FENCE, RELEASE):
            # A read that lacks a successful Set is stale. A failed Set that wrote something was
            # not saved, and a restart would undo it. One more Set ends either state.
            stale = outstanding and not observed.error
            unsaved = observed.error and len(outstanding) < len(change.edits)
            if stale or unsaved:
                self.token = None
        if outstanding:
            lost = f"the Set succeeded, but {next(iter(outstanding))} did not read back"
            self.failures[change.stage] = observed.error or lost
            self.paused.add(change.stage)
        else:
            self.failures.pop(change.stage, None)
            self.is_counting &= change.stage != DENY

    def _update_possible(self) -> None:
        gone_from_config = {name for name in self.status if "|" in name} - self.rules.keys()
        if self.token is None:
            remembered = self.possible
        else:
            remembered = {(name, rule) for name, rule in self.possible if name in gone_from_config}
            self.leaving = set()
            ports = self.flapped & self.config.get("PORT", {}).keys()
            self.flapped = {port for port in ports if not is_up(self.config, port)}
            self.to_put_back = self.absent
        unread = gone_from_config - {name for name, _ in remembered}
        self.possible = {*remembered, *self.rules.items(), *((n, unread_rule(n)) for n in unread)}

    def has(self, key: Key) -> bool:
        return lookup(self.config, key) is not None


def _added(edits: Edits) -> Config:
    return {"SCHEDULER": {key.name: entry for key, entry in edits.items() if entry is not None}}
