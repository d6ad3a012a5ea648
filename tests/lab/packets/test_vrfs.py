"""Two tenants with the same addresses, in the VRFs that the real writers put their ports in."""

from contextlib import asynccontextmanager
from dataclasses import replace
from ipaddress import ip_address
from itertools import permutations, product
from random import Random

import pytest

from railwright.lab.packets.lab import Login, Write
from railwright.lab.packets.packet import ICMP, ICMPV6, ROCE_PORT, Packet
from railwright.verify.proof import verify
from tests.executor.lab import lab_of
from tests.fabrics import load
from tests.lab.packets.fabrics import FAR_LEAF, LEAF
from tests.lab.packets.guarded import VERSIONS, gateway, link_local, take_out
from tests.lab.packets.probes import LOGIN_PORTS
from tests.lab.packets.tenants import (
    AFTER,
    BEFORE,
    REDS,
    SHARED,
    STORAGE_GATEWAYS,
    UNDECLARED,
    documents_of,
    port_address,
    starting_point,
    tenant_address,
)

VRF_LITE, EVPN = pytest.param("Managed", id="vrf-lite"), pytest.param("External", id="evpn")
both = pytest.mark.parametrize("underlay", [VRF_LITE, EVPN])
vrf_lite = pytest.mark.parametrize("underlay", [VRF_LITE])
RED, BLUE, UNOWNED = ("n0", "n3"), ("n1", "n4"), "n5"
DELIVERED = Write(completed=True, arrived=True, strays=frozenset())
_granted = {}


@asynccontextmanager
async def writers_of(underlay):
    """The writers, on switches to which they have already granted the ports of BEFORE."""
    documents = documents_of(underlay, BEFORE)
    if underlay not in _granted:
        configs, frr_confs = starting_point(underlay)
        async with lab_of(documents, configs) as run:
            await run.apply(documents, allow_disruption=True)
            assert set(run.reasons.values()) == {"Converged"}
            _granted[underlay] = run.configs, run.state_store.documents, frr_confs
    configs, stored, frr_confs = _granted[underlay]
    async with lab_of(documents, configs, shuffle=Random(0)) as run:
        run.state_store.documents = dict(stored)
        yield run, frr_confs


@pytest.fixture
async def run(lab_for, underlay):
    async with writers_of(underlay) as (run, frr_confs):
        documents = documents_of(underlay, BEFORE)
        run.lab = lab_for(documents, run.twins, in_guest=True, frr_confs=frr_confs)
        yield run


@pytest.fixture
def lab(run):
    return run.lab


def addresses_of(node, version):
    return tenant_address(node, version), port_address(node, version)


def reached(lab, packets):
    """The pairs of sender and receiver, by what the receivers' NICs captured."""
    return {(d.sender, host) for d in lab.send_all(packets) for host in d.hosts}


def to_everyone(version):
    """From each node to each address, as itself and as a node of each tenant."""
    everyone = {address for node in BEFORE for address in addresses_of(node, version)}
    for node, destination in product(BEFORE, sorted(everyone)):
        sources = {*addresses_of(node, version), *(port_address(n, version) for n in ("n0", "n1"))}
        for source in sorted(sources - {destination}):
            yield node, Packet(source, destination, port=ROCE_PORT)


def within(owners):
    return {(a, b) for a, b in permutations(owners, 2) if owners[a] and owners[a] == owners[b]}


@both
def test_each_tenant_completes_rdma_writes_between_the_same_addresses(lab):
    for version in VERSIONS:
        assert [lab.address(n, version) for n in RED] == [lab.address(n, version) for n in BLUE]
    assert lab.rdma_write_all([RED, BLUE]) == [DELIVERED, DELIVERED]


@both
@pytest.mark.parametrize("version", VERSIONS)
def test_no_packet_leaves_its_tenant_and_an_unowned_port_reaches_nothing(lab, version):
    assert reached(lab, to_everyone(version)) == within(BEFORE)
    outside = (*lab.addresses(FAR_LEAF), *lab.addresses("storage"))
    ends = (address for address in outside if ip_address(address).version == version)
    deliveries = lab.send_all(
        (UNOWNED, Packet(port_address(UNOWNED, version), end)) for end in ends
    )
    assert [d for d in deliveries if d.arrivals or d.cpus] == []


def tunnels(lab, sender):
    """Ways to wrap a packet for red's n3, towards each IPv4 address of a switch."""
    own = port_address(sender, 4)
    ends = {a for name in lab.twins for a in lab.addresses(name) if ip_address(a).version == 4}
    for target, end in product(addresses_of("n3", 4), sorted(ends)):
        inner = Packet(port_address("n0", 4), target, mac=lab.mac(FAR_LEAF))
        yield sender, inner.in_ip(own, end)
        yield sender, inner.in_vxlan(own, end, 10101)
        yield sender, replace(inner, source=own, via=end, mac=None)
        yield sender, replace(inner, vlan=101, mac=None)


@both
def test_no_tunnel_or_tag_leads_into_a_tenant(lab, underlay):
    attempts = [*tunnels(lab, "n1"), *tunnels(lab, UNOWNED)]
    assert reached(lab, attempts) <= {("n1", "n4")}
    # Without the rules, an unowned port is in the VRF where the tunnels end.
    take_out(lab.twins[FAR_LEAF], ["tunnels", "protected", "final"])
    assert (UNOWNED, "n3") in reached(lab, attempts)


@both
def test_no_host_in_a_vrf_logs_in_to_a_switch(lab):
    lab.drops_reach_cpu = True
    logins = [
        Login("n0", address, port, ttl)
        for address in (*lab.addresses(LEAF), *lab.addresses(FAR_LEAF), link_local(lab, LEAF))
        for port, ttl in product(LOGIN_PORTS.values(), (64, 1))
    ]
    assert not any(lab.connect_all(logins))
    take_out(lab.twins[LEAF], ["logins"])
    assert any(lab.connect_all(logins))


@vrf_lite
def test_only_an_unowned_port_can_make_a_switch_answer_another_owner(lab):
    """It needs an ASIC that passes dropped packets to its CPU. A return route takes the answer."""
    packets = []
    for sender, victim, version in product(BEFORE, BEFORE, VERSIONS):
        source, echo = port_address(victim, version), ICMP if version == 4 else ICMPV6
        packets.append((sender, Packet(source, gateway(port_address(sender, version)), echo)))
        packets.append((sender, Packet(source, SHARED[version], ttl=1)))
    assert reached(lab, packets) <= within(BEFORE)
    lab.drops_reach_cpu = True
    assert {sender for sender, _ in reached(lab, packets) - within(BEFORE)} == {UNOWNED}


@pytest.fixture
def storage(lab):
    for addresses, version in product((REDS, UNDECLARED), VERSIONS):
        router, _, length = STORAGE_GATEWAYS[version].partition("/")
        lab.assign("storage", f"{addresses[version]}/{length}", router)
    lab.listen("storage", 2049)


@vrf_lite
@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize("version", VERSIONS)
def test_a_service_answers_only_its_tenants(lab, version):
    services = {"shared": SHARED, "reds": REDS, "undeclared": UNDECLARED}
    tries = [*product(BEFORE, services)]
    logins = (
        Login(node, services[name][version], 2049, source=port_address(node, version))
        for node, name in tries
    )
    answered = {one for one, is_open in zip(tries, lab.connect_all(logins), strict=True) if is_open}
    reds = [node for node, owner in BEFORE.items() if owner == "red"]
    assert answered == {*product(reds, ["shared", "reds"]), *product(BLUE, ["shared"])}


@vrf_lite
@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize("version", VERSIONS)
def test_the_leak_to_a_service_is_no_way_to_another_tenant(lab, version):
    service, victim = SHARED[version], port_address("n3", version)
    exit_, echo = STORAGE_GATEWAYS[version].partition("/")[0], ICMP if version == 4 else ICMPV6
    reflected = [
        Packet(victim, service),
        Packet(victim, exit_, echo),
        Packet(victim, service, ttl=2),
    ]
    attempts = [(node, packet) for node in BLUE for packet in reflected]
    for node, end in product(BLUE, (service, exit_)):
        own = port_address(node, version)
        attempts += [
            (node, Packet(own, victim).in_ip(own, end)),
            (node, Packet(own, victim, via=end)),
        ]
        attempts.append((node, Packet(service, gateway(own), echo)))
    assert {host for _, host in reached(lab, attempts)} <= {"storage"}
    # It is the check of the source that stops the service from answering the victim.
    for name, rule in lab.twins[LEAF].config["ACL_RULE"].items():
        if rule["PRIORITY"] == "60":
            unchecked = {field: v for field, v in rule.items() if not field.startswith("SRC_")}
            lab.twins[LEAF].load("ACL_RULE", name, unchecked)
    assert ("n1", "n3") in reached(lab, attempts)


@vrf_lite
def test_an_edit_of_vrf_name_would_leave_a_port_with_its_last_tenant(lab):
    """The control: CONFIG_DB says that n2 is blue's, and its packets go on reaching red."""
    leaf = lab.twins[LEAF]
    leaf.apply_patch(
        [{"op": "replace", "path": "/INTERFACE/Ethernet8/vrf_name", "value": "VrfBlue"}]
    )
    assert leaf.config["INTERFACE"]["Ethernet8"]["vrf_name"] == "VrfBlue"
    leaks = reached(lab, to_everyone(4)) - within(BEFORE | {"n2": "blue"})
    assert leaks == {pair for node in RED for pair in permutations([node, "n2"])}
    assert lab.rdma_write("n2", "n4") == Write(completed=False, arrived=False, strays={"n3"})


WRONG_ROUTES = {
    "to-a-host": ("VrfBlue|10.128.0.1/32", "10.128.0.1", "VrfRed"),
    "by-default": ("VrfBlue|0.0.0.0/0", "10.64.0.1", "default"),
}


@vrf_lite
@pytest.mark.parametrize(("key", "hop", "vrf"), WRONG_ROUTES.values(), ids=WRONG_ROUTES)
def test_verify_finds_a_route_by_which_packets_leave_a_vrf(run, lab, underlay, key, hop, vrf):
    inputs = load(documents_of(underlay, BEFORE))

    def findings():
        return verify(inputs.topologies["f"], inputs.claims["f"], run.configs).findings

    assert not findings()
    interface = {"ifname": "Ethernet0"} if vrf != "default" else {}
    lab.twins[LEAF].load("STATIC_ROUTE", key, {"nexthop": hop, "nexthop-vrf": vrf} | interface)
    assert ("n1", "n0") in reached(lab, to_everyone(4))
    assert any(key in str(finding) for finding in findings())


@both
async def test_a_handover_with_traffic_running(run, lab, underlay):
    packets = [
        (sender, Packet(tenant_address(sender, version), destination, port=ROCE_PORT))
        for sender, version in product(BEFORE, VERSIONS)
        for destination in (
            *(tenant_address(n, version) for n in (*RED, "n2")),
            port_address("n2", version),
        )
        if destination not in addresses_of(sender, version)
    ]
    with lab.flood(packets) as flood:
        await run.apply(documents_of(underlay, AFTER))
        lab.settle()
    assert set(run.reasons.values()) == {"Converged"}

    rounds = {}
    for (sender, packet), heard in zip(packets, flood.heard, strict=True):
        for receiver, when in heard.items():
            rounds.setdefault((sender, receiver), []).extend(when)
            if {sender, receiver} <= {*RED, *BLUE}:
                assert len(when) == flood.rounds, f"{sender} lost {packet.destination}"
    assert rounds.keys() == within(BEFORE) | within(AFTER)
    with_red, with_blue = (
        [r for pair, when in rounds.items() if "n2" in pair and {*pair} & {*own} for r in when]
        for own in (RED, BLUE)
    )
    assert max(with_red) < min(with_blue)

    assert reached(lab, [*to_everyone(4), *to_everyone(6)]) == within(AFTER)
    assert lab.address("n2", 6) == lab.address("n5", 6)
    assert lab.rdma_write_all([("n0", "n5"), ("n4", "n2")], 6) == [DELIVERED, DELIVERED]
