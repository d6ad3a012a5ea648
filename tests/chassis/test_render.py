import json

import pytest

from railwright.common.errors import UserError
from railwright.compiler.drain import is_drained
from railwright.verify.proof import verify
from tests.chassis.systems import CARD, chassis
from tests.fabrics import intent, load, rendered, spec_of
from tests.planner.rig import Rig
from tests.planner.simulation import release_if_ready
from tests.shared import SHARED, needs_shared
from tests.yang import reference_faults

REMOTE = "c-lc2|asic0|Ethernet0"


def of_port(config, table, port):
    rows = config[table].items()
    return {key.rpartition("|")[2]: entry for key, entry in rows if key.startswith(f"{port}|")}


def test_every_asic_has_the_same_system_ports_and_a_new_card_renumbers_none():
    configs, grown = rendered(chassis()), rendered(chassis(3))
    table = configs["c-1-0"]["SYSTEM_PORT"]
    assert all(config["SYSTEM_PORT"] == table for config in configs.values())
    assert len({entry["system_port_id"] for entry in table.values()}) == len(table) == 4 * 21
    assert table.items() < grown["c-1-0"]["SYSTEM_PORT"].items()
    metadata = configs["c-2-1"]["DEVICE_METADATA"]["localhost"]
    fields = ("hostname", "asic_name", "switch_type", "switch_id", "max_cores")
    assert [metadata[field] for field in fields] == ["c-lc2", "asic1", "voq", "6", "64"]
    assert table["c-lc2|asic1|Ethernet-IB1"]["switch_id"] == "6"
    assert len(configs["c-2-1"]["PORT"]) == 20
    assert rendered(chassis(3), configs | {n: grown[n] for n in ("c-3-0", "c-3-1")}) == grown


def test_an_asic_marks_and_buffers_for_the_others_ports_and_schedules_only_its_own():
    documents = chassis()
    spec_of(documents, "c-2-0")["ports"][0]["speedGbps"] = 100
    config = rendered(documents)["c-1-0"]
    assert of_port(config, "QUEUE", REMOTE) == {"3": {"wred_profile": "RW_Q3_100G"}}
    assert {
        queues: e["profile"] for queues, e in of_port(config, "BUFFER_QUEUE", REMOTE).items()
    } == {
        "0-2": "egress_lossy_profile",
        "3": "egress_lossless_profile",
        "4-7": "egress_lossy_profile",
    }
    assert config["WRED_PROFILE"].keys() == {"RW_Q3_100G", "RW_Q3_400G"}
    assert config["SYSTEM_PORT"][REMOTE]["speed"] == "100000"
    own = of_port(config, "QUEUE", "c-lc1|asic0|Ethernet0")
    assert ["scheduler" in entry for entry in own.values()] == [True] * 8


def test_a_lossy_link_of_another_asic_is_lossy_here_too():
    documents = chassis(uplinks=["c-2-0"])
    spec_of(documents, "c-2-0")["ports"][1]["lossy"] = True
    configs, port = rendered(documents), "c-lc2|asic0|Ethernet8"
    assert of_port(configs["c-1-0"], "BUFFER_QUEUE", port) == {
        "0-7": {"profile": "egress_lossy_profile"}
    }
    here, there = (
        of_port(configs[name], "QUEUE", port)["3"]["wred_profile"] for name in ("c-1-0", "c-2-0")
    )
    assert configs["c-1-0"]["WRED_PROFILE"][here] == configs["c-2-0"]["WRED_PROFILE"][there]


def test_the_asics_peer_in_a_full_mesh_whose_addresses_stay_inside():
    documents = chassis(ipv6=True)
    spec_of(documents, "c-2-1")["chassis"]["inbandAddresses"] = ["10.9.0.4/32"]
    configs = rendered(documents, rendered(chassis(ipv6=True)))
    sessions = {
        (entry["local_addr"], key.removeprefix("default|"))
        for config in configs.values()
        for key, entry in config["BGP_NEIGHBOR"].items()
    }
    assert len(sessions) == 2 * 4 * 3
    assert sessions == {(far, near) for near, far in sessions}
    config = configs["c-2-1"]
    assert sorted(config["VOQ_INBAND_INTERFACE"]) == [
        "Ethernet-IB1",
        "Ethernet-IB1|10.9.0.4/32",
        "Ethernet-IB1|fd72:7772::4/128",
    ]
    theirs = rendered(chassis())
    theirs["c-1-0"]["ROUTE_REDISTRIBUTE"]["default|connected|bgp|ipv4"] = {"route_map": ["SITE"]}
    assert rendered(chassis(), theirs) == theirs
    [name] = config["ROUTE_REDISTRIBUTE"]["default|connected|bgp|ipv4"]["route_map"]
    assert config["ROUTE_MAP"][f"{name}|10"] == {
        "route_operation": "deny",
        "match_interface": "Ethernet-IB1",
    }


@needs_shared
@pytest.mark.parametrize("release", ["202505", "202605"])
def test_a_chassis_is_valid_yang(release):
    documents = [*chassis(uplinks=["c-1-1"], ipv6=True), intent("red/a", [1, 2])]
    assert reference_faults(rendered(documents)["c-1-1"], release) == []


@pytest.mark.parametrize("version", ["202505", "202605"])
def test_sets_alone_join_a_card_that_is_already_in_system_port(version):
    documents = chassis(version=version, ipv6=True)
    wanted = rendered(documents)
    alone = [d for d in documents if d["metadata"]["name"] not in ("c-1-1", "c-2-0", "c-2-1")]
    start = rendered(alone)["c-1-0"] | {"SYSTEM_PORT": wanted["c-1-0"]["SYSTEM_PORT"]}
    rig = Rig(documents, wanted | {"c-1-0": start})
    rig.read_all()
    rig.converge()
    assert (rig.planner.views["c-1-0"].failures, rig.flaps) == ({}, [])
    assert rig.twins["c-1-0"].config == wanted["c-1-0"]


def test_another_asics_port_comes_and_goes_with_no_approval_and_no_flap():
    fewer, more = chassis(hosts=2), chassis(hosts=2)
    spec_of(fewer, "c-2-0")["ports"].pop()
    before = rendered(fewer)
    rig = Rig(fewer, before)
    rig.read_all()
    rig.claim("a", "red", [0, 1])
    rig.converge()
    port = "c-lc2|asic0|Ethernet8"
    for documents, queues in ((more, 3), (fewer, 0)):
        rig.update_topology(documents)
        rig.converge()
        twin = rig.twins["c-1-0"]
        assert rig.planner.switch_status("c-1-0").reason == "Converged"
        assert (len(of_port(twin.config, "BUFFER_QUEUE", port)), twin.flaps) == (queues, [])
    for table in ("QUEUE", "BUFFER_QUEUE"):
        assert twin.config[table] == before["c-1-0"][table]


def test_a_card_that_the_others_have_not_booted_with_holds_them_once_it_is_active():
    documents = chassis(3)
    for name in ("c-3-0", "c-3-1"):
        spec_of(documents, name)["state"] = "Planned"
    rig = Rig(documents, rendered(chassis()))
    rig.read_all()
    rig.converge()
    assert rig.planner.switch_status("c-1-0").reason == "Converged"
    rig.update_topology(chassis(3))
    said = rig.planner.switch_status("c-1-0").message
    assert "lacks Ethernet0 of c-3-0 (c-lc3|asic0)" in said


def test_a_permit_that_is_too_wide_on_one_asic_is_found():
    inputs = load([*chassis(), intent("red/a", [0, 2]), intent("blue/b", [1, 3])])
    topology, claims = inputs.topologies["f"], inputs.claims["f"]
    configs = rendered([*chassis(), intent("red/a", [0, 2]), intent("blue/b", [1, 3])])
    assert verify(topology, claims, configs).findings == []
    rule = next(r for r in configs["c-1-0"]["ACL_RULE"].values() if "IN_PORTS" in r)
    rule["DST_IP"] = "10.128.0.0/24"
    assert "c-1-1" in str(verify(topology, claims, configs).findings)


def real_card():
    """The sample is ASIC 0 of slot 2 here, beside its own ASIC 1 and two cards of other kinds."""
    sample = json.loads((SHARED / "data/sonic/configs/7800r3a-voq-linecard.json").read_text())
    sample["DEVICE_METADATA"]["localhost"]["hwsku"] = CARD  # Upstream, a link to the same folder.
    documents = chassis(1, underlay="External")
    for name in ("c-1-0", "c-1-1"):
        spec_of(documents, name)["chassis"] |= {"slot": 2, "hostname": "str3-7800-lc8-1"}
    spec_of(documents, "c-1-0")["ports"][0]["name"] = "Ethernet96"
    return documents, sample


@needs_shared
def test_a_real_line_card_keeps_its_spelling_and_all_that_is_not_declared():
    documents, sample = real_card()
    config = rendered(documents, {"c-1-0": sample})["c-1-0"]
    own, other = "str3-7800-lc8-1|asic0|Ethernet96", "str3-7800-lc8-1|asic1|Ethernet144"
    assert of_port(config, "QUEUE", own)["3"] == {
        "scheduler": "RW_Q3",
        "wred_profile": "RW_Q3_400G",
    }
    assert of_port(config, "QUEUE", other) == {"3": {"wred_profile": "RW_Q3_400G"}}
    assert of_port(config, "BUFFER_QUEUE", other).keys() == {"0-2", "3", "4-7"}
    assert config["SYSTEM_PORT"] == sample["SYSTEM_PORT"]
    for table in ("QUEUE", "BUFFER_QUEUE"):
        ours, theirs = (
            {key: entry for key, entry in c[table].items() if not key.startswith((own, other))}
            for c in (config, sample)
        )
        assert ours == theirs
        assert of_port(config, table, "str3-7800-lc1-1|Asic0|Ethernet96")


@needs_shared
def test_a_managed_underlay_does_not_cut_off_the_cards_that_it_was_not_told_of():
    documents, sample = real_card()
    spec_of(documents, "f")["underlay"] = "Managed"
    sample["BGP_VOQ_CHASSIS_NEIGHBOR"] = {"3.3.3.1": {"asn": "65100", "local_addr": "3.3.3.8"}}
    with pytest.raises(UserError, match=r"would end its sessions with str3-7800-lc1-1\|asic0"):
        rendered(documents, {"c-1-0": sample})


@pytest.mark.parametrize(
    ("uplinks", "reason"), [(["c-1-0", "c-2-0"], "Maintenance"), (["c-1-0"], "LastPath")]
)
def test_an_asic_with_uplinks_is_drained_by_routing_unless_its_chassis_has_no_other(
    uplinks, reason
):
    documents = chassis(uplinks=uplinks)
    rig = Rig(documents)
    spec_of(documents, "c-1-0")["state"] = "Maintenance"
    rig.update_topology(documents)
    rig.read_all()
    rig.converge()
    assert rig.planner.switch_status("c-1-0").reason == reason
    assert is_drained(rig.topology, rig.twins["c-1-0"].config) == (reason == "Maintenance")


def test_a_port_passes_between_tenants_prefixes_once_its_asics_neighbour_is_cleared():
    documents = chassis()
    for tenant, prefix in (("red", "10.200.0.0/16"), ("blue", "10.201.0.0/16")):
        spec_of(documents, tenant)["fabrics"] = [{"name": "f", "prefixes": [prefix]}]
    rig = Rig(documents)
    rig.read_all()
    rig.claim("a", "red", [1, 2])
    rig.converge()
    assert rig.twins["c-1-1"].hear("Ethernet144", "10.200.0.3")
    rig.planner.set_claims({"a": None})
    rig.claim("b", "blue", [1, 2])
    rig.converge()
    assert (
        "`sudo ip -n asic1 neigh flush to 10.200.0.3`" in release_if_ready(rig.planner, "b").message
    )
    rig.twins["c-1-1"].forget("10.200.0.3")
    rig.read_all()
    rig.converge()
    assert rig.reason("b") == "Isolated"
