"""Starts a control plane and simulated switches, with half of the nodes in use."""

import asyncio
import json
import resource
import signal
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import yaml

from bench.scale import twins
from bench.scale.fabrics import FABRIC, GPUS_PER_NODE, UNPREFIXED, designed, prefixes_of
from bench.scale.jobs import Jobs
from bench.scale.operator_process import replicas_of
from bench.scale.progress import progress
from bench.scale.seeding import seeding
from bench.scale.site import BACKGROUND, Site
from railwright.api.base import API_VERSION
from railwright.api.crds import crds_yaml
from railwright.executor.fan_out import map_bounded
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NAMESPACE, NODE, SECRET
from railwright.k8s.store import API_KINDS, INTENT
from railwright.lab.cluster import ControlPlane
from railwright.lab.cluster.nodes import ready_node
from railwright.lab.twin_fabric.boot import SECRET as SECRET_REF
from railwright.operator.status import FINALIZER
from railwright.operator.webhook.registration import CONFIGURATION, WEBHOOKS
from railwright.sonic.credentials import Credentials

_BACKGROUND_NODES = 32
_CONCURRENT_REQUESTS = 32


@asynccontextmanager
async def running_site(scratch, gpus, planes=1, replicas=1, *, seeded=False):
    """Yields a site whose operator has not started. It has no kubelets to compete for the API.

    With `seeded`, the Nodes and Switches are written straight into etcd, with the labels and
    finalizers that the operator would take minutes to add.
    """
    _allow_every_file()
    fabric = await asyncio.to_thread(designed, scratch, gpus, planes)
    nodes = [f"node-{number:05}" for number in range(gpus // GPUS_PER_NODE)]
    half, tenants = len(nodes) // 2, [*prefixes_of(planes)]
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory("", "site-", scratch)))
        progress(f"Starting a site of {gpus:,} GPUs in {folder}")
        intents = folder / "intents.yaml"
        intents.write_text(yaml.safe_dump_all(_background(nodes[half:], tenants[1:])))
        call, twins_pid = await stack.enter_async_context(twins.twins_apart())
        # The switches load and boot in their own process, while this one fills the cluster.
        listening = asyncio.create_task(call(twins.listen, [fabric, intents]))
        labelling = asyncio.create_task(call(twins.node_labels))
        booting = asyncio.create_task(call(twins.boot))
        for task in (listening, labelling, booting):
            stack.callback(task.cancel)
        await asyncio.sleep(0)
        cluster = stack.enter_context(ControlPlane(folder))
        cluster.kubectl("apply", "--server-side", "-f", "-", input=crds_yaml())
        cluster.wait_for_crds()
        client = await stack.enter_async_context(KubeClient.connect(cluster.kubeconfig))
        for name in (SECRET_REF["namespace"], UNPREFIXED, *tenants):
            await client.create(NAMESPACE, {"metadata": {"name": name}})
        await client.create(WEBHOOKS, {"metadata": {"name": CONFIGURATION}})
        create = await stack.enter_async_context(seeding(cluster)) if seeded else client.create

        async def create_node(name):
            node = ready_node(name, GPUS_PER_NODE)
            node["metadata"]["labels"] |= (await labelling)[name] if seeded else {}
            await create(NODE, node)

        async def create_switch(name):
            switch = json.loads(switches[name])
            switch["metadata"]["finalizers"] = [FINALIZER] if seeded else []
            await create(API_KINDS["Switch"], switch)

        await map_bounded(create_node, nodes, _CONCURRENT_REQUESTS)
        progress(f"Created {len(nodes):,} Nodes")
        (secret, *others), switches = await listening
        credentials = Credentials.from_secret(await client.create(SECRET, secret))
        for other in others:
            await client.create(API_KINDS[other["kind"]], other)
        await map_bounded(create_switch, switches, _CONCURRENT_REQUESTS)
        await client.version(API_KINDS["Switch"])  # This fills the API server's cache.
        progress(f"Created {len(switches):,} Switches")
        await booting

        jobs, operators = Jobs(client), replicas_of(cluster.kubeconfig, folder, replicas)
        stack.callback(asyncio.create_task(jobs.watch.run()).cancel)
        for operator in operators:
            stack.push_async_callback(operator.stop, signal.SIGKILL)
        site = Site(
            folder=folder,
            cluster=cluster,
            client=client,
            jobs=jobs,
            replicas=operators,
            twins=call,
            twins_pid=twins_pid,
            switches=switches,
            credentials=credentials,
            tenants=tenants,
            free_nodes=nodes[:half],
        )
        progress(f"The switches have booted: {site.describe()}")
        yield site
        progress(f"In all: {site.describe()}")


def _allow_every_file():
    """A switch has a listener and up to three connections. Child processes inherit the limit."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _background(nodes, tenants):
    """Yields the background intents. The timed job's tenant has none, so it is a new owner."""
    for number, first in enumerate(range(0, len(nodes), _BACKGROUND_NODES)):
        tenant = tenants[number % len(tenants)]
        members = [{"node": node} for node in nodes[first : first + _BACKGROUND_NODES]]
        yield {
            "apiVersion": API_VERSION,
            "kind": INTENT.kind,
            "metadata": {"name": f"{BACKGROUND}{number}", "namespace": tenant},
            "spec": {"fabric": FABRIC, "members": members},
        }
