"""The Planner: pure, incremental, and the same for `plan`, `apply`, the operator and the tests.

Nothing here stores a plan. Each answer follows from the claims and the last reads, so recovery
is to supply those again. Mutators return the targets whose next change may now differ, and
their cost follows the owners concerned, not the size of the fabric.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from railwright.compiler import markers
from railwright.configdb.config import Originals
from railwright.isolation.acl.deny_rules import drops
from railwright.isolation.acl.rules import Rule
from railwright.planner import causes, stages, steps
from railwright.planner.approval import Approval
from railwright.planner.context import SwitchContext
from railwright.planner.model import Change, Condition, Memory, Observed, Ready, Record, Unknown
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.ports.references import PortReferences
from railwright.planner.rollout.state import RolloutState
from railwright.planner.static.compiled import Compiled, Goal, compiled
from railwright.planner.status import health, readiness, tuned
from railwright.planner.switches import drift
from railwright.planner.switches.open_leaves import OpenLeaves
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER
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
        """`first_token` must be above any that an earlier writer may have offered.

        An `operator` grants a port only once it is told of a durable record of it. In return an
        unread switch delays only the recorded ports, where otherwise it delays every grant.
        """
        self.operator = operator
        self.rollout_state = RolloutState(Approval.from_flags(disruption=allow_disruption))
        self.goal = goal
        self.views: dict[str, SwitchView] = {}
        self._first_token = first_token
        self._unstarted: dict[str, frozenset[PortId]] = {}
        self._have_enforced: set[str] = set()
        """Of the leaves that were never read, by their ledgers."""
        self.open_leaves = OpenLeaves(topology)
        self._index(topology, {}, {}, {}, {})

    def _index(
        self,
        topology: Topology,
        claims: Mapping[str, Claim],
        records: Mapping[str, Record],
        prepared: Mapping[str, Compiled],
        released: Mapping[str, tuple[str, frozenset[PortId]]],
    ) -> None:
        self.topology = topology
        self.views = {
            name: self.views.get(name) or SwitchView(self._first_token)
            for name in topology.forwarding_switches
        }
        self.references = PortReferences(topology, has_records=self.operator)
        self.allocator = PortAllocator(
            topology, self.views, self.references, needs_records=self.operator
        )
        self.allocator.reserved, self.allocator.spared = (
            self.rollout_state.reserved,
            self.goal.spared,
        )
        self.allocator.unstarted = self._unstarted
        self.rollout_state.keep_switches(self.views)
        self.open_leaves = OpenLeaves(topology, self.open_leaves.version + 1)
        self.behind: set[str] = set()
        """The switches with a change to their base that a Set can make."""
        self._to_drain = {
            name
            for name, switch in topology.switches.items()
            if switch.spec.state == "Maintenance"
            and (switch.spec.role != "Leaf" or name in topology.redundancy.gateways)
        }
        self._compiled = dict(prepared)
        for static in prepared.values():
            self.allocator.mismatches |= static.mismatches
        self.allocator.blind_to = set() if self.operator else set(self.views)
        for key, record in records.items():
            self.references.record(key, record)
        for name, switch in topology.switches.items():
            if switch.spec.state == "Fenced":
                self.references.set_known(name)
        for name in self.views:
            self._absorb(name, set())
            self._judge_leaf(name)
        self.allocator.released = {
            key: was
            for key, was in released.items()
            if key in claims and claims[key].owner == was[0]
        }
        self._refresh(set[PortId]().union(*map(self.allocator.set_claim, claims, claims.values())))

    def prepare(self, topology: Topology, goal: Goal = Goal()) -> dict[str, Compiled]:
        """The slow part of `update_topology`. It changes nothing, so another thread may run it."""
        views = ((name, self.views.get(name)) for name in topology.forwarding_switches)
        return {name: compiled(topology, name, view, goal) for name, view in views if view}

    def update_topology(
        self,
        topology: Topology,
        claims: Mapping[str, Claim],
        prepared: Mapping[str, Compiled] | None = None,
        goal: Goal = Goal(),
    ) -> set[str]:
        """Takes a changed fabric, with all its claims, and keeps what is known of the switches."""
        self.goal, released = goal, self.allocator.released
        was, now = (t.fabric.spec.rollout.interrupt_jobs for t in (self.topology, topology))
        if was != now:
            self.rollout_state.withdraw_plan()  # It was part of what was approved.
        if self.topology.is_open and not topology.is_open:
            for view in self.views.values():
                view.is_outdated = True  # `isolation open` wrote behind our back.
        renamed = topology.as_renamed
        records = {k: Record(r.owner, renamed(r.ports)) for k, r in self.references.records.items()}
        released = {key: (owner, renamed(ports)) for key, (owner, ports) in released.items()}
        self._index(topology, claims, records, prepared or {}, released)
        return set(topology.forwarding_switches)

    def claim(self, key: str, claim: Claim | None) -> set[str]:
        return self.claim_all({key: claim})

    def claim_all(self, claims: Mapping[str, Claim | None]) -> set[str]:
        ports: set[PortId] = set()
        for key, claim in claims.items():
            if self.allocator.claims.get(key) != claim:
                ports |= self.allocator.set_claim(key, claim)
                if not claim or self.allocator.released.get(key) != (claim.owner, claim.ports):
                    self.allocator.released.pop(key, None)
        return self._refresh(ports) | self._targets(port.switch for port in ports)

    def set_unstarted(self, key: str, ports: frozenset[PortId]) -> set[str]:
        """Or a job that cannot start would keep its leaves open, and so hold every other."""
        changed = self._unstarted.pop(key, frozenset()) ^ ports
        if ports:
            self._unstarted[key] = ports
        claim = self.allocator.claims.get(key)
        leaves = self._targets(claim.leaves if claim and changed and ports else ())
        owners, claimants = self.references.owners, self.allocator.claimants
        contested = {port for port in changed if len(owners(port)) > 1 or len(claimants[port]) > 1}
        dirty = self._refresh(contested) if contested else set()
        return dirty | {leaf for leaf in leaves if not self.views[leaf].enforced}

    def record(self, key: str, record: Record | None) -> set[str]:
        """Says what an intent's status holds: after it grew, but before it shrinks."""
        if self.references.records.get(key) == record:
            return set()
        return self._refresh(self.references.record(key, record))

    def observe(self, switch: str, observed: Observed | Unknown) -> set[str]:
        view = self.views[switch]
        if isinstance(observed, Unknown):
            view.read_error = observed.error
            self._mind_the_batch(switch)
            self.recall(switch, observed.memory or Memory())
            if view.addresses.is_recalled or not observed.memory:
                return set()
            view.addresses.recall(observed.memory.prefixes)
            ports = self._absorb(switch, view.possible)
            return self._refresh(ports.union(self.topology.host_ports(switch)))
        before, was_blind, was_read = view.possible, bool(self.allocator.blind_to), view.was_read
        was_unseen = self.allocator.numbering.is_unseen(switch)
        keys = view.config.get("MACSEC_PROFILE")
        view.observe(observed)
        ports = self._absorb(switch, before)
        self._mind_the_batch(switch)
        self._judge_leaf(switch)
        if was_read and any(rule.forwards for _, rule in view.possible - before):
            self.open_leaves.version += 1  # Not ours, so it may lead to any job's ports.
        dirty = {switch}
        if keys != view.config.get("MACSEC_PROFILE"):
            dirty.update(self.rollout_state.interrupting)  # Far ends wait for its key.
        if not was_read or was_unseen != self.allocator.numbering.is_unseen(switch):
            ports.update(self.topology.host_ports(switch))
        if not was_read:
            # Their rules to a former prefix may have been waiting for this read.
            owners = {claim.owner for claim in self.allocator.jobs_on(switch).values()}
            dirty |= self._leaves_of(filter(self.references.tenant_rules.__getitem__, owners))
        if was_blind and not self.allocator.blind_to:
            ports.update(self.allocator.assigned.owner_of)
        # A drain may have been waiting for this partner.
        is_partner = self._to_drain and self.context(switch).is_drained_by_routing
        return self._refresh(ports) | dirty | (self._to_drain if is_partner else set())

    def recall(self, switch: str, memory: Memory) -> None:
        """What its ledger says of its drops, which stands until the switch has been read."""
        if memory.enforced and not memory.was_open:
            self._have_enforced.add(switch)
        self._judge_leaf(switch)

    def _judge_leaf(self, switch: str) -> None:
        has_enforced = switch in self._have_enforced
        self.open_leaves.update(self.context(switch), has_enforced=has_enforced)

    def _mind_the_batch(self, switch: str) -> None:
        view, rollout_state = self.views[switch], self.rollout_state
        if switch not in rollout_state.batch:
            return
        watched = (stages.FENCE, stages.RESTORE, *stages.STAGED)
        failed = (f"the {s} Set failed: {view.failures[s]}" for s in watched if s in view.paused)
        if trouble := view.read_error or next(failed, ""):
            rollout_state.record_failure(switch, trouble)

    def reserve(self, ports: set[PortId]) -> set[str]:
        """Keeps new jobs off these ports, in place of those reserved before."""
        self.rollout_state.reserve(ports)
        self.allocator.reserved = ports
        return self._refresh(set())

    def peek(self, switch: str) -> Change | None:
        """The next Set for a switch, whether or not the Fabric lets anything be written."""
        return self._next(self.context(switch))

    def _next(self, context: SwitchContext) -> Change | None:
        view = context.view
        is_busy = not view.was_read or view.read_error or view.flight
        if is_busy or self.goal.passes_over(context.switch) or health.hands_off(context):
            return None
        return next((c for c in steps.changes(context) if c.stage not in view.paused), None)

    def begin(self, switch: str) -> Change | None:
        """The next Set, recorded as in flight until the switch is next observed."""
        context = self.context(switch)
        change = self._next(context) if self.topology.is_writable(switch) else None
        if change:
            change = replace(change, why=causes.cause(context, change, self.goal))
            if change.stage in stages.STAGED:
                self.rollout_state.record_set(change)
            view = self.views[switch]
            before = view.possible
            view.begin(change)
            # These rules mention only their owners' granted ports, so no other target changes.
            self._refresh(self._absorb(switch, before))
        return change

    def retry(self, switch: str) -> None:
        """Lets failed stages be tried again, and forgets those that are no longer needed."""
        view = self.views[switch]
        view.paused.clear()
        if view.token is not None and not view.flight:
            pending = steps.pending_stages(self.context(switch))
            view.failures = {stage: e for stage, e in view.failures.items() if stage in pending}

    def status(self, key: str) -> Condition:
        """Whether a claim's pods may be released, and if not, why."""
        claim = self.allocator.claims[key]
        condition = readiness.of_claim(
            key,
            self.allocator,
            self.context,
            self.open_leaves,
            released=key in self.allocator.released,
        )
        if isinstance(condition, Ready):
            self.assume_released(key, claim)
        return condition

    def ports_to_start_on(self, key: str) -> frozenset[PortId]:
        """Of a claim that is not Ready as a whole, the ports whose pods need wait no longer."""
        return readiness.startable(key, self.allocator, self.context)

    def exposure(self, key: str, ports: Collection[PortId]) -> Condition | None:
        """Why a claim's code may not start on these of its ports now, whatever was found before."""
        return readiness.exposure(key, ports, self.allocator, self.open_leaves)

    def assume_released(self, key: str, claim: Claim) -> None:
        """Says that this claim was found Ready, here or by an earlier writer, and so is running."""
        self.allocator.released[key] = (claim.owner, claim.ports)

    def tuning_status(self, key: str) -> Condition:
        return tuned.of_tuning(key, self.allocator, self.context)

    def switch_status(self, switch: str) -> Condition:
        return health.of_switch(self.context(switch))

    def cabling_status(self, switch: str) -> Condition | None:
        """Apart from `switch_status`, so that no host's word can stall a switch."""
        view = self.views[switch]
        return self.allocator.lldp_neighbours.condition(switch) if view.was_read else None

    def mode_of(self, key: str) -> str:
        return tuned.mode_of(key, self.allocator, self.context)

    def to_keep(self, switch: str) -> tuple[Originals, Memory]:
        """What must be durable after each read, and before the Set in flight is sent."""
        context = self.context(switch)
        is_converged = context.view.memory.joined or health.is_serving(health.of_switch(context))
        originals, memory = drift.to_keep(context, is_converged=is_converged)
        was_open = bool(memory.enforced) and self.open_leaves.is_open(switch)
        return originals, replace(memory, was_open=was_open)

    def to_record(self, key: str) -> Record | None:
        """What an intent's status should hold: its ports, and those not yet seen revoked."""
        claim, record = self.allocator.claims.get(key), self.references.records.get(key)
        if claim and record and record.owner == NO_OWNER != claim.owner:
            # Its pods left no rule behind, so they pass to their new Tenant once they are alone.
            kept = record.ports & claim.ports
            if NO_OWNER in map(self.allocator.assigned.owner_of.get, kept):
                return Record(NO_OWNER, kept)
            record = Record(claim.owner, frozenset())
        if not (source := record or claim):
            return None
        owner = source.owner
        claimed = claim.ports if claim and claim.owner == owner else frozenset()
        ours = {port for port in claimed if self.allocator.assigned.owner_of.get(port) == owner}
        ports = set(filter(self.allocator.is_usable, ours if self.topology.writable else ()))
        for port in record.ports if record else ():
            heirs = self.references.recorded[port] & self.allocator.claimants[port] - {key}
            inherited = any(self.references.records[heir].owner == owner for heir in heirs)
            if port in ours or (owner in self.references.writers(port) and not inherited):
                ports.add(port)
        return Record(owner, frozenset(ports)) if ports else None

    def stranded(self, switches: Iterable[str]) -> set[PortId]:
        """Ports that stay with their last owner because revoking them does not fit the budget."""
        owners = {
            owner
            for switch in switches
            if self.views[switch].was_read
            for owner in health.stuck_owners(self.context(switch))
        }
        records = (r for r in self.references.records.values() if r.owner in owners)
        assigned = self.allocator.assigned.owner_of
        return {port for r in records for port in r.ports if assigned.get(port) != r.owner}

    def context(self, switch: str) -> SwitchContext:
        name = switch
        return SwitchContext(
            self.topology,
            self.allocator,
            self.rollout_state,
            switch,
            self.views[name],
            self._compiled[name],
            self.operator,
            is_unmanaging=name in self.goal.to_unmanage,
            opening=self.goal.opening,
        )

    def _absorb(self, switch: str, before: set[tuple[str, Rule]]) -> set[PortId]:
        """Brings the indexes up to date with a view. Returns the ports to refresh."""
        view, references = self.views[switch], self.references
        ports = references.count(switch, (rule for _, rule in view.possible - before), 1)
        ports |= references.count(switch, (rule for _, rule in before - view.possible), -1)
        had = view.addresses.staying
        view.locate_addresses(self.topology, switch)
        ports |= references.place(switch, view.addresses)
        ports.update(PortId(switch, trace.port) for trace in had ^ view.addresses.staying)
        if view.addresses.is_recalled:
            self.allocator.numbering.unrecalled.discard(switch)
        if view.is_known:
            self.allocator.blind_to.discard(switch)
            ports |= references.set_known(switch)
        last = self._compiled.get(switch)
        now = self._compiled[switch] = compiled(self.topology, switch, view, self.goal, last)
        is_open = self.topology.is_open or view.has(markers.OPEN)
        is_enforcing = self.topology.mode_of(switch) == "Enforce" and not is_open
        wanted = drops(self.topology, switch, is_counting=view.has(markers.COUNTING))
        view.enforced &= wanted if is_enforcing else set()
        ports |= self.allocator.lldp_neighbours.hear(switch, view)
        self.rollout_state.expire_approval(switch, now.features)
        self.behind.discard(switch)
        if any(feature.is_possible for feature in now.features):
            self.behind.add(switch)
        if now is not last:
            for port in last.mismatches if last else ():
                del self.allocator.mismatches[port]
            self.allocator.mismatches |= now.mismatches
            ports |= now.mismatches.keys() ^ (last.mismatches.keys() if last else set())
        return ports

    def _refresh(self, ports: set[PortId]) -> set[str]:
        return self._targets(self.allocator.refresh(ports))

    def _leaves_of(self, owners: Iterable[str]) -> set[str]:
        return self._targets(leaf for owner in owners for leaf in self.allocator.leaves(owner))

    def _targets(self, switches: Iterable[str]) -> set[str]:
        return {switch for switch in switches if switch in self.views}
