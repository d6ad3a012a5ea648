"""Installs Railwright's images and Helm chart on real kubelets, with simulated switches."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from railwright.common.errors import UserError
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import JOB, NAMESPACE, POD, Json
from railwright.lab.cluster import ClusterError, ControlPlane, ensure_programs
from railwright.lab.cluster.credentials import LOOPBACK
from railwright.lab.cluster.programs import CONTROL_PLANE, HELM
from railwright.lab.demos.two_tenants import is_ready
from railwright.lab.kubelets import ImageBuilder, Images, Kubelets, LogLine, images
from railwright.lab.kubelets.network import TO_LOOPBACK, private_network
from railwright.lab.kubelets.programs import KUBELET, ensure_runtime, require_machine
from railwright.lab.sandbox import TIMEOUT_SECONDS, LocalCluster, batch_job, pod_on, uninterrupted
from railwright.lab.scratch import scratch_for_everything
from railwright.lab.twin_fabric.boot import SECRET, Twins, running_twins
from railwright.operator.sources.pods import GATED_LABEL
from railwright.topology.inputs import Inputs

SYSTEM_NODE = "system"
"""The node without GPUs, and the only one with the operator's image."""
GPU, GPUS = "nvidia.com/gpu", 8
TRAINER = "trainer"
_NEEDED = ("deploy/Dockerfile", "deploy/gate.Dockerfile", "deploy/chart")


@dataclass(frozen=True)
class KubeletSite(LocalCluster):
    kubelets: Kubelets
    twins: Twins
    images: Images

    async def submit(self, namespace: str, name: str, nodes: Sequence[str]) -> list[Json]:
        """Creates a Job with a pod on each of the nodes, and returns the pods once bound."""
        await self.client.create(JOB, job(namespace, name, nodes))
        return await self.bound_pods(namespace, name, len(nodes))

    async def bound_pods(self, namespace: str, name: str, count: int) -> list[Json]:
        """Waits until `count` of a Job's pods are bound, and returns them."""

        def bound(pods: list[Json]) -> list[Json]:
            return [pod for pod in pods_of(pods, namespace, name) if "nodeName" in pod["spec"]]

        what = f"the pods of {name} are bound"
        return bound(await self.until("Pod", lambda pods: len(bound(pods)) == count, what))

    async def line_from(self, pod: Json, container: str, text: str = "") -> LogLine:
        """Waits for the first line of a container's log that has the text."""
        with suppress(TimeoutError):
            async with asyncio.timeout(TIMEOUT_SECONDS):
                while True:
                    self.kubelets.check()
                    for line in self.kubelets.log_of(pod, container):
                        if text in line.text:
                            return line
                    await asyncio.sleep(0.05)
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        state = await self.kubectl("describe", "pod", name, "-n", namespace)
        said = (line.text for line in self.kubelets.log_of(pod, container))
        what = f"Gave up waiting for {container} to log {text!r}. Its pod and its log:"
        raise UserError("\n".join([what, state, *said]))


def pod_spec(nodes: Sequence[str], gpus: int = GPUS) -> Json:
    """Returns a pod whose container logs that it has started, and runs until it is stopped."""
    container = {
        "name": TRAINER,
        "image": images.BUSYBOX,
        "command": ["sh", "-c", "trap exit TERM; echo Training; sleep inf & wait"],
        "resources": {"limits": {GPU: gpus} if gpus else {}},
    }
    return pod_on(nodes, container)


def job(namespace: str, name: str, nodes: Sequence[str], gpus: int = GPUS) -> Json:
    return batch_job(namespace, name, pod_spec(nodes, gpus), len(nodes))


def pods_of(pods: list[Json], namespace: str, job_name: str) -> list[Json]:
    return [
        pod
        for pod in pods
        if pod["metadata"]["namespace"] == namespace
        and pod["metadata"].get("labels", {}).get("batch.kubernetes.io/job-name") == job_name
    ]


@asynccontextmanager
async def kubelet_site(
    clone: Path, inputs: Inputs, progress: Callable[[str], None], *, delays: bool = False
) -> AsyncIterator[KubeletSite]:
    """Yields a site with a Ready fabric and gated pods. Meanwhile this thread has no route out."""
    if missing := [path for path in _NEEDED if not (clone / path).exists()]:
        raise UserError(f"{clone.absolute()} has no {missing[0]}; name a clone of Railwright")
    require_machine()
    async with AsyncExitStack() as stack:
        directory = stack.enter_context(scratch_for_everything())
        for bundle in (CONTROL_PLANE, HELM, KUBELET):
            await asyncio.to_thread(ensure_programs, progress, bundle)
        await asyncio.to_thread(ensure_runtime, progress)
        with ImageBuilder(directory) as builder:
            built = await asyncio.to_thread(builder.build, clone.absolute(), progress)

        stack.enter_context(_private_network_for_threads())
        names = sorted({node for topology in inputs.topologies.values() for node in topology.nodes})
        progress(f"Starting a control plane and {len(names) + 1} kubelets")
        cluster = ControlPlane(directory, for_kubelets=True)
        await uninterrupted(asyncio.to_thread(stack.enter_context, cluster))
        archives = dict.fromkeys(names, (built.busybox, built.gate))
        archives[SYSTEM_NODE] = (built.busybox, built.operator)
        kubelets = Kubelets(cluster, directory, archives)
        await uninterrupted(asyncio.to_thread(stack.enter_context, kubelets))
        for name in names:
            await asyncio.to_thread(kubelets.offer, name, GPU, GPUS)

        progress("Installing the chart")
        client = await stack.enter_async_context(KubeClient.connect(cluster.kubeconfig))
        twins = await stack.enter_async_context(running_twins(inputs, delays=delays))
        site = KubeletSite(cluster, client, kubelets, twins, built)
        await _install(site, clone / "deploy" / "chart")
        await _apply_fabric(site)
        yield site


@contextmanager
def _private_network_for_threads() -> Iterator[None]:
    """Enters the private network. Old threads stay outside it, so `to_thread` needs new ones."""
    loop = asyncio.get_running_loop()
    try:
        with private_network():
            loop.set_default_executor(ThreadPoolExecutor())
            yield
    finally:
        loop.set_default_executor(ThreadPoolExecutor())


async def _install(site: KubeletSite, chart: Path) -> None:
    def image(name: str) -> dict[str, str]:
        return {"repository": name.rpartition(":")[0], "tag": images.TAG}

    values = {
        "image": image(images.OPERATOR),
        "gateImage": image(images.GATE),
        "nodeSelector": {"kubernetes.io/hostname": SYSTEM_NODE},
    }
    namespace = SECRET["namespace"]
    place = (f"--namespace={namespace}", "--create-namespace")
    install = ("install", "railwright", str(chart), *place, "--values=-")
    await asyncio.to_thread(site.cluster.helm, *install, input=json.dumps(values))
    try:
        timeout = f"--timeout={TIMEOUT_SECONDS}s"
        await site.kubectl("rollout", "status", "deployment/railwright", "-n", namespace, timeout)
    except ClusterError as error:
        pods = await site.kubectl("describe", "pods", "-n", namespace)
        raise ClusterError(f"The operator did not become ready:\n{pods}") from error


async def _apply_fabric(site: KubeletSite) -> None:
    manifests = site.twins.manifests
    for switch in (manifest for manifest in manifests if manifest["kind"] == "Switch"):
        switch["spec"]["management"] |= {"address": TO_LOOPBACK, "serverName": LOOPBACK}
    namespaces = [n for m in manifests if m["kind"] == "Tenant" for n in m["spec"]["namespaces"]]
    for name in namespaces:
        await site.client.create(NAMESPACE, {"metadata": {"name": name}})
    await site.apply(manifests)
    await site.until("Fabric", lambda found: all(map(is_ready, found)), "the fabric is Ready")
    for namespace in namespaces:
        await _until_gated(site, namespace)


async def _until_gated(site: KubeletSite, namespace: str) -> None:
    """Waits until pods are gated. The API server is slow to see a new webhook and its pods."""
    pod = POD.typed({"metadata": {"name": "trial"}, "spec": pod_spec([SYSTEM_NODE])})
    trial = ("create", "--dry-run=server", "-n", namespace, "-f", "-", "--output=json")
    answer = ""
    with suppress(TimeoutError):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while f'"{GATED_LABEL}"' not in answer:
                try:
                    answer = await site.kubectl(*trial, input=json.dumps(pod))
                except ClusterError as error:
                    answer = str(error)
            return
    raise UserError(f"Pods in namespace {namespace} are not gated. A dry run gave:\n{answer}")
