"""ARP/ND entries that outlast a port's address. Each still routes its tenant's traffic there."""

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.isolation.tenant_addresses import Trace
from railwright.planner.context import SwitchContext
from railwright.planner.model import Condition, Refused, Waiting
from railwright.planner.status.health import why_unwritten
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId
from railwright.topology.chassis import namespace_of
from railwright.topology.topology import Topology


def obstacle(topology: Topology, view: SwitchView, traces: list[Trace]) -> Condition:
    leaf, error = view.switch, view.addresses.clearing_error
    entries = listed((f"{t.name} of {t.prefix.owner} on {t.port}" for t in traces), 2)
    problem = f"{leaf} still has a neighbour entry for {entries}"
    if topology.fabric.spec.isolation.clear_neighbours and not error:
        return Waiting(Reason.NEIGHBOUR_LINGERS, f"{problem}; it is being cleared")
    asic = namespace_of(topology.switches[leaf].spec, topology.platform(leaf))
    hint = f"run {listed((f'`{_command(trace.name, asic)}`' for trace in traces), 2)} there"
    if error:
        return Refused(Reason.NEIGHBOUR_LINGERS, f"{problem}: {error}; {hint}")
    return Refused(Reason.NEIGHBOUR_LINGERS, f"{problem}; {hint}, or set isolation.clearNeighbours")


def _command(ip: str, asic: str) -> str:
    if asic:
        return f"sudo ip -n {asic} neigh flush to {ip}"
    return f"sonic-clear {'ndp' if ':' in ip else 'arp'} {ip}"


def is_awaited(context: SwitchContext) -> bool:
    """Whether one of a switch's entries keeps a port or a prefix from its next owner."""
    allocator, references, leaf = context.allocator, context.allocator.references, context.switch
    return any(
        allocator.assigned.owner_of.get(PortId(leaf, trace.port)) not in (None, trace.prefix.owner)
        or references.astray.has(trace.prefix.owner, PortId(leaf, trace.port))
        or (leaf, trace) in allocator.numbering.clashes.values()
        or any(references.intruders.has(t, trace.prefix.owner) for t in context.topology.prefixes)
        for trace in context.view.addresses.stale_neighbours
    )


def to_clear(context: SwitchContext) -> list[str]:
    topology, leaf = context.topology, context.switch
    stale = context.view.addresses.stale_neighbours
    if not (stale and topology.fabric.spec.isolation.clear_neighbours):
        return []
    if why_unwritten(context) or context.opening is not None or not topology.is_writable(leaf):
        return []
    return sorted(trace.name for trace in stale)
