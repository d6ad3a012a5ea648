"""Validation of port channels, VLANs, sub-interfaces and unnumbered links."""

import pytest

from railwright.api.kinds import Resources
from railwright.manifests.parse import parse
from railwright.topology.cabling import PortId
from railwright.topology.inventory import Inventory
from tests.fabrics import (
    clos,
    host_channels,
    host_vlans,
    spec_of,
    sub_interfaces,
    topology_of,
    unnumbered,
    uplink_channels,
)

LEAF = "leaf-0-0"


def small(**fabric):
    return clos(nodes=3, rails=1, per_leaf=3, spines=2, **fabric)


def inventory_of(documents):
    resources = Resources()
    for document in documents:
        resource, _ = parse(document)
        resources.items[resource.ref] = resource
    return Inventory(resources)


def with_edit(documents, port, switch=LEAF, **fields):
    entry = next(p for p in spec_of(documents, switch)["ports"] if p["name"] == f"Ethernet{port}")
    entry |= fields
    for name in [name for name, value in fields.items() if value is None]:
        del entry[name]
    return documents


def same(documents):
    return documents


NAS = {"external": "nas"}
N9 = {"node": "n9", "nic": "nic0", "rail": 0}


@pytest.mark.parametrize(
    ("form", "port", "fields", "words"),
    [
        (host_vlans, 4, {"addresses": ["10.129.0.2/24"]}, "Ethernet0 of Vlan10 has 10.129.0.1/24"),
        (host_vlans, 4, {"peer": NAS}, "is an external peer, but Ethernet0 of Vlan10 has a host"),
        (
            host_vlans,
            12,
            {"interface": "Vlan10"},
            "is a switch, but Ethernet0 of Vlan10 has a host",
        ),
        (host_vlans, 8, {"addresses": ["10.129.0.1/24"]}, "overlaps 10.129.0.0/24"),
        (host_vlans, 8, {"interface": "Vlan4095"}, "Vlan4095 has no valid VLAN ID"),
        (host_vlans, 8, {"interface": "Vlan1"}, "refuse VLAN 1"),
        (host_channels, 256, {"peer": N9}, "leads to n9, but Ethernet0 of PortChannel1 to n0"),
        (host_channels, 256, {"speedGbps": 200}, "runs at 200G, but Ethernet0 of PortChannel1"),
        (host_channels, 256, {"interface": "Vlan7"}, "is Vlan7, but Ethernet0 of PortChannel1"),
        (host_channels, 256, {"bgp": True}, "bgp: differs from that of Ethernet0"),
        (host_channels, 0, {"interface": "Eth0.5"}, "belongs to Ethernet0, not to PortChannel1"),
        (uplink_channels, 16, {"portChannel": "PortChannel4"}, "leads to spine-1 PortChannel1"),
        (same, 12, {"portChannel": "PortChannel4"}, "is in a port channel, and spine-0 Ethernet0"),
        (same, 12, {"interface": "Ethernet12.5"}, "has another tag than"),
        (same, 0, {"interface": "Ethernet4.5"}, "belongs to Ethernet4, not to Ethernet0"),
        (same, 0, {"unnumbered": True}, "applies only to a link between switches"),
        (unnumbered, 12, {"unnumbered": False}, "only spine-0 Ethernet0 is unnumbered"),
        (unnumbered, 12, {"addresses": ["10.64.0.0/31"]}, "the port has 10.64.0.0/31 too"),
        (unnumbered, 12, {"interface": "Ethernet12.5"}, "no unnumbered session on a sub-interface"),
    ],
)
def test_a_mistake_is_named(form, port, fields, words):
    errors = inventory_of(with_edit(form(small()), port, **fields)).errors
    assert any(words in str(error) for error in errors), [*map(str, errors)]


def test_a_vlan_may_not_join_rails_or_outgrow_its_subnet():
    documents = host_vlans(small(isolation={"rails": "Same"}), size=3)
    for port in (0, 4, 8):
        with_edit(documents, port, addresses=["10.129.0.1/30"])
    errors = inventory_of(with_edit(documents, 4, peer=N9 | {"rail": 1})).errors
    assert [error.problem for error in errors] == [
        "10.129.0.0/30 is too small for the 3 hosts of Vlan10",
        "is on rail 1, which Ethernet0 of Vlan10 would join to 0",
    ]


def test_a_managed_sub_interface_between_switches_cannot_carry_ipv6():
    documents = sub_interfaces(small(), "switch")
    with_edit(documents, 12, addresses=["fd01::/127"])
    with_edit(documents, 0, "spine-0", addresses=["fd01::1/127"])
    assert "link-local neighbours" in inventory_of(documents).errors[0].problem
    spec_of(documents, "f")["underlay"] = "External"
    assert not inventory_of(documents).errors


def test_one_wrong_port_makes_its_whole_interface_unusable_and_no_other():
    documents = with_edit(host_vlans(small()), 4, peer={"node": "n0", "nic": "nic0"})
    assert [*inventory_of(documents).topologies["f"].hosts] == [PortId(LEAF, "Ethernet8")]


def test_a_port_channels_cables_may_cross():
    documents = uplink_channels(small())
    spec_of(documents, "spine-0")["ports"].reverse()
    with_edit(documents, 0, addresses=["10.128.0.2/31"])  # An error has every end compared.
    assert len(inventory_of(documents).errors) == 1


def test_the_ports_of_an_interface_are_indexed():
    topology = topology_of(host_vlans(host_channels(small())))
    names = [port.name for port in topology.ports_with(PortId(LEAF, "Ethernet4"))]
    assert names == ["Ethernet0", "Ethernet4", "Ethernet256", "Ethernet260"]
    assert [*topology.ports_with(PortId(LEAF, "Ethernet12"))] == [PortId(LEAF, "Ethernet12")]
