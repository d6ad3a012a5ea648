"""Chooses a port's VRF. One that running work may be using stays where it is, unless approved."""

from functools import partial

from railwright.configdb.config import Key
from railwright.planner.ports.allocation import PortAllocation
from railwright.topology.cabling import PortId


def choose_vrf(allocation: PortAllocation, owner: str | None, port: PortId) -> tuple[str, bool]:
    """Returns the VRF, and whether the port only stays there. It updates `misplaced`."""
    allocation.misplaced.discard(port)
    due = _vrf_due(allocation, owner, port) if owner else ""
    if not owner or (in_use := _vrf_in_use(allocation, owner, port, unless=due)) is None:
        return due, False
    allocation.misplaced.add(port)
    is_moved = allocation.may_interrupt_jobs() and _can_move(allocation, owner)
    return (due, False) if is_moved else (in_use, True)


def _can_move(allocation: PortAllocation, owner: str) -> bool:
    """Whether the owner's VRF is there to take its ports, so that a move cuts them briefly."""
    if owner not in allocation.movable:
        vrf = allocation.topology.vrf_of(owner)
        claims = (claim for claim in allocation.claims.values() if claim.owner == owner)
        views = (allocation.views.get(leaf) for claim in claims for leaf in claim.leaves)
        allocation.movable[owner] = not vrf or (
            not allocation.references.vrfs.unfinished.at(vrf)
            and all(view.has(Key("VRF", vrf)) for view in views if view)
        )
    return allocation.movable[owner]


def ports_that_may_now_move(allocation: PortAllocation) -> set[PortId]:
    """Returns the ports to refresh after a read that may have completed a VRF."""
    waiting = [owner for owner, can_move in allocation.movable.items() if not can_move]
    for owner in waiting:
        del allocation.movable[owner]
    ready = set(filter(partial(_can_move, allocation), waiting))
    return (
        {p for p in allocation.misplaced if allocation.assigned.owner_of[p] in ready}
        if ready
        else set()
    )


def _vrf_due(allocation: PortAllocation, owner: str, port: PortId) -> str:
    view = allocation.views.get(port.switch) if allocation.topology.keeps_vrfs_as_found else None
    if view and (one := view.vrfs.on_port.get(port.name)):
        return one.found_in if view.vrfs.owner_of(one.found_in) == owner else ""
    return allocation.topology.vrf_of(owner)


def _vrf_in_use(allocation: PortAllocation, owner: str, port: PortId, *, unless: str) -> str | None:
    """Returns the VRF in which running work may be using a port, with "" for no tenant's.

    That takes a permit that works there, or else a leaf that drops nothing yet.
    """
    view = allocation.views.get(port.switch)
    one = view.vrfs.on_port.get(port.name) if view else None
    if not (view and one) or one.vrf in (None, unless) or port.name in view.vrfs.exposed:
        return None
    is_anothers = one.vrf and view.vrfs.owner_of(one.vrf) != owner
    if is_anothers and allocation.topology.mode_of(port.switch) != "Enforce":
        return None  # It stays there in any case.
    is_permitted = (
        allocation.has_vrf_permit(owner, port) if one.vrf else allocation.holds(owner, port)
    )
    if not is_permitted and view.isolation.is_filtering:
        return None
    keys = (key for key in allocation.users(port) if allocation.claims[key].owner == owner)
    return None if all(map(allocation.is_unstarted, keys)) else one.vrf
