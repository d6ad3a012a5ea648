"""Edits of the resources, and lost state, under jobs that run in their VRFs."""

import pytest

from railwright.planner.approval import Risk
from railwright.planner.model import Unknown
from railwright.planner.static.compiled import Goal
from tests.fabrics import claim, clos, host_channels, host_vlans, spec_of
from tests.planner.rig import Rig
from tests.planner.samples import BLUE, RED, with_sites_vrfs, with_vrfs
from tests.planner.vrfs.site import A, B, enforcing, external, places, site_configs


def running(rig, nodes):
    rig.claim("job", "red", nodes)
    rig.converge()
    assert rig.reason("job") == "Isolated"
    return rig


def drop_first_node(spec):
    spec["ports"] = [port for port in spec["ports"] if port["peer"].get("node") != "n0"]


def make_it_storage(spec):
    spec["ports"][0] |= {"peer": {"external": "storage"}, "addresses": ["192.0.2.0/31"]}


@pytest.mark.parametrize(
    ("form", "edit"), [(host_channels, drop_first_node), (list, make_it_storage)]
)
def test_an_interface_that_is_no_longer_a_hosts_leaves_and_cuts_no_other(form, edit):
    documents = form(external())
    rig = running(enforcing(documents, with_sites_vrfs(documents, "VrfRed", "VrfBlue")), [0, 1])
    name = rig.topology.ports[rig.topology.nodes["n0"][0]].routed_by
    edit(spec_of(documents := form(external()), A))
    rig.use(documents)
    rig.planner.update_topology(rig.topology, {"job": claim(rig.topology, "red", [1])})
    assert rig.planner.switch_status(A).reason == "Progressing"
    while rig.round():
        assert rig.reason("job") == "Isolated"
    assert rig.planner.views[A].vrfs.reported.vrfs[name] == ""


def test_a_port_that_is_declared_out_of_its_vlan_keeps_its_permit_until_that_may_be_cut():
    def edition():
        return with_vrfs(host_vlans(clos(2, rails=1, per_leaf=2)))

    rig = Rig(edition())
    rig.converge()
    before = running(rig, [0, 1]).rules(A)
    first = spec_of(documents := edition(), A)["ports"][0]
    del first["interface"]
    first["addresses"] = ["10.130.0.0/31"]
    rig.update_topology(documents)
    rig.accept(Risk.DISRUPTION)
    rig.converge()
    assert before <= rig.rules(A)
    assert rig.planner.switch_status(A).reason != "IsolationBroken"
    assert "Vlan10|Ethernet0" in rig.configs[A]["VLAN_MEMBER"]

    rig.accept(Risk.INTERRUPT_JOBS)
    start = len(rig.sent)
    rig.converge()
    (change, *_) = (change for change in rig.sent[start:] if change.stage == "underlay")
    assert "Ethernet0" not in str(change.before["ACL_RULE"])
    assert places(rig, A)[0] == "VrfRed"


def test_a_port_that_has_been_dropped_is_the_sites_again():
    rig = running(enforcing(), [0])
    rig.planner.set_claims({"job": None})
    rig.converge()
    drop_first_node(spec_of(documents := external(), A))
    rig.update_topology(documents)
    rig.converge()
    rig.twins[A].load("INTERFACE", "Ethernet0", {"vrf_name": "VrfRed"})
    assert rig.converge() == []


def test_a_lost_ledger_does_not_move_a_job_whose_vrf_was_renamed():
    rig = running(enforcing(operator=True), [0, 3])
    for twin in rig.twins.values():
        twin.load("VRF", "VrfSpare", {})
    spec_of(documents := external(), "red")["fabrics"][0]["vrf"] = "VrfSpare"
    rig.use(documents)
    rig.kept.clear()
    rig.restart(operator=True)
    assert {stage for _, stage in rig.converge()} <= {"fence"}
    rig.planner.set_claims({"job": None})
    rig.converge()
    assert places(rig, A) == ["", "", ""]


def test_a_job_keeps_a_former_prefix_that_is_no_longer_protected():
    def edition(prefix):
        protected = {"protectedPrefixes": ["10.128.0.0/16", prefix]}
        return with_vrfs(clos(rails=1, isolation=protected), red=prefix)

    rig = Rig(edition(RED), operator=True)
    rig.converge()
    running(rig, [0, 3]).update_topology(edition(BLUE))
    rig.converge()
    assert {("Ethernet0", RED), ("Ethernet0", BLUE)} <= rig.rules(A)
    rig.planner.set_claims({"job": None})
    rig.converge()
    assert not any(ports for ports, _ in rig.rules(A))


def test_a_vrf_that_waits_for_an_unread_leaf_names_it():
    rig, documents = enforcing(operator=True), external()
    spec_of(documents, "red")["fabrics"][0]["vrf"] = "VrfBlue"
    spec_of(documents, "blue")["fabrics"][0]["vrf"] = "VrfRed"
    rig.use(documents)
    rig.unreachable = {B}
    rig.restart(operator=True)
    rig.planner.observe(B, Unknown("down", saved=rig.kept[B][1]))
    rig.claim("job", "blue", [0])
    rig.converge()
    assert f"VrfRed on {B}; reach it" in rig.planner.claim_status("job").message


def test_opening_isolation_routes_a_port_that_a_neighbour_had_pinned_in_mid_move():
    rig = enforcing(external(ipv6=True), found := site_configs(ipv6=True))
    assert rig.twins[A].hear("Ethernet0", "fd00::1")
    rig.claim("job", "red", [0])
    rig.round()
    rig.restart(goal=Goal(opening=True))
    rig.converge()
    assert rig.configs[A]["INTERFACE"] == found[A]["INTERFACE"]
    assert places(rig, A) == ["", "", ""]
