"""Under default deny a host still gets from its leaf what it needs."""

import pytest

from railwright.lab.packets.kernel import wait_until
from railwright.lab.packets.packet import TCP, Packet
from tests.fabrics import rendered, spec_of
from tests.lab.packets.fabrics import LEAF
from tests.lab.packets.guarded import (
    ADDRESSING,
    BLUE,
    UNOWNED,
    VERSIONS,
    documents_of,
    gateway,
    guarded_lab,
    take_out,
)
from tests.lab.packets.neighbours import forget_all

BGP_PORT = 179


def resolves(lab, host, version):
    """Whether the host's own kernel finds its gateway, from nothing."""
    forget_all(lab)
    router = gateway(lab.address(host, version))
    lab.connects(host, router, 9)
    return lab.mac(LEAF) in lab.run(host, "ip", "neighbour", "show", "to", router)


@pytest.mark.parametrize("addressing", ADDRESSING)
def test_arp_and_neighbour_discovery_work_both_ways(lab_for, addressing):
    lab = guarded_lab(lab_for, addressing)

    def outcomes(version):
        for host in (BLUE, UNOWNED):
            yield resolves(lab, host, version)
            forget_all(lab)
            yield lab.reaches("storage", host, version)

    assert [*outcomes(4), *outcomes(6)] == [True] * 8
    take_out(lab.twins[LEAF], ["first-hop"])
    assert [*outcomes(4), *outcomes(6)] == [True] * 4 + [False] * 4


def test_dhcp_reaches_the_leafs_cpu_and_no_host(lab_for):
    lab = guarded_lab(lab_for, "ports")
    requests = [
        Packet("0.0.0.0", "255.255.255.255", port=67, source_port=68, mac="ff:ff:ff:ff:ff:ff"),
        Packet("fe80::9", "ff02::1:2", port=547, source_port=546, mac="33:33:00:01:00:02"),
    ]
    group = ("ff02::1:2/128", "dev", "Ethernet8", "autojoin")
    lab.run(LEAF, "ip", "address", "add", *group)  # As a relay would join it.
    try:
        for guards, cpus in (([], {LEAF}), (["first-hop"], set())):
            take_out(lab.twins[LEAF], guards)
            deliveries = lab.send_all((UNOWNED, request) for request in requests)
            assert [(d.cpus, d.hosts) for d in deliveries] == [(cpus, set())] * 2
    finally:
        lab.run(LEAF, "ip", "address", "del", *group)


@pytest.mark.parametrize("is_declared", [False, True])
def test_bgp_reaches_the_gateway_only_from_a_port_that_declares_it(lab_for, is_declared):
    documents = documents_of("ports")
    spec_of(documents, LEAF)["ports"][2]["bgp"] = is_declared
    lab = guarded_lab(lab_for, "ports", rendered(documents))
    for version in VERSIONS:
        own = lab.address(UNOWNED, version)
        others = gateway(lab.address(BLUE, version))
        packets = [Packet(own, to, TCP, BGP_PORT) for to in (gateway(own), others)]
        deliveries = lab.send_all((UNOWNED, packet) for packet in packets)
        assert [bool(d.cpus) for d in deliveries] == [is_declared, False]
        assert not lab.connects(UNOWNED, gateway(own), 22)
        # The leaf may be the one that calls.
        lab.listen(UNOWNED, BGP_PORT)
        call = (lab.network.switches[LEAF].namespace, gateway(own), own, BGP_PORT, 1)
        assert lab.kernel.call("connect", [call]) == [is_declared]


@pytest.mark.parametrize("addressing", ADDRESSING)
def test_a_host_whose_probes_of_its_gateway_are_dropped_loses_nothing(lab_for, addressing):
    """They come from its link-local address. Linux then gives up, and asks again by multicast."""
    lab = guarded_lab(lab_for, addressing)
    route = lab.run(BLUE, "ip", "route", "get", lab.address("n4", 6)).split()
    router, host = route[route.index("via") + 1], lab.network.nics[BLUE].namespace

    def state():
        return lab.run(BLUE, "ip", "neighbour", "show", "to", router).split()[-1:]

    with lab.stream(BLUE, "n4", 6) as stream:
        wait_until(lambda: state() in (["REACHABLE"], ["STALE"], ["DELAY"]), "it has a gateway")
        probe = f"neighbour replace {router} dev nic lladdr {lab.mac(LEAF)} nud probe"
        lab.kernel.ip(host, [probe])
        wait_until(lambda: state() == ["REACHABLE"], "it has found its gateway again")
    assert stream.sent
    assert stream.lost == []
