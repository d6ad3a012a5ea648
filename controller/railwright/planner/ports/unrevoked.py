"""Reports permits that outlast their jobs, because their leaves may not be written to."""

from railwright.api.reasons import Reason
from railwright.common.text import counted, listed
from railwright.configdb.config import natural
from railwright.planner.model import Condition, Refused
from railwright.planner.ports.allocator import PortAllocator


def unrevoked_permits(allocator: PortAllocator) -> Condition | None:
    topology, sources = allocator.topology, allocator.references.sources
    ports = [
        port
        for leaf in allocator.views
        if not topology.is_writable(leaf)
        for port in topology.host_ports(leaf)
        if sources[port] - {allocator.assigned.owner_of.get(port)}
    ]
    if not ports:
        return None
    spec, leaves = topology.fabric.spec, sorted({port.switch for port in ports}, key=natural)
    if spec.mode == "Observe":
        why, hint = "the Fabric's mode is Observe", "set it to Enforce"
    elif spec.suspend:
        why, hint = "the Fabric is suspended", "set suspend to false"
    else:
        why, hint = "the mode there is Observe", "take it off those Switches"
    return Refused(
        Reason.PERMITS_NOT_REVOKED,
        f"jobs that have ended still have permits on {counted(len(ports), 'port')} of "
        f"{listed(leaves)}, so whoever runs there next can reach their owners' hosts. They stay "
        f"because {why}; {hint}, or restore the switches with `railwright unmanage`",
    )
