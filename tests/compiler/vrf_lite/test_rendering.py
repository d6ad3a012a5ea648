import pytest

from railwright.common.errors import UserError
from railwright.compiler.factory import factory_config
from railwright.compiler.registry import compile_static
from railwright.configdb.config import edited
from railwright.configdb.invalid import foreign_errors
from railwright.configdb.vrfs import sub_interface_name
from railwright.isolation.vrf.return_routes import return_routes
from railwright.planner.switches.paths import sessions_by_interface
from tests.compiler.vrf_lite.fabrics import (
    LEAF,
    OTHER_LEAF,
    SPINE,
    STORE,
    in_vrf,
    with_external,
    with_ipv6_links,
    with_port_channels,
    with_vrfs,
)
from tests.fabrics import clos, rendered, spec_of, topology_of
from tests.sites import MACSEC, secret, sites
from tests.yang import reference_faults


def routes(config):
    table = config.get("STATIC_ROUTE", {}).items()
    return {name: {f: v for f, v in route.items() if f != "distance"} for name, route in table}


def via(address, **fields):
    return {"nexthop": address, "nexthop-vrf": "default", **fields}


def test_a_vrf_has_a_session_on_each_link_with_the_links_own_addresses():
    configs = rendered(with_vrfs(spines=1))
    own, far = (configs[name]["BGP_GLOBALS"]["VrfRed"]["local_asn"] for name in (LEAF, SPINE))
    assert in_vrf(configs[LEAF], "VrfRed") == {
        "VRF|VrfRed": {},
        "AS_PATH_SET|RW_VRF_VrfRed": {"action": "permit", "as_path_set_member": [".*"]},
        "VLAN_SUB_INTERFACE|Ethernet4.100": {"admin_status": "up", "vrf_name": "VrfRed"},
        "VLAN_SUB_INTERFACE|Ethernet4.100|10.64.0.0/31": {},
        "BGP_GLOBALS|VrfRed": configs[LEAF]["BGP_GLOBALS"]["default"] | {"local_asn": own},
        "BGP_GLOBALS_AF|VrfRed|ipv4_unicast": {"max_ebgp_paths": "256"},
        "ROUTE_REDISTRIBUTE|VrfRed|connected|bgp|ipv4": {},
        "BGP_NEIGHBOR|VrfRed|10.64.0.1": {
            "admin_status": "up",
            "asn": far,
            "local_addr": "10.64.0.0",
            "name": SPINE,
        },
        "BGP_NEIGHBOR_AF|VrfRed|10.64.0.1|ipv4_unicast": {
            "admin_status": "up",
            "filter_list_in": "RW_PERMIT_ALL",
            "filter_list_out": "RW_PERMIT_ALL",
        },
    }
    assert configs[SPINE]["BGP_NEIGHBOR"]["VrfRed|10.64.0.0"]["asn"] == own


def test_each_vrf_has_as_numbers_of_its_own_that_are_shared_where_the_switches_share_one():
    configs = rendered(with_vrfs())
    asns = {
        name: [router["local_asn"] for router in config["BGP_GLOBALS"].values()]
        for name, config in configs.items()
    }
    assert asns[SPINE] == asns["spine-1"]
    assert len({*asns[LEAF], *asns[OTHER_LEAF], *asns[SPINE]}) == 9


@pytest.mark.parametrize(
    ("link", "vlan", "name"),
    [
        ("Ethernet128", 100, "Ethernet128.100"),
        ("Ethernet128", 1000, "Eth128.1000"),
        ("PortChannel1", 10, "PortChannel1.10"),
        ("PortChannel0001", 4094, "Po0001.4094"),
    ],
)
def test_a_name_is_shortened_only_if_it_must_be(link, vlan, name):
    assert sub_interface_name(link, vlan) == name


def test_a_port_channel_has_one_sub_interface_and_a_short_name_states_its_tag():
    config = rendered(with_port_channels(with_vrfs({"red": 100}, spines=1)))[LEAF]
    assert config["VLAN_SUB_INTERFACE"] == {
        "Po14.100": {"admin_status": "up", "vlan": "100", "vrf_name": "VrfRed"},
        "Po14.100|10.64.0.0/31": {},
    }


def test_a_session_is_placed_on_its_link_and_not_on_a_tenants_sub_interface():
    assert sessions_by_interface(rendered(with_vrfs(spines=1))[LEAF]) == {
        "Ethernet4": {"10.64.0.1"}
    }


def test_no_vrf_starts_on_a_link_that_is_yet_to_be_encrypted():
    documents = sites(1, longHaul=MACSEC, isolation={"backend": "Vrf"})
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "vrf": "VrfRed", "vlan": 100}]
    topology = topology_of([*documents, secret()])
    for switch, is_routed in (("a0", False), (LEAF, True)):
        static = compile_static(topology, switch, factory_config(topology, switch))
        assert ("vrfs" in static.features, "macsec" in static.features) == (
            is_routed,
            not is_routed,
        )
    assert "VrfRed" in rendered([*documents, secret()])["a0"]["VRF"]


def test_nothing_is_rendered_under_an_external_underlay_or_with_acls():
    assert "VRF" not in rendered(with_vrfs(services=[STORE], underlay="External"))[LEAF]
    assert "VRF" not in rendered(clos())[LEAF]


def test_rendering_over_an_earlier_file_removes_a_tenant_that_has_gone():
    before = rendered(with_vrfs(services=[STORE]))
    for vlans in ({"red": 200}, {}):
        after = with_vrfs(vlans, services=[STORE])
        assert rendered(after, before) == rendered(after)


def test_a_leaf_leaks_only_a_tenants_own_services_by_an_anchor_that_follows_bgp():
    own = {"name": "own", "prefixes": ["10.8.0.0/24"], "tenants": ["red"]}
    configs = rendered(with_external(with_vrfs(services=[STORE, own]), OTHER_LEAF, "10.9.0.1/24"))
    leaked = ["VrfRed|10.9.0.0/16", "VrfRed|10.8.0.0/24", "VrfBlue|10.9.0.0/16"]
    assert routes(configs[LEAF]) == dict.fromkeys(leaked, via("192.0.0.253"))
    assert routes(configs[OTHER_LEAF]) == {
        **dict.fromkeys(leaked, via("192.0.0.252")),
        "default|192.0.0.253/32": {"ifname": "Ethernet64"},
    }
    assert routes(configs[SPINE]) == {"default|192.0.0.252/31": {"blackhole": "true"}}
    assert [*configs[SPINE]["BGP_GLOBALS_AF_NETWORK"]] == ["default|ipv4_unicast|192.0.0.252/31"]


def test_the_sites_own_route_to_a_service_stays():
    documents = with_vrfs(services=[STORE])
    found = rendered(documents)
    found[LEAF]["STATIC_ROUTE"]["VrfRed|10.9.0.0/16"] = via("10.64.0.1")
    assert rendered(documents, found) == found


def test_a_leaf_with_no_spine_leaks_to_its_own_interfaces():
    store = {"name": "store", "prefixes": ["10.9.0.0/23", "10.8.0.1/32", "10.7.0.7/32"]}
    documents = with_vrfs({"red": 100}, services=[store], spines=0)
    with_external(documents, LEAF, "10.9.0.1/24")
    with_external(documents, LEAF, "10.8.0.0/31", port="Ethernet68")
    leaked = {name: r for name, r in routes(rendered(documents)[LEAF]).items() if "Vrf" in name}
    assert leaked == {
        "VrfRed|10.9.0.0/24": {"ifname": "Ethernet64", "nexthop-vrf": "default"},
        "VrfRed|10.9.1.0/25": via("10.9.1.64"),
        "VrfRed|10.9.1.128/25": via("10.9.1.192"),
        "VrfRed|10.8.0.1/32": via("10.8.0.1", ifname="Ethernet68"),
        "VrfRed|10.7.0.7/32": via("10.7.0.7"),
    }


def test_ipv6_needs_a_release_that_takes_route_maps():
    config = rendered(with_ipv6_links(with_vrfs(ipv6=True)))[LEAF]
    family = config["BGP_NEIGHBOR_AF"]["VrfRed|fd64::1|ipv6_unicast"]
    (clause,) = (config["ROUTE_MAP"][f"{name}|10"] for name in family["route_map_in"])
    assert clause["set_ipv6_next_hop_prefer_global"] == "true"
    with pytest.raises(UserError, match="VRF-lite for IPv6 needs a route map on each session"):
        rendered(with_ipv6_links(with_vrfs(ipv6=True, version="202505")))


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        (
            {"VRF": {"VrfRed": {}}, "BGP_GLOBALS": {"VrfRed": {"local_asn": "65000"}}},
            r"BGP_GLOBALS\|VrfRed is the site's own",
        ),
        ({"VLAN_SUB_INTERFACE": {"Eth4.7": {"vlan": "100"}}}, r"Eth4\.7 is the site's own, and"),
    ],
)
def test_what_the_site_has_is_not_taken_over(entries, problem):
    current = {LEAF: rendered(with_vrfs({}))[LEAF] | entries}
    with pytest.raises(UserError, match=problem):
        rendered(with_vrfs(), current)


@pytest.mark.parametrize("release", ["202505", "202605"])
def test_sonics_models_accept_it_and_refuse_type_5_evpn(release):
    has_ipv6 = release != "202505"
    services = [STORE, {"name": "six", "prefixes": ["fd09::/64"]}]
    documents = with_vrfs({"red": 100}, services=services, version=release, ipv6=has_ipv6)
    with_external(with_ipv6_links(documents), LEAF, "10.9.0.1/24", "fd09::1/64")
    configs = rendered(with_port_channels(documents))
    returns = return_routes({}, "Ethernet0", "VrfRed", ["10.128.0.0/31", "fd00::1/64"])
    assert reference_faults(edited(configs[LEAF], returns), release) == []
    assert reference_faults(configs[SPINE], release) == []
    evpn = {"VrfRed|l2vpn_evpn": {"advertise-ipv4-unicast": "true"}}
    (fault,) = reference_faults(configs[LEAF] | {"BGP_GLOBALS_AF": evpn}, release)
    (known,) = foreign_errors(configs[LEAF] | {"BGP_GLOBALS_AF": evpn}, release)
    assert "advertise-ipv4-unicast" in fault
    assert known.endswith("configure EVPN in your own frr.conf")
