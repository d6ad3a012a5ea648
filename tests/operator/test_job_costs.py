"""What a job's start costs the operator and the API server, by counting."""

import asyncio
from dataclasses import replace

import pytest

from railwright.executor import priority
from railwright.k8s import kinds
from railwright.k8s.client import KubeClient
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.reconcilers import intents, job_intents
from railwright.topology.inventory import Inventory
from tests.fabrics import clos
from tests.operator.site import TIMING, eventually, gpu_pod

NO_REREADS = replace(TIMING, reread=3600)


def spy(monkeypatch, cls, method, note):
    """Returns a list that gets `note(*arguments)` for each call."""
    calls, real = [], getattr(cls, method)

    def noting(self, *arguments, **options):
        calls.append(note(*arguments))
        return real(self, *arguments, **options)

    monkeypatch.setattr(cls, method, noting)
    return calls


@pytest.fixture
def no_timers(monkeypatch):
    """Leaves an intent only its switches to wake it."""
    monkeypatch.setattr(intents, "RECHECK_SECONDS", 3600)
    monkeypatch.setattr(intents, "LONGEST_SECONDS", 3600)


async def test_a_waiting_intent_wakes_only_for_its_switches(site, monkeypatch, no_timers):
    await site.running(clos(rails=1), gate=False, timing=NO_REREADS)
    hold = site.server.faults["leaf-0-0"].hold_next()
    await site.author("red", "slow", [0])
    await hold.reached.wait()
    await site.expect_intents("red", {"slow": ([0], "Programming")})
    await asyncio.sleep(0.5)  # It looks once more, on seeing its own status.
    woken = spy(monkeypatch, intents.Intents, "_condition", lambda key, _: key.partition("/")[2])
    await site.author("blue", "other", [3])
    await site.expect_intents("blue", {"other": ([3], "Isolated")})
    assert set(woken) == {"other"}
    hold.release()
    await site.expect_intents("red", {"slow": ([0], "Isolated")})


async def test_a_handover_needs_no_timer(site, no_timers):
    await site.running(clos(rails=1), timing=NO_REREADS)
    await site.submit("red", "first", [0, 3])
    await site.expect_running_pods("red", 2)
    await site.submit("blue", "second", [0, 3])
    await site.nodes.finish(site.namespace("red"), "first")
    await site.expect_running_pods("blue", 2)
    await site.expect_intents("red", {})


async def test_a_job_is_resolved_once_and_only_its_ports_are_written_first(site, monkeypatch):
    await site.running(clos(rails=1), timing=NO_REREADS)
    monkeypatch.setattr(priority, "EXPECTED_SECONDS", 3600)
    monkeypatch.setattr(priority.Priority, "seconds_to_defer", lambda self, *_: self.outranks())
    monkeypatch.setattr(priority, "DEFAULT_SECONDS", 3600)
    resolved = spy(monkeypatch, Inventory, "resolve", lambda intent: intent.name)
    patched = spy(monkeypatch, KubeClient, "patch", lambda kind, name, body, *_: (kind.kind, body))
    await site.submit("red", "job", [0, 3])
    await site.expect_intents("red", {"job": ([0, 3], "Isolated")})
    assert len(resolved) == 1
    ours = [kind for kind, body in patched if kind == "FabricIntent" or "released" in str(body)]
    assert ours[:3] == ["FabricIntent", "Pod", "Pod"]


async def unbound_job(site, size):
    """Creates a Job that no scheduler takes, and returns its pods' names."""
    template = {"spec": gpu_pod(schedulerName="none")}
    spec = {"parallelism": size, "completions": size, "template": template}
    metadata = {"name": "job", "namespace": site.namespace("red")}
    await site.kube.create(kinds.JOB, {"metadata": metadata, "spec": spec})

    async def count():
        return len(await site.pods("red"))

    await eventually(count, size)
    return [pod["metadata"]["name"] for pod in await site.pods("red")]


async def bind(site, pod, node):
    binding = kinds.Kind("v1", "Binding", f"pods/{pod}/binding", namespaced=True)
    metadata = {"name": pod, "namespace": site.namespace("red")}
    await site.kube.create(binding, {"metadata": metadata, "target": {"name": f"n{node}"}})


async def test_a_job_of_known_size_starts_and_ends_with_no_timer(site, monkeypatch):
    timers = "GATHER", "LONGEST_GATHER", "DEPARTURE", "_BURST", "_COUNT"
    for name in timers:
        monkeypatch.setattr(job_intents, f"{name}_SECONDS", 3600)
    await site.running()
    specs, patch = [], KubeClient.patch

    async def noting_if_stored(client, kind, name, body, *others, **options):
        """A patch that loses a race with the status is sent again."""
        answer = await patch(client, kind, name, body, *others, **options)
        specs.append(body.get("spec"))
        return answer

    monkeypatch.setattr(KubeClient, "patch", noting_if_stored)
    await site.submit("red", "job", [0, 1, 3])
    await site.expect_running_pods("red", 3)
    await site.nodes.finish(site.namespace("red"), "job")
    await site.expect_intents("red", {})
    assert [spec["members"] for spec in specs if spec] == [[]]


async def test_a_pause_in_a_jobs_bindings_splits_it_only_if_the_rest_do_not_fit(site, monkeypatch):
    monkeypatch.setattr(job_intents, "GATHER_SECONDS", 0.1)
    monkeypatch.setattr(job_intents, "LONGEST_GATHER_SECONDS", 3600)
    await site.running()
    first, second, third = await unbound_job(site, 3)
    await bind(site, first, 0)
    await asyncio.sleep(1)
    await bind(site, second, 1)
    assert await site.intents("red") == []
    verdict = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    status, namespace = {"status": {"conditions": [verdict]}}, site.namespace("red")
    await site.kube.patch(kinds.POD, third, status, namespace, subresource="status")
    (intent,) = await site.expect_intents("red", {"job": ([0, 1], "Isolated")})
    assert intent["metadata"]["generation"] == 1


async def test_a_job_starts_although_no_scheduler_ever_tries_its_last_pod(site, monkeypatch):
    monkeypatch.setattr(job_intents, "LONGEST_GATHER_SECONDS", 0.5)
    await site.running()
    first, _ = await unbound_job(site, 2)
    await bind(site, first, 0)
    await site.expect_running_pods("red", 1)


async def test_a_node_that_another_job_needs_is_given_up_at_once(site, monkeypatch):
    monkeypatch.setattr(job_intents, "DEPARTURE_SECONDS", 3600)
    await site.running(timing=NO_REREADS)
    await site.submit("red", "first", [0, 3])
    await site.expect_running_pods("red", 2)
    await site.submit("blue", "second", [0])
    (pod,) = (pod for pod in await site.pods("red") if pod["spec"]["nodeName"] == "n0")
    name, ended = pod["metadata"]["name"], {"status": {"phase": "Succeeded"}}
    await site.kube.patch(kinds.POD, name, ended, site.namespace("red"), subresource="status")
    await site.expect_running_pods("blue", 1)
    await site.expect_intents("red", {"first": ([3], "Isolated")})


async def test_a_backlog_of_statuses_and_labels_waits_for_a_release(site, monkeypatch):
    await site.running(timing=NO_REREADS)
    for name in ("EXPECTED_SECONDS", "DEFAULT_SECONDS"):
        monkeypatch.setattr(priority, name, 3600)
    hold = site.server.faults["leaf-0-0"].hold_next()
    await site.submit("red", "job", [0])
    await hold.reached.wait()
    labels = (await site.kube.get(kinds.NODE, "n3"))["metadata"]["labels"]
    ours = dict.fromkeys(key for key in labels if "railwright" in key)
    await site.kube.patch(kinds.NODE, "n3", {"metadata": {"labels": ours}})
    patched = spy(monkeypatch, KubeClient, "patch", lambda kind, *_: kind.kind)
    await asyncio.sleep(1)
    assert not {"Node", "Switch"} & {*patched}
    hold.release()

    async def has_caught_up():
        return {"Node", "Switch"} <= {*patched}

    await eventually(has_caught_up)
    assert patched.index("Pod") < min(patched.index("Node"), patched.index("Switch"))


async def test_news_of_the_whole_fabric_is_urgent_only_to_intents_with_pods(site, monkeypatch):
    await site.running(clos(rails=1), timing=NO_REREADS)
    reconcilers, wait = set(), intents.Intents._wait
    monkeypatch.setattr(
        intents.Intents, "_wait", lambda self, *rest: (reconcilers.add(self), wait(self, *rest))
    )
    hold = site.server.faults["leaf-0-0"].hold_next()
    await site.author("red", "written", [0])
    await hold.reached.wait()
    await site.submit("blue", "job", [1])
    await site.expect_intents("blue", {"job": ([1], "Programming")})
    (reconciler,) = reconcilers
    added = spy(monkeypatch, WorkQueue, "add", lambda keys, rank=None: (str(keys), rank))
    reconciler.reconsider()
    assert {"written" in keys: rank for keys, rank in added} == {
        True: priority.Rank.REVOCATION,
        False: priority.Rank.RELEASE,
    }
    hold.release()
