"""Replicas that lead nothing, beside the leader of a fabric with one plane."""

from dataclasses import replace

import aiohttp

from railwright.executor.events import Read
from railwright.executor.shared import Timing
from railwright.k8s import kinds
from railwright.operator.dashboard import views
from railwright.operator.manager import Dashboard
from railwright.operator.shards import divided_queue, standby
from tests.fabrics import clos
from tests.operator.chart import NAMESPACE
from tests.operator.dashboard.test_dashboard import Caller, account, listening
from tests.operator.site import TIMING, eventually


async def with_standby(split, documents, **endpoints):
    site = await split.site.build(documents)
    split.start_first(**endpoints.get("a", {}))
    await site.expect("Fabric", "f", "Converged")
    split.start("b", **endpoints.get("b", {}))
    return site


async def test_a_standby_streams_the_spines_counters_until_it_goes(split, monkeypatch):
    monkeypatch.setattr(views, "SHARED_SECONDS", 0)
    certs, urls, endpoints = split.site.release.certs, {}, {}
    for name in "ab":
        (listener, urls[name]), (health, urls[f"{name}'s"]) = listening("https"), listening("http")
        dashboard = Dashboard(listener, certs, urls[name])
        endpoints[name] = {"dashboard": dashboard, "health": health, "public_metrics": True}
    documents = clos(rails=1, spines=3, telemetry={"intervalSeconds": 1})
    site = await with_standby(split, documents, **endpoints)
    reader = await account(site, "reader", "railwright-reader")
    async with aiohttp.ClientSession() as session:
        call = Caller(session, (certs / "ca.crt").read_text())

        async def streamed(names):
            texts = [(await call(urls[f"{name}'s"] + "/metrics"))[1] for name in names]
            lines = ([x for x in text.splitlines() if "_telemetry_up{" in x] for text in texts)
            return [sorted(x.partition('switch="')[2][:4] for x in own) for own in lines]

        async def shown(name):
            _, overview = await call(f"{urls[name]}/api/v1/fabrics/f", reader)
            root = f"{urls[name]}/api/v1/fabrics/f/switches"
            details = [(await call(f"{root}/{switch}", reader))[1] for switch in site.twins]
            return (
                [answer["live"] for answer in (overview, *details)],
                ["congestion" in row for row in overview["switches"]],
                [("counters" in detail, "diffs" in detail) for detail in details],
            )

        await eventually(lambda: streamed("ab"), [["leaf", "leaf", "spin"], ["spin", "spin"]])
        for name in "ab":
            everything = [True] * 6, [True] * 5, [(True, True)] * 5
            await eventually(lambda name=name: shown(name), everything)
        await split.stop("b")
        await eventually(lambda: streamed("a"), [["leaf"] * 2 + ["spin"] * 3])


async def test_a_standbys_read_makes_the_leader_read_only_a_switch_that_has_changed(
    split, monkeypatch
):
    monkeypatch.setattr(standby, "_OWN_SET_SECONDS", 0)
    split.timing = replace(TIMING, reread=Timing.reread * 60)
    site = await split.site.build(clos(rails=1))
    split.start_first()
    await site.expect("Fabric", "f", "Converged")
    await site.author("red", "job", [0, 3])
    await site.expect("FabricIntent", "job", "Tuned", "red", "Tuned")
    split.timing = replace(TIMING, most_reread=2)
    split.start("b")
    announced = []

    async def has_read_each_twice():
        for lease in await site.kube.list(kinds.LEASE, NAMESPACE):
            read = lease["metadata"].get("annotations", {}).get(standby.READ)
            announced.extend({read} - {None, *announced})
        return all(sum(name in read for read in announced) >= 2 for name in site.twins)

    split.forget_events()
    await eventually(has_read_each_twice)
    assert split.read_by("a") == set()

    site.twins["spine-0"].load("FLEX_COUNTER_TABLE", "PORT", {"FLEX_COUNTER_STATUS": "disable"})

    async def written():
        return split.written_by("a")

    await eventually(written, {"spine-0"})
    assert split.read_by("a") == {"spine-0"}
    assert not any(isinstance(event, Read) for event in split.events["b"])


async def test_a_pods_finalizer_is_removed_though_its_replica_has_stopped_hearing(
    split, monkeypatch
):
    monkeypatch.setattr(divided_queue, "FALLBACK_SECONDS", 1)
    site = await with_standby(split, clos(rails=1))

    async def is_sharing():
        return "b" in split.operators and split.operators["b"]._replicas.working == ["a", "b"]

    await eventually(is_sharing)
    await site.expect_gate()
    split.deaf_to["b"].add("Pod")
    await site.submit("red", "train", range(6))
    await site.expect_running_pods("red", 6)
    await site.kube.delete(kinds.JOB, "train", site.namespace("red"))
    await eventually(lambda: site.pods("red"), [])
