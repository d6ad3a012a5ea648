"""What was in a prefix before its tenant was, or before it had its present size."""

import pytest

from railwright.common.errors import UserError
from railwright.planner.model import Unknown
from railwright.planner.ports import stale_neighbours
from railwright.planner.status.pods import startable
from tests.fabrics import ADOPTED, intent, rendered, spec_of, stock
from tests.isolation.test_prefixes import (
    DROP,
    LEAF,
    OTHER,
    fabric,
    findings,
    prefix_addresses,
    rig_of,
)
from tests.planner.rig import Rig
from tests.planner.samples import RED, compact
from tests.planner.simulation import release_if_ready


def adopted():
    return Rig(fabric(**ADOPTED), stock(fabric()), operator=True)


def is_polled(rig, leaf):
    return stale_neighbours.is_awaited(rig.planner.context(leaf))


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
    status = release_if_ready(rig.planner, "red")
    assert (status.reason, prefix_addresses(rig), is_polled(rig, OTHER)) == (
        "PrefixInUse",
        set(),
        True,
    )
    assert f"a port of {holder}" in status.message
    assert "run `sonic-clear arp 10.200.0.130` there" in status.message
    twin.forget("10.200.0.130")
    rig.converge()
    assert rig.reason("red") == "Isolated"


def test_so_does_the_last_tenants_when_no_ledger_says_whose_it_is():
    rig = rig_of(fabric(), ("red", [0]))
    rig.twins[LEAF].hear("Ethernet0", "10.200.0.1")
    rig.planner.set_claims({"red": None})
    rig.converge()
    rig.update_topology(fabric({}))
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
    rig.planner.set_claims({"red": None})
    rig.claim("blue", "blue", [0])
    rig.converge()
    rig.claim("red", "red", [3])
    rig.converge()
    assert (rig.reason("red"), rig.reason("blue")) == ("Isolated", "NeighbourLingers")


def widened():
    """A running port has 10.200.1.0/31, which the wider prefix gives to a new leaf's first."""
    grown = fabric({"red": "10.200.0.0/23"})
    for index, port in enumerate(spec_of(grown, OTHER)["ports"]):
        port["addresses"] = [f"10.128.1.{2 * index}/31"]
    small = fabric({"red": "10.200.1.0/24"}, nodes=3)
    rig = Rig(grown, compact(grown), operator=True)
    rig.update_topology(small)
    rig.claim("old", "red", [0])
    rig.converge()
    rig.twins[LEAF].hear("Ethernet0", "10.200.1.1")
    rig.update_topology(grown)
    return rig


def test_a_port_waits_for_the_address_that_a_resize_left_on_another():
    rig = widened()
    rig.claim("new", "red", [3, 4])
    rig.converge()
    assert release_if_ready(rig.planner, "new").message == (
        "the address of leaf-1-0 Ethernet0 in the prefix of red is not free: "
        "leaf-0-0 Ethernet0 may still have 10.200.1.0/31, and keeps it until it leaves the tenant"
    )
    assert [port.name for port in startable(rig.planner, "new")] == ["Ethernet4"]
    assert (rig.reason("old"), prefix_addresses(rig, OTHER)) == (
        "Isolated",
        {"Ethernet4|10.200.1.2/31"},
    )
    rig.planner.set_claims({"old": None})
    rig.converge()
    assert "run `sonic-clear arp 10.200.1.1` there" in release_if_ready(rig.planner, "new").message
    assert is_polled(rig, LEAF)
    rig.twins[LEAF].forget("10.200.1.1")
    rig.converge()
    assert (rig.reason("new"), findings(rig)) == ("Isolated", [])


def test_an_unread_leaf_may_have_that_address():
    rig = widened()
    rig.restart(operator=True)
    rig.unreachable = {LEAF}
    rig.planner.observe(LEAF, Unknown("down", rig.kept[LEAF][1]))
    rig.claim("new", "red", [3])
    rig.converge()
    assert (rig.reason("new"), prefix_addresses(rig, OTHER)) == ("PrefixInUse", set())


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("VLAN_INTERFACE", "Vlan100|10.200.0.129/25"),
        ("LOOPBACK_INTERFACE", "Loopback9|10.200.0.200/32"),
        ("VLAN_INTERFACE", "Vlan100|10.255.0.1/9"),
    ],
)
def test_an_address_on_any_interface_holds_the_tenant_and_no_one_else(table, name):
    rig = adopted()
    rig.converge()
    interface = name.partition("|")[0]
    rig.twins[OTHER].load("VLAN", "Vlan100", {"vlanid": "100"})
    rig.twins[OTHER].load(table, interface, {})
    rig.twins[OTHER].load(table, name, {})
    rig.claim("red", "red", [0])
    rig.claim("blue", "blue", [3])
    rig.converge()
    assert release_if_ready(rig.planner, "red").message.startswith(
        f"{table}|{name} on {OTHER} lies inside"
    )
    assert (rig.reason("blue"), prefix_addresses(rig)) == ("Isolated", set())
    assert rig.planner.switch_status(OTHER).reason == "LoginsOpen"


def test_a_sites_address_at_a_ports_offset_is_not_taken_for_the_tenants():
    rig, first, second = adopted(), "Ethernet0|10.200.0.6/31", "Ethernet4|10.200.0.8/31"
    for name in (first, second):
        rig.twins[OTHER].load("INTERFACE", name, {})
    rig.twins[OTHER].hear("Ethernet4", "10.200.0.9")
    rig.claim("red", "red", [0])
    rig.converge()
    assert (rig.reason("red"), prefix_addresses(rig, OTHER)) == ("PrefixInUse", {first, second})
    rig.twins[OTHER].load("INTERFACE", second, None)  # Its neighbour puts the prefix in the ledger.
    rig.converge()
    rig.converge()
    rig.unmanage(allow_disruption=True)
    assert prefix_addresses(rig, OTHER) == {first}


def test_render_keeps_it_too_and_gives_no_permit_that_covers_it():
    found, name = stock(fabric()), "Ethernet0|10.200.0.6/31"
    found[OTHER]["INTERFACE"][name] = {}
    assert name in rendered(fabric(**ADOPTED), found)[OTHER]["INTERFACE"]
    with pytest.raises(UserError, match=f"{OTHER}: INTERFACE.{name} lies inside {RED}"):
        rendered([*fabric(**ADOPTED), intent("red/a", [0])], found)


def test_a_leaf_in_maintenance_frees_a_prefix_after_an_unclean_restart():
    rig = rig_of(fabric(), ("red", [0]), operator=True)
    rig.twins[LEAF].hear("Ethernet0", "10.200.0.1")
    rig.planner.set_claims({"red": None})
    rig.converge()
    documents = fabric({"blue": RED})
    spec_of(documents, LEAF)["state"] = "Maintenance"
    rig.use(documents)
    rig.restart(operator=True)
    rig.read_all(in_flight=True)
    rig.claim("blue", "blue", [3])
    rig.converge()
    assert rig.reason("blue") == "PrefixInUse"
    assert "run `sonic-clear arp 10.200.0.1` there" in release_if_ready(rig.planner, "blue").message
    rig.twins[LEAF].forget("10.200.0.1")
    rig.converge()
    assert rig.reason("blue") == "Isolated"
