"""Runs the operator on one machine, with a control plane and simulated nodes and switches."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import yaml

from railwright.api.base import GROUP
from railwright.api.crds import crds_yaml
from railwright.common.errors import UserError
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import JOB, POD, Json
from railwright.k8s.store import API_KINDS
from railwright.lab.cluster import ControlPlane, SimulatedNodes
from railwright.lab.cluster.credentials import LOOPBACK
from railwright.lab.cluster.jobsets import JOB_SET_CRD, run_job_sets
from railwright.lab.scratch import scratch_folder
from railwright.lab.twin.pki import Authority
from railwright.lab.twin_fabric.boot import SECRET, Twins, running_twins
from railwright.lab.twin_fabric.traffic import Claimed, Pattern, follow_claims
from railwright.operator.controller import Settings
from railwright.operator.manager import Dashboard, Endpoints, Operator
from railwright.operator.webhook.registration import CONFIGURATION, WEBHOOKS, Webhook
from railwright.topology.inputs import Inputs

TIMEOUT_SECONDS = 120

T = TypeVar("T")


@dataclass(frozen=True)
class LocalCluster:
    cluster: ControlPlane
    client: KubeClient

    async def kubectl(self, *args: str, input: str | None = None) -> str:
        return await asyncio.to_thread(self.cluster.kubectl, *args, input=input)

    async def apply(self, manifests: list[dict[str, Any]]) -> str:
        return await self.kubectl("apply", "-f", "-", input=yaml.safe_dump_all(manifests))

    async def until(self, kind: str, test: Callable[[list[Json]], bool], what: str) -> list[Json]:
        """Waits for the objects of a kind to pass a test, and returns them."""
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                while not test(objects := await self.client.list(API_KINDS.get(kind, POD))):
                    self.cluster.check()
                    await asyncio.sleep(0.025)
        except TimeoutError:
            state = await self.kubectl("get", "railwright", "-A", "-o", "wide")
            raise UserError(f"Gave up waiting until {what}. The cluster shows:\n{state}") from None
        return objects


@dataclass(frozen=True)
class Sandbox(LocalCluster):
    nodes: SimulatedNodes
    twins: Twins
    operator: Operator
    dashboard_url: str

    async def reader_token(self) -> str:
        """Returns the token of a new ServiceAccount that may only list Railwright's resources."""
        namespace, name = SECRET["namespace"], "railwright-demo-reader"
        kinds = ",".join(f"{kind.plural}.{GROUP}" for kind in API_KINDS.values())
        grant = (f"--clusterrole={name}", f"--serviceaccount={namespace}:{name}")
        await self.kubectl("create", "serviceaccount", name, "-n", namespace)
        await self.kubectl("create", "clusterrole", name, "--verb=list", f"--resource={kinds}")
        await self.kubectl("create", "clusterrolebinding", name, *grant)
        return await asyncio.to_thread(self.cluster.token_of, namespace, name)

    async def run_load(self, pattern: Pattern) -> NoReturn:
        """Simulates the traffic of whichever jobs have been released, until cancelled."""

        def released() -> Claimed:
            for controller in self.operator.controllers:
                topology, allocator = controller.planner.topology, controller.planner.allocator
                claims = allocator.claims.items()
                yield topology, {key: claim for key, claim in claims if key in allocator.released}

        await follow_claims(self.twins.traffic, released, pattern)


@asynccontextmanager
async def sandbox(inputs: Inputs, settings: Settings, *, delays: bool) -> AsyncIterator[Sandbox]:
    """Yields a sandbox with the CRDs installed and the operator running, but no resources."""
    async with AsyncExitStack() as stack:
        directory = stack.enter_context(scratch_folder())
        cluster = ControlPlane(directory)
        await uninterrupted(asyncio.to_thread(stack.enter_context, cluster))
        client = await stack.enter_async_context(KubeClient.connect(cluster.kubeconfig))
        names = {node for topology in inputs.topologies.values() for node in topology.nodes}
        nodes = await stack.enter_async_context(SimulatedNodes(client, names))
        twins = await stack.enter_async_context(running_twins(inputs, delays=delays))
        listener = stack.enter_context(socket.create_server((LOOPBACK, 0)))
        endpoints = Endpoints(admission=_webhook(directory), dashboard=Dashboard(listener))
        operator = Operator(client, settings, endpoints)
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        box = Sandbox(cluster, client, nodes, twins, operator, url)
        await box.kubectl("apply", "--server-side", "-f", "-", input=crds_yaml())
        await box.apply([JOB_SET_CRD, WEBHOOKS.typed({"metadata": {"name": CONFIGURATION}})])
        await asyncio.to_thread(cluster.wait_for_crds)
        await box.kubectl("create", "namespace", SECRET["namespace"])
        group = await stack.enter_async_context(asyncio.TaskGroup())
        for work in (operator.run(), run_job_sets(client)):
            stack.callback(group.create_task(work).cancel)
        yield box


def _webhook(directory: Path) -> tuple[socket.socket, Webhook]:
    authority, listener = Authority(), socket.create_server((LOOPBACK, 0))
    identity = authority.issue("webhook")
    (directory / "ca.crt").write_bytes(authority.certificate)
    (directory / "tls.crt").write_bytes(identity.certificate)
    (directory / "tls.key").write_bytes(identity.key)
    url = f"https://{LOOPBACK}:{listener.getsockname()[1]}"
    return listener, Webhook(directory, "railwright", url=url)


def pod_on(nodes: Sequence[str], container: Json) -> Json:
    """Returns the spec of a pod that may run only on these nodes."""
    among = {"key": "kubernetes.io/hostname", "operator": "In", "values": list(nodes)}
    terms = {"nodeSelectorTerms": [{"matchExpressions": [among]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    return {"restartPolicy": "Never", "containers": [container], "affinity": affinity}


def batch_job(namespace: str, name: str, pod: Json, size: int) -> Json:
    spec = {"parallelism": size, "completions": size, "template": {"spec": pod}}
    return JOB.typed({"metadata": {"name": name, "namespace": namespace}, "spec": spec})


async def uninterrupted(work: Awaitable[T]) -> T:
    """Awaits `work` even if cancelled: a thread must finish starting what is to be stopped."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise
