"""Pods with a part of a GPU: the API server, the webhook, the cache and `inspect` must agree."""

import pytest

from railwright.agents.gate import FOLDER
from railwright.api.workloads import Workloads
from railwright.k8s import kinds
from railwright.k8s.transport import KubeError
from railwright.operator.sources.pods import GATE, GATED_LABEL, reduce_pod
from railwright.workloads.fields import Field
from railwright.workloads.kinds import POD
from railwright.workloads.sizing import sized
from tests.fabrics import clos
from tests.operator.site import eventually, gpu_pod
from tests.operator.webhook.test_admission import env_of
from tests.workloads.manifests import NOT_GPUS, SHARES, sharing

HALF = {"gpu-fraction": "0.5"}


async def admitted(site, asked):
    pod = sharing(asked)
    return await site.admitted("red", pod["spec"], **pod["metadata"])


async def is_sent_to_the_webhook(site, asked):
    """Only while the operator is stopped."""
    try:
        await admitted(site, asked)
    except KubeError as error:
        return "failed calling webhook" in str(error)
    return False


async def place(site, namespace, name, node, pod):
    """With its node, as the scheduler that shares GPUs would leave it."""
    pod["metadata"] |= {"name": name, "namespace": namespace}
    pod["spec"]["nodeName"] = f"n{node}"
    return await site.kube.create(kinds.POD, pod)


@pytest.mark.parametrize(
    "workloads", [{}, {"resources": ["amd.com/gpu"], "deviceClasses": []}, {"sharedGpus": False}]
)
async def test_all_that_decide_agree(site, workloads):
    await site.build(clos(1, rails=1, workloads=workloads))
    site.start()
    everything = [asked for asked, _ in SHARES] + NOT_GPUS

    async def gates_a_whole_gpu():
        with_gate = await admitted(site, {"amd.com/gpu": 1})
        return GATED_LABEL in with_gate["metadata"].get("labels", {})

    await site.expect_account("red")
    await site.expect("Fabric", "f", "Converged")
    await eventually(gates_a_whole_gpu)
    config, gated = Workloads.model_validate(workloads), []
    for asked in everything:
        pod = await admitted(site, asked)
        is_gated, cached = GATED_LABEL in pod["metadata"].get("labels", {}), reduce_pod(pod)
        assert is_gated == bool(cached and config.are_used_by(cached.resources, ())), asked
        assert is_gated == sized(POD, Field(pod), "n", {}).roles[0].uses(config), asked
        assert is_gated == ("NCCL_IB_TC" in env_of(pod["spec"]["containers"][0])), asked
        gated += [asked] * is_gated
    await site.stop()
    assert [asked for asked in everything if await is_sent_to_the_webhook(site, asked)] == gated
    expected = [asked for asked, _ in SHARES if "sharedGpus" not in workloads]
    assert gated == [a for a in expected if not workloads or "amd.com" in "".join(a)]


async def test_a_fraction_is_held_and_isolated_beside_its_reservation(site):
    """The Fabric has the lists that the API server filled in for 0.1.0."""
    stored = {"resources": ["nvidia.com/gpu", "amd.com/gpu"], "systemNamespaces": ["kube-system"]}
    await site.running(clos(2, rails=1, workloads=stored))
    reservations = "kai-resource-reservation"
    await site.kube.create(kinds.NAMESPACE, {"metadata": {"name": reservations}})
    await site.kube.apply(
        kinds.Kind("v1", "ServiceAccount", "serviceaccounts", namespaced=True),
        {"metadata": {"name": "default", "namespace": reservations}},
    )
    reserved = await place(site, reservations, "r", 0, {"metadata": {}, "spec": gpu_pod(1)})
    assert "initContainers" not in reserved["spec"]
    on_the_host = {"name": "h", "namespace": reservations}
    trial = {"metadata": on_the_host, "spec": gpu_pod(1, hostNetwork=True)}
    assert (
        GATED_LABEL
        in (await site.kube.create(kinds.POD, trial, dry_run=True))["metadata"]["labels"]
    )

    hold = site.server.faults["leaf-0-0"].hold_next()
    await place(site, site.namespace("red"), "half", 0, sharing(HALF))
    await hold.reached.wait()
    await site.expect_held("red", {0: True})
    hold.release()
    await site.expect_intents("red", {"half": ([0], "Isolated")})
    await site.expect_running_pods("red", 1)
    await site.expect("Fabric", "f", "AllGated", of="Gated")

    by_key = {"nvidia.com/container.second.gpu-memory.request": "4G"}
    for named in map(sharing, (HALF | {"gpu-fraction-container-name": "second"}, by_key)):
        named["spec"]["containers"].append({"name": "second", "image": "none"})
        pod = await site.admitted("red", named["spec"], **named["metadata"])
        assert [bool(env_of(c)) for c in pod["spec"]["containers"]] == [False, True]


async def test_an_init_containers_fraction_keeps_its_config_maps(site):
    """KAI's binder makes them under the container's index, which the gate moves."""

    def mutated_by_kai(index):
        name = f"p-abc-shared-gpu-i{index}"
        devices = {"configMapKeyRef": {"name": name, "key": "NVIDIA_VISIBLE_DEVICES"}}
        container = {
            "name": "warm",
            "env": [{"name": "NVIDIA_VISIBLE_DEVICES", "valueFrom": devices}],
            "envFrom": [{"configMapRef": {"name": f"{name}-evar"}}],
        }
        return container, {"name": f"{name}-vol", "configMap": {"name": name, "defaultMode": 420}}

    await site.running(clos(1, rails=1))
    pod, (container, volume) = sharing(HALF), mutated_by_kai(0)
    pod["metadata"]["annotations"] |= {
        "gpu-fraction-container-name": "warm",
        "runai/shared-gpu-configmap": "p-abc-shared-gpu",
    }
    spec = pod["spec"] | {"initContainers": [container | {"image": "none"}], "volumes": [volume]}
    for _ in ("at first", "when it is called again"):
        spec = (await site.admitted("red", spec, **pod["metadata"]))["spec"]
        (gate, found), (container, volume) = spec["initContainers"], mutated_by_kai(1)
        container["env"].append({"name": "NCCL_CONF_FILE", "value": f"{FOLDER}/nccl.conf"})
        assert (gate["name"], found | container, spec["volumes"][0]) == (GATE, found, volume)


async def test_without_the_policies_a_pod_that_drops_its_fraction_keeps_its_ports(site, release):
    kubectl = release.control_plane.kubectl
    binding = ("validatingadmissionpolicybinding", "railwright-gpu-fractions")
    namespace = site.namespace("red")
    await site.running(clos(2, rails=1), gate=False)
    await site.expect_account("red")
    await place(site, namespace, "half", 0, sharing(HALF))
    await site.expect_intents("red", {"half": ([0], "Isolated")})

    async def is_dropped():
        try:
            await site.kube.patch(kinds.POD, "half", {"metadata": {"annotations": None}}, namespace)
        except KubeError:
            return False
        return True

    kubectl("patch", *binding, '-p={"spec":{"validationActions":["Audit"]}}')
    try:
        await eventually(is_dropped)
    finally:
        kubectl("patch", *binding, '-p={"spec":{"validationActions":["Deny"]}}')
    await place(site, namespace, "later", 1, sharing(HALF))
    await site.expect_intents("red", {"half": ([0], "Isolated"), "later": ([1], "Isolated")})
    await site.nodes.finish(namespace)
    await site.expect_intents("red", {})
