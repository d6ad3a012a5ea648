"""How long Sets take: against the GCU's measured times, the twin's, and SONiC's limit."""

import json
from collections import Counter

import pytest

from railwright.configdb import cost
from railwright.configdb.config import Key, edited, entries, loads, lookup, missing
from railwright.configdb.limits import PORT_BOUND, Gcu
from railwright.planner.dry_run import DryRun
from railwright.planner.duration import duration_of
from railwright.planner.model import Change, Observed
from railwright.planner.static.compiled import Goal
from railwright.planner.static.portions import SECONDS_PER_SET, portion
from tests.chassis.systems import chassis
from tests.fabrics import clos, intent, load, rendered, spec_of, stock, two_tiers
from tests.planner.rig import Rig
from tests.planner.simulation import set_ops
from tests.planner.test_static_configuration import with_storage
from tests.shared import SHARED, needs_shared
from tests.yang_audit import new_faults

RELEASES = ["202505", "202605"]
LEAF = "leaf-0-0"


def dry_run_of(documents, configs):
    inputs = load(documents)
    found = {name: Observed.at_rest(config) for name, config in configs.items()}
    return DryRun(inputs.topologies["f"], inputs.claims["f"], found, Goal())


def changes_of(dry_run):
    return [change for stage in dry_run.stages for change in stage.changes]


def on_twins(documents, configs, changes):
    """The twin's own time for each."""
    twins = Rig(documents, configs).twins
    for change in changes:
        twin = twins[change.switch]
        pending = twin.submit(set_ops(change))
        while twin.step():
            pass
        assert pending.error is None
        yield pending.seconds


def leaf(version, nodes=4, spines=2, **settings):
    return clos(nodes, rails=1, per_leaf=128, spines=spines, version=version, **settings)


def adoption(version):
    configs = stock(leaf(version))
    return leaf(version, underlay="External"), configs


def new_priority(version):
    documents = leaf(version)
    spec_of(documents, "f")["classes"][1]["pfcPriority"] = 5
    return documents, rendered(leaf(version))


def new_job(version):
    job = intent("red/a", [0, 2], profile="bulk")
    return [*leaf(version), job], rendered(leaf(version))


def new_asn(version, spines=2):
    documents = leaf(version, spines=spines)
    for number in range(spines):
        spec_of(documents, f"spine-{number}")["asn"] = 65100
    return documents, rendered(leaf(version, spines=spines))


def many_allows(version):
    prefixes = ["10.128.0.0/9", *(f"172.16.{2 * n}.0/24" for n in range(31))]
    allow = [{"protocol": "TCP", "port": 9000 + n} for n in range(8)]
    isolation = {"protectedPrefixes": prefixes, "allow": allow}
    return leaf(version, isolation=isolation), rendered(leaf(version))


@pytest.mark.parametrize("version", RELEASES)
@pytest.mark.parametrize("scene", [adoption, new_priority, new_job, new_asn])
def test_each_switchs_estimate_is_near_the_twins_time(scene, version):
    documents, configs = scene(version)
    dry_run = dry_run_of(documents, configs)
    changes, modelled = changes_of(dry_run), Counter()
    for change, seconds in zip(changes, on_twins(documents, configs, changes), strict=True):
        modelled[change.switch] += seconds
    assert modelled
    assert duration_of(dry_run).switches == pytest.approx(modelled, rel=0.3)


@needs_shared
@pytest.mark.parametrize(
    ("version", "adding", "removing"),
    [("202505", 21 + 5.6, 21 + 8.5), ("202605", 6 + 3.6, 6 + 6.6)],
)
def test_one_ports_estimate_is_near_the_updaters_measured_time(version, adding, removing):
    bound = loads((SHARED / "data/gcu-tenancy/filtered.json").read_bytes())
    binding = {key: entry for key, entry in entries(bound, *PORT_BOUND) if key.port == "Ethernet0"}
    gcu, unbinding = Gcu(version, knows_asic=True), dict.fromkeys(binding)
    estimates = (
        cost.seconds(gcu, edited(bound, unbinding), binding),
        cost.seconds(gcu, bound, unbinding),
    )
    assert estimates == pytest.approx((adding, removing), rel=0.25)


def test_the_whole_takes_each_batchs_slowest_switch_and_its_soak():
    def duration(**policy):
        return duration_of(dry_run_of(two_tiers(**policy), rendered(two_tiers())))

    calm = duration(weight=60, soakSeconds=30)
    assert (calm.soaks, len(calm.switches)) == (0, 6)
    assert calm.total == pytest.approx(2 * calm.switches[LEAF], rel=0.1), "a canary, then the rest"
    one_by_one = duration(cnp=5, soakSeconds=30)
    assert one_by_one.soaks == 6 * 30
    assert one_by_one.total == pytest.approx(sum(one_by_one.switches.values()) + 6 * 30)
    assert duration(cnp=5, soakSeconds=30, maxUnavailable=4).total < 0.7 * one_by_one.total


@pytest.mark.parametrize(
    ("scene", "version"),
    [(many_allows, "202505"), (lambda version: new_asn(version, spines=20), "202505")],
)
def test_no_set_of_a_large_change_nears_the_limit(scene, version):
    documents, configs = scene(version)
    dry_run = dry_run_of(documents, configs)
    changes = [change for change in changes_of(dry_run) if change.switch == LEAF]
    seconds = [*on_twins(documents, {LEAF: configs[LEAF]}, changes)]
    assert max(seconds) < cost.LIMIT_SECONDS / 2
    assert dry_run.outcome.switch_status(LEAF).reason == "Converged"


def test_each_set_of_bindings_has_one_port_in_a_chassis_too():
    documents = with_storage(chassis(2, hosts=2))
    for change in changes_of(dry_run_of(documents, rendered(chassis(2, hosts=2)))):
        assert len({key.port for key in change.edits if key.table in PORT_BOUND}) <= 1


def parts(version, config, edits):
    gcu = Gcu(version, knows_asic=True)
    while rest := missing(config, edits):
        yield Change(LEAF, "undo", config, part := portion(gcu, config, rest), None)
        assert cost.seconds(gcu, config, part) <= SECONDS_PER_SET
        config = edited(config, part)


@needs_shared
def test_each_part_of_a_mixed_change_is_valid_alone_either_way():
    few, many = (rendered(leaf("202505", spines=n))[LEAF] for n in (0, 40))
    for number in range(40):
        many["VLAN"] = many.get("VLAN", {}) | {f"Vlan{number + 2}": {"vlanid": str(number + 2)}}
    many["VLAN_INTERFACE"] = {
        name: {} for n in range(2, 42) for name in (f"Vlan{n}", f"Vlan{n}|192.0.{n}.1/24")
    }
    for before, after in ((few, many), (many, few)):
        keys = {key for config in (before, after) for key, _ in entries(config)}
        edits = {key: lookup(after, key) for key in keys if key.table not in PORT_BOUND}
        edits = {key: entry for key, entry in edits.items() if key.table != "BUFFER_PROFILE"}
        sets = [*parts("202505", before, edits)]
        assert len(sets) > 2
        assert [f for c in sets for f in new_faults(c.before, c.edits, "202505")] == []


@pytest.mark.parametrize("table", ["CABLE_LENGTH", "ACL_TABLE"])
def test_one_long_entry_changes_a_part_at_a_time(table):
    ports = [f"Ethernet{n}" for n in range(512)]
    old, new = {
        "CABLE_LENGTH": (dict.fromkeys(ports, "5m"), dict.fromkeys(ports, "0m")),
        "ACL_TABLE": ({"ports": ports[:2]}, {"ports": ports[1:]}),
    }[table]
    sets = [*parts("202505", {table: {"X": old}}, {Key(table, "X"): new})]
    assert len(sets) > 2
    assert sets[-1].edits == {Key(table, "X"): new}
    assert all("Ethernet1" in json.dumps([*change.edits.values()]) for change in sets)
