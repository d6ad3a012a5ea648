"""A site has its hosts in tenants' VRFs already, and not every leaf enforces."""

from tests.fabrics import intent, spec_of
from tests.planner.rig import Rig
from tests.planner.vrfs.site import (
    A,
    B,
    enforcing,
    external,
    in_the_sites_vrfs,
    places,
    rendered_with,
)

AS_FOUND = ["VrfRed", "VrfRed", "VrfBlue"]


def auditing_on_one_leaf(**fabric):
    documents = external(**fabric)
    spec_of(documents, B)["mode"] = "Audit"
    return documents


def test_a_port_never_returns_to_a_tenants_vrf_while_another_owns_it():
    rig = enforcing(external(), in_the_sites_vrfs(), operator=True)
    rig.claim("one", "red", [0])
    rig.claim("two", "blue", [1])
    rig.converge()
    rig.update_topology(auditing_on_one_leaf())
    rig.update_topology(auditing_on_one_leaf(revocation={"approve": rig.topology.move_hash}))
    rig.converge()
    assert places(rig, A) == ["VrfRed", "", "VrfBlue"]
    assert rig.reason("one") == rig.reason("two") == "PartlyIsolated"


def test_an_enforcing_leaf_takes_a_new_jobs_port_out_of_another_tenants_vrf():
    rig = enforcing(auditing_on_one_leaf(), in_the_sites_vrfs(), operator=True)
    assert places(rig, A) == AS_FOUND
    rig.claim("job", "blue", [1])
    rig.converge()
    assert places(rig, A) == ["VrfRed", "", "VrfBlue"]
    assert rig.reason("job") == "PartlyIsolated"


def test_a_running_job_in_another_tenants_vrf_is_named_and_moves_only_with_consent():
    rig = Rig(external(mode="Audit"), in_the_sites_vrfs(), operator=True)
    rig.claim("job", "blue", [0, 1])
    rig.converge()
    assert "set every leaf to Enforce" in rig.planner.claim_status("job").message
    rig.update_topology(external())
    rig.converge()
    assert places(rig, A) == AS_FOUND
    assert rig.reason("job") == "VrfMovePaused"
    assert "Red" not in rig.planner.claim_status("job").as_told_to_tenant.message
    rig.update_topology(external(revocation={"approve": rig.topology.move_hash}))
    rig.converge()
    assert places(rig, A) == ["VrfBlue", "VrfBlue", ""]
    assert rig.reason("job") == "Isolated"


def test_unowned_ports_stay_routed_while_the_leaf_cannot_deny():
    rig = Rig(external(), in_the_sites_vrfs(), operator=True)
    rig.unreachable = {B}
    rig.claim("job", "red", [0, 3])
    rig.converge()
    assert places(rig, A) == AS_FOUND


def test_render_in_audit_keeps_the_sites_vrfs():
    found = in_the_sites_vrfs()
    jobs = intent("red/a", [0]), intent("blue/b", [2])
    rendered = rendered_with([*external(mode="Audit"), *jobs], found)
    assert rendered[A]["INTERFACE"] == found[A]["INTERFACE"]
