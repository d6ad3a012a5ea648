"""Reads STATIC_ROUTE, whose fields list one value for each next hop."""

from typing import NamedTuple

from railwright.configdb.config import Entry, items_of
from railwright.topology.addresses import Span, subnet
from railwright.verify.model.interfaces import DEFAULT_VRF, InterfaceMap

_UNSPECIFIED = (subnet("0.0.0.0/32"), subnet("::/128"))


class StaticRoute(NamedTuple):
    key: str
    vrf: str
    prefix: Span
    hops: list[Span]
    interfaces: list[str]
    next_vrfs: set[str]
    """Each VRF in which a next hop may be looked up, or that an outgoing interface is in."""
    discards: bool


def read_route(name: str, entry: Entry, interfaces: InterfaceMap) -> StaticRoute | None:
    """Returns None if the prefix or a next hop is not an address."""
    vrf, _, prefix = name.rpartition("|")
    try:
        span, given = subnet(prefix), [*map(subnet, items_of(entry.get("nexthop")))]
    except ValueError:
        return None
    vrf, names = vrf or DEFAULT_VRF, [*items_of(entry.get("ifname"))]
    vrfs = {*items_of(entry.get("nexthop-vrf"))}
    vrfs |= {interfaces.vrf_of(name) for name in names if interfaces.entry(name) is not None}
    hops = [hop for hop in given if hop not in _UNSPECIFIED]
    discards = "true" in items_of(entry.get("blackhole"))
    return StaticRoute(f"STATIC_ROUTE|{name}", vrf, span, hops, names, vrfs or {vrf}, discards)
