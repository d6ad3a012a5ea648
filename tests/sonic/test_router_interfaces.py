"""Reading each interface's VRF from STATE_DB, and its virtual router from the ASIC."""

import pytest

from railwright.lab.twin import TwinSwitch
from railwright.sonic.readings import read_interfaces
from tests.lab.twin import leaf as small
from tests.planner.simulation import interfaces
from tests.sonic.test_gnmi import connected
from tests.sonic.test_readings import denied, every_release

RED, BLUE = {"vrf_name": "VrfRed"}, {"vrf_name": "VrfBlue"}
CONFIG = small.leaf() | {
    "VRF": {"VrfRed": {}, "VrfBlue": {}},
    "PORTCHANNEL": {"PortChannel1": {"admin_status": "up"}},
    "VLAN": {"Vlan10": {"vlanid": "10"}},
    "PORTCHANNEL_INTERFACE": {"PortChannel1": RED},
    "VLAN_INTERFACE": {"Vlan10": BLUE},
    "VLAN_SUB_INTERFACE": {"Ethernet0.10": RED, "Po1.20": BLUE | {"vlan": "20"}},
}
NAMED = {"FLEX_COUNTER_TABLE": {"RIF": {"FLEX_COUNTER_STATUS": "enable"}}}
with_and_without_names = pytest.mark.parametrize("names", [NAMED, {}], ids=["named", "unnamed"])


def check(found, twin):
    assert found == interfaces(twin)
    routers = found.routers
    assert routers.keys() == {"Ethernet0", "PortChannel1", "Vlan10", "Ethernet0.10", "Po1.20"}
    assert routers["Ethernet0"] == "default" != routers["Vlan10"] == routers["Po1.20"]
    assert routers["Vlan10"] != routers["PortChannel1"] == routers["Ethernet0.10"]
    assert (found.vrfs["Ethernet0"], found.vrfs["Vlan10"]) == ("", "VrfBlue")


@every_release
@with_and_without_names
async def test_gnmi_reads_every_kind_of_interface(version, names):
    twin = TwinSwitch("s", CONFIG | names, version)
    async with connected(twin=twin) as (client, _):
        check(await read_interfaces(client, routers=True), twin)
        assert (await read_interfaces(client)).routers is None


@with_and_without_names
async def test_ssh_reads_the_same(leaf, names):
    leaf.switch.saved = CONFIG | names
    leaf.switch.restart()
    check(await read_interfaces(leaf.client(), routers=True), leaf.switch)


async def test_a_router_interface_that_was_never_named_is_not_taken_for_gone():
    twin = TwinSwitch("s", CONFIG, auto_program=False)
    twin.load("VLAN_SUB_INTERFACE", "Po1.20", None)
    twin.program()
    async with connected(twin=twin) as (client, _):
        found = await read_interfaces(client, routers=True)
    assert "Po1.20" in found.routers.keys() - found.vrfs.keys()


@pytest.mark.parametrize("target", ["asic_db", "counters_db"])
async def test_routers_that_cannot_be_read_are_unknown(target):
    async with denied(target) as (client, _):
        found = await read_interfaces(client, routers=True)
    assert (found.vrfs["Ethernet0"], found.routers) == ("", None)


async def test_routers_are_unknown_until_orchagent_has_started():
    twin = TwinSwitch("s", CONFIG)
    twin.restart(programmed=False)
    async with connected(twin=twin) as (client, _):
        assert (await read_interfaces(client, routers=True)).routers is None
