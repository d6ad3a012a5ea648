"""One switch at one moment: what it has, and what the live layer wants of it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from railwright.api.profile import LoadBalancing
from railwright.api.scalars import Mode
from railwright.compiler import drain, markers, tuning
from railwright.configdb.config import Edits, Key, missing
from railwright.configdb.limits import Gcu
from railwright.isolation.acl.entries import table_in
from railwright.isolation.acl.next_rules import LeafStep, is_untroubled, next_rules
from railwright.isolation.acl.tables import unused_definitions
from railwright.planner.model import REPORTED
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.rollout.partners import Partners
from railwright.planner.rollout.state import RolloutState
from railwright.planner.static.compiled import Compiled
from railwright.planner.switches.view import SwitchView
from railwright.topology.topology import Topology


@dataclass
class SwitchContext:
    """Each part is worked out only if asked for."""

    topology: Topology
    allocator: PortAllocator
    rollout_state: RolloutState
    switch: str
    view: SwitchView
    compiled: Compiled
    operator: bool
    is_unmanaging: bool
    opening: bool | None

    @property
    def mode(self) -> Mode:
        return self.topology.mode_of(self.switch)

    @property
    def gcu(self) -> Gcu:
        """With no Platform to say, it is taken not to know the ASIC."""
        declared = self.topology.switches[self.switch].spec.sonic_version
        release = self.view.facts.release(declared)
        return self.compiled.static.gcu or Gcu(release, knows_asic=False)

    @property
    def in_maintenance(self) -> bool:
        return self.topology.switches[self.switch].spec.state == "Maintenance"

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
        name, topology = self.switch, self.topology
        return topology.switches[name].spec.role != "Leaf" or name in topology.redundancy.gateways

    @property
    def carries_nothing(self) -> bool:
        config = self.view.config
        if not drain.is_drained(config) or self.topology.host_ports(self.switch):
            return False
        return drain.withdraws_routes(config) or not self.partners().cut_off()

    def partners(self, also_interrupting: Collection[str] = ()) -> Partners:
        interrupting = {
            *also_interrupting,
            *(n for n, may in self.rollout_state.batch.items() if may),
        }
        return Partners(self.topology, self.allocator.views, self.switch, interrupting)

    @cached_property
    def rules(self) -> LeafStep:
        switch, is_bound = self.switch, not self.binding
        return next_rules(self.topology, self.allocator, self.view, switch, is_bound=is_bound)

    @cached_property
    def binding(self) -> Edits:
        """The marker must be there before the last sign of an earlier release has gone."""
        view, compiled = self.view, self.compiled
        if not (compiled.static.isolation and view.is_counting):
            return compiled.binding
        return compiled.binding | missing(view.config, {markers.COUNTING: markers.INERT})

    @property
    def unbinding(self) -> Edits:
        """The tables that others have replaced, once their last rule has left the ASIC."""
        if self.binding or not self.compiled.static.isolation:
            return {}
        return unused_definitions(
            self.view.config, self.view.tables, set(map(table_in, self.view.names))
        )

    @cached_property
    def is_untroubled(self) -> bool:
        return is_untroubled(self.topology, self.allocator, self.view, self.switch)

    @cached_property
    def _wanted_tuning(self) -> Edits:
        static, config = self.compiled.static, self.view.config
        jobs = self.allocator.running_on(self.switch)
        profiles = tuning.winning_profiles(self.topology.fabric.spec, static, jobs)
        return missing(config, tuning.compile_tuning(static, config, profiles))

    @cached_property
    def tuning_refusals(self) -> dict[Key, str]:
        """The slots that this switch's updater would not let us edit, and why."""
        gcu, config = self.compiled.static.gcu, self.view.config
        return {
            key: reason
            for key, entry in self._wanted_tuning.items()
            for reason in (gcu.needs_reload(config, {key: entry}) if gcu else ())
        }

    @cached_property
    def tuning(self) -> Edits:
        return {k: e for k, e in self._wanted_tuning.items() if k not in self.tuning_refusals}

    @property
    def balancing_mode(self) -> LoadBalancing | None:
        """None for a switch that is between two."""
        modes = (self.compiled.static.balancing or {"Hash": {}}).items()
        return next((mode for mode, edits in modes if not missing(self.view.config, edits)), None)

    @property
    def balancing(self) -> Edits:
        """Only where the rules show that no job can be running."""
        static, view = self.compiled.static, self.view
        if len(static.balancing) < 2 or not view.enforced or view.may_permit:
            return {}
        jobs = self.allocator.running_on(self.switch)
        if not jobs and self.balancing_mode:
            return {}
        return missing(view.config, static.balancing[tuning.preferred_mode(static, jobs)])

    @property
    def expects_permits(self) -> bool:
        """Whether a job is about to need a Set here, once its ports pass the barrier."""
        allocator = self.allocator
        jobs = allocator.jobs_on(self.switch).items()
        return any(key not in allocator.held and not allocator.is_served(c) for key, c in jobs)


SwitchContexts = Callable[[str], SwitchContext]
