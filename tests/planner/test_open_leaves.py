"""Only a packet's first leaf filters it, so a job's isolation depends on every leaf."""

import pytest

from railwright.api.kinds import Resources
from railwright.manifests.parse import parse
from railwright.planner.model import Ready, Unknown
from railwright.planner.status.pods import exposure
from railwright.topology.inventory import Inventory
from railwright.topology.owners import NO_OWNER
from tests.fabrics import clos, isolation_rules, spec_of
from tests.planner.rig import Rig
from tests.planner.simulation import release_if_ready
from tests.witness import passing

NEAR, FAR = "leaf-0-0", "leaf-1-0"


def with_a_job(documents=None):
    rig = Rig(documents or clos(rails=1), operator=True)
    rig.claim("job", "red", [0, 1])
    rig.converge()
    return rig


def exposure_of(rig, key="job"):
    condition = exposure(rig.planner, key, rig.planner.allocator.claims[key].ports)
    return condition and condition.reason


def test_a_job_is_not_isolated_while_another_leaf_has_lost_its_deny_rules():
    rig = with_a_job()
    for name in isolation_rules(rig.twins[FAR].config):
        rig.twins[FAR].load("ACL_RULE", name, None)
    rig.read(FAR)
    assert ("n3", "n0") in passing(rig.twins[FAR], rig.topology)
    assert (rig.reason("job"), exposure_of(rig)) == ("IsolationBroken", "IsolationBroken")
    assert FAR in release_if_ready(rig.planner, "job").message
    rig.converge()
    assert (rig.reason("job"), exposure_of(rig)) == ("Isolated", None)


def test_a_leaf_that_only_goes_unread_puts_no_other_leafs_job_in_doubt():
    rig = with_a_job()
    leaves = rig.planner.open_leaves
    version, unread_version = leaves.version, leaves.unread_version
    rig.planner.observe(FAR, Unknown("no route"))
    assert (rig.reason("job"), exposure_of(rig)) == ("Isolated", None)
    rig.read(FAR)
    assert (leaves.version, leaves.unread_version) == (version, unread_version + 2)


def test_a_job_waits_for_a_leaf_that_has_yet_to_enforce():
    documents = clos(rails=1, mode="Audit")
    rig = with_a_job(documents)
    spec_of(documents, "f")["mode"] = "Enforce"
    rig.update_topology(documents)
    rig.planner.observe(FAR, Unknown("no route"))
    rig.unreachable = {FAR}
    rig.converge()
    assert (rig.reason("job"), exposure_of(rig)) == ("NotEnforcing", "NotEnforcing")
    rig.unreachable = set()
    rig.converge()
    assert rig.reason("job") == "Isolated"


@pytest.mark.parametrize(("has_ledger", "reason"), [(True, "Isolated"), (False, "SwitchUnread")])
def test_an_unread_leaf_holds_new_jobs_unless_it_is_known_to_have_enforced(has_ledger, reason):
    rig = with_a_job()
    assert rig.reason("job") == "Isolated"
    rig.restart(operator=True)
    rig.unreachable = {FAR}
    saved = rig.kept[FAR][1] if has_ledger else None
    rig.planner.observe(FAR, Unknown("no route", saved))
    rig.claim("new", "blue", [2])
    rig.converge()
    assert (rig.reason("job"), rig.reason("new")) == ("Isolated", reason)
    assert all(FAR in release_if_ready(rig.planner, key).message for key in ("job", "new"))


@pytest.mark.parametrize("mode", ["Observe", "Audit"])
def test_part_way_through_adoption_a_job_starts_and_is_told_who_can_reach_it(mode):
    documents = clos(rails=1)
    spec_of(documents, FAR)["mode"] = mode
    rig = with_a_job(documents)
    status = release_if_ready(rig.planner, "job")
    assert (type(status), status.reason, exposure_of(rig)) == (Ready, "PartlyIsolated", None)
    assert f"any host on {FAR} can reach it" in status.message


def test_a_leaf_that_is_away_is_not_opened_by_a_new_protected_prefix():
    documents = clos(rails=1)
    rig = with_a_job(documents)
    rig.unreachable = {FAR}
    rig.planner.observe(FAR, Unknown("no route"))
    spec_of(documents, "f")["isolation"]["protectedPrefixes"].append("172.20.0.0/16")
    rig.update_topology(documents)
    rig.converge()
    assert (rig.reason("job"), exposure_of(rig)) == ("Isolated", None)


def test_a_leaf_whose_ports_all_have_a_fault_is_open_all_the_same():
    documents = clos(rails=1)
    spec_of(documents, FAR)["mode"] = "Observe"
    rig = with_a_job(documents)
    for port in spec_of(documents, FAR)["ports"]:
        port["addresses"] = [a.replace("10.128.", "172.20.") for a in port["addresses"]]
    topology = Inventory(Resources.of(parse(d)[0] for d in documents)).topologies["f"]
    assert not topology.host_ports(FAR)
    rig.planner.update_topology(topology, dict(rig.planner.allocator.claims))
    assert rig.reason("job") == "PartlyIsolated"


def test_a_leaf_of_another_plane_is_no_concern():
    documents = clos(rails=1, spines=0)
    spec_of(documents, FAR).update(mode="Audit", plane=1)
    assert with_a_job(documents).reason("job") == "Isolated"


def test_nothing_starts_on_a_leaf_that_cannot_be_read_though_its_job_is_running():
    rig = with_a_job()
    assert rig.reason("job") == "Isolated"
    rig.planner.observe(NEAR, Unknown("no route"))
    assert (rig.reason("job"), exposure_of(rig)) == ("Isolated", "SwitchUnread")


def test_a_permit_that_comes_back_gives_no_waiting_job_a_running_jobs_port():
    rig = with_a_job()
    old = isolation_rules(rig.twins[NEAR].config)
    rig.planner.set_claims({"job": None})
    rig.claim("heir", "blue", [0, 1])
    rig.converge()
    assert rig.reason("heir") == "Isolated"
    rig.claim("waiting", "red", [0, 1])
    for name in isolation_rules(rig.twins[NEAR].config).keys() | old.keys():
        rig.twins[NEAR].load("ACL_RULE", name, old.get(name))
    version = rig.planner.open_leaves.version
    rig.read(NEAR)
    assert (exposure_of(rig, "heir"), rig.planner.open_leaves.version > version) == (
        "Handover",
        True,
    )
    rig.converge()
    assert (rig.reason("heir"), rig.reason("waiting")) == ("Isolated", "PortConflict")


def test_pods_of_no_tenant_wait_for_the_last_owner_get_no_rule_and_keep_the_next_off():
    rig = with_a_job()
    rig.claim("stray", NO_OWNER, [0, 1])
    rig.converge()
    assert rig.reason("stray") == "PortConflict"
    rig.planner.set_claims({"job": None})
    assert rig.reason("stray") == "Handover"
    rig.converge()
    rig.round()
    assert (rig.reason("stray"), passing(rig.twins[NEAR], rig.topology)) == ("NoTenant", set())
    rig.planner.allocator.released.clear()
    rig.claim("next", "blue", [1, 2])
    rig.converge()
    assert (rig.reason("next"), passing(rig.twins[NEAR], rig.topology)) == ("PortConflict", set())
