"""What the real API server stores for a pod, having asked the webhook."""

from io import BytesIO

import aiohttp
import pytest

from railwright.api.fabric import OPEN_LABEL
from railwright.api.limits import REQUEST_BYTES
from railwright.executor import priority
from railwright.k8s import kinds
from railwright.k8s.client import KubeClient
from railwright.k8s.store import API_KINDS, Store
from railwright.k8s.transport import KubeError
from railwright.lab.cluster.start_gate import gate_files
from railwright.operator.reconcilers import gate, taints
from railwright.operator.sources.pods import WAITING_PREFIX
from railwright.operator.sources.workloads import Workloads
from railwright.operator.webhook.admission import Admission
from railwright.operator.webhook.registration import CONFIGURATION, PATH, WEBHOOKS
from railwright.workloads.templates import PROFILE_ANNOTATION
from tests.fabrics import clos, spec_of
from tests.operator.site import eventually, gpu_pod


def env_of(container):
    return {variable["name"]: variable["value"] for variable in container.get("env", ())}


def is_untouched(pod):
    return "initContainers" not in pod["spec"] and "finalizers" not in pod["metadata"]


async def test_a_pod_gets_the_waiter_first_and_only_the_settings_that_it_lacks(site):
    documents = clos(rails=1, gate={"timeoutSeconds": 77, "onTimeout": "Fail", "memory": "128Mi"})
    spec_of(documents, "bulk")["nic"] = {"queuePairs": 4}
    await site.running(documents)
    spec = gpu_pod(initContainers=[{"name": "theirs", "image": "none"}])
    (trainer,) = spec["containers"]
    spec["containers"] += [
        trainer | {"name": "own", "env": [{"name": "NCCL_IB_TC", "value": "7"}]},
        trainer | {"name": "from-map", "envFrom": [{"configMapRef": {"name": "settings"}}]},
        {"name": "sidecar", "image": "none"},
    ]
    stale = {"released.railwright.dev/f": "copied", "railwright.dev/fabrics": "", "kept": "yes"}
    pod = await site.admitted("red", spec, annotations=stale, finalizers=["example.com/theirs"])
    assert [c["name"] for c in pod["spec"]["initContainers"]] == ["railwright-gate", "theirs"]
    assert pod["spec"]["initContainers"][0]["command"] == ["railwright-gate", "--timeout=77", "f"]
    assert pod["spec"]["initContainers"][0]["resources"]["requests"]["memory"] == "128Mi"
    assert pod["metadata"]["finalizers"] == ["example.com/theirs", "railwright.dev/isolation"]
    assert pod["metadata"]["annotations"]["kept"] == "yes"
    assert [env_of(container) for container in pod["spec"]["containers"]] == [
        {"NCCL_IB_TC": "106", "NCCL_IB_QPS_PER_CONNECTION": "4"},
        {"NCCL_IB_TC": "7", "NCCL_IB_QPS_PER_CONNECTION": "4"},
        {"NCCL_CONF_FILE": "/var/run/railwright/nccl.conf"},
        {},
    ]
    assert gate_files(pod) == {
        "uid": pod["metadata"]["uid"],
        "f/released": "",
        "f/waiting": "",
        "nccl.conf": "NCCL_IB_TC=106\nNCCL_IB_QPS_PER_CONNECTION=4\n",
    }

    kept = {key: pod["metadata"][key] for key in ("annotations", "labels", "finalizers")}
    assert (await site.admitted("red", pod["spec"], **kept))["spec"] == pod["spec"]
    impostor = gpu_pod(initContainers=[{"name": "railwright-gate", "image": "theirs"}])
    (waiter,) = (await site.admitted("red", impostor))["spec"]["initContainers"]
    assert waiter["image"] == "gate.invalid/railwright"

    by_class = gpu_pod()
    limits = {"deviceclass.resource.kubernetes.io/gpu.nvidia.com": 1}
    by_class["containers"][0]["resources"] = {"limits": limits, "requests": limits}
    gated = (await site.admitted("red", by_class))["spec"]
    assert [c["name"] for c in gated["initContainers"]] == ["railwright-gate"]
    assert env_of(gated["containers"][0])["NCCL_IB_TC"] == "106"


async def test_a_sidecar_with_a_gpu_starts_after_the_gate_and_gets_the_settings(site):
    await site.running()
    (trainer,) = gpu_pod()["containers"]
    starting = [
        trainer | {"name": "server", "restartPolicy": "Always"},
        trainer | {"name": "check"},
    ]
    whole = {
        "requests": {"cpu": "100m", "memory": "32Mi"},
        "limits": {"cpu": "100m", "memory": "32Mi"},
    }
    pod = await site.admitted("red", gpu_pod(0, initContainers=starting, resources=whole))
    settings = {c["name"]: env_of(c).get("NCCL_IB_TC") for c in pod["spec"]["initContainers"]}
    assert [*settings.items()] == [("railwright-gate", None), ("server", "106"), ("check", "106")]
    assert pod["status"]["qosClass"] == "Guaranteed"


async def test_a_restricted_and_guaranteed_pod_stays_so(site):
    await site.running()
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    await site.kube.patch(kinds.NAMESPACE, site.namespace("red"), {"metadata": {"labels": labels}})
    spec = gpu_pod()
    spec["containers"][0]["resources"]["limits"] |= {"cpu": 4, "memory": "1Gi"}
    spec["containers"][0]["securityContext"] = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    pod = await site.admitted("red", spec)
    assert (len(pod["spec"]["initContainers"]), pod["status"]["qosClass"]) == (1, "Guaranteed")


async def test_an_outage_blocks_only_the_pods_that_use_the_fabric(site):
    documents = clos(rails=1, workloads={"systemNamespaces": [site.namespace("blue")]})
    await site.running(documents)
    await site.kube.create(kinds.NAMESPACE, {"metadata": {"name": site.namespace("nobody")}})
    await site.expect_account("nobody")
    await site.stop()
    for tenant in ("red", "nobody"):
        with pytest.raises(KubeError, match=r'calling webhook "f\.gate\.railwright\.dev"'):
            await site.admitted(tenant)
    in_init = gpu_pod(0, initContainers=gpu_pod()["containers"])
    in_init["containers"][0]["name"] = "main"
    with pytest.raises(KubeError, match="failed calling webhook"):
        await site.admitted("red", in_init)
    plain = {"containers": [{"name": "c", "image": "none"}]}
    for tenant, spec in (("red", plain), ("red", gpu_pod(0)), ("blue", None), ("nobody", plain)):
        assert is_untouched(await site.admitted(tenant, spec))


async def test_a_built_in_profile_reaches_the_pod_of_a_tenant_that_lists_it(site):
    documents = clos(rails=1)
    spec_of(documents, "red")["profiles"] = ["dense-llm"]
    await site.running(documents)
    settings = env_of((await site.admitted("red"))["spec"]["containers"][0])
    assert settings["NCCL_IB_QPS_PER_CONNECTION"] == "16"


async def test_another_tenants_profile_is_refused_but_a_running_job_survives_its_withdrawal(site):
    await site.running()
    with pytest.raises(KubeError, match="this namespace may not use bulk; use brisk"):
        await site.admitted("blue", annotations={PROFILE_ANNOTATION: "bulk"})

    await site.submit("red", "train", [0], profile="brisk")
    await site.expect_running_pods("red", 1)
    await site.patch("Tenant", "red", {"profiles": ["bulk"]})
    (intent,) = await site.intents("red")
    name = intent["metadata"]["name"]
    await site.expect("FabricIntent", name, "ProfileNotAllowed", "red", of="Tuned")
    owners = (await site.pods("red"))[0]["metadata"]["ownerReferences"]
    assert not is_untouched(await site.admitted("red", ownerReferences=owners))


async def test_nothing_is_held_or_touched_while_the_fabric_observes(site):
    await site.running()
    site.server.faults["leaf-0-0"].unreachable = True
    await site.submit("red", "train", [0])
    await site.expect_intents("red", {"train": ([0], "SwitchUnread")})
    await site.expect_held("red", {0: True})
    await site.patch("Fabric", "f", {"mode": "Observe"})
    await site.expect_held("red", {0: False})
    await site.expect_gate(present=False)
    await site.stop()

    async def passes():
        try:
            return is_untouched(await site.admitted("red"))
        except KubeError:
            return False

    await eventually(passes)


async def test_keep_apart_stops_the_scheduler_from_mixing_owners_on_a_node(site):
    await site.running(clos(rails=1, gate={"keepApart": True}))
    for tenant, job, node in (("red", "a", 0), ("red", "b", 0), ("green", "c", 1)):
        await site.submit(tenant, job, [node], gpus=2)
    await site.expect_running_pods("red", 2)
    await site.expect_running_pods("green", 1)
    await site.submit("blue", "other-tenant", [0], gpus=2)
    await site.submit("green", "other-job", [1], gpus=2)

    async def kept_out():
        pods = [*await site.pods("blue"), *await site.pods("green")]
        conditions = (c for pod in pods for c in pod["status"].get("conditions", ()))
        return sum("anti-affinity" in c.get("message", "") for c in conditions)

    await eventually(kept_out, 2)


async def test_a_replica_that_has_not_seen_the_tenant_or_fabric_gates_the_pod_all_the_same():
    admission = Admission(Store(None), Workloads(None), "image")
    pod = {"metadata": {}, "spec": {"containers": [{"resources": {"requests": {"a.io/gpu": "1"}}}]}}
    decision = await admission.review("new", "red", pod)
    assert [operation["value"] for operation in decision.patch] == [pod["metadata"], pod["spec"]]
    assert pod["spec"]["initContainers"][0]["command"][-1] == "new"


async def test_a_fabric_with_the_longest_name_keeps_no_other_from_its_gate(site):
    await site.running()
    spec, metadata = spec_of(clos(), "f"), {"name": "g" * 253, "labels": {OPEN_LABEL: "true"}}
    await site.kube.create(API_KINDS["Fabric"], {"metadata": metadata, "spec": spec})

    async def entries():
        return len((await site.kube.get(WEBHOOKS, CONFIGURATION))["webhooks"])

    await eventually(entries, 2)


async def test_a_fabric_named_like_another_leaves_its_taints_alone(site, monkeypatch):
    documents, alike, written = clos(1, rails=1), "f" + "-" * 62 + "x", []
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": ["n0"]}]
    await site.running(documents)

    async def is_tainted():
        labels = (await site.kube.get(kinds.NODE, "n0"))["metadata"]["labels"]
        return taints.taint_key(taints.DEDICATED, "f") in labels

    async def record(_client, _node, values):
        written.extend(values.values())

    await eventually(is_tainted)
    monkeypatch.setattr(taints, "set_taints", record)
    fabric = {"metadata": {"name": alike}, "spec": spec_of(documents, "f")}
    await site.kube.create(API_KINDS["Fabric"], fabric)
    await site.expect("Fabric", alike, "NameTaken")
    await site.two_reads_of_each_switch()
    assert None not in written


async def test_a_static_pod_is_reported_as_ungated(site):
    await site.running()
    namespace, mirror = site.namespace("red"), "kubernetes.io/config.mirror"
    metadata = {"name": "static", "namespace": namespace, "annotations": {mirror: "hash"}}
    await site.kube.create(kinds.POD, {"metadata": metadata, "spec": gpu_pod(nodeName="n0")})
    await site.expect("Fabric", "f", "UngatedPods", of="Gated")
    # No kubelet runs a pod with that annotation, so it must not be one that can be taken off.
    with pytest.raises(KubeError, match="mirror pod annotation"):
        await site.kube.patch(kinds.POD, "static", {"metadata": {"annotations": None}}, namespace)


async def test_a_request_past_the_limit_is_refused_unread(site):
    await site.running()
    url = f"https://127.0.0.1:{site.webhook_port}{PATH}/f"
    async with aiohttp.ClientSession() as session:
        for size, status in ((REQUEST_BYTES, 422), (REQUEST_BYTES + 1, 413)):
            async with session.post(url, data=BytesIO(b" " * size), ssl=False) as reply:
                assert reply.status == status


async def test_a_release_that_is_refused_is_reported_and_defers_nothing(site, monkeypatch):
    await site.running()
    patch = KubeClient.patch

    async def forbidding(self, kind, name, body, *place, **options):
        if kind.kind == "Pod" and "annotations" in body.get("metadata", {}):
            raise KubeError("a policy forbids it", 422)
        return await patch(self, kind, name, body, *place, **options)

    async def refusals():
        events = await site.kube.list(kinds.EVENT, site.namespace("red"))
        return [event["message"][:19] for event in events if event["reason"] == "ReleaseRefused"]

    async def rules():
        return (await site.get("Switch", "leaf-0-0"))["status"]["rules"]

    before = await rules()
    monkeypatch.setattr(KubeClient, "patch", forbidding)
    monkeypatch.setattr(priority, "DEFAULT_SECONDS", 3600)
    await site.submit("red", "job", [0])
    await eventually(refusals, ["a policy forbids it"])

    async def has_more_rules():
        return await rules() != before

    await eventually(has_more_rules)


async def test_while_others_are_starting_a_pod_is_told_only_of_a_refusal(site, monkeypatch):
    async def reasons(tenant):
        marks = (pod["metadata"]["annotations"] for pod in await site.pods(tenant))
        return [mark.get(f"{WAITING_PREFIX}f", "").partition(":")[0] for mark in marks]

    await site.running()
    monkeypatch.setattr(priority, "EXPECTED_SECONDS", 3600)
    monkeypatch.setattr(gate, "POD_MESSAGE_SECONDS", 3600)
    hold = site.server.faults["leaf-0-0"].hold_next()
    await site.submit("red", "job", [0], gpus=4)
    await hold.reached.wait()
    await site.submit("blue", "rival", [0], gpus=4)
    await eventually(lambda: reasons("blue"), ["PortConflict"])
    assert await reasons("red") == [""]
    monkeypatch.setattr(priority, "EXPECTED_SECONDS", 0)
    await eventually(lambda: reasons("red"), ["Programming"])
    hold.release()
