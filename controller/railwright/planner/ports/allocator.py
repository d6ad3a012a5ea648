"""Allocates host ports to owners. Its rule is revoke-before-grant.

A port takes three steps. It is *assigned* to one of the claims that want it. It is *admitted*
when its switch takes new jobs and the rules fit. It is *granted* once no rule, address or ARP/ND
entry that may be on any switch refers to it under another owner, and LLDP does not show it
miscabled. All this follows from the present state, so a restart recovers it.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.isolation.reach import Reach
from railwright.planner.model import Condition, Record, Refused, Waiting
from railwright.planner.ports.budget import Budget
from railwright.planner.ports.handovers import Handovers
from railwright.planner.ports.numbering import Numbering
from railwright.planner.ports.ownership import Ownership
from railwright.planner.ports.references import PortReferences, Tally
from railwright.planner.switches.lldp import LldpNeighbours
from railwright.planner.switches.view import SwitchView
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology


class PortAllocator:
    def __init__(
        self,
        topology: Topology,
        views: Mapping[str, SwitchView],
        mismatches: Mapping[PortId, str],
        spared: Set[str],
        needs_records: bool,
    ) -> None:
        self.topology, self.views, self.mismatches = topology, views, mismatches
        self.spared = spared
        """The owners that keep all their rules, because a revocation awaits approval."""
        self.references = PortReferences(topology, has_records=needs_records)
        self.numbering = Numbering(topology, views, self.references)
        self.budget = Budget(topology, views)
        self.lldp = LldpNeighbours(topology, views)
        self.handovers = Handovers()

        self.claims: dict[str, Claim] = {}
        self.claimants: Tally[PortId, str] = Tally()
        self.keys_on: Tally[str, str] = Tally()
        """The keys of the claims that have a port on each switch."""
        self.held: dict[str, Condition] = {}
        """The claims that are not admitted, and why."""
        self.unstarted: dict[str, frozenset[PortId]] = {}
        """By claim, the ports whose pods all wait at the start gate, and so cannot be cut off."""
        self.released: dict[str, Record] = {}
        """The owner and ports that each claim had when it was found Ready."""

        self.assigned = Ownership(topology, self.numbering.of)
        self._admitted = Ownership(topology, self.numbering.of)
        self.granted = Ownership(topology, self.numbering.of)
        self.reserved: Set[PortId] = set()
        """The ports that a rollout is about to interrupt."""
        self.unknown = set[str]() if needs_records else set(views)
        """The switches that may refer to any port, since neither a read nor a record tells."""
        self._needs_records = needs_records
        self._unusable: set[PortId] = set()
        """The assigned ports that cannot be used."""
        self._revived: set[PortId] = set()
        """The ports that are not granted, although a rule of their owner refers to them."""
        for name, switch in topology.switches.items():
            if switch.spec.state == "Fenced":
                self.references.set_known(name)

    def take_over(self, last: "PortAllocator") -> None:
        """Keeps what the allocator of the previous topology was told, and no read can show."""
        renamed = self.topology.as_renamed
        self.unstarted, self.reserved = last.unstarted, last.reserved
        self.released = {k: Record(o, renamed(ports)) for k, (o, ports) in last.released.items()}
        for key, (owner, ports) in last.references.records.items():
            self.references.record(key, Record(owner, renamed(ports)))

    def start(self, claims: Mapping[str, Claim]) -> set[PortId]:
        """Takes the first claims, and returns their ports. Released ones stay released."""
        owners = {key: claim.owner for key, claim in claims.items()}
        self.released = {k: was for k, was in self.released.items() if owners.get(k) == was.owner}
        return set[PortId]().union(*map(self._set_claim, claims, claims.values()))

    def set_claims(self, claims: Mapping[str, Claim | None]) -> set[PortId]:
        """Returns the ports to refresh. A claim whose ports change must be found Ready again."""
        ports: set[PortId] = set()
        for key, claim in claims.items():
            if self.claims.get(key) != claim:
                ports |= self._set_claim(key, claim)
                if not claim or self.released.get(key) != (claim.owner, claim.ports):
                    self.released.pop(key, None)
        return ports

    def _set_claim(self, key: str, claim: Claim | None) -> set[PortId]:
        old = self.claims.pop(key, None)
        self.held.pop(key, None)
        if claim:
            self.claims[key] = claim
        touched: set[PortId] = set()
        for entry, step in ((old, -1), (claim, 1)):
            for port in entry.ports if entry else ():
                self.claimants.add(port, key, step)
                self.keys_on.add(port.switch, key, step)
                touched.add(port)
        is_miscabled = not touched.isdisjoint(self.lldp.barred)
        return touched | self.lldp.unfiltered if is_miscabled else touched

    def set_unstarted(self, key: str, ports: frozenset[PortId]) -> frozenset[PortId]:
        """Returns the ports that have changed."""
        changed = self.unstarted.pop(key, frozenset()) ^ ports
        if ports:
            self.unstarted[key] = ports
        return changed

    def mark_released(self, key: str, claim: Claim) -> None:
        self.released[key] = Record(claim.owner, claim.ports)

    def reserve(self, ports: Set[PortId]) -> None:
        self.reserved = ports

    def observe(self, switch: str) -> set[PortId]:
        """Takes in what a switch's view now shows. Returns the ports to refresh."""
        view = self.views[switch]
        ports = self.references.update(switch, view.isolation.references, view.addresses)
        if view.addresses.is_recalled:
            self.numbering.unrecalled.discard(switch)
        if view.is_known:
            self.unknown.discard(switch)
            ports |= self.references.set_known(switch)
        return ports | self.lldp.update(switch)

    def is_contested(self, port: PortId) -> bool:
        return len(self.references.owners(port)) > 1 or len(self.claimants[port]) > 1

    def is_usable(self, port: PortId) -> bool:
        return port in self.topology.hosts and port not in self.mismatches

    def holds(self, owner: str, port: PortId) -> bool:
        """Whether the owner already has a rule from the port, and so was granted it once."""
        return self.references.sources.has(port, owner)

    def is_unstarted(self, key: str) -> bool:
        return key in self.unstarted and self.claims[key].ports <= self.unstarted[key]

    def _is_revived(self, owner: str, port: PortId) -> bool:
        """Whether the owner's rule may be an earlier job's, brought back by a leaf's reboot.

        Such a rule gives no right to a port that another owner's rules refer to, unless a running
        pod would otherwise be cut off.
        """
        owners = self.references.owners(port)
        if len(owners) < 2 or owner not in owners or self.granted.owner_of.get(port) == owner:
            return False
        own = (key for key in self.claimants[port] if self.claims[key].owner == owner)
        return all(port in self.unstarted.get(key, ()) for key in own)

    def is_withheld(self, owner: str, port: PortId) -> bool:
        """Whether a port is miscabled and new to the owner. LLDP never takes one from a job."""
        if port not in self.lldp.barred or self.holds(owner, port):
            return False
        if port in self.lldp.unfiltered:
            # A job may be running on it, unless two ports agree that the host is someone else's.
            ports = (port, *self.lldp.swapped_with(port))
            return not all(self._is_claimed_by(owner, p) for p in ports)
        running = filter(None, map(self.released.get, self._users(port)))
        return not any(theirs == owner and port in ports for theirs, ports in running)

    def _users(self, port: PortId) -> list[str]:
        return [key for key in self.claimants[port] if self.claims[key].standing != "Idle"]

    def _is_claimed_by(self, owner: str, port: PortId) -> bool:
        return any(self.claims[key].owner == owner for key in self._users(port))

    def blockers(self, owner: str, port: PortId) -> set[str]:
        return self.references.owners(port) - {owner}

    def is_recorded(self, owner: str, port: PortId) -> bool:
        return not self._needs_records or owner in self.references.recorders(port)

    def is_frozen(self, owner: str) -> bool:
        """Whether none of the owner's rules may be removed.

        That is so when the address of a port that it may be using is no longer known, since that
        port's rules then cannot be told from stale ones.
        """
        references = self.references
        return owner in self.spared or any(
            self.holds(owner, port)
            or (not references.is_known(port.switch) and owner in references.recorders(port))
            for port in self._unusable
            if self.assigned.owner_of[port] == owner
        )

    def refresh(self, ports: set[PortId]) -> set[str]:
        """Takes these ports through the three steps again. Returns the leaves that may have work.

        Those are the leaves of the ports' own jobs, or all of an owner's if its addresses changed.
        """
        whole = set(self.numbering.changed_owners())  # The owners whose every leaf may have work.
        ports = ports.union(*map(self.assigned.ports, whole))
        for port in ports:
            whole.update(self._assign(port))
            if self._needs_records:
                self._note_handover(port)
        for port in ports | self._admit(ports):
            owner, assignee = self._admitted.owner_of.get(port), self.assigned.owner_of.get(port)
            if (port in self._revived) != bool(assignee and self._is_revived(assignee, port)):
                self._revived ^= {port}
                whole.update(filter(None, [assignee]))
            self.granted.put(port, owner if owner and self._may_grant(owner, port) else None)
        leaves: set[str] = set()
        for ownership in (self.assigned, self.granted):
            for owner, (was, touched) in ownership.settle().items():
                leaves |= touched | self._leaves_of_jobs(owner, touched)
                # While one of its leaves is unread, rules to a former prefix stay on all.
                is_read = all(self.views[leaf].was_read for leaf in touched if leaf in self.views)
                if not (is_read and ownership.reach(owner).has_same_destinations(was)):
                    whole.add(owner)
        return leaves.union(*map(self.leaves, whole))

    def _note_handover(self, port: PortId) -> None:
        assignee, writers = self.assigned.owner_of.get(port), self.references.writers(port)
        others = writers - {assignee}
        unrecorded = others - self.references.recorders(port) if others else others
        contested = others | {assignee} if assignee and others else set()
        self.handovers.put(port, contested, unrecorded)

    def _leaves_of_jobs(self, owner: str, on: set[str]) -> set[str]:
        """A leaf's first deny rules, and its tuning, wait for its jobs' other leaves too."""
        claims = map(self.claims.__getitem__, {key for leaf in on for key in self.keys_on[leaf]})
        return set[str]().union(*(claim.leaves for claim in claims if claim.owner == owner))

    def _assign(self, port: PortId) -> Iterator[str]:
        """Yields the owners that this may have frozen, unfrozen or deprived of a port."""
        old, owner = self.assigned.owner_of.get(port), self._assignee(port)
        is_usable = self.is_usable(port)
        if not is_usable or port in self._unusable or port in self.lldp.barred:
            yield from filter(None, (old, owner))
        (self._unusable.add if owner and not is_usable else self._unusable.discard)(port)
        self.assigned.put(port, owner)
        if self.numbering.put(port, owner, keeps=self._keeps_addresses(port)):
            for ownership in (self.assigned, self._admitted, self.granted):
                ownership.renumbered(port)

    def _keeps_addresses(self, port: PortId) -> bool:
        claims = (self.claims[key] for key in self.claimants[port])
        owner = self.assigned.owner_of.get(port)
        return all(claim.keeps_addresses for claim in claims if claim.owner == owner)

    def _may_grant(self, owner: str, port: PortId) -> bool:
        if self.holds(owner, port):
            return port not in self._revived
        return (
            not self.unknown
            and not self.is_withheld(owner, port)
            and self.is_recorded(owner, port)
            and not self.blockers(owner, port)
            and self.numbering.is_clear(owner)
            and not self.numbering.is_unseen(port.switch)
        )

    def _assignee(self, port: PortId) -> str | None:
        """Whoever has the port keeps it, or else the older claim wins. The idle owner is last."""

        def rank(key: str) -> tuple[bool | str, ...]:
            claim, is_recorded = self.claims[key], self.references.recorded.has(port, key)
            return (
                claim.standing == "Idle",
                # These two outrank the rules, since a leaf can boot with older ones.
                port not in self.released.get(key, ("", ()))[1],
                not is_recorded or port in self.unstarted.get(key, ()),
                not self.holds(claim.owner, port),
                claim.owner not in self.references.writers(port),
                not is_recorded,
                claim.since,
                port in self.unstarted.get(key, ()),  # Creation times are whole seconds.
                key,
            )

        keys = self.claimants[port]
        if not self.is_usable(port):
            # It would freeze the idle owner's rules, and so keep every other port from jobs.
            # A dedicated port does freeze them: its host may run work that no intent shows.
            keys = {key for key in keys if self.claims[key].standing != "Idle"}
        if len(keys) > 1:
            recorded = keys & self.references.recorded[port]
            unowned = (key for key in recorded if self.references.records[key].owner == NO_OWNER)
            if len({self.claims[key].owner for key in unowned}) > 1:
                return NO_OWNER  # Pods that shared it with no owner have been given different ones.
            keys = {min(keys, key=rank)}
        return next((self.claims[key].owner for key in keys), None)

    def _admit(self, ports: set[PortId]) -> set[PortId]:
        """Admits whole claims, oldest first. Returns the ports that it admitted."""
        candidates = set(self.held)
        for port in ports:
            owner = self.assigned.owner_of.get(port) if self.is_usable(port) else None
            if owner and (self._admitted.owner_of.get(port) == owner or self.holds(owner, port)):
                self._admitted.put(port, owner)
            else:
                self._admitted.put(port, None)
                candidates |= self.claimants[port]
        self._reserve_budget()
        admitted: set[PortId] = set()
        written: dict[str, Reach] = {}  # Claims admitted together are written together.
        for key in sorted(candidates, key=lambda key: (self.claims[key].since, key)):
            self.held.pop(key, None)
            owner = self.claims[key].owner
            assigned = self._assigned_of(self.claims[key])
            wanted = {p for p in assigned if self.is_usable(p) and p not in self._admitted.owner_of}
            if not wanted or owner == NO_OWNER:
                continue
            old = written.setdefault(owner, self._admitted.reach(owner))
            new = self._admitted.reach_with(owner, wanted)
            if objection := self._why_closed(wanted) or self.budget.objection(owner, old, new):
                self.held[key] = self._with_idle_hint(objection)
                continue
            for port in wanted:
                self._admitted.put(port, owner)
            self._reserve_budget()
            admitted |= wanted
        return admitted

    def _reserve_budget(self) -> None:
        for owner, (was, _) in self._admitted.settle().items():
            self.budget.reserve(owner, was, self._admitted.reach(owner))

    def _with_idle_hint(self, objection: Condition) -> Condition:
        idle = next((c.owner for c in self.claims.values() if c.standing == "Idle"), None)
        if not idle or not isinstance(objection, Refused) or idle in self.topology.prefixes:
            return objection
        hint = f"The idle owner's rules count too: give {idle} a prefix, or remove idleOwner"
        return Refused(objection.reason, f"{objection.message}. {hint}", objection.message)

    def _why_closed(self, ports: set[PortId]) -> Condition | None:
        switches = self.topology.switches
        leaves = {port.switch for port in ports}
        if closed := sorted(leaf for leaf in leaves if switches[leaf].spec.state == "Maintenance"):
            message = f"{listed(closed)}: in Maintenance, and takes no new job"
            return Waiting(Reason.MAINTENANCE, message)
        return self.why_reserved(ports)

    def why_reserved(self, ports: Set[PortId]) -> Condition | None:
        if reserved := in_order(ports & self.reserved):
            return Waiting(Reason.BASE_ROLLOUT, f"{listed(reserved, 2)}: a rollout is under way")
        return None

    def may_be_running(self, key: str) -> bool:
        """The command line is not told which jobs have started, so it assumes that all have."""
        return key in self.released or not self._needs_records

    def members(self, owner: str) -> Reach:
        """Returns the ports between which the owner's rules must go on permitting."""
        reach, owner_of = self.assigned.reach(owner), self.assigned.owner_of
        # A rule that stayed for a withheld port would keep its other ports from their next owners.
        barred = (port for port in self.lldp.barred if owner_of.get(port) == owner)
        withheld = {port for port in barred if self.is_withheld(owner, port)}
        withheld.update(port for port in self._revived if owner_of[port] == owner)
        if not withheld and owner not in map(owner_of.get, self.mismatches):
            return reach
        return self.reach_of(owner, reach.ports.difference(self.mismatches, withheld))

    def granted_reach(self, owner: str) -> Reach:
        return self.granted.reach(owner)

    def rule_budget(self, leaf: str) -> int:
        return self.budget.of(leaf)

    def may_be_in_use(self, port: PortId) -> bool:
        """Whether a port is still an owner's, though an invalid or paused edit hides that."""
        owners = self.references.sources[port]
        return any(owner in self.spared or not self.is_usable(port) for owner in owners)

    def revocable_prefixes(self, owner: str) -> tuple[Span, ...] | None:
        """Returns the only tenant prefixes whose stale rules may go, or None if any may.

        While one of the owner's leaves is unread, a port there may still use a former prefix.
        """
        is_read = all(self.views[leaf].was_read for leaf in self.assigned.reach(owner).sources)
        return None if is_read else self.numbering.in_use(owner)

    def has_exposed_hosts(self, prefix: Span) -> bool:
        """Whether a prefix holds host addresses that lie outside every protected prefix."""
        topology, used = self.topology, self.references.tenant_prefixes
        unprotected = AddressSet.of(tenant.span for tenant in used) - topology.protected
        return any((topology.exposed | unprotected).within(prefix))

    def leaves_awaiting(self, switch: str) -> set[str]:
        """Returns the leaves whose rules to a former prefix may wait for a read of this switch."""
        owners = {claim.owner for claim in self.claims_on(switch).values()}
        return {leaf for o in owners if self.references.tenant_rules[o] for leaf in self.leaves(o)}

    def reach_of(self, owner: str, ports: Iterable[PortId]) -> Reach:
        return Reach(self.topology, owner, ports, self.numbering.of)

    def leaves(self, owner: str) -> set[str]:
        """Returns every switch that has, or is to have, a rule or an address of this owner."""
        return self.references.leaves[owner] | self.assigned.reach(owner).sources.keys()

    def claims_on(self, switch: str) -> dict[str, Claim]:
        return {key: self.claims[key] for key in self.keys_on[switch]}

    def running_on(self, switch: str) -> dict[str, Claim]:
        """Returns the jobs that have been granted a port on this switch."""
        ports, owner_of = self.topology.host_ports(switch), self.granted.owner_of
        return {
            key: claim
            for key, claim in sorted(self.claims_on(switch).items())
            if not claim.standing
            and any(port in claim.ports and owner_of.get(port) == claim.owner for port in ports)
        }

    def is_served(self, claim: Claim) -> bool:
        """Whether a claim has every port that it is going to get.

        It does not wait for a withheld port, or one host could stall a leaf. On a leaf that does
        not filter yet it does wait, since the job may be running on that port.
        """
        return claim.owner == NO_OWNER or all(
            self.granted.owner_of.get(port) == claim.owner
            or (self.is_withheld(claim.owner, port) and port not in self.lldp.unfiltered)
            for port in self.due_to(claim)
        )

    def would_be_cut(self, key: str) -> bool:
        """Whether a leaf's first deny rules would cut a claim off, and so must wait for it."""
        claim = self.claims[key]
        if self.is_unstarted(key) or claim.standing == "Idle":
            return False
        if claim.standing == "Dedicated":  # It runs nothing on a port that another owner has.
            claim = replace(claim, ports=frozenset(self._assigned_of(claim)))
        return not self.is_served(claim)

    def due_to(self, claim: Claim) -> frozenset[PortId]:
        """Returns a claim's ports or, for the idle owner, those that no one else wants."""
        if claim.standing != "Idle":
            return claim.ports
        ports = self._assigned_of(claim)
        return frozenset(port for port in ports if not self.is_withheld(claim.owner, port))

    def _assigned_of(self, claim: Claim) -> Iterator[PortId]:
        return (port for port in claim.ports if self.assigned.owner_of.get(port) == claim.owner)

    def jobs_at(self, port: PortId) -> set[str]:
        return {key for key in self.claimants[port] if not self.claims[key].standing}
