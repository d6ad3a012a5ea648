"""Changes to the base layer, through the Planner and the twin."""

import pytest

from railwright.api.base import API_VERSION
from railwright.compiler.factory import factory_config
from railwright.configdb.config import Key, edited
from tests.fabrics import clos, load, rendered, spec_of, topology_of
from tests.planner.rig import Rig
from tests.planner.simulation import set_ops

LEAF = "leaf-0-0"


def fabric(nodes=3, **options):
    return clos(nodes, rails=1, per_leaf=16, spines=0, **options)


def with_storage(documents):
    storage = {"name": "storage", "dscp": 32, "pfcPriority": 4, "lossless": True}
    spec_of(documents, "f")["classes"].append(storage)
    return documents


def test_a_change_that_flaps_ports_waits_whole_for_approval_while_jobs_are_served():
    rig = Rig(fabric())
    rig.update_topology(with_storage(fabric()))
    rig.claim("a", "red", [0])
    assert rig.converge() == [("leaf-0-0", "permits")]
    condition = rig.planner.switch_status(LEAF)
    assert (condition.reason, rig.reason("a"), rig.flaps) == ("NeedsConsent", "Isolated", [])
    assert "would interrupt Ethernet0, Ethernet4, Ethernet8" in condition.message


def test_with_approval_it_goes_one_port_to_a_set_and_ends_as_render_would():
    rig = Rig(fabric(10), allow_disruption=True)
    rig.update_topology(with_storage(fabric(10)))
    rig.converge()
    assert [len(change.interrupts) for change in rig.sent] == [0, *[0, 1, 0] * 10]
    assert {port for _, port in rig.flaps} == {f"Ethernet{4 * n}" for n in range(10)}
    assert rig.twins["leaf-0-0"].config == rendered(with_storage(fabric(10)))["leaf-0-0"]


def test_removing_a_class_removes_its_profiles():
    rig = Rig(with_storage(fabric()), allow_disruption=True)
    rig.update_topology(fabric())
    rig.converge()
    assert rig.twins["leaf-0-0"].config == rendered(fabric())["leaf-0-0"]


def test_a_port_that_a_failed_set_left_down_is_brought_up():
    rig = Rig(fabric(), allow_disruption=True)
    documents = fabric()
    spec_of(documents, "f")["classes"][1]["pfcPriority"] = 5
    rig.update_topology(documents)
    rig.read_all()
    rig.batches.open(rig.batches.choose())
    twin = rig.twins["leaf-0-0"]
    twin.set(set_ops(rig.planner.begin(LEAF)))
    rig.read(LEAF)
    twin.submit(set_ops(rig.planner.begin(LEAF)), fail_after=1)
    while twin.step():
        pass
    assert twin.config["PORT"]["Ethernet0"]["admin_status"] == "down"
    rig.read(LEAF, error="failed halfway")
    assert [stage for _, stage in rig.converge()] == ["restore"]
    assert Key("PORT", "Ethernet0") not in rig.kept[LEAF][0], "unmanage would shut it again"
    assert twin.config["PORT"]["Ethernet0"]["admin_status"] == "up"


def test_a_new_host_port_is_isolated_and_bound_before_it_comes_up_with_no_flap():
    rig = Rig(fabric(3))
    rig.update_topology(fabric(4))
    rig.claim("a", "red", [3])
    assert [stage for _, stage in rig.converge()] == [
        "bind",
        "qos",
        "qos",
        "underlay",
        "underlay",
        "permits",
    ]
    assert (rig.reason("a"), rig.flaps) == ("Isolated", [])


def test_a_port_that_an_engineer_shut_stays_shut():
    rig = Rig(fabric(), allow_disruption=True)
    twin = rig.twins["leaf-0-0"]
    twin.load("PORT", "Ethernet4", twin.config["PORT"]["Ethernet4"] | {"admin_status": "down"})
    assert rig.converge() == []


def test_a_weight_changes_in_place():
    rig = Rig(fabric())
    documents = fabric()
    spec_of(documents, "f")["classes"][0]["weight"] = 60
    rig.update_topology(documents)
    assert (rig.converge(), rig.flaps) == ([("leaf-0-0", "qos")], [])
    assert rig.twins["leaf-0-0"].config == rendered(documents)["leaf-0-0"]


def test_a_blank_switch_needs_reload_and_gets_no_half_of_a_section():
    blank = factory_config(topology_of(fabric()), "leaf-0-0")
    rig = Rig(fabric(), {"leaf-0-0": blank}, allow_disruption=True)
    stages = {stage for _, stage in rig.converge()}
    assert stages == {"fence", "bind", "guards", "enforce", "hashing", "counters", "logins"}
    assert rig.planner.switch_status(LEAF).reason == "NeedsReload"
    assert rig.planner.views["leaf-0-0"].failures == {}


def test_202505_cannot_take_new_profiles_and_the_planner_knows_before_it_writes():
    rig = Rig(fabric(version="202505"), allow_disruption=True)
    rig.update_topology(with_storage(fabric(version="202505")))
    assert rig.converge() == []
    assert rig.planner.switch_status(LEAF).message.startswith(
        "qos needs reload: WRED_PROFILE|RW_Q4_400G"
    )


def test_the_buffer_daemon_is_kept_from_overwriting_our_priority_groups():
    rows = {("400000", "5m"): {"size": "1", "xon": "0", "xoff": "9", "dynamic_th": "0"}}
    lengths = {Key("CABLE_LENGTH", "AZURE"): {f"Ethernet{4 * n}": "5m" for n in range(3)}}
    stock = edited(rendered(fabric())["leaf-0-0"], lengths)
    rig = Rig(fabric(), {"leaf-0-0": stock}, twin={"headroom_rows": rows}, allow_disruption=True)
    assert (
        rig.twins["leaf-0-0"]
        .config["BUFFER_PG"]["Ethernet0|3"]["profile"]
        .startswith("pg_lossless")
    )
    rig.converge()
    assert rig.twins["leaf-0-0"].config["BUFFER_PG"] == rendered(fabric())["leaf-0-0"]["BUFFER_PG"]
    assert rig.planner.switch_status(LEAF).reason == "Converged"


@pytest.mark.parametrize("version", ["202505", "202605"])
def test_adopt_and_external_write_only_entries_named_rw(version):
    adopted = fabric(version=version, qos="Adopt", underlay="External", tuning="Disabled")
    found = {
        t: v
        for t, v in rendered(fabric())["leaf-0-0"].items()
        if t in ("PORT", "INTERFACE", "DEVICE_METADATA")
    }
    rig = Rig(adopted, {"leaf-0-0": found})
    rig.claim("a", "red", [0, 1])
    assert [stage for _, stage in rig.converge()] == [
        "fence",
        "bind",
        "guards",
        "permits",
        "enforce",
    ]
    assert [change.originals for change in rig.sent] == [{}] * 5
    assert rig.reason("a") == "Isolated"


def test_another_hwsku_than_the_one_declared_gets_no_static_configuration():
    config = rendered(fabric())["leaf-0-0"]
    metadata = Key("DEVICE_METADATA", "localhost")
    other = edited(
        config, {metadata: config["DEVICE_METADATA"]["localhost"] | {"hwsku": "ACS-SN5600"}}
    )
    rig = Rig(with_storage(fabric()), {"leaf-0-0": other}, allow_disruption=True)
    assert (rig.converge(), rig.planner.switch_status(LEAF).reason) == ([], "BaseHeld")


def test_a_port_that_leaves_its_switch_gets_back_what_it_had_and_stays_isolated():
    stock = {
        Key("SCHEDULER", "stock"): {"type": "WRR"},
        Key("QUEUE", "Ethernet12|3-4"): {"scheduler": "stock"},
    }
    before = edited(rendered(fabric(3))["leaf-0-0"], stock)
    rig = Rig(fabric(4), {"leaf-0-0": before}, allow_disruption=True)
    rig.converge()
    assert "Ethernet12|3-4" not in rig.twins["leaf-0-0"].config["QUEUE"]
    rig.update_topology(fabric(3))
    rig.converge()
    after = rig.twins["leaf-0-0"].config
    assert {table for table in before if after[table] != before[table]} == {
        "ACL_TABLE",
        "CABLE_LENGTH",
        "PORT",
    }
    assert "Ethernet12" in after["ACL_TABLE"]["RW_ISOLATE"]["ports"]


def test_a_platform_without_shares_takes_the_profiles_that_render_left():
    documents = clos()
    built_in = load(documents).topologies["f"].platform("leaf-0-0")
    spec = built_in.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    for share in ("ingressLossy", "egressLossy", "egressLossless"):
        del spec["buffers"][share]
    platform = {"apiVersion": API_VERSION, "kind": "Platform", "metadata": {"name": "p"}}
    rig = Rig([*documents, platform | {"spec": spec}], rendered(documents))
    assert rig.converge() == []
    assert rig.planner.switch_status("leaf-0-0").reason == "Converged"
