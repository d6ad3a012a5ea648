"""Dedicated nodes and the idle owner, from files."""

import pytest

from railwright.api.errors import InvalidInput
from railwright.planner.approval import Risk
from railwright.topology.cabling import PortId
from railwright.verify.proof import verify
from tests.fabrics import ADOPTED, FIXED_RULES, clos, intent, load, rendered, spec_of, stock
from tests.planner.rig import Rig
from tests.planner.simulation import release_if_ready


def dedicated(*nodes, tenant="red", documents=None, fabric="f"):
    documents = documents or clos(rails=1)
    spec_of(documents, tenant)["fabrics"] = [{"name": fabric, "nodes": [f"n{n}" for n in nodes]}]
    return documents


def standing_rig(documents):
    rig = Rig(documents)
    rig.planner.set_claims(load(documents).claims["f"])
    rig.converge()
    return rig


def test_files_give_each_port_to_its_dedicated_tenant_its_job_or_else_the_idle_owner():
    documents = dedicated(0, documents=clos(rails=1, isolation={"idleOwner": "blue"}))
    documents += [intent("green/job", [1, 3]), intent("red/job", [0, 4])]
    inputs = load(documents)
    topology, claims = inputs.topologies["f"], inputs.claims["f"]
    assert sorted(
        (c.standing or "", sorted(topology.hosts[port].node for port in c.ports))
        for c in claims.values()
    ) == [("", ["n0", "n4"]), ("", ["n1", "n3"]), ("Dedicated", ["n0"]), ("Idle", ["n2", "n5"])]
    assert verify(topology, claims, rendered(documents)).findings == []


@pytest.mark.parametrize(
    ("documents", "said"),
    [
        (dedicated(9), "spec.fabrics[0].nodes[0]: no Switch of Fabric f is cabled to n9"),
        (dedicated(0, fabric="g"), "spec.fabrics[0].name: there is no Fabric g"),
        (dedicated(0, tenant="green"), "spec.fabrics: needs scope Tenant and a namespace"),
        (dedicated(0, tenant="blue", documents=dedicated(0)), "n0 is already dedicated to Tenant"),
        (
            [*dedicated(0), intent("blue/job", [0])],
            "FabricIntent blue/job: spec.members[0]: two owners",
        ),
        (clos(isolation={"idleOwner": "bleu"}), "there is no Tenant bleu; did you mean blue?"),
        (clos(isolation={"idleOwner": "green"}), "Tenant green lacks scope Tenant"),
    ],
)
def test_a_mistake_is_named(documents, said):
    with pytest.raises(InvalidInput) as error:
        load(documents)
    assert [said in str(fault) for fault in error.value.errors] == [True]


def test_a_leaf_in_maintenance_drains_of_dedicated_nodes_too():
    documents = dedicated(0, 3)
    rig = standing_rig(documents)
    spec_of(documents, "leaf-1-0")["state"] = "Maintenance"
    rig.use(documents)
    rig.planner.update_topology(rig.topology, load(documents).claims["f"])
    rig.converge()
    assert rig.rules("leaf-1-0") == {(None, "10.128.0.0/9")}


def test_idle_dedicated_nodes_hold_up_no_static_configuration_change_and_a_job_on_them_waits_for_it():
    documents = dedicated(0, 1)
    rig = standing_rig(documents)
    rig.accept(Risk.DISRUPTION)
    spec_of(documents, "f")["classes"][1]["pfcPriority"] = 5
    rig.update_topology(documents)
    rig.converge()
    assert ("leaf-0-0", "Ethernet0") in rig.flaps

    rig.planner.reserve({PortId("leaf-0-0", "Ethernet0")})
    rig.claim("job", "red", [0])
    assert rig.reason("job") == "BaseRollout"
    rig.planner.reserve(set())
    assert (rig.converge(), rig.reason("job")) == ([], "Isolated")


def test_the_idle_owner_stays_off_a_leaf_that_only_observes():
    documents = clos(rails=1, isolation={"idleOwner": "blue"})
    spec_of(documents, "leaf-1-0")["mode"] = "Observe"
    (claim,) = load(documents).claims["f"].values()
    assert {port.switch for port in claim.ports} == {"leaf-0-0"}


def test_a_job_that_the_idle_owner_crowds_out_is_told_so():
    isolation = {"idleOwner": "red", "ruleBudget": FIXED_RULES + 6, "reservePercent": 0}
    rig = standing_rig(clos(16, rails=1, per_leaf=16, isolation=isolation))
    rig.claim("job", "blue", [1, 9])
    rig.converge()
    assert release_if_ready(rig.planner, "job").message.endswith(
        "give red a prefix, or remove idleOwner"
    )


def test_a_faulty_dedicated_port_keeps_its_tenants_rules_until_it_is_fixed():
    documents = dedicated(1, 2, documents=clos(rails=1, **ADOPTED))
    rig = Rig(documents, stock(clos(rails=1)))
    rig.planner.set_claims(claims := load(documents).claims["f"])
    rig.claim("first", "red", [3])
    rig.converge()
    rig.twins["leaf-0-0"].load("INTERFACE", "Ethernet8|10.128.0.4/31", None)
    rig.planner.set_claims({"first": None})
    rig.claim("second", "blue", [3])
    rig.converge()
    assert [rig.reason(key) for key in ("second", *claims)] == ["Handover", "PortUnusable"]
    rig.twins["leaf-0-0"].load("INTERFACE", "Ethernet8|10.128.0.4/31", {})
    rig.converge()
    assert rig.reason("second") == "Isolated"


def test_a_dedicated_node_that_another_job_still_has_keeps_no_leaf_from_enforcing():
    documents = dedicated(0, 1, documents=clos(rails=1, mode="Audit"))
    rig = Rig(documents)
    rig.claim("job", "blue", [1, 3])
    rig.converge()
    rig.planner.set_claims(claims := load(documents).claims["f"])
    spec_of(documents, "f")["mode"] = "Enforce"
    rig.update_topology(documents)
    rig.converge()
    assert rig.reason("job") == "Isolated"
    assert release_if_ready(rig.planner, *claims).message.endswith(
        "or take the dedicated node out of its Tenant"
    )
