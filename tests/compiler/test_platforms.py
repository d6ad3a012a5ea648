"""Buffers on each built-in platform."""

import json

import pytest

from railwright.api.platform import SpectrumFormula
from railwright.api.profile import TrafficProfile
from railwright.common.errors import UserError
from railwright.compiler.factory import factory_config
from railwright.lab.twin.asics import recognise
from railwright.lab.twin.release import Release
from railwright.planner.status import tuned
from railwright.topology.headroom import bytes_in_flight, headroom, spectrum
from railwright.topology.platforms import built_in
from railwright.verify.lossless.thresholds import early_pauses
from railwright.verify.proof import verify
from tests.fabrics import clos, intent, load, rendered, spec_of, topology_of
from tests.planner.rig import Rig
from tests.shared import SHARED, needs_shared
from tests.yang import reference_faults

LEAF = "leaf-0-0"
HWSKUS = sorted(built_in())


def fabric(hwsku, ports=3, meters=40, groups=1, **options):
    documents = clos(ports, rails=1, per_leaf=ports, spines=0, **options)
    leaf = spec_of(documents, LEAF)
    leaf["hwsku"] = hwsku
    for port, hardware in zip(leaf["ports"], built_in()[hwsku].ports, strict=False):
        port |= {"name": hardware.name, "cableMeters": meters}
    storage = {"name": "storage", "dscp": 32, "pfcPriority": 4, "lossless": True}
    spec_of(documents, "f")["classes"] += [storage] * (groups - 1)
    return documents


def stock(documents, **metadata):
    """What such a switch boots with, as far as the compiler looks."""
    topology = topology_of(documents)
    config = factory_config(topology, LEAF)
    config["DEVICE_METADATA"]["localhost"] |= metadata
    platform = topology.platform(LEAF)
    config["BUFFER_POOL"] = {
        pool.name: {
            k: str(v) for k, v in pool.model_dump(exclude={"name"}, exclude_none=True).items()
        }
        for pool in platform.buffers.pools
    }
    config = {table: rows for table, rows in config.items() if "_PROFILE_LIST" not in table}
    share = {"pool": "ingress_lossless_pool", "size": "0", "dynamic_th": "0"}
    egress = share if platform.voq else share | {"pool": "egress_lossless_pool"}
    config["BUFFER_PROFILE"] = {
        "ingress_lossy_profile": share,
        "egress_lossy_profile": egress,
        "egress_lossless_profile": egress if platform.voq else egress | {"dynamic_th": "7"},
    }
    if platform.voq:
        config["DEVICE_METADATA"]["localhost"] |= {"switch_type": "voq", "asic_name": "Asic0"}
        config["SYSTEM_PORT"] = {
            f"{LEAF}|asic0|{name}": {
                "system_port_id": str(number),
                "switch_id": "0",
                "speed": "400000",
            }
            for number, name in enumerate(config["PORT"], 1)
        }
    return {LEAF: config}


def on_stock(documents, **metadata):
    return rendered(documents, stock(documents, **metadata))


def lossless_profile(config, port="Ethernet0"):
    return config["BUFFER_PROFILE"][config["BUFFER_PG"][f"{port}|3"]["profile"]]


@pytest.mark.parametrize("version", ["202505", "202605"])
@pytest.mark.parametrize("hwsku", HWSKUS)
def test_a_job_is_served_with_no_flap_and_no_refused_set(hwsku, version):
    documents = fabric(hwsku, version=version)
    rig = Rig(documents, on_stock(documents))
    rig.claim("a", "red", [0, 1], "bulk")
    rig.converge()
    assert (rig.reason("a"), rig.flaps, rig.planner.views[LEAF].failures) == ("Isolated", [], {})
    assert rig.planner.switch_status(LEAF).reason == "Converged"
    is_listed = recognise(hwsku, Release(version)) is not None
    assert tuned.of_tuning(rig.planner, "a").reason == ("Tuned" if is_listed else "Unsupported")
    assert (
        verify(rig.topology, rig.planner.allocator.claims, {LEAF: rig.twins[LEAF].config}).findings
        == []
    )


@needs_shared
@pytest.mark.parametrize("release", ["202505", "202605"])
def test_each_platforms_configuration_is_valid_yang(release):
    configs = {hwsku: on_stock([*fabric(hwsku), intent("red/a", [0])])[LEAF] for hwsku in HWSKUS}
    configs |= {
        f"new-{sku}": rendered([*fabric(sku), intent("red/a", [0])])[LEAF] for sku in HWSKUS
    }
    configs["dynamic"] = on_stock(fabric("ACS-SN5600"), buffer_model="dynamic")[LEAF]
    errors = {name: reference_faults(config, release) for name, config in configs.items()}
    assert errors == {name: [] for name in configs}


@needs_shared
def test_the_formula_gives_every_recorded_result_of_sonics_script():
    asics = {
        "3": built_in()["Mellanox-SN4700-O32"].buffers.formula,
        "4": built_in()["ACS-SN5600"].buffers.formula,
        "6": SpectrumFormula(cellBytes=256, pipelineKib=42, marginKib=18),
    }
    vectors = json.loads((SHARED / "data/sonic/headroom-vectors.json").read_text())["vectors"]
    assert len(vectors) == 336
    for v in vectors:
        row = spectrum(
            asics[v["asic"][-1]],
            v["speed"] // 1000,
            v["lanes"],
            v["cable_m"],
            shared=v["shared_headroom"],
            small_packet_percent=v["small_packet_percentage"],
            release=v["release"],
        )
        assert (row.xon, row.xoff, row.size) == (v["xon"], v["xoff"], v["size"]), v


@pytest.mark.parametrize("hwsku", sorted(built_in()))
def test_headroom_is_never_below_the_bytes_in_flight(hwsku):
    buffers = built_in()[hwsku].buffers
    for row in buffers.headroom:
        chosen = headroom(buffers, row.speed_gbps, 8, row.cable_meters)
        assert chosen.xoff >= bytes_in_flight(row.speed_gbps, row.cable_meters)
    assert round(bytes_in_flight(400, 2000)) == 1_010_101


def test_spectrum_reserves_all_its_headroom_only_where_it_has_no_shared_pool():
    unshared, shared = (
        lossless_profile(on_stock(fabric(sku))[LEAF])
        for sku in ("Mellanox-SN5640-O128X2", "Mellanox-SN4700-O32")
    )
    assert int(unshared["size"]) == int(unshared["xon"]) + int(unshared["xoff"])
    assert shared["size"] == shared["xon"]


def test_under_the_dynamic_model_cables_are_real_and_the_pools_are_left_to_the_daemon():
    documents = fabric("ACS-SN5600", meters=2.5)
    current = stock(documents, buffer_model="dynamic")
    del current[LEAF]["BUFFER_POOL"]["ingress_lossless_pool"]["size"]
    config = rendered(documents, current)[LEAF]
    assert set(config["CABLE_LENGTH"]["AZURE"].values()) == {"3m"}
    assert config["BUFFER_POOL"] == current[LEAF]["BUFFER_POOL"]
    assert config["DEVICE_METADATA"]["localhost"]["buffer_model"] == "dynamic"
    assert config["PFC_PRIORITY_TO_PRIORITY_GROUP_MAP"][
        config["PORT_QOS_MAP"]["Ethernet0"]["pfc_to_pg_map"]
    ] == {"3": "3"}


def test_voq_queues_have_four_parts_spelt_as_the_switch_spells_them():
    config = on_stock(fabric("NH-5010-F-O64", meters=2000))[LEAF]
    assert config["QUEUE"][f"{LEAF}|asic0|Ethernet0|3"]["wred_profile"] == "RW_Q3_400G"
    assert {key.count("|") for table in ("QUEUE", "BUFFER_QUEUE") for key in config[table]} == {3}
    assert "Ethernet0|3" in config["BUFFER_PG"]


def test_multicast_queues_are_left_alone():
    documents = fabric("Dell-Z9864f-O64")
    current = stock(documents)
    current[LEAF]["BUFFER_QUEUE"] = {
        f"Ethernet0|{q}": {"profile": "egress_lossy_profile"} for q in ("0-2", "8", "10-11")
    }
    keys = rendered(documents, current)[LEAF]["BUFFER_QUEUE"].keys()
    assert keys & current[LEAF]["BUFFER_QUEUE"].keys() == {"Ethernet0|8", "Ethernet0|10-11"}


@pytest.mark.parametrize(
    ("hwsku", "ports", "meters"),
    [
        ("Arista-7060X6-64PE-B-O128", 128, 60),
        ("Dell-Z9864f-O64", 64, 40),
        ("DellEMC-Z9664f-O64", 64, 300),
        ("Mellanox-SN4700-O32", 32, 40),
        ("ACS-SN5600", 64, 5),
        ("Force10-S6000", 32, 40),
        ("NH-5010-F-O64", 64, 2000),
    ],
)
def test_a_full_switch_with_two_lossless_classes_fits_as_vendors_ship_it(hwsku, ports, meters):
    assert len(on_stock(fabric(hwsku, ports, meters, groups=2))[LEAF]["PORT_QOS_MAP"]) == ports


@pytest.mark.parametrize(
    ("documents", "said"),
    [
        (
            fabric("Arista-7060X6-64PE-B-O128", 128, 500, groups=2),
            "need 290,917,376 bytes of headroom, over 8 times",
        ),
        (
            fabric("Mellanox-SN4700-O32", 1, 2000),
            "Ethernet0 needs [0-9,]+ bytes of headroom, and may have 1,182,528",
        ),
        (
            fabric("ACS-SN5600", 64, 2000),
            "reserve [0-9,]+ bytes of headroom, and it has room for 106,067,814",
        ),
    ],
)
def test_headroom_that_does_not_fit_is_refused_with_the_figures(documents, said):
    with pytest.raises(UserError, match=said):
        on_stock(documents)


@pytest.mark.parametrize(
    ("hwsku", "said"),
    [("ACS-SN5600", "has ingress_lossy_profile"), ("NH-5010-F-O64", "not in SYSTEM_PORT")],
)
def test_what_a_switch_lacks_is_not_made_up_from_the_stock_figures(hwsku, said):
    current = stock(fabric(hwsku))
    del current[LEAF]["SYSTEM_PORT" if "SYSTEM_PORT" in said else "BUFFER_PROFILE"]
    with pytest.raises(UserError, match=f"{said}; start from"):
        rendered(fabric(hwsku), current)


@pytest.mark.parametrize("hwsku", HWSKUS)
def test_each_platform_renders_from_nothing_what_it_then_keeps(hwsku):
    documents = fabric(hwsku)
    configs = rendered(documents)
    assert rendered(documents, configs) == configs
    assert verify(topology_of(documents), {}, configs).findings == []


def test_a_switchs_own_profiles_win_over_the_stock_figures():
    documents = fabric("ACS-SN5600")
    current = stock(documents)
    profiles = rendered(documents, current)[LEAF]["BUFFER_PROFILE"]
    theirs = {name: entry for name, entry in profiles.items() if not name.startswith("RW_")}
    assert theirs == current[LEAF]["BUFFER_PROFILE"]
    fresh = rendered(documents)[LEAF]
    assert fresh["BUFFER_QUEUE"]["Ethernet0|0"] == {"profile": "q_lossy_profile"}
    assert fresh["BUFFER_PORT_EGRESS_PROFILE_LIST"]["Ethernet0"] == {
        "profile_list": "egress_lossless_profile,egress_lossy_profile"
    }


def test_one_asic_of_several_must_say_where_it_sits():
    documents = fabric("Arista-7800R3A-36D2-D36")
    current = stock(documents)
    current[LEAF]["SYSTEM_PORT"]["card-2|Asic0|Ethernet0"] = {}
    with pytest.raises(UserError, match="one ASIC of several"):
        rendered(documents, current)


def test_a_pause_that_would_come_before_marking_is_warned_of():
    def warnings(alpha_log2):
        documents = fabric("Force10-S6000", incast=4)
        spec_of(documents, "bulk").update(
            pfc={"alphaLog2": alpha_log2}, ecn={"min": "200k", "max": "1M"}
        )
        inputs = load(documents)
        return list(early_pauses(inputs.topologies["f"], inputs.resources.all(TrafficProfile)))

    assert warnings(-7) == []
    assert warnings(-8) == [
        "TrafficProfile bulk: at 4-to-1 incast on Force10-S6000 at 40G, PFC pauses at 196,403 bytes, "
        "before ECN marks at 200,000; lower ecn.min or raise pfc.alphaLog2"
    ]


def test_on_an_unlisted_hwsku_ecn_is_still_tuned_and_the_buffer_edit_is_named():
    rig = Rig(fabric("Dell-Z9864f-O64"))
    rig.claim("a", "red", [0], "bulk")
    rig.converge()
    config = rig.twins[LEAF].config
    assert config["WRED_PROFILE"]["RW_Q3_800G"]["green_min_threshold"] == "2000000"
    assert lossless_profile(config)["dynamic_th"] == "0"
    assert "hwsku that GCU does not list" in tuned.of_tuning(rig.planner, "a").message


def test_a_row_that_is_too_small_for_its_own_cable_serves_no_shorter_one():
    row = headroom(built_in()["Mellanox-SN4700-O32"].buffers, 400, 8, 845)
    assert row.xoff > bytes_in_flight(400, 845) + 9100 + 64 * 905


def test_a_row_for_a_headroom_pool_is_reserved_whole_on_a_switch_without_one():
    documents = fabric("Dell-Z9864f-O64")
    current = stock(documents)
    del current[LEAF]["BUFFER_POOL"]["ingress_lossless_pool"]["xoff"]
    profile = lossless_profile(rendered(documents, current)[LEAF])
    assert profile["size"] == profile["xoff"] == "835406"


def test_pools_that_the_daemon_sizes_still_bound_the_headroom():
    documents = fabric("Mellanox-SN4700-O32", 1, 80_000)
    current = stock(documents, buffer_model="dynamic")
    current[LEAF]["BUFFER_POOL"]["ingress_lossless_pool"] = {"type": "ingress", "mode": "dynamic"}
    with pytest.raises(UserError, match="has room for 30,408,696"):
        rendered(documents, current)


def test_a_switch_that_is_not_what_was_declared_gets_no_headroom_by_guess():
    documents = fabric("Dell-Z9864f-O64", underlay="External")
    with pytest.raises(UserError, match="set voq in its Platform"):
        on_stock(documents, switch_type="voq")
    current = stock(documents)
    spec_of(documents, LEAF)["ports"][0]["speedGbps"] = 100
    with pytest.raises(UserError, match="Ethernet0 runs at 800000 Mb/s, not 100G"):
        rendered(documents, current)


def test_a_declared_port_is_freed_from_zero_profiles_and_keeps_the_multicast_end_of_a_range():
    documents, table = fabric("ACS-SN5600"), "BUFFER_PORT_EGRESS_PROFILE_LIST"
    current = stock(documents)
    current[LEAF][table] = {
        p: {"profile_list": "egress_lossy_zero_profile"} for p in ("Ethernet0", "Ethernet80")
    }
    current[LEAF]["BUFFER_QUEUE"] = {"Ethernet0|7-9": {"profile": "egress_lossy_profile"}}
    config = rendered(documents, current)[LEAF]
    assert [entry["profile_list"] for entry in config[table].values()] == [
        "egress_lossy_profile",
        "egress_lossy_zero_profile",
    ]
    assert [key for key in config["BUFFER_QUEUE"] if "-" in key] == ["Ethernet0|8-9"]


def test_a_port_that_is_no_longer_declared_loses_our_bindings_to_stock_profiles_too():
    config = rendered(fabric("Force10-S6000", 2), on_stock(fabric("Force10-S6000", 3)))[LEAF]
    assert [
        key
        for t in ("BUFFER_PG", "BUFFER_QUEUE")
        for key in config[t]
        if key.startswith("Ethernet8|")
    ] == []
