"""The writers, over real gRPC to simulated switches."""

import asyncio
import functools
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from railwright.api.profile import TrafficProfile
from railwright.common.errors import UserError
from railwright.configdb.config import Key
from railwright.executor import priority, read_schedule
from railwright.executor.events import Sent
from railwright.executor.executor import Executor
from railwright.executor.fabric_reads import connections_to
from railwright.executor.history import History
from railwright.executor.ledger import Ledgers
from railwright.executor.shared import Timing
from railwright.executor.state_folder import StateFolder
from railwright.lab.twin_fabric.boot import running_twins
from railwright.planner.model import SavedState
from railwright.planner.planner import Planner
from railwright.planner.ports.records import to_record
from railwright.sonic.gnmi import GnmiClient
from railwright.topology.addresses import subnet
from railwright.topology.inputs import from_files
from tests.executor.outranked import AlwaysOutranked
from tests.fabrics import claim, clos, load, spec_of, write
from tests.operator.site import eventually
from tests.planner.simulation import release_if_ready

TIMING = Timing(first_retry=0.01, longest_retry=0.05, attempts=3)


@asynccontextmanager
async def fabric(
    folder, edit=None, *, set_seconds=30, priority=priority.NEVER_DEFER, timing=TIMING, **planner
):
    async with running_twins(load(clos(rails=1, spines=0))) as twins:
        if edit:
            edit(twins.manifests)
        inputs = from_files([write(folder / "twins.yaml", twins.manifests)])
        topology = inputs.topologies["f"]
        connections = connections_to(topology, inputs)
        connections._connect = functools.partial(GnmiClient, set_seconds=set_seconds)
        f = SimpleNamespace(twins=twins.server.switches, faults=twins.server.faults, events=[])
        f.planner = Planner(topology, **planner)
        f.rollout = Executor(
            f.planner,
            connections,
            StateFolder(folder),
            f.events.append,
            timing=timing,
            priority=priority,
        )
        f.claim = lambda key, *args: f.rollout.wake(
            f.planner.set_claims({key: claim(topology, *args)})
        )
        f.sent = lambda: [
            (e.change.switch, e.change.stage, bool(e.error))
            for e in f.events
            if isinstance(e, Sent)
        ]
        await f.rollout.read_all()
        yield f


async def test_work_that_waits_goes_in_one_set_and_a_slow_switch_delays_no_other(tmp_path):
    async with fabric(tmp_path) as f:
        hold = f.faults["leaf-0-0"].hold_next(after_moves=0)
        f.claim("a", "red", [0])
        converging = asyncio.create_task(f.rollout.converge())
        await hold.reached.wait()
        for key, owner, node in (("b", "blue", 1), ("c", "green", 2), ("elsewhere", "grey", 3)):
            f.claim(key, owner, [node])

        async def elsewhere():
            return release_if_ready(f.planner, "elsewhere").reason

        await eventually(elsewhere, "Isolated")
        assert f.twins["leaf-0-0"].sets == 1
        hold.release()
        await converging
        assert f.twins["leaf-0-0"].sets == 2
        assert {release_if_ready(f.planner, key).reason for key in "abc"} == {"Isolated"}


@asynccontextmanager
async def unrecorded_jobs(folder, gathering):
    """Three jobs on one leaf. `record` gives the writer time to act on one."""
    async with fabric(folder, operator=True, timing=replace(TIMING, gathering=gathering)) as f:
        await f.rollout.converge()
        f.events.clear()
        for node, owner in enumerate(("red", "blue", "green")):
            f.claim(owner, owner, [node])

        async def record(key):
            f.rollout.wake(f.planner.set_record(key, to_record(key, f.planner.allocator)))
            await asyncio.sleep(0.05)

        async def isolated():
            keys = f.planner.allocator.claims
            return {key for key in keys if f.planner.claim_status(key).reason == "Isolated"}

        f.record, f.isolated = record, isolated
        running = asyncio.create_task(f.rollout.run())
        try:
            yield f
        finally:
            running.cancel()
            await asyncio.wait([running])


async def test_jobs_that_arrive_together_share_a_set_though_recorded_one_by_one(tmp_path):
    async with unrecorded_jobs(tmp_path, gathering=999) as f:
        for key in ("red", "blue", "green"):
            await f.record(key)
        await eventually(f.isolated, {"red", "blue", "green"})
        assert f.sent() == [("leaf-0-0", "permits", False)]


async def test_a_job_that_is_never_recorded_holds_no_other_for_long(tmp_path):
    async with unrecorded_jobs(tmp_path, gathering=0.1) as f:
        await f.record("red")
        await eventually(f.isolated, {"red"})


async def test_a_revocation_waits_for_no_record(tmp_path):
    async with unrecorded_jobs(tmp_path, gathering=999) as f:
        f.planner.set_claims({"blue": None, "green": None})
        await f.record("red")
        await eventually(f.isolated, {"red"})
        f.claim("blue", "blue", [1])
        f.rollout.wake(f.planner.set_claims({"red": None}))

        async def owners():
            return f.planner.views["leaf-0-0"].owners

        await eventually(owners, set())


async def test_tuning_is_deferred_for_a_job_that_is_waiting_for_a_revocation(tmp_path):
    async with fabric(tmp_path) as f:
        f.claim("a", "red", [0, 3], load(clos()).resources.get(TrafficProfile, "bulk"))
        converging = asyncio.create_task(f.rollout.run())

        async def stages():
            return [stage for switch, stage, _ in f.sent() if switch == "leaf-0-0"]

        await eventually(stages, ["permits", "tune"])
        f.faults["leaf-1-0"].programming_lag = 0.3
        f.rollout.wake(f.planner.set_claims({"a": None}))
        f.claim("b", "blue", [0])
        await eventually(stages, ["permits", "tune", "permits", "permits", "tune"])
        converging.cancel()
        await asyncio.wait([converging])


async def test_it_polls_until_state_db_confirms(tmp_path):
    async with fabric(tmp_path) as f:
        f.faults["leaf-0-0"].programming_lag = 0.2
        f.claim("a", "red", [0])
        await f.rollout.converge()
        assert (release_if_ready(f.planner, "a").reason, f.sent()) == (
            "Isolated",
            [("leaf-0-0", "permits", False)],
        )


async def test_after_its_deadline_a_set_is_fenced_off_before_it_is_tried_again(tmp_path):
    async with fabric(tmp_path, set_seconds=1) as f:
        hold = f.faults["leaf-0-0"].hold_next()
        f.claim("a", "red", [0])
        await f.rollout.converge()
        assert [(stage, failed) for _, stage, failed in f.sent()] == [
            ("permits", True),
            ("fence", False),
            ("permits", False),
        ]
        assert f.rollout.is_settled
        moves = f.twins["leaf-0-0"].moves
        hold.release()
        await hold.finished.wait()
        assert f.twins["leaf-0-0"].moves == moves


async def test_a_set_that_failed_after_writing_is_read_back_and_not_sent_again(tmp_path):
    async with fabric(tmp_path) as f:
        f.faults["leaf-0-0"].fail_next_after = 9
        f.claim("a", "red", [0])
        await f.rollout.converge()
        assert [stage for _, stage, _ in f.sent()] == ["permits", "fence"]
        assert release_if_ready(f.planner, "a").reason == "Isolated"


async def test_a_switch_that_refuses_every_set_is_given_up_and_named(tmp_path):
    async with fabric(tmp_path) as f:
        f.faults["leaf-0-0"].read_only = True
        f.claim("a", "red", [0])
        f.claim("b", "blue", [3])
        await f.rollout.converge()
        assert f.sent().count(("leaf-0-0", "permits", True)) == TIMING.attempts
        assert "leaf-0-0: the permits Set failed" in release_if_ready(f.planner, "a").message
        assert "read-only mode" in release_if_ready(f.planner, "a").message
        assert release_if_ready(f.planner, "b").reason == "Isolated"


async def test_the_ledger_is_on_disk_before_the_set_and_keeps_the_first_value(tmp_path):
    async with fabric(tmp_path) as f:
        twin = f.twins["leaf-0-0"]
        twin.load("SWITCH_HASH", "GLOBAL", {"ecmp_hash": ["DST_IP"]})
        await f.rollout.read_all()
        hold = f.faults["leaf-0-0"].hold_next()
        converging = asyncio.create_task(f.rollout.converge())
        await hold.reached.wait()
        expected = {"SWITCH_HASH|GLOBAL": {"ecmp_hash": ["DST_IP"]}}
        assert json.loads((tmp_path / "leaf-0-0.ledger.json").read_text())["originals"] == expected
        hold.release()
        await converging
        twin.load("SWITCH_HASH", "GLOBAL", {"ecmp_hash": ["SRC_IP"]})
        await f.rollout.read_all()
        await f.rollout.converge()
        assert [stage for _, stage, _ in f.sent()] == ["hashing", "hashing"]
    originals, _ = await Ledgers(StateFolder(tmp_path)).load("leaf-0-0")
    assert originals == {Key("SWITCH_HASH", "GLOBAL"): {"ecmp_hash": ["DST_IP"]}}


async def test_a_ledger_reads_back_as_it_was_kept(tmp_path):
    originals = {Key("SWITCH_HASH", "GLOBAL"): {"ecmp_hash": ["DST_IP"]}, Key("PORT", "a|b"): None}
    saved = SavedState(
        "02:00", True, frozenset([subnet("fd00::/32")]), frozenset("ab"), {"qos": "1"}
    )
    saved = replace(saved, lost=frozenset("c"), fields={Key("PORT", "a|b"): frozenset("de")})
    await Ledgers(StateFolder(tmp_path)).keep("s", originals, saved)
    assert await Ledgers(StateFolder(tmp_path)).load("s") == (originals, saved)
    (tmp_path / "t.ledger.json").write_text('{"format": 1, "originals": {"PORT|a|b": null}}')
    assert await Ledgers(StateFolder(tmp_path)).load("t") == (
        {Key("PORT", "a|b"): None},
        SavedState(),
    )


async def test_with_no_ledger_nothing_foreign_is_changed(tmp_path):
    async with fabric(tmp_path) as f:
        f.twins["leaf-0-0"].load("SWITCH_HASH", "GLOBAL", {"ecmp_hash": ["DST_IP"]})
        (tmp_path / "leaf-0-0.ledger.json.new").mkdir()
        await f.rollout.read_all()
        await f.rollout.converge()
        assert (f.twins["leaf-0-0"].sets, f.sent()[0]) == (0, ("leaf-0-0", "hashing", True))


@pytest.mark.parametrize(
    ("content", "said"), [("{", "is not a ledger"), ('{"format": 2}', "from a newer Railwright")]
)
async def test_a_ledger_that_cannot_be_read_is_never_overwritten(tmp_path, content, said):
    (tmp_path / "s.ledger.json").write_text(content)
    with pytest.raises(UserError, match=said):
        await Ledgers(StateFolder(tmp_path)).keep("s", {Key("A", "b"): None}, SavedState())
    assert (tmp_path / "s.ledger.json").read_text() == content


async def test_a_disruptive_change_that_fails_on_one_switch_is_not_tried_on_the_next(tmp_path):
    def move_a_class(manifests):
        spec_of(manifests, "f")["classes"][1]["pfcPriority"] = 5

    async with fabric(tmp_path, move_a_class, allow_disruption=True) as f:
        for faults in f.faults.values():
            faults.fail_next_after = 0
        await f.rollout.converge()
        assert [(stage, failed) for _, stage, failed in f.sent()] == [("qos", True)]


async def test_a_jobs_history_is_deferred_while_pods_start_but_not_for_ever(tmp_path, monkeypatch):
    history = History(StateFolder(tmp_path), "leaf-0-0")

    async def stages():
        return [record.stage for record in await history.records("jobs")]

    monkeypatch.setattr(priority, "DEFAULT_SECONDS", 3600)
    async with fabric(tmp_path, priority=AlwaysOutranked()) as f:
        f.claim("job", "red", [0, 1])
        running = asyncio.create_task(f.rollout.run())

        async def is_served():
            return release_if_ready(f.planner, "job").reason

        await eventually(is_served, "Isolated")
        assert await stages() == []
        running.cancel()
        await asyncio.wait([running])
        assert await stages() == ["permits"]

        monkeypatch.setattr(priority, "DEFAULT_SECONDS", 0.05)
        f.claim("job", "red", [0, 1, 2])
        running = asyncio.create_task(f.rollout.run())

        async def has_more():
            return len(await stages()) > 1

        await eventually(has_more)
        running.cancel()


@pytest.mark.parametrize(("most", "interval"), [(2, TIMING.reread), (1, 2 * TIMING.reread)])
async def test_routine_reads_are_spread_out_and_the_more_so_in_a_large_fabric(
    tmp_path, monkeypatch, most, interval
):
    draws = iter([0.0, 1.0])
    dice = SimpleNamespace(uniform=lambda low, high: low + (high - low) * next(draws))
    monkeypatch.setattr(read_schedule, "random", dice)
    monkeypatch.setattr(read_schedule, "monotonic", lambda: 1000.0)
    async with fabric(tmp_path, timing=replace(TIMING, most_reread=most)) as f:
        due = sorted(each._reads.next_at - 1000 for each in f.rollout._writers.values())
    assert due == [interval / 2, interval * 1.5]


async def test_the_first_write_waits_for_as_long_as_first_reads_keep_ending(tmp_path, monkeypatch):
    loop, now = asyncio.get_running_loop(), [0.0]

    async def after(share):
        now[0] += share * TIMING.first_reads
        for _ in range(10):
            await asyncio.sleep(0)
        return f.rollout.started.is_set()

    async with fabric(tmp_path) as f:
        quick, slow = f.rollout._writers.values()
        quick.tried.clear()
        slow.tried.clear()
        with monkeypatch.context() as patch:
            now[0] = loop.time()
            patch.setattr(loop, "time", lambda: now[0])
            allowing = asyncio.create_task(f.rollout._allow_writes())
            assert not await after(0)
            assert not await after(0.9)
            quick.tried.set()
            assert not await after(0)
            assert not await after(0.9)
            assert await after(0.2)
            await allowing
