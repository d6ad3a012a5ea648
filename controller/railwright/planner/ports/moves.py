"""Moves a granted port into its tenant's VRF, and a revoked one out of it.

SONiC ignores an edit of `vrf_name`, and its GCU turns a removal and an addition in one Set into
that edit. So one Set removes the interface, and another adds it once its router interface has left
the ASIC. A port's permit comes only after that has read back, and goes before it is added again.

Nothing flushes the IPv6 neighbours of an interface that is removed from the default VRF, and they
keep its router interface in the ASIC. Such an interface joins a VRF first, without its addresses.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from railwright.configdb.config import Edits, Key, missing
from railwright.configdb.interfaces import ROUTED
from railwright.isolation.backend import LeafStep
from railwright.isolation.vrf.interfaces import HostInterface, Progress, tenant_entries
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId


def add_moves(
    step: LeafStep, allocator: PortAllocator, view: SwitchView, *, interrupts_jobs: bool
) -> None:
    """With `interrupts_jobs`, a port that is to change its form loses its permit for that."""
    redeclared = view.vrfs.redeclared.values() if interrupts_jobs else ()
    for permit in (*view.vrfs.exposed.values(), *(permit for _, permit in redeclared)):
        if view.has(key := Key("ACL_RULE", permit.name)):
            step.permits[key] = None
    step.permits |= dict.fromkeys(view.vrfs.leftovers)
    for one in view.vrfs.interfaces.values():
        move = _Move(allocator, view, one, step)
        edits = move.edits() if view.vrfs.is_readable else {}
        if one.key in edits:  # A tenant-prefix address that was due must not be added meanwhile.
            step.permits = {k: e for k, e in step.permits.items() if not _is_of(one, k)}
        if edits.get(one.key, {}) is None:
            ports = (PortId(view.switch, name) for name in one.ports)
            step.interrupts.update(port for port in ports if port in allocator.misplaced)
        step.permits |= edits
        owners = {view.vrfs.history.vrfs[vrf].owner for vrf in one.possible - {move.unowned_vrf}}
        step.stale += sorted(owners - {move.owner, *step.stale})


def _is_of(one: HostInterface, key: Key) -> bool:
    return key.table in ROUTED and key.head == one.name


@dataclass
class _Move:
    allocator: PortAllocator
    view: SwitchView
    one: HostInterface
    step: LeafStep

    def __post_init__(self) -> None:
        allocator = self.allocator
        # The ports of one interface have one owner, so the first stands for them all.
        self.port = PortId(self.view.switch, self.one.ports[0])
        self.owner = allocator.assigned.owner_of.get(self.port, "")
        self.addressing = allocator.numbering.of.get(self.port)
        is_wanted = self.addressing and not allocator.is_withheld(self.owner, self.port)
        self.vrf = self.addressing.vrf if self.addressing and is_wanted else ""
        self.is_enforcing = allocator.topology.mode_of(self.view.switch) == "Enforce"
        self.unowned_vrf = self.one.found_in if self._is_left_to_the_site else ""

    @property
    def _is_left_to_the_site(self) -> bool:
        """Only a leaf that drops nothing leaves an owner's port in another tenant's VRF."""
        one = self.one
        if not self.allocator.topology.keeps_vrfs_as_found:
            return False
        is_anothers = self.owner not in ("", self.view.vrfs.owner_of(one.found_in))
        return not is_anothers or (one.vrf == one.found_in and not self.is_enforcing)

    @property
    def _may_go_outside(self) -> bool:
        """Until the leaf denies, the default VRF would join hosts that the site had kept apart."""
        is_closed = self.view.isolation.is_closed(self.allocator.topology)
        return bool(self.unowned_vrf) or not self.is_enforcing or is_closed

    def edits(self) -> Edits:
        one = self.one
        if one.is_half_removed:
            return one.removing()
        if one.pinned_by:
            return _flushing(self.view, one, self.vrf if self.vrf and self._may_enter else "")
        if one.is_flushing:
            return {}
        if one.vrf is None:
            return self._adding() if one.progress == Progress.DONE else {}
        if one.progress == Progress.WRONG or self._must_leave():
            return one.removing()
        return self._completing() if one.vrf == self.vrf or not one.vrf else {}

    @property
    def _may_enter(self) -> bool:
        allocator = self.allocator
        return (
            allocator.granted.owner_of.get(self.port) == self.owner
            and self.owner not in self.step.over_budget
            and self.view.has(Key("VRF", self.vrf))
            and self.view.vrfs.owner_of(self.vrf) == self.owner
            and allocator.numbering.is_clear(self.owner)
        )

    def _must_leave(self) -> bool:
        if not (holder := self.view.vrfs.owner_of(self.one.vrf)):
            return self._may_enter if self.vrf else bool(self.unowned_vrf and not self.owner)
        if not self.vrf and self.one.vrf == self.unowned_vrf:
            return False
        if not (self.owner or self._may_go_outside):
            return False
        is_kept = holder == self.owner or self.port in self.allocator.misplaced
        is_right = is_kept and self.one.vrf == self.vrf
        is_unknown = holder == self.owner and not self.allocator.is_usable(self.port)
        return not (is_right or is_unknown or self.allocator.is_frozen(holder))

    def _adding(self) -> Edits:
        is_entering = bool(self.vrf) and self._may_enter
        is_due_to = self.vrf and self.view.has(Key("VRF", self.vrf))
        if is_due_to and not is_entering and self.allocator.is_admitted(self.port):
            return {}  # It would only have to be removed again.
        owner = self.owner if is_entering else None
        for permit in self.view.isolation.references:
            may_match = permit.is_unread or (permit.in_vrf and {*self.one.ports} & permit.ports)
            if may_match and permit.owner != owner:
                return {}
        if is_entering:
            return self.one.in_vrf(self.vrf) | self._tenant_entries()
        return self.one.in_vrf(self.unowned_vrf) if self._may_go_outside else {}

    def _completing(self) -> Edits:
        """Adds what a Set that was cut short left out, and follows the Tenant and the services."""
        one, config = self.one, self.view.config
        wanted: Edits = {key: entry for key, entry in one.own.items() if key not in one.present}
        routes: Edits = {key: None for key in one.present if key.table not in ROUTED}
        if not one.vrf:
            return wanted | routes
        if self.view.vrfs.owner_of(one.vrf) != self.owner or not self._may_enter:
            return wanted
        added = missing(config, self._tenant_entries())
        if added and any(self.allocator.address_clashes(self.owner)):
            added = {}
        if not self.allocator.is_frozen(self.owner):
            wanted |= dict.fromkeys(sorted(routes.keys() - self._tenant_entries().keys()))
        return wanted | added

    def _tenant_entries(self) -> Edits:
        assert self.addressing
        topology, config = self.allocator.topology, self.view.config
        return tenant_entries(topology, config, self.owner, self.port, self.addressing)


def _flushing(view: SwitchView, one: HostInterface, vrf: str = "") -> Edits:
    """Without `vrf`, any tenant's will do: the port has no address there, and no permit."""
    if any(
        rule.is_unread or (rule.in_vrf and {*one.ports} & rule.ports)
        for rule in view.isolation.references
    ):
        return {}
    vrf = vrf or min(
        (name for name in view.vrfs.history.vrfs if view.has(Key("VRF", name))), default=""
    )
    return one.flushing(vrf) if vrf else {}


def as_found(view: SwitchView, interfaces: Iterable[HostInterface]) -> Edits:
    """Returns the next edits that put these interfaces back in the VRFs where they were found."""
    edits: Edits = {}
    for one in interfaces if view.vrfs.is_readable else ():
        is_wrong = one.vrf not in (None, one.found_in) or one.progress == Progress.WRONG
        if one.is_half_removed or (is_wrong and not one.is_flushing):
            edits |= one.removing()
        elif one.pinned_by:
            edits |= _flushing(view, one)
        elif one.vrf is None and one.progress == Progress.DONE:
            edits |= one.in_vrf(one.found_in)
    return edits


def removed_ports(view: SwitchView, edits: Edits) -> Iterator[str]:
    for one in view.vrfs.interfaces.values():
        yield from one.ports if edits.get(one.key, {}) is None else ()
