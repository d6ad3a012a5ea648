import pytest

from railwright.common.errors import UserError
from railwright.manifests.loading import Loaded
from railwright.planner.rollout.exposure import exposed_ports
from railwright.topology.cabling import PortId
from railwright.topology.chassis_checks import chassis_warnings
from railwright.topology.identity import check_identity
from railwright.topology.inventory import Inventory
from tests.chassis.systems import chassis
from tests.fabrics import HWSKU, rendered, spec_of, topology_of
from tests.topology.test_inventory import inventory

ASICS = ["c-1-0", "c-1-1", "c-2-0", "c-2-1"]


def edited(name="c-2-1", place=(), **spec):
    documents = chassis()
    spec_of(documents, name)["chassis"] |= dict(place)
    spec_of(documents, name).update(spec)
    return inventory(documents)


def test_a_chassis_shares_its_as_and_each_card_its_address():
    assert inventory(chassis(uplinks=ASICS)).errors == []


@pytest.mark.parametrize(
    ("changes", "field", "said"),
    [
        ({"role": "Spine", "ports": []}, "role", "c-1-0, in the same chassis, has Leaf"),
        ({"asn": 7}, "asn", "has 64100"),
        ({"plane": 1}, "plane", "has 0"),
        ({"place": {"asic": 0}, "ports": []}, "chassis", "c-2-0 is ASIC 0 in slot 2 too"),
        ({"place": {"asic": 2}, "ports": []}, "chassis.asic", "has 2 ASICs"),
        ({"place": {"slot": 17}, "management": {"address": "x"}}, "chassis.slot", "has 16 slots"),
        ({"place": {"hostname": "other"}}, "chassis.hostname", "on the same card, has c-lc2"),
        (
            {"place": {"slot": 3, "hostname": "C-LC1"}, "management": {"address": "x"}},
            "chassis.hostname",
            "the card of c-1-0 is called",
        ),
        ({"management": {"address": "x"}}, "management", "has the address 192.0.2.2"),
        (
            {"management": {"address": "192.0.2.2", "directLoad": True}},
            "management.directLoad",
            "only gNMI",
        ),
        (
            {"place": {"slot": 3}, "hwsku": HWSKU, "ports": [], "management": {"address": "x"}},
            "chassis",
            "is not a VOQ platform",
        ),
        ({"place": {"inbandAddresses": ["10.9.0.1/24"]}}, "chassis.inbandAddresses", "one address"),
        ({"place": {"inbandAddresses": ["192.0.0.1/32"]}}, "chassis.inbandAddresses", "in use"),
        ({"place": {"inbandAddresses": ["10.128.0.1/32"]}}, "chassis.inbandAddresses", "in use"),
    ],
)
def test_an_asic_that_does_not_fit_is_named_and_holds_the_static_configuration_of_its_chassis(
    changes, field, said
):
    checked = edited(**changes)
    [error] = checked.errors
    assert (error.ref.name, error.field, error.reason) == (
        "c-2-1",
        f"spec.{field}",
        "InvalidChassis",
    )
    assert said in error.problem
    assert sorted(checked.topologies["f"].stalled) == ASICS


def test_an_asic_that_cannot_be_read_is_not_taken_to_have_left():
    documents, loaded = chassis(), Loaded()
    spec_of(documents, "c-2-1")["asn"] = "many"
    for document in documents:
        loaded.add(document)
    assert Inventory(loaded.resources).topologies["f"].stalled.keys() >= {*ASICS[:3]}


def test_a_chassis_is_in_one_fabric():
    assert "spec.fabric" in [
        f.field for f in edited(fabric="g").errors if f.reason == "InvalidChassis"
    ]


def test_a_port_of_the_other_asic_is_never_granted():
    documents = chassis()
    spec_of(documents, "c-2-1")["ports"][0]["name"] = "Ethernet8"
    checked = inventory(documents)
    assert [error.problem for error in checked.errors] == [
        "Ethernet8 is on ASIC 0, and this Switch is ASIC 1"
    ]
    assert len(checked.topologies["f"].hosts) == 3


@pytest.mark.parametrize(
    ("changes", "unwritten"),
    [
        ({"management": {"address": "x"}}, ASICS[2:]),
        ({"place": {"asic": 0}, "ports": []}, ASICS[2:]),
        ({"management": {"address": "192.0.2.1"}}, ASICS),
    ],
)
def test_nothing_is_written_where_an_address_or_a_place_is_in_doubt(changes, unwritten):
    assert sorted(edited(**changes).topologies["f"].unaddressable) == unwritten


@pytest.mark.parametrize(
    ("other", "said"), [("c-1-1", "it is asic1, not asic0"), ("c-2-0", "calls itself c-lc2")]
)
def test_another_asics_configuration_is_told_apart(other, said):
    topology, configs = topology_of(chassis()), rendered(chassis())
    check_identity(topology, other, configs[other])
    with pytest.raises(UserError, match=said):
        check_identity(topology, "c-1-0", configs[other])
    with pytest.raises(UserError, match="no asic_name"):
        check_identity(topology, "c-1-0", {"DEVICE_METADATA": {"localhost": {"hostname": "c-lc1"}}})


def test_what_is_not_configured_is_said():
    documents = [d for d in chassis() if d["metadata"]["name"] != "c-2-1"]
    said = " ".join(chassis_warnings(topology_of(documents)))
    assert all(words in said for words in ("supervisor", "fabric ASICs", "c-lc2|asic1", "frrcfgd"))


def test_an_asics_uplinks_serve_its_whole_chassis():
    topology = topology_of(chassis(uplinks=["c-1-0", "c-2-0"]))
    redundancy = topology.redundancy
    assert redundancy.providers["chassis c"] == redundancy.gateways == {"c-1-0", "c-2-0"}
    assert redundancy.are_linked("c-1-1", {"c-2-1"})
    assert exposed_ports(topology, "c-1-0", ["Ethernet8"]) == set(topology.hosts)
    assert exposed_ports(topology, "c-1-0", ["Ethernet0"]) == {PortId("c-1-0", "Ethernet0")}
