"""Routes, addresses and VLANs follow the simulated switches."""

from dataclasses import replace

import pytest

from railwright.lab.packets.errors import CannotExpress, LabError
from railwright.lab.packets.packet import ICMP, TCP, Packet
from railwright.lab.packets.wiring import Wiring
from tests import released
from tests.lab.packets.fabrics import (
    FAR_LEAF,
    LEAF,
    SPINE,
    acl,
    dual_stack,
    load,
    released_dual_stack,
    twins_of,
    without_acls,
)

NODES = [f"n{number}" for number in range(6)]


@pytest.fixture
def lab(lab_for):
    return lab_for(dual_stack(), twins_of(without_acls(released_dual_stack())))


def uplinks_used(lab):
    route = lab.run(LEAF, "ip", "route", "get", "fibmatch", lab.address("n3"))
    return {port for port in ("Ethernet12", "Ethernet16") if f"dev {port} " in route}


@pytest.mark.parametrize("version", [4, 6])
def test_the_released_rules_join_only_each_owners_nodes(lab_for, version):
    lab = lab_for(dual_stack(), twins_of(released_dual_stack()))
    reached = {(a, b) for a in NODES for b in NODES if a != b and lab.reaches(a, b, version)}
    assert reached == {("n0", "n3"), ("n3", "n0"), ("n1", "n4"), ("n4", "n1")}


def test_bgp_uses_every_spine_that_is_up_and_not_drained(lab):
    assert uplinks_used(lab) == {"Ethernet12", "Ethernet16"}
    spine = lab.twins[SPINE]
    router = spine.config["BGP_GLOBALS"]["default"]
    spine.load("BGP_GLOBALS", "default", router | {"graceful_shutdown": "true"})
    lab.settle()
    assert uplinks_used(lab) == {"Ethernet16"}
    lab.twins[LEAF].dead_links.add("Ethernet16")
    assert lab.reaches("n0", "n3")
    assert uplinks_used(lab) == {"Ethernet12"}


def test_routes_come_from_config_db_and_not_from_the_resources(lab):
    lab.twins[FAR_LEAF].load("ROUTE_REDISTRIBUTE", "default|connected|bgp|ipv4", None)
    assert not lab.reaches("n0", "n3")
    assert lab.reaches("n3", "n0")
    assert lab.reaches("n0", "n3", 6)


def test_a_neighbour_with_no_policy_exchanges_nothing(lab):
    for key in lab.twins[LEAF].config["BGP_NEIGHBOR_AF"]:
        lab.twins[LEAF].load("BGP_NEIGHBOR_AF", key, {"admin_status": "up"})
    assert not lab.reaches("n0", "n3")


def test_a_tenants_address_comes_and_goes_with_its_ports(lab_for):
    lab = lab_for(dual_stack(), twins_of(released.configs("prefixes")))
    theirs = lab.address("n3")
    packet = Packet(lab.address("n0"), theirs)
    assert theirs == "10.200.0.7"
    assert lab.send("n0", packet).hosts == {"n3"}
    lab.twins[FAR_LEAF].load("INTERFACE", "Ethernet0|10.200.0.6/31", None)
    assert lab.send("n0", packet).hosts == set()
    assert theirs not in lab.addresses("n3")


def test_a_neighbour_entry_is_a_route_until_it_is_cleared(lab_for):
    lab = lab_for(dual_stack(), twins_of(without_acls(released.configs("prefixes"))))
    leaf, packet = lab.twins[LEAF], Packet(lab.address("n2"), "10.200.0.1")
    assert leaf.hear("Ethernet0", "10.200.0.1")
    leaf.load("INTERFACE", "Ethernet0|10.200.0.0/31", None)
    assert lab.send("n2", packet).hosts == {"n0"}
    leaf.forget("10.200.0.1")
    assert "n0" not in lab.send("n2", packet).hosts


@pytest.mark.parametrize(("version", "length"), [(4, 32), (6, 128)])
def test_a_static_route_takes_an_address(lab, version, length):
    packet = Packet(lab.address("n0", version), lab.address("n3", version))
    key = f"default|{packet.destination}/{length}"
    lab.twins[LEAF].load("STATIC_ROUTE", key, {"nexthop": lab.address("n1", version)})
    assert lab.send("n0", packet).hosts == {"n1"}
    lab.twins[LEAF].load("STATIC_ROUTE", key, None)
    assert lab.send("n0", packet).hosts == {"n3"}


def test_a_static_neighbour_names_the_frames_destination(lab):
    packet = Packet(lab.address("n0"), lab.address("n1"))
    key = f"Ethernet4|{packet.destination}"
    lab.twins[LEAF].load("NEIGH", key, {"neigh": "02:00:00:00:00:99", "family": "IPv4"})
    (arrival,) = lab.send("n0", packet).arrivals
    assert arrival.frame[:6].hex(":") == "02:00:00:00:00:99"


def join_vlan(twin, ports, mode="untagged"):
    routed = [key for key in twin.config["INTERFACE"] if key.partition("|")[0] in ports]
    members = {f"Vlan10|{port}": {"tagging_mode": mode} for port in ports}
    vlan = {"VLAN": {"Vlan10": {"vlanid": "10"}}, "VLAN_MEMBER": members}
    load(twin, {"INTERFACE": dict.fromkeys(routed), **vlan})


def test_a_vlan_bridges_its_members_behind_their_acls(lab):
    leaf = lab.twins[LEAF]
    flooded = Packet("10.9.0.2", "10.9.0.255", mac="ff:ff:ff:ff:ff:ff")
    assert lab.send("n0", flooded).hosts == set()
    join_vlan(leaf, ["Ethernet0", "Ethernet4"])
    assert lab.send("n0", flooded).hosts == {"n1"}
    load(leaf, acl("T", ["Ethernet0"], {"VLAN_ID": "10", "PACKET_ACTION": "DROP"}))
    for lab.drops_reach_cpu in (False, True):
        assert lab.send("n0", flooded).hosts == set()
    assert lab.send("n1", flooded).hosts == {"n0"}


def test_a_vlan_is_routed_only_with_an_interface(lab):
    join_vlan(lab.twins[LEAF], ["Ethernet0"])
    packet = Packet("10.9.0.2", lab.address("n3"))
    assert lab.send("n0", packet).hosts == set()
    load(lab.twins[LEAF], {"VLAN_INTERFACE": {"Vlan10": {}, "Vlan10|10.9.0.1/24": {}}})
    lab.assign("n0", "10.9.0.2/24", "10.9.0.1")
    assert lab.send("n0", packet).hosts == {"n3"}
    assert lab.reaches("n3", "n0")


def test_vxlan_is_unwrapped_into_its_vlan(lab):
    leaf = lab.twins[FAR_LEAF]
    join_vlan(leaf, ["Ethernet0"])
    packet = Packet("10.9.0.2", "10.9.0.3").in_vxlan(lab.address("n1"), "10.0.0.2", 1000)
    leaf.load("VXLAN_TUNNEL", "vtep", {"src_ip": "10.0.0.2"})
    assert lab.send("n1", packet).hosts == set()
    leaf.load("VXLAN_TUNNEL_MAP", "vtep|map", {"vlan": "Vlan10", "vni": "1000"})
    assert lab.send("n1", packet).hosts == {"n3"}
    assert lab.send("n1", replace(packet, segment=1001)).hosts == set()


def test_storage_accepts_connections_and_answers_a_forged_source(lab):
    storage = lab.address("storage")
    lab.listen("storage", 2049)
    assert lab.connects("n0", storage, 2049)
    assert not lab.connects("n0", storage, 2050)
    assert lab.send("n1", Packet(lab.address("n0"), storage)).hosts == {"storage", "n0"}
    arrivals = lab.exchange([("n1", Packet(lab.address("n0"), storage, TCP, 2050))])
    assert ("n0", 2050) in {(a.host, a.packet.source_port) for a in arrivals if a.packet}


def test_a_switch_tells_the_source_that_its_ttl_ran_out(lab):
    (error,) = lab.send("n1", Packet(lab.address("n0"), lab.address("n4"), ttl=1)).arrivals
    assert (error.host, error.packet.protocol, error.packet.icmp_type) == ("n0", ICMP, 11)


@pytest.mark.parametrize(
    ("tables", "named"),
    [
        ({"STATIC_NAT": {"10.1.1.1": {"local_ip": "10.128.0.1"}}}, "the table STATIC_NAT"),
        ({"INTERFACE": {"Ethernet0": {"mpls": "enable"}}}, "mpls of INTERFACE"),
        ({"VRF": {"VrfA": {}}}, "VrfA in plain namespaces"),
        ({"BGP_GLOBALS_AF": {"default|ipv4_unicast": {"import_vrf": "VrfA"}}}, "import_vrf"),
        (acl("T", ["Ethernet0"], {"TC": "3", "PACKET_ACTION": "DROP"}), "TC of ACL_RULE"),
        ({"VLAN_SUB_INTERFACE": {"Ethernet0.10": {}}}, "Ethernet0.10 in plain namespaces"),
    ],
)
def test_what_cannot_be_expressed_stops_every_probe(lab, tables, named):
    load(lab.twins[LEAF], tables)
    for _ in range(2):
        with pytest.raises(CannotExpress, match=f"{named}.* on {LEAF}; "):
            lab.reaches("n0", "n3")


@pytest.mark.parametrize(
    ("frr_confs", "told"),
    [
        ({LEAF: "router bgp 65001\n no such command\n"}, "no such command"),
        ({SPINE: ""}, f"an frr.conf for {SPINE}, but no such switch"),
    ],
)
def test_a_sites_frr_conf_is_never_ignored(lab_for, frr_confs, told):
    with pytest.raises(LabError, match=told):
        lab_for(Wiring(), twins_of({LEAF: {}}), frr_confs=frr_confs)


def test_plain_namespaces_refuse_what_they_would_wrongly_show_as_blocked(lab):
    with pytest.raises(CannotExpress, match="use the guest"):
        lab.send("n1", Packet("10.128.0.1", "10.128.0.7").in_ip("10.128.0.3", "10.0.0.3"))
    with pytest.raises(CannotExpress, match="use the guest"):
        lab.rdma_write("n0", "n3")
