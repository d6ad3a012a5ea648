"""A Worklist by itself."""

import asyncio

from railwright.executor import priority
from railwright.k8s.work_queue import Worklist


async def test_one_that_yields_waits_until_the_rush_is_over(monkeypatch):
    monkeypatch.setattr(priority, "POLL_SECONDS", 0)
    answers, done = [False, True, True], asyncio.Queue()

    async def reconcile(item):
        done.put_nowait((item, len(answers)))

    work = Worklist(reconcile, yields_while=answers.pop)
    running = asyncio.create_task(work.run())
    work.add(["status"])
    assert await done.get() == ("status", 0)
    running.cancel()
