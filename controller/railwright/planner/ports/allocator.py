"""The barrier: which claimed ports each owner's rules may mention.

A port takes three steps. It is *assigned* to one of its claimants, *admitted* when its switch is
open to jobs and the rules fit, and *granted* once no rule, address or neighbour entry that may be
on any switch mentions it under another owner, unless LLDP shows it miscabled. Assignment and grant
follow from the present state, so a restart recovers them.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.isolation.acl.permit_rules import Reach
from railwright.planner.model import Condition, Refused, Waiting
from railwright.planner.ports.budget import Budget
from railwright.planner.ports.handovers import Handovers
from railwright.planner.ports.numbering import Numbering
from railwright.planner.ports.ownership import Ownership
from railwright.planner.ports.references import PortReferences, Tally
from railwright.planner.switches.lldp import LldpNeighbours
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology


class PortAllocator:
    def __init__(
        self,
        topology: Topology,
        views: Mapping[str, SwitchView],
        references: PortReferences,
        *,
        needs_records: bool,
    ) -> None:
        self.claims: dict[str, Claim] = {}
        self.claimants: Tally[PortId, str] = Tally()
        self.claims_on: Tally[str, str] = Tally()
        """The claims with a port on each switch."""
        self.numbering = Numbering(topology, views, references)
        self.assigned = Ownership(topology, self.numbering.of)
        self.granted = Ownership(topology, self.numbering.of)
        self.held: dict[str, Condition] = {}
        """Claims that are not admitted, and why."""
        self.unstarted: Mapping[str, frozenset[PortId]] = {}
        """By claim, the ports whose pods all wait at the gate, so that nothing could cut them."""
        self.reserved: Set[PortId] = set()
        """Ports that a base change is about to interrupt."""
        self.spared: Set[str] = set()
        """Owners that lose no rule, because a revocation waits for consent."""
        self.released: dict[str, tuple[str, frozenset[PortId]]] = {}
        """Claims that were found Ready, as they were then."""
        self.mismatches: dict[PortId, str] = {}
        """Host ports that the switch does not have as the Switch describes them."""
        self.handovers = Handovers()
        self.lldp_neighbours = LldpNeighbours(topology)
        self.blind_to: set[str] = set()
        """Switches that may mention any port, since they are not known and nothing is recorded."""
        self.topology = topology
        self.views = views
        self.references = references
        self._needs_records = needs_records
        self._admitted = Ownership(topology, self.numbering.of)
        self._unusable: set[PortId] = set()
        """Of the assigned ports."""
        self._revived: set[PortId] = set()
        """Those that are not granted, although a rule of their owner mentions them."""
        self.budget = Budget(topology, views)

    def set_claim(self, key: str, claim: Claim | None) -> set[PortId]:
        """Returns the ports to refresh."""
        old = self.claims.pop(key, None)
        self.held.pop(key, None)
        if claim:
            self.claims[key] = claim
        touched: set[PortId] = set()
        for entry, step in ((old, -1), (claim, 1)):
            for port in entry.ports if entry else ():
                self.claimants.add(port, key, step)
                self.claims_on.add(port.switch, key, step)
                touched.add(port)
        is_miscabled = not touched.isdisjoint(self.lldp_neighbours.barred)
        return touched | self.lldp_neighbours.unfiltered if is_miscabled else touched

    def is_usable(self, port: PortId) -> bool:
        return port in self.topology.hosts and port not in self.mismatches

    def holds(self, owner: str, port: PortId) -> bool:
        """Whether the owner already has a rule from the port, and so passed the barrier once."""
        return self.references.sources.has(port, owner)

    def is_unstarted(self, key: str) -> bool:
        return key in self.unstarted and self.claims[key].ports <= self.unstarted[key]

    def _is_revived(self, owner: str, port: PortId) -> bool:
        """Whether its rule may be from an earlier job, and back because a leaf has rebooted.

        That gives it no right to a port that another's rules mention, unless it would be cut.
        """
        owners = self.references.owners(port)
        if len(owners) < 2 or owner not in owners or self.granted.owner_of.get(port) == owner:
            return False
        own = (key for key in self.claimants[port] if self.claims[key].owner == owner)
        return all(port in self.unstarted.get(key, ()) for key in own)

    def is_withheld(self, owner: str, port: PortId) -> bool:
        """Whether it is miscabled, and new to the owner. No frame takes a port from a job."""
        if port not in self.lldp_neighbours.barred or self.holds(owner, port):
            return False
        if port in self.lldp_neighbours.unfiltered:
            # A job may be running on it, unless two ports agree that the host is someone else's.
            ports = (port, *self.lldp_neighbours.swapped_with(port))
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
        """Whether a port that the owner may be using has lost its address in our eyes.

        Its rules can then not be told from stale ones, so none is removed.
        """
        return owner in self.spared or any(
            self.holds(owner, port)
            or (
                not self.references.is_known(port.switch)
                and owner in self.references.recorders(port)
            )
            for port in self._unusable
            if self.assigned.owner_of[port] == owner
        )

    def refresh(self, ports: set[PortId]) -> set[str]:
        """Takes these ports through the three steps again. Returns the leaves that may have work.

        Those are the ports' own jobs' leaves, unless their owner's other leaves are concerned too.
        """
        whole = set(self.numbering.changed_owners())
        ports = ports.union(*map(self.assigned.ports, whole))
        for port in ports:
            whole.update(self._assign(port))
            if self._needs_records:
                self._note_handover(port)
        for port in ports | self._admit(ports):
            owner, heir = self._admitted.owner_of.get(port), self.assigned.owner_of.get(port)
            if (port in self._revived) != bool(heir and self._is_revived(heir, port)):
                self._revived ^= {port}
                whole.update(filter(None, [heir]))
            self.granted.put(port, owner if owner and self._passes_barrier(owner, port) else None)
        leaves: set[str] = set()
        for ownership in (self.assigned, self.granted):
            for owner, (was, touched) in ownership.settle().items():
                leaves |= touched | self._leaves_of_jobs(owner, touched)
                # While one of its leaves is unread, rules to a former prefix stay on all.
                is_read = all(self.views[leaf].was_read for leaf in touched if leaf in self.views)
                if not (is_read and ownership.reach(owner).leads_as(was)):
                    whole.add(owner)
        return leaves.union(*map(self.leaves, whole))

    def _note_handover(self, port: PortId) -> None:
        heir, writers = self.assigned.owner_of.get(port), self.references.writers(port)
        others = writers - {heir}
        unrecorded = others - self.references.recorders(port) if others else others
        self.handovers.put(port, others | {heir} if heir and others else set(), unrecorded)

    def _leaves_of_jobs(self, owner: str, on: set[str]) -> set[str]:
        """A leaf's first drops, and its tuning, wait for its jobs' ports on other leaves too."""
        claims = map(self.claims.__getitem__, {key for leaf in on for key in self.claims_on[leaf]})
        return set[str]().union(*(claim.leaves for claim in claims if claim.owner == owner))

    def _assign(self, port: PortId) -> Iterator[str]:
        """Yields the owners that this may have frozen or thawed, or left short of a member."""
        old, owner = self.assigned.owner_of.get(port), self._assignee(port)
        is_usable = self.is_usable(port)
        if not is_usable or port in self._unusable or port in self.lldp_neighbours.barred:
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

    def _passes_barrier(self, owner: str, port: PortId) -> bool:
        if self.holds(owner, port):
            return port not in self._revived
        return (
            not self.blind_to
            and not self.is_withheld(owner, port)
            and self.is_recorded(owner, port)
            and not self.blockers(owner, port)
            and self.numbering.is_clear(owner)
            and not self.numbering.is_unseen(port.switch)
        )

    def _assignee(self, port: PortId) -> str | None:
        """Whoever has the port keeps it; otherwise the older claim wins. Idle is last."""

        def rank(key: str) -> tuple[bool | str, ...]:
            claim, is_recorded = self.claims[key], self.references.recorded.has(port, key)
            return (
                claim.standing == "Idle",
                # These two before the rules, since a leaf can boot with older ones.
                port not in self.released.get(key, ("", ()))[1],
                not is_recorded or port in self.unstarted.get(key, ()),
                not self.holds(claim.owner, port),
                claim.owner not in self.references.writers(port),
                not is_recorded,
                claim.since,
                key,
            )

        keys = self.claimants[port]
        if not self.is_usable(port):
            # It would freeze the idle owner's rules, and so keep every other port from jobs.
            # A dedicated port does freeze them: its host may run work that no intent shows.
            keys = {key for key in keys if self.claims[key].standing != "Idle"}
        if len(keys) > 1:
            records = self.references.records
            unowned = (
                k for k in keys & self.references.recorded[port] if records[k].owner == NO_OWNER
            )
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
        self._reserve()
        admitted: set[PortId] = set()
        written: dict[str, Reach] = {}  # Claims admitted together are written together.
        for key in sorted(candidates, key=lambda key: (self.claims[key].since, key)):
            self.held.pop(key, None)
            owner = self.claims[key].owner
            wanted = {
                port
                for port in self.claims[key].ports
                if self.assigned.owner_of.get(port) == owner
                and self.is_usable(port)
                and port not in self._admitted.owner_of
            }
            if not wanted or owner == NO_OWNER:
                continue
            old = written.setdefault(owner, self._admitted.reach(owner))
            new = self._admitted.reach_with(owner, wanted)
            if objection := self._closure(wanted) or self.budget.objection(owner, old, new):
                self.held[key] = self._blaming_idle(objection)
                continue
            for port in wanted:
                self._admitted.put(port, owner)
            self._reserve()
            admitted |= wanted
        return admitted

    def _reserve(self) -> None:
        for owner, (was, _) in self._admitted.settle().items():
            self.budget.reserve(owner, was, self._admitted.reach(owner))

    def _blaming_idle(self, objection: Condition) -> Condition:
        idle = next((c.owner for c in self.claims.values() if c.standing == "Idle"), None)
        if not idle or not isinstance(objection, Refused) or idle in self.topology.prefixes:
            return objection
        hint = f"The idle owner's rules count too: give {idle} a prefix, or remove idleOwner"
        return Refused(objection.reason, f"{objection.message}. {hint}", objection.message)

    def _closure(self, ports: set[PortId]) -> Condition | None:
        switches = self.topology.switches
        leaves = {port.switch for port in ports}
        if closed := sorted(leaf for leaf in leaves if switches[leaf].spec.state == "Maintenance"):
            return Waiting(
                Reason.MAINTENANCE, f"{listed(closed)}: in Maintenance, and takes no new job"
            )
        if reserved := in_order(ports & self.reserved):
            return Waiting(
                Reason.BASE_ROLLOUT, f"{listed(reserved, 2)}: a base change is under way"
            )
        return None

    def may_be_running(self, key: str) -> bool:
        """The command line is not told which jobs have started."""
        return key in self.released or not self._needs_records

    def members(self, owner: str) -> Reach:
        """The ports between which the owner's rules must go on permitting."""
        reach = self.assigned.reach(owner)
        # A rule that stayed for a withheld port would keep its other ports from their next owners.
        barred = (p for p in self.lldp_neighbours.barred if self.assigned.owner_of.get(p) == owner)
        withheld = {port for port in barred if self.is_withheld(owner, port)}
        withheld.update(p for p in self._revived if self.assigned.owner_of[p] == owner)
        if not withheld and not any(
            self.assigned.owner_of.get(p) == owner for p in self.mismatches
        ):
            return reach
        return self.reach_of(owner, reach.ports.difference(self.mismatches, withheld))

    def reach_of(self, owner: str, ports: Iterable[PortId]) -> Reach:
        return Reach(self.topology, owner, ports, self.numbering.of)

    def leaves(self, owner: str) -> set[str]:
        """Every switch that has, or is to have, a rule or an address of this owner."""
        return self.references.leaves[owner] | self.assigned.reach(owner).sources.keys()

    def jobs_on(self, switch: str) -> dict[str, Claim]:
        return {key: self.claims[key] for key in self.claims_on[switch]}

    def running_on(self, switch: str) -> dict[str, Claim]:
        """The jobs that have been granted a port on this switch."""
        ports, owner_of = self.topology.host_ports(switch), self.granted.owner_of
        return {
            key: claim
            for key, claim in sorted(self.jobs_on(switch).items())
            if not claim.standing
            and any(port in claim.ports and owner_of.get(port) == claim.owner for port in ports)
        }

    def is_served(self, claim: Claim) -> bool:
        """As far as it will be. Waiting for a withheld port would let one host stall a leaf.

        Before the first drops it takes two, and the job may be running on that port.
        """
        return claim.owner == NO_OWNER or all(
            self.granted.owner_of.get(port) == claim.owner
            or (self.is_withheld(claim.owner, port) and port not in self.lldp_neighbours.unfiltered)
            for port in self.due_to(claim)
        )

    def would_be_cut(self, claim: Claim) -> bool:
        """Whether first drops must wait for it. A dedicated port that another has runs nothing."""
        if claim.standing == "Dedicated":
            claim = replace(claim, ports=frozenset(self._assigned_of(claim)))
        return claim.standing != "Idle" and not self.is_served(claim)

    def due_to(self, claim: Claim) -> frozenset[PortId]:
        if claim.standing != "Idle":
            return claim.ports
        ports = self._assigned_of(claim)
        return frozenset(port for port in ports if not self.is_withheld(claim.owner, port))

    def _assigned_of(self, claim: Claim) -> Iterator[PortId]:
        return (port for port in claim.ports if self.assigned.owner_of.get(port) == claim.owner)

    def jobs_at(self, port: PortId) -> set[str]:
        return {key for key in self.claimants[port] if not self.claims[key].standing}
