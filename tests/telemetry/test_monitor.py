"""The Monitor over gRPC, on twins whose time passes only when a test says."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from railwright.api.switch import Management
from railwright.lab.twin import TwinServer
from railwright.lab.twin.gnmi.streams import Stream
from railwright.lab.twin.load.scenario import PauseStorm
from railwright.operator.metrics import Metrics
from railwright.sonic.credentials import Credentials
from railwright.sonic.stream import CounterStream
from railwright.telemetry import collector
from railwright.telemetry.follower import Follower
from railwright.telemetry.monitor import Monitor
from railwright.telemetry.pacer import Pacer
from tests.lab.twin.loaded import BLUE, GBPS, HOST, NEIGHBOUR, RED, fabric, loaded

LEAF = HOST[0]
ROOT = Path(__file__).parents[2]


async def until(is_so):
    async with asyncio.timeout(60):
        while not is_so():
            await asyncio.sleep(0.005)


class Watched:
    def __init__(self, traffic, server):
        self.traffic, self.server = traffic, server
        inputs, _ = fabric()
        topology = inputs.topologies["f"]

        async def credentials():
            return Credentials()

        def connect(management, login, asic):
            host, port = server.address(management.address.removesuffix(".invalid")).split(":")
            where = Management(address=host, port=int(port), transport="InsecurePlaintext")
            return CounterStream(where, login, asic=asic)

        self.monitor = Monitor(lambda: topology, credentials, connect=connect, tick=0.01)
        for key, claim in inputs.claims["f"].items():
            self.monitor.hold(key, tenant=claim.owner, owner=claim.owner, ports=claim.ports)
        self.polls = dict.fromkeys(traffic.switches, 0)

    async def run_for(self, seconds):
        """And then until each switch that answers has been sampled since."""
        self.traffic.advance(seconds)
        before = dict(self.polls)
        await until(lambda: all(self.polls[name] > before[name] + 1 for name in before))

    async def state(self, state):
        await until(lambda: self.monitor.switches[LEAF].state == state)
        return self.monitor.switches[LEAF]

    def sent_seconds(self, key=RED):
        """For how long its three hosts would have sent what it was billed."""
        return round(self.monitor.totals(key).counts.received_bytes / (3 * 160 * GBPS), 1)

    def scrape(self):
        metrics = Metrics()
        with metrics.telemetry.reading({"fabric": "f"}, self.monitor):
            text = generate_latest(metrics.registry).decode()
        return [*text_string_to_metric_families(text)]

    def series(self, name):
        samples = (s for family in self.scrape() for s in family.samples)
        return [(s.labels, s.value) for s in samples if s.name == f"railwright_{name}"]


@pytest.fixture
def watch(monkeypatch):
    @asynccontextmanager
    async def watching(*faults, **options):
        traffic = loaded(*faults, **options)
        traffic.advance(0)
        async with TwinServer(traffic.switches.values()) as server:
            watched, sample = Watched(traffic, server), Follower._try_sample

            async def counted(follower):
                is_sampled = await sample(follower)
                watched.polls[follower._name] += 1
                return is_sampled

            monkeypatch.setattr(Follower, "_try_sample", counted)
            monkeypatch.setattr(Follower, "_sleep_until_due", lambda *_: asyncio.sleep(0))
            monkeypatch.setattr(Pacer, "turn", lambda _: asyncio.sleep(0.02))
            monkeypatch.setattr("railwright.telemetry.follower.LONGEST_BACKOFF_SECONDS", 0.02)
            running = asyncio.create_task(watched.monitor.run())
            try:
                await watched.run_for(0)
                yield watched
            finally:
                running.cancel()
                await asyncio.wait([running])

    return watching


@pytest.mark.parametrize("version", ["202505", "202605"])
async def test_jobs_are_billed_their_traffic_across_a_lost_connection(watch, version):
    async with watch(version=version) as watched:
        await watched.run_for(30)
        assert (watched.sent_seconds(RED), watched.sent_seconds(BLUE)) == (30, 30)
        watched.server.faults[LEAF].unreachable = True
        watched.server.break_streams(LEAF)
        assert (await watched.state("Failing")).congestion is None
        assert ({"fabric": "f", "switch": LEAF}, 0) in watched.series("switch_telemetry_up")
        await watched.run_for(30)
        assert watched.sent_seconds() == 50

        watched.server.faults[LEAF].unreachable = False
        await watched.state("Streaming")
        assert watched.sent_seconds() == 60
        assert watched.monitor.tenants()["red"].permitted_packets > 0


async def test_a_large_fabric_connects_for_each_sample_and_loses_no_count(watch, monkeypatch):
    monkeypatch.setattr("railwright.telemetry.follower.MOST_OPEN_STREAMS", 1)
    async with watch() as watched:
        await watched.run_for(30)
        assert watched.sent_seconds() == 30
        assert len(watched.server.cards[LEAF]._established) >= watched.polls[LEAF]


async def test_a_reboot_loses_an_interval_and_no_total_falls_or_leaps(watch):
    async with watch() as watched:
        await watched.run_for(60)
        watched.traffic.switches[LEAF].restart()
        await watched.run_for(0)
        await watched.state("Streaming")
        assert watched.sent_seconds() == 60
        await watched.run_for(30)
        assert watched.sent_seconds() == 90
        assert watched.monitor.totals(RED).counts.drops == 0


async def test_a_storm_is_billed_to_its_job_and_names_its_port(watch):
    async with watch() as watched:
        watched.traffic.scenario = replace(watched.traffic.scenario, faults=[PauseStorm(HOST)])
        await watched.run_for(30)
        assert "1 pause storm" in watched.monitor.totals(RED).summary()
        assert "storm" not in watched.monitor.totals(BLUE).summary()
        worst = {"fabric": "f", "switch": LEAF, "port": HOST[1], "peer": "n2"}
        assert watched.series("port_congestion_level")[0] == (worst, 4)


async def test_a_switch_that_counts_nothing_says_what_to_enable(watch):
    async with watch(without=["FLEX_COUNTER_TABLE"]) as watched:
        assert "enable them in FLEX_COUNTER_TABLE" in (await watched.state("NoCounters")).problem
        assert watched.series("switch_received_bytes_total") == []


async def test_series_are_bounded_and_end_with_their_job(watch, monkeypatch):
    monkeypatch.setattr(collector, "MOST_JOBS", 1)
    monkeypatch.setattr(collector, "MOST_PORTS", 1)
    async with watch(PauseStorm(HOST), PauseStorm(NEIGHBOUR)) as watched:
        await watched.run_for(30)
        assert len(watched.series("job_ports")) == 1
        assert len(watched.series("port_congestion_level")) == 1
        for key in (RED, BLUE):
            watched.monitor.end(key)
        assert watched.series("job_ports") == []


def test_the_alerts_grafana_and_the_manual_name_only_metrics_that_are_exported():
    endings = {"counter": ["_total"], "histogram": ["_bucket", "_count", "_sum"]}
    families = [*Metrics().registry.collect()]
    exported = {f.name + ending for f in families for ending in endings.get(f.type, [""])}
    alerts = (ROOT / "deploy/monitoring/alerts.yaml").read_text()
    panels = json.dumps(json.loads((ROOT / "deploy/monitoring/grafana.json").read_text()))
    for text in (alerts, panels):
        used = set(re.findall(r"railwright_\w+", text))
        assert len(used) > 10
        assert used <= exported | {family.name for family in families if family.type == "histogram"}
    manual = (ROOT / "docs/reference/metrics.md").read_text()
    rules = (rule for group in yaml.safe_load(alerts)["groups"] for rule in group["rules"])
    assert {rule["alert"] for rule in rules} == set(re.findall(r"`(Railwright\w+)`", manual))


@pytest.mark.parametrize("order", [list, reversed])
async def test_an_answer_that_stalls_between_tables_is_dated_by_its_counters(
    watch, monkeypatch, order
):
    """Dated by another table, they would seem to have risen faster than a port can send."""
    poll, send, stalls = Stream._poll, Stream._send, []

    async def in_order(stream):
        feeds = sorted(stream._feeds, key=lambda feed: feed.subscription.path.elem[0].name)
        stream._feeds = [*order(feeds)]  # SONiC's server has them in a Go map.
        return await poll(stream)

    async def stalling(stream, feed, found):
        await send(stream, feed, found)
        if stalls and stream._switch.name == LEAF and feed is stream._feeds[0]:
            watched.traffic.advance(stalls.pop())

    monkeypatch.setattr(Stream, "_poll", in_order)
    monkeypatch.setattr(Stream, "_send", stalling)
    async with watch() as watched:
        stalls.append(60)
        await until(lambda: not stalls)
        await watched.run_for(0)
        assert watched.sent_seconds() == 60
