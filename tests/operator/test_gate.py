"""The gate's promise, from a pod's making to the end of its gate container."""

import asyncio
import re

import pytest

from railwright.k8s import kinds, store
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import KubeError
from railwright.lab.cluster.start_gate import is_held
from railwright.operator.reconcilers import gate
from railwright.operator.sources.pods import GATED_LABEL, NUDGED_ANNOTATION, WAITING_PREFIX
from tests.fabrics import clos, isolation_rules, resource, spec_of
from tests.operator.site import condition, eventually, gpu_pod
from tests.witness import passing

NEAR, FAR = "leaf-0-0", "leaf-1-0"
QUOTA = kinds.Kind("v1", "ResourceQuota", "resourcequotas", namespaced=True)
LIMIT_RANGE = kinds.Kind("v1", "LimitRange", "limitranges", namespaced=True)


async def new_namespace(site, name):
    await site.kube.create(kinds.NAMESPACE, {"metadata": {"name": site.namespace(name)}})
    await site.expect_account(name)


async def expect_told(site, tenant, *reasons):
    async def told():
        marks = (pod["metadata"]["annotations"] for pod in await site.pods(tenant))
        return [mark.get(f"{WAITING_PREFIX}f", "").partition(":")[0] for mark in marks]

    await eventually(told, [*reasons])


def break_isolation(site, leaf):
    """Returns the hold on the Set that would repair it."""
    hold = site.server.faults[leaf].hold_next()
    for name in isolation_rules(site.twins[leaf].config):
        site.twins[leaf].load("ACL_RULE", name, None)
    return hold


async def test_a_job_is_held_while_another_leaf_is_open_and_a_running_one_is_told(site):
    await site.running()
    await site.submit("blue", "old", [1])
    await site.expect_running_pods("blue", 1)
    hold = break_isolation(site, FAR)
    await hold.reached.wait()
    await site.submit("red", "new", [0])
    await site.expect_intents("blue", {"old": ([1], "IsolationBroken")})
    await expect_told(site, "red", "IsolationBroken")
    await site.expect_held("red", {0: True})
    await site.expect_held("blue", {1: True})  # Or a restart of its node would start it again.
    hold.release()
    await site.expect_running_pods("red", 1)
    await site.expect_held("blue", {1: False})


async def test_a_release_is_withdrawn_from_a_pod_that_has_yet_to_start(site, monkeypatch):
    monkeypatch.setattr(gate, "WITHDRAW_SECONDS", 3600)
    await site.running()
    site.nodes.silent.add("n0")
    await site.submit("red", "slow", [0])
    await site.expect_held("red", {0: False})
    site.server.faults[NEAR].unreachable = True
    await expect_told(site, "red", "SwitchUnread")
    await site.expect_held("red", {0: True})
    await site.expect("Switch", NEAR, "SwitchUnread")
    await asyncio.sleep(2 * gate.EXPLAIN_SECONDS)  # Its intent stays Ready, and is looked at again.
    await expect_told(site, "red", "SwitchUnread")
    site.server.faults[NEAR].unreachable = False
    await site.expect_held("red", {0: False})

    hold = break_isolation(site, FAR)
    await site.expect_held("red", {0: True})
    await site.kube.delete(kinds.JOB, "slow", site.namespace("red"))

    async def is_deleted():
        return "deletionTimestamp" in (await site.pods("red"))[0]["metadata"]

    await eventually(is_deleted)
    hold.release()
    # It may have started before the withdrawal, so only its kubelet can say that it has stopped.
    await site.expect_intents("red", {"slow": ([0], "Isolated")})
    await site.two_reads_of_each_switch()
    assert site.owners(NEAR) == {"red"}


async def test_a_pod_is_prodded_until_its_gate_ends_and_is_timed_to_that_end(site, monkeypatch):
    monkeypatch.setattr(gate, "NUDGE_SECONDS", 0.5)
    await site.running()
    site.nodes.silent.add("n0")
    await site.submit("red", "train", [0])
    prods = set()

    async def prodded_thrice():
        for pod in await site.pods("red"):
            prods.add(pod["metadata"]["annotations"].get(NUDGED_ANNOTATION))
        return len(prods - {None}) >= 3

    async def gate_seconds():
        return (await site.intents("red"))[0]["status"].get("gateSeconds", 0)

    await eventually(prodded_thrice)
    assert await gate_seconds() == 0
    site.nodes.silent.clear()
    await site.expect_running_pods("red", 1)  # The simulated kubelet acts only on an update.

    async def is_timed():
        return await gate_seconds() > 0

    await eventually(is_timed)


@pytest.mark.parametrize(("policy", "flags"), [("Wait", []), ("Fail", ["--timeout=1"])])
async def test_a_timeout_is_a_warning_on_the_pod_and_fails_it_only_if_asked(site, policy, flags):
    await site.running(clos(rails=1, gate={"timeoutSeconds": 1, "onTimeout": policy}))
    site.server.faults[NEAR].unreachable = True
    await site.expect("Switch", NEAR, "SwitchUnread")
    await site.submit("red", "train", [0])
    (event,) = await site.expect_events("red", "GateTimeout")
    (pod,) = await site.pods("red")
    assert (event["type"], event["involvedObject"]["uid"]) == ("Warning", pod["metadata"]["uid"])
    assert f"at the gate of Fabric f: SwitchUnread: {NEAR}" in event["message"]
    assert pod["spec"]["initContainers"][0]["command"] == ["railwright-gate", *flags, "f"]


async def test_the_gate_costs_no_quota_and_passes_the_namespaces_limits(site):
    await site.running()
    metadata = {"name": "tight", "namespace": site.namespace("red")}
    hard = {"requests.cpu": "100m", "limits.cpu": "200m", "requests.memory": "128Mi"}
    limits = [{"type": "Container", "min": {"memory": "128Mi"}}]
    await site.kube.create(LIMIT_RANGE, {"metadata": metadata, "spec": {"limits": limits}})
    await site.kube.create(QUOTA, {"metadata": metadata, "spec": {"hard": hard}})
    status = {"status": {"hard": hard, "used": dict.fromkeys(hard, "0")}}  # No controller runs.
    await site.kube.patch(QUOTA, "tight", status, metadata["namespace"], subresource="status")

    def asking(cpu):
        spec = gpu_pod()
        size = spec["containers"][0]["resources"]
        size["requests"], size["limits"]["cpu"] = {"cpu": cpu, "memory": "128Mi"}, "200m"
        return spec

    async def refusal():
        try:
            await site.admitted("red", asking("101m"))
        except KubeError as error:
            return "exceeded quota: tight, requested: requests.cpu=101m" in str(error)

    await eventually(refusal)
    assert GATED_LABEL in (await site.admitted("red", asking("100m")))["metadata"]["labels"]


async def test_a_pod_made_right_after_its_tenant_is_gated_and_is_that_tenants(site, monkeypatch):
    await site.running()
    await new_namespace(site, "teal")
    is_read = asyncio.Event()
    monkeypatch.setattr(store.Store, "_wait_for_quiet", lambda _: is_read.wait())
    spec = {"namespaces": [site.namespace("teal")]}
    await site.kube.create(API_KINDS["Tenant"], resource("Tenant", "teal", spec))
    await site.submit("teal", "first", [0])
    await expect_told(site, "teal", "Progressing")
    await site.expect_held("teal", {0: True})
    is_read.set()
    await site.expect_running_pods("teal", 1)
    assert site.owners(NEAR) == {"teal"}


async def test_a_pod_of_no_tenant_starts_once_its_ports_have_no_owner_and_keeps_them_so(site):
    await site.running()
    await new_namespace(site, "nobody")
    await site.submit("red", "before", [0], gpus=2)
    await site.expect_running_pods("red", 1)
    await site.submit("nobody", "stray", [0], gpus=2)
    await expect_told(site, "nobody", "PortConflict")
    await site.nodes.finish(site.namespace("red"))
    await site.expect_running_pods("nobody", 1)
    assert site.owners(NEAR) == set()
    await site.expect_intents("nobody", {"stray": ([0], "NoTenant")})

    await site.submit("blue", "after", [0], gpus=2)
    await site.stop()
    site.start()
    await site.expect_intents("blue", {"after": ([0], "PortConflict")})
    assert site.owners(NEAR) == set()

    spec = {"namespaces": [site.namespace("nobody")]}
    await site.kube.create(API_KINDS["Tenant"], resource("Tenant", "teal", spec))
    await site.expect_intents("nobody", {"stray": ([0], "Isolated")})
    assert site.owners(NEAR) == {"teal"}
    await site.expect_held("blue", {0: True})


async def test_the_idle_owner_yields_to_a_pod_of_no_tenant(site):
    await site.running(clos(nodes=1, rails=1, isolation={"idleOwner": "blue"}))
    await site.expect_intents("blue", {"blue": ([0], "Isolated")})
    await new_namespace(site, "nobody")
    await site.submit("nobody", "stray", [0])
    await site.expect_running_pods("nobody", 1)
    assert site.owners(NEAR) == set()


async def test_a_pod_queued_under_audit_waits_under_enforce(site):
    await site.build(clos(rails=1, mode="Audit"))
    site.start()
    await site.expect_gate()
    await site.submit("blue", "audited", [0])
    await site.expect_running_pods("blue", 1)
    await site.submit("red", "queued", [0])

    async def count():
        return len(await site.pods("red"))

    await eventually(count, 1)
    await site.patch("Fabric", "f", {"mode": "Enforce"})
    await site.expect_intents("blue", {"audited": ([0], "Isolated")})
    hold = site.server.faults[NEAR].hold_next()
    await site.nodes.finish(site.namespace("blue"))
    await expect_told(site, "red", "Handover")
    assert is_held((await site.pods("red"))[0])
    hold.release()
    await site.expect_running_pods("red", 1)


async def test_a_tenants_pod_on_the_hosts_network_claims_its_node_with_no_gpu(site):
    await site.running()
    await new_namespace(site, "agents")
    await site.submit("red", "train", [0])
    await site.expect_running_pods("red", 1)
    spec = gpu_pod(0, hostNetwork=True, nodeName="n0")
    for tenant in ("blue", "agents"):
        metadata = {"name": "sniffer", "namespace": site.namespace(tenant)}
        await site.kube.create(kinds.POD, {"metadata": metadata, "spec": spec})
    await site.expect_running_pods("agents", 1)
    await expect_told(site, "blue", "PortConflict")
    await site.nodes.finish(site.namespace("red"))
    await site.expect_running_pods("blue", 1)
    assert site.owners(NEAR) == {"blue"}


async def test_a_job_that_cannot_start_does_not_keep_its_leaf_from_enforcing(site):
    documents = clos(rails=1, mode="Audit")
    await site.build(documents)
    site.start()
    await site.expect_gate()
    await site.submit("red", "first", [0], gpus=4)
    await site.expect_running_pods("red", 1)
    await site.stop()
    await site.patch("Fabric", "f", {"mode": "Enforce"})
    hold = site.server.faults[NEAR].hold_next()
    site.start()
    await site.expect_gate()
    await site.submit("blue", "rival", [0], gpus=4)
    await expect_told(site, "blue", "PortConflict")
    hold.release()
    await site.submit("green", "elsewhere", [3])
    await site.expect_running_pods("green", 1)
    assert passing(site.twins[NEAR], site.topology) == set()


async def test_a_mirror_to_a_host_shows_in_every_jobs_status(site):
    await site.running()
    await site.author("red", "train", [0, 3])
    await site.expect("FabricIntent", "train", "Isolated", "red")
    session = {
        "type": "SPAN",
        "src_port": "Ethernet0",
        "dst_port": "Ethernet4",
        "direction": "BOTH",
    }
    site.twins[FAR].load("MIRROR_SESSION", "debug", session)
    intent = await site.expect("FabricIntent", "train", "PartlyIsolated", "red")
    assert condition(intent)["message"].endswith(f"`verify` finds Mirrored on {FAR}")
    site.twins[FAR].load("MIRROR_SESSION", "debug", None)
    await site.expect("FabricIntent", "train", "Isolated", "red")


async def test_a_pod_without_the_gate_is_named(site):
    await site.build()
    await site.submit("red", "early", [0])
    await site.expect_running_pods("red", 1)
    (pod,) = await site.pods("red")
    site.start()
    fabric = await site.expect("Fabric", "f", "UngatedPods", of="Gated")
    name = f"{site.namespace('red')}/{pod['metadata']['name']}"
    assert name in condition(fabric, "Gated")["message"]
    (event,) = await site.expect_events("red", "Ungated")
    assert (event["type"], event["involvedObject"]["uid"]) == ("Warning", pod["metadata"]["uid"])
    await site.nodes.finish(site.namespace("red"))
    await site.expect("Fabric", "f", "AllGated", of="Gated")


async def test_a_pod_says_why_its_intent_cannot_be_written(site, monkeypatch):
    async def refuse(*_):
        raise KubeError("etcdserver: request is too large", 500)

    await site.running()
    monkeypatch.setattr(store.Store, "create", refuse)
    await site.submit("red", "train", [0])
    await expect_told(site, "red", "IntentRefused")


@pytest.mark.parametrize("reason", ["TenantSuspended", "TenantDeleted"])
async def test_a_closed_tenant_starts_no_job_and_keeps_those_that_run(site, reason):
    await site.running()
    await site.submit("red", "old", [0], gpus=4)
    await site.expect_running_pods("red", 1)
    if reason == "TenantSuspended":
        await site.patch("Tenant", "red", {"suspend": True})
    else:
        await site.kube.delete(API_KINDS["Tenant"], "red")
    await site.two_reads_of_each_switch()
    await site.submit("red", "beside", [0], gpus=4)
    await site.submit("red", "elsewhere", [1])
    waiting = {"beside": ([0], reason), "elsewhere": ([1], reason)}
    await site.expect_intents("red", {"old": ([0], "Isolated"), **waiting})
    await expect_told(site, "red", reason, reason, "")
    if reason == "TenantSuspended":
        await site.patch("Tenant", "red", {"suspend": False})
        await site.expect_running_pods("red", 3)


async def test_no_tenant_is_told_anothers_name_or_jobs(site):
    documents = clos(rails=1, tuning="WhenAlone")
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": ["n5"]}]
    await site.running(documents)
    await site.submit("red", "moonshot", [0, 3], gpus=5)
    await site.expect_running_pods("red", 2)
    await site.submit("blue", "sharing", [1])
    await site.submit("blue", "rival", [0], gpus=3)
    await site.submit("blue", "trespasser", [5])
    await site.expect_events("blue", "Shared")
    await site.expect_events("blue", "PortConflict")
    await site.expect_events("blue", "FailedScheduling")
    seen = [await site.pods("blue"), await site.intents("blue")]
    hold = site.server.faults[FAR].hold_next()
    await site.nodes.finish(site.namespace("red"))
    await expect_told(site, "blue", "Handover", "", "")
    seen += [await site.pods("blue"), await site.intents("blue")]
    hold.release()
    seen += await site.kube.list(kinds.EVENT, site.namespace("blue"))
    assert "another owner" in str(seen)
    assert re.findall(r"moonshot|bulk|\bred\b|RW_red|leaf-1-0", str(seen)) == []


async def test_the_fabrics_own_events_stay_out_of_a_tenants_default_namespace(site):
    await site.running()
    spec = {"namespaces": ["default"]}
    await site.kube.create(API_KINDS["Tenant"], resource("Tenant", "teal", spec))
    await site.expect("Tenant", "teal", "Valid")
    site.server.faults[NEAR].unreachable = True
    uid = (await site.get("Switch", NEAR))["metadata"]["uid"]

    async def places():
        events = await site.kube.list(kinds.EVENT, fields=f"involvedObject.uid={uid}")
        return {e["metadata"]["namespace"] for e in events if e["reason"] == "SwitchUnread"}

    await eventually(places, {"kube-system"})


@pytest.mark.parametrize("fabric", [{"tuning": "Disabled"}, {"mode": "Audit"}, {"mode": "Observe"}])
async def test_tuning_that_is_off_raises_no_warning(site, fabric):
    await site.build(clos(rails=1, **fabric))
    site.start(gate=False)
    await site.author("red", "tuned", [0])
    await site.author("green", "plain", [1])
    reason = "NoSlots" if "Audit" in fabric.values() else "TuningDisabled"
    await site.expect("FabricIntent", "tuned", reason, "red", of="Tuned")
    await site.expect("FabricIntent", "plain", "NoProfile", "green", of="Tuned")
    await site.two_reads_of_each_switch()
    for tenant in ("red", "green"):
        events = await site.kube.list(kinds.EVENT, site.namespace(tenant))
        assert [event["message"] for event in events if event["type"] == "Warning"] == []
