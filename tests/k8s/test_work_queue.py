"""A WorkQueue by itself."""

import asyncio

from railwright.executor import priority
from railwright.k8s.work_queue import WorkQueue


async def test_a_pass_is_deferred_while_pods_are_starting(monkeypatch):
    monkeypatch.setattr(priority, "POLL_SECONDS", 0)
    answers, done = [False, True, True], asyncio.Queue()

    async def reconcile(item):
        done.put_nowait((item, len(answers)))

    work = WorkQueue(reconcile, priority=priority.Priority(answers.pop))
    running = asyncio.create_task(work.run())
    work.add(["status"])
    assert await done.get() == ("status", 0)
    running.cancel()


async def test_one_worker_takes_items_once_each_in_order_and_survives_a_bug():
    done = []

    async def reconcile(item):
        done.append(item)
        if item == "b":
            raise ZeroDivisionError

    work = WorkQueue(reconcile, survives_bugs=True, workers=1)
    work.add("dbdcab")
    await work.drain()
    assert "".join(done) == "dbca"
