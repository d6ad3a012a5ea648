"""What is not permitted is dropped, by the twins' ASICs."""

import pytest

from tests.fabrics import FIXED_RULES, clos, isolation_rules, rendered, spec_of
from tests.planner.rig import Rig
from tests.planner.samples import BLUE, RED, RED6, SERVICES, STORAGE, compact, with_prefixes

LEAF = "leaf-0-0"
RED_PORT, BLUE_PORT, UNOWNED = "Ethernet0", "Ethernet4", "Ethernet8"
GATEWAYS, ELSEWHERE = ("10.128.0.0", "fd00::"), ("10.0.0.3", "198.51.100.1", "2001:db8:9::1")


def fabric(services=SERVICES, nodes=6, **isolation):
    return clos(nodes, rails=1, ipv6=True, isolation={"services": services, **isolation})


def serving(documents):
    rig = Rig(documents, compact(documents))
    rig.claim("red", "red", [0, 3])
    rig.claim("blue", "blue", [1, 4])
    rig.converge()
    assert (rig.reason("red"), rig.reason("blue")) == ("Isolated", "Isolated")
    return rig


def send(rig, port, ip, **header):
    return rig.twins[LEAF].send(port, ip, header={"IP_PROTOCOL": 17, "L4_DST_PORT": 4791} | header)


@pytest.mark.parametrize("ip", ELSEWHERE)
def test_nothing_passes_to_an_address_that_no_rule_names(ip):
    rig = serving(fabric())
    assert not any(send(rig, port, ip) for port in (RED_PORT, UNOWNED))


@pytest.mark.parametrize("gateway", GATEWAYS)
def test_no_tunnel_reaches_even_the_owners_own_gateway(gateway):
    rig = serving(fabric())
    assert send(rig, RED_PORT, gateway)
    assert not any(send(rig, RED_PORT, gateway, IP_PROTOCOL=protocol) for protocol in (4, 41, 47))
    assert not send(rig, RED_PORT, gateway, L4_DST_PORT=4789)


@pytest.mark.parametrize("header", [0, 43, 44, 51, 60])
def test_no_ipv6_extension_header_can_hide_one(header):
    assert not send(serving(fabric()), RED_PORT, "fd00::", IP_PROTOCOL=header)


def test_the_first_hop_works_on_a_port_with_no_owner():
    rig = serving(fabric())
    assert send(rig, UNOWNED, "255.255.255.255", L4_DST_PORT=67)
    assert send(rig, UNOWNED, "ff02::1:2", L4_DST_PORT=547)
    assert send(rig, UNOWNED, "ff02::1:ff00:4", IP_PROTOCOL=58, ICMPV6_TYPE=135)
    assert not send(rig, UNOWNED, "10.128.0.1", L4_DST_PORT=67)
    assert not send(rig, UNOWNED, "fd00::1", IP_PROTOCOL=58, ICMPV6_TYPE=135)


@pytest.mark.parametrize("kind", [133, 135])
@pytest.mark.parametrize("to", ["ff02::1:ff00:0", "fe80::1", "fd00::"])
def test_a_port_solicits_only_from_its_own_subnet(kind, to):
    """A switch would route the source to that port, even after it has passed to another owner."""
    rig = serving(fabric(allow=[{"protocol": "ICMP"}]))
    sources = ("fd00::1", "fd00::3", "fd00::7", STORAGE[1])
    solicitation = {"IP_PROTOCOL": 58, "ICMPV6_TYPE": kind}
    assert [ip for ip in sources if send(rig, RED_PORT, to, SRC_IPV6=ip, **solicitation)] == [
        "fd00::1"
    ]


def test_a_tenants_hosts_solicit_from_its_prefix_through_a_change_of_ports():
    rig = serving(with_prefixes(fabric(), red=RED6))

    def solicits(port, source="fd00:0:c8::1"):
        return send(rig, port, "ff02::1:ff00:0", IP_PROTOCOL=58, ICMPV6_TYPE=135, SRC_IPV6=source)

    assert (solicits(RED_PORT), solicits(BLUE_PORT), solicits(UNOWNED)) == (True, False, False)
    rig.twins[LEAF].on_move = lambda _: solicits(RED_PORT) or pytest.fail("it lost its gateway")
    for nodes in ([0, 2], [0]):
        rig.claim("red", "red", nodes)
        rig.converge()
        assert solicits(UNOWNED, "fd00:0:c8::5") == (2 in nodes)


def test_a_mistyped_address_does_not_cut_a_running_host_off_from_its_gateway():
    documents = fabric()
    rig = serving(documents)
    spec_of(documents, LEAF)["ports"][0]["addresses"][1] = "fd00::f0/127"
    spec_of(documents, "f")["underlay"] = "External"
    rig.update_topology(documents)
    rig.converge()
    assert send(
        rig, RED_PORT, "ff02::1:ff00:0", IP_PROTOCOL=58, ICMPV6_TYPE=135, SRC_IPV6="fd00::1"
    )


def test_bgp_reaches_the_gateway_only_from_a_port_that_declares_it():
    documents, bgp = fabric(), {"IP_PROTOCOL": 6, "L4_DST_PORT": 179}
    rig = serving(documents)
    assert not send(rig, UNOWNED, "10.128.0.4", **bgp)
    spec_of(documents, LEAF)["ports"][2]["bgp"] = True
    rig.update_topology(documents)
    rig.converge()
    assert send(rig, UNOWNED, "10.128.0.4", **bgp)
    assert not send(rig, UNOWNED, "10.128.0.1", **bgp)
    assert not send(rig, RED_PORT, "10.128.0.4", **bgp)
    rig.update_topology(fabric())
    rig.converge()
    assert not send(rig, UNOWNED, "10.128.0.4", **bgp)


@pytest.mark.parametrize(
    ("prefixes", "reds", "blues"),
    [
        ({}, ("10.128.0.1", "fd00::1"), ("10.128.0.3", "fd00::3")),
        (
            {"red": [RED, RED6], "blue": BLUE},
            ("10.200.0.1", "fd00:0:c8::1"),
            ("10.201.0.3", "fd00::3"),
        ),
    ],
)
def test_a_service_is_reached_only_from_the_owners_own_addresses(prefixes, reds, blues):
    rig = serving(with_prefixes(fabric(), **prefixes))
    for service, field, own, forged in zip(
        STORAGE, ("SRC_IP", "SRC_IPV6"), reds, blues, strict=True
    ):
        assert send(rig, RED_PORT, service, **{field: own})
        assert not send(rig, RED_PORT, service, **{field: forged})
        assert not send(rig, UNOWNED, service)


def test_a_service_for_some_tenants_is_closed_to_the_others_and_changes_live():
    rig = serving(fabric([SERVICES[0] | {"tenants": ["red"]}]))
    assert (send(rig, RED_PORT, STORAGE[0]), send(rig, BLUE_PORT, STORAGE[0])) == (True, False)
    rig.update_topology(fabric([SERVICES[0] | {"tenants": ["blue"]}]))
    assert {stage for _, stage in rig.converge()} == {"permits"}
    assert (send(rig, RED_PORT, STORAGE[0]), send(rig, BLUE_PORT, STORAGE[0])) == (False, True)


def test_an_owner_with_one_prefix_cannot_draw_an_icmp_error_to_another():
    rig = serving(with_prefixes(fabric(), red=RED, blue=BLUE))
    assert send(rig, RED_PORT, "10.200.0.7", SRC_IP="10.200.0.1")
    assert not send(rig, RED_PORT, "10.200.0.7", SRC_IP="10.201.0.3")


def test_a_new_owner_costs_one_set_a_leaf_and_waits_for_its_services():
    rig = serving(fabric())
    rig.claim("green", "green_a", [2, 5])
    assert rig.converge() == [(LEAF, "permits"), ("leaf-1-0", "permits")]
    twin = rig.twins[LEAF]
    rules = twin.config["ACL_RULE"].items()
    name = next(n for n, rule in rules if "green" in n and rule.get("DST_IP") == "192.0.2.0/24")
    twin.load("ACL_RULE", name, None)
    rig.read_all()
    assert rig.reason("green") == "Programming"


@pytest.mark.parametrize("nodes", [3, 60])
def test_the_guards_cost_the_same_on_any_leaf(nodes):
    config = rendered(clos(nodes, rails=1, per_leaf=nodes))[LEAF]
    assert len(isolation_rules(config)) == FIXED_RULES + 1


def test_allowing_vxlan_lifts_its_guard_and_no_other():
    rig = serving(fabric())
    rig.update_topology(fabric(allow=[{"protocol": "UDP", "port": 4789}]))
    rig.converge()
    assert send(rig, RED_PORT, "10.128.0.3", L4_DST_PORT=4789)
    assert not send(rig, RED_PORT, "10.0.0.3", L4_DST_PORT=4789)
    assert not send(rig, RED_PORT, "10.128.0.0", IP_PROTOCOL=4)
    rig.update_topology(fabric())
    assert rig.planner.switch_status(LEAF).reason == "Progressing"
    rig.converge()
    assert not send(rig, RED_PORT, "10.128.0.0", L4_DST_PORT=4789)
