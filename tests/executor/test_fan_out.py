import asyncio

import pytest

from railwright.executor.fan_out import map_bounded


async def test_results_keep_their_order_and_the_limit_holds():
    running, peak = set(), 0

    async def double(number):
        nonlocal peak
        running.add(number)
        peak = max(peak, len(running))
        for _ in range(10 - number):
            await asyncio.sleep(0)
        running.remove(number)
        return number * 2

    assert await map_bounded(double, range(10), limit=3) == list(range(0, 20, 2))
    assert peak == 3


async def test_a_failure_is_raised_once_the_other_items_have_finished():
    finished = []

    async def work(number):
        if number == 0:
            raise ValueError("the first")
        await asyncio.sleep(0)
        finished.append(number)

    with pytest.raises(ValueError, match="the first"):
        await map_bounded(work, range(4), limit=2)
    assert finished == [1, 2, 3]


async def test_cancelling_stops_the_work_in_flight_and_starts_no_more():
    stopped, started = [], asyncio.Event()

    async def wait(number):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.append(number)

    task = asyncio.create_task(map_bounded(wait, range(5), limit=2))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert stopped == [0, 1]
