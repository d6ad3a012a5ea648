"""The connected and static routes that FRR selects, given the kernel's interfaces."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from railwright.lab.twin import links
from railwright.lab.twin.config import Config, Entry, text
from railwright.lab.twin.subnets import Address, parse_address

_HOP_FIELDS = ("nexthop", "ifname", "nexthop-vrf", "blackhole")


class RouteKey(NamedTuple):
    vrf: str
    prefix: str
    """A host route has no prefix length."""


class Hop(NamedTuple):
    vrf: str
    interface: str
    """Empty if the gateway is on no subnet of the switch, so that only BGP can resolve it."""
    gateway: str = ""


def local_routes(
    config: Config, vrfs: Mapping[str, str], addresses: Iterable[str]
) -> dict[RouteKey, tuple[Hop, ...]]:
    """Returns each route's next hops. A black hole has none."""
    routes: dict[RouteKey, tuple[Hop, ...]] = {}
    subnets: list[tuple[Hop, Address]] = []
    for name, _, prefix in (key.partition("|") for key in addresses):
        if (address := parse_address(prefix)) and not name.startswith("Loopback"):
            hop = Hop(vrfs.get(name, ""), name)
            routes.setdefault(RouteKey(hop.vrf, address.subnet), (hop,))
            subnets.append((hop, address))
    for key, entry in config.get("STATIC_ROUTE", {}).items():
        vrf, _, prefix = key.rpartition("|")
        vrf = links.vrf_of(vrf)
        hops = tuple(_active_hops(config, vrfs, subnets, vrf, entry))
        if (hops or "true" in text(entry, "blackhole")) and (address := parse_address(prefix)):
            routes.setdefault(RouteKey(vrf, address.subnet), hops)
    return routes


def _active_hops(
    config: Config,
    vrfs: Mapping[str, str],
    subnets: list[tuple[Hop, Address]],
    own_vrf: str,
    route: Entry,
) -> Iterator[Hop]:
    columns = (text(route, field).split(",") for field in _HOP_FIELDS)
    for gateway, interface, named_vrf, blackhole in zip_longest(*columns, fillvalue=""):
        vrf = links.vrf_of(named_vrf) if named_vrf else own_vrf
        gateway = "" if gateway in ("0.0.0.0", "::") else gateway
        if blackhole == "true":
            continue
        if interface:
            if links.has_device(config, interface) and vrfs.get(interface, "") == vrf:
                yield Hop(vrf, interface, gateway)
        elif ip := parse_address(gateway):
            near = (hop.interface for hop, s in subnets if hop.vrf == vrf and ip.overlaps_any([s]))
            yield Hop(vrf, next(near, ""), gateway)
