"""What was in a prefix before its tenant was, or before it had its present size."""

import pytest

from railwright.fabric.topology import Target
from railwright.plan import lingering
from tests.fabrics import ADOPTED, stock
from tests.plan.rig import Rig
from tests.plan.samples import RED
from tests.plan.test_prefixes import DROP, LEAF, OTHER, fabric, lent, rig_of


def adopted():
    return Rig(fabric(**ADOPTED), stock(fabric()), operator=True)


def is_polled(rig, leaf):
    return lingering.is_awaited(rig.planner.outlook(Target(leaf)))


@pytest.mark.parametrize(("port", "holder"), [("Ethernet0", "blue"), ("Ethernet64", "no tenant")])
def test_the_neighbour_of_an_address_that_was_removed_still_holds_the_prefix(port, holder):
    rig = adopted()
    twin, address = rig.twins[OTHER], f"{port}|10.200.0.129/25"
    twin.load("PORT", port, twin.config["PORT"][port] | {"admin_status": "up"})
    twin.load("INTERFACE", port, {})
    twin.load("INTERFACE", f"{port}|192.0.2.0/31", {})
    twin.load("INTERFACE", address, {})
    rig.claim("blue", "blue", [3])
    rig.claim("red", "red", [0])
    rig.converge()
    assert twin.hear(port, "10.200.0.130")
    twin.load("INTERFACE", address, None)
    rig.converge()
    status = rig.planner.status("red")
    assert (status.reason, lent(rig), is_polled(rig, OTHER)) == ("PrefixInUse", set(), True)
    assert f"a port of {holder}" in status.message
    assert "run `sonic-clear arp 10.200.0.130` there" in status.message
    twin.forget("10.200.0.130")
    rig.converge()
    assert rig.reason("red") == "Isolated"


def test_so_does_the_last_tenants_when_no_ledger_says_whose_it_is():
    rig = rig_of(fabric(), ("red", [0]))
    rig.twins[LEAF].hear("Ethernet0", "10.200.0.1")
    rig.planner.claim("red", None)
    rig.converge()
    rig.rewire(fabric({}))
    rig.claim("red", "red", [0])
    rig.converge()
    rig.use(fabric({"blue": RED}))
    rig.kept.clear()
    rig.restart(operator=True)
    rig.claim("blue", "blue", [3])
    rig.converge()
    assert (rig.reason("blue"), rig.rules(OTHER)) == ("PrefixInUse", {DROP})


def test_its_own_neighbour_on_a_port_that_another_only_waits_for_holds_no_tenant():
    rig = rig_of(fabric(), ("red", [0]))
    rig.twins[LEAF].hear("Ethernet0", "10.200.0.1")
    rig.planner.claim("red", None)
    rig.claim("blue", "blue", [0])
    rig.converge()
    rig.claim("red", "red", [3])
    rig.converge()
    assert (rig.reason("red"), rig.reason("blue")) == ("Isolated", "NeighbourLingers")
