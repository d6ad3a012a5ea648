"""The ports of one port channel or VLAN have one owner at a time.

They have one subnet, and a VLAN bridges ARP and what is not IP, which no isolation rule stops. So a
claim on one of them is a claim on all, and it is served only once its owner has named them all.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set

from railwright.api.errors import FieldError
from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.configdb.interfaces import is_vlan
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology


def hosts_beside(topology: Topology, ports: Set[PortId]) -> frozenset[PortId]:
    """Returns the other host ports of these ports' interfaces."""
    others = topology.whole_interfaces(ports) - ports if topology.has_shared_interfaces else ()
    return frozenset(port for port in others if topology.ports[port].peer.node)


def why_partial(topology: Topology, unclaimed: Iterable[PortId]) -> tuple[str, str]:
    """Returns the problem and hint for the first interface that has one of these ports."""
    ports = in_order(unclaimed)
    switch, interface = ports[0].switch, topology.ports[ports[0]].routed_by
    rest = listed((topology.describe(p) for p in ports if p in topology.ports_with(ports[0])), 2)
    problem = f"{interface} of {switch} has one owner at a time, and this one does not claim {rest}"
    if not is_vlan(interface):
        return problem, "list all of the port channel's NICs, or none"
    command = f"`railwright split-vlan {switch} {interface}`"
    return problem, f"give it all the VLAN's nodes, or plan routed ports with {command}"


def partial_claim_errors(
    topologies: Mapping[str, Topology], claims: list[tuple[FabricIntent, Claim]]
) -> Iterator[FieldError]:
    """A job that is Ready had whole interfaces, and keeps them as it shrinks."""
    partial = [(i, c) for i, c in claims if c.unnamed and c.standing != "Idle" and not i.is_ready]
    named: dict[tuple[str, str], set[PortId]] = defaultdict(set)
    for intent, claim in claims if partial else ():
        named[intent.spec.fabric, claim.owner] |= claim.ports - claim.unnamed
    for intent, claim in partial:
        if unclaimed := claim.unnamed - named[intent.spec.fabric, claim.owner]:
            words = why_partial(topologies[intent.spec.fabric], unclaimed)
            yield FieldError(intent.ref, ("spec", "members"), *words, Reason.SHARED_INTERFACE)


def why_no_prefix(topology: Topology, owner: str, ports: Set[PortId]) -> tuple[str, str] | None:
    """Outside a VRF, only a routed port gets addresses in its tenant's prefix."""
    if not topology.has_shared_interfaces or owner not in topology.prefixes:
        return None
    hosts = () if topology.vrf_of(owner) else (port for port in ports if port in topology.hosts)
    if not (found := in_order(p for p in hosts if topology.ports[p].routed_by != p.name)):
        return None
    place = f"{topology.describe(found[0])} is on {topology.ports[found[0]].routed_by}"
    problem = f"{place}, which gets addresses in a Tenant's prefixes only in a VRF"
    return problem, "remove the prefixes, route the port, or set isolation.backend to Vrf"
