"""Moves that a failed Set, or a switch's own state, leaves half done."""

from tests.planner.vrfs.site import A, addresses, enforcing


def test_an_unowned_port_gets_back_the_address_that_a_removal_had_taken():
    rig = enforcing()
    rig.claim("job", "red", [0])
    assert rig.planner.begin(A)
    rig.twins[A].load("INTERFACE", "Ethernet0|10.128.0.0/31", None)
    rig.planner.set_claims({"job": None})
    rig.read(A, error="it failed after one move")
    rig.planner.retry(A)
    rig.converge()
    assert addresses(rig, A, "Ethernet0") == {"10.128.0.0/31"}
