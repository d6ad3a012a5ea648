"""Everything that one switch still lacks, in the order that it is to be written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from railwright.compiler import live, markers
from railwright.compiler.base import Base, compile_base
from railwright.compiler.isolation import TABLES
from railwright.configdb.config import Config, Edits, Key, Ledger, items_of, merged, missing
from railwright.configdb.limits import interrupted, is_up
from railwright.fabric.addresses import subnet
from railwright.fabric.identity import routed_subnets
from railwright.fabric.topology import PortId, Target, Topology
from railwright.plan.grants import Grants
from railwright.plan.leaf import LeafStep, next_rules
from railwright.plan.model import Change
from railwright.plan.sections import Section, unfinished
from railwright.plan.view import FENCE, SwitchView

RESTORE, BIND, PERMITS, ENFORCE, TUNE = "restore", "bind", "permits", "enforce", "tune"
STAGES = (FENCE, RESTORE, BIND, PERMITS, ENFORCE, "qos", "hashing", "counters", "underlay", TUNE)


@dataclass(frozen=True)
class Compiled:
    """A switch's base against one read of it. Rules come and go without changing this."""

    found: Config
    base: Base
    binding: Edits
    sections: list[Section]
    misfits: dict[PortId, str]


_UNREAD = Compiled({}, Base({}), {}, [], {})


def compiled(
    topology: Topology, target: Target, config: Config, ledger: Ledger, last: Compiled | None = None
) -> Compiled:
    if not config:
        return _UNREAD
    found = {name: table for name, table in config.items() if name != "ACL_RULE"}
    if last and last.found == found:
        return last
    base = compile_base(topology, target, found, ledger)
    misfits = dict(_misfits(topology, target.switch, found))
    return Compiled(found, base, missing(found, base.isolation), unfinished(base, found), misfits)


def _misfits(topology: Topology, switch: str, config: Config) -> Iterator[tuple[PortId, str]]:
    """A permit names a subnet, so one that is really on another port would join two owners."""
    routed = routed_subnets(config)
    tables = config.get("ACL_TABLE", {})
    bound = {port for name in TABLES for port in items_of(tables.get(name, {}).get("ports"))}
    for spec in topology.switches[switch].spec.ports:
        port = PortId(switch, spec.name)
        absent = [a for a in spec.addresses if subnet(a) not in routed[spec.name]]
        if port in topology.hosts and absent:
            yield port, f"the switch does not route {absent[0]} on it"
        elif port in topology.hosts and port in topology.link_ends and spec.name not in bound:
            yield port, "another Switch names it as a link"


@dataclass
class Outlook:
    """One switch at one moment. Each part is worked out only if asked for."""

    topology: Topology
    grants: Grants
    target: Target
    view: SwitchView
    compiled: Compiled
    operator: bool

    @cached_property
    def rules(self) -> LeafStep:
        return next_rules(self.topology, self.grants, self.view, self.target.switch)

    @cached_property
    def _wanted_tuning(self) -> Edits:
        jobs = self.grants.running_on(self.target.switch)
        profiles = live.winning_profiles(self.topology.fabric.spec, jobs)
        config = self.view.config
        return missing(config, live.compile_tuning(self.compiled.base, config, profiles))

    @cached_property
    def tuning_refusals(self) -> dict[Key, str]:
        """The slots that this switch's updater would not let us edit, and why."""
        updater, config = self.compiled.base.updater, self.view.config
        return {
            key: reason
            for key, entry in self._wanted_tuning.items()
            for reason in (updater.needs_reload(config, {key: entry}) if updater else ())
        }

    @cached_property
    def tuning(self) -> Edits:
        return {k: e for k, e in self._wanted_tuning.items() if k not in self.tuning_refusals}

    @cached_property
    def pending_stages(self) -> set[str]:
        return {change.stage for change in self.changes(allow_disruption=True)}

    @property
    def expects_permits(self) -> bool:
        """Whether a job is about to need a Set here, once its ports pass the barrier."""
        grants = self.grants
        jobs = grants.jobs_on(self.target.switch).items()
        return any(key not in grants.over_budget and not grants.is_served(c) for key, c in jobs)

    @property
    def is_someone_elses(self) -> bool:
        """An operator's switch is taken over only on purpose, which starts as an inheritance."""
        return not self.operator and self.view.has(markers.OPERATOR) and not self.view.inherited

    def changes(self, allow_disruption: bool) -> Iterator[Change]:
        """What could be sent next, most urgent first. Only one is: the rest is planned afresh."""
        view = self.view
        marker = missing(view.config, {markers.OPERATOR: markers.INERT if self.operator else None})
        if view.token is None or marker:
            yield Change(self.target, FENCE, view.config, view.rotation() | marker, None)
            return
        restore: Edits = {}
        for port in view.flapped:
            if not is_up(view.config, port):
                restore |= merged(view.config, Key("PORT", port), {"admin_status": "up"})
        yield from self._change(RESTORE, restore)
        yield from self._change(BIND, self.compiled.binding)
        yield from self._change(ENFORCE, self.rules.repair)
        yield from self._change(PERMITS, self.rules.permits)
        yield from self._change(ENFORCE, self.rules.drops)
        if view.is_programming:
            return  # A slow Set now would hold up the read that releases a job.
        sections = [section for section in self.compiled.sections if not section.needs_reload]
        for section in sections:
            if not section.interrupts:
                yield from self._change(section.name, section.first_set())
        yield from self._change(TUNE, self.tuning)
        for section in sections:
            if section.interrupts and allow_disruption:
                yield from self._change(section.name, section.first_set(), disruptive=True)

    def _change(self, stage: str, edits: Edits, *, disruptive: bool = False) -> Iterator[Change]:
        if edits:
            config = self.view.config
            interrupts = frozenset(interrupted(config, edits))
            yield Change(self.target, stage, config, edits, self.view.token, interrupts, disruptive)


Outlooks = Callable[[Target], Outlook]
