"""The chart's operator, as pods, against the gate's image under real kubelets."""

import os
import signal
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from time import time

import pytest

from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS
from railwright.lab.kubelet_site import TRAINER, job
from railwright.lab.kubelets import images
from railwright.operator.sources.pods import GATE, NUDGED_ANNOTATION
from tests.lab.kubelets.conftest import FABRIC
from tests.operator.site import eventually
from tests.witness import passing

pytestmark = pytest.mark.asyncio(loop_scope="session")

LEAF = "rail-1"
QUOTA = kinds.Kind("v1", "ResourceQuota", "resourcequotas", namespaced=True)


@asynccontextmanager
async def slow_leaf(site):
    """Its next Set waits until the block ends."""
    hold = site.twins.server.faults[LEAF].hold_next()
    try:
        yield
    finally:
        hold.release()


@asynccontextmanager
async def gate_settings(site, **gate):
    async def settle(value):
        await site.client.patch(API_KINDS["Fabric"], "training", {"spec": {"gate": value}})
        await site.until("Fabric", is_current, "the operator has seen the edit")

    def is_current(fabrics):
        (fabric,) = fabrics
        seen = {condition["observedGeneration"] for condition in fabric["status"]["conditions"]}
        return seen == {fabric["metadata"]["generation"]}

    await settle(gate)
    try:
        yield
    finally:
        await settle(None)


def status_of(process):
    lines = (process / "status").read_text().splitlines()
    return {name: value.split() for name, value in (line.split(":", 1) for line in lines)}


def gate_process_of(pod):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            status = status_of(process)
            is_in_pod = pod["metadata"]["uid"] in (process / "cgroup").read_text()
            if is_in_pod and status["Name"] == [GATE] and status["NSpid"][-1] == "1":
                return process
    raise AssertionError("The pod's waiter is not running")


@asynccontextmanager
async def released_but_paused(site, name):
    """A pod whose start gate is stopped before it sees its release, and the release file."""
    with ExitStack() as stack:
        async with slow_leaf(site):
            (pod,) = await site.submit("vision", name, ["node-0"])
            await site.line_from(pod, GATE)
            waiter = gate_process_of(pod)
            os.kill(int(waiter.name), signal.SIGSTOP)
            stack.callback(os.kill, int(waiter.name), signal.SIGCONT)
        uid, node = pod["metadata"]["uid"], Path("/proc", *status_of(waiter)["PPid"], "root")
        volumes = node / f"var/lib/kubelet/pods/{uid}/volumes/kubernetes.io~downward-api"
        await expect_text(release := volumes / GATE / "training/released", uid)
        yield pod, release


async def expect_text(file, text):
    async def probe():
        with suppress(FileNotFoundError):
            return file.read_text()

    await eventually(probe, text)


async def reread(site, pod):
    return await site.client.get(kinds.POD, pod["metadata"]["name"], pod["metadata"]["namespace"])


async def ending_of_gate(site, pod):
    async def ending():
        statuses = (await reread(site, pod))["status"].get("initContainerStatuses", [{}])
        return statuses[0].get("state", {}).get("terminated")

    async def has_ended():
        return bool(await ending())

    await eventually(has_ended)
    return await ending()


def permits(site):
    return passing(site.twins.server.switches[LEAF], FABRIC.topologies["training"])


async def test_a_container_starts_only_once_its_permits_are_on_the_switch(site):
    async with slow_leaf(site):
        pods = await site.submit("vision", "train", ["node-0", "node-1"])
        for pod in pods:
            reason = await site.line_from(pod, GATE, LEAF)
            assert reason.text.startswith("Waiting for fabric training: Pro")
            assert site.kubelets.log_of(pod, TRAINER) == []
        assert permits(site) == set()
        answered = time()
    for pod in pods:
        assert (await site.line_from(pod, TRAINER)).time > answered
        assert permits(site) == {("node-0", "node-1"), ("node-1", "node-0")}
        assert site.kubelets.log_of(pod, GATE)[-1].text.startswith("Released after ")
        assert pod["spec"]["initContainers"][0]["image"] == images.GATE


async def test_a_release_that_the_kubelet_missed_is_sent_again_and_that_wait_counts(site):
    async with released_but_paused(site, "missed") as (pod, release):
        # More often than the kubelet would come round by itself.
        for _ in range(3):
            release.write_text("")
            await expect_text(release, pod["metadata"]["uid"])
        assert NUDGED_ANNOTATION in (await reread(site, pod))["metadata"]["annotations"]
    await site.line_from(pod, TRAINER)
    first, *_, last = site.kubelets.log_of(pod, GATE)

    def is_timed(intents):
        return "gateSeconds" in intents[0].get("status", {})

    (intent,) = await site.until("FabricIntent", is_timed, "the wait is on record")
    # A kubelet gives whole seconds.
    assert intent["status"]["gateSeconds"] > last.time - first.time - 1


async def test_a_release_is_withdrawn_from_a_container_that_has_yet_to_see_it(site):
    faults = site.twins.server.faults[LEAF]
    try:
        async with released_but_paused(site, "withdrawn") as (pod, release):
            faults.unreachable = True
            site.twins.server.break_streams(LEAF)
            await expect_text(release, "withdrawn")
        await site.line_from(pod, GATE, "SwitchUnread")
        assert site.kubelets.log_of(pod, TRAINER) == []
    finally:
        back, faults.unreachable = time(), False
    assert (await site.line_from(pod, TRAINER)).time > back


async def test_a_timeout_raises_a_warning_and_the_pod_waits_on(site):
    async def warnings():
        events = await site.client.list(kinds.EVENT, "vision", fields="reason=GateTimeout")
        return [e["type"] for e in events if e["involvedObject"]["uid"] == pod["metadata"]["uid"]]

    async with gate_settings(site, timeoutSeconds=1), slow_leaf(site):
        (pod,) = await site.submit("vision", "patient", ["node-0"])
        await eventually(warnings, ["Warning"])
        await site.line_from(pod, GATE, LEAF)
    await site.line_from(pod, TRAINER)
    assert "failed" not in (await site.client.get(kinds.JOB, "patient", "vision"))["status"]


async def test_a_timeout_that_is_to_fail_the_pod_says_why_in_its_status(site):
    async with gate_settings(site, timeoutSeconds=1, onTimeout="Fail"), slow_leaf(site):
        (pod,) = await site.submit("vision", "hasty", ["node-0"])
        ending = await ending_of_gate(site, pod)
    assert ending["exitCode"] == 1
    assert "Gave up after 1 s on fabric training" in ending["message"]
    assert site.kubelets.log_of(pod, TRAINER) == []


async def test_a_held_pod_that_is_deleted_stops_on_the_signal(site):
    async with slow_leaf(site):
        (pod,) = await site.submit("vision", "deleted", ["node-0"])
        await site.line_from(pod, GATE)
        name, kept = pod["metadata"]["name"], [*pod["metadata"]["finalizers"], "example.com/kept"]
        await site.client.patch(kinds.POD, name, {"metadata": {"finalizers": kept}}, "vision")
        try:
            await site.client.delete(kinds.JOB, "deleted", "vision")
            ending = await ending_of_gate(site, pod)
        finally:
            await site.client.patch(kinds.POD, name, {"metadata": {"finalizers": None}}, "vision")
    assert ending["exitCode"] == 1
    assert "The pod was stopped before its release." in ending["message"]


async def test_a_pod_that_just_fits_its_quota_starts(site):
    size = {"cpu": "100m", "memory": "32Mi"}
    hard = {f"{part}.{name}": size[name] for part in ("requests", "limits") for name in size}
    quota = {"metadata": {"name": "tight", "namespace": "speech"}, "spec": {"hard": hard}}
    manifest = job("speech", "small", ["node-2"])
    manifest["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] |= size

    async def used():
        return (await site.client.get(QUOTA, "tight", "speech"))["status"].get("used")

    await site.client.create(QUOTA, quota)
    try:
        await eventually(used, dict.fromkeys(hard, "0"))
        await site.client.create(kinds.JOB, manifest)
        await eventually(used, hard)
        (pod,) = await site.bound_pods("speech", "small", 1)
        await site.line_from(pod, TRAINER)
        await site.line_from(pod, GATE, "Released")
    finally:
        await site.client.delete(QUOTA, "tight", "speech")


async def test_the_operators_token_opens_a_gate_whose_volume_shows_no_release(site):
    async def start_copy(name):
        """Of the pod's gate container, as a pod that nothing will annotate."""
        gate = pod["spec"]["initContainers"][0]
        (volume,) = (volume for volume in pod["spec"]["volumes"] if volume["name"] == GATE)
        mounts = [mount for mount in gate["volumeMounts"] if mount["name"] == GATE]
        command = [GATE, "--timeout=1", "training"]
        container = gate | {"command": command, "volumeMounts": mounts}
        spec = {"containers": [container], "volumes": [volume], "restartPolicy": "Never"}
        metadata = {"name": name, "namespace": "default"}
        body = {"metadata": metadata, "spec": spec | {"nodeName": "node-5"}}
        return await site.client.create(kinds.POD, body)

    async with slow_leaf(site):
        (pod,) = await site.submit("vision", "asking", ["node-0"])
        await site.line_from(await start_copy("early"), GATE, "Gave up")
    await site.line_from(pod, TRAINER)
    await site.line_from(await start_copy("late"), GATE, "Released")
