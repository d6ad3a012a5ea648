"""Who has each host port, and the questions that planning and the back end ask about that."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import replace

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.isolation.prefixes import Addressing
from railwright.isolation.reach import InVrf, Reach
from railwright.planner.model import Condition, Record, Waiting
from railwright.planner.ports import offsets
from railwright.planner.ports.budget import Budget
from railwright.planner.ports.handovers import Handovers
from railwright.planner.ports.numbering import Numbering
from railwright.planner.ports.ownership import Ownership
from railwright.planner.ports.references import PortReferences
from railwright.planner.ports.tally import Tally
from railwright.planner.switches.lldp import LldpNeighbours
from railwright.planner.switches.view import SwitchView
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology


class PortAllocation:
    """`PortAllocator` changes it. Nothing here does."""

    def __init__(
        self,
        topology: Topology,
        views: Mapping[str, SwitchView],
        mismatches: Mapping[PortId, str],
        spared: Set[str],
        needs_records: bool,
        may_interrupt_jobs: Callable[[], bool],
    ) -> None:
        self.may_interrupt_jobs = may_interrupt_jobs
        """Whether a port may change VRF although running work may be using it."""
        self.misplaced: set[PortId] = set()
        """The ports that running work may be using, and that belong in another VRF."""
        self.movable: dict[str, bool] = {}
        """For each owner whose move is approved, whether its VRF is ready on the switches."""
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
        self.needs_records = needs_records
        self._unusable: set[PortId] = set()
        """The assigned ports that cannot be used."""
        self._revived: set[PortId] = set()
        """The ports that are not granted, although a rule of their owner refers to them."""
        for name, switch in topology.switches.items():
            if switch.spec.state == "Fenced":
                self.references.set_known(name)

    def is_contested(self, port: PortId) -> bool:
        return len(self.references.owners(port)) > 1 or len(self.claimants[port]) > 1

    def is_usable(self, port: PortId) -> bool:
        return port in self.topology.hosts and port not in self.mismatches

    def holds(self, owner: str, port: PortId) -> bool:
        """Whether the owner already has a rule from the port, and so was granted it once."""
        return self.references.sources.has(port, owner)

    def is_unstarted(self, key: str) -> bool:
        return key in self.unstarted and self.claims[key].ports <= self.unstarted[key]

    def is_withheld(self, owner: str, port: PortId) -> bool:
        """Whether a port is miscabled and new to the owner. LLDP never takes one from a job."""
        if port not in self.lldp.barred or self.holds(owner, port):
            return False
        if port in self.lldp.unfiltered:
            # A job may be running on it, unless two ports agree that the host is someone else's.
            ports = (port, *self.lldp.swapped_with(port))
            return not all(self._is_claimed_by(owner, p) for p in ports)
        running = filter(None, map(self.released.get, self.users(port)))
        return not any(theirs == owner and port in ports for theirs, ports in running)

    def users(self, port: PortId) -> list[str]:
        """Returns the claims on a port, except the idle owner's."""
        return [key for key in self.claimants[port] if self.claims[key].standing != "Idle"]

    def _is_claimed_by(self, owner: str, port: PortId) -> bool:
        return any(self.claims[key].owner == owner for key in self.users(port))

    def unclaimed_by(self, owner: str, ports: Iterable[PortId]) -> list[PortId]:
        """Returns the other ports of their interfaces that the owner neither has nor has named."""
        whole = self.topology.whole_interfaces(ports) if self.topology.has_shared_interfaces else ()
        shared = (port for port in whole if len(self.topology.ports_with(port)) > 1)
        return [p for p in shared if not (self.holds(owner, p) or self._is_named_by(owner, p))]

    def _is_named_by(self, owner: str, port: PortId) -> bool:
        claims = map(self.claims.__getitem__, self.claimants.at(port))
        return any(claim.owner == owner and port not in claim.unnamed for claim in claims)

    def is_admitted(self, port: PortId) -> bool:
        return port in self._admitted.owner_of

    def address_clashes(self, owner: str) -> Iterator[Condition]:
        """Yields the owner's admitted ports that a new prefix would give one address."""
        is_small = owner in self.topology.small_prefixes
        return offsets.clashes(
            self.topology, owner, self._admitted.ports(owner) if is_small else ()
        )

    def blockers(self, owner: str, port: PortId) -> set[str]:
        return self.references.owners(port) - {owner}

    def is_recorded(self, owner: str, port: PortId) -> bool:
        return not self.needs_records or owner in self.references.recorders(port)

    def why_reserved(self, ports: Set[PortId]) -> Condition | None:
        if reserved := in_order(ports & self.reserved):
            return Waiting(Reason.BASE_ROLLOUT, f"{listed(reserved, 2)}: a rollout is under way")
        return None

    def leaves_awaiting(self, switch: str) -> set[str]:
        """Returns the leaves whose rules to a former prefix may wait for a read of this switch."""
        owners = {claim.owner for claim in self.claims_on(switch).values()}
        return {leaf for o in owners if self.references.tenant_rules[o] for leaf in self.leaves(o)}

    def reach_of(self, owner: str, ports: Iterable[PortId]) -> Reach:
        return Reach(self.topology, owner, ports, self.numbering.of)

    def leaves(self, owner: str) -> set[str]:
        """Returns every switch that has, or is to have, a rule or an address of this owner."""
        return self.references.switches_of(owner) | self.assigned.reach(owner).sources.keys()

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

    # What the isolation back end asks.

    def members(self, owner: str, leaf: str) -> Reach:
        """Returns the ports between which the owner's rules on a leaf must go on permitting."""
        return self._in_place(self._as_if_unmoved(self._members(owner)), leaf)

    def _as_if_unmoved(self, reach: Reach) -> Reach:
        """A port of a leaf that has not been read may still be reached by its address."""
        topology, owner, views = self.topology, reach.owner, self.views
        leaves = reach.sources if topology.vrf_of(owner) else ()
        if not (unread := {name for name in leaves if name in views and not views[name].was_read}):
            return reach
        prefixes, ports = topology.prefixes.get(owner, ()), reach.ports
        addressing = {port: self.numbering.of[port] for port in ports if port in self.numbering.of}
        for port in (port for port in ports if port.switch in unread):
            addressing[port] = Addressing(topology.hosts[port].subnets, prefixes)
        return Reach(topology, owner, ports, addressing)

    def _members(self, owner: str) -> Reach:
        reach, owner_of = self.assigned.reach(owner), self.assigned.owner_of
        # A rule that stayed for a withheld port would keep its other ports from their next owners.
        barred = (port for port in self.lldp.barred if owner_of.get(port) == owner)
        withheld = {port for port in barred if self.is_withheld(owner, port)}
        withheld.update(port for port in self._revived if owner_of[port] == owner)
        if not withheld and owner not in map(owner_of.get, self.mismatches):
            return reach
        return self.reach_of(owner, reach.ports.difference(self.mismatches, withheld))

    def granted_reach(self, owner: str, leaf: str) -> Reach:
        return self._in_place(self.granted.reach(owner), leaf)

    def _in_place(self, reach: Reach, leaf: str) -> Reach:
        """Leaves out the leaf's ports that have yet to be seen in their VRF."""
        members, owner = self.views[leaf].vrfs, reach.owner
        absent = {
            name
            for group, names in reach.sources.get(leaf, {}).items()
            if isinstance(group, InVrf)
            for name in names
            if not members.may_permit(
                name, group.vrf, owner, has_permit=self.has_vrf_permit(owner, PortId(leaf, name))
            )
        }
        return reach.without(leaf, absent) if absent else reach

    def has_vrf_permit(self, owner: str, port: PortId) -> bool:
        return self.references.vrf_sources.has(port, owner)

    def rule_budget(self, leaf: str) -> int:
        return self.budget.of(leaf)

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

    def may_be_running(self, key: str) -> bool:
        """The command line is not told which jobs have started, so it assumes that all have."""
        return key in self.released or not self.needs_records

    def would_be_cut(self, key: str) -> bool:
        """Whether a leaf's first deny rules would cut a claim off, and so must wait for it."""
        claim = self.claims[key]
        if self.is_unstarted(key) or claim.standing == "Idle":
            return False
        if claim.standing == "Dedicated":  # It runs nothing on a port that another owner has.
            claim = replace(claim, ports=frozenset(self._assigned_of(claim)))
        return not self.is_served(claim)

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
