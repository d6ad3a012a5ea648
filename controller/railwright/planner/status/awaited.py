"""Works out which switches an intent waits for, so that news of no other need wake it."""

from collections.abc import Set
from typing import NamedTuple

from railwright.planner.planner import Planner
from railwright.planner.status.readiness import is_granted, leaf_obstacles
from railwright.topology.cabling import PortId


class Awaited(NamedTuple):
    """Switches, of which the Planner must report one or all as changed before a wait can end."""

    switches: Set[str]
    needs_all: bool = False


def for_release(planner: Planner, key: str) -> Awaited:
    """Returns what a claim that is not Ready waits for. `OpenLeaves` reports its own changes."""
    allocator = planner.allocator
    claim = allocator.claims[key]
    if allocator.unknown:
        return Awaited(set(allocator.unknown), needs_all=True)
    # Whatever keeps a port from the claim, its leaf is reported when the port is granted.
    ports = allocator.due_to(claim)
    if leaves := {port.switch for port in ports if not is_granted(key, port, allocator)}:
        return Awaited(leaves, needs_all=True)
    obstacles = leaf_obstacles(claim, allocator, planner.context, key in allocator.released)
    if leaves := {leaf for leaf, _ in obstacles}:
        return Awaited(leaves, needs_all=True)
    return Awaited(claim.leaves | allocator.leaves(claim.owner))


def for_revocation(planner: Planner, owner: str, ports: Set[PortId]) -> Awaited:
    """Returns what must change before an owner's former ports may leave its record."""
    references = planner.allocator.references
    if leaves := {port.switch for port in ports if references.sources.has(port, owner)}:
        return Awaited(leaves, needs_all=True)
    others = references.switches_of(owner) | references.unknown_leaves(owner)
    return Awaited(others | {port.switch for port in ports})
