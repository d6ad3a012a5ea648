"""A claim: the owner, ports and profile that an intent resolves to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from railwright.api.errors import FieldError
from railwright.api.intent import FabricIntent, StaticKind
from railwright.api.port_ranges import as_ranges, expanded
from railwright.api.profile import TrafficProfile
from railwright.api.reasons import Reason
from railwright.common.text import listed, suggest
from railwright.topology.cabling import PortId, in_order
from railwright.topology.topology import Topology

MOST_PORTS_BY_NAME = 16_384
"""Above this, ports are stored as ranges, to fit the 1.5 MiB that etcd allows an object."""


@dataclass(frozen=True)
class Claim:
    owner: str
    ports: frozenset[PortId]
    profile: TrafficProfile | None = None
    since: str = ""
    """When it was made, in any form that sorts."""
    standing: StaticKind | None = None
    """Set on a static claim. An `Idle` one gives up each port to any other claim."""
    keeps_addresses: bool = False
    """Set if its Tenant is missing or has an invalid prefix, so that no port is renumbered."""
    unnamed: frozenset[PortId] = frozenset()
    """Those of its ports that it has only because they share an interface with the others."""

    @cached_property
    def leaves(self) -> frozenset[str]:
        return frozenset(port.switch for port in self.ports)


@dataclass
class Resolution:
    """An invalid intent still claims what can be resolved, so that a typo revokes nothing."""

    claim: Claim | None = None
    errors: list[FieldError] = field(default_factory=list)
    profile_error: FieldError | None = None
    """Kept apart from `errors`, because failed tuning never holds a job."""
    left_out: list[PortId] = field(default_factory=list)
    """Its ports on switches that are Planned or Fenced."""


def member_ports(
    intent: FabricIntent, topology: Topology
) -> tuple[dict[PortId, int], list[FieldError]]:
    """Returns the ports that an intent names, each with its member's index, and any errors."""
    ports: dict[PortId, int] = {}
    errors = []
    for index, member in enumerate(intent.spec.members):
        at = ("spec", "members", index)
        cabled = topology.ports_of(member.node)
        nics = [topology.ports[port].peer.nic or "" for port in cabled]
        if intent.spec.slurm and not topology.node_names.candidates(member.node):
            continue  # It may be on another fabric. The prolog checks that it is on some.
        if not cabled:
            problem = f"no Switch of Fabric {topology.fabric.name} is cabled to {member.node}"
            hint = suggest(member.node, topology.nodes, "name it as a port's peer")
            errors.append(FieldError(intent.ref, (*at, "node"), problem, hint, Reason.UNKNOWN_NODE))
            continue
        for position, nic in enumerate(member.nics or ()):
            if nic not in nics:
                problem, hint = f"{member.node} has no NIC {nic}", f"use {listed(nics, 8)}"
                path = (*at, "nics", position)
                errors.append(FieldError(intent.ref, path, problem, hint, Reason.UNKNOWN_NIC))
        wanted = member.nics or nics
        ports |= {port: index for port, nic in zip(cabled, nics, strict=True) if nic in wanted}
    return ports, errors


def held_ports(intent: FabricIntent) -> frozenset[PortId]:
    held = intent.status.holdings
    return frozenset(PortId(leaf.switch, port) for leaf in held for port in expanded(leaf.ports))


def as_holdings(ports: Collection[PortId]) -> list[dict[str, object]]:
    names = defaultdict(list)
    for port in in_order(ports):
        names[port.switch].append(port.name)
    written = as_ranges if len(ports) > MOST_PORTS_BY_NAME else list
    return [{"switch": switch, "ports": written(own)} for switch, own in names.items()]
