"""Explains what keeps a tenant from its prefix, and what to do about it."""

from collections.abc import Collection, Iterator

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.isolation.tenant_addresses import Trace
from railwright.planner.model import Condition, Refused, Waiting
from railwright.planner.ports import stale_neighbours
from railwright.planner.ports.allocator import PortAllocator
from railwright.topology.addresses import AddressSet
from railwright.topology.cabling import PortId, in_order


def of_prefix(allocator: PortAllocator, owner: str) -> Iterator[Condition]:
    if allocator.numbering.is_clear(owner):
        return
    references, prefixes = (
        allocator.references,
        listed(allocator.topology.prefixes.get(owner, ())) or allocator.topology.vrf_of(owner),
    )
    for other in sorted(references.intruders[owner]):
        yield _intruder(allocator, owner, other)
    for port in in_order(references.astray[owner]):
        addresses = allocator.views[port.switch].addresses
        traces = sorted(addresses.possible) + sorted(addresses.stale_neighbours)
        trace = next(t for t in traces if (t.port, t.prefix.owner) == (port.name, owner))
        holder = listed(sorted(references.sources[port])) or "no tenant"
        problem = f"{prefixes} would lead to {port}, a port of {holder}"
        if trace in addresses.stale_neighbours:
            yield _stale_neighbours(allocator, problem, port.switch, [trace])
        yield Waiting(Reason.PREFIX_IN_USE, f"{problem}, until {trace.name} has gone")
    why = f"{prefixes} may be another's on {listed(sorted(allocator.numbering.unrecalled))}"
    yield Waiting(Reason.SWITCH_UNREAD, f"{why}, whose ledger has not been read")


def of_offset(allocator: PortAllocator, port: PortId) -> Condition:
    leaf, trace = allocator.numbering.clashes[port]
    problem = f"the address of {port} in the prefix of {trace.prefix.owner} is not free"
    if trace in allocator.views[leaf].addresses.stale_neighbours:
        return _stale_neighbours(allocator, problem, leaf, [trace])
    other = PortId(leaf, trace.port)
    why = f"{other} may still have {trace.span}, and keeps it until it leaves the tenant"
    return Waiting(Reason.PREFIX_IN_USE, f"{problem}: {why}")


def of_foreign_addresses(
    allocator: PortAllocator, owner: str, ports: Collection[PortId]
) -> Condition | None:
    """Refuses a port to which someone has added an address that another owner's rules reach."""
    rules = allocator.references.tenant_rules
    for leaf in sorted({port.switch for port in ports} & allocator.views.keys()):
        for entry, span in sorted(allocator.views[leaf].addresses.foreign):
            others = (o for o in rules if o != owner and any(map(span.overlaps, rules[o])))
            if (port := PortId(leaf, entry.split("|")[1])) in ports and (who := listed(others)):
                problem = f"{entry} on {leaf} lets {who} reach {port}; remove it"
                vaguely = f"{port} has an address that others can reach; see that Switch"
                return Refused(Reason.PREFIX_IN_USE, problem, vaguely)
    return None


def _intruder(allocator: PortAllocator, owner: str, other: str) -> Condition:
    references, prefixes = allocator.references, listed(allocator.topology.prefixes[owner])
    placed = references.tenant_prefixes
    switches = {name for p in placed if p.owner == other for name in placed[p]}
    where = listed(sorted(switches or references.leaves[other]))
    if "|" in other:
        problem = f"{other} on {where} lies inside {prefixes}"
        return Refused(Reason.PREFIX_IN_USE, f"{problem}; remove it, or choose another prefix")
    declared = AddressSet.of(allocator.topology.prefixes[owner])
    for leaf in sorted(switches):
        found = sorted(allocator.views[leaf].addresses.stale_neighbours)
        theirs = (trace for trace in found if trace.prefix.owner == other)
        if traces := [trace for trace in theirs if any(declared.within(trace.prefix.span))]:
            return _stale_neighbours(allocator, f"{prefixes} is not free", leaf, traces)
    problem = f"{other} may still have a rule, an address or a neighbour in {prefixes}"
    return Waiting(Reason.PREFIX_IN_USE, f"{problem} on {where}; it is free once those have gone")


def _stale_neighbours(
    allocator: PortAllocator, problem: str, leaf: str, traces: list[Trace]
) -> Condition:
    condition = stale_neighbours.obstacle(allocator.topology, allocator.views[leaf], traces)
    return type(condition)(Reason.PREFIX_IN_USE, f"{problem}: {condition.message}")
