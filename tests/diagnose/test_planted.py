"""A fault is planted in the twins' traffic as a cause, and `explain` sees only their counters.

Leaves `leaf-0-0` to `leaf-2-0` have hosts on Ethernet0 to 12, and uplinks on Ethernet16 to 28.
"""

import os

import pytest

from railwright.cli.explain.output import _show_verdict
from railwright.lab.twin.load import scenario
from tests.diagnose.bench import Bench
from tests.diagnose.cases import named
from tests.fabrics import clos, intent, spec_of

SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "3")))
HOST, NEIGHBOUR, UPLINK = (("leaf-1-0", f"Ethernet{n}") for n in (4, 8, 20))
RED, BLUE = [0, 1, 4, 5, 8, 9], [2, 3, 6, 7, 10, 11]


def bench(spines=4, queue_pairs=16, **options):
    documents = clos(12, rails=1, per_leaf=4, spines=spines, **options)
    for profile in ("bulk", "brisk"):
        spec_of(documents, profile)["nic"] = {"queuePairs": queue_pairs}
    return Bench([*documents, intent("red/job", RED), intent("blue/other", BLUE)])


def at(port):
    return " ".join(port)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("queue_pairs", [1, 16])
@pytest.mark.parametrize("pattern", ["Ring", "AllToAll"])
def test_a_healthy_fabric_has_no_cause(pattern, queue_pairs, seed):
    fabric = bench(queue_pairs=queue_pairs)
    diagnosis = fabric.explain(jobs=fabric.jobs(pattern), seed=seed)
    assert (named(diagnosis), diagnosis.gaps, diagnosis.verdict) == ([], [], "Healthy")


@pytest.mark.parametrize(("gbps", "advice"), [(400, "links are full"), (40, "look to the hosts")])
def test_a_healthy_job_is_told_where_else_to_look(capsys, gbps, advice):
    fabric = bench(queue_pairs=1)
    _show_verdict(fabric.explain(jobs=fabric.jobs("AllToAll", gbps)))
    verdict, closing = capsys.readouterr().out.splitlines()
    assert verdict.startswith("Healthy")
    assert advice in closing


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (scenario.PauseStorm(HOST), "PauseStorm"),
        (scenario.WrongDscp(HOST), "HostMismarks"),
        (scenario.SlowNic(HOST, 100), "Straggler"),
        (scenario.SkewedHash(UPLINK), "UnevenUplinks"),
        (scenario.LinkDown(UPLINK), "UplinkDown"),
        (scenario.SessionDown(UPLINK), "UplinkUnrouted"),
        (scenario.LinkDown(HOST), "HostLinkDown"),
        (scenario.LinkErrors(UPLINK), "LinkErrors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("pattern", ["Ring", "AllToAll"])
def test_a_fault_is_named_with_its_port_and_nothing_else_is(pattern, fault, cause, seed):
    fabric = bench()
    assert named(fabric.explain(fault, jobs=fabric.jobs(pattern), seed=seed)) == [
        (cause, at(fault.port))
    ]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fault", [scenario.IgnoresPauses(HOST), scenario.LongCable(HOST, 5000)])
def test_drops_in_a_lossless_class_are_named_where_the_headroom_ran_out(fault, seed):
    fabric = bench()
    incast = scenario.incast([HOST, ("leaf-0-0", "Ethernet0")], ("leaf-1-0", "Ethernet0"))
    jobs = [scenario.Job("red/job", incast, queue_pairs=16)]
    assert ("HeadroomDrops", at(HOST)) == named(fabric.explain(fault, jobs=jobs, seed=seed))[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_neighbours_storm_is_traced_to_its_nic_and_spares_the_job_if_contained(seed):
    fabric = bench()
    storm, jobs = scenario.PauseStorm(NEIGHBOUR), fabric.jobs("AllToAll")
    assert named(fabric.explain(storm, jobs=jobs, seed=seed)) == []

    fabric = bench()
    for twin in fabric.twins.values():
        twin.saved = {table: rows for table, rows in twin.saved.items() if table != "PFC_WD"}
        twin.restart()
    (found,) = fabric.explain(storm, jobs=jobs, seed=seed).findings
    assert (found.cause, found.port, found.culprit) == ("PauseStorm", NEIGHBOUR, "blue/other")
    assert "PausesSpread" in {each.cause for each in found.consequences}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_neighbour_that_fills_the_uplinks_is_named(seed):
    fabric = bench(spines=1)
    red, blue = fabric.jobs("AllToAll")
    alone = fabric.explain(jobs=[red], seed=seed)
    assert (named(alone), alone.notes[0][:24]) == ([], "Every uplink of leaf-0-0")
    (found,) = fabric.explain(jobs=[red, blue], seed=seed).findings
    assert (found.cause, found.culprit) == ("NoisyNeighbour", "blue/other")
    assert ("leaf-1-0", "Ethernet16") in found.ports


def test_a_switch_that_maps_the_class_otherwise_is_blamed_and_not_its_hosts():
    fabric = bench()
    leaf = fabric.twins["leaf-1-0"]
    ((name, classes),) = leaf.config["DSCP_TO_TC_MAP"].items()
    leaf.load("DSCP_TO_TC_MAP", name, classes | {"26": "0"})
    assert named(fabric.explain()) == [("SwitchMisclassifies", "leaf-1-0 Ethernet0")]


def test_two_faults_are_both_named():
    fabric = bench()
    diagnosis = fabric.explain(
        scenario.SlowNic(HOST, 100), scenario.LinkDown(("leaf-0-0", "Ethernet16"))
    )
    assert named(diagnosis) == [("UplinkDown", "leaf-0-0 Ethernet16"), ("Straggler", at(HOST))]


def test_a_switch_that_does_not_answer_leaves_it_inconclusive():
    fabric = bench()
    fabric.silent.add("spine-2")
    diagnosis = fabric.explain()
    assert (diagnosis.verdict, diagnosis.gaps) == (
        "Inconclusive",
        ["spine-2 was not read: it did not answer in time."],
    )
