"""A miscabled host port goes to no new owner, and no frame costs anyone another port."""

from dataclasses import replace

import pytest

from railwright.planner.status.pods import startable
from railwright.topology.cabling import PortId
from railwright.topology.lldp import LldpNeighbour
from tests.fabrics import ADOPTED, claim, clos, host_vlans, stock
from tests.planner.rig import Rig
from tests.planner.samples import with_prefixes
from tests.planner.simulation import release_if_ready

LEAF = "leaf-0-0"
N0, N3 = PortId(LEAF, "Ethernet0"), PortId("leaf-1-0", "Ethernet0")
RIGHT = {"Ethernet0": LldpNeighbour("n0", "nic0"), "Ethernet4": LldpNeighbour("n1", "nic0")}
LIE = RIGHT | {"Ethernet0": LldpNeighbour("n1", "nic0")}
"""The host on n0's port says that it is n1."""


def fabric(**options):
    return clos(rails=1, spines=0, **options)


def lldp_result(heard, documents=None, **options):
    rig = Rig(documents or fabric(), **{"operator": True, **options})
    rig.heard[LEAF] = heard
    rig.read_all()
    return rig


def mentioned(rig):
    return {
        node
        for node, [port] in rig.topology.nodes.items()
        if rig.planner.allocator.references.owners(port)
    }


@pytest.mark.parametrize("operator", [False, True])
@pytest.mark.parametrize("prefixes", [{}, {"red": ["10.200.0.0/16"]}])
def test_it_is_in_no_rule_until_it_is_fixed_and_the_jobs_other_pods_start(operator, prefixes):
    rig = lldp_result(LIE, with_prefixes(fabric(), **prefixes), operator=operator)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    condition = release_if_ready(rig.planner, "job")
    assert (condition.reason, mentioned(rig)) == ("Miscabled", {"n3"})
    assert "leaf-0-0 Ethernet0 has LLDP neighbour n1 nic0, not n0 nic0" in condition.message
    assert startable(rig.planner, "job") == {N3}
    assert rig.planner.allocator.lldp.condition(LEAF).reason == "Miscabled"
    assert rig.planner.switch_status(LEAF).reason == "Converged"

    rig.heard[LEAF] = RIGHT
    rig.converge()
    assert (rig.reason("job"), mentioned(rig)) == ("Isolated", {"n0", "n3"})


def test_no_port_of_its_vlan_is_granted_until_it_is_fixed():
    rig = lldp_result(LIE, host_vlans(fabric()))
    rig.claim("job", "red", [0, 1, 2])
    rig.converge()
    assert (rig.reason("job"), mentioned(rig)) == ("Miscabled", {"n2"})
    why = rig.planner.allocator.lldp.barred[PortId(LEAF, "Ethernet4")]
    assert why.startswith("shares its interface with Ethernet0, which has LLDP neighbour n1")
    rig.heard[LEAF] = RIGHT
    rig.converge()
    assert (rig.reason("job"), mentioned(rig)) == ("Isolated", {"n0", "n1", "n2"})


def test_the_node_that_a_liar_names_keeps_its_own_port():
    rig = lldp_result(LIE)
    rig.claim("liar", "red", [0])
    rig.claim("victim", "blue", [1, 3])
    rig.claim("same tenant", "red", [2])
    rig.converge()
    assert [rig.reason(job) for job in ("victim", "same tenant")] == ["Isolated", "Isolated"]


def test_a_running_job_keeps_it_through_a_restart_and_the_next_owner_does_not_get_it():
    rig = lldp_result(RIGHT)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rig.heard[LEAF] = LIE
    assert rig.converge() == []
    rig.restart(operator=True)
    assert rig.converge() == []
    assert "it keeps leaf-0-0 Ethernet0" in release_if_ready(rig.planner, "job").message

    rig.claim("second", "red", [0])
    assert rig.converge() == []
    assert (
        rig.reason("second"),
        startable(rig.planner, "second"),
    ) == ("Miscabled", set())

    rig.planner.set_claims({"job": None, "second": None})
    rig.claim("next", "blue", [0])
    rig.converge()
    assert (rig.reason("next"), mentioned(rig)) == ("Miscabled", set())


def test_a_running_job_whose_permits_were_wiped_gets_them_back():
    rig = lldp_result(RIGHT)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    before, rig.heard[LEAF] = rig.rules(LEAF), LIE
    for name in [name for name in rig.configs[LEAF]["ACL_RULE"] if "RW_red" in name]:
        rig.twins[LEAF].load("ACL_RULE", name, None)
    rig.read_all()
    rig.update_topology(fabric())
    rig.converge()
    assert rig.rules(LEAF) == before


def test_a_lie_that_comes_halfway_through_a_grant_leaves_no_rule_that_blocks_another_port():
    rig = lldp_result(RIGHT, operator=False)
    rig.claim("job", "red", [0, 3])
    rig.claim("other", "red", [1])  # One prefix covers n0 and n1.
    rig.planner.views[LEAF].paused.add("permits")
    rig.converge()
    assert "n0" in mentioned(rig)
    rig.heard[LEAF] = LIE
    rig.planner.retry(LEAF)
    rig.planner.set_claims({"other": None})
    rig.claim("next", "blue", [1])
    rig.converge()
    assert (rig.reason("next"), mentioned(rig)) == ("Isolated", {"n1", "n3"})


@pytest.mark.parametrize("operator", [False, True])
@pytest.mark.parametrize("first", ["Observe", "Audit"])
def test_first_deny_rules_neither_wait_for_it_nor_cut_the_job_on_it(operator, first):
    rig = lldp_result(
        LIE, fabric(**ADOPTED, mode=first), configs=stock(fabric()), operator=operator
    )
    rig.claim("job", "red", [0, 3])
    rig.claim("other", "blue", [1, 4])
    rig.converge()
    rig.update_topology(fabric(**ADOPTED))
    rig.converge()
    assert (rig.reason("other"), mentioned(rig)) == ("Isolated", {"n0", "n1", "n3", "n4"})
    assert (N0 in startable(rig.planner, "job")) == (not operator)

    rig.planner.set_claims({"job": None})
    rig.claim("next", "blue", [0])
    rig.converge()
    assert (rig.reason("next"), mentioned(rig)) == ("Miscabled", {"n1", "n4"})


@pytest.mark.parametrize("standing", ["Idle", "Dedicated", None])
def test_before_first_deny_rules_it_is_withheld_where_no_job_can_be_running(standing):
    configs = stock(fabric())
    if not standing:
        del configs[LEAF]["INTERFACE"]
    rig = lldp_result(LIE, fabric(qos="Adopt"), configs=configs)
    rig.planner.set_claims({"all": replace(claim(rig.topology, "red", [0, 3]), standing=standing)})
    rig.converge()
    assert rig.planner.views[LEAF].isolation.enforced
    assert mentioned(rig) == ({"n0", "n3"} if standing == "Dedicated" else {"n3"})


def test_the_idle_owner_does_not_get_it_by_having_been_ready_without_it():
    rig = lldp_result(LIE)
    rig.planner.set_claims({"idle": replace(claim(rig.topology, "red", [0, 3]), standing="Idle")})
    rig.converge()
    assert rig.reason("idle") == "Isolated"
    rig.update_topology(fabric())
    assert (rig.converge(), mentioned(rig)) == ([], {"n3"})


@pytest.mark.parametrize(("action", "cabled"), [("Report", "Miscabled"), ("Disabled", None)])
def test_the_fabric_can_choose_to_grant_it(action, cabled):
    rig = lldp_result(LIE)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    rig.update_topology(fabric(lldp={"action": action}))
    rig.converge()
    condition = rig.planner.allocator.lldp.condition(LEAF)
    assert (rig.reason("job"), condition and condition.reason) == ("Isolated", cabled)


def test_one_failed_read_of_lldp_frees_nothing_and_a_second_does():
    rig = lldp_result(LIE)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    for heard, is_granted in ((None, False), ({}, False), (None, False), ({}, True)):
        rig.heard[LEAF] = heard
        rig.read(LEAF)
        assert (N0 in rig.planner.allocator.granted.owner_of) == is_granted
    assert rig.planner.allocator.lldp.condition(LEAF).reason == "NothingHeard"


SWAPPED = {"Ethernet0": RIGHT["Ethernet4"], "Ethernet4": RIGHT["Ethernet0"]}


def adopting(heard, first, operator, **jobs):
    rig = lldp_result(
        heard, fabric(**ADOPTED, mode=first), configs=stock(fabric()), operator=operator
    )
    for owner, nodes in jobs.items():
        rig.claim(owner, owner, nodes)
    rig.converge()
    rig.update_topology(fabric(**ADOPTED))
    rig.converge()
    return rig


@pytest.mark.parametrize("operator", [False, True])
@pytest.mark.parametrize("first", ["Observe", "Audit"])
def test_first_deny_rules_wait_where_two_owners_hosts_are_heard_on_each_others_ports(
    operator, first
):
    rig = adopting(SWAPPED, first, operator, red=[0, 3], blue=[1, 4])
    assert (rig.reason("red"), mentioned(rig)) == ("Miscabled", {"n3", "n4"})
    assert rig.planner.switch_status(LEAF).reason == "NotEnforcing"
    assert not rig.planner.views[LEAF].isolation.enforced

    rig.heard[LEAF] = RIGHT
    rig.converge()
    assert [rig.reason(job) for job in ("red", "blue")] == ["Isolated", "Isolated"]


def test_first_deny_rules_stop_waiting_for_a_swap_once_one_owner_has_both_hosts():
    rig = adopting(SWAPPED, "Audit", True, red=[0, 3])
    assert not rig.planner.views[LEAF].isolation.enforced
    rig.claim("second", "red", [1])
    rig.converge()
    assert rig.planner.views[LEAF].isolation.enforced
    assert mentioned(rig) == {"n0", "n1", "n3"}
