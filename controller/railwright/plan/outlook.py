"""One switch at one moment: what it has, and what the live layer wants of it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from railwright.api.profile import LoadBalancing
from railwright.api.scalars import Mode
from railwright.compiler import drain, live, markers
from railwright.compiler.isolation import table_in
from railwright.compiler.tables import unused_definitions
from railwright.configdb.config import Edits, Key, missing
from railwright.configdb.limits import Updater
from railwright.fabric.topology import Target, Topology
from railwright.plan.compiled import Compiled
from railwright.plan.grants import Grants
from railwright.plan.leaf import LeafStep, is_untroubled, next_rules
from railwright.plan.model import REPORTED
from railwright.plan.partners import Partners
from railwright.plan.staging import Staging
from railwright.plan.view import SwitchView


@dataclass
class Outlook:
    """Each part is worked out only if asked for."""

    topology: Topology
    grants: Grants
    staging: Staging
    target: Target
    view: SwitchView
    compiled: Compiled
    operator: bool
    handing_back: bool
    opening: bool | None

    @property
    def mode(self) -> Mode:
        return self.topology.mode_of(self.target.switch)

    @property
    def updater(self) -> Updater:
        """With no Platform to say, it is taken not to know the ASIC."""
        declared = self.topology.switches[self.target.switch].spec.sonic_version
        release = self.view.facts.release(declared)
        return self.compiled.base.updater or Updater(release, knows_asic=False)

    @property
    def in_maintenance(self) -> bool:
        return self.topology.switches[self.target.switch].spec.state == "Maintenance"

    @property
    def is_someone_elses(self) -> bool:
        """An operator's switch is taken over only on purpose, which starts as an inheritance."""
        return not self.operator and self.view.has(markers.OPERATOR) and not self.view.inherited

    @property
    def only_reports_drift(self) -> bool:
        return self.operator and self.topology.fabric.spec.drift == "Report"

    def has_drifted(self, concern: str) -> bool:
        """Whether it once read back right under these same resources, or is known to have."""
        return self.view.memory.converged.get(concern) in (self.compiled.inputs, REPORTED)

    @property
    def is_drained_by_routing(self) -> bool:
        """A leaf is its hosts' only way in, so it drains as its jobs end, unless others use it."""
        name, topology = self.target.switch, self.topology
        return topology.switches[name].spec.role != "Leaf" or name in topology.redundancy.gateways

    @property
    def carries_nothing(self) -> bool:
        config = self.view.config
        if not drain.is_drained(config) or self.topology.host_ports(self.target.switch):
            return False
        return drain.withdraws_routes(config) or not self.partners().cut_off()

    def partners(self, also_interrupting: Collection[str] = ()) -> Partners:
        interrupting = {*also_interrupting, *(n for n, may in self.staging.batch.items() if may)}
        return Partners(self.topology, self.grants.views, self.target.switch, interrupting)

    @cached_property
    def rules(self) -> LeafStep:
        switch, is_bound = self.target.switch, not self.binding
        return next_rules(self.topology, self.grants, self.view, switch, is_bound=is_bound)

    @cached_property
    def binding(self) -> Edits:
        """The marker must be there before the last sign of an earlier release has gone."""
        view, compiled = self.view, self.compiled
        if not (compiled.base.isolation and view.is_counting):
            return compiled.binding
        return compiled.binding | missing(view.config, {markers.COUNTING: markers.INERT})

    @property
    def unbinding(self) -> Edits:
        """The tables that others have replaced, once their last rule has left the ASIC."""
        if self.binding or not self.compiled.base.isolation:
            return {}
        return unused_definitions(
            self.view.config, self.view.tables, set(map(table_in, self.view.names))
        )

    @cached_property
    def is_untroubled(self) -> bool:
        return is_untroubled(self.topology, self.grants, self.view, self.target.switch)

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

    @property
    def balancing(self) -> Edits:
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


Outlooks = Callable[[Target], Outlook]
