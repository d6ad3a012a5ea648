"""A job's gate time, prediction and summary, none of which may hold anything up."""

import asyncio
import re
import threading

import pytest

from railwright.k8s import kinds
from railwright.k8s.store import INTENT, Store
from railwright.k8s.transport import Conflict, KubeError
from railwright.operator import controller
from railwright.operator.reconcilers import informational_status, predictions, run_reports
from railwright.predict.predictor import Predictor
from railwright.telemetry.monitor import Monitor
from tests.fabrics import clos, intent
from tests.operator.site import eventually


@pytest.fixture(autouse=True)
def _promptly(monkeypatch):
    monkeypatch.setattr(predictions, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(predictions, "CPU_SHARE", 1)
    monkeypatch.setattr(informational_status, "PAUSE_SECONDS", 0.05)


async def status_with(site, tenant, field):
    async def probe():
        return [field in found.get("status", {}) for found in await site.intents(tenant)]

    await eventually(probe, [True])
    return (await site.intents(tenant))[0]["status"]


async def summaries(site, tenant):
    return await site.kube.list(kinds.EVENT, site.namespace(tenant), fields="reason=FabricSummary")


async def test_a_model_that_hangs_or_raises_and_an_event_that_fails_hold_nothing(
    site, monkeypatch, control_plane
):
    entered, freed, predict = threading.Event(), threading.Event(), Predictor.predict

    def hang_and_then_raise(*args):
        if entered.is_set():
            return predict(*args)
        entered.set()
        freed.wait(60)
        raise ZeroDivisionError

    monkeypatch.setattr(Predictor, "predict", hang_and_then_raise)
    monitors = []
    monkeypatch.setattr(
        controller, "Monitor", lambda *a, **k: monitors.append(Monitor(*a, **k)) or monitors[-1]
    )
    await site.running(clos(rails=1, telemetry={"intervalSeconds": 1}))
    (monitor,) = monitors
    await site.submit("red", "first", [0, 3])
    await asyncio.to_thread(entered.wait, 45)
    status = await status_with(site, "red", "gateSeconds")
    assert "prediction" not in status

    async def counted():
        return [(job.tenant, job.ports, job.coverage > 0) for job in monitor.jobs().values()]

    await eventually(counted, [("red", 2, True)])
    await site.submit("blue", "second", [0, 3])
    await site.nodes.finish(site.namespace("red"))
    await site.expect_running_pods("blue", 2)
    await site.expect_intents("red", {})

    (event,) = await summaries(site, "red")
    told = r"It ended on Fabric f after 0:00:\d\d\. Its pods waited up to \d+\.\d s at the start gate\. Its hosts sent "
    assert re.match(told, event["message"])
    for asking in (("describe", "job", "first"), ("events", "--for", "job/first")):
        shown = await asyncio.to_thread(control_plane.kubectl, *asking, "-n", site.namespace("red"))
        assert event["message"] in shown

    freed.set()
    expected = (await status_with(site, "blue", "prediction"))["prediction"]
    assert re.fullmatch(r"\d+%", expected["share"])
    assert expected["collective"] == "AllReduce"

    async def unavailable(*args, **options):
        raise KubeError("etcd is away", 503)

    monkeypatch.setattr(run_reports, "post_summary", unavailable)
    monkeypatch.setattr(run_reports, "PATIENCE_SECONDS", 0.1)
    await site.nodes.finish(site.namespace("blue"))
    await site.expect_intents("blue", {})
    assert monitor.jobs() == {}


async def test_a_job_is_summed_up_once_across_restarts(site):
    await site.running()
    await site.submit("red", "train", [0, 3])
    await site.author("blue", "slurm", [1, 4])
    await site.expect_running_pods("red", 2)
    await status_with(site, "red", "gateSeconds")
    beside = await status_with(site, "blue", "prediction")
    assert "red" not in re.findall(r"\w+", str(beside["prediction"]))
    assert "gateSeconds" not in beside

    await site.stop()
    await site.nodes.finish(site.namespace("red"))
    site.server.faults["leaf-1-0"].read_only = True
    site.start()
    await eventually(lambda: count(summaries(site, "red")), 1)
    await site.stop()
    (kept,) = await site.intents("red")
    site.server.faults["leaf-1-0"].read_only = False
    site.start()
    await site.expect_intents("red", {})
    (event,) = await summaries(site, "red")
    assert "after at most 0:00:" in event["message"]
    assert f"waited up to {kept['status']['gateSeconds']:.1f} s" in event["message"]
    assert event["message"].endswith("No counters were read for its ports.")

    await site.kube.delete(INTENT, "slurm", site.namespace("blue"))
    await site.expect_intents("blue", {})
    (event,) = await summaries(site, "blue")
    assert event["involvedObject"]["name"] == "slurm"
    assert "No wait at the start gate is on record" in event["message"]


async def count(listing):
    return len(await listing)


async def test_informational_status_never_makes_a_decision_conflict(release, kube, monkeypatch):
    store, told = Store(kube), []
    await kube.create(INTENT, intent("default/informed", [0]))
    running = asyncio.create_task(store.run())
    await store.synced.wait()
    store.listeners.append(told.append)

    def current():
        return next(stored for stored in store.intents() if stored.ref.name == "informed")

    async def record(stored, ports):
        await store.patch(stored, {"status": {"ports": ports}}, subresource="status")

    try:
        # A decision that was made before the informational write, and is written after it.
        decided_on = current()
        await store.patch_informational(decided_on, {"gateSeconds": 1})
        await record(decided_on, 1)
        assert current().status == {"gateSeconds": 1, "ports": 1}
        assert [stored.status for stored in told] == [current().status]

        # One that is sent while that write's response is on its way back.
        landed, refused, patch = asyncio.Event(), asyncio.Event(), kube.patch

        async def slow_to_answer(kind, name, body, *args, **options):
            try:
                answer = await patch(kind, name, body, *args, **options)
            except Conflict:
                refused.set()
                raise
            if "gateSeconds" in body["status"]:
                landed.set()
                await refused.wait()
            return answer

        monkeypatch.setattr(kube, "patch", slow_to_answer)
        decided_on = current()
        writing = asyncio.create_task(store.patch_informational(decided_on, {"gateSeconds": 2}))
        await landed.wait()
        await record(decided_on, 2)
        await writing
        assert current().status == {"gateSeconds": 2, "ports": 2}

        with pytest.raises(Conflict):
            await record(decided_on, 3)
    finally:
        running.cancel()
        await kube.delete(INTENT, "informed", "default")
