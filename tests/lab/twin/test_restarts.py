"""What is saved, and what a restart loses."""

import asyncio

import pytest

from railwright.lab.twin import Cause, TwinSwitch
from tests.lab.twin.client import failure, serving
from tests.lab.twin.leaf import FENCE, change, grant, leaf, permit, run

REBIND = change(update={"QUEUE/Ethernet0|3/wred_profile": "B"})


def test_only_a_successful_set_saves_and_it_saves_everything():
    switch = TwinSwitch("leaf", leaf())
    switch.load("SCHEDULER", "BY_HAND", FENCE)
    switch.apply_patch([{"op": "add", "path": "/ACL_RULE/T|P1", "value": permit(1)}])
    switch.submit(grant(2), fail_after=99)
    run(switch)
    switch.set(change(delete=["SCHEDULER/ABSENT"]))
    assert switch.saved == leaf()
    switch.set(grant(3))
    assert switch.saved == switch.config
    assert list(switch.saved["ACL_RULE"]) == ["T|DROP", "T|P1", "T|P2", "T|P3"]


def test_a_restart_loses_sets_and_unsaved_changes():
    switch = TwinSwitch("leaf", leaf())
    switch.load("ACL_RULE", "T|P1", permit(1))
    switch.save()
    saved = switch.config
    switch.load("ACL_RULE", "T|P2", permit(2))
    running, queued = switch.submit(REBIND), switch.submit(grant(3))
    while not running.moves:
        switch.step()
    seen = []
    switch.on_move = lambda twin: seen.append(twin.programmed())
    switch.restart()
    assert seen == [saved]
    assert [pending.error.cause for pending in (running, queued)] == [Cause.RESTARTED] * 2
    assert (switch.step(), switch.has_checkpoint) == (False, True)
    assert list(switch.read_state()["ACL_RULE_TABLE"]) == ["T|DROP", "T|P1"]


@pytest.mark.parametrize(("after", "moves"), [(0, 0), (1, 1), (3, 3), (99, 3)])
async def test_a_restart_hits_one_set(after, moves):
    async with serving() as (server, client):
        server.faults["leaf"].restart_next_after = after
        assert (await failure(client.set(REBIND)))[0] == "UNAVAILABLE"
        assert (server.switches["leaf"].moves, await client.get()) == (moves, leaf())
        await client.set(REBIND)
        assert await client.get("QUEUE", "Ethernet0|3", "wred_profile") == "B"


async def test_a_restart_ends_a_held_set_and_those_behind_it():
    async with serving() as (server, client):
        switch, hold = server.switches["leaf"], server.faults["leaf"].hold_next(after_moves=1)
        held = client.set(REBIND)
        await hold.reached.wait()
        queued = client.set(grant(1))
        while switch.sets < 2:
            await asyncio.sleep(0.01)
        switch.restart()
        assert [(await failure(call))[0] for call in (held, queued)] == ["UNAVAILABLE"] * 2
        await client.set(grant(2))
        assert list(await client.get("ACL_RULE")) == ["T|DROP", "T|P2"]


async def test_a_set_that_timed_out_lands_but_is_not_saved():
    async with serving() as (server, client):
        server.faults["leaf"].time_out_next = True
        await failure(client.set(grant(1)))
        await server.settle()
        switch = server.switches["leaf"]
        assert ("T|P1" in switch.config["ACL_RULE"], switch.saved) == (True, leaf())


async def test_a_connection_made_during_a_power_cut_is_answered_only_after_the_boot():
    async with serving() as (server, client):
        await server.shut_down("leaf", power_cut=True)
        reading = asyncio.create_task(client.get())
        assert not (await asyncio.wait([reading], timeout=0.3))[0]
        await server.boot("leaf")
        assert await reading == leaf()
