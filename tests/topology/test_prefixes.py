"""A tenant's prefixes, checked against the fabric and against each other."""

import pytest

from railwright.topology.addresses import in_prefix, subnet
from tests.fabrics import clos, intent, spec_of
from tests.planner.samples import BLUE, RED, RED6, with_prefixes
from tests.topology.test_inventory import inventory, resolve

READY = {"type": "Ready", "status": "True", "reason": "Isolated", "lastTransitionTime": ""}
HOLDINGS = [{"switch": f"leaf-0-{rail}", "ports": ["Ethernet0"]} for rail in (0, 1)]


@pytest.mark.parametrize(
    ("prefixes", "said"),
    [
        (["10.1.0.0/24"], "10.1.0.0/24 is outside the protected prefixes"),
        (["10.128.0.0/16"], "overlaps 10.128.0.0/31 on leaf-0-0 Ethernet0"),
        (["10.200.0.0/16"], f"overlaps {RED} of Tenant red"),
        ([BLUE, "10.202.0.0/24"], "prefixes[1]: 10.202.0.0/24 is its second IPv4 prefix"),
        ([BLUE, RED6], "no host port of Fabric f has an IPv6 address"),
        (["10.201.0.0/28"], "would both get 10.201.0.0/31; use a /27 or larger"),
        (["10.201.0.0/32"], "the subnet of leaf-0-0 Ethernet0 is larger; use a /27"),
    ],
)
def test_an_invalid_prefix_is_named_and_stalls_its_tenant_alone(prefixes, said):
    documents = clos(isolation={"protectedPrefixes": ["10.128.0.0/9", "fd00::/32"]})
    found = inventory(with_prefixes(documents, red=RED, blue=prefixes))
    (error,) = found.errors
    assert (error.ref.name, error.reason) == ("blue", "InvalidPrefix")
    assert said in error.message
    assert found.topologies["f"].prefixes == {"red": (subnet(RED),)}


SAME = {"isolation": {"rails": "Same"}}


def on_one_leaf(documents, **second):
    """Its second host differs from the others."""
    spec_of(documents, "leaf-0-0")["ports"][1]["peer"].update(second)
    return documents


@pytest.mark.parametrize(
    ("documents", "said"),
    [
        (clos(**SAME), "join rail 0 (leaf-0-0 Ethernet0) to rail 1 (leaf-0-1 Ethernet0), although"),
        (on_one_leaf(clos(rails=1, spines=0, **SAME), rail=1), "or set isolation.rails to Any"),
        (
            on_one_leaf(clos(rails=1, spines=0, layout={"purpose": "ScaleUp"}), domain="rack"),
            "join the scale-up domains of leaf-0-0 Ethernet0 and leaf-0-0 Ethernet4",
        ),
    ],
)
def test_a_prefix_may_not_join_what_the_fabric_keeps_apart(documents, said):
    (error,) = inventory(with_prefixes(documents, red=RED)).errors
    assert (error.ref.name, error.reason) == ("red", "InvalidPrefix")
    assert said in error.message


@pytest.mark.parametrize("documents", [clos(spines=0, **SAME), clos(rails=1, **SAME), clos()])
def test_a_prefix_is_sound_where_rails_may_meet_or_no_cable_joins_them(documents):
    assert inventory(with_prefixes(documents, red=RED)).errors == []


def test_of_two_that_overlap_the_one_that_is_ready_keeps_it():
    documents = with_prefixes(clos(), red=BLUE, blue=BLUE)
    next(d for d in documents if d["metadata"]["name"] == "blue")["status"] = {
        "conditions": [READY]
    }
    assert [error.ref.name for error in inventory(documents).errors] == ["red"]


@pytest.mark.parametrize(("tenant", "prefix"), [("red", "10.1.0.0/24"), ("green", RED)])
def test_a_stalled_tenants_running_job_keeps_its_ports_and_no_job_gains_one(tenant, prefix):
    documents = with_prefixes(clos(), **{tenant: prefix})
    assert [error.ref.name for error in inventory(documents).errors] == [tenant]
    status = {"owner": tenant, "holdings": HOLDINGS, "conditions": [READY]}
    running = resolve(documents, intent(f"{tenant}/a", [0]), **status)
    assert (running.errors, len(running.claim.ports), running.claim.keeps_addresses) == (
        [],
        2,
        True,
    )
    growing = resolve(documents, intent(f"{tenant}/a", [0, 1]), **status)
    assert (growing.errors[0].reason, growing.claim) == ("InvalidPrefix", running.claim)


@pytest.mark.parametrize(
    ("address", "prefix"), [("10.128.3.5/30", "10.200.0.0/23"), ("fd00::1:2/127", RED6)]
)
def test_the_checks_and_the_switches_agree_on_the_offset(address, prefix):
    assert subnet(address).moved_into(subnet(prefix)) == subnet(in_prefix(address, prefix))


@pytest.mark.parametrize(("nodes", "kept"), [(["n1"], 2), (["n1", "n0"], 4)])
def test_dedicated_ports_that_left_the_fabric_are_let_go_once_the_tenant_agrees(nodes, kept):
    documents = clos()
    for rail in (0, 1):
        del spec_of(documents, f"leaf-0-{rail}")["ports"][0]
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": nodes}]
    standing = intent("red/dedicated", [1], standing="Dedicated")
    assert len(resolve(documents, standing, owner="red", holdings=HOLDINGS).claim.ports) == kept
