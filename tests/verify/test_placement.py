"""The proof follows where addresses really are."""

import pytest

from railwright.configdb.config import Key, edited
from railwright.verify.proof import verify
from tests.fabrics import clos, intent, load, rendered
from tests.planner.samples import RED, with_prefixes
from tests.verify.networks import beyond_the_usual

JOBS = [intent("red/a", [0, 3]), intent("blue/b", [1])]
DOCUMENTS = [*with_prefixes(clos(rails=1, spines=0), red=RED), *JOBS]
INPUTS, CONFIGS = load(DOCUMENTS), rendered(DOCUMENTS)
RULES = CONFIGS["leaf-0-0"]["ACL_RULE"]
PERMIT = next(name for name, rule in RULES.items() if rule.get("DST_IP") == RED)
AT_BLUES = "can reach n1 nic0 (leaf-0-0 Ethernet4, blue) at 10.200.0."


def findings(edits, neighbours=()):
    configs = CONFIGS | {"leaf-0-0": edited(CONFIGS["leaf-0-0"], edits)}
    heard = {"leaf-0-0": neighbours, "leaf-1-0": ()}
    proof = verify(INPUTS.topologies["f"], INPUTS.claims["f"], configs, neighbours=heard)
    return {(finding.kind, finding.switch): finding.message for finding in proof.findings}


def test_what_was_rendered_is_proved():
    assert findings({}, [("Ethernet0", "10.200.0.1"), ("Ethernet4", "10.128.0.3")]) == {}


def test_a_tenants_address_on_anothers_port_is_a_leak_from_each_of_its_leaves():
    found = findings({Key("INTERFACE", "Ethernet4|10.200.0.2/31"): {}})
    assert f"{AT_BLUES}2/31" in found["OverWidePermit", "leaf-1-0"]
    assert "which does not own the port" in found["AddressMismatch", "leaf-0-0"]


def test_so_is_a_neighbour_entry():
    found = findings({}, [("Ethernet4", "10.200.0.3")])
    assert f"{AT_BLUES}3/32" in found["OverWidePermit", "leaf-0-0"]
    assert ("NeighbourLingers", "leaf-0-0") in found


@pytest.mark.parametrize(
    ("key", "entry", "kind"),
    [
        (Key("INTERFACE", "Ethernet0|10.200.0.0/31"), None, "AddressMismatch"),
        (Key("ACL_RULE", PERMIT), None, "MembersCut"),
        (Key("ACL_RULE", PERMIT), RULES[PERMIT] | {"DST_IP": "10.200.0.0/23"}, "OverWidePermit"),
        (Key("ACL_RULE", PERMIT), RULES[PERMIT] | {"IN_PORTS": "Ethernet0,Ethernet8"}, "OverWidePermit"),
    ],
)  # fmt: skip
def test_a_missing_or_widened_part_is_found(key, entry, kind):
    assert [*findings({key: entry})] == [(kind, "leaf-0-0")]


def test_it_states_what_it_takes_on_trust():
    inputs = load([*with_prefixes(clos(rails=1, spines=0, underlay="External"), red=RED), *JOBS])
    stated, unseen = beyond_the_usual(verify(inputs.topologies["f"], inputs.claims["f"], CONFIGS))
    assert stated.startswith("the prefixes of red need the leaves to advertise connected routes")
    assert "no saved configuration shows one" in unseen


def test_nothing_is_proved_of_a_leaf_that_hides_its_neighbours():
    proof = verify(INPUTS.topologies["f"], INPUTS.claims["f"], CONFIGS, None, {"leaf-0-0": ()})
    assert [(f.kind, f.switch) for f in proof.findings] == [("NeighboursUnread", "leaf-1-0")]
    assert beyond_the_usual(proof) == []


@pytest.mark.parametrize("match", [{"SRC_IP": "10.200.0.4/31"}, {"IN_PORTS": "Ethernet8"}])
def test_one_ports_proof_does_not_stand_for_another_that_a_rule_singles_out(match):
    documents = [*with_prefixes(clos(3, rails=1, spines=0), red=RED), intent("red/a", [0, 2])]
    inputs, ports = load(documents), ["Ethernet0", "Ethernet8"]
    site = {
        Key("ACL_TABLE", "SITE"): {"type": "L3V4V6", "stage": "ingress", "ports": ports},
        Key("ACL_RULE", "SITE|ONE"): {"PRIORITY": "9", "PACKET_ACTION": "DROP", **match},
    }
    configs = {name: edited(config, site) for name, config in rendered(documents).items()}
    (finding,) = verify(inputs.topologies["f"], inputs.claims["f"], configs).findings
    assert (finding.kind, finding.ports) == ("MembersCut", ("Ethernet8",))


@pytest.mark.parametrize(
    ("edits", "neighbours"),
    [
        ({Key("INTERFACE", "Ethernet0|10.200.0.6/31"): {}}, []),
        ({}, [("Ethernet0", "10.200.0.7")]),
    ],
)
def test_an_address_on_two_ports_of_one_tenant_is_found(edits, neighbours):
    found = findings(edits, neighbours)
    assert {kind for kind, _ in found} == {"AddressMismatch"}
    assert any("Ethernet0 routes 10.200.0.6/31" in message for message in found.values())


def test_a_vlans_address_in_the_prefix_is_a_leak():
    found = findings({Key("VLAN_INTERFACE", "Vlan100|10.200.0.129/25"): {}})
    assert found["OverWidePermit", "leaf-1-0"].endswith("can reach 10.200.0.128/25")
    assert found["AddressMismatch", "leaf-0-0"].startswith("it routes 10.200.0.128/25")
