import pytest

from railwright.configdb.config import Key, edited
from railwright.isolation.vrf.return_routes import NO_INTERFACE, found_return_routes, return_routes

PORT = {"INTERFACE": {"Ethernet0": {"vrf_name": "VrfRed"}, "Ethernet0|10.128.0.0/31": {}}}
SITE = {
    "STATIC_ROUTE": {"default|10.9.0.0/24": {"ifname": "Ethernet0", "nexthop-vrf": "VrfStore"}},
    "BGP_GLOBALS_AF_NETWORK": {"default|ipv4_unicast|10.9.0.0/24": {}},
}
ROUTES = return_routes({}, "Ethernet0", "VrfRed", ["10.128.0.0/31"])


@pytest.mark.parametrize(
    ("address", "prefix", "next_hop"),
    [
        ("10.128.0.0/31", "10.128.0.1/32", "10.128.0.1"),
        ("10.128.0.1/31", "10.128.0.0/32", "10.128.0.0"),
        ("10.128.0.2/30", "10.128.0.1/32", "10.128.0.1"),
        ("fd00::2/127", "fd00::3/128", "fd00::3"),
        ("10.128.1.1/24", "10.128.1.0/24", None),
        ("fd00:1::1/64", "fd00:1::/64", None),
    ],
)
def test_the_host_is_named_wherever_its_address_is_known(address, prefix, next_hop):
    (route_key, route), (statement, _) = return_routes({}, "Ethernet0", "VrfRed", [address]).items()
    assert route_key == Key("STATIC_ROUTE", f"default|{prefix}")
    assert (route["ifname"], route["nexthop-vrf"]) == ("Ethernet0", "VrfRed")
    assert route.get("nexthop") == next_hop
    assert statement.name == f"default|ipv{6 if ':' in address else 4}_unicast|{prefix}"


def test_routes_are_found_again_and_the_sites_are_not():
    assert found_return_routes(PORT | SITE) == {}
    assert found_return_routes(edited(SITE, ROUTES)) == {"Ethernet0": ROUTES}


@pytest.mark.parametrize("key", ROUTES, ids=str)
def test_what_a_partial_set_leaves_is_found(key):
    left = {key: ROUTES[key]}
    assert found_return_routes(edited(PORT, left)) == {"Ethernet0": left}
    interface = "Ethernet0" if key.table == "STATIC_ROUTE" else NO_INTERFACE
    assert found_return_routes(edited({}, left)) == {interface: left}
