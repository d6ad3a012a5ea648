"""Every way round the rules fails, and works once just its guards are taken out."""

from dataclasses import replace
from functools import partial

import pytest

from railwright.lab.packets.packet import Packet
from tests.lab.packets.fabrics import LEAF
from tests.lab.packets.guarded import (
    ADDRESSING,
    BLUE,
    SHARED,
    UNOWNED,
    VERSIONS,
    VICTIM,
    Way,
    assert_only_guards_stop,
    gateway,
    guarded_lab,
    take_out,
)
from tests.lab.packets.probes import (
    arrive,
    ip_in_ip_ways,
    missing,
    overlay_ways,
    plain_ways,
    reflection_ways,
    wanted_traffic,
)

pytestmark = pytest.mark.parametrize("addressing", ADDRESSING)
LOCATOR = "fcbb:bbbb:1::"


def check(lab, ways):
    assert_only_guards_stop(ways, partial(arrive, lab), [lab.twins[LEAF]])


def test_members_and_their_services_reach_each_other(lab_for, addressing):
    lab = guarded_lab(lab_for, addressing)
    assert missing(lab, wanted_traffic(lab)) == set()
    lab.listen("storage", 2049)
    assert all(lab.connects(BLUE, SHARED[version], 2049) for version in VERSIONS)


@pytest.mark.parametrize("drops_reach_cpu", [False, True])
def test_packets_to_other_owners_and_to_storage(lab_for, addressing, drops_reach_cpu):
    lab = guarded_lab(lab_for, addressing, drops_reach_cpu=drops_reach_cpu)
    check(lab, plain_ways(lab))


def test_a_forged_source_makes_no_service_answer_another_owner(lab_for, addressing):
    lab = guarded_lab(lab_for, addressing)
    lab.listen("storage", 50000)
    attempts = reflection_ways(lab)

    def is_heard(attempt):
        """A TCP answer quotes nothing, so whatever comes from the service counts."""
        sender, packet, victim = attempt
        arrivals = lab.exchange([(sender, packet)])
        return any(
            a.host == victim and a.packet.source == packet.destination for a in arrivals if a.packet
        )

    for guards in ([], ["sources"], ["final"]):
        take_out(lab.twins[LEAF], guards)
        heard = {name for name, attempt in attempts.items() if is_heard(attempt)}
        assert heard == ({*attempts} if guards else set())


def test_ip_in_ip(lab_for, addressing):
    lab = guarded_lab(lab_for, addressing, in_guest=True)
    check(lab, ip_in_ip_ways(lab))


@pytest.mark.parametrize("kind", ["VXLAN", "NVGRE"])
def test_a_configured_tunnel_end(lab_for, addressing, kind):
    lab = guarded_lab(lab_for, addressing, in_guest=kind == "NVGRE")
    check(lab, overlay_ways(lab, kind))


@pytest.fixture
def set_on_leaf():
    """Changes Linux where no CONFIG_DB table does, until the test ends."""
    undo = []

    def set_on_leaf(lab, command, opposite):
        lab.run(LEAF, "sh", "-c", command)
        undo.append(partial(lab.run, LEAF, "sh", "-c", opposite))

    yield set_on_leaf
    for step in reversed(undo):
        step()


def switched_on(*settings):
    return ("; ".join(f"echo {value} >/proc/sys/net/{s}" for s in settings) for value in (1, 0))


def test_segment_routing(lab_for, set_on_leaf, addressing):
    lab = guarded_lab(lab_for, addressing, in_guest=True)
    devices = ("all", "Ethernet4", "Ethernet8")
    set_on_leaf(lab, *switched_on(*(f"ipv6/conf/{name}/seg6_enabled" for name in devices)))
    for number, action in enumerate(["End", "End.DT6 table main"], 1):
        route = f"{LOCATOR}{number} encap seg6local action {action} dev Ethernet12"
        set_on_leaf(lab, f"ip route add {route}", f"ip route del {LOCATOR}{number}")
    forged, ways = Packet(lab.address("n0", 6), lab.address(VICTIM, 6)), {}
    for sender in (BLUE, UNOWNED):
        own = lab.address(sender, 6)
        routed = replace(forged, source=own)
        # To its gateway it is the CPU's to forward, so it meets the control-plane rules too.
        to_gateway = "logins protocols" if sender == BLUE else "logins protected final"
        packets = {
            "its gateway": (replace(routed, via=gateway(own)), to_gateway),
            "an End SID": (replace(routed, via=f"{LOCATOR}1"), "final"),
            "an End.DT6 SID": (forged.in_ip(own, f"{LOCATOR}2"), "tunnels final"),
        }
        ways |= {f"{sender} by {n}": Way((sender, p, VICTIM), g) for n, (p, g) in packets.items()}
    check(lab, ways)


def test_ipv4_source_routes_rest_on_the_kernels_default(lab_for, set_on_leaf, addressing):
    """No ACL can match an option, and an owner may send to its gateway."""
    lab = guarded_lab(lab_for, addressing)
    own = {sender: lab.address(sender) for sender in (BLUE, UNOWNED)}
    victim = lab.address("n0")
    attempts = [(s, Packet(a, victim, via=gateway(a)), "n0") for s, a in own.items()]
    assert arrive(lab, attempts) == [False, False]
    set_on_leaf(lab, *switched_on("ipv4/conf/all/accept_source_route"))
    assert arrive(lab, attempts) == [True, False]
