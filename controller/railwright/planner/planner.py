"""The Planner. The same one serves `plan`, `apply`, the operator and the property tests.

No plan is stored. Each answer follows from the claims and the last reads, so after a restart it
is enough to supply those again. A method that changes state returns the switches whose next Set
may now differ, and its cost follows the owners concerned and not the size of the fabric.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from railwright.configdb.facts import Health
from railwright.planner import causes, stages, steps
from railwright.planner.approval import Approval, Risk
from railwright.planner.context import SwitchContext
from railwright.planner.model import Change, Condition, Observed, Record, SavedState, Unknown
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.ports.vrf_choice import ports_that_may_now_move
from railwright.planner.rollout.backlog import Backlog
from railwright.planner.rollout.partners import available_paths
from railwright.planner.rollout.state import RolloutState
from railwright.planner.static.cache import ConfigCache
from railwright.planner.static.compiled import Compiled, Goal, compiled
from railwright.planner.status import health, readiness
from railwright.planner.switches.open_leaves import OpenLeaves
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId
from railwright.topology.changes import Changes
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology


class Planner:
    def __init__(
        self,
        topology: Topology,
        *,
        operator: bool = False,
        allow_disruption: bool = False,
        first_token: int = 1,
        goal: Goal = Goal(),
    ) -> None:
        """`first_token` must be above any fencing token that an earlier writer may have used.

        An `operator` grants a port only once an intent's status has recorded it. In return, an
        unread switch delays only the recorded ports. Otherwise it delays every grant.
        """
        self.operator, self.goal, self._first_token = operator, goal, first_token
        self.rollout_state = RolloutState(Approval.from_flags(disruption=allow_disruption))
        self.views: dict[str, SwitchView] = {}
        self.topology = topology
        self.configs = ConfigCache(topology, goal)
        self.backlog = Backlog(self.context, self.configs.behind, self.rollout_state)
        self.open_leaves = OpenLeaves(topology)
        self._to_drain: set[str] = set()
        self._update_views()
        self._start_allocator(None)
        self._reallocate(set())

    # Commands.

    def update_topology(
        self,
        topology: Topology,
        claims: Mapping[str, Claim],
        prepared: Mapping[str, Compiled] | None = None,
        goal: Goal = Goal(),
    ) -> set[str]:
        """Takes an edited fabric with all its claims, and keeps what the edit does not affect."""
        was, now = (t.fabric.spec.rollout.interrupt_jobs for t in (self.topology, topology))
        if was != now:
            self.rollout_state.withdraw_plan()  # It was part of what was approved.
        if self.topology.is_open and not topology.is_open:
            for view in self.views.values():
                view.mark_outdated()  # `isolation open` has written to it.
        last, changes = self.topology, Changes(self.topology, topology)
        is_local = goal == self.goal and self.allocator.can_follow(topology, changes)
        affected = self.configs.affected(topology, changes, goal)
        self.configs.update_topology(topology, goal, {n: (prepared or {}).get(n) for n in affected})
        self.topology, self.goal = topology, goal
        self._update_views()
        if not is_local:
            self._start_allocator(self.allocator)
            self._reallocate(self.allocator.replace_claims(claims))
            return set(self.views)
        edited = changes.switches & (last.switches.keys() | topology.switches.keys())
        self.open_leaves.update_topology(topology, edited)
        ports = self.allocator.update_topology(topology, changes, edited)
        affected |= self._forwarding(edited)
        ports = ports.union(*map(self._follow_edit, affected))
        ports |= self.allocator.replace_claims(claims)
        waiting = self._waiting_for(edited, last) | self._waiting_for(edited, topology)
        dirty = self._reallocate(ports) | self._forwarding(port.switch for port in ports)
        return dirty | affected | waiting

    def set_claims(self, claims: Mapping[str, Claim | None]) -> set[str]:
        """Adds or changes claims. None removes one."""
        ports = self.allocator.set_claims(claims)
        return self._reallocate(ports) | self._forwarding(port.switch for port in ports)

    def set_unstarted(self, key: str, ports: frozenset[PortId]) -> set[str]:
        """Says on which ports no pod of a claim has started, so that deny rules need not wait.

        Otherwise a job that cannot start would keep its leaves open, and so hold up every other.
        """
        changed = self.allocator.set_unstarted(key, ports)
        claim = self.allocator.claims.get(key)
        leaves = self._forwarding(claim.leaves if claim and changed and ports else ())
        contested = set(filter(self.allocator.is_contested, changed))
        if claim and changed:  # Ports that only a waiting job has may change VRF.
            contested |= claim.ports & self.allocator.misplaced
        dirty = self._reallocate(contested) if contested else set()
        return dirty | {leaf for leaf in leaves if not self.views[leaf].isolation.enforced}

    def set_record(self, key: str, record: Record | None) -> set[str]:
        """Says which ports an intent's status lists. Call it after a gain, before a loss."""
        references = self.allocator.references
        is_same = references.records.get(key) == record
        return set() if is_same else self._reallocate(references.record(key, record))

    def mark_released(self, key: str, claim: Claim) -> None:
        """Says that a claim's pods may be running: this or an earlier writer found it Ready."""
        self.allocator.mark_released(key, claim)

    def reserve(self, ports: set[PortId]) -> set[str]:
        """Keeps new jobs off these ports, in place of those that were reserved before."""
        freed = self.allocator.reserved - ports
        self.allocator.reserve(ports)
        return self._reallocate(set()) | self._forwarding(port.switch for port in freed)

    def recall(self, switch: str, saved: SavedState) -> None:
        """Takes what a switch's ledger says, which stands until the switch has been read."""
        self.open_leaves.recall(self.context(switch), saved)

    def observe(self, switch: str, observed: Observed | Unknown) -> set[str]:
        """Takes a read of a switch, or the failure of one."""
        if isinstance(observed, Unknown):
            return self._observe_failure(switch, observed)
        view, allocator = self.views[switch], self.allocator
        was_read, before = view.was_read, view.isolation.references
        had_unknown, was_unseen = bool(allocator.unknown), allocator.numbering.is_unseen(switch)
        macsec_keys = view.config.get("MACSEC_PROFILE")
        view.observe(observed)
        ports, dirty = self._absorb(switch), {switch}
        self._check_batch(switch)
        self.open_leaves.update(context := self.context(switch))
        if was_read and view.isolation.references - before:
            self.open_leaves.invalidate()  # Someone else added it, so it may reach any job's ports.
        if macsec_keys != view.config.get("MACSEC_PROFILE"):
            dirty |= self.rollout_state.interrupting  # The far ends wait for its key.
        if not was_read or was_unseen != allocator.numbering.is_unseen(switch):
            ports.update(self.topology.host_ports(switch))
        if not was_read:
            dirty |= self._forwarding(allocator.leaves_awaiting(switch))
        if had_unknown and not allocator.unknown:
            ports.update(allocator.assigned.owner_of)
        if self._to_drain and context.is_drained_by_routing:
            dirty |= self._to_drain  # A drain may have been waiting for this partner.
        return self._reallocate(ports) | dirty

    def observe_partner(self, switch: str, observed: Observed | None) -> set[str]:
        """Takes a read of a switch that another shard writes, or None if that failed."""
        view = SwitchView(switch, self._first_token)
        if observed:
            view.observe(observed)
        has_changed = self.rollout_state.set_partner_paths(switch, available_paths(view))
        return self._waiting_for({switch}, self.topology) if has_changed else set()

    def observe_health(self, switch: str, found: Health) -> None:
        if view := self.views.get(switch):  # It may have left the fabric during the read.
            view.observe_health(found)
            self.backlog.outdate(switch)

    def begin(self, switch: str, stage: str = "") -> Change | None:
        """Returns the next Set, and takes it to be in flight until the switch is next observed.

        Given a `stage`, it begins a Set of no other.
        """
        context = self.context(switch)
        change = self._next(context) if self.topology.is_writable(switch) else None
        if change and stage not in ("", change.stage):
            return None
        if change:
            change = replace(change, why=causes.cause(context, change, self.goal))
            if change.stage in stages.STAGED:
                self.rollout_state.record_set(change)
            context.view.begin(change)
            # Its rules refer only to their owners' granted ports, so no other switch is affected.
            self._reallocate(self._absorb(switch))
        return change

    def retry(self, switch: str) -> None:
        """Lets failed stages be tried again, and forgets those that are no longer needed."""
        self.views[switch].retry(lambda: steps.pending_stages(self.context(switch)))

    # Queries. None of them changes anything.

    def prepare(self, topology: Topology, goal: Goal = Goal()) -> dict[str, Compiled]:
        """Does the slow part of `update_topology` ahead of it. Another thread may run this."""
        affected = self.configs.affected(topology, Changes(self.topology, topology), goal)
        views = ((name, self.views.get(name)) for name in affected)
        return {name: compiled(topology, name, view, goal) for name, view in views if view}

    def next_change(self, switch: str) -> Change | None:
        """Returns the next Set, whether or not the Fabric lets anything be written."""
        return self._next(self.context(switch))

    def claim_status(self, key: str) -> Condition:
        """Returns whether a claim's pods may start and, if not, why."""
        return readiness.of_claim(key, self.allocator, self.context, self.open_leaves)

    def relying_on_partners(self) -> set[str]:
        """Returns the switches that are to be interrupted or drained."""
        behind = self.configs.behind
        disruptive = (n for n in behind if any(f.disruptive for f in self.configs[n].features))
        return self._to_drain.union(disruptive)

    def switch_status(self, switch: str) -> Condition:
        return health.of_switch(self.context(switch))

    def context(self, switch: str) -> SwitchContext:
        return SwitchContext(
            self.topology,
            self.allocator,
            self.rollout_state,
            switch,
            self.views[switch],
            self.configs[switch],
            self.operator,
            is_unmanaging=switch in self.goal.to_unmanage,
            opening=self.goal.opening,
        )

    def _update_views(self) -> None:
        switches = self.topology.forwarding_switches
        if switches == [*self.views]:
            return
        known = self.views.copy()
        self.views.clear()  # The allocator shares it.
        self.views |= {n: known.get(n) or SwitchView(n, self._first_token) for n in switches}
        self.rollout_state.keep_switches(self.views)
        for name in known.keys() - self.views.keys():
            self._to_drain.discard(name)
            self.backlog.outdate(name)

    def _start_allocator(self, last: PortAllocator | None) -> None:
        """Makes an allocator with no claims, and shows it every switch."""
        topology, mismatches = self.topology, self.configs.mismatches
        self.open_leaves = OpenLeaves(topology, self.open_leaves)
        self.allocator = PortAllocator(
            topology,
            self.views,
            mismatches,
            self.goal.spared,
            self.operator,
            self._may_interrupt_jobs,
        )
        if last:
            self.allocator.take_over(last)
        for name in self.views:
            self._follow_edit(name)

    def _may_interrupt_jobs(self) -> bool:
        """Whether running jobs' ports may change VRF, by a command's flag or the Fabric's hash."""
        approval = Approval.from_revocation(self.topology.fabric.spec.revocation)
        is_approved = approval.accepts(Risk.REVOCATION, self.topology.move_hash)
        return is_approved or self.rollout_state.approval.accepts(Risk.INTERRUPT_JOBS)

    def _follow_edit(self, switch: str) -> set[PortId]:
        """Brings one switch up to date with the topology. Returns the ports to reallocate."""
        ports = self._absorb(switch)
        self.open_leaves.update(context := self.context(switch))
        self._to_drain.discard(switch)
        if context.in_maintenance and context.is_drained_by_routing:
            self._to_drain.add(switch)
        return ports

    def _waiting_for(self, edited: set[str], topology: Topology) -> set[str]:
        """Returns the switches whose change or drain may depend on one of the edited switches."""
        waiting, near = self.configs.behind | self._to_drain, set[str]()
        whole = topology.whole
        for name in edited & whole.switches.keys() if waiting else ():
            near.update(whole.redundancy.partners(name), whole.ports_on[name].neighbours)
        for name in near & waiting:
            self.backlog.outdate(name)
        return near & waiting

    def _observe_failure(self, switch: str, unknown: Unknown) -> set[str]:
        view = self.views[switch]
        view.observe_failure(unknown)
        self.backlog.outdate(switch)
        self._check_batch(switch)
        self.recall(switch, unknown.saved or SavedState())
        if view.addresses.is_recalled or not unknown.saved:
            return set()
        view.addresses.recall(unknown.saved.prefixes)
        view.vrfs.recall(unknown.saved.vrfs)
        return self._reallocate(self._absorb(switch).union(self.topology.host_ports(switch)))

    def _absorb(self, switch: str) -> set[PortId]:
        """Brings the other parts up to date with a view. Returns the ports to reallocate."""
        view = self.views[switch]
        view.follow(self.topology)
        ports = self.configs.update(switch, view) | self.allocator.observe(switch)
        self.allocator.references.vrfs.set_unfinished(switch, self.configs[switch].unfinished_vrfs)
        ports |= ports_that_may_now_move(self.allocator)
        self.rollout_state.expire_approval(switch, self.configs[switch].features)
        self.backlog.outdate(switch)
        return ports

    def _check_batch(self, switch: str) -> None:
        view, rollout_state = self.views[switch], self.rollout_state
        if switch not in rollout_state.batch:
            return
        watched = (stages.FENCE, stages.RESTORE, *stages.STAGED)
        failed = (f"the {s} Set failed: {view.failures[s]}" for s in watched if s in view.paused)
        if trouble := view.read_error or next(failed, ""):
            rollout_state.record_failure(switch, trouble)

    def _next(self, context: SwitchContext) -> Change | None:
        view = context.view
        is_busy = not view.was_read or view.read_error or view.flight
        if is_busy or self.goal.skips(context.switch) or health.why_not_ours(context):
            return None
        return next((c for c in steps.changes(context) if c.stage not in view.paused), None)

    def _reallocate(self, ports: set[PortId]) -> set[str]:
        return self._forwarding(self.allocator.refresh(ports))

    def _forwarding(self, switches: Iterable[str]) -> set[str]:
        return {switch for switch in switches if switch in self.views}
