"""Who has a port when pods overlap, vanish or are lost."""

import asyncio

import pytest

from railwright.api.fabric import OPEN_LABEL
from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS, INTENT
from railwright.k8s.transport import KubeError
from railwright.operator.reconcilers import job_intents
from railwright.operator.sources import departures, workloads
from railwright.operator.sources.pods import POD_FINALIZER
from tests.fabrics import clos
from tests.operator.site import condition, eventually, gpu_pod

TAINT = "quarantined.railwright.dev/f"


async def place(site, tenant, name, node, gpus=4, owner=None):
    metadata = {"name": name, "namespace": site.namespace(tenant)}
    if owner:
        cited = {"apiVersion": "example.com/v1", "kind": "Pool", "name": owner, "uid": owner}
        metadata["ownerReferences"] = [cited | {"controller": True}]
    spec = gpu_pod(gpus, nodeName=f"n{node}")
    return await site.kube.create(kinds.POD, {"metadata": metadata, "spec": spec})


async def set_node(site, node, *, ready=True, boot_id=None):
    status = {"conditions": [{"type": "Ready", "status": "True" if ready else "Unknown"}]}
    status |= {"nodeInfo": {"bootID": boot_id}} if boot_id else {}
    await site.kube.patch(kinds.NODE, f"n{node}", {"status": status}, subresource="status")


async def set_status(site, tenant, pod, status):
    namespace = site.namespace(tenant)
    await site.kube.patch(kinds.POD, pod, {"status": status}, namespace, subresource="status")


async def expect_tainted(site, nodes):
    async def probe():
        return [node["metadata"]["name"] for node in await site.kube.list(kinds.NODE, labels=TAINT)]

    await eventually(probe, nodes)


async def expect_pods(site, tenant, names):
    async def probe():
        return [pod["metadata"]["name"] for pod in await site.pods(tenant)]

    await eventually(probe, names)


@pytest.fixture
async def lone_pod(site):
    """Red's, running on n0, whose kubelet then falls silent."""
    await site.running()
    await place(site, "red", "old", 0)
    await site.expect_running_pods("red", 1)
    site.nodes.silent.add("n0")


async def test_a_job_grows_shrinks_and_replaces_pods_with_one_intent_and_no_gap(site):
    await site.running()
    for name, node in (("a", 0), ("b", 1)):
        await place(site, "green", name, node, owner="pool")
    await site.expect_running_pods("green", 2)
    (first,) = await site.expect_intents("green", {"pool": ([0, 1], "Isolated")})
    await site.expect("Fabric", "f", "Converged")
    before = site.sets()

    site.nodes.silent.add("n1")
    await site.kube.delete(kinds.POD, "b", site.namespace("green"))
    replacement = await place(site, "green", "b2", 1, owner="pool")
    await site.expect_held("green", {0: False, 1: False})
    await set_status(site, "green", "b", {"phase": "Failed"})

    async def listed():
        return (await site.intents("green"))[0]["spec"]["members"][1]["pods"]

    await eventually(listed, [replacement["metadata"]["uid"]])
    assert site.sets() == before

    await place(site, "green", "c", 3, owner="pool")
    await site.kube.delete(kinds.POD, "a", site.namespace("green"))
    (last,) = await site.expect_intents("green", {"pool": ([1, 3], "Isolated")})
    assert last["metadata"]["uid"] == first["metadata"]["uid"]


async def test_one_pods_conflict_holds_only_that_pod_and_tells_it_why(site):
    await site.running()
    await place(site, "red", "first", 0)
    await site.expect_running_pods("red", 1)
    for name, node in (("a", 0), ("b", 3)):
        await place(site, "blue", name, node, owner="second")
    await site.expect_intents("blue", {"second": ([0, 3], "PortConflict")})
    await site.expect_held("blue", {0: True, 3: False})

    async def told():
        annotations = (pod["metadata"]["annotations"] for pod in await site.pods("blue"))
        why = "".join(a.get("waiting.railwright.dev/f", "") for a in annotations)
        return all(
            part in why for part in ("PortConflict", "another owner", "/second-", "keepApart")
        )

    await eventually(told)
    await site.nodes.finish(site.namespace("red"))
    await site.expect_held("blue", {0: False, 3: False})


async def test_a_force_deleted_pod_keeps_its_ports_until_its_kubelet_reports(site, lone_pod):
    await site.kube.delete(kinds.POD, "old", site.namespace("red"), gracePeriodSeconds=0)
    await place(site, "blue", "new", 0)
    await site.expect_intents("blue", {"new": ([0], "PortConflict")})
    assert site.owners("leaf-0-0") == {"red"}
    await set_status(site, "red", "old", {"phase": "Failed"})
    await site.expect_held("blue", {0: False})
    await expect_pods(site, "red", [])
    await expect_tainted(site, [])


async def test_a_lost_node_is_quarantined_across_a_restart_and_an_opening_until_it_reboots(
    site, lone_pod
):
    await set_node(site, 0, ready=False)
    await site.kube.delete(kinds.POD, "old", site.namespace("red"), gracePeriodSeconds=0)
    await expect_pods(site, "red", [])
    (intent,) = await site.expect_intents("red", {"old": ([0], "Quarantined")})
    assert "quarantine release" in condition(intent, "Stalled")["message"]
    await expect_tainted(site, ["n0"])

    await site.stop()
    await set_node(site, 0, ready=True)
    site.start()
    for label, reason in (("true", "IsolationOpen"), (None, "Converged")):
        await site.kube.patch(
            API_KINDS["Fabric"], "f", {"metadata": {"labels": {OPEN_LABEL: label}}}
        )
        await site.expect("Fabric", "f", reason)
    await site.expect_gate()
    await place(site, "blue", "new", 0)
    await site.expect_intents("blue", {"new": ([0], "PortConflict")})
    assert site.owners("leaf-0-0") == {"red"}

    await set_node(site, 0, boot_id="another")
    await site.expect_held("blue", {0: False})
    await site.expect_intents("red", {})
    await expect_tainted(site, [])


async def test_a_pod_that_the_collector_failed_is_lost_until_its_node_is_out_of_service(
    site, lone_pod
):
    collected = {"type": "DisruptionTarget", "status": "True", "reason": "DeletionByPodGC"}
    await set_status(site, "red", "old", {"phase": "Failed", "conditions": [collected]})
    await site.expect_intents("red", {"old": ([0], "Quarantined")})
    await expect_tainted(site, ["n0"])
    await site.kube.delete(kinds.NODE, "n0")
    await site.kube.create(kinds.NODE, {"metadata": {"name": "n0"}})
    await expect_tainted(site, ["n0"])
    taint = {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}
    await site.kube.patch(kinds.NODE, "n0", {"spec": {"taints": [taint]}})
    await site.expect_intents("red", {})
    assert site.owners("leaf-0-0") == set()


async def test_a_kubelet_that_never_reports_ends_in_quarantine_which_an_engineer_can_lift(
    site, lone_pod, monkeypatch
):
    monkeypatch.setattr(departures, "KUBELET_SECONDS", 0.2)
    await site.kube.delete(kinds.POD, "old", site.namespace("red"), gracePeriodSeconds=0)
    (intent,) = await site.expect_intents("red", {"old": ([0], "Quarantined")})
    lifted = {"spec": {"members": [{"node": "n0"}]}}
    await site.kube.patch(INTENT, intent["metadata"]["name"], lifted, site.namespace("red"))
    await site.expect_intents("red", {})
    await expect_tainted(site, [])


async def test_pods_deleted_while_the_operator_is_down_are_let_go_when_it_is_back(site):
    await site.running()
    await place(site, "red", "bound", 0)
    await site.submit("red", "unschedulable", [77])
    await site.expect_running_pods("red", 1)

    async def count():
        return len(await site.pods("red"))

    await eventually(count, 2)
    await site.stop()
    await site.kube.delete(kinds.JOB, "unschedulable", site.namespace("red"))
    await site.kube.delete(kinds.POD, "bound", site.namespace("red"))

    async def are_stuck():
        pods = [pod["metadata"] for pod in await site.pods("red")]
        return [(p["finalizers"], p.get("deletionGracePeriodSeconds")) for p in pods]

    await eventually(are_stuck, [([POD_FINALIZER], 0)] * 2)
    site.start()
    await expect_pods(site, "red", [])
    await site.expect_intents("red", {})


async def test_a_pod_from_before_the_webhook_gets_the_finalizer_and_a_system_pod_nothing(site):
    await site.build(clos(rails=1, workloads={"systemNamespaces": [site.namespace("blue")]}))
    await asyncio.gather(site.expect_account("red"), site.expect_account("blue"))
    await place(site, "red", "early", 0)
    await place(site, "blue", "health-check", 0)
    site.start()
    await site.expect_intents("red", {"early": ([0], "Isolated")})

    async def finalizers():
        pods = [*await site.pods("red"), *await site.pods("blue")]
        return [pod["metadata"].get("finalizers") for pod in pods]

    await eventually(finalizers, [[POD_FINALIZER], None])
    assert await site.intents("blue") == []


async def test_a_pod_whose_claim_cannot_be_read_claims_its_node(site):
    await site.running()
    await place(site, "red", "first", 0)
    await site.expect_running_pods("red", 1)
    spec = gpu_pod(0, nodeName="n0", resourceClaims=[{"name": "gpu", "resourceClaimName": "late"}])
    metadata = {"name": "second", "namespace": site.namespace("blue")}
    await site.kube.create(kinds.POD, {"metadata": metadata, "spec": spec})
    await site.expect_intents("blue", {"second": ([0], "PortConflict")})
    await site.expect_held("blue", {0: True})


async def test_a_running_job_that_cannot_be_read_is_permitted_before_any_write(site, monkeypatch):
    monkeypatch.setattr(workloads, "PATIENCE_SECONDS", 1.5)
    await site.build()
    await site.submit("red", "early", [0, 3])
    await site.expect_running_pods("red", 2)
    get = site.account.get

    async def without_jobs(kind, *args):
        if kind.kind == "Job":
            raise KubeError("its conversion webhook is down", 503)
        return await get(kind, *args)

    site.account.get = without_jobs
    first_set = site.server.faults["leaf-0-0"].hold_next()
    site.start()
    await first_set.reached.wait()
    assert len(await site.intents("red")) == 1
    first_set.release()
    await site.expect_intents("red", {"early": ([0, 3], "Isolated")})


async def test_more_pods_on_a_node_than_an_intent_can_list_wait_their_turn(site, monkeypatch):
    monkeypatch.setattr(job_intents, "MOST_PODS", 2)
    await site.running()
    for name in "abc":
        await place(site, "red", name, 0, gpus=1, owner="pool")
    await site.expect_running_pods("red", 2)
    (intent,) = await site.intents("red")
    assert len(intent["spec"]["members"][0]["pods"]) == 2
    running = next(pod for pod in await site.pods("red") if pod["status"]["phase"] == "Running")
    await set_status(site, "red", running["metadata"]["name"], {"phase": "Succeeded"})
    await site.expect_running_pods("red", 2)
