"""A port's watchdog follows its lossless classes, whenever the change is cut short."""

from random import Random

import pytest

from railwright.executor.ledger import decode_ledger, encode_ledger
from railwright.planner.dry_run import DryRun
from railwright.planner.model import Observed
from railwright.planner.static.compiled import Goal
from railwright.planner.static.reversal import Undo
from railwright.planner.switches.to_save import to_save
from tests.fabrics import rendered, spec_of, stock
from tests.planner.rig import Rig
from tests.planner.simulation import set_ops
from tests.planner.test_static_configuration import fabric, with_storage

LEAF = "leaf-0-0"
PORTS = ("Ethernet0", "Ethernet4")


def one_class():
    return fabric(2)


def two_classes():
    return with_storage(fabric(2))


def watched(rig):
    queues = rig.twins["leaf-0-0"].meters.watchdog.queues
    return [sorted(index for name, index in queues if name == port) for port in PORTS]


def lossless(rig):
    maps = rig.configs["leaf-0-0"]["PORT_QOS_MAP"]
    return [[*map(int, maps[port]["pfc_enable"].split(","))] for port in PORTS]


def changing(before, after, **options):
    rig = Rig(before, **options)
    rig.update_topology(after)
    return rig


@pytest.mark.parametrize(
    ("before", "after", "queues"), [(one_class, two_classes, [3, 4]), (two_classes, one_class, [3])]
)
def test_a_class_that_comes_or_goes_live_is_watched_or_not(before, after, queues):
    rig = changing(before(), after(), allow_disruption=True)
    unwatched = []
    rig.twins["leaf-0-0"].on_move = lambda _: unwatched.append(watched(rig).count([]))
    rig.converge()
    assert watched(rig) == [queues, queues]
    assert max(unwatched) == 1
    assert rig.configs == rendered(after())


def test_one_approval_covers_putting_the_watchdogs_back():
    rig = changing(one_class(), two_classes(), operator=True)
    rig.converge()
    rig.batches.approve(rig.batches.proposal(""))
    rig.converge()
    assert watched(rig) == [[3, 4], [3, 4]]


def test_adoption_and_unmanage_each_leave_the_right_queues_watched():
    found = stock(one_class())
    for table, more in (("PORT_QOS_MAP", {"pfcwd_sw_enable": "3,4"}), ("PFC_WD", {})):
        found["leaf-0-0"][table] |= {p: found["leaf-0-0"][table][p] | more for p in PORTS}
    documents = one_class()
    spec_of(documents, "f")["underlay"] = "External"
    rig = Rig(documents, found, allow_disruption=True)
    rig.converge()
    assert watched(rig) == [[3], [3]]
    rig.unmanage(allow_disruption=True)
    assert watched(rig) == [[3, 4], [3, 4]]
    assert rig.configs["leaf-0-0"]["PFC_WD"] == found["leaf-0-0"]["PFC_WD"]


def test_a_port_that_leaves_its_switch_gets_its_own_watchdog_back():
    found = rendered(fabric(1))
    theirs = {"action": "alert", "detection_time": "900", "restoration_time": "900"}
    found["leaf-0-0"]["PFC_WD"]["Ethernet4"] = theirs
    found["leaf-0-0"]["PORT_QOS_MAP"]["Ethernet4"] = {"pfc_enable": "5", "pfcwd_sw_enable": "5"}
    rig = Rig(one_class(), found, allow_disruption=True)
    rig.converge()
    rig.update_topology(fabric(1))
    rig.converge()
    assert watched(rig) == [[3], [5]]
    assert rig.configs["leaf-0-0"]["PFC_WD"]["Ethernet4"] == theirs


def test_a_plan_shows_the_sets_that_are_then_sent():
    rig = changing(one_class(), two_classes(), allow_disruption=True)
    found = {LEAF: Observed.at_rest(rig.configs["leaf-0-0"])}
    stages = DryRun(rig.topology, {}, found, Goal()).stages
    rig.converge()
    assert [(c.patch, c.interrupts) for stage in stages for c in stage.changes] == [
        (c.patch, c.interrupts) for c in rig.sent
    ]


def test_an_undo_takes_the_class_from_the_watchdog():
    rig = changing(one_class(), two_classes(), allow_disruption=True)
    rig.converge()
    steps = {}
    for key, (before, after) in (step for change in rig.sent for step in change.steps.items()):
        steps[key] = steps.get(key, [before])[0], after
    rig.restart(goal=Goal(undo=Undo("r", {"leaf-0-0": steps})), allow_disruption=True)
    rig.converge()
    assert watched(rig) == [[3], [3]]


@pytest.mark.parametrize("sets", [1, 2, 3, 4])
@pytest.mark.parametrize("moves", [0, 1, 3, None])
def test_after_a_crash_each_port_is_watched_even_without_new_approval(sets, moves):
    rig = changing(one_class(), two_classes(), allow_disruption=True, twin={"shuffle": Random(1)})
    rig.read_all()
    rig.batches.open(rig.batches.choose())
    for _ in range(sets):
        rig.round()
    change, twin = rig.planner.begin(LEAF), rig.twins["leaf-0-0"]
    rig.kept[LEAF] = decode_ledger(encode_ledger(*to_save(rig.planner, LEAF)), "ledger")
    twin.submit(set_ops(change), fail_after=moves)
    while twin.step():
        pass

    rig.restart()
    rig.read_all(in_flight=True)
    rig.converge()
    assert watched(rig) == lossless(rig)

    rig.restart(allow_disruption=True)
    rig.converge()
    assert watched(rig) == [[3, 4], [3, 4]]
    assert rig.planner.switch_status(LEAF).reason == "Converged"
    assert not rig.kept[LEAF][1].to_put_back


def test_where_the_gcu_refuses_watchdog_edits_no_class_is_added_unwatched():
    before, after = one_class(), two_classes()
    for documents in (before, after):
        spec_of(documents, "leaf-0-0")["hwsku"] = "Dell-Z9864f-O64"
        for number, port in enumerate(spec_of(documents, "leaf-0-0")["ports"]):
            port["name"] = f"Ethernet{8 * number}"
    rig = changing(before, after, allow_disruption=True)
    assert rig.converge() == []
    assert "needs reload: PFC_WD|Ethernet0" in rig.planner.switch_status(LEAF).message
