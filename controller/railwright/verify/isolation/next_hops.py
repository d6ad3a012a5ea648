"""Checks that IPv6 routes reach the ASIC, which learns link-local next hops only if enabled.

FRR installs a route by the peer's link-local address, unless a route map prefers the global one.
bgpcfgd's templates have such a map, and frrcfgd's have none.
"""

from collections.abc import Iterator
from itertools import compress

from railwright.common.text import listed
from railwright.configdb.bgp_policy import LINK_LOCAL
from railwright.configdb.config import Entry, items_of, natural
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.switch import CheckedSwitch, span_in
from railwright.verify.model.bgp import family_of

_TABLES = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE")


def check_next_hops(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    tables = [*map(switch.table, _TABLES)]
    rows = (row for table in tables for row in compress(table.items(), table.values()))
    accepting = {name for name, entry in rows if entry.get(LINK_LOCAL) == "enable"}
    if ports := sorted(accepting & switch.host_interfaces.keys(), key=natural):
        yield switch.caveat(
            f"the ASIC learns the link-local neighbours of {listed(ports)}, and is trusted to "
            "route nothing to them"
        )
    if not any(span.version == 6 for span in switch.host_addresses.spans[-1:]):
        return
    for interface, peer in _ipv6_sessions(switch):
        family = family_of(switch.config, peer, "ipv6_unicast")
        is_active = family.get("admin_status") in ("up", "true")
        if is_active and interface not in accepting and not _prefers_global(switch, family):
            message = "IPv6 routes by its link-local next hops never reach the ASIC"
            remedy = f"apply the static configuration, or enable the interface's {LINK_LOCAL}"
            ports = sorted(switch.ports_behind(interface))
            yield switch.finding("Unreachable", LINK_LOCAL, message, remedy, *ports)
    yield from _in_vrfs(switch) if switch.is_managed and switch.interfaces.vrfs else ()


def _in_vrfs(switch: CheckedSwitch) -> Iterator[Finding]:
    """Checks the sessions of VRF-lite, whose sub-interfaces take no link-local neighbour."""
    for vrf, peer in (key.partition("|")[::2] for key in switch.table("BGP_NEIGHBOR")):
        span = span_in(peer) if ":" in peer and switch.holder_of(vrf) else None
        family = family_of(switch.config, peer, "ipv6_unicast", vrf) if span else {}
        if span and span in switch.all_link_subnets and not _prefers_global(switch, family):
            message = f"IPv6 routes of {vrf} have link-local next hops, and never reach the ASIC"
            remedy = "apply the static configuration, whose route map prefers global next hops"
            yield switch.finding("Unreachable", f"VRF|{vrf}", message, remedy)


def _ipv6_sessions(switch: CheckedSwitch) -> Iterator[tuple[str, str]]:
    """Yields the interface and peer of each IPv6 session that may run over a link."""
    peers = {key.removeprefix("default|") for key in switch.table("BGP_NEIGHBOR")}
    by_address = {span: peer for peer in peers if ":" in peer and (span := span_in(peer))}
    on_links = {span: peer for span, peer in by_address.items() if span in switch.link_subnets}
    for interface in switch.routed.keys() | peers:
        is_shared = switch.interfaces.vrf_of(interface) in switch.underlay
        if is_shared and not switch.ports_behind(interface).isdisjoint(switch.links):
            own = [span for span in switch.routed.get(interface, ()) if span.version == 6]
            near = (peer for at, peer in on_links.items() if any(map(at.overlaps, own)))
            yield from ((interface, peer) for peer in {*near, *peers & {interface}})


def _prefers_global(switch: CheckedSwitch, family: Entry) -> bool:
    names = items_of(family.get("route_map_in"))
    permits = [
        clause.get("set_ipv6_next_hop_prefer_global") == "true"
        for key, clause in switch.table("ROUTE_MAP").items()
        if key.rpartition("|")[0] in names and clause.get("route_operation") == "permit"
    ]
    return bool(permits) and all(permits)
