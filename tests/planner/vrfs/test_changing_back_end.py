"""A port that running work may be using changes VRF only with consent."""

import pytest

from railwright.configdb.config import Key
from railwright.planner.dry_run import DryRun
from railwright.planner.model import Observed
from railwright.planner.static.compiled import Goal
from railwright.planner.status.pods import startable
from tests.fabrics import clos, spec_of
from tests.planner.rig import Rig
from tests.planner.samples import RED, with_vrfs
from tests.planner.vrfs.site import (
    A,
    B,
    addresses,
    enforcing,
    external,
    in_the_sites_vrfs,
    places,
    site_configs,
)

PLACE = {"Acl": "", "Vrf": "VrfRed"}
each_way = pytest.mark.parametrize(("old", "new"), [("Acl", "Vrf"), ("Vrf", "Acl")])


def edition(backend, approve=""):
    return external(backend, prefixes={"red": RED}, revocation={"approve": approve})


def changed_under_a_job(old, new):
    closed = enforcing(edition(old), allow_disruption=True).configs
    rig = enforcing(edition(old), closed, operator=True)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rig.update_topology(edition(new))
    assert rig.converge() == []
    return rig


@each_way
def test_a_running_job_stays_as_it_is_through_a_restart(old, new):
    rig = changed_under_a_job(old, new)
    rig.restart(operator=True)
    rig.planner.set_record("job", None)
    assert {stage for _, stage in rig.converge()} <= {"fence"}
    assert rig.reason("job") == "Isolated"
    assert rig.planner.switch_status(A).reason == "VrfMovePaused"
    assert rig.topology.move_hash in rig.planner.switch_status(A).message


@each_way
def test_the_next_job_on_its_ports_gets_the_new_back_end(old, new):
    rig = changed_under_a_job(old, new)
    rig.planner.set_claims({"job": None})
    rig.claim("next", "red", [0, 4])
    rig.planner.set_unstarted("next", rig.planner.allocator.claims["next"].ports)
    rig.converge()
    assert rig.reason("next") == "Isolated"
    assert (places(rig, A), places(rig, B)) == ([PLACE[new], "", ""], ["", PLACE[new], ""])
    assert addresses(rig, A, "Ethernet0") == {"10.128.0.0/31", "10.200.0.0/31"}
    assert addresses(rig, B, "Ethernet0") == {"10.128.0.6/31"}
    assert rig.planner.switch_status(A).reason == "Converged"


@each_way
def test_a_job_that_would_straddle_the_two_is_held(old, new):
    rig = changed_under_a_job(old, new)
    rig.claim("next", "red", [0, 1])
    rig.planner.set_unstarted("next", rig.planner.allocator.claims["next"].ports)
    rig.converge()
    assert (rig.reason("job"), rig.reason("next")) == ("Isolated", "VrfMovePaused")


@each_way
def test_approval_moves_it(old, new):
    rig = changed_under_a_job(old, new)
    rig.update_topology(edition(new, rig.topology.move_hash))
    rig.converge()
    assert places(rig, A)[0] == places(rig, B)[0] == PLACE[new]
    assert addresses(rig, A, "Ethernet0") == {"10.128.0.0/31", "10.200.0.0/31"}
    assert rig.reason("job") == "Isolated"
    assert rig.planner.switch_status(A).reason == "Converged"
    fresh = enforcing(edition(new))
    fresh.claim("job", "red", [0, 3])
    fresh.converge()
    assert rig.rules(A) == fresh.rules(A)
    rig.update_topology(edition(old, rig.topology.move_hash))
    assert rig.converge() == []


def test_an_approved_move_waits_until_every_leaf_of_the_job_has_the_vrf():
    rig = changed_under_a_job("Acl", "Vrf")
    rig.twins[B].load("VRF", "VrfRed", None)
    rig.read(B)
    rig.update_topology(edition("Vrf", rig.topology.move_hash))
    assert rig.converge() == []
    assert rig.reason("job") == "Isolated"
    assert "waits until the switches have" in rig.planner.switch_status(A).message
    rig.twins[B].load("VRF", "VrfRed", {})
    rig.converge()
    assert places(rig, A)[0] == places(rig, B)[0] == "VrfRed"


def test_an_approved_move_comes_after_the_last_set_of_vrf_lite():
    rig = Rig(clos(rails=1), allow_disruption=True)
    rig.converge()
    rig.claim("job", "red", [0, 3])
    rig.converge()
    rig.update_topology(with_vrfs(clos(rails=1)))
    stages = [stage for _, stage in rig.converge()]
    assert stages == sorted(stages, key=["vrfs", "permits"].index)
    assert places(rig, A)[0] == places(rig, B)[0] == "VrfRed"


@each_way
def test_a_plan_says_whom_it_would_interrupt(old, new):
    rig = changed_under_a_job(old, new)
    found = {name: Observed.at_rest(config) for name, config in rig.configs.items()}
    plan = DryRun(rig.topology, rig.planner.allocator.claims, found, Goal())
    assert plan.interrupted_jobs == {"job"}
    assert {(c.switch, *c.interrupts) for c in plan.changes if c.disruptive} == {
        (A, "Ethernet0"),
        (B, "Ethernet0"),
    }


def test_work_that_ran_before_the_leaf_enforced_is_isolated_where_it_is():
    rig = Rig(external(), site_configs())
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert places(rig, A) == ["", "", ""]
    assert rig.reason("job") == "Isolated"
    assert "--allow-disruption" in rig.planner.switch_status(A).message


def test_no_port_moves_while_any_leaf_audits():
    documents = external()
    spec_of(documents, B)["mode"] = "Audit"
    rig = enforcing(documents)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert places(rig, A) == places(rig, B) == ["", "", ""]
    assert rig.reason("job") == "Auditing"


def test_audit_leaves_ports_in_the_sites_vrfs_and_returns_them_there():
    configs = in_the_sites_vrfs()
    rig = Rig(external(mode="Audit"), configs, allow_disruption=True)
    rig.claim("job", "red", [0])
    rig.converge()
    assert not any(key.table == "INTERFACE" for change in rig.sent for key in change.edits)
    assert rig.reason("job") == rig.planner.switch_status(A).reason == "Auditing"
    rig.update_topology(external("Acl", mode="Audit"))
    rig.converge()
    assert places(rig, A) == ["VrfRed", "VrfRed", "VrfBlue"]
    rig.update_topology(external())
    rig.converge()
    assert places(rig, A) == ["VrfRed", "", ""]
    rig.update_topology(external(mode="Audit"))
    rig.converge()
    assert rig.configs[A]["INTERFACE"] == configs[A]["INTERFACE"]


def test_hosts_of_two_vrfs_do_not_meet_in_the_default_one_before_the_leaf_denies():
    rig = Rig(external(), in_the_sites_vrfs())
    rig.converge()
    sets = [change for change in rig.sent if change.switch == A]
    back = next(n for n, c in enumerate(sets) if c.edits.get(Key("INTERFACE", "Ethernet0")) == {})
    assert "enforce" in [change.stage for change in sets[:back]]
    assert places(rig, A) == ["", "", ""]


@each_way
def test_a_pod_that_restarts_takes_no_port_from_its_job(old, new):
    rig = changed_under_a_job(old, new)
    rig.planner.set_unstarted("job", frozenset(rig.topology.nodes["n0"]))
    assert rig.converge() == []
    assert rig.reason("job") == "Isolated"


@each_way
def test_a_prefix_is_not_shared_with_a_tenant_that_is_outside_its_vrf(old, new):
    rig = changed_under_a_job(old, new)
    rig.update_topology(external(new, prefixes={"blue": RED}))
    rig.claim("next", "blue", [1, 4])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    assert rig.reason("next") in ("PrefixInUse", "Handover")
    rig.planner.set_claims({"job": None})
    rig.converge()
    assert rig.reason("next") == "Isolated"


def test_a_running_job_keeps_its_permits_to_a_leaf_that_a_new_leader_cannot_read():
    rig = enforcing(external("Acl"), operator=True)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rig.update_topology(external("Vrf"))
    before, rig.unreachable = rig.rules(A), {B}
    rig.restart(operator=True)
    rig.converge()
    assert rig.rules(A) == before


def test_no_pod_starts_on_a_port_that_stays_without_its_tenants_new_prefix():
    rig = enforcing(external("Acl"), operator=True)
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert rig.reason("job") == "Isolated"
    rig.update_topology(edition("Vrf"))
    assert rig.converge() == []
    assert rig.reason("job") == "VrfMovePaused"
    assert startable(rig.planner, "job") == frozenset()
