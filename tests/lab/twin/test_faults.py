"""Sets that fail, hang or land late, over the wire."""

import asyncio

import pytest

from railwright.lab.twin import Faults
from tests.lab.twin.client import failure, serving
from tests.lab.twin.leaf import FENCE, change, grant, leaf, permit

REBIND = change(update={"QUEUE/Ethernet0|3/wred_profile": "B"})
PORT_STATUS = ("PORT", "Ethernet0", "admin_status")


async def test_an_injected_failure_hits_one_set():
    async with serving() as (server, client):
        server.faults["leaf"].fail_next_after = 1
        assert (await failure(client.set(REBIND)))[0] == "UNKNOWN"
        assert await client.get(*PORT_STATUS) == "down"

        await client.set(REBIND)
        assert await client.get("QUEUE", "Ethernet0|3", "wred_profile") == "B"


async def test_a_cancelled_set_goes_on_while_native_reads_are_stale():
    async with serving() as (server, client):
        hold = server.faults["leaf"].hold_next(after_moves=1)
        call = client.set(REBIND)
        await hold.reached.wait()
        call.cancel()
        assert await client.get() == leaf()
        assert await client.get(*PORT_STATUS, target="CONFIG_DB") == "down"

        hold.release()
        await hold.finished.wait()
        assert await client.get("QUEUE", "Ethernet0|3", "wred_profile") == "B"


async def test_a_get_falls_back_on_redis_for_what_the_checkpoint_lacks():
    async with serving() as (server, client):
        hold = server.faults["leaf"].hold_next(after_moves=99)
        call = client.set(grant(1))
        await hold.reached.wait()
        assert "T|P1" not in await client.get("ACL_RULE")
        assert await client.get("ACL_RULE", "T|P1") == permit(1)
        hold.release()
        await call


async def test_a_set_lands_after_its_deadline():
    async with serving() as (server, client):
        await client.get()
        hold = server.faults["leaf"].hold_next()
        assert (await failure(client.set(grant(1), timeout=0.5)))[0] == "DEADLINE_EXCEEDED"
        await client.set(grant(2))

        hold.release()
        await hold.finished.wait()
        assert list(await client.get("ACL_RULE")) == ["T|DROP", "T|P2", "T|P1"]


async def test_a_rotated_token_refuses_a_late_set():
    fenced = change(replace={"SCHEDULER/FENCE_1": FENCE}, update={"ACL_RULE/T|P1": permit(1)})
    async with serving() as (server, client):
        hold = server.faults["leaf"].hold_next()
        late = client.set(fenced)
        await hold.reached.wait()
        await client.set(change(delete=["SCHEDULER/FENCE_1"], update={"SCHEDULER/FENCE_2": FENCE}))

        hold.release()
        assert (await failure(late))[1].startswith("Invalid entry map[FENCE_2:")


async def test_a_set_waits_behind_one_that_timed_out():
    async with serving() as (server, client):
        server.faults["leaf"].time_out_next = True
        hold = server.faults["leaf"].hold_next(after_moves=0)
        assert await failure(client.set(grant(1))) == ("UNKNOWN", "Timeout 600")
        second = client.set(grant(2))
        assert await client.get() == leaf()

        hold.release()
        await second
        assert list(await client.get("ACL_RULE")) == ["T|DROP", "T|P1", "T|P2"]


async def test_with_delays_a_long_set_times_out_by_itself():
    async with serving(version="202505", delays=True, time_scale=1e-6) as (server, client):
        await client.set(grant(0))
        rules = {f"ACL_RULE/T|R{number}": permit(1) for number in range(550)}
        assert await failure(client.set(change(update=rules))) == ("UNKNOWN", "Timeout 600")

        await server.settle()
        assert server.switches["leaf"].moves == 551


async def test_an_unreachable_switch_loses_the_answer_to_work_it_has_done():
    async with serving() as (server, client):
        faults = server.faults["leaf"]
        hold = faults.hold_next()
        call = client.set(grant(1))
        await hold.reached.wait()
        faults.unreachable = True
        hold.release()
        assert (await failure(call))[0] == "UNAVAILABLE"
        assert (await failure(client.get()))[0] == "UNAVAILABLE"

        faults.unreachable = False
        assert "T|P1" in await client.get("ACL_RULE")


async def test_a_read_only_switch():
    async with serving() as (server, client):
        server.faults["leaf"] = Faults(read_only=True)
        assert await failure(client.set(grant(1))) == ("UNIMPLEMENTED", "GNMI is in read-only mode")
        assert await client.get() == leaf()


async def test_state_db_lags_behind_a_successful_set():
    async with serving() as (server, client):
        server.faults["leaf"].programming_lag = 3600
        await client.set(grant(1))
        assert list(await client.get("ACL_RULE_TABLE", target="STATE_DB")) == ["T|DROP"]

        server.faults["leaf"].programming_lag = 0.01
        await client.set(grant(2))
        async with asyncio.timeout(30):
            while len(await client.get("ACL_RULE_TABLE", target="STATE_DB")) < 3:
                await asyncio.sleep(0.01)


async def test_the_server_stops_with_a_set_still_held():
    async with serving() as (server, client):
        hold = server.faults["leaf"].hold_next()
        client.set(grant(1))
        await hold.reached.wait()
    assert server.switches["leaf"].sets == 0


async def test_what_an_observer_raises_comes_out_when_the_server_stops():
    def observer(_):
        raise AssertionError("isolation is broken")

    async def scenario():
        async with serving() as (server, client):
            server.switches["leaf"].on_move = observer
            await failure(client.set(grant(1)))

    with pytest.raises(AssertionError, match="isolation is broken"):
        await scenario()
