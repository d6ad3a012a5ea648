"""Checks how VRFs cross between switches: none is joined to another, and each reaches every leaf.

Under an External underlay only the first is checked, and only as far as CONFIG_DB shows it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from railwright.common.grouping import multimap
from railwright.topology.addresses import host_part, subnet
from railwright.topology.cabling import PortId
from railwright.verify.findings import Finding, Report
from railwright.verify.model.bgp import Policy, Session
from railwright.verify.transport.network import Network
from railwright.verify.transport.switch_links import LinkEnd, SwitchLinks
from railwright.verify.transport.switch_vrfs import Router, SwitchVrfs, Tagged

_NO_ROUTER = Router(None, Policy(), False)
_NO_SESSION = Session("has no BGP session with {address}")
_APPLY = "apply the static configuration, which carries every tenant's VRF on every link"


def check_joins(network: Network, report: Report) -> None:
    if not any(switch.vrfs for switch in network.switches.values()):
        return
    remedy = _APPLY if network.is_managed else "give each VRF one tag and one name at both ends"
    for link in (link for link in network.links if link.settings):
        for port, far in ((link.near, link.far), (link.far, link.near)):
            for message, like in _mismatches(network, port, far):
                finding = Finding("VrfMismatch", port.switch, (port.name,), message, "", remedy)
                report.add(finding, like=like)
    read = {name: switch.vrfs for name, switch in network.switches.items() if switch.vrfs}
    for finding in (*_of_vnis(network, read), *_of_leaks(read)):
        report.add(finding)


def _of_leaks(read: Mapping[str, SwitchVrfs]) -> Iterator[Finding]:
    """Reports routes to services whose next hop is an address that no other switch advertises."""
    origins = multimap((prefix, name) for name, own in read.items() for prefix in own.originates)
    for name, own in read.items():
        for hop in sorted(own.leaks_by):
            if all(origins.get(prefix, [name]) == [name] for prefix in hop.supernets()):
                message = f"its routes to services lead to {hop}, which no other switch advertises"
                remedy = "apply the static configuration to every switch"
                yield Finding("ServiceCut", name, (), message, "STATIC_ROUTE", remedy)


def _tags(network: Network, port: PortId) -> dict[int, Tagged]:
    if vrfs := network.switches[port.switch].vrfs:
        return vrfs.tags[port.name]
    return {0: Tagged(port.name, "", "", ())}


def _mismatches(network: Network, port: PortId, far: PortId) -> Iterator[tuple[str, object]]:
    """Yields each difference once, at the end that is not as the Tenant says if only one is."""
    ours, theirs = _tags(network, port), _tags(network, far)
    declared = {vrf.vlan: vrf.name for vrf in network.topology.vrfs.values()}
    their_tags = {end.vrf: tag for tag, end in theirs.items()}
    for tag, end in ours.items():
        if (other := theirs.get(tag)) and other.vrf != end.vrf:
            wanted = declared.get(tag, "")
            if (end.vrf != wanted, port) > (other.vrf != wanted, far):
                here, there = (each.vrf or "no tenant's VRF" for each in (end, other))
                where = f"{end.name} is in {here}, but {other.name} of {far.switch} is in {there}"
                yield f"{where}, so the link joins them", (here, there)
        elif not other and end.vrf and (its := their_tags.get(end.vrf, tag)) not in ours:
            is_odd = (declared.get(tag) != end.vrf, port) > (declared.get(its) != end.vrf, far)
            if is_odd:
                yield f"it tags {end.vrf} with {tag}, but {far} with {its}", (end.vrf, tag, its)


def _of_vnis(network: Network, read: Mapping[str, SwitchVrfs]) -> Iterator[Finding]:
    """Reports, for each VNI and each VRF, the switches that differ from most."""
    users = multimap((pair, name) for name, vrfs in read.items() for pair in vrfs.vnis.items())
    of_vni: dict[str, str] = {}
    of_vrf: dict[str, str] = {}
    for (vrf, vni), _ in Counter({pair: len(names) for pair, names in users.items()}).most_common():
        usual_vrf, usual_vni = of_vni.setdefault(vni, vrf), of_vrf.setdefault(vrf, vni)
        if usual_vrf != vrf:
            where = f"as {usual_vrf} has on {users[usual_vrf, vni][0]}"
            message = f"{vrf} has VNI {vni}, {where}, so EVPN joins them"
        elif usual_vni != vni:
            message = f"{vrf} has VNI {vni}, but {usual_vni} on {users[vrf, usual_vni][0]}"
        else:
            continue
        remedy = "give each VRF a VNI of its own, the same on every switch"
        yield from (Finding("VrfMismatch", n, (), message, "VRF", remedy) for n in users[vrf, vni])
    tenants = of_vrf.keys() & {vrf.name for vrf in network.topology.vrfs.values()}
    for name in sorted(read.keys() & network.topology.host_leaves) if tenants else ():
        own = read[name]
        tagged = {end.vrf for tags in own.tags.values() for end in tags.values()}
        for vrf in sorted((tenants & own.routers.keys()) - own.vnis.keys() - tagged):
            message = f"{vrf} has no VNI, but {of_vrf[vrf]} on {users[vrf, of_vrf[vrf]][0]}"
            yield Finding("VrfMismatch", name, (), message, "VRF", f"set its vni to {of_vrf[vrf]}")


def carriers(network: Network) -> Iterator[Network | None]:
    """Yields the graph of each tenant's VRF, or None if it routes as the default VRF does."""
    topology, switches = network.topology, network.switches
    names = {vrf.name for vrf in topology.vrfs.values()}
    names.update(*(switch.vrfs.undeclared for switch in switches.values() if switch.vrfs))
    if not (names and network.is_managed and network.links):
        return
    ends = {
        port: {end.vrf: (tag, end) for tag, end in _tags(network, port).items()}
        for link in network.links
        for port in ((link.near, link.far) if link.settings else ())
    }
    usual = _routing_inputs(network)
    for vrf in sorted(names):
        views = {name: _as_seen_in(network, name, vrf, ends) for name in switches}
        carrier = Network(topology, views, vrf)
        yield carrier if _routing_inputs(carrier) != usual else None


def _routing_inputs(network: Network) -> object:
    """Routes depend on which switches share an AS, and not on its number."""
    first: dict[int | None, str] = {None: ""}
    routers = [(first.setdefault(n.asn, n.name), n.policy) for n in network.nodes if n.links]
    leaves = network.topology.host_leaves
    silent = [n for n, own in network.switches.items() if n in leaves and not own.advertises_hosts]
    return routers, silent, [link.near for link in network.unused]


def _as_seen_in(
    network: Network, switch: str, vrf: str, ends: dict[PortId, dict[str, tuple[int, Tagged]]]
) -> SwitchLinks:
    links, seen = network.switches[switch], {}
    router = links.vrfs.routers.get(vrf) if links.vrfs else None
    for name, end in links.ends.items():
        port = PortId(switch, name)
        far = network.topology.far_end(port)
        if port not in ends or not far:
            seen[name] = end
        elif not router or not (own := ends[port].get(vrf)):
            why = f"has no interface in {vrf}" if router else f"is on a switch that lacks {vrf}"
            seen[name] = end._replace(why_unrouted=why)
        else:
            seen[name] = _end_in_vrf(end, own, ends[far].get(vrf))
    return SwitchLinks(*(router or _NO_ROUTER), links.edge_gbps, seen)


def _end_in_vrf(
    end: LinkEnd, ours: tuple[int, Tagged], theirs: tuple[int, Tagged] | None
) -> LinkEnd:
    """A fault that is only the far end's is left for that end to report."""
    (tag, own), (its_tag, other) = ours, theirs or ours
    why = own.why_down or (f"tags it with {tag}, not {its_tag}" if tag != its_tag else "")
    by_subnet = {subnet(peering.address): peering for peering in own.peerings}
    sessions, peers = [], []
    for address in (peering.address for peering in other.peerings) if theirs else ():
        if peering := by_subnet.get(subnet(address)):
            peers.append(host_part(address))
            sessions.append(peering.sessions.get(peers[-1], _NO_SESSION))
        else:
            why = why or f"has no address in {subnet(address)} on {own.name}"
    return end._replace(why_unrouted=why, sessions=(*sessions,), peers=(*peers,))


def add_vrf_findings(vrf: str, found: Report, report: Report) -> None:
    """Adds what a VRF has and the default one has not. Alike ones of several VRFs are merged."""
    known = {
        (f.kind, f.switch, f.ports)
        for f in (*report.findings, *report.warnings)
        if not f.cause.startswith("VRF|")
    }
    for findings, fails in ((found.findings, True), (found.warnings, False)):
        for finding in (f for f in findings if (f.kind, f.switch, f.ports) not in known):
            remedy = finding.remedy if finding.kind == "BufferCycle" else _APPLY
            message, like = f"in {vrf}, {finding.message}", finding.message.replace(vrf, "")
            named = replace(finding, message=message, cause=f"VRF|{vrf}", remedy=remedy)
            report.add(named, fails=fails, like=like)
