"""What a port's neighbour must say for it to count as miscabled."""

import json

import pytest

from railwright.topology.lldp import LldpChecker, LldpNeighbour
from tests.fabrics import clos, spec_of, topology_of

LEAF, HOST, UPLINK, STORAGE, UNUSED = (
    "leaf-0-0",
    "Ethernet0",
    "Ethernet12",
    "Ethernet16",
    "Ethernet20",
)
STRICT = {"unknownNames": "Miscabled", "silence": "Miscabled"}


def roster(renamed=(), **lldp):
    text = json.dumps(clos(lldp=lldp))
    for old, new in dict(renamed).items():
        text = text.replace(f'"{old}"', f'"{new}"')
    documents = json.loads(text)
    spec_of(documents, LEAF)["ports"].append({"name": STORAGE, "peer": {"external": "nas"}})
    return LldpChecker(topology_of(documents))


@pytest.fixture(scope="module")
def lenient():
    return roster()


def error(names, port, system, id):
    return names.judge(LEAF, {port: LldpNeighbour(system, id)}).miscabled.get(port)


@pytest.mark.parametrize(
    ("port", "system", "id", "expected"),
    [
        (HOST, "n0", "nic0", None),
        (HOST, "N0.Example.COM.", "nic0", None),
        (HOST, "n0", "ens1f0np0", None),
        (HOST, "n0", "", None),
        (HOST, "", "nic1", None),
        (HOST, "gpu-17", "nic1", None),
        (HOST, "n1", "nic0", "has LLDP neighbour n1 nic0, not n0 nic0"),
        (HOST, "n1.example.com", "", "has LLDP neighbour n1, not n0 nic0"),
        (HOST, "n0", "nic1", "has LLDP neighbour n0 nic1, not n0 nic0"),
        (HOST, "spine-0", "etp1a", "has LLDP neighbour spine-0 etp1a, not n0 nic0"),
        (UPLINK, "spine-0", "etp1a", None),
        (UPLINK, "spine-0", "Ethernet0", None),
        (UPLINK, "spine-0", "Eth1/1", None),
        (UPLINK, "sonic", "etp9a", None),
        (UPLINK, "spine-0", "etp1b", "has LLDP neighbour spine-0 etp1b, not spine-0 Ethernet0"),
        (UPLINK, "leaf-0-1", "etp1a", "has LLDP neighbour leaf-0-1 etp1a, not spine-0 Ethernet0"),
        (UPLINK, "n2", "nic0", "has LLDP neighbour n2 nic0, not spine-0 Ethernet0"),
        (STORAGE, "nas-3", "e0a", None),
        (STORAGE, "n0", "storage0", None),
        (STORAGE, "n0", "nic0", "has LLDP neighbour n0 nic0, and is external, so not isolated"),
        (UNUSED, "n0", "nic0", "has LLDP neighbour n0 nic0, and is not in the Switch"),
        ("eth0", "n0", "nic0", None),
    ],
)
def test_only_a_declared_name_in_the_wrong_place_is_a_miscabling(
    lenient, port, system, id, expected
):
    assert error(lenient, port, system, id) == expected


def test_a_domain_may_be_on_either_side_and_the_closest_name_wins():
    names = roster({"n0": "gpu.east", "n1": "gpu.west", "n2": "localhost"})
    for system in ("gpu", "gpu.east", "gpu.east.example.com", "gpu.north", "localhost"):
        assert error(names, HOST, system, "nic0") is None
    assert (
        error(names, HOST, "gpu.west.example.com", "nic0")
        == "has LLDP neighbour gpu.west nic0, not gpu.east nic0"
    )


def test_strictness_counts_strangers_and_silence_but_not_a_switch_that_shows_nothing():
    heard = {HOST: LldpNeighbour("gpu-17", "nic0"), "Ethernet4": LldpNeighbour("n1", "nic0")}
    heard[UPLINK] = LldpNeighbour("spine-0", "etp1a")
    assert (
        roster().judge(LEAF, heard).tally == "ports: 2 confirmed, 1 with an unknown name, 1 silent"
    )
    assert roster(**STRICT).judge(LEAF, heard).errors == [
        "Ethernet0 has LLDP neighbour gpu-17 nic0, not n0 nic0",
        "Ethernet8 has no LLDP neighbour, and should have n2 nic0",
    ]
    assert roster(**STRICT).judge(LEAF, {}).errors == []
    assert roster(**STRICT, action="Disabled").judge(LEAF, heard).errors == []
