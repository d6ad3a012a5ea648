"""Everything that planning reads about one switch, and the per-job edits that follow from it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from railwright.api.profile import LoadBalancing
from railwright.api.scalars import Mode
from railwright.api.switch import SwitchSpec
from railwright.compiler import drain, markers, tuning
from railwright.configdb.config import Edits, Key, missing
from railwright.configdb.limits import Gcu
from railwright.isolation.backend import LeafStep
from railwright.planner.model import REPORTED
from railwright.planner.ports.addresses import add_address_edits
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.ports.moves import add_moves
from railwright.planner.rollout.partners import Partners
from railwright.planner.rollout.state import RolloutState
from railwright.planner.static.compiled import Compiled
from railwright.planner.switches.view import SwitchView
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology


@dataclass
class SwitchContext:
    """Valid until the Planner next changes. Each part is computed when first asked for."""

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
    def spec(self) -> SwitchSpec:
        return self.topology.switches[self.switch].spec

    @property
    def release(self) -> str:
        return self.view.facts.release(self.spec.sonic_version)

    @property
    def gcu(self) -> Gcu:
        """The GCU's limits. With no Platform, it is assumed not to know the ASIC."""
        return self.compiled.static.gcu or Gcu(self.release, knows_asic=False)

    @property
    def in_maintenance(self) -> bool:
        return self.spec.state == "Maintenance"

    @property
    def is_someone_elses(self) -> bool:
        """Whether an operator manages it, and this command has not been told to take it over."""
        return not self.operator and self.view.has(markers.OPERATOR) and not self.view.inherited

    @property
    def only_reports_drift(self) -> bool:
        return self.operator and self.topology.fabric.spec.drift == "Report"

    def has_drifted(self, feature: str) -> bool:
        """Whether a feature once read back right under the same resources, so a gap is drift."""
        return self.view.saved.converged.get(feature) in (self.compiled.inputs, REPORTED)

    @property
    def is_drained_by_routing(self) -> bool:
        """A leaf drains only as its jobs end, unless other traffic is routed through it."""
        return self.spec.role != "Leaf" or self.switch in self.topology.redundancy.gateways

    @property
    def carries_nothing(self) -> bool:
        config = self.view.config
        if not drain.is_drained(self.topology, config) or self.topology.host_ports(self.switch):
            return False
        return drain.withdraws_routes(config) or not self.partners().cut_off()

    def partners(self, also_interrupting: Collection[str] = ()) -> Partners:
        interrupting = {*also_interrupting, *self.rollout_state.interrupting}
        views, elsewhere = self.allocator.views, self.rollout_state.partner_paths
        return Partners(self.topology.whole, views, elsewhere, self.switch, interrupting)

    @cached_property
    def rules(self) -> LeafStep:
        """Its isolation's next edits. Addresses and moves between VRFs travel with the permits."""
        is_bound = not self.binding
        step = self.view.isolation.next_step(self.topology, self.allocator, is_bound=is_bound)
        add_address_edits(step, self.allocator, self.view)
        state, disruptive = self.rollout_state, (f for f in self.compiled.features if f.disruptive)
        is_approved = (state.covers(self.switch, feature) for feature in disruptive)
        interrupts_jobs = state.interrupts_jobs and any(is_approved)
        add_moves(step, self.allocator, self.view, interrupts_jobs=interrupts_jobs)
        return step

    @cached_property
    def binding(self) -> Edits:
        """The missing tables, and the marker that keeps default deny waiting after an upgrade."""
        view, compiled = self.view, self.compiled
        if not (compiled.has_hosts and view.isolation.is_counting):
            return compiled.binding
        return compiled.binding | missing(view.config, {markers.COUNTING: markers.INERT})

    @property
    def unbinding(self) -> Edits:
        is_due = self.compiled.has_hosts and not self.binding
        return self.view.isolation.unused_setup() if is_due else {}

    @cached_property
    def has_room(self) -> bool:
        return self.view.isolation.has_room(self.topology, self.allocator)

    @cached_property
    def _wanted_tuning(self) -> Edits:
        static, config = self.compiled.static, self.view.config
        jobs = self.allocator.running_on(self.switch)
        profiles = tuning.winning_profiles(self.topology.fabric.spec, static, jobs)
        return missing(config, tuning.compile_tuning(static, config, profiles))

    @cached_property
    def tuning_refusals(self) -> dict[Key, str]:
        """The shared profiles that this switch's GCU would refuse to edit, and why."""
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
        """The mode that it is in, or None while it is between two."""
        modes = (self.compiled.static.balancing or {"Hash": {}}).items()
        return next((mode for mode, edits in modes if not missing(self.view.config, edits)), None)

    @property
    def balancing(self) -> Edits:
        """The edits that change its mode, which is done only where no job can be running."""
        static, view = self.compiled.static, self.view
        if len(static.balancing) < 2 or not view.isolation.enforced or view.owners:
            return {}
        jobs = self.allocator.running_on(self.switch)
        if not jobs and self.balancing_mode:
            return {}
        return missing(view.config, static.balancing[tuning.preferred_mode(static, jobs)])

    @property
    def expects_permits(self) -> bool:
        """Whether a job is about to need a Set here, once its ports are granted."""
        allocator = self.allocator
        jobs = allocator.claims_on(self.switch).items()
        return any(key not in allocator.held and not allocator.is_served(c) for key, c in jobs)

    @property
    def awaits_record(self) -> bool:
        """Whether a job will be granted a free port here as soon as its intent records it."""
        allocator = self.allocator
        return any(
            (owner := allocator.assigned.owner_of.get(port, NO_OWNER)) != NO_OWNER
            and not allocator.is_recorded(owner, port)
            and not allocator.blockers(owner, port)
            and not allocator.claimants[port] <= allocator.held.keys()
            for port in self.topology.host_ports(self.switch)
        )


SwitchContexts = Callable[[str], SwitchContext]
