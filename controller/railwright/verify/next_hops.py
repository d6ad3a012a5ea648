"""Checks that IPv6 routes reach the ASIC, which knows a link-local next hop only where told to.

FRR installs a route by the peer's link-local address, unless a route map prefers the global one.
bgpcfgd's templates have such a map, and frrcfgd's have none.
"""

from collections.abc import Iterator

from railwright.common.text import listed
from railwright.configdb.bgp_policy import LINK_LOCAL
from railwright.configdb.config import Entry, items_of, natural
from railwright.verify.bgp import family_of
from railwright.verify.findings import Caveat, Finding
from railwright.verify.subject import Subject, span_in

_TABLES = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE")


def check_next_hops(subject: Subject) -> Iterator[Finding | Caveat]:
    rows = (row for table in _TABLES for row in subject.table(table).items())
    accepting = {name for name, entry in rows if entry.get(LINK_LOCAL) == "enable"}
    if ports := sorted(accepting & subject.hosts.keys(), key=natural):
        yield subject.caveat(
            f"the ASIC learns the link-local neighbours of {listed(ports)}, and is trusted to "
            "route nothing to them"
        )
    if not any(span.version == 6 for span in subject.host_addresses.spans[-1:]):
        return
    for interface, peer in _ipv6_sessions(subject):
        family = family_of(subject.config, peer, "ipv6_unicast")
        is_active = family.get("admin_status") in ("up", "true")
        if is_active and interface not in accepting and not _prefers_global(subject, family):
            message = "IPv6 routes by its link-local next hops never reach the ASIC"
            remedy = f"apply the base, or set the interface's {LINK_LOCAL} to enable"
            ports = sorted(subject.ports_behind(interface))
            yield subject.finding("Unreachable", LINK_LOCAL, message, remedy, *ports)


def _ipv6_sessions(subject: Subject) -> Iterator[tuple[str, str]]:
    """The interface and the peer of each that may run over a link."""
    peers = {key.removeprefix("default|") for key in subject.table("BGP_NEIGHBOR")}
    by_address = {span: peer for peer in peers if ":" in peer and (span := span_in(peer))}
    on_links = {span: peer for span, peer in by_address.items() if span in subject.link_subnets}
    for interface in subject.routed.keys() | peers:
        if not subject.ports_behind(interface).isdisjoint(subject.links):
            own = [span for span in subject.routed.get(interface, ()) if span.version == 6]
            near = (peer for at, peer in on_links.items() if any(map(at.overlaps, own)))
            yield from ((interface, peer) for peer in {*near, *peers & {interface}})


def _prefers_global(subject: Subject, family: Entry) -> bool:
    names = items_of(family.get("route_map_in"))
    permits = [
        clause.get("set_ipv6_next_hop_prefer_global") == "true"
        for key, clause in subject.table("ROUTE_MAP").items()
        if key.rpartition("|")[0] in names and clause.get("route_operation") == "permit"
    ]
    return bool(permits) and all(permits)
