"""Permits that outlast their jobs, because their leaves may not be written to."""

from railwright.api.faults import counted, listed
from railwright.configdb.config import natural
from railwright.plan.grants import Grants
from railwright.plan.model import Refused, Verdict


def unrevoked_permits(grants: Grants) -> Verdict | None:
    topology, sources, owner_of = grants.topology, grants.mentions.sources, grants.assigned.owner_of
    ports = [
        port
        for leaf in grants.views
        if not topology.is_writable(leaf)
        for port in topology.host_ports(leaf)
        if sources[port] - {owner_of.get(port)}
    ]
    if not ports:
        return None
    spec, leaves = topology.fabric.spec, sorted({port.switch for port in ports}, key=natural)
    if spec.mode == "Observe":
        why, remedy = "the Fabric's mode is Observe", "set it to Enforce"
    elif spec.suspend:
        why, remedy = "the Fabric is suspended", "set suspend to false"
    else:
        why, remedy = "the mode there is Observe", "take it off those Switches"
    return Refused(
        "PermitsNotRevoked",
        f"jobs that have ended still have permits on {counted(len(ports), 'port')} of "
        f"{listed(leaves)}, so whoever runs there next can reach their owners' hosts. They stay "
        f"because {why}; {remedy}, or hand the switches back with `railwright unmanage`",
    )
