"""A Worklist by itself."""

import asyncio

from railwright.executor import priority
from railwright.k8s.work_queue import Worklist


async def test_a_pass_is_deferred_while_pods_are_starting(monkeypatch):
    monkeypatch.setattr(priority, "POLL_SECONDS", 0)
    answers, done = [False, True, True], asyncio.Queue()

    async def reconcile(item):
        done.put_nowait((item, len(answers)))

    work = Worklist(reconcile, priority=priority.Priority(answers.pop))
    running = asyncio.create_task(work.run())
    work.add(["status"])
    assert await done.get() == ("status", 0)
    running.cancel()
