"""A WorkQueue by itself."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from railwright.executor import priority
from railwright.executor.priority import Priority, Rank
from railwright.k8s.transport import Conflict
from railwright.k8s.work_queue import WorkQueue


@pytest.fixture(autouse=True)
def no_limits(monkeypatch):
    monkeypatch.setattr(priority, "POLL_SECONDS", 0.001)
    for name in ("EXPECTED_SECONDS", "REVOCATION_SECONDS", "DEFAULT_SECONDS"):
        monkeypatch.setattr(priority, name, 3600)


class Bench:
    """A queue whose items in `slow` run until their event is set."""

    def __init__(self, slow="", **options):
        self.priority, self.begun = Priority(), asyncio.Queue()
        self.slow = {item: asyncio.Event() for item in slow}
        self.work = WorkQueue(self._reconcile, priority=self.priority, **options)

    async def _reconcile(self, item):
        self.begun.put_nowait(item)
        if item in self.slow:
            await self.slow[item].wait()

    async def expect(self, items):
        """Checks that exactly these begin, in this order."""
        async with asyncio.timeout(20):
            assert "".join([await self.begun.get() for _ in items]) == items
        await asyncio.sleep(0.02)
        assert self.begun.empty()


@asynccontextmanager
async def running(*slow, **options):
    bench = Bench(*slow, **options)
    task = asyncio.create_task(bench.work.run())
    yield bench
    task.cancel()


async def test_releases_go_first_then_revocations_then_the_rest():
    async with running() as bench:
        bench.work.add("xyb", Rank.ROUTINE)
        bench.work.add("mn", Rank.REVOCATION)
        bench.work.add("ab", Rank.RELEASE)
        bench.work.add("am", Rank.ROUTINE)
        await bench.expect("abmnxy")


async def test_work_waits_for_what_outranks_it_elsewhere():
    async with running() as bench:
        bench.priority.begin(Rank.RELEASE, "pod")
        bench.priority.begin(Rank.REVOCATION, "job")
        for item, rank in zip("amx", Rank, strict=True):
            bench.work.add(item, rank)
        await bench.expect("a")
        bench.priority.end(Rank.RELEASE, "pod")
        await bench.expect("m")
        bench.priority.end(Rank.REVOCATION, "job")
        await bench.expect("x")


async def test_a_stuck_release_outranks_nothing(monkeypatch):
    async with running() as bench:
        bench.priority.begin(Rank.RELEASE, "pod")
        bench.work.add("x")
        await bench.expect("")
        monkeypatch.setattr(priority, "EXPECTED_SECONDS", 0.01)
        await bench.expect("x")


async def test_nothing_starves_but_overdue_routine_work_goes_one_at_a_time(monkeypatch):
    monkeypatch.setattr(priority, "REVOCATION_SECONDS", 0.01)
    monkeypatch.setattr(priority, "DEFAULT_SECONDS", 0.02)
    async with running("mnx") as bench:
        bench.priority.begin(Rank.RELEASE, "pod")
        bench.work.add("mn", Rank.REVOCATION)
        bench.work.add("xy", Rank.ROUTINE)
        await bench.expect("mnx")
        bench.slow["x"].set()
        await bench.expect("y")


async def test_a_backlog_that_has_begun_gives_way_to_a_release():
    async with running("x", workers=1) as bench:
        bench.work.add("xy")
        await bench.expect("x")
        bench.priority.begin(Rank.RELEASE, "pod")
        bench.slow["x"].set()
        await bench.expect("")
        bench.priority.end(Rank.RELEASE, "pod")
        await bench.expect("y")


async def test_a_slow_item_holds_up_no_other_and_never_runs_twice_at_once():
    async with running("a") as bench:
        bench.work.add("a")
        await bench.expect("a")
        bench.work.add("aba")
        await bench.expect("b")
        bench.slow["a"].set()
        await bench.expect("a")


async def test_draining_defers_nothing_and_waits_for_what_is_running():
    async with running("a") as bench:
        bench.work.add("a")
        await bench.expect("a")
        bench.priority.begin(Rank.RELEASE, "pod")
        bench.work.add("b")
        draining = asyncio.create_task(bench.work.drain())
        await bench.expect("b")
        assert not draining.done()
        bench.slow["a"].set()
        assert await draining


async def test_a_retry_keeps_its_rank():
    ranks, tries = Priority(), asyncio.Queue()

    async def reconcile(item):
        tries.put_nowait(item)
        raise Conflict("it has changed", 409)

    work = WorkQueue(reconcile, Rank.ROUTINE, ranks)
    ranks.begin(Rank.RELEASE, "pod")
    work.add("a", Rank.RELEASE)
    assert not await work.drain()
    task = asyncio.create_task(work.run())
    async with asyncio.timeout(20):
        assert [await tries.get(), await tries.get()] == ["a", "a"]
    task.cancel()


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
