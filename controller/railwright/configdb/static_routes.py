"""Static routes from one VRF into another, in the forms that both FRR and orchagent act on."""

from ipaddress import ip_interface

from railwright.configdb.config import Config, Entry, Key, lookup

ROUTES, NETWORKS = "STATIC_ROUTE", "BGP_GLOBALS_AF_NETWORK"
_NEXTHOP_VRF = "nexthop-vrf"

# The keys are prefixes, so these fields take the place of an `RW_` name.
_DISTANCE = "17"
"""Below eBGP's 20, so that a return route wins over that of the leaf that last had the address."""
RETURN_NETWORK: Entry = {"backdoor": "false"}


def route_key(vrf: str, prefix: str) -> Key:
    return Key(ROUTES, f"{vrf}|{prefix}")


def network_key(prefix: str) -> Key:
    """Returns the key that has BGP advertise a prefix while the default VRF has a route to it."""
    return Key(NETWORKS, f"default|ipv{6 if ':' in prefix else 4}_unicast|{prefix}")


def leak_into(vrf: str, **next_hop: str) -> Entry:
    """Returns a route whose `nexthop` or `ifname` is in another VRF."""
    return {**next_hop, _NEXTHOP_VRF: vrf, "distance": _DISTANCE}


def is_our_leak(route: Entry) -> bool:
    return _NEXTHOP_VRF in route and route.get("distance") == _DISTANCE


def is_sites_route(config: Config, key: Key) -> bool:
    route = lookup(config, key)
    return route is not None and not is_our_leak(route)


def route_to_neighbours(interface: str, vrf: str, address: str) -> tuple[str, Entry]:
    """Returns the prefix and the route by which other VRFs reach an interface's neighbours.

    A route to the interface alone may send every packet through the CPU, since an ASIC keeps
    neighbours by VRF. So the only neighbour on a point-to-point link is named. Its route is a host
    route, because FRR resolves no next hop through a prefix that equals the route's, in any VRF.
    """
    own = ip_interface(address)
    link = own.network
    route = leak_into(vrf, ifname=interface)
    ends = {2: (0, 1), 4: (1, 2)}.get(link.num_addresses, ())
    others = [link[index] for index in ends if link[index] != own.ip]
    if len(others) != 1:
        return str(link), route
    return f"{others[0]}/{link.max_prefixlen}", route | {"nexthop": str(others[0])}
