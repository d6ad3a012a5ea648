"""The Planner: pure, incremental, and the same for `plan`, `apply`, the operator and the tests.

Nothing here stores a plan. Each answer follows from the claims and the last reads, so recovery
is to supply those again. Mutators return the targets whose next change may now differ, and
their cost follows the owners concerned, not the size of the fabric.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from railwright.compiler import markers
from railwright.compiler.drops import drops
from railwright.configdb.config import Ledger
from railwright.fabric.claims import Claim
from railwright.fabric.owners import NO_OWNER
from railwright.fabric.topology import PortId, Target, Topology
from railwright.plan import causes, drift, health, readiness, stages, steps, tuned
from railwright.plan.compiled import Compiled, Goal, compiled
from railwright.plan.grants import Grants
from railwright.plan.mentions import Mentions
from railwright.plan.model import Change, Memory, Observed, Ready, Record, Unknown, Verdict
from railwright.plan.open_leaves import OpenLeaves
from railwright.plan.outlook import Outlook
from railwright.plan.rules import Rule
from railwright.plan.staging import Staging
from railwright.plan.view import SwitchView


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
        self.staging = Staging(approves_all=allow_disruption, interrupts_jobs=allow_disruption)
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
            for name, _ in topology.targets
        }
        self.mentions = Mentions(topology, has_records=self.operator)
        self.grants = Grants(topology, self.views, self.mentions, needs_records=self.operator)
        self.grants.reserved, self.grants.spared = self.staging.reserved, self.goal.spared
        self.grants.unstarted = self._unstarted
        self.staging.batch = {n: may for n, may in self.staging.batch.items() if n in self.views}
        self.open_leaves = OpenLeaves(topology, self.open_leaves.version + 1)
        self.behind: set[str] = set()
        """The switches with a change to their base that a Set can make."""
        self._to_drain = {
            Target(name)
            for name, switch in topology.switches.items()
            if switch.spec.state == "Maintenance"
            and (switch.spec.role != "Leaf" or name in topology.redundancy.gateways)
        }
        self._compiled = dict(prepared)
        for base in prepared.values():
            self.grants.misfits |= base.misfits
        self.grants.blind_to = set() if self.operator else set(self.views)
        for key, record in records.items():
            self.mentions.record(key, record)
        for name, switch in topology.switches.items():
            if switch.spec.state == "Fenced":
                self.mentions.set_known(name)
        for name in self.views:
            self._absorb(name, set())
            self._judge_leaf(name)
        self.grants.released = {
            key: was
            for key, was in released.items()
            if key in claims and claims[key].owner == was[0]
        }
        self._refresh(set[PortId]().union(*map(self.grants.set_claim, claims, claims.values())))

    def prepare(self, topology: Topology, goal: Goal = Goal()) -> dict[str, Compiled]:
        """The slow part of `rewire`. It changes nothing, so another thread may run it."""
        views = ((name, self.views.get(name)) for name, _ in topology.targets)
        return {name: compiled(topology, name, view, goal) for name, view in views if view}

    def rewire(
        self,
        topology: Topology,
        claims: Mapping[str, Claim],
        prepared: Mapping[str, Compiled] | None = None,
        goal: Goal = Goal(),
    ) -> set[Target]:
        """Takes a changed fabric, with all its claims, and keeps what is known of the switches."""
        self.goal, released = goal, self.grants.released
        was, now = (t.fabric.spec.rollout.interrupt_jobs for t in (self.topology, topology))
        if was != now:
            self.staging.approved.clear()  # It was part of what was approved.
        if self.topology.is_open and not topology.is_open:
            for view in self.views.values():
                view.is_outdated = True  # `isolation open` wrote behind our back.
        renamed = topology.as_renamed
        records = {k: Record(r.owner, renamed(r.ports)) for k, r in self.mentions.records.items()}
        released = {key: (owner, renamed(ports)) for key, (owner, ports) in released.items()}
        self._index(topology, claims, records, prepared or {}, released)
        return set(topology.targets)

    def claim(self, key: str, claim: Claim | None) -> set[Target]:
        return self.claim_all({key: claim})

    def claim_all(self, claims: Mapping[str, Claim | None]) -> set[Target]:
        ports: set[PortId] = set()
        for key, claim in claims.items():
            if self.grants.claims.get(key) != claim:
                ports |= self.grants.set_claim(key, claim)
                if not claim or self.grants.released.get(key) != (claim.owner, claim.ports):
                    self.grants.released.pop(key, None)
        return self._refresh(ports) | self._targets(port.switch for port in ports)

    def set_unstarted(self, key: str, ports: frozenset[PortId]) -> set[Target]:
        """Or a job that cannot start would keep its leaves open, and so hold every other."""
        changed = self._unstarted.pop(key, frozenset()) ^ ports
        if ports:
            self._unstarted[key] = ports
        claim = self.grants.claims.get(key)
        leaves = self._targets(claim.leaves if claim and changed and ports else ())
        owners, claimants = self.mentions.owners, self.grants.claimants
        contested = {port for port in changed if len(owners(port)) > 1 or len(claimants[port]) > 1}
        dirty = self._refresh(contested) if contested else set()
        return dirty | {leaf for leaf in leaves if not self.views[leaf.switch].enforced}

    def record(self, key: str, record: Record | None) -> set[Target]:
        """Says what an intent's status holds: after it grew, but before it shrinks."""
        if self.mentions.records.get(key) == record:
            return set()
        return self._refresh(self.mentions.record(key, record))

    def observe(self, target: Target, observed: Observed | Unknown) -> set[Target]:
        view = self.views[target.switch]
        if isinstance(observed, Unknown):
            view.read_error = observed.error
            self._mind_the_batch(target.switch)
            self.recall(target, observed.memory or Memory())
            if view.addresses.is_recalled or not observed.memory:
                return set()
            view.addresses.recall(observed.memory.prefixes)
            ports = self._absorb(target.switch, view.possible)
            return self._refresh(ports.union(self.topology.host_ports(target.switch)))
        before, was_blind, was_read = view.possible, bool(self.grants.blind_to), view.was_read
        was_unseen = self.grants.numbering.is_unseen(target.switch)
        keys = view.config.get("MACSEC_PROFILE")
        view.observe(observed)
        ports = self._absorb(target.switch, before)
        self._mind_the_batch(target.switch)
        self._judge_leaf(target.switch)
        if was_read and any(rule.forwards for _, rule in view.possible - before):
            self.open_leaves.version += 1  # Not ours, so it may lead to any job's ports.
        dirty = {target}
        if keys != view.config.get("MACSEC_PROFILE"):
            dirty.update(map(Target, self.staging.interrupting))  # Far ends wait for its key.
        if not was_read or was_unseen != self.grants.numbering.is_unseen(target.switch):
            ports.update(self.topology.host_ports(target.switch))
        if not was_read:
            # Their rules to a former prefix may have been waiting for this read.
            owners = {claim.owner for claim in self.grants.jobs_on(target.switch).values()}
            dirty |= self._leaves_of(filter(self.mentions.tenant_rules.__getitem__, owners))
        if was_blind and not self.grants.blind_to:
            ports.update(self.grants.assigned.owner_of)
        # A drain may have been waiting for this partner.
        is_partner = self._to_drain and self.outlook(target).is_drained_by_routing
        return self._refresh(ports) | dirty | (self._to_drain if is_partner else set())

    def recall(self, target: Target, memory: Memory) -> None:
        """What its ledger says of its drops, which stands until the switch has been read."""
        if memory.enforced and not memory.was_open:
            self._have_enforced.add(target.switch)
        self._judge_leaf(target.switch)

    def _judge_leaf(self, switch: str) -> None:
        has_enforced = switch in self._have_enforced
        self.open_leaves.update(self.outlook(Target(switch)), has_enforced=has_enforced)

    def _mind_the_batch(self, switch: str) -> None:
        view, staging = self.views[switch], self.staging
        if switch not in staging.batch:
            return
        watched = (stages.FENCE, stages.RESTORE, *stages.STAGED)
        failed = (f"the {s} Set failed: {view.failures[s]}" for s in watched if s in view.paused)
        if trouble := view.read_error or next(failed, ""):
            if switch in staging.touched:
                staging.pause(f"{switch}: {trouble}")
            else:
                del staging.batch[switch]  # That was not the rollout's doing.

    def reserve(self, ports: set[PortId]) -> set[Target]:
        """Keeps new jobs off these ports, in place of those reserved before."""
        self.grants.reserved = self.staging.reserved = ports
        return self._refresh(set())

    def peek(self, target: Target) -> Change | None:
        """The next Set for a switch, whether or not the Fabric lets anything be written."""
        return self._next(self.outlook(target))

    def _next(self, outlook: Outlook) -> Change | None:
        view = outlook.view
        is_busy = not view.was_read or view.read_error or view.flight
        if is_busy or self.goal.passes_over(outlook.target.switch) or health.hands_off(outlook):
            return None
        return next((c for c in steps.changes(outlook) if c.stage not in view.paused), None)

    def begin(self, target: Target) -> Change | None:
        """The next Set, recorded as in flight until the switch is next observed."""
        outlook = self.outlook(target)
        change = self._next(outlook) if self.topology.is_writable(target.switch) else None
        if change:
            change = replace(change, why=causes.cause(outlook, change, self.goal))
            if change.stage in stages.STAGED:
                self.staging.note(change)
            view = self.views[target.switch]
            before = view.possible
            view.begin(change)
            # These rules mention only their owners' granted ports, so no other target changes.
            self._refresh(self._absorb(target.switch, before))
        return change

    def retry(self, target: Target) -> None:
        """Lets failed stages be tried again, and forgets those that are no longer needed."""
        view = self.views[target.switch]
        view.paused.clear()
        if view.token is not None and not view.flight:
            pending = steps.pending_stages(self.outlook(target))
            view.failures = {stage: e for stage, e in view.failures.items() if stage in pending}

    def status(self, key: str) -> Verdict:
        """Whether a claim's pods may be released, and if not, why."""
        claim = self.grants.claims[key]
        verdict = readiness.of_claim(
            key, self.grants, self.outlook, self.open_leaves, released=key in self.grants.released
        )
        if isinstance(verdict, Ready):
            self.assume_released(key, claim)
        return verdict

    def ports_to_start_on(self, key: str) -> frozenset[PortId]:
        """Of a claim that is not Ready as a whole, the ports whose pods need wait no longer."""
        return readiness.startable(key, self.grants, self.outlook)

    def exposure(self, key: str, ports: Collection[PortId]) -> Verdict | None:
        """Why a claim's code may not start on these of its ports now, whatever was found before."""
        return readiness.exposure(key, ports, self.grants, self.open_leaves)

    def assume_released(self, key: str, claim: Claim) -> None:
        """Says that this claim was found Ready, here or by an earlier writer, and so is running."""
        self.grants.released[key] = (claim.owner, claim.ports)

    def tuning_status(self, key: str) -> Verdict:
        return tuned.of_tuning(key, self.grants, self.outlook)

    def switch_status(self, target: Target) -> Verdict:
        return health.of_switch(self.outlook(target))

    def cabling_status(self, target: Target) -> Verdict | None:
        """Apart from `switch_status`, so that no host's word can stall a switch."""
        view = self.views[target.switch]
        return self.grants.hearings.verdict(target.switch) if view.was_read else None

    def mode_of(self, key: str) -> str:
        return tuned.mode_of(key, self.grants, self.outlook)

    def to_keep(self, target: Target) -> tuple[Ledger, Memory]:
        """What must be durable after each read, and before the Set in flight is sent."""
        outlook = self.outlook(target)
        is_converged = outlook.view.memory.joined or health.is_serving(health.of_switch(outlook))
        ledger, memory = drift.to_keep(outlook, is_converged=is_converged)
        was_open = bool(memory.enforced) and self.open_leaves.is_open(target.switch)
        return ledger, replace(memory, was_open=was_open)

    def to_record(self, key: str) -> Record | None:
        """What an intent's status should hold: its ports, and those not yet seen revoked."""
        claim, record = self.grants.claims.get(key), self.mentions.records.get(key)
        if claim and record and record.owner == NO_OWNER != claim.owner:
            # Its pods left no rule behind, so they pass to their new Tenant once they are alone.
            kept = record.ports & claim.ports
            if NO_OWNER in map(self.grants.assigned.owner_of.get, kept):
                return Record(NO_OWNER, kept)
            record = Record(claim.owner, frozenset())
        if not (source := record or claim):
            return None
        owner = source.owner
        claimed = claim.ports if claim and claim.owner == owner else frozenset()
        ours = {port for port in claimed if self.grants.assigned.owner_of.get(port) == owner}
        ports = set(filter(self.grants.is_usable, ours if self.topology.writable else ()))
        for port in record.ports if record else ():
            heirs = self.mentions.recorded[port] & self.grants.claimants[port] - {key}
            inherited = any(self.mentions.records[heir].owner == owner for heir in heirs)
            if port in ours or (owner in self.mentions.writers(port) and not inherited):
                ports.add(port)
        return Record(owner, frozenset(ports)) if ports else None

    def stranded(self, targets: Iterable[Target]) -> set[PortId]:
        """Ports that stay with their last owner because revoking them does not fit the budget."""
        owners = {
            owner
            for target in targets
            if self.views[target.switch].was_read
            for owner in health.stuck_owners(self.outlook(target))
        }
        records = (r for r in self.mentions.records.values() if r.owner in owners)
        assigned = self.grants.assigned.owner_of
        return {port for r in records for port in r.ports if assigned.get(port) != r.owner}

    def outlook(self, target: Target) -> Outlook:
        name = target.switch
        return Outlook(
            self.topology,
            self.grants,
            self.staging,
            target,
            self.views[name],
            self._compiled[name],
            self.operator,
            handing_back=name in self.goal.hand_back,
            opening=self.goal.opening,
        )

    def _absorb(self, switch: str, before: set[tuple[str, Rule]]) -> set[PortId]:
        """Brings the indexes up to date with a view. Returns the ports to refresh."""
        view, mentions = self.views[switch], self.mentions
        ports = mentions.count(switch, (rule for _, rule in view.possible - before), 1)
        ports |= mentions.count(switch, (rule for _, rule in before - view.possible), -1)
        had = view.addresses.staying
        view.locate_addresses(self.topology, switch)
        ports |= mentions.place(switch, view.addresses)
        ports.update(PortId(switch, trace.port) for trace in had ^ view.addresses.staying)
        if view.addresses.is_recalled:
            self.grants.numbering.unrecalled.discard(switch)
        if view.is_known:
            self.grants.blind_to.discard(switch)
            ports |= mentions.set_known(switch)
        last = self._compiled.get(switch)
        now = self._compiled[switch] = compiled(self.topology, switch, view, self.goal, last)
        is_open = self.topology.is_open or view.has(markers.OPEN)
        is_enforcing = self.topology.mode_of(switch) == "Enforce" and not is_open
        wanted = drops(self.topology, switch, is_counting=view.has(markers.COUNTING))
        view.enforced &= wanted if is_enforcing else set()
        ports |= self.grants.hearings.hear(switch, view)
        self.staging.spend(switch, now.sections)
        self.behind.discard(switch)
        if any(section.is_possible for section in now.sections):
            self.behind.add(switch)
        if now is not last:
            for port in last.misfits if last else ():
                del self.grants.misfits[port]
            self.grants.misfits |= now.misfits
            ports |= now.misfits.keys() ^ (last.misfits.keys() if last else set())
        return ports

    def _refresh(self, ports: set[PortId]) -> set[Target]:
        return self._targets(self.grants.refresh(ports))

    def _leaves_of(self, owners: Iterable[str]) -> set[Target]:
        return self._targets(leaf for owner in owners for leaf in self.grants.leaves(owner))

    def _targets(self, switches: Iterable[str]) -> set[Target]:
        return {Target(switch) for switch in switches if switch in self.views}
