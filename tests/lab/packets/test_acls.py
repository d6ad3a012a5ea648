"""Rules act on frames as an ASIC's would, at their least helpful."""

from dataclasses import replace

import pytest

from railwright.lab.packets.packet import HOP_BY_HOP, ICMP, ICMPV6, TCP, Packet
from tests.lab.packets.fabrics import (
    LEAF,
    acl,
    dual_stack,
    load,
    released_dual_stack,
    twins_of,
    without_acls,
)

DROP, FORWARD = {"PACKET_ACTION": "DROP"}, {"PACKET_ACTION": "FORWARD"}
ANY_IP = {"IP_TYPE": "IP"}
FOUR, SIX = Packet("10.128.0.1", "10.128.0.7"), Packet("fd00::1", "fd00::7")
PROBES = {
    "udp": FOUR,
    "udp6": SIX,
    "hidden6": replace(SIX, extensions=(HOP_BY_HOP,)),
    "tcp": replace(FOUR, protocol=TCP, port=80, dscp=26),
    "forged": replace(FOUR, source="10.128.0.3", source_port=7),
    "ping": replace(FOUR, protocol=ICMP),
    "ping6": replace(SIX, protocol=ICMPV6),
}


@pytest.fixture
def lab(lab_for):
    return lab_for(dual_stack(), twins_of(without_acls(released_dual_stack())))


@pytest.mark.parametrize(
    ("match", "dropped"),
    [
        ({"IP_TYPE": "IPV4ANY"}, "udp tcp forged ping"),
        ({"IP_TYPE": "IPV6ANY"}, "udp6 hidden6 ping6"),
        ({"ETHER_TYPE": "0x0800"}, "udp tcp forged ping"),
        ({"ETHER_TYPE": "2048", "IP_PROTOCOL": "17"}, "udp forged"),
        ({"IP_PROTOCOL": "17"}, "udp udp6 forged"),
        ({"L4_DST_PORT": "9"}, "udp udp6 forged"),
        ({"L4_DST_PORT_RANGE": "10-80"}, "tcp"),
        ({"L4_SRC_PORT": "7"}, "forged"),
        ({"SRC_IP": "10.128.0.2/31"}, "forged"),
        ({"DST_IPV6": "fd00::6/127"}, "udp6 hidden6 ping6"),
        ({"DSCP": "26"}, "tcp"),
        ({"TCP_FLAGS": "0x02/0x12"}, "tcp"),
        ({"ICMP_TYPE": "8"}, "ping"),
        ({"ICMPV6_TYPE": "128", "IP_PROTOCOL": "58"}, "ping6"),
        ({"IN_PORTS": "Ethernet4,Ethernet8"}, ""),
        ({"IN_PORTS": "Ethernet0"}, " ".join(PROBES)),
    ],
    ids=str,
)
def test_a_rule_drops_what_it_matches(lab, match, dropped):
    load(lab.twins[LEAF], acl("T", ["Ethernet0", "Ethernet4"], match | DROP))
    deliveries = lab.send_all(("n0", packet) for packet in PROBES.values())
    lost = {name for name, d in zip(PROBES, deliveries, strict=True) if "n3" not in d.hosts}
    assert lost == set(dropped.split())


def test_priority_decides_within_a_table_and_a_drop_between_tables(lab):
    load(lab.twins[LEAF], acl("A", ["Ethernet0"], {"L4_DST_PORT": "9"} | FORWARD, ANY_IP | DROP))
    assert lab.send("n0", FOUR).hosts == {"n3"}
    assert lab.send("n0", replace(FOUR, port=10)).hosts == set()
    load(lab.twins[LEAF], acl("B", ["Ethernet0"], ANY_IP | DROP))
    assert lab.send("n0", FOUR).hosts == set()


def test_an_egress_table_drops_at_its_port(lab):
    load(lab.twins[LEAF], acl("T", ["Ethernet4"], {"IP_TYPE": "IPV4ANY"} | DROP, stage="egress"))
    assert [lab.reaches("n0", host) for host in ("n1", "n2")] == [False, True]


def test_only_what_the_asic_holds_counts(lab):
    leaf = lab.twins[LEAF]
    leaf.auto_program = False
    load(leaf, acl("T", ["Ethernet0"], ANY_IP | DROP))
    assert lab.reaches("n0", "n3")
    leaf.catch_up()
    assert not lab.reaches("n0", "n3")


def test_the_kernel_has_each_move_before_the_next_and_loses_nothing_itself(lab):
    leaf, seen = lab.twins[LEAF], []
    load(leaf, acl("T", ["Ethernet0"], {"DST_IP": "10.128.0.6/31"} | FORWARD, ANY_IP | DROP))
    leaf.on_move, follow = lambda twin: (follow(twin), look()), leaf.on_move

    def look():
        seen.append(lab.run(LEAF, "nft", "list", "ruleset").count("ip daddr 10.99."))

    with lab.stream("n0", "n3") as stream:
        for number in range(20):
            rule = {"PRIORITY": "950", "DST_IP": f"10.99.{number}.0/24"} | DROP
            address = f"/INTERFACE/Ethernet0|10.98.{number}.0~131"
            leaf.apply_patch([{"op": "add", "path": f"/ACL_RULE/T|N{number}", "value": rule}])
            leaf.apply_patch([{"op": "add", "path": address, "value": {}}])
    assert seen == [count for count in range(1, 21) for _ in range(2)]
    assert stream.sent >= 40
    assert stream.lost == []


def test_a_stream_notices_a_gap_of_one_move(lab):
    leaf = lab.twins[LEAF]
    load(leaf, acl("T", ["Ethernet0"], {"DST_IP": "10.128.0.6/31"} | FORWARD, ANY_IP | DROP))
    permit = leaf.config["ACL_RULE"]["T|R0"]
    with lab.stream("n0", "n3") as stream:
        leaf.apply_patch([{"op": "remove", "path": "/ACL_RULE/T|R0"}])
        leaf.apply_patch([{"op": "add", "path": "/ACL_RULE/T|R0", "value": permit}])
    assert 0 < len(stream.lost) < stream.sent


@pytest.mark.parametrize(
    "action",
    [
        {"PACKET_ACTION": "REDIRECT:Ethernet4"},
        {"REDIRECT_ACTION": "Ethernet4"},
        {"REDIRECT_ACTION": "10.128.0.3@Ethernet4"},
    ],
    ids=str,
)
def test_a_redirect_moves_a_packet_unless_another_table_drops_it(lab, action):
    load(lab.twins[LEAF], acl("A", ["Ethernet0"], {"L4_DST_PORT": "9"} | action))
    assert lab.send("n0", FOUR).hosts == {"n1"}
    load(lab.twins[LEAF], acl("B", ["Ethernet0"], ANY_IP | DROP))
    assert lab.send("n0", FOUR).hosts == set()


@pytest.mark.parametrize(("direction", "copied"), [("RX", [True, False]), ("TX", [False, True])])
def test_span_copies_a_ports_frames(lab, direction, copied):
    span = {"type": "SPAN", "src_port": "Ethernet0", "dst_port": "Ethernet4"}
    lab.twins[LEAF].load("MIRROR_SESSION", "s", span | {"direction": direction})
    out, back = lab.send_all([("n0", FOUR), ("n3", Packet(FOUR.destination, FOUR.source))])
    assert ["n1" in out.hosts, "n1" in back.hosts] == copied
    assert "n3" in out.hosts


def test_a_rule_mirrors_even_what_is_dropped(lab):
    leaf = lab.twins[LEAF]
    leaf.load("MIRROR_SESSION", "s", {"type": "SPAN", "dst_port": "Ethernet4"})
    load(leaf, acl("A", ["Ethernet0"], ANY_IP | DROP))
    load(leaf, acl("B", ["Ethernet0"], ANY_IP | {"MIRROR_INGRESS_ACTION": "s"}))
    assert lab.send("n0", FOUR).hosts == {"n1"}
