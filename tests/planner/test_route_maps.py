"""From the last release's route maps to AS-path filters: by Sets, or on 202505 by a repair."""

from random import Random

import pytest

from railwright.configdb.config import Key, edited, items_of
from railwright.configdb.facts import Facts
from railwright.executor.history import History, HistoryRecord, undo_of
from railwright.executor.ledger import Ledgers
from railwright.planner.model import Ready, SavedState
from railwright.planner.static.compiled import Goal
from railwright.planner.static.feature_changes import POLICIES_PER_SET
from railwright.planner.static.reversal import Undo
from tests import released
from tests.executor.lab import MemoryStateStore
from tests.fabrics import claim, clos, load, rendered, spec_of
from tests.planner.rig import Rig
from tests.planner.simulation import release_if_ready

LEAF, SPINE, OURS = "leaf-0-0", "spine-0", "RW_PERMIT_ALL"
FILTERED = {"admin_status": "up", "filter_list_in": OURS, "filter_list_out": OURS}
ROUTING = ("AS_PATH_SET", "BGP_NEIGHBOR_AF", "ROUTE_MAP", "ROUTE_MAP_SET")


def assert_routes_pass(twin):
    """FRR's rule: each direction needs a policy, and one that is named must be defined."""
    config = twin.config
    maps = {key.partition("|")[0] for key in config.get("ROUTE_MAP", ())}
    for key, family in config["BGP_NEIGHBOR_AF"].items():
        assert family["admin_status"] == "up", key
        for way in ("in", "out"):
            named, listed = (
                items_of(family.get(f"{f}_{way}")) for f in ("route_map", "filter_list")
            )
            assert named or listed, key
            assert {*named} <= maps, key
            assert {*listed} <= config.get("AS_PATH_SET", {}).keys(), key


def running(case="ipv4", documents=None, configs=None, **planner):
    documents = documents or released.documents(case)
    rig = Rig(documents, configs or released.configs(case), twin={"shuffle": Random(1)}, **planner)
    rig.planner.set_claims(claims := load(documents).claims["f"])
    for key, held in claims.items():
        rig.planner.mark_released(key, held)
    for twin in rig.twins.values():
        twin.on_move = assert_routes_pass
    return rig


async def with_ledgers(rig, case):
    state_store = MemoryStateStore()
    state_store.documents = released.stored(case)
    for name in rig.twins:
        rig.kept[name] = await Ledgers(state_store).load(name)
    return rig


def routing(config):
    return {table: config.get(table) for table in ROUTING}


def status(rig, switch=LEAF):
    return rig.planner.switch_status(switch)


def sets_of(rig, stage, switch=LEAF):
    return [c for c in rig.sent if (c.switch, c.stage) == (switch, stage)]


def undoing(rig, *stages):
    steps = {name: {} for name in rig.twins}
    for change in (c for c in rig.sent if c.stage in stages):
        for key, (before, after) in change.steps.items():
            own = steps[change.switch]
            own[key] = own.get(key, (before,))[0], after
    return Goal(Undo("r", steps))


@pytest.mark.parametrize("drift", ["Repair", "Report"])
async def test_202605_moves_over_under_running_jobs_with_no_approval(drift):
    documents = released.documents("ipv4")
    spec_of(documents, "f")["drift"] = drift
    rig = await with_ledgers(running(documents=documents, operator=True), "ipv4")
    rig.converge()
    sets = sets_of(rig, "policy")
    assert [sorted({key.table for key in change.edits}) for change in sets] == [
        ["AS_PATH_SET"],
        ["BGP_NEIGHBOR_AF"],
        ["BGP_NEIGHBOR_AF"],
        ["ROUTE_MAP", "ROUTE_MAP_SET"],
    ]
    assert not any(change.disruptive or change.direct for change in sets)
    assert (len(rig.opened[0]), rig.flaps) == (1, [])
    for name, config in rendered(documents).items():
        assert routing(rig.configs[name]) == routing(config)


def test_a_switch_with_many_sessions_moves_a_few_at_a_time():
    documents = clos(60, rails=1, per_leaf=2, spines=1)
    configs = rendered(documents)
    spine, old = configs[SPINE], released.configs("ipv4")[SPINE]
    mapped = next(iter(old["BGP_NEIGHBOR_AF"].values()))
    spine |= {table: old[table] for table in ("ROUTE_MAP", "ROUTE_MAP_SET")}
    spine["BGP_NEIGHBOR_AF"] = dict.fromkeys(spine["BGP_NEIGHBOR_AF"], mapped)
    rig = running(documents=documents, configs=configs)
    rig.converge()
    assert max(len(change.edits) for change in sets_of(rig, "policy", SPINE)) == POLICIES_PER_SET
    assert [*rig.configs[SPINE]["BGP_NEIGHBOR_AF"].values()] == [FILTERED] * 30


def test_the_map_stays_while_a_session_of_the_sites_names_it():
    configs = released.configs("ipv4")
    theirs = {"admin_status": "up", "route_map_in": [OURS], "route_map_out": [OURS]}
    configs[SPINE]["BGP_NEIGHBOR"]["default|192.0.2.9"] = {"asn": "64999"}
    configs[SPINE]["BGP_NEIGHBOR_AF"]["default|192.0.2.9|ipv4_unicast"] = theirs
    rig = running(configs=configs)
    rig.converge()
    assert [*rig.configs[SPINE]["BGP_NEIGHBOR_AF"].values()] == [FILTERED, FILTERED, theirs]


def test_a_map_that_the_site_has_added_to_goes_only_with_approval():
    configs = released.configs("ipv4")
    configs[SPINE]["ROUTE_MAP"][f"{OURS}|5"] = {"route_operation": "deny", "match_med": "7"}
    rig = running(configs=configs)
    rig.converge()
    assert (status(rig, SPINE).reason, sets_of(rig, "policy", SPINE)) == ("NeedsConsent", [])


def test_a_set_that_stopped_at_an_emptied_list_is_finished_before_the_map_goes():
    configs = released.configs("ipv4")
    families = configs[SPINE]["BGP_NEIGHBOR_AF"]
    families |= dict.fromkeys(families, FILTERED | {"route_map_out": [""]})
    configs[SPINE]["AS_PATH_SET"] = rendered(released.documents("ipv4"))[SPINE]["AS_PATH_SET"]
    rig = running(configs=configs)
    rig.read_all()
    first = rig.planner.context(SPINE).compiled.features[0].first_set()
    assert [*first.values()] == [FILTERED, FILTERED]


def test_the_move_can_be_undone_with_no_route_lost():
    rig = running()
    rig.converge()
    rig.restart(goal=undoing(rig, "policy"))
    rig.converge()
    for name, config in released.configs("ipv4").items():
        assert routing(rig.configs[name]) == routing(config)


def test_an_undo_that_brings_back_a_session_gives_it_the_filter():
    rig = running()
    rig.converge()
    key, old = Key("BGP_NEIGHBOR_AF", "default|192.0.2.9|ipv4_unicast"), released.configs("ipv4")
    peer, family = Key("BGP_NEIGHBOR", "default|192.0.2.9"), old[SPINE]["BGP_NEIGHBOR_AF"]
    steps = {peer: ({"asn": "64999"}, None), key: (next(iter(family.values())), None)}
    rig.restart(goal=Goal(Undo("r", {SPINE: steps})))
    rig.converge()
    assert rig.configs[SPINE]["BGP_NEIGHBOR_AF"][key.name] == FILTERED


@pytest.mark.parametrize("case", ["ipv4", "ipv4-202505"])
@pytest.mark.parametrize("has_moved", [False, True])
async def test_a_switch_that_was_found_routing_is_unmanaged_routing(case, has_moved):
    rig = await with_ledgers(running(case, allow_disruption=True), case)
    if has_moved:
        rig.converge()
    rig.unmanage(allow_disruption=True)
    assert {status(rig, name).reason for name in rig.twins} == {"ProfilesKept"}
    for name, twin in rig.twins.items():
        assert twin.config["BGP_NEIGHBOR"] == released.configs(case)[name]["BGP_NEIGHBOR"]
        assert_routes_pass(twin)
        assert "ACL_TABLE" not in twin.config


def test_a_sites_own_policy_comes_back_when_the_switch_is_unmanaged():
    configs, theirs = released.configs("ipv4"), {"admin_status": "up"}
    theirs |= {"route_map_in": ["SITE"], "route_map_out": ["SITE"]}
    configs[SPINE]["ROUTE_MAP_SET"]["SITE"] = {}
    configs[SPINE]["ROUTE_MAP"]["SITE|10"] = {"route_operation": "permit"}
    originals = {Key("BGP_NEIGHBOR_AF", key): theirs for key in configs[SPINE]["BGP_NEIGHBOR_AF"]}
    fields = dict.fromkeys(originals, frozenset(["route_map_in", "route_map_out"]))
    rig = running(configs=configs)
    rig.kept[SPINE] = originals, SavedState(fields=fields)
    rig.converge()
    rig.unmanage(SPINE)
    assert [*rig.configs[SPINE]["BGP_NEIGHBOR_AF"].values()] == [theirs, theirs]
    assert "AS_PATH_SET" not in rig.configs[SPINE]


@pytest.mark.parametrize("case", ["ipv4", "ipv4-202505"])
def test_a_spine_drains_and_moves_over_before_it_is_undrained(case):
    documents = released.documents(case)
    spec_of(documents, SPINE)["ports"].pop()  # Its storage has no other way in.
    spec_of(documents, SPINE)["state"] = "Maintenance"
    rig = running(case, documents, allow_disruption=True)
    rig.converge()
    assert (status(rig, SPINE).reason, sets_of(rig, "policy", SPINE)) == ("Maintenance", [])
    spec_of(documents, SPINE)["state"] = "Active"
    rig.update_topology(documents)
    stages = [stage for switch, stage in rig.converge() if switch == SPINE]
    assert stages.index("policy") < stages.index("undrain")
    assert "ROUTE_MAP" not in rig.configs[SPINE]
    assert "graceful_shutdown" not in rig.configs[SPINE]["BGP_GLOBALS"]["default"]


def test_202505_is_sent_nothing_and_says_why_until_its_repair_has_approval():
    rig = running("ipv4-202505", operator=True)
    rig.planner.set_claims({"green/new": claim(rig.topology, "green", [2, 5])})
    rig.read_all(in_flight=True)
    assert rig.converge() == []
    assert {status(rig, name).reason for name in rig.twins} == {"NeedsRepair"}
    assert "rollout.approve" in status(rig).message
    assert rig.reason("green/new") == "NeedsRepair"
    rig.batches.approve(rig.batches.proposal(""))
    rig.converge()
    assert [change.direct for change in sets_of(rig, "repair")] == [True] * 3
    assert len(rig.opened[0]) == 1
    assert all(
        isinstance(release_if_ready(rig.planner, key), Ready)
        for key in rig.planner.allocator.claims
    )
    for name, config in rendered(released.documents("ipv4-202505")).items():
        assert routing(rig.configs[name]) == routing(config)


def test_the_release_that_a_switch_reports_decides_and_not_the_declared_one():
    rig = running("ipv4")
    rig.facts[LEAF] = Facts(version="20250510.12")
    rig.converge()
    assert (status(rig).reason, rig.twins[LEAF].sets) == ("NeedsRepair", 0)


def test_undoing_a_repair_never_makes_the_switch_unpatchable_again():
    rig = running("ipv4-202505", allow_disruption=True)
    rig.converge()
    rig.restart(goal=undoing(rig, "repair", "policy", "logins"), allow_disruption=True)
    assert (LEAF, "undo") in rig.converge()
    assert [*rig.configs[LEAF]["BGP_NEIGHBOR_AF"].values()] == [FILTERED] * 2


async def test_an_undo_does_not_bring_back_a_malformed_rule():
    documents, state_store = released.documents("ipv4"), MemoryStateStore()
    rig = running(configs=rendered(documents), allow_disruption=True)
    twin = rig.twins[LEAF]
    name, rule = next((n, r) for n, r in twin.config["ACL_RULE"].items() if "_red_" in n)
    twin.load("ACL_RULE", name, rule | {"DST_IP": "x"})
    rig.converge()
    (repair,), history = sets_of(rig, "repair"), History(state_store, LEAF)
    history.note(HistoryRecord.of(repair, "admin", "r"))
    await history.flush()
    undo = await undo_of("r", state_store, [LEAF])
    assert (undo.steps, undo.problem[:24]) == ({}, "r only repaired switches")


@pytest.mark.parametrize(
    ("version", "table", "fields", "hint"),
    [
        ("202505", "BGP_NEIGHBOR_AF", {"route_map_in": ["SITE"]}, "give it filter_list_in"),
        ("202505", "DEVICE_METADATA", {"switch_type": "switch"}, "switch_type npu"),
        ("202605", "DEVICE_METADATA", {"switch_type": "switch"}, "switch_type npu"),
    ],
)
def test_a_sites_own_fault_is_named_with_its_hint_and_left_alone(version, table, fields, hint):
    documents = clos(4, rails=1, per_leaf=2, version=version)
    configs = rendered(documents)
    name, sound = next(iter(configs[LEAF][table].items()))
    configs[LEAF] = edited(configs[LEAF], {Key(table, name): sound | fields})
    rig = Rig(documents, configs, allow_disruption=True)
    rig.claim("red/a", "red", [0, 2])
    rig.converge()
    assert (status(rig).reason, rig.twins[LEAF].sets) == ("InvalidEntries", 0)
    assert hint in status(rig).message
    assert rig.reason("red/a") == "InvalidEntries"
    rig.twins[LEAF].load(table, name, sound)
    rig.converge()
    assert rig.reason("red/a") == "Isolated"


@pytest.mark.parametrize("case", ["ipv4", "ipv4-202505"])
def test_rendering_on_top_of_the_released_form_leaves_no_map(case):
    documents = released.documents(case)
    fresh = rendered(documents)
    for name, config in rendered(documents, released.configs(case)).items():
        assert routing(config) == routing(fresh[name])
