"""What takes the guest's kernel: tunnels, tags and RDMA."""

from dataclasses import replace

import pytest

from railwright.lab.packets.lab import Write
from railwright.lab.packets.packet import GRE, Packet
from tests.lab.packets.fabrics import (
    FAR_LEAF,
    LEAF,
    SPINE,
    dual_stack,
    load,
    loopback,
    released_dual_stack,
    twins_of,
)
from tests.lab.packets.test_forwarding import join_vlan


@pytest.fixture
def lab(lab_for):
    return lab_for(dual_stack(), twins_of(released_dual_stack()), in_guest=True)


@pytest.mark.parametrize("sender", ["n1", "n2"], ids=["blue", "unowned"])
@pytest.mark.parametrize("outer", [4, 6])
@pytest.mark.parametrize("inner", [4, 6])
def test_the_release_leaks_ip_in_ip_through_a_spines_loopback(lab, sender, outer, inner):
    forged = Packet(lab.address("n0", inner), lab.address("n3", inner))
    assert lab.send(sender, forged).hosts == set()
    wrapped = forged.in_ip(lab.address(sender, outer), loopback(lab.twins[SPINE], outer))
    (arrival,) = lab.send(sender, wrapped).arrivals
    assert arrival.host == "n3"
    assert replace(arrival.packet, ttl=forged.ttl) == forged


def test_only_sonics_default_ends_unwrap(lab):
    forged = Packet(lab.address("n0"), lab.address("n3"))
    load(lab.twins[SPINE], {"LOOPBACK_INTERFACE": {"Loopback1": {}, "Loopback1|10.1.0.1/32": {}}})
    ends = {end: forged.in_ip(lab.address("n1"), end) for end in ("10.64.0.1", "10.1.0.1")}
    assert [lab.send("n1", packet).hosts for packet in ends.values()] == [{"n3"}, set()]


def test_rdma_completes_within_an_owner_and_not_across(lab):
    writes = lab.rdma_write_all([("n0", "n3"), ("n1", "n3")])
    assert writes == [Write(completed=True, arrived=True), Write(completed=False, arrived=False)]
    assert lab.rdma_write("n1", "n4", 6).completed


def test_a_write_that_lands_unanswered_is_noticed(lab):
    permit = {"PRIORITY": "1000", "PACKET_ACTION": "FORWARD", "DST_IP": lab.address("n3") + "/32"}
    lab.twins[LEAF].load("ACL_RULE", "RW_ISOLATE|HOLE", permit)
    assert lab.rdma_write("n1", "n3") == Write(completed=False, arrived=True)


def test_nvgre_is_unwrapped_into_a_tagged_vlan_and_erspan_copies_to_a_collector(lab):
    leaf = lab.twins[FAR_LEAF]
    join_vlan(leaf, ["Ethernet0", "Ethernet8"], "tagged")
    erspan = {"src_ip": loopback(leaf), "dst_ip": lab.address("storage"), "src_port": "Ethernet4"}
    load(
        leaf,
        {
            "NVGRE_TUNNEL": {"t": {"src_ip": loopback(leaf)}},
            "NVGRE_TUNNEL_MAP": {"t|m": {"vlan_id": "10", "vsid": "5000"}},
            "MIRROR_SESSION": {"s": erspan | {"direction": "RX"}},
        },
    )
    flooded = Packet("10.9.0.2", "10.9.0.255", mac="ff:ff:ff:ff:ff:ff")
    assert lab.send("n1", flooded.in_nvgre(lab.address("n1"), loopback(leaf), 5000)).hosts == {
        "n3",
        "n5",
    }
    assert lab.send("n3", replace(flooded, vlan=10)).hosts == {"n5"}
    assert lab.send("n3", replace(flooded, vlan=11)).hosts == set()
    arrivals = lab.send("n4", Packet(lab.address("n4"), lab.address("n1"))).arrivals
    assert {(a.host, a.packet.protocol) for a in arrivals} == {("n1", 17), ("storage", GRE)}
