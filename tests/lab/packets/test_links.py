"""Unnumbered BGP, port channels, a VLAN and sub-interfaces, as Railwright renders them."""

import json
from functools import cache
from itertools import permutations, product

import pytest

from railwright.lab.packets.lab import Write
from railwright.lab.packets.packet import Packet
from tests.fabrics import clos, intent, rendered, unnumbered
from tests.lab.packets.fabrics import FAR_LEAF, LEAF, twins_of, with_every_form
from tests.lab.packets.guarded import VERSIONS, take_out

NODES = [f"n{number}" for number in range(6)]
OWNERS = {
    "first": {"red": (0, 3, 4), "blue": (1, 5)},
    "second": {"red": (1, 2), "blue": (3, 4)},
    "third": {"red": (2, 5), "blue": (0,)},
}
"""Each kind of link has an owner in one of these, and none in another."""
FLOWS = range(49152, 49168)
"""Enough source ports for the hash to use both members of a port channel."""


@cache
def fabric_of(owners):
    documents = with_every_form(unnumbered(clos(6, 1, ipv6=True)))
    documents += [intent(f"{owner}/job", nodes) for owner, nodes in OWNERS[owners].items()]
    return documents, rendered(documents)


@pytest.fixture
def owners():
    return "first"


@pytest.fixture
def lab(lab_for, owners):
    documents, configs = fabric_of(owners)
    return lab_for(documents, twins_of(configs), in_guest=True)


def arriving(lab, sender, receiver):
    """How many of the flows arrive."""
    ends = lab.address(sender), lab.address(receiver)
    deliveries = lab.send_all((sender, Packet(*ends, source_port=port)) for port in FLOWS)
    return sum(receiver in delivery.hosts for delivery in deliveries)


def received_on(lab, ports):
    links = json.loads(lab.run(LEAF, "ip", "-json", "-statistics", "link", "show"))
    counts = {link["ifname"]: link["stats64"]["rx"]["packets"] for link in links}
    return [counts[port] for port in ports]


@pytest.mark.parametrize("owners", OWNERS)
def test_hosts_reach_only_their_owners_whatever_their_source_tag_or_member(lab, owners):
    packets = []
    for version in VERSIONS:
        own = {node: lab.address(node, version) for node in NODES}
        for (sender, receiver), vlan in product(permutations(NODES, 2), (None, 0, 10, 100, 200)):
            # To the gateway, and straight to the receiver as in a VLAN.
            for flow, mac in enumerate((None, None, None, lab.mac(receiver))):
                source = own[NODES[flow]] if flow == 1 else own[sender]
                packet = Packet(source, own[receiver], source_port=FLOWS[flow], mac=mac, vlan=vlan)
                packets.append((sender, packet))

    def reached():
        return {(d.sender, host) for d in lab.send_all(packets) for host in d.hosts}

    jobs = ([f"n{number}" for number in nodes] for nodes in OWNERS[owners].values())
    assert reached() == {pair for job in jobs for pair in permutations(job, 2)}
    if owners == "first":
        for leaf in (LEAF, FAR_LEAF):
            take_out(lab.twins[leaf], ["protected", "final"])
        assert reached() == {*permutations(NODES, 2)}


def test_rdma_crosses_every_form_of_link(lab):
    writes = lab.rdma_write_all([("n0", "n4"), ("n1", "n5")])
    assert writes == [Write(completed=True, arrived=True)] * 2


def test_an_unnumbered_link_forwards_only_with_link_local_neighbours(lab):
    assert [lab.reaches("n5", "n1", version) for version in VERSIONS] == [True, True]
    lab.twins[FAR_LEAF].load("INTERFACE", "Ethernet12", {})
    assert [lab.reaches("n5", "n1", version) for version in VERSIONS] == [False, False]


def test_port_channels_use_both_members_and_survive_the_loss_of_one(lab):
    members = ["Ethernet0", "Ethernet16", "Ethernet12", "Ethernet24"]
    before = received_on(lab, members)
    assert (arriving(lab, "n0", "n3"), arriving(lab, "n3", "n0")) == (len(FLOWS), len(FLOWS))
    after = received_on(lab, members)
    assert all(new - old > 2 for old, new in zip(before, after, strict=True))

    lab.twins[LEAF].dead_links |= {"Ethernet0", "Ethernet12"}
    assert (arriving(lab, "n0", "n3"), arriving(lab, "n3", "n0")) == (len(FLOWS), len(FLOWS))
    assert arriving(lab, "n0", "n5") == 0
