"""A switch's life: drained, left alone, replaced, and brought back."""

import pytest

from railwright.configdb.config import Key, edited
from railwright.planner.status.health import phase
from tests.fabrics import ADOPTED, clos, rendered, spec_of, stock, two_tiers
from tests.planner.rig import Rig
from tests.witness import pairs, passing


def fabric(*resting, weight=80, **settings):
    documents = clos(rails=1, spines=2, **settings)
    spec_of(documents, "f")["classes"][0]["weight"] = weight
    for name in resting:
        spec_of(documents, name)["state"] = "Maintenance"
    return documents


def running(configs=None, **settings):
    rig = Rig(fabric(**settings), configs, operator=True)
    rig.claim("a", "red", [0, 3])
    rig.converge()
    return rig


def state(rig, name):
    condition = rig.planner.switch_status(name)
    return phase(rig.planner.context(name), condition), condition.reason


def test_a_spine_is_drained_left_alone_and_brought_up_to_date_before_it_carries_traffic():
    rig = running()
    spine = rig.twins["spine-0"]
    rig.update_topology(fabric("spine-0"))
    assert rig.converge() == [("spine-0", "drain")] * 2
    assert spine.config["BGP_GLOBALS"]["default"]["graceful_shutdown"] == "true"
    assert state(rig, "spine-0") == ("Maintenance", "Maintenance")
    rig.update_topology(fabric("spine-0", weight=60))
    assert "spine-0" not in dict(rig.converge())
    rig.update_topology(fabric(weight=60))
    assert [stage for _, stage in rig.converge()] == ["qos", "undrain", "undrain"]
    assert spine.config["BGP_GLOBALS"] == rendered(fabric())["spine-0"]["BGP_GLOBALS"]
    assert (state(rig, "spine-0"), rig.flaps) == (("Active", "Converged"), [])


def test_under_bgpcfgd_the_drain_is_a_traffic_shift():
    rig = running(stock(fabric()), **ADOPTED)
    for resting, shifted in ((["spine-0"], "true"), ([], "false")):
        rig.update_topology(fabric(*resting, **ADOPTED))
        rig.converge()
        assert rig.configs["spine-0"]["BGP_DEVICE_GLOBAL"] == {"STATE": {"tsa_enabled": shifted}}


def test_an_engineer_s_own_drain_is_never_lifted():
    rig = running(stock(fabric()), **ADOPTED)
    rig.twins["spine-0"].load("BGP_DEVICE_GLOBAL", "STATE", {"tsa_enabled": "true"})
    for resting in (["spine-0"], []):
        rig.update_topology(fabric(*resting, **ADOPTED))
        assert rig.converge() == []


def test_the_last_spine_is_not_drained():
    rig = running()
    rig.update_topology(fabric("spine-0"))
    rig.converge()
    rig.update_topology(fabric("spine-0", "spine-1"))
    assert rig.converge() == []
    assert state(rig, "spine-1") == ("Draining", "LastPath")


def test_a_spine_whose_bgp_is_in_frr_s_own_files_cannot_be_drained():
    configs = stock(fabric())
    configs["spine-0"]["DEVICE_METADATA"]["localhost"]["docker_routing_config_mode"] = "split"
    rig = running(configs, **ADOPTED)
    rig.update_topology(fabric("spine-0", **ADOPTED))
    assert (rig.converge(), state(rig, "spine-0")) == ([], ("Draining", "CannotDrain"))


def test_a_drained_spine_changes_under_running_jobs_with_no_approval_to_interrupt_them():
    rig = running()
    rig.update_topology(fabric("spine-0"))
    rig.converge()
    documents = fabric()
    spec_of(documents, "f")["classes"][1]["pfcPriority"] = 5
    rig.update_topology(documents)
    rig.converge()
    assert "it stays drained until then" in rig.planner.switch_status("spine-0").message
    rig.batches.approve(rig.batches.proposal(""))
    rig.converge()
    assert {name for name, _ in rig.flaps} == {"spine-0"}
    assert state(rig, "spine-0") == ("Active", "Converged")


def test_a_leaf_keeps_its_jobs_takes_no_new_one_and_then_holds_up_no_one():
    rig = running()
    rig.update_topology(fabric("leaf-0-0"))
    rig.claim("b", "blue", [1])
    assert rig.converge() == []
    assert (rig.reason("a"), rig.reason("b")) == ("Isolated", "Maintenance")
    assert state(rig, "leaf-0-0") == ("Draining", "Draining")
    rig.planner.set_claims({"a": None})
    rig.converge()
    assert state(rig, "leaf-0-0") == ("Maintenance", "Maintenance")
    rig.unreachable.add("leaf-0-0")
    rig.claim("c", "green", [3, 4])
    assert ({*dict(rig.converge())}, rig.reason("c")) == ({"leaf-1-0"}, "Isolated")


@pytest.mark.parametrize("restarted", [False, True])
def test_a_replacement_is_active_only_once_it_reads_back(restarted):
    rig = running(stock(fabric()), **ADOPTED)
    twin, metadata = rig.twins["leaf-0-0"], Key("DEVICE_METADATA", "localhost")
    twin.load(*metadata, twin.config[metadata.table][metadata.name] | {"mac": "02:00:00:00:00:01"})
    rig.converge()
    assert state(rig, "leaf-0-0") == ("Active", "LoginsOpen")
    spare = stock(fabric())["leaf-0-0"]
    other = spare[metadata.table][metadata.name] | {"mac": "02:00:00:00:00:02"}
    twin.saved = edited(spare, {metadata: other})
    twin.restart()
    if restarted:
        rig.restart(operator=True)
    rig.read_all()
    assert state(rig, "leaf-0-0")[0] == "Joining"
    assert rig.reason("a") != "Isolated"
    rig.converge()
    assert (state(rig, "leaf-0-0"), rig.reason("a")) == (("Active", "LoginsOpen"), "Isolated")
    assert passing(twin, rig.topology) == {("n0", "n3")} < pairs([0, 3])


@pytest.mark.parametrize(
    "harm",
    [
        {Key("PORT", "Ethernet0"): {"lanes": "17", "speed": "400000", "admin_status": "down"}},
        {
            Key("BGP_NEIGHBOR", "default|10.64.0.2"): None,
            Key("BGP_NEIGHBOR_AF", "default|10.64.0.2|ipv4_unicast"): None,
        },
    ],
)
def test_a_partner_that_does_not_reach_a_leaf_is_no_partner(harm):
    configs = rendered(fabric())
    configs["spine-1"] = edited(configs["spine-1"], harm)
    rig = running(configs, **ADOPTED)
    rig.update_topology(fabric("spine-0", **ADOPTED))
    assert rig.converge() == []
    condition = rig.planner.switch_status("spine-0")
    assert condition.message.startswith("it is not drained, since leaf-0-0 would have no other way")


def test_a_drain_waits_for_a_batch_that_is_interrupting_its_partner():
    rig = running()
    rig.batches.open({"spine-1": True})
    rig.update_topology(fabric("spine-0"))
    assert not rig.round()
    rig.batches.close()
    assert rig.round()


def test_drained_spines_do_not_wait_for_each_other():
    rig = Rig(two_tiers(spines=3), allow_disruption=True)
    for state_of_two, cnp in (("Maintenance", 6), ("Active", 5)):
        documents = two_tiers(spines=3, cnp=cnp)
        for name in ("spine-0", "spine-1"):
            spec_of(documents, name)["state"] = state_of_two
        rig.update_topology(documents)
        rig.converge()
    assert {state(rig, name) for name in rig.twins} == {("Active", "Converged")}


def test_unmanage_lifts_our_drain_as_bgpcfgd_needs_and_never_an_engineer_s():
    found = stock(fabric())
    rig, shifts = running(found, **ADOPTED), []
    for name in ("spine-1", "spine-0"):
        rig.update_topology(fabric(name, **ADOPTED))
        rig.converge()
    theirs = {"STATE": {"tsa_enabled": "true", "wcmp_enabled": "true"}}
    rig.twins["spine-1"].load("BGP_DEVICE_GLOBAL", "STATE", theirs["STATE"])
    rig.twins["spine-0"].on_move = lambda t: shifts.append(t.config.get("BGP_DEVICE_GLOBAL"))
    rig.use(fabric(**ADOPTED))
    rig.unmanage()
    assert {"STATE": {"tsa_enabled": "false"}} in shifts
    assert rig.configs == found | {"spine-1": found["spine-1"] | {"BGP_DEVICE_GLOBAL": theirs}}


def test_unmanage_restores_the_rest_of_an_entry_that_holds_an_engineer_s_drain():
    configs = rendered(fabric())
    router = configs["spine-0"]["BGP_GLOBALS"]["default"]
    router["local_asn"] = "65111"
    rig = Rig(fabric(), configs, allow_disruption=True)
    rig.converge()
    drained = {"graceful_shutdown": "true"}
    rig.twins["spine-0"].load("BGP_GLOBALS", "default", router | drained | {"local_asn": "64000"})
    rig.unmanage("spine-0", allow_disruption=True)
    assert rig.configs["spine-0"]["BGP_GLOBALS"]["default"] == router | drained
