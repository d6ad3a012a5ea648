"""Runs a control plane, simulated switches and the operator, with half of the nodes in use."""

import asyncio
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from bench.scale import twins
from bench.scale.fabrics import FABRIC, GPUS_PER_NODE, TENANTS, UNPREFIXED, designed
from bench.scale.jobs import Jobs
from bench.scale.operator_process import OperatorProcess
from railwright.api.base import API_VERSION
from railwright.api.crds import crds_yaml
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NAMESPACE, SECRET
from railwright.k8s.store import API_KINDS, INTENT
from railwright.lab.cluster import ControlPlane, SimulatedNodes
from railwright.operator.webhook.registration import CONFIGURATION, WEBHOOKS
from railwright.sonic.credentials import Credentials

EXEMPT = "kube-system"
"""A namespace whose pods skip the webhook, and so can be created with no operator."""
_TIMEOUT_SECONDS = 1800
_BACKGROUND_NODES = 32


@dataclass
class Site:
    folder: Path
    client: KubeClient
    jobs: Jobs
    operator: OperatorProcess
    twins: Any
    """Calls a function of `bench.scale.twins`."""
    switches: dict
    """Each Switch's spec."""
    credentials: Credentials
    free_nodes: list

    def __post_init__(self):
        self.names = (f"job-{number}" for number in count())

    async def until(self, test, pause=0.5):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            while not await test():
                self.operator.check()
                await asyncio.sleep(pause)

    async def converged(self, pause=0.5):
        async def is_converged():
            return await self.operator.converged_switches() == len(self.switches)

        await self.until(is_converged, pause)

    async def at_rest(self):
        """Waits until no job's intent is left, and no Set has been sent for two seconds."""

        async def is_at_rest():
            before = await self.twins(twins.counts)
            await asyncio.sleep(2)
            derived = (i for i in await self.client.list(INTENT) if "workload" in i["spec"])
            return not any(derived) and before == await self.twins(twins.counts)

        await self.until(is_at_rest, 0)
        await self.converged()


@asynccontextmanager
async def running_site(scratch, gpus):
    fabric = await asyncio.to_thread(designed, scratch, gpus)
    nodes = [f"node-{number:05}" for number in range(gpus // GPUS_PER_NODE)]
    half = len(nodes) // 2
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch)))
        (folder / "intents.yaml").write_text(yaml.safe_dump_all(_background(nodes[half:])))
        call = await stack.enter_async_context(twins.twins_apart())
        secret, *resources = await call(twins.start, [fabric, folder / "intents.yaml"])
        cluster = stack.enter_context(ControlPlane(folder))
        cluster.kubectl("apply", "--server-side", "-f", "-", input=crds_yaml())
        cluster.wait_for_crds()
        client = await stack.enter_async_context(KubeClient.connect(cluster.kubeconfig))
        for name in (secret["metadata"]["namespace"], UNPREFIXED, *TENANTS):
            await client.create(NAMESPACE, {"metadata": {"name": name}})
        await client.create(WEBHOOKS, {"metadata": {"name": CONFIGURATION}})
        credentials = Credentials.from_secret(await client.create(SECRET, secret))
        for resource in resources:
            await client.create(API_KINDS[resource["kind"]], resource)
        kubelets = SimulatedNodes(client, nodes)
        kubelets.silent.update(nodes)  # Their patches would compete with the timed ones.
        await stack.enter_async_context(kubelets)
        jobs, operator = Jobs(client), OperatorProcess(cluster.kubeconfig, folder)
        stack.callback(asyncio.create_task(jobs.watch.run()).cancel)
        stack.push_async_callback(operator.stop)
        switches = {r["metadata"]["name"]: r["spec"] for r in resources if r["kind"] == "Switch"}
        site = Site(folder, client, jobs, operator, call, switches, credentials, nodes[:half])
        operator.start()
        await site.at_rest()
        yield site


def _background(nodes):
    """Yields the background intents. The first tenant has none, so its job has a new owner."""
    others = TENANTS[1:]
    for number, first in enumerate(range(0, len(nodes), _BACKGROUND_NODES)):
        tenant = others[number % len(others)]
        members = [{"node": node} for node in nodes[first : first + _BACKGROUND_NODES]]
        yield {
            "apiVersion": API_VERSION,
            "kind": INTENT.kind,
            "metadata": {"name": f"running-{number}", "namespace": tenant},
            "spec": {"fabric": FABRIC, "members": members},
        }
