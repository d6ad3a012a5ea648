"""The history of each switch, and taking a rollout back from it."""

import json

import pytest

from railwright.common.errors import UserError
from railwright.executor.history import UNFINISHED, History, HistoryRecord
from railwright.executor.planning import notes
from tests.executor.lab import MemoryStateStore, lab_of
from tests.fabrics import intent, spec_of, two_tiers
from tests.witness import without_markers


def fabric(*, weight=80, cnp=6, **settings):
    documents = two_tiers(weight=weight, cnp=cnp, nodes=2, spines=1)
    spec_of(documents, "f").update(settings)
    return documents


def with_neighbours(name):
    """A configuration template, since the GCU lets a Set add to this table and remove from it."""
    entry = {"DEVICE_NEIGHBOR_METADATA": {name: {"type": "Server"}}}
    return fabric(overlays=[{"name": "site", "template": json.dumps(entry)}])


async def test_the_history_says_what_changed_and_why():
    async with lab_of(fabric()) as lab:
        await lab.apply([*fabric(weight=60, tuning="Disabled"), intent("red/a", [0])])
        records = await History(lab.state_store, "leaf-0-0").records("history", "jobs")
        assert [(r.stage, r.reason, r.why, r.rollout, r.error) for r in records] == [
            ("permits", "Jobs", "for red/a", "", ""),
            (
                "qos",
                "Resources",
                "the resources ask for it",
                lab.planner.rollout_state.rollout_id,
                "",
            ),
        ]
        assert records[1].edits["SCHEDULER|RW_Q3"] == (
            {"type": "DWRR", "weight": "80"},
            {"type": "DWRR", "weight": "60"},
        )


async def test_a_set_whose_writer_died_is_on_record_and_can_be_undone():
    async with lab_of(fabric()) as lab:
        before, hold = lab.configs, lab.faults["leaf-0-0"].hold_next(after_moves=0)
        async with lab.applying(fabric(weight=60)):
            await hold.reached.wait()
        hold.release()
        await lab.server.settle()
        assert lab.configs != before
        (record,) = await History(lab.state_store, "leaf-0-0").records("history")
        assert record.error == UNFINISHED
        await lab.apply(fabric(weight=60), goal=await lab.undoing(record.rollout))
        assert without_markers(lab.configs["leaf-0-0"]) == without_markers(before["leaf-0-0"])


async def test_an_undo_that_takes_ports_down_needs_approval_of_its_own():
    async with lab_of(fabric()) as lab:
        before = lab.configs
        await lab.apply(fabric(cnp=5), allow_disruption=True)
        goal = await lab.undoing(lab.planner.rollout_state.rollout_id)
        await lab.apply(fabric(cnp=5), goal=goal)
        assert (lab.sent, set(lab.reasons.values())) == ([], {"NeedsConsent"})
        await lab.apply(fabric(cnp=5), goal=goal, allow_disruption=True)
        assert (lab.configs, len(lab.batches)) == (before, 3)


async def test_undo_keeps_a_field_that_someone_has_since_added():
    async with lab_of(fabric()) as lab:
        await lab.apply(fabric(weight=60))
        twin = lab.twins["leaf-0-0"]
        twin.load("SCHEDULER", "RW_Q3", {"type": "DWRR", "weight": "60", "priority": "2"})
        await lab.apply(
            fabric(weight=60), goal=await lab.undoing(lab.planner.rollout_state.rollout_id)
        )
        assert twin.config["SCHEDULER"]["RW_Q3"] == {
            "type": "DWRR",
            "weight": "80",
            "priority": "2",
        }


async def test_an_entry_that_has_been_changed_again_is_not_undone():
    async with lab_of(fabric()) as lab:
        await lab.apply(with_neighbours("n0"))
        lab.twins["leaf-0-0"].load("DEVICE_NEIGHBOR_METADATA", "n0", {"type": "BmcMgmtToRRouter"})
        await lab.apply(fabric(), goal=await lab.undoing(lab.planner.rollout_state.rollout_id))
        verdict = lab.planner.switch_status("leaf-0-0")
        assert "DEVICE_NEIGHBOR_METADATA|n0 changed again" in verdict.message
        assert lab.twins["leaf-0-0"].config["DEVICE_NEIGHBOR_METADATA"]


async def test_an_undo_that_would_leave_a_dangling_reference_is_refused_before_any_write():
    async with lab_of(fabric()) as lab:
        await lab.apply(fabric(cnp=5), allow_disruption=True)
        twin = lab.twins["leaf-0-0"]
        twin.load("QUEUE", "Ethernet8|5", {"scheduler": "RW_Q5"})
        sets, goal = twin.sets, await lab.undoing(lab.planner.rollout_state.rollout_id)
        await lab.apply(fabric(cnp=5), goal=goal, allow_disruption=True)
        verdict = lab.planner.switch_status("leaf-0-0")
        assert "reverting would leave QUEUE|Ethernet8|5" in verdict.message
        assert twin.sets == sets


async def test_an_older_rollout_is_undone_only_after_the_newer():
    async with lab_of(fabric()) as lab:
        before, goals = lab.configs, []
        for weight in (70, 60):
            await lab.apply(fabric(weight=weight))
            goals.append(await lab.undoing(lab.planner.rollout_state.rollout_id))
        await lab.apply(fabric(), goal=goals[0])
        assert (lab.sent, set(lab.reasons.values())) == ([], {"BaseHeld"})
        for goal in reversed(goals):
            await lab.apply(fabric(), goal=goal)
        assert lab.configs == before


async def test_undo_does_not_bring_back_what_an_engineer_deleted():
    documents = fabric()
    async with lab_of(documents) as lab:
        spec_of(documents, "spine-0")["asn"] = 64500
        await lab.apply(documents, allow_disruption=True)
        twin, goal = lab.twins["leaf-0-0"], await lab.undoing(lab.planner.rollout_state.rollout_id)
        twin.load("BGP_NEIGHBOR_AF", "default|10.64.0.1|ipv4_unicast", None)
        twin.load("BGP_NEIGHBOR", "default|10.64.0.1", None)
        await lab.apply(documents, goal=goal, allow_disruption=True)
        assert (lab.reasons["leaf-0-0"], twin.config.get("BGP_NEIGHBOR")) == ("BaseHeld", None)


async def test_a_job_can_tune_a_shared_profile_that_an_undo_brought_back():
    longer = fabric()
    for port in spec_of(longer, "leaf-0-0")["ports"]:
        port["cableMeters"] = 300
    async with lab_of(fabric()) as lab:
        await lab.apply(longer, allow_disruption=True)
        goal = await lab.undoing(lab.planner.rollout_state.rollout_id)
        await lab.apply(fabric(), goal=goal, allow_disruption=True)
        await lab.apply([*fabric(), intent("red/a", [0])], goal=goal)
        assert [change.stage for change in lab.sent] == ["permits", "tune"]


async def test_a_switch_in_maintenance_is_named_as_not_undone():
    async with lab_of(fabric()) as lab:
        await lab.apply(fabric(weight=60))
        documents, goal = fabric(), await lab.undoing(lab.planner.rollout_state.rollout_id)
        spec_of(documents, "leaf-0-0")["state"] = "Maintenance"
        await lab.apply(documents, goal=goal)
        assert [(n.subject, n.reason) for n in notes(lab.planner)] == [
            ("Switch leaf-0-0", "NotUndone")
        ]


async def test_an_unknown_rollout_changes_nothing():
    async with lab_of(fabric()) as lab:
        await lab.apply(fabric(weight=60), goal=await lab.undoing("20260101-000000-r0000"))
        assert (lab.sent, set(lab.reasons.values())) == ([], {"BaseHeld"})


async def test_a_full_history_drops_whole_rollouts_and_jobs_crowd_none_out():
    history, edits = History(MemoryStateStore(), "s"), {"T|k": (None, {"f": "x" * 200_000})}
    for number, rollout in enumerate("aabbc"):
        history.note(HistoryRecord(f"1{number}", "me", "qos", "Resources", "", edits, rollout))
        await history.flush()
    for number in range(900):
        history.note(HistoryRecord(f"2{number:03}", "me", "permits", "Jobs", "", {}))
    await history.flush()
    records = await history.records("history", "jobs")
    assert [r.rollout for r in records if r.rollout] == ["b", "b", "c"]
    assert records[-1].time == "2899"
    assert len(records) < 900


@pytest.mark.parametrize("damage", [{"time": 1}, {"edits": {"T|k": 3}}, {"edits": {"T": [{}, {}]}}])
async def test_a_history_that_is_not_one_is_named(damage):
    state_store, record = (
        MemoryStateStore(),
        vars(HistoryRecord("1", "me", "qos", "Resources", "", {})) | damage,
    )
    await state_store.write("s", "history", json.dumps({"format": 1, "records": [record]}).encode())
    with pytest.raises(UserError, match="s's history is not a history; restore it"):
        await History(state_store, "s").records("history")
