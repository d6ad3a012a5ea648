"""What people see of a fabric whose planes have different leaders."""

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from railwright.lab.twin.load.scenario import Job, Scenario, ring
from railwright.lab.twin_fabric.traffic import traffic_on
from railwright.operator.dashboard import views
from railwright.operator.manager import Dashboard
from railwright.operator.summary import summaries
from tests.k8s.support import running
from tests.operator.dashboard.test_dashboard import Caller, account, listening
from tests.operator.shards.split import in_planes
from tests.operator.site import eventually


@pytest.fixture(autouse=True)
def _nothing_remembered(monkeypatch):
    monkeypatch.setattr(views, "SHARED_SECONDS", 0)


async def test_any_replica_shows_every_plane_and_a_jobs_summary_counts_them_all(split):
    certs, urls, endpoints = split.site.release.certs, {}, {}
    for name in "ab":
        (listener, urls[name]), (health, urls[f"{name}'s"]) = listening("https"), listening("http")
        dashboard = Dashboard(listener, certs, urls[name])
        endpoints[name] = {"dashboard": dashboard, "health": health, "public_metrics": True}
    documents = in_planes(drift="Report", telemetry={"intervalSeconds": 1})
    site = (await split.running(documents, **endpoints)).site
    leaders, (summary,) = await split.leaders(), await summaries(site.kube, "f")
    assert {plane: leader.identity for plane, leader in summary.planes.items()} == leaders

    await site.submit("red", "train", [0, 1])
    (intent,) = await site.expect_intents("red", {"train": ([0, 1], "Isolated")})
    for plane in "01":
        twin = site.twins[f"spine-0-{plane}"]
        twin.load("SCHEDULER", "RW_Q3", twin.config["SCHEDULER"]["RW_Q3"] | {"weight": "1"})
    # Only the plane that the fabric's leader does not lead has traffic.
    load = traffic_on([site.topology], site.twins.values())
    load.scenario = Scenario([Job("train", ring([("leaf-0-1", f"Ethernet{n}") for n in (0, 4)]))])
    reader = await account(site, "reader", "railwright-reader")
    async with aiohttp.ClientSession() as session, running(load.run(speed=10)):
        call = Caller(session, (certs / "ca.crt").read_text())

        async def shown(name):
            root, job = f"{urls[name]}/api/v1/fabrics/f", intent["metadata"]
            paths = "", "/switches/spine-0-0", "/switches/spine-0-1"
            overview, *spines = [(await call(root + path, reader))[1] for path in paths]
            _, detail = await call(f"{root}/jobs/{job['namespace']}/{job['name']}", reader)
            return (
                [answer["live"] for answer in (overview, *spines, detail)],
                [row["name"] for row in overview["switches"] if row.get("drifted")],
                [len(spine.get("diffs", ())) for spine in spines],
                detail.get("traffic", {}).get("sentBytes", 0) > 0,
            )

        for name in "ab":
            expected = [True] * 4, ["spine-0-0", "spine-0-1"], [1, 1], True
            await eventually(lambda name=name: shown(name), expected)
        for plane, name in leaders.items():
            _, text = await call(urls[f"{name}'s"] + "/metrics")
            samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
            own = {s.name: s.labels for s in samples if s.labels.get("plane") == str(plane)}
            assert {
                "railwright_shards",
                "railwright_switches",
                "railwright_job_ports",
            } <= own.keys()
            assert ("railwright_leader" in own) == (plane == 0)

    await site.nodes.finish(site.namespace("red"), "train")
    (event,) = await site.expect_events("red", "FabricSummary")
    assert "Its hosts sent" in event["message"]
    assert "Its hosts sent 0 B" not in event["message"]
