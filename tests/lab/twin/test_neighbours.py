"""Addresses in the kernel, and the neighbours learnt on them."""

import pytest

from railwright.lab.twin import TwinSwitch
from tests.lab.twin.leaf import leaf

SECOND = "Ethernet0|10.200.0.0/31"


def with_a_neighbour_that_outlasted_its_address():
    switch = TwinSwitch("leaf", leaf())
    assert not switch.hear("Ethernet0", "10.200.0.1")
    switch.load("INTERFACE", SECOND, {})
    assert switch.hear("Ethernet0", "10.200.0.1")
    switch.load("INTERFACE", SECOND, None)
    assert [*switch.read_database("APPL_DB")["NEIGH_TABLE"]] == ["Ethernet0:10.200.0.1"]
    return switch


@pytest.mark.parametrize(
    "event",
    [
        lambda switch: switch.forget("10.200.0.1"),
        lambda switch: switch.restart(),
        lambda switch: switch.load("PORT", "Ethernet0", {"lanes": "0", "admin_status": "down"}),
        lambda switch: switch.load("INTERFACE", "Ethernet0|10.0.0.0/31", None),
    ],
    ids=["cleared", "restart", "port down", "last address"],
)
def test_what_ends_a_neighbour_entry(event):
    switch = with_a_neighbour_that_outlasted_its_address()
    event(switch)
    assert "NEIGH_TABLE" not in switch.read_database("APPL_DB")


def test_state_db_lists_an_address_only_once_the_kernel_has_it():
    switch = TwinSwitch("leaf", leaf(), auto_program=False)
    switch.load("INTERFACE", SECOND, {})
    assert SECOND not in switch.read_database("STATE_DB")["INTERFACE_TABLE"]
    switch.catch_up()
    assert switch.read_database("STATE_DB")["INTERFACE_TABLE"][SECOND] == {"state": "ok"}


def test_it_lists_the_addresses_of_other_interfaces_too():
    switch = TwinSwitch("leaf", leaf())
    switch.load("VLAN", "Vlan100", {"vlanid": "100"})
    switch.load("VLAN_INTERFACE", "Vlan100", {})
    switch.load("VLAN_INTERFACE", "Vlan100|10.9.0.1/24", {})
    assert "Vlan100|10.9.0.1/24" in switch.read_database("STATE_DB")["INTERFACE_TABLE"]
