"""Answers the start gate about single pods, each of which has only some of its claim's ports."""

from collections.abc import Collection
from dataclasses import replace

from railwright.api.reasons import Reason
from railwright.planner.model import Condition, Waiting
from railwright.planner.planner import Planner
from railwright.planner.ports import occupancy
from railwright.planner.status import vrfs
from railwright.planner.status.readiness import is_granted, is_miscabled, leaf_obstacles
from railwright.topology.cabling import PortId


def exposure(planner: Planner, key: str, ports: Collection[PortId]) -> Condition | None:
    """Returns why code must not start on these ports now, whatever was found before.

    Only what could let a packet pass between owners counts. A job that merely grows is not exposed.
    """
    allocator, open_leaves = planner.allocator, planner.open_leaves
    topology, claim = allocator.topology, allocator.claims.get(key)
    ports = [port for port in ports if topology.mode_of(port.switch) == "Enforce"]
    for port in ports:
        if port.switch in open_leaves.unread:
            return Waiting(Reason.SWITCH_UNREAD, f"{port.switch} cannot be read")
        if not claim or allocator.assigned.owner_of.get(port) != claim.owner:
            return Waiting(Reason.NOT_GRANTED, f"{topology.describe(port)} is not its job's")
        if allocator.blockers(claim.owner, port):
            message = f"{topology.describe(port)} is in another owner's rules"
            return Waiting(Reason.HANDOVER, message)
        if port.name in planner.views[port.switch].vrfs.exposed:
            return Waiting(Reason.NOT_GRANTED, f"{topology.describe(port)} has left its VRF")
    foreign = claim and occupancy.of_foreign_addresses(allocator, claim.owner, {*ports})
    return foreign or open_leaves.obstacle({port.switch for port in ports})


def startable(planner: Planner, key: str) -> frozenset[PortId]:
    """Returns the ports whose pods may start although their claim is not Ready as a whole.

    One pod's conflict or handover holds up no other, and a leaf that only observes holds up none.
    """
    allocator, contexts = planner.allocator, planner.context
    claim, mode_of = allocator.claims[key], allocator.topology.mode_of
    unguarded = frozenset(
        port
        for port in claim.ports
        if port.switch in allocator.views and mode_of(port.switch) == "Observe"
    )
    granted = frozenset(
        port
        for port in claim.ports - unguarded - allocator.reserved
        if is_granted(key, port, allocator)
        and not is_miscabled(key, port, allocator)
        and not allocator.blockers(claim.owner, port)
        and port not in allocator.numbering.clashes
    )
    obstacles = leaf_obstacles(replace(claim, ports=granted), allocator, contexts, released=False)
    is_clear = granted and allocator.numbering.is_clear(claim.owner)
    is_clear = is_clear and not any(vrfs.of_claim(claim, allocator))
    may_start = is_clear and all(found.reason == Reason.OBSERVING for _, found in obstacles)
    return unguarded | granted if may_start else unguarded
