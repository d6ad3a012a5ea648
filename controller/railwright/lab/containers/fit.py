"""Checks that fabrics are small enough for a lab."""

from collections.abc import Collection

from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.lab.containers.kinds import CONTAINER, HOST_MIB, HWSKU, Kind
from railwright.topology.platforms import built_in
from railwright.topology.topology import Topology

LONGEST_NAME = 63
"""The longest host name that a container can have."""
MOST_CONTAINERS = 1000
"""The containers share one management bridge, and a Linux bridge has 1,023 ports."""


def require_fit(topologies: Collection[Topology], kind: Kind, memory_gib: float) -> None:
    """Raises an error that lists every limit that the fabrics exceed."""
    switches = [switch for topology in topologies for switch in topology.switches.values()]
    if not switches:
        raise UserError("There is no Switch among the resources; add their files with -f")
    peers = [port.peer for switch in switches for port in switch.spec.ports]
    hosts = len({(peer.node, peer.external) for peer in peers if not peer.switch})
    most_ports, problems = len(built_in()[HWSKU].ports), []

    if wide := [switch for switch in switches if len(switch.spec.ports) > most_ports]:
        uses = listed(f"{switch.name} uses {len(switch.spec.ports)}" for switch in wide)
        problems.append(f"A virtual switch has {most_ports} ports, and {uses}")

    def gib(of: Kind) -> float:
        return (len(switches) * of.mib + hosts * HOST_MIB) / 1024

    if gib(kind) > memory_gib:
        hint = "raise --memory if the machine has that much"
        if gib(CONTAINER) <= memory_gib:
            hint += f", or generate it with --kind {CONTAINER.name} ({gib(CONTAINER):,.1f} GiB)"
        problems.append(
            f"{counted(len(switches), f'{kind.name} switch')} at {kind.mib / 1024:g} GiB and "
            f"{counted(hosts, 'host')} at {HOST_MIB} MiB need {gib(kind):,.1f} GiB of memory, "
            f"and the limit is {memory_gib:,.1f} GiB; {hint}"
        )
    if (count := len(switches) + hosts) > MOST_CONTAINERS:
        problems.append(f"A lab has at most {MOST_CONTAINERS:,} containers, and this has {count:,}")
    if long := [switch.name for switch in switches if len(switch.name) > LONGEST_NAME]:
        problems.append(f"A host name has at most {LONGEST_NAME} characters; rename {listed(long)}")
    if problems:
        hint = "This does not fit a lab. Use a smaller fabric of the same shape, or `lab twin`."
        raise UserError("\n".join([*problems, hint]))
