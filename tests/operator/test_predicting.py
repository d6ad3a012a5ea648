"""When the model is run. It is a stand-in here, and there is no cluster."""

import asyncio
import threading
from time import monotonic, thread_time
from types import SimpleNamespace

import pytest

from railwright.common.errors import UserError
from railwright.executor.priority import Priority, Rank
from railwright.operator.reconcilers import predictions
from tests.fabrics import claim, clos, topology_of
from tests.operator.site import eventually

TOPOLOGY = topology_of(clos(nodes=9, rails=1))


class Bench:
    """Jobs are neighbours if they share a leaf, and share it equally."""

    def __init__(self):
        self.asked, self.shares, self.priority = [], {}, Priority()
        self.before_answering = lambda key: None
        self.predictions = predictions.Predictions(TOPOLOGY, self._tell, self.priority)

    def _tell(self, key, status):
        self.shares[key] = status and status.share

    def neighbours(self, claims, key):
        leaves = {k: {port.switch for port in c.ports} for k, c in claims.items()}
        return {other for other in claims if other != key and leaves[other] & leaves[key]}

    def predict(self, claims, key):
        self.asked.append(key)
        self.before_answering(key)
        share = 1 / (1 + len(self.neighbours(claims, key)))
        return SimpleNamespace(
            share=share, collective="AllReduce", bus_bandwidth=1, bottleneck="", advice=None
        )

    def start(self, **jobs):
        for key, nodes in jobs.items():
            self.predictions.follow(key, claim(TOPOLOGY, key, nodes))

    async def expect(self, **shares):
        async def probe():
            return self.shares

        await eventually(probe, shares)
        asked, self.asked = self.asked, []
        return asked


@pytest.fixture
async def bench(monkeypatch):
    monkeypatch.setattr(predictions, "Predictor", lambda *_: bench)
    bench = Bench()
    monkeypatch.setattr(predictions, "SETTLE_SECONDS", 0)
    running = asyncio.create_task(bench.predictions.run())
    yield bench
    assert not running.done()
    running.cancel()


async def test_only_what_a_change_bears_on_is_predicted_again(bench):
    bench.start(a=[0], far=[6], brief=[1])
    bench.start(a=[0, 3])
    bench.predictions.follow("brief", None)
    assert await bench.expect(a="100%", far="100%") == ["a", "far"]
    bench.start(b=[4], far=[6])
    assert await bench.expect(a="50%", b="50%", far="100%") == ["b", "a"]
    bench.start(b=[7])
    assert await bench.expect(a="100%", b="50%", far="50%") == ["b", "a", "far"]
    bench.predictions.follow("b", None)
    assert await bench.expect(a="100%", b="50%", far="100%") == ["far"]
    bench.shares.clear()
    bench.predictions.topology_changed(topology_of(clos(nodes=9, rails=1, spines=2)))
    assert await bench.expect(a="100%", far="100%") == ["a", "far"]


async def test_a_failure_withdraws_one_prediction_and_stops_no_other(bench, caplog):
    def fail(key):
        if error := {"buggy": ZeroDivisionError(), "tiny": UserError("one rank")}.get(key):
            raise error

    bench.before_answering = fail
    bench.start(buggy=[0], tiny=[3], sound=[6])
    await bench.expect(buggy=None, tiny=None, sound="100%")
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]


async def test_a_model_that_hangs_gets_no_second_thread_and_its_late_answer_is_dropped(
    bench, monkeypatch
):
    monkeypatch.setattr(predictions, "OVERDUE_SECONDS", 0.02)
    freed = threading.Event()
    bench.before_answering = lambda key: freed.wait()
    bench.start(a=[0], b=[1])
    assert await bench.expect(a=None, b=None) in ([], ["a"])
    bench.predictions.follow("a", None)
    freed.set()
    await bench.expect(a=None, b="100%")


async def test_it_gives_way_to_a_release_and_rests_for_the_cpu_that_it_took(bench):
    began = []

    def burn(key):
        began.append((monotonic(), bench.priority.outranks()))
        until = thread_time() + 0.01
        while thread_time() < until:
            pass

    bench.before_answering = burn
    bench.priority.begin(Rank.RELEASE, "pod")
    asyncio.get_running_loop().call_later(0.05, bench.priority.end, Rank.RELEASE, "pod")
    bench.start(a=[0], b=[3])
    await bench.expect(a="100%", b="100%")
    (first, was_busy), (second, _) = began
    assert not was_busy
    assert second - first >= 0.01 / predictions.CPU_SHARE
