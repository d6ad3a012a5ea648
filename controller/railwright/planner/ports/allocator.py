"""Allocates host ports to owners. Its rule is revoke-before-grant.

A port takes three steps. It is *assigned* to one of the claims that want it. It is *admitted*
when its switch takes new jobs and the rules fit. It is *granted* once no rule, address or ARP/ND
entry that may be on any switch refers to it under another owner, and LLDP does not show it
miscabled. All this follows from the present state, so a restart recovers it.
"""

from collections.abc import Iterator, Mapping, Set

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.isolation.reach import Reach
from railwright.planner.model import Condition, Record, Refused, Waiting
from railwright.planner.ports import offsets
from railwright.planner.ports.allocation import PortAllocation
from railwright.planner.ports.vrf_choice import choose_vrf
from railwright.topology.cabling import PortId
from railwright.topology.changes import Changes
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER
from railwright.topology.sharing import hosts_beside
from railwright.topology.topology import Topology


class PortAllocator(PortAllocation):
    def take_over(self, last: "PortAllocator") -> None:
        """Keeps what the allocator of the previous topology was told, and no read can show."""
        renamed = self.topology.as_renamed
        self.unstarted, self.reserved = last.unstarted, last.reserved
        self.released = {k: Record(o, renamed(ports)) for k, (o, ports) in last.released.items()}
        for key, (owner, ports) in last.references.records.items():
            self.references.record(key, Record(owner, renamed(ports)))

    def can_follow(self, topology: Topology, changes: Changes) -> bool:
        """Whether `update_topology` can take an edit, which it can if that is local to switches."""
        last = self.topology
        kept = changes.switches & last.switches.keys() & topology.switches.keys()
        return not (
            changes.is_fabric_wide
            or (last.prefixes, last.renamed) != (topology.prefixes, topology.renamed)
            or last.exposed != topology.exposed
            or any(last.switches[n].spec.plane != topology.switches[n].spec.plane for n in kept)
        )

    def update_topology(
        self, topology: Topology, changes: Changes, switches: Set[str]
    ) -> set[PortId]:
        """Takes an edit of these switches, after `views` has. Returns the ports to refresh."""
        last, self.topology = self.topology, topology
        both = (t.ports_on[name] for t in (last, topology) for name in switches & t.switches.keys())
        ports = {port for own in both for port in own.hosts}
        moved = {port for port in ports if last.hosts.get(port) != topology.hosts.get(port)}
        for ownership in (self.assigned, self._admitted, self.granted):
            ownership.update_topology(topology, moved)
        self.numbering.update_topology(topology, switches)
        self.budget.update_topology(topology, switches)
        ports |= self.references.update_topology(topology, switches, moved)
        ports |= self.lldp.update_topology(topology, changes, switches)
        for name in switches:
            ports |= self._update_known(name)
        # The edit may have closed a leaf, or changed what fits on it. Each of an owner's claims
        # needs rules on all its leaves.
        owners = {self.claims[key].owner for name in switches for key in self.keys_on[name]}
        for claim in (claim for claim in self.claims.values() if claim.owner in owners):
            for port in claim.ports:
                if not self.holds(claim.owner, port):
                    self._admitted.put(port, None)
                    ports.add(port)
        return ports

    def _update_known(self, name: str) -> set[PortId]:
        view, switch = self.views.get(name), self.topology.switches.get(name)
        had_unknown = bool(self.unknown)
        self.unknown.discard(name)
        if view and not (view.is_known or self.needs_records):
            self.unknown.add(name)
        is_known = view.is_known if view else bool(switch and switch.spec.state == "Fenced")
        ports = self.references.set_known(name, is_known=is_known)
        return ports if had_unknown == bool(self.unknown) else ports.union(self.assigned.owner_of)

    def replace_claims(self, claims: Mapping[str, Claim]) -> set[PortId]:
        """Takes all the claims, and returns the ports to refresh. Released ones stay released."""
        owners = {key: claim.owner for key, claim in claims.items()}
        self.released = {k: was for k, was in self.released.items() if owners.get(k) == was.owner}
        keys = [k for k in {**self.claims, **claims} if self.claims.get(k) is not claims.get(k)]
        changed = [key for key in keys if self.claims.get(key) != claims.get(key)]
        return set[PortId]().union(*(self._set_claim(key, claims.get(key)) for key in changed))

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
        ports |= self.references.vrfs.update(switch, view.vrfs)
        if view.addresses.is_recalled:
            self.numbering.unrecalled.discard(switch)
        if view.is_known:
            self.unknown.discard(switch)
            ports |= self.references.set_known(switch)
        return ports | self.lldp.update(switch)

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

    def refresh(self, ports: set[PortId]) -> set[str]:
        """Takes these ports through the three steps again. Returns the leaves that may have work.

        Those are the leaves of the ports' own jobs, or all of an owner's if its addresses changed.
        """
        whole = set(self.numbering.changed_owners())  # The owners whose every leaf may have work.
        ports = ports.union(*map(self.assigned.ports, whole))
        ports |= hosts_beside(self.topology, ports)
        for port in ports:
            whole.update(self._assign(port))
            if self.needs_records:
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
        vrf, stays = choose_vrf(self, owner, port)
        if self.numbering.put(port, owner, vrf, keeps=stays or self._keeps_addresses(port)):
            for ownership in (self.assigned, self._admitted, self.granted):
                ownership.renumbered(port)

    def _keeps_addresses(self, port: PortId) -> bool:
        claims = (self.claims[key] for key in self.claimants[port])
        owner = self.assigned.owner_of.get(port)
        return all(claim.keeps_addresses for claim in claims if claim.owner == owner)

    def _may_grant(self, owner: str, port: PortId) -> bool:
        if self.holds(owner, port):
            return port not in self._revived
        ports = self.topology.ports_with(port)  # They are granted together.
        new = (each for each in ports if not self.holds(owner, each))
        return not self.unclaimed_by(owner, [port]) and all(self._is_free(owner, p) for p in new)

    def _is_free(self, owner: str, port: PortId) -> bool:
        return (
            not self.unknown
            and not self.is_withheld(owner, port)
            and self.is_recorded(owner, port)
            and not self.blockers(owner, port)
            and self.numbering.is_clear(owner)
            and not self.numbering.is_unseen(port.switch)
        )

    def _assignee(self, port: PortId) -> str | None:
        """Whoever has the port keeps it, or else the older claim wins. The idle owner is last.

        The ports of one interface are ranked together, and an owner that has named only some of
        them takes them from no one.
        """
        ports = self.topology.ports_with(port)

        def rank_of_all(key: str) -> tuple[bool | str, ...]:
            owner = self.claims[key].owner
            is_new = not any(self.holds(owner, each) for each in ports)
            is_partial = is_new and bool(self.unclaimed_by(owner, [port]))
            return is_partial, *min(rank(key, each) for each in ports)

        def rank(key: str, port: PortId) -> tuple[bool | str, ...]:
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
            recorded = {key for each in ports for key in keys & self.references.recorded[each]}
            unowned = (key for key in recorded if self.references.records[key].owner == NO_OWNER)
            if len({self.claims[key].owner for key in unowned}) > 1:
                return NO_OWNER  # Pods that shared it with no owner have been given different ones.
            keys = {min(keys, key=rank_of_all)}
        return next((self.claims[key].owner for key in keys), None)

    def _admit(self, ports: set[PortId]) -> set[PortId]:
        """Admits whole claims, oldest first. Returns the ports that it admitted or withdrew."""
        candidates = set(self.held)
        for port in ports:
            owner = self.assigned.owner_of.get(port) if self.is_usable(port) else None
            if owner and (self._admitted.owner_of.get(port) == owner or self.holds(owner, port)):
                self._admitted.put(port, owner)
            else:
                self._admitted.put(port, None)
                candidates |= self.claimants[port]
        withdrawn = self._withdraw_clashing(ports)
        candidates.update(*(self.claimants[port] for port in withdrawn))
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
            objection = self._why_closed(wanted) or self.budget.objection(owner, old, new)
            if objection := objection or self._why_no_address(owner, new):
                self.held[key] = self._with_idle_hint(objection)
                continue
            for port in wanted:
                self._admitted.put(port, owner)
            self._reserve_budget()
            admitted |= wanted
        return admitted | withdrawn

    def _withdraw_clashing(self, ports: set[PortId]) -> set[PortId]:
        """Has ports that have yet to join their VRF admitted afresh, if an address would clash.

        A read can show that another port has the address, and an old permit admits a port unasked.
        """
        small, vrfs = self.topology.small_prefixes, self.references.vrfs
        owners = {self.assigned.owner_of.get(port) for port in ports if small}
        owners.update(*(vrfs.members.at(port) for port in ports if small))
        withdrawn: set[PortId] = set()
        for owner in small.keys() & owners:
            if self._why_no_address(owner, reach := self._admitted.reach(owner)):
                withdrawn |= reach.ports - vrfs.ports[owner] - self.misplaced
        for port in withdrawn:
            self._admitted.put(port, None)
        return withdrawn

    def _why_no_address(self, owner: str, new: Reach) -> Condition | None:
        if owner not in self.topology.small_prefixes:
            return None
        leaving = (self.references.vrfs.ports[owner] | self.references.unseen(owner)) - new.ports
        return next(offsets.clashes(self.topology, owner, new.ports, leaving), None)

    def _reserve_budget(self) -> None:
        for owner, (was, _) in self._admitted.settle().items():
            self.budget.reserve(owner, was, self._admitted.reach(owner))

    def _with_idle_hint(self, objection: Condition) -> Condition:
        idle = next((c.owner for c in self.claims.values() if c.standing == "Idle"), None)
        is_over_budget = objection.reason == Reason.RULE_BUDGET_EXCEEDED
        if not idle or not is_over_budget or idle in self.topology.prefixes:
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
