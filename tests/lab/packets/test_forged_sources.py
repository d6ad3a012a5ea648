"""Exactly what a forged source still achieves. docs/explanation/security.md says the same."""

import time
from dataclasses import replace

import pytest

from railwright.lab.packets.packet import ICMPV6, TCP, Arrival, Packet
from tests.lab.packets.fabrics import LEAF, SPINE, loopback
from tests.lab.packets.guarded import (
    ADDRESSING,
    BLUE,
    UNOWNED,
    VERSIONS,
    VICTIM,
    gateway,
    guarded_lab,
    link_local,
    take_out,
)
from tests.lab.packets.neighbours import (
    ADVERTISEMENT,
    REPLY,
    REQUEST,
    ROUTER_SOLICITATION,
    SOLICITATION,
    arp,
    discovery,
    forget_all,
    learned,
)
from tests.lab.packets.probes import ICMP_OF

CHOSEN = b"~" * 2000
PORTS = {BLUE: "Ethernet4", UNOWNED: "Ethernet8"}
UPLINKS = ("Ethernet12", "Ethernet16")


def baits(lab, sender, version):
    """Packets in the victim's name that a switch might answer."""
    victim, router = lab.address(VICTIM, version), gateway(lab.address(sender, version))
    to_peer = Packet(victim, lab.address("n4", version), payload=CHOSEN[:1400])
    to_gateway = replace(to_peer, destination=router)
    ping = replace(to_gateway, protocol=ICMP_OF[version])
    packets = {
        "time exceeded": replace(to_peer, ttl=1),
        "time exceeded at a spine": replace(to_peer, ttl=2),
        "too big": replace(to_peer, payload=CHOSEN),
        "no route": replace(to_peer, destination={4: "203.0.113.9", 6: "2001:db8:7::9"}[version]),
        "echo": ping,
        "echo from a spine": replace(ping, destination=loopback(lab.twins[SPINE], version)),
        "closed port": to_gateway,
        "closed port of DHCP": replace(to_gateway, port=68),
        "SSH": replace(to_gateway, protocol=TCP, port=22),
        "BGP": replace(to_gateway, protocol=TCP, port=179),
    }
    if version == 6:
        stray = replace(ping, destination="fe80::99", icmp_type=SOLICITATION, ttl=1)
        packets["time exceeded, of a solicitation"] = stray
    return packets


def received_by_victim(lab, sender, version):
    """For each bait that draws a packet to the victim, how many of its bytes the sender chose."""
    heard = {}
    for name, bait in baits(lab, sender, version).items():
        for arrival in lab.exchange([(sender, bait)]):
            packet = arrival.packet
            is_discovery = packet and packet.protocol == ICMPV6 and packet.icmp_type in (135, 136)
            if arrival.host == VICTIM and packet and not is_discovery:
                assert packet.protocol == (TCP if name == "BGP" else ICMP_OF[version])
                heard[name] = arrival.frame.count(b"~" * 8) * 8
    return heard


@pytest.mark.parametrize("drops_reach_cpu", [False, True])
@pytest.mark.parametrize("addressing", ADDRESSING)
def test_what_a_switch_can_be_made_to_send_to_another_owner(lab_for, addressing, drops_reach_cpu):
    lab = guarded_lab(lab_for, addressing, drops_reach_cpu=drops_reach_cpu)
    leaf = lab.twins[LEAF]
    for port in UPLINKS:
        leaf.load("PORT", port, leaf.config["PORT"][port] | {"mtu": "1500"})
    for version in VERSIONS:
        quoted = {4: 520, 6: 1184}[version]
        by_leaf = dict.fromkeys(("time exceeded", "too big", "closed port of DHCP"), quoted)
        by_leaf |= {"echo": 1400, "BGP": 0}
        for sender in (BLUE, UNOWNED):
            expected = {}
            if sender == BLUE and addressing == "ports":
                expected |= by_leaf | {"time exceeded at a spine": quoted}
            if drops_reach_cpu:
                expected |= by_leaf | {"no route": quoted}
                expected |= {"time exceeded, of a solicitation": quoted} if version == 6 else {}
            assert received_by_victim(lab, sender, version) == expected, (sender, version)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_answer_to_a_forged_syn_is_not_sent_again_during_a_later_probe(lab_for, version):
    lab = guarded_lab(lab_for, "ports", drops_reach_cpu=True)
    syn = replace(baits(lab, UNOWNED, version)["BGP"], source_port=50000)

    def answers(arrivals):
        packets = (arrival.packet for arrival in arrivals)
        return sum(p is not None and (p.protocol, p.port) == (TCP, 50000) for p in packets)

    assert answers(lab.exchange([(UNOWNED, syn)])) == 1
    time.sleep(1.5)  # Linux would repeat it after a second.
    later, _ = lab.kernel.call("collect")
    assert answers(Arrival(place, bytes.fromhex(frame)) for place, frame in later) == 0


@pytest.mark.parametrize("addressing", ADDRESSING)
def test_where_a_datagram_from_a_forged_outsider_reaches_the_cpu(lab_for, addressing):
    lab = guarded_lab(lab_for, addressing)
    for lab.drops_reach_cpu in (False, True):
        for sender in PORTS:
            for version, outsider in ((4, "198.51.100.9"), (6, "2001:db8:9::9")):
                snmp = Packet(outsider, gateway(lab.address(sender, version)), port=161)
                is_open = lab.drops_reach_cpu or (sender, addressing) == (BLUE, "ports")
                assert lab.send(sender, snmp).cpus == ({LEAF} if is_open else set())


@pytest.fixture
def lab(lab_for, addressing):
    lab = guarded_lab(lab_for, addressing)
    yield lab
    forget_all(lab)


def plants(lab, sender, frame, address):
    """Whether the leaf then takes the address for a neighbour on the sender's port."""
    forget_all(lab)
    lab.exchange([(sender, frame)])
    return (PORTS[sender], address) in learned(lab, LEAF)


@pytest.mark.parametrize("addressing", ADDRESSING)
def test_arp_claims_no_address_outside_the_ports_subnet(lab):
    victim = lab.address(VICTIM)
    for lab.drops_reach_cpu in (False, True):
        for sender in PORTS:
            mac, own = lab.mac(sender), lab.address(sender)
            assert plants(lab, sender, arp(REQUEST, mac, own, gateway(own)), own)
            for operation in (REQUEST, REPLY):
                for target in (gateway(own), gateway(lab.address("n0")), victim):
                    assert not plants(lab, sender, arp(operation, mac, victim, target), victim)


def claims(lab, sender, address):
    mac, router = lab.mac(sender), gateway(lab.address(sender, 6))
    leaf = link_local(lab, LEAF)
    return {
        "solicitation": discovery(SOLICITATION, mac, address, router),
        "solicitation to the gateway": discovery(SOLICITATION, mac, address, router, to=router),
        "link-local solicitation": discovery(SOLICITATION, mac, address, leaf, to=leaf),
        "router solicitation": discovery(ROUTER_SOLICITATION, mac, address, to="ff02::2"),
        "advertisement": discovery(ADVERTISEMENT, mac, address, address, to="ff02::1"),
    }


def planted_by(lab, sender, victim):
    forged = claims(lab, sender, victim)
    return {name for name, claim in forged.items() if plants(lab, sender, claim, victim)}


@pytest.mark.parametrize("addressing", ADDRESSING)
def test_forged_discovery_claims_anothers_address_only_where_drops_reach_the_cpu(lab):
    victim, leaf = lab.address(VICTIM, 6), lab.twins[LEAF]
    solicitations = claims(lab, BLUE, victim).keys() - {"advertisement"}
    for sender in PORTS:
        assert planted_by(lab, sender, victim) == set()
    take_out(leaf, ["first-hop-sources"])
    for sender in PORTS:
        assert planted_by(lab, sender, victim) == solicitations
    take_out(leaf, ["solicitations", "sources"])
    assert planted_by(lab, BLUE, victim) == {"solicitation to the gateway"}
    take_out(leaf, [])
    lab.drops_reach_cpu = True
    for sender in PORTS:
        assert planted_by(lab, sender, victim) == solicitations


@pytest.mark.parametrize("addressing", ["ports"])
def test_such_an_entry_takes_the_victims_traffic_on_that_leaf(lab):
    lab.drops_reach_cpu, victim = True, lab.address(VICTIM, 6)
    packet = Packet(lab.address("n0", 6), victim)
    assert lab.send("n0", packet).hosts == {VICTIM}
    assert plants(lab, UNOWNED, claims(lab, UNOWNED, victim)["solicitation"], victim)
    # neighsyncd and orchagent check no subnet before they make it a host route.
    lab.twins[LEAF].interfaces.neighbours.add((PORTS[UNOWNED], victim))
    lab.twins[LEAF].catch_up()
    assert lab.send("n0", packet).hosts == {UNOWNED}
    lab.twins[LEAF].forget(victim)
    assert lab.send("n0", packet).hosts == {VICTIM}
