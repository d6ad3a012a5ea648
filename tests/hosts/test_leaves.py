"""Which leaves are known to carry the classes."""

import pytest

from railwright.api.leaves import NAMED_LEAVES
from railwright.hosts.leaves import Leaves
from tests.fabrics import ADOPTED, clos, rendered, spec_of, stock, topology_of

SHAPE = {"nodes": 2, "rails": 2, "spines": 1}


@pytest.fixture(scope="module")
def found():
    return stock(clos(**SHAPE))["leaf-0-0"]


def adopted(**rdma):
    documents = clos(**SHAPE, **ADOPTED)
    documents[0]["spec"]["classes"][0] |= rdma
    return [d for d in documents if d["kind"] in ("Fabric", "Switch")]


@pytest.mark.parametrize(
    ("rdma", "problem"),
    [
        ({}, ""),
        ({"dscp": 32, "pfcPriority": 4}, ""),
        ({"pfcPriority": 4}, "is lossy, since DSCP 26 goes to traffic class 3"),
        ({"pfcPriority": 5}, "is lossy, since PFC is off for priority 5"),
        ({"dscp": 24}, "is lossy, since DSCP 24 goes to traffic class none"),
        ({"lossless": False}, "is not lossy, since PFC is on for 3"),
    ],
)
def test_a_leaf_is_compared_with_the_classes(found, rdma, problem):
    leaves = Leaves(topology_of(adopted(**rdma)))
    leaves.compare("leaf-0-0", found)
    difference = leaves.status.difference_at("leaf-0-0")
    assert problem in difference if problem else not difference
    assert (leaves.status.unconfirmed, leaves.status.difference_at("leaf-0-1")) == (
        ["leaf-0-1"],
        "",
    )


def test_one_host_port_is_enough():
    documents = clos(**SHAPE)
    leaves, config = Leaves(topology_of(documents)), rendered(documents)["leaf-0-0"]
    leaves.compare("leaf-0-0", config)
    assert not leaves.status.differing
    config["PORT_QOS_MAP"]["Ethernet4"] = {}
    leaves.compare("leaf-0-0", config)
    assert leaves.status.difference_at("leaf-0-0").startswith("leaf-0-0 Ethernet4: class rdma")


def test_a_finding_lapses_with_its_switch_or_the_classes(found):
    documents = adopted()
    leaves = Leaves(topology_of(documents))
    for name in ("leaf-0-0", "leaf-0-1"):
        leaves.compare(name, found)
    spec_of(documents, "leaf-0-1")["ports"][0]["cableMeters"] = 9
    leaves.topology_changed(topology_of(documents))
    assert leaves.status.unconfirmed == ["leaf-0-1"]
    leaves.topology_changed(topology_of(adopted(pfcPriority=4)))
    assert leaves.status.unconfirmed == ["leaf-0-0", "leaf-0-1"]


def test_where_too_many_to_name_are_in_doubt_all_are():
    topology = topology_of(clos(nodes=NAMED_LEAVES + 1, rails=1, per_leaf=1))
    leaves = Leaves(topology)
    assert "leaf-9-0" not in leaves.status.unconfirmed
    assert leaves.status.may_be_unconfirmed("leaf-9-0")
    for name in topology.switches:
        leaves.compare(name, {})
    assert leaves.status.difference_at("leaf-9-0").startswith("33 leaves differ, such as leaf-0-0")
