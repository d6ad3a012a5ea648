"""Port channels, VLANs and sub-interfaces, and the BGP sessions and routes over them."""

import pytest

from railwright.lab.twin import TwinSwitch, lldp
from railwright.lab.twin.frr import bgp_summaries
from railwright.lab.twin.routes import AddressIndex
from tests.lab.twin.leaf import leaf

CHANNEL = "PortChannel1"


def bundled(name="leaf", **channel):
    """Ethernet8 and Ethernet16 are in a port channel, and the switch runs frrcfgd."""
    config = leaf()
    config["DEVICE_METADATA"]["localhost"] |= {
        "frr_mgmt_framework_config": "true",
        "hostname": name,
    }
    config["ACL_TABLE"]["T"]["ports"] = ["Ethernet0", CHANNEL]
    return config | {
        "PORTCHANNEL": {CHANNEL: {"admin_status": "up", **channel}},
        "PORTCHANNEL_MEMBER": {f"{CHANNEL}|Ethernet8": {}, f"{CHANNEL}|Ethernet16": {}},
        "PORTCHANNEL_INTERFACE": {CHANNEL: {"ipv6_use_link_local_only": "enable"}},
        "BGP_NEIGHBOR": {f"default|{CHANNEL}": {"peer_type": "external"}},
        "BGP_NEIGHBOR_AF": {f"default|{CHANNEL}|ipv{n}_unicast": {} for n in (4, 6)},
    }


@pytest.mark.parametrize(
    ("channel", "dead", "is_up"),
    [
        ({}, {"Ethernet8"}, True),
        ({}, {"Ethernet8", "Ethernet16"}, False),
        ({"min_links": "2"}, set(), True),
        ({"min_links": "2"}, {"Ethernet8"}, False),
        ({"admin_status": "down"}, set(), False),
    ],
)
def test_a_port_channel_and_its_session_follow_its_members(channel, dead, is_up):
    switch = TwinSwitch("leaf", bundled(**channel))
    switch.dead_links = dead
    tables = switch.read_database("APPL_DB")
    assert {
        tables["LAG_TABLE"][CHANNEL]["oper_status"] == "up",
        tables["LAG_MEMBER_TABLE"][f"{CHANNEL}:Ethernet16"]["status"] == "enabled",
        switch.sessions()[CHANNEL]["state"] == "Established",
        switch.send("Ethernet16", "192.0.2.1"),
    } == {is_up}


@pytest.mark.parametrize("name", ["Ethernet8", "Ethernet0.10"])
def test_a_table_on_a_member_or_a_sub_interface_is_inactive_and_keeps_what_it_had(name):
    switch = TwinSwitch("leaf", bundled())
    for table in ("T", "NEW"):
        switch.load("ACL_TABLE", table, {"type": "V4", "stage": "ingress", "ports": [name]})
        assert switch.read_state()["ACL_TABLE_TABLE"][table] == {"status": "Inactive"}
    assert [*switch.programmed()["ACL_TABLE"]] == ["T"]
    assert not switch.send("Ethernet16", "10.128.0.1")


def test_a_host_is_heard_on_the_vlan_of_its_port_channel():
    config = bundled() | {
        "PORTCHANNEL_INTERFACE": {},
        "VLAN": {"Vlan10": {"vlanid": "10"}},
        "VLAN_MEMBER": {f"Vlan10|{CHANNEL}": {"tagging_mode": "untagged"}},
        "VLAN_INTERFACE": {"Vlan10": {}, "Vlan10|10.9.0.1/24": {}},
    }
    switch = TwinSwitch("leaf", config)
    assert not switch.hear("Ethernet0", "10.9.0.7")
    assert switch.hear("Ethernet8", "10.9.0.7")
    switch.load("SCHEDULER", "other", {"type": "STRICT"})
    assert switch.asic.neighbours == {("Vlan10", "10.9.0.7")}


def test_bgpcfgd_has_no_unnumbered_session():
    assert TwinSwitch("leaf", bundled() | {"DEVICE_METADATA": {}}).sessions() == {}


def test_an_unnumbered_session_carries_both_versions_from_the_switch_that_lldp_names():
    own = {"Loopback0": {}, "Loopback0|10.1.0.1/32": {}, "Loopback0|fd01::1/128": {}}
    sources = {f"default|connected|bgp|ipv{n}": {} for n in (4, 6)}
    config = bundled("spine") | {"LOOPBACK_INTERFACE": own, "ROUTE_REDISTRIBUTE": sources}
    near, far = TwinSwitch("leaf", bundled()), TwinSwitch("spine", config)
    AddressIndex([near, far])
    near.lldp["Ethernet16"] = lldp.from_switch(far.config, "Ethernet16")
    route = {"protocol": "bgp", "nexthop": "fe80::1", "ifname": CHANNEL}
    loopbacks = ["10.1.0.1", "fd01::1"]
    assert near.read_table("APPL_DB", "ROUTE_TABLE", loopbacks) == dict.fromkeys(loopbacks, route)
    assert [*bgp_summaries(near)["default"]] == ["ipv4Unicast", "ipv6Unicast"]


def with_vrfs(name, own, peer):
    """Two VRFs cross the port channel with the same addresses. Ethernet0 is in VrfA."""
    tagged = {
        "Po1.10": {"vlan": "10", "vrf_name": "VrfA"},
        "Po1.20": {"vlan": "20", "vrf_name": "VrfB"},
    }
    return bundled(name) | {
        "VRF": {"VrfA": {}, "VrfB": {}},
        "INTERFACE": {"Ethernet0": {"vrf_name": "VrfA"}, f"Ethernet0|10.2.{own}.0/31": {}},
        "VLAN_SUB_INTERFACE": tagged | {f"{each}|10.3.0.{own}/31": {} for each in tagged},
        "BGP_NEIGHBOR": {f"{vrf}|10.3.0.{peer}": {} for vrf in ("VrfA", "VrfB", "default")},
        "ROUTE_REDISTRIBUTE": {f"{vrf}|connected|bgp|ipv4": {} for vrf in ("VrfA", "VrfB")},
    }


def test_each_vrf_has_its_own_session_and_routes_on_its_sub_interface():
    near, far = (TwinSwitch(n, with_vrfs(n, own, 1 - own)) for own, n in enumerate("ab"))
    AddressIndex([near, far])

    def up():
        return {vrf for (vrf, _), state in near.sessions_by_vrf().items() if state == "Established"}

    assert up() == {"VrfA", "VrfB"}
    keys = [f"{vrf}10.2.1.0/31" for vrf in ("VrfA:", "VrfB:", "")]
    route = {"protocol": "bgp", "nexthop": "10.3.0.1", "ifname": "Po1.10"}
    assert near.read_table("APPL_DB", "ROUTE_TABLE", keys) == {keys[0]: route}
    near.dead_sessions = {"VrfA|10.3.0.1"}
    assert up() == {"VrfB"}
    near.dead_links = {"Ethernet8", "Ethernet16"}
    assert up() == set()


def test_a_network_statement_advertises_a_prefix_while_it_has_a_route():
    switch = TwinSwitch("a", with_vrfs("a", 0, 1))
    switch.load("BGP_GLOBALS_AF_NETWORK", "default|ipv4_unicast|10.2.0.0/31", {})
    assert not switch.routes.originated("", 4)
    leak = {"ifname": "Ethernet0", "nexthop-vrf": "VrfA"}
    switch.load("STATIC_ROUTE", "default|10.2.0.0/31", leak)
    assert switch.routes.originated("", 4) == {"10.2.0.0/31"}


def test_bgpmon_reports_only_the_default_vrf():
    peers = {"10.0.0.1": {}, "VrfA|192.0.2.1": {}}
    switch = TwinSwitch("leaf", leaf() | {"BGP_NEIGHBOR": peers})
    assert [*switch.read_table("STATE_DB", "NEIGH_STATE_TABLE")] == ["10.0.0.1"]
