"""The command line refuses faulty input. The operator must go on with it, and do no harm."""

import copy
from random import Random

import pytest

from railwright.api.kinds import Resources
from railwright.common.errors import UserError
from railwright.manifests.parse import parse
from railwright.planner.model import Observed
from railwright.planner.status import tuned
from railwright.topology.identity import check_identity
from railwright.topology.inventory import Inventory
from tests.fabrics import clos, rendered, spec_of, topology_of
from tests.planner.rig import Rig
from tests.planner.simulation import acl_status, release_if_ready


def fabric():
    return clos(rails=1)


def running():
    rig = Rig(fabric(), operator=True)
    rig.claim("a", "red", [0, 3])
    rig.claim("b", "blue", [1])
    rig.converge()
    return rig


def follow(rig, documents):
    """Rewires as the operator does. Returns the inventory's faults."""
    inventory = Inventory(Resources.of(parse(document)[0] for document in documents))
    rig.topology = inventory.topologies["f"]
    rig.planner.update_topology(
        rig.topology, dict(rig.planner.allocator.claims), rig.planner.prepare(rig.topology)
    )
    rig.converge()
    return inventory.errors


def configs(rig):
    return {name: twin.config for name, twin in rig.twins.items()}


@pytest.mark.parametrize(
    ("switch", "port", "change"),
    [
        ("leaf-0-0", 3, {"addresses": ["10.65.0.0/31"]}),
        ("leaf-0-0", 3, {"cableMeters": 2000}),
        ("leaf-0-0", 3, {"peer": {"node": "n9", "nic": "x"}, "addresses": ["10.200.0.0/31"]}),
        ("leaf-0-0", 0, {"peer": {"switch": "spine-0", "port": "Ethernet40"}}),
        ("leaf-0-0", 0, {"peer": {"external": "storage"}}),
        ("spine-0", 0, {"peer": {"node": "n9", "nic": "x"}}),
    ],
)
def test_a_mistyped_port_changes_no_binding_and_removes_no_rule(switch, port, change):
    rig, documents = running(), fabric()
    before = configs(rig)
    spec_of(documents, switch)["ports"][port].update(change)
    assert follow(rig, documents)
    for name, config in configs(rig).items():
        assert config.get("ACL_TABLE") == before[name].get("ACL_TABLE")
        assert config.get("ACL_RULE", {}).keys() >= before[name].get("ACL_RULE", {}).keys()


def test_a_mistyped_protected_prefix_uncovers_no_host():
    rig, documents = Rig(fabric(), operator=True), fabric()
    spec_of(documents, "f")["isolation"]["protectedPrefixes"] = ["11.128.0.0/9"]
    follow(rig, documents)
    assert (None, "10.128.0.0/9") in rig.rules("leaf-0-0")


def test_a_narrower_protected_prefix_that_still_covers_the_hosts_replaces_the_old():
    rig, documents = running(), fabric()
    spec_of(documents, "f")["isolation"]["protectedPrefixes"] = ["10.128.0.0/16"]
    assert follow(rig, documents) == []
    assert {prefix for ports, prefix in rig.rules("leaf-0-0") if not ports} == {"10.128.0.0/16"}


def test_a_neighbour_of_a_faulty_switch_says_why_its_static_configuration_is_held():
    rig, documents = running(), fabric()
    before = configs(rig)
    del spec_of(documents, "spine-0")["asn"]
    follow(rig, documents)
    assert configs(rig) == before
    assert rig.planner.switch_status("leaf-0-0").message.endswith(
        "its neighbour spine-0 has a validation error"
    )


def test_neither_of_two_switches_with_one_address_is_written():
    rig, documents = running(), fabric()
    spec_of(documents, "leaf-0-0")["management"] = spec_of(documents, "leaf-1-0")["management"]
    follow(rig, documents)
    rig.planner.set_claims({"a": None})
    assert rig.converge() == []


@pytest.mark.parametrize(
    ("hostname", "said"),
    [("leaf-1-0", "calls itself leaf-1-0"), ("sonic", "addresses of leaf-1-0")],
)
def test_another_switchs_configuration_is_not_taken_for_this_ones(hostname, said):
    config = rendered(fabric())["leaf-1-0"]
    config["DEVICE_METADATA"]["localhost"]["hostname"] = hostname
    check_identity(topology_of(fabric()), "leaf-1-0", config)
    with pytest.raises(UserError, match=said):
        check_identity(topology_of(fabric()), "leaf-0-0", config)


def test_a_permit_to_a_subnet_that_turns_out_to_be_elsewhere_is_withdrawn():
    rig = Rig(fabric(), operator=True)
    rig.twins["leaf-1-0"].load("INTERFACE", "Ethernet0|10.128.0.6/31", None)
    follow_only = clos(rails=1, underlay="External")
    rig.unreachable = {"leaf-1-0"}
    rig.claim("a", "red", [0, 3])
    follow(rig, follow_only)
    assert ("Ethernet0", "10.128.0.6/31") in rig.rules("leaf-0-0")
    rig.unreachable = set()
    rig.converge()
    assert ("Ethernet0", "10.128.0.6/31") not in rig.rules("leaf-0-0")


def test_a_leftover_in_state_db_holds_only_its_owners_recorded_ports():
    rig = running()
    rig.claim("a", "red", [0])
    rig.converge()
    leaf, twin = "leaf-1-0", rig.twins["leaf-1-0"]
    status = acl_status(twin) | {"RW_ISOLATE|RW_red_0123456789ab": "Pending removal"}
    rig.planner.observe(leaf, Observed(twin.config, status))
    rig.unreachable = {"leaf-1-0"}
    rig.planner.set_claims({"a": None})
    rig.claim("heir", "green", [0])
    rig.claim("bystander", "grey", [2])
    rig.converge()
    assert [rig.reason(key) for key in ("b", "bystander", "heir")] == [
        "Isolated",
        "Isolated",
        "Handover",
    ]


MISTAKES = {
    "asn": [None, 64000, 64001],
    "hwsku": ["unheard-of"],
    "role": ["Leaf", "Spine"],
    "loopbacks": [[], ["fd00::1/128"], ["10.128.0.0/32"]],
    "state": ["Planned", "Fenced", "Maintenance"],
    "sonicVersion": ["202505"],
}
PORT_MISTAKES = {
    "name": ["Ethernet1", "Ethernet400"],
    "addresses": [[], ["10.64.0.0/31"], ["10.128.0.2/31"], ["10.128.0.0/24"], ["fd00::/127"]],
    "cableMeters": [400, 2000],
    "speedGbps": [100, 800],
    "peer": [
        {"external": "x"},
        {"node": "n0", "nic": "nic0"},
        {"switch": "leaf-0-0", "port": "Ethernet12"},
    ],
}


def test_no_mix_of_mistakes_crashes_the_planner_flaps_a_port_or_sends_a_set_that_is_refused():
    die = Random(7)
    for _ in range(150):
        rig, documents = running(), fabric()
        for _ in range(die.randint(1, 3)):
            spec = spec_of(documents, die.choice(sorted(rig.twins)))
            place, mistakes = die.choice(
                [(spec, MISTAKES), *[(die.choice(spec["ports"]), PORT_MISTAKES)] * 2]
            )
            field = die.choice(sorted(mistakes))
            place[field] = copy.deepcopy(die.choice(mistakes[field]))
        follow(rig, documents)
        planner = rig.planner
        for switch in rig.topology.forwarding_switches:
            assert planner.views[switch].failures == {}
            assert planner.switch_status(switch).message
        for key in "ab":
            assert release_if_ready(planner, key).message
            assert tuned.of_tuning(planner, key).message
        assert rig.flaps == []
