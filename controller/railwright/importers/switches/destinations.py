"""Infers from switches' configurations what hosts may reach, besides each other."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from railwright.api.base import NAME_PATTERN
from railwright.common.text import listed
from railwright.configdb.config import OURS, Entry, entries, items_of
from railwright.importers.services import AT, Candidate, peer_candidate, propose
from railwright.importers.switches.survey import Survey
from railwright.importers.switches.wiring import Wiring
from railwright.isolation.backend import EVERYWHERE
from railwright.manifests.draft import Draft
from railwright.topology.addresses import AddressSet, Span, spans_in
from railwright.topology.cabling import PortId
from railwright.topology.identity import ADDRESSED

_MOST_TENANTS = 256
_MANAGEMENT, _LOOPBACKS = "a management network", "a switch's loopback"
_LINKS, _HOSTS = "a link between switches", "a host's subnet"
_UPLINK, _EXTERNAL, _UNUSED = "a link to a router", "external", "unused"
_REFUSED, _UNNAMED = "the subnet of hosts that cannot be isolated", "unnamed"
_UNDECIDED, _MAYBE_HOSTS = "undecided", "a subnet whose devices may be hosts"


def propose_services(draft: Draft, wiring: Wiring) -> None:
    subnets: dict[str, list[Span]] = defaultdict(list)
    attached: list[Candidate] = []
    routed: list[Candidate] = []
    routers: list[str] = []
    for survey in wiring.surveys.values():
        faces = _faces(survey, wiring)
        for interface, addresses in survey.addresses.items():
            subnets[faces[interface]] += addresses
            attached += _attached(survey, interface, faces[interface])
        subnets[_MANAGEMENT] += _management(survey)
        routed += _routed(survey, faces)
        routers += (f"{survey.name} {name}" for name, face in faces.items() if face == _UPLINK)
    hosts = wiring.subnets("host")
    permitted = [each for s in wiring.surveys.values() for each in _permitted(s, hosts)]
    barred = {what: AddressSet.of(subnets[what]) for what in (_LOOPBACKS, _LINKS, _HOSTS)}
    unlikely = {what: AddressSet.of(subnets[what]) for what in (_MANAGEMENT, _REFUSED, _UPLINK)}
    in_force = [*_in_force(draft, wiring, attached)]
    leaves = [survey.in_force for survey in wiring.surveys.values() if survey.isolated]
    # Any one owner's rules show all the services that are open to every tenant.
    if any(leaf.has_owners for leaf in leaves) and all(leaf.denies_by_default for leaf in leaves):
        passed = AddressSet.of(candidate.prefix for candidate in in_force)
        unlikely["what Railwright's rules drop now"] = AddressSet.of([EVERYWHERE]) - passed
    propose(draft, [*in_force, *attached, *routed, *permitted], barred, unlikely)
    if routers:
        words = "BGP and default routes do not show it"
        draft.todo(f"add what hosts must reach beyond {listed(routers)}: {words}", *AT)


def _faces(survey: Survey, wiring: Wiring) -> dict[str, str]:
    """Classifies each interface. If several classes apply, the least like a service wins."""
    faces: dict[str, str] = {}
    tables = {key.head: key.table for key, _ in entries(survey.config, *ADDRESSED)}
    for interface in survey.addresses:
        ports = [PortId(survey.name, name) for name in survey.interfaces.ports_under(interface)]
        wires = [wiring.wires[port] for port in ports if port in wiring.wires]
        kinds = {wire.kind for wire in wires}
        is_port, is_vlan = interface in survey.ports, interface.startswith("Vlan")
        has_hosts = any(wire.kind == "host" and (is_port or not wire.refusal) for wire in wires)
        if tables[interface] == "MGMT_INTERFACE":
            faces[interface] = _MANAGEMENT
        elif tables[interface] in ("LOOPBACK_INTERFACE", "VOQ_INBAND_INTERFACE"):
            faces[interface] = _LOOPBACKS
        elif any(port.name in survey.isolated for port in ports) or has_hosts:
            faces[interface] = _HOSTS
        elif not wires:
            faces[interface] = _UNUSED if is_vlan else _LINKS
        elif kinds == {"link"} if is_vlan else "link" in kinds:
            faces[interface] = _LINKS
        elif "host" in kinds:
            is_nameless = all(_is_nameless(survey, port, wiring) for port in ports)
            faces[interface] = _UNNAMED if is_nameless else _REFUSED
        elif all(wiring.faces_switch(port) for port in ports) or (
            survey.faces_router(interface) and (len(ports) == 1 or not is_vlan)
        ):
            faces[interface] = _UPLINK
        else:
            faces[interface] = _UNDECIDED if "undecided" in kinds else _EXTERNAL
    return faces


def _is_nameless(survey: Survey, port: PortId, wiring: Wiring) -> bool:
    wire = wiring.wires.get(port)
    if wire is None or wire.kind != "host":
        return True
    return wire.is_guess and not survey.neighbour(port.name).name and not survey.session(port.name)


def _attached(survey: Survey, interface: str, face: str) -> Iterator[Candidate]:
    place = f"{survey.name} {interface}"
    for prefix in survey.addresses[interface]:
        if face in (_UNNAMED, _REFUSED):  # _REFUSED is barred, so it is reported as left out.
            yield Candidate(interface, prefix, _MAYBE_HOSTS, place)
        elif face in (_EXTERNAL, _UNDECIDED):
            found = Candidate(interface, prefix, "a subnet with no host", place)
            if interface in survey.ports:
                found = peer_candidate(survey.neighbour(interface).name, prefix, place)
            yield found._replace(kind=_MAYBE_HOSTS) if face == _UNDECIDED else found


def _management(survey: Survey) -> Iterator[Span]:
    for _, entry in entries(survey.config, "MGMT_INTERFACE"):
        forced = spans_in(items_of(entry.get("forced_mgmt_routes")))
        yield from (span for span in forced if span.first)
    yield from spans_in([survey.management.address] if survey.management else [])


def _routed(survey: Survey, faces: dict[str, str]) -> Iterator[Candidate]:
    """Yields the static routes that leave the fabric."""
    outward = _EXTERNAL, _UNDECIDED, _UPLINK, _UNNAMED
    exits = {name for name, face in faces.items() if face in outward}
    near = AddressSet.of(span for name in exits for span in survey.addresses[name])
    for key, route in entries(survey.config, "STATIC_ROUTE"):
        vrf, _, prefix = key.name.rpartition("|")
        hops, ways = spans_in(items_of(route.get("nexthop"))), items_of(route.get("ifname"))
        leaves = any(hop in near for hop in hops) or exits.intersection(ways)
        if leaves and vrf != "mgmt" and set(items_of(route.get("blackhole"))) != {"true"}:
            for span in spans_in([prefix]):
                yield Candidate("routed", span, "what static routes lead to", survey.name)


def _permitted(survey: Survey, hosts: AddressSet) -> Iterator[Candidate]:
    """Yields the destinations that the site's own data ACLs permit hosts to reach."""
    for key, entry in entries(survey.config, "ACL_RULE"):
        table = survey.config.get("ACL_TABLE", {}).get(key.head)
        if not table or key.head.startswith(OURS):
            continue
        is_data = not str(table.get("type")).upper().startswith(("CTRLPLANE", "MIRROR"))
        rule = {field.upper(): value for field, value in entry.items()}
        sources = _matched(rule, "SRC")
        is_for_hosts = not sources or any(any(hosts.within(span)) for span in sources)
        if is_data and is_for_hosts and str(rule.get("PACKET_ACTION")).upper() == "FORWARD":
            kind = "all ports and protocols of what the site's rules permit"
            for span in _matched(rule, "DST"):
                yield Candidate(key.head, span, kind, f"{survey.name} {key.name}")


def _matched(rule: Entry, end: str) -> list[Span]:
    return [*spans_in(str(rule.get(f"{end}_{field}")) for field in ("IP", "IPV6"))]


def _in_force(draft: Draft, wiring: Wiring, attached: list[Candidate]) -> Iterator[Candidate]:
    """Yields the services in Railwright's rules. Those merge neighbours, so split by tenant."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for survey in wiring.surveys.values():
        for tenant, services in survey.in_force.services.items():
            spans[tenant] += services
    reach = {tenant: AddressSet.of(spans[tenant]) for tenant in sorted(spans)}
    named = [name for name in reach if len(name) <= 63 and re.fullmatch(NAME_PATTERN, name)]
    if unnamed := [name for name in reach if name not in named[:_MOST_TENANTS]]:
        draft.todo(f"add the tenants behind {listed(unnamed)} to the services that they use", *AT)
    edges = {edge for a in reach.values() for span in a.spans for edge in (span[0], span[1] + 1)}
    for part in (Span(first, after - 1) for first, after in pairwise(sorted(edges))):
        if users := [tenant for tenant, addresses in reach.items() if part in addresses]:
            tenants = tuple(tenant for tenant in named[:_MOST_TENANTS] if tenant in users)
            for prefix in part.prefixes():
                name = next((c.name for c in attached if c.prefix.overlaps(prefix)), "service")
                yield Candidate(name, prefix, "what is in force", "Railwright's rules", tenants)
