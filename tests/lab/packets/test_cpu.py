"""Logins meet the ASIC's rules, and then caclmgrd's."""

import pytest

from railwright.lab.packets.packet import Packet
from tests.lab.packets.fabrics import (
    LEAF,
    acl,
    dual_stack,
    load,
    released_dual_stack,
    twins_of,
    without_acls,
)

SPINES_END, SPINES_END6 = "10.64.0.1", "fd01:41::3"


@pytest.fixture
def lab(lab_for):
    return lab_for(dual_stack(), twins_of(without_acls(released_dual_stack())))


def link_local(lab):
    shown = lab.run(LEAF, "ip", "-6", "-brief", "address", "show", "Ethernet0", "scope", "link")
    return shown.split()[-1].partition("/")[0]


def test_the_release_lets_even_a_free_node_log_in(lab_for):
    lab = lab_for(dual_stack(), twins_of(released_dual_stack()))
    for address in (SPINES_END, SPINES_END6):
        assert [lab.connects("n2", address, port) for port in (22, 8080, 23)] == [True, True, False]


def test_caclmgrd_covers_only_a_subnets_first_address(lab):
    assert not lab.connects("n0", "10.128.0.0", 22)
    assert not lab.connects("n0", "10.0.0.1", 22)
    assert lab.connects("n0", link_local(lab), 22)


def test_a_first_rule_shuts_out_all_else_but_high_ports_next_door(lab):
    rule = {"PRIORITY": "10", "PACKET_ACTION": "ACCEPT", "SRC_IP": "198.51.100.0/24"}
    table = {"type": "CTRLPLANE", "services": ["SSH"]}
    load(lab.twins[LEAF], {"ACL_TABLE": {"C": table}, "ACL_RULE": {"C|R": rule}})
    leaf = link_local(lab)
    assert not lab.connects("n0", leaf, 22, ttl=1)
    assert not lab.connects("n0", leaf, 8080)
    assert lab.connects("n0", leaf, 8080, ttl=1)
    assert lab.reaches("n0", "n3")


def test_gnmi_listens_where_config_db_says(lab):
    lab.twins[LEAF].load("GNMI", "gnmi", {"port": "50051"})
    assert lab.connects("n0", link_local(lab), 50051)


def test_a_drop_may_spare_the_cpus_copy_but_never_a_forwarded_one(lab):
    leaf = lab.twins[LEAF]
    leaf.load("INTERFACE", "Ethernet8|10.9.0.1/31", {})
    load(leaf, acl("T", ["Ethernet0"], {"IP_TYPE": "IPV4ANY", "PACKET_ACTION": "DROP"}))
    for lab.drops_reach_cpu in (False, True):
        assert lab.connects("n0", "10.9.0.1", 22) == lab.drops_reach_cpu
        snmp = lab.send("n0", Packet(lab.address("n0"), "10.9.0.1", port=161))
        assert snmp.cpus == ({LEAF} if lab.drops_reach_cpu else set())
        assert not lab.reaches("n0", "n3")
