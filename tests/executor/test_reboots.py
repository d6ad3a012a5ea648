"""A leaf that boots into older rules. No routine read or retry comes to the rescue here."""

import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from railwright.executor.events import Read
from railwright.executor.executor import Executor
from railwright.executor.fabric_reads import connections_to
from railwright.executor.shared import Timing
from railwright.lab.twin_fabric.boot import running_twins
from railwright.planner.model import Record
from railwright.planner.planner import Planner
from railwright.topology.inputs import from_files
from tests.executor.lab import MemoryStateStore
from tests.executor.outranked import AlwaysOutranked
from tests.fabrics import claim, clos, load, spec_of, write
from tests.operator.site import eventually
from tests.planner.simulation import release_if_ready
from tests.witness import pairs, passing

LEAF = "leaf-0-0"
TIMING = Timing(
    reread=9999, first_retry=999, longest_retry=999, keepalive=0.05, silence=1, reconnect=0.05
)
NOW = pairs([0, 1], [2, 3])


@asynccontextmanager
async def handed_over(folder, protocol="Gnmi", timing=TIMING, arrange=lambda _: None):
    """Red had nodes 0 to 2, which is the `older` configuration. Blue has 2 and 3 now."""
    documents = clos(nodes=4, rails=1, per_leaf=4, spines=0)
    spec_of(documents, LEAF)["management"]["protocol"] = protocol
    async with running_twins(load(documents)) as twins:
        inputs = from_files([write(folder / "twins.yaml", twins.manifests)])
        topology, server = inputs.topologies["f"], twins.server
        arrange(server)
        planner, events = Planner(topology, operator=True), []
        rollout = Executor(
            planner,
            connections_to(topology, inputs),
            MemoryStateStore(),
            events.append,
            timing=timing,
            priority=AlwaysOutranked(),
        )
        f = SimpleNamespace(server=server, twin=server.switches[LEAF], planner=planner)
        f.faults, f.events, f.topology = server.faults[LEAF], events, topology

        def start(owner, nodes):
            job = claim(topology, owner, nodes)
            rollout.wake(planner.set_claims({owner: job}))
            rollout.wake(planner.set_record(owner, Record(owner, job.ports)))

        async def expect(reason, passes=None):
            async def probe():
                found = planner.switch_status(LEAF).reason
                return found, passes and passing(f.twin, topology)

            await eventually(probe, (reason, passes))

        f.start, f.expect = start, expect
        running = asyncio.create_task(rollout.run())
        try:
            start("red", [0, 1, 2])
            await expect("Converged", pairs([0, 1, 2]))
            f.older = f.twin.config
            start("red", [0, 1])
            start("blue", [2, 3])
            await expect("Converged", NOW)
            assert {release_if_ready(planner, key).reason for key in ("red", "blue")} == {
                "Isolated"
            }
            yield f
        finally:
            running.cancel()
            await asyncio.wait([running])


def losses(f):
    return [event for event in f.events if isinstance(event, Read) and event.error]


@pytest.mark.parametrize("power_cut", [False, True])
@pytest.mark.parametrize("protocol", ["Gnmi", "Ssh"])
async def test_it_is_unknown_while_away_and_read_when_back(tmp_path, protocol, power_cut):
    async with handed_over(tmp_path, protocol) as f:
        await f.server.shut_down(LEAF, power_cut=power_cut)
        await f.expect("SwitchUnread")
        await f.server.boot(LEAF, f.older)
        assert ("n0", "n2") in passing(f.twin, f.topology)
        await f.expect("Converged", NOW)


@pytest.mark.parametrize("power_cut", [False, True])
@pytest.mark.parametrize("protocol", ["Gnmi", "Ssh"])
async def test_a_reboot_that_fails_no_read_is_noticed(tmp_path, protocol, power_cut):
    async with handed_over(tmp_path, protocol) as f:
        await f.server.reboot(LEAF, f.older, power_cut=power_cut)
        await f.expect("Converged", NOW)


async def test_reads_sets_and_the_keepalive_share_one_connection_before_and_after(tmp_path):
    async with handed_over(tmp_path) as f:
        peers = f.server.cards[LEAF]._established
        assert len(peers) == 1
        await f.server.shut_down(LEAF)
        await f.expect("SwitchUnread")
        await f.server.boot(LEAF, f.older)
        await f.expect("Converged", NOW)
        assert len(peers) == 2


async def test_a_broken_stream_needs_no_beat_to_be_noticed(tmp_path):
    async with handed_over(tmp_path, timing=replace(TIMING, keepalive=999)) as f:
        f.twin.saved = f.older
        f.twin.restart()
        await f.expect("Converged", NOW)


@pytest.mark.parametrize("power_cut", [False, True])
async def test_a_switch_that_cannot_stream_is_steady_and_is_still_followed(tmp_path, power_cut):
    def at_capacity(server):
        server.subscriptions(LEAF).limit = 0

    async with handed_over(tmp_path, arrange=at_capacity) as f:
        await asyncio.sleep(0.5)
        assert not losses(f)
        await f.server.reboot(LEAF, f.older, power_cut=power_cut)
        await f.expect("Converged", NOW)


async def test_a_stream_that_falls_silent_costs_one_read_and_no_write(tmp_path):
    async with handed_over(tmp_path) as f:
        sets, f.faults.silent = f.twin.sets, True

        async def count():
            return len(losses(f))

        await eventually(count, 1)
        await asyncio.sleep(2.5 * TIMING.silence)
        await f.expect("Converged")
        assert (len(losses(f)), f.twin.sets) == (1, sets)


async def test_a_stall_of_the_operator_loses_no_switch(tmp_path):
    async with handed_over(tmp_path) as f:
        receive = f.server.cards[LEAF].power.receive
        stalls = [1.5 * TIMING.silence]

        async def stall(peer):
            if stalls:
                time.sleep(stalls.pop())
            await receive(peer)

        f.server.cards[LEAF].power.receive = stall
        await asyncio.sleep(2 * TIMING.silence)
        assert (stalls, losses(f)) == ([], [])


async def test_a_late_answer_to_an_overloaded_operator_loses_no_switch(tmp_path):
    async with handed_over(tmp_path) as f:
        receive, answered = f.server.cards[LEAF].power.receive, asyncio.Event()

        async def receive_late(peer):
            f.server.cards[LEAF].power.receive = receive
            await asyncio.sleep(2.5 * TIMING.silence)
            await receive(peer)
            answered.set()

        f.server.cards[LEAF].power.receive = receive_late
        deadline = time.monotonic() + 5 * TIMING.silence
        while not answered.is_set() and time.monotonic() < deadline:
            time.sleep(TIMING.silence / 30)
            await asyncio.sleep(0)
        assert (answered.is_set(), losses(f)) == (True, [])


async def test_a_set_that_a_power_cut_took_is_not_waited_for(tmp_path):
    async with handed_over(tmp_path, timing=replace(TIMING, first_retry=0.05)) as f:
        hold = f.faults.hold_next(after_moves=1)
        f.start("blue", [3])
        await hold.reached.wait()
        await f.server.reboot(LEAF, f.older, power_cut=True)
        await f.expect("Converged", pairs([0, 1]))
        assert not f.twin.has_checkpoint


@pytest.mark.parametrize("lag", [0, 0.3])
async def test_the_repair_cuts_no_one_who_stayed_and_opens_nothing_new(tmp_path, lag):
    async with handed_over(tmp_path) as f:
        f.faults.programming_lag, seen = lag, []
        await f.server.reboot(LEAF, f.older)
        if lag:
            await f.expect("IsolationBroken")  # Its ASIC is empty, so its ports are open.
            f.twin.catch_up()
        f.twin.on_move = lambda twin: seen.append(passing(twin, f.topology))
        await f.expect("Converged", NOW)
        assert seen
        for passes in seen:
            assert pairs([0, 1]) <= passes
            assert passes <= pairs([0, 1, 2]) or passes <= NOW


async def test_old_rules_give_no_running_jobs_port_to_one_that_waits_for_it(tmp_path):
    async with handed_over(tmp_path) as f:
        f.planner.set_claims({"next": claim(f.topology, "red", [2])})
        await f.server.reboot(LEAF, f.older)
        await f.expect("Converged", NOW)
        assert release_if_ready(f.planner, "next").reason == "PortConflict"
