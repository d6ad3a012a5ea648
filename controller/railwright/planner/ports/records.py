"""Works out which ports an intent's status must list, and which it may now give up."""

from collections.abc import Iterable

from railwright.planner.context import SwitchContext
from railwright.planner.model import Record
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.status.health import stuck_owners
from railwright.topology.cabling import PortId
from railwright.topology.owners import NO_OWNER


def to_record(key: str, allocator: PortAllocator) -> Record | None:
    """Returns a claim's assigned ports, and any former ones that are not yet seen revoked."""
    references, owner_of = allocator.references, allocator.assigned.owner_of
    claim, record = allocator.claims.get(key), references.records.get(key)
    if claim and record and record.owner == NO_OWNER != claim.owner:
        # Its pods left no rule behind, so they pass to their new Tenant once they are alone.
        kept = record.ports & claim.ports
        if NO_OWNER in map(owner_of.get, kept):
            return Record(NO_OWNER, kept)
        record = Record(claim.owner, frozenset())
    if not (source := record or claim):
        return None
    owner = source.owner
    claimed = claim.ports if claim and claim.owner == owner else frozenset()
    ours = {port for port in claimed if owner_of.get(port) == owner}
    ports = set(filter(allocator.is_usable, ours if allocator.topology.writable else ()))
    for port in record.ports if record else ():
        heirs = references.recorded[port] & allocator.claimants[port] - {key}
        inherited = any(references.records[heir].owner == owner for heir in heirs)
        if port in ours or (owner in references.writers(port) and not inherited):
            ports.add(port)
    return Record(owner, frozenset(ports)) if ports else None


def stranded(leaves: Iterable[SwitchContext], allocator: PortAllocator) -> set[PortId]:
    """Returns the ports that stay with their last owner, as revoking them does not fit a budget."""
    owners = {owner for leaf in leaves if leaf.view.was_read for owner in stuck_owners(leaf)}
    owner_of = allocator.assigned.owner_of
    records = (record for record in allocator.references.records.values() if record.owner in owners)
    return {port for r in records for port in r.ports if owner_of.get(port) != r.owner}
