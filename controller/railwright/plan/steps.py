"""What one switch needs next, in the order that keeps jobs safe and starts them soonest."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from railwright.api.profile import LoadBalancing
from railwright.api.scalars import Mode
from railwright.compiler import drain, live, markers
from railwright.compiler.isolation import TABLES
from railwright.configdb.config import Edits, Key, entries, merged, missing
from railwright.configdb.limits import interrupted, is_up
from railwright.fabric.topology import PortId, Target, Topology
from railwright.plan import stages
from railwright.plan.compiled import Compiled
from railwright.plan.exposure import exposed_ports
from railwright.plan.grants import Grants
from railwright.plan.leaf import LeafStep, next_rules
from railwright.plan.model import Change
from railwright.plan.reversal import ISOLATION_TABLES
from railwright.plan.sections import MOVES_PER_SET, Section
from railwright.plan.staging import Staging
from railwright.plan.view import SwitchView


@dataclass
class Outlook:
    """One switch at one moment. Each part is worked out only if asked for."""

    topology: Topology
    grants: Grants
    staging: Staging
    target: Target
    view: SwitchView
    compiled: Compiled
    operator: bool
    handing_back: bool

    @property
    def mode(self) -> Mode:
        return self.topology.mode_of(self.target.switch)

    @property
    def in_maintenance(self) -> bool:
        return self.topology.switches[self.target.switch].spec.state == "Maintenance"

    @property
    def is_someone_elses(self) -> bool:
        """An operator's switch is taken over only on purpose, which starts as an inheritance."""
        return not self.operator and self.view.has(markers.OPERATOR) and not self.view.inherited

    # The live layer.

    @cached_property
    def rules(self) -> LeafStep:
        return next_rules(self.topology, self.grants, self.view, self.target.switch)

    @cached_property
    def _wanted_tuning(self) -> Edits:
        base, config = self.compiled.base, self.view.config
        jobs = self.grants.running_on(self.target.switch)
        profiles = live.winning_profiles(self.topology.fabric.spec, base, jobs)
        return missing(config, live.compile_tuning(base, config, profiles))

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

    @property
    def balancing_mode(self) -> LoadBalancing | None:
        """None for a switch that is between two."""
        modes = (self.compiled.base.balancing or {"Hash": {}}).items()
        return next((mode for mode, edits in modes if not missing(self.view.config, edits)), None)

    def _balancing(self) -> Edits:
        """Only where the rules show that no job can be running."""
        base, view = self.compiled.base, self.view
        if len(base.balancing) < 2 or not view.enforced or view.may_permit:
            return {}
        jobs = self.grants.running_on(self.target.switch)
        if not jobs and self.balancing_mode:
            return {}
        return missing(view.config, base.balancing[live.preferred_mode(base, jobs)])

    @property
    def expects_permits(self) -> bool:
        """Whether a job is about to need a Set here, once its ports pass the barrier."""
        grants = self.grants
        jobs = grants.jobs_on(self.target.switch).items()
        return any(key not in grants.held and not grants.is_served(c) for key, c in jobs)

    # The base layer.

    def has_drifted(self, concern: str) -> bool:
        """Whether it once read back right under these same resources."""
        return self.view.memory.converged.get(concern) == self.compiled.inputs

    def is_only_reported(self, section: Section) -> bool:
        reports = self.operator and self.topology.fabric.spec.drift == "Report"
        return reports and self.has_drifted(section.name)

    def needs_consent(self, section: Section) -> bool:
        return section.disruptive or bool(self.staging.paused) or self.is_only_reported(section)

    def lacks_consent(self, section: Section) -> bool:
        return self.needs_consent(section) and not self.staging.covers(self.target.switch, section)

    def exposed_by(self, section: Section) -> set[PortId]:
        if drain.is_drained(self.view.config) and not self.topology.host_ports(self.target.switch):
            return set()
        # What bypasses the updater takes no port down, and may upset any.
        interrupts = section.interrupts | ({"CONFIG_DB"} if section.direct else set())
        return exposed_ports(self.topology, self.target.switch, interrupts)

    def jobs_under(self, section: Section) -> set[str]:
        return {key for port in self.exposed_by(section) for key in self.grants.claimants[port]}

    def waits_for_jobs(self, section: Section) -> bool:
        """A section waits whole, or a job would run on half of it. Once begun, jobs wait for it."""
        is_begun = self.staging.batch.get(self.target.switch)
        return not (self.staging.interrupts_jobs or is_begun) and bool(self.jobs_under(section))

    @cached_property
    def cleared(self) -> list[Section]:
        """The sections that lack only their turn."""
        return [
            section
            for section in self.compiled.sections
            if section.is_possible
            and not self.lacks_consent(section)
            and not self.waits_for_jobs(section)
        ]

    @property
    def due_sections(self) -> list[Section]:
        interrupts = self.staging.batch.get(self.target.switch)
        if interrupts is None:
            return []
        return [section for section in self.cleared if interrupts or not section.disruptive]

    def _is_unavailable(self, switch: str) -> bool:
        view = self.grants.views.get(switch)
        return bool(
            self.topology.switches[switch].spec.state != "Active"
            or not (view and view.was_read)
            or view.read_error
            or view.flapped
            or drain.is_drained(view.config)
        )

    def partner_down(self, interrupting: Collection[str] = ()) -> str:
        """Why interrupting this switch would take too much of what stands in for it."""
        return self.topology.redundancy.objection(
            self.target.switch, lambda name: name in interrupting or self._is_unavailable(name)
        )

    @cached_property
    def cut_off_by_drain(self) -> str:
        return self.topology.redundancy.cut_off_without(self.target.switch, self._is_unavailable)

    @property
    def is_drained_by_routing(self) -> bool:
        """A leaf is its hosts' only way in, so it drains as its jobs end."""
        return self.topology.switches[self.target.switch].spec.role != "Leaf"

    # What to send.

    @cached_property
    def pending_stages(self) -> set[str]:
        sections = (section.name for section in self.compiled.sections)
        return {*sections, *(change.stage for change in self.changes())}

    def changes(self) -> Iterator[Change]:
        """What could be sent next, most urgent first. Only one is: the rest is planned afresh."""
        view = self.view
        work = (
            self._handing_back
            if self.handing_back
            else self._draining
            if self.in_maintenance
            else self._serving
        )
        marker = missing(view.config, {markers.OPERATOR: markers.INERT if self.operator else None})
        if view.token is not None and not marker:
            yield from work()
        elif self._needs_token(work):
            yield Change(self.target, stages.FENCE, view.config, view.rotation() | marker, None)

    def _needs_token(self, work: Callable[[], Iterator[Change]]) -> bool:
        if self.handing_back:
            return any(work()) or bool(self.compiled.sections)
        if self.in_maintenance:
            # Others may be waiting to know that no late Set will bring a permit back.
            recorded = not self.operator or self.grants.mentions.recorded_on[self.target.switch]
            return any(work()) or self.view.may_permit or bool(self.view.inherited and recorded)
        return True

    def _serving(self) -> Iterator[Change]:
        view, rules = self.view, self.rules
        guard = stages.AUDIT if self.mode == "Audit" else stages.ENFORCE
        yield from self._change(stages.BIND, self.compiled.binding)
        if not rules.repair_would_cut:
            yield from self._change(guard, rules.repair)
        yield from self._restoring()
        yield from self._change(stages.BALANCE, self._balancing())
        yield from self._permits()
        yield from self._change(guard, rules.repair or rules.drops)
        if view.is_programming and not view.is_full:
            return  # A slow Set now would hold up the read that releases a job.
        yield from self._base(disruptive=False)
        yield from self._change(stages.TUNE, self.tuning)
        yield from self._base(disruptive=True)
        if not self.compiled.sections and not self.compiled.base.problem:
            yield from self._change(stages.UNDRAIN, drain.next_to_undrain(view.config, view.ledger))

    def _draining(self) -> Iterator[Change]:
        yield from self._restoring()
        if self.view.may_permit:
            yield from self._permits()
        if self.is_drained_by_routing and self.mode != "Audit" and not self.cut_off_by_drain:
            yield from self._change(stages.DRAIN, drain.next_to_drain(self.view.config))

    def _handing_back(self) -> Iterator[Change]:
        """The drops leave the ASIC before any permit does, so that no job is cut."""
        view = self.view
        yield from self._restoring()
        drops: Edits = {Key("ACL_RULE", n): None for n, r in view.rules.items() if not r.forwards}
        permits: Edits = {Key("ACL_RULE", name): None for name in view.rules}
        tables = missing(view.config, dict.fromkeys(ISOLATION_TABLES))
        if drops:
            yield from self._change(stages.OPEN, drops)
        elif view.status.keys() - view.rules.keys() - set(TABLES):
            return
        elif permits or tables:
            yield from self._change(stages.UNBIND, self._bounded(permits) or tables)
        elif self.compiled.sections or self.compiled.base.problem:
            yield from self._base(disruptive=False)
            yield from self._base(disruptive=True)
        elif not self.staging.batch and not view.flapped:
            ours: Edits = {k: None for k, _ in entries(view.config) if markers.is_marker(k)}
            # It removes the token, so it cannot name it. Every late Set is then refused.
            yield from (
                [Change(self.target, stages.RELEASE, view.config, ours, None)] if ours else ()
            )

    def _restoring(self) -> Iterator[Change]:
        config, edits = self.view.config, Edits()
        for port in self.view.flapped:
            if not is_up(config, port):
                edits |= merged(config, Key("PORT", port), {"admin_status": "up"})
        return self._change(stages.RESTORE, edits)

    def _permits(self) -> Iterator[Change]:
        return self._change(stages.PERMITS, self._bounded(self.rules.permits))

    def _bounded(self, rules: Edits) -> Edits:
        """Any part of a step is as safe as the whole."""
        updater = self.compiled.base.updater
        if len(rules) <= MOVES_PER_SET or (updater and updater.batches_moves):
            return rules
        return {key: rules[key] for key in sorted(rules)[:MOVES_PER_SET]}

    def _base(self, *, disruptive: bool) -> Iterator[Change]:
        config = self.view.config
        for section in self.due_sections:
            if section.disruptive == disruptive:
                edits = section.first_set()
                direct = section.direct and any(section.updater.needs_reload(config, edits))
                interrupts = frozenset(interrupted(config, edits))
                token = self.view.token
                yield Change(
                    self.target, section.name, config, edits, token, interrupts, disruptive, direct
                )

    def _change(self, stage: str, edits: Edits) -> Iterator[Change]:
        if edits:
            yield Change(self.target, stage, self.view.config, edits, self.view.token)


Outlooks = Callable[[Target], Outlook]
