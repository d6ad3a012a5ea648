"""Several replicas, and several fabrics."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from railwright.k8s import kinds
from railwright.k8s.client import KubeClient
from railwright.k8s.lease import Leadership, LeadershipLost
from railwright.k8s.names import REPLICA_PREFIX
from railwright.lab.cluster.start_gate import gate_log
from railwright.operator.controller import Settings
from railwright.operator.manager import Operator
from tests.fabrics import FIXED_RULES, clos
from tests.k8s.support import running
from tests.operator.chart import NAMESPACE
from tests.operator.replicas import running_replicas
from tests.operator.site import TIMING, eventually


def two_fabrics():
    """`g` has the nodes of `f`, on switches of its own."""
    second = [
        document for document in clos(nodes=3, rails=1) if document["kind"] in ("Fabric", "Switch")
    ]
    text = (
        json.dumps(second)
        .replace('"f"', '"g"')
        .replace("leaf-", "gleaf-")
        .replace("spine-", "gspine-")
    )
    return [*clos(nodes=3, rails=1), *json.loads(text)]


async def holders(site):
    lease = await site.kube.get(kinds.LEASE, "railwright-f", NAMESPACE)
    return {lease["spec"].get("holderIdentity")}


async def samples(replicas):
    found = {}
    async with aiohttp.ClientSession() as session:
        for replica in replicas.by_pid.values():
            async with session.get(f"http://127.0.0.1:{replica.health_port}/metrics") as response:
                for family in text_string_to_metric_families(await response.text()):
                    found |= {(s.name, *sorted(s.labels.values())): s.value for s in family.samples}
    return found


async def test_two_processes_serve_two_fabrics_and_a_pod_waits_for_both(site, tmp_path):
    await site.build(two_fabrics())
    async with (
        running_replicas(site, tmp_path, "--public-metrics") as replicas,
        running(replicas.probe()),
    ):
        for fabric in "fg":
            await site.expect("Fabric", fabric, "Converged")
        await site.expect_gate()
        slow = site.server.faults["gleaf-0-0"].hold_next()
        await site.submit("red", "train", [0])
        await site.expect_held("red", {0: True})
        (pod,) = await site.pods("red")
        lines = []
        async for line in gate_log(site.kube, pod):
            lines.append(line)
            if "Programming" in line:
                await eventually(lambda: has_release(site, "f"))
                assert (await samples(replicas))["railwright_pods_held", "g"] == 1
                assert (site.owners("leaf-0-0"), site.owners("gleaf-0-0")) == ({"red"}, set())
                slow.release()
        assert "Waiting for fabric g: Programming: gleaf-0-0: its rules are not yet Active" in lines
        assert lines[-1].startswith("Released after")

        leaf = site.twins["leaf-0-0"]
        leaf.load("FLEX_COUNTER_TABLE", "PORT", {"FLEX_COUNTER_STATUS": "disable"})
        # A job's Set reads the whole switch only if a table that it touches has changed.
        leaf.load("ACL_TABLE", "SITE", {"type": "L3", "stage": "ingress"})
        leaf.load(
            "ACL_RULE", "SITE|1", {"PRIORITY": "1", "PACKET_ACTION": "DROP", "IP_PROTOCOL": "2"}
        )
        await site.submit("red", "another", [1])
        expected = {
            ("railwright_leader", "f"): 1,
            ("railwright_leader", "g"): 1,
            ("railwright_gate_seconds_count", "g"): 2,
            ("railwright_pods_held", "g"): 0,
            ("railwright_drift_repairs_total", "Drifted", "f"): 1,
            ("railwright_set_seconds_count", "counters", "f", "ok"): 1,
            ("railwright_rules", "f", "leaf-0-0"): FIXED_RULES + 2,
            ("railwright_rule_budget", "f", "leaf-0-0"): 1000,
            ("railwright_switches", "Converged", "g"): 2,
        }

        async def measured():
            found = await samples(replicas)
            return {key: found.get(key) for key in expected}

        await eventually(measured, expected)
    logs = [
        json.loads(line) for log in tmp_path.glob("*.log") for line in log.read_text().splitlines()
    ]
    assert all(entry.keys() >= {"time", "level", "logger", "message"} for entry in logs)
    assert any((e.get("switch"), e.get("stage")) == ("gleaf-0-0", "permits") for e in logs)


async def has_release(site, fabric):
    (pod,) = await site.pods("red")
    return f"released.railwright.dev/{fabric}" in pod["metadata"]["annotations"]


@asynccontextmanager
async def standby(site, deaf_to):
    """Yields the event without which its watches of these kinds deliver nothing."""
    hears = asyncio.Event()
    async with KubeClient.connect(site.release.kubeconfig) as client:
        events = client.events

        async def held_back(kind, *args, **options):
            async for event in events(kind, *args, **options):
                if kind.kind in deaf_to:
                    await hears.wait()
                yield event

        client.events = held_back
        operator = Operator(
            client,
            Settings(lease_seconds=3, timing=TIMING, identity="standby", on_event=site.sent.append),
        )

        async def is_ready():
            return operator.is_ready()

        async with running(operator.run()):
            await eventually(is_ready)
            yield hears


async def take_over_a_job_unheard_of(site):
    await site.submit("red", "train", [0, 3])
    (intent,) = await site.expect_intents("red", {"train": ([0, 3], "Isolated")})
    await site.expect("FabricIntent", intent["metadata"]["name"], "Tuned", "red", of="Tuned")
    await site.stop()

    async def is_led():
        return await holders(site) != {None}

    await eventually(is_led)
    return site.sets()


async def test_a_new_leader_revokes_no_pod_that_its_cache_has_yet_to_see(site):
    await site.running()
    async with standby(site, {"Pod"}):
        before = await take_over_a_job_unheard_of(site)
        await site.two_reads_of_each_switch()
        await site.expect_intents("red", {"train": ([0, 3], "Isolated")})
        assert site.sets() == before


async def test_a_new_leader_touches_no_switch_until_it_has_seen_every_intent(site):
    await site.running()
    async with standby(site, {"Pod", "FabricIntent"}) as hears:
        before = await take_over_a_job_unheard_of(site)
        site.sent.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(site.two_reads_of_each_switch(), 1)
        assert site.sent == []
        hears.set()
        await site.two_reads_of_each_switch()
        assert site.sets() == before


@pytest.mark.parametrize("prefix", ["railwright-f", REPLICA_PREFIX])
async def test_a_stop_that_meets_the_loss_of_the_lease_still_stops(site, monkeypatch, prefix):
    holding, terms, hold = asyncio.Event(), [], Leadership.hold

    async def lost_as_it_is_cancelled(self):
        if not self.name.startswith(prefix):
            await hold(self)
        terms.append(self)
        holding.set()
        try:
            await asyncio.Future()
        finally:
            if len(terms) == 1:
                raise LeadershipLost("It ran out")

    monkeypatch.setattr(Leadership, "hold", lost_as_it_is_cancelled)
    await site.build()
    site.start(gate=False, sharding=True)
    await asyncio.wait_for(holding.wait(), 45)
    site.operator.cancel()

    async def outcome():
        return site.operator.done(), len(terms)

    await eventually(outcome, (True, 1))
