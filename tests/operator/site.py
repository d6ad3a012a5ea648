"""The operator, the real control plane and twins, with names that no other test shares.

The operator has only what the chart grants its ServiceAccount. `kube` is the administrator.
"""

import asyncio
import itertools
import socket
from contextlib import suppress

from railwright.executor.events import Read
from railwright.executor.shared import Timing
from railwright.k8s import kinds
from railwright.k8s.client import KubeClient
from railwright.k8s.store import API_KINDS, INTENT
from railwright.k8s.transport import KubeError, NotFound
from railwright.lab.cluster import SimulatedNodes
from railwright.lab.cluster.start_gate import is_held
from railwright.lab.twin_fabric.boot import SECRET, running_twins
from railwright.operator.controller import Settings
from railwright.operator.manager import Endpoints, Operator
from railwright.operator.sources.pods import GATED_LABEL
from railwright.operator.webhook.registration import CONFIGURATION, WEBHOOKS, Webhook
from tests.fabrics import clos, host_rules, intent, load

SERVICE_ACCOUNT = kinds.Kind("v1", "ServiceAccount", "serviceaccounts", namespaced=True)
_runs = itertools.count()
TIMING = Timing(first_retry=0.05, longest_retry=0.2, reread=0.5, first_reads=2, control_plane=0)


def condition(resource, name="Ready"):
    conditions = (resource or {}).get("status", {}).get("conditions", ())
    current = (
        c for c in conditions if c["observedGeneration"] == resource["metadata"]["generation"]
    )
    return next((c for c in current if c["type"] == name), {"reason": None})


async def eventually(probe, expected=True):
    """Waits for `await probe()` to give the expected value."""
    found = None
    with suppress(TimeoutError):
        async with asyncio.timeout(45):
            while (found := await probe()) != expected:
                await asyncio.sleep(0.03)
    assert found == expected, f"found {found!r}"


def gpu_pod(gpus=8, **spec):
    container = {"name": "c", "image": "none", "resources": {"limits": {"nvidia.com/gpu": gpus}}}
    return {"restartPolicy": "Never", "containers": [container], **spec}


class Site:
    def __init__(self, kube, release, stack):
        self.kube, self.release, self._stack, self._run = kube, release, stack, next(_runs)
        self.sent, self.operator, self.webhook_port = [], None, 0
        self._deferred = []

    def defer(self, stop):
        """Has this run when the test ends, before the cluster is cleared."""
        self._deferred.append(stop)

    def namespace(self, tenant):
        return f"{tenant}-{self._run}"

    async def build(self, documents=None, current=None, *, delays=False):
        documents = documents or clos(rails=1)
        for tenant in (document for document in documents if document["kind"] == "Tenant"):
            name = self.namespace(tenant["metadata"]["name"])
            tenant["spec"]["namespaces"] = [name]
            await self.kube.create(kinds.NAMESPACE, {"metadata": {"name": name}})
        inputs = load(documents)
        self.topology = inputs.topologies["f"]
        enter = self._stack.enter_async_context
        self.account = await enter(KubeClient.connect(self.release.kubeconfig))
        self.nodes = await enter(SimulatedNodes(self.kube, self.topology.nodes))
        twins = await enter(running_twins(inputs, current, delays=delays))
        self.server, self.twins = twins.server, twins.server.switches
        self._stack.push_async_callback(self._clear)
        self._stack.push_async_callback(self.stop)
        for manifest in twins.manifests:
            await self.kube.apply(API_KINDS.get(manifest["kind"], kinds.SECRET), manifest)
        return self

    def start(self, *, gate=True, endpoints=None, **settings):
        """In this process. With `gate` it serves the webhook, on the same port each time."""
        admission = None
        if gate:
            listener = socket.create_server(("127.0.0.1", self.webhook_port))
            self.webhook_port = listener.getsockname()[1]
            url = f"https://127.0.0.1:{self.webhook_port}"
            admission = (listener, Webhook(self.release.certs, "gate.invalid/railwright", url=url))
        also = settings.pop("on_event", lambda _: None)
        settings = Settings(
            **{"lease_seconds": 6, "timing": TIMING, **settings},
            on_event=lambda event: (self.sent.append(event), also(event)),
        )
        endpoints = Endpoints(admission=admission, **(endpoints or {}))
        self.operator = asyncio.create_task(Operator(self.account, settings, endpoints).run())

    async def stop(self):
        if self.operator:
            self.operator.cancel()
            with suppress(asyncio.CancelledError):
                await self.operator
            self.operator = None

    async def running(self, documents=None, *, gate=True, **settings):
        await self.build(documents)
        self.start(gate=gate, **settings)
        await self.expect("Fabric", "f", "Converged")
        if gate:
            await self.expect_gate()
        return self

    async def admitted(self, tenant, spec=None, **metadata):
        """The pod as it would be stored."""
        path = kinds.POD.path(self.namespace(tenant))
        pod = {"metadata": {"name": "trial", **metadata}, "spec": spec or gpu_pod()}
        return await self.kube._request("POST", path, {"dryRun": "All"}, kinds.POD.typed(pod))

    async def expect_account(self, tenant):
        """A new namespace refuses pods until it has one."""

        async def probe():
            return bool(await self.kube.list(SERVICE_ACCOUNT, self.namespace(tenant)))

        await eventually(probe)

    async def expect_gate(self, tenant="red", present=True):
        """The API server takes a moment to follow a change of its webhooks."""

        async def probe():
            with suppress(KubeError):
                return GATED_LABEL in (await self.admitted(tenant))["metadata"].get("labels", {})

        await eventually(probe, present)

    async def expect_held(self, tenant, expected):
        """Waits for the tenant's bound pods to be {node: whether it is held}."""

        async def probe():
            bound = (pod for pod in await self.pods(tenant) if "nodeName" in pod["spec"])
            return {int(pod["spec"]["nodeName"][1:]): is_held(pod) for pod in bound}

        await eventually(probe, expected)

    async def get(self, kind, name, tenant=None):
        with suppress(NotFound):
            return await self.kube.get(API_KINDS[kind], name, tenant and self.namespace(tenant))

    async def patch(self, kind, name, spec):
        await self.kube.patch(API_KINDS[kind], name, {"spec": spec})

    async def expect(self, kind, name, reason, tenant=None, of="Ready"):
        async def probe():
            return condition(await self.get(kind, name, tenant), of)["reason"]

        await eventually(probe, reason)
        return await self.get(kind, name, tenant)

    async def submit(self, tenant, name, nodes, *, profile=None, gpus=8):
        """A Job that the scheduler may place on these nodes, one pod each."""
        among = {
            "key": "kubernetes.io/hostname",
            "operator": "In",
            "values": [f"n{n}" for n in nodes],
        }
        terms = {"nodeSelectorTerms": [{"matchExpressions": [among]}]}
        pod = gpu_pod(
            gpus,
            affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}},
        )
        annotations = {"railwright.dev/profile": profile} if profile else {}
        metadata = {"name": name, "namespace": self.namespace(tenant), "annotations": annotations}
        spec = {"parallelism": len(nodes), "completions": len(nodes), "template": {"spec": pod}}
        return await self.kube.create(kinds.JOB, {"metadata": metadata, "spec": spec})

    async def author(self, tenant, name, nodes, **spec):
        await self.kube.create(INTENT, intent(f"{self.namespace(tenant)}/{name}", nodes, **spec))

    async def intents(self, tenant):
        return await self.kube.list(INTENT, self.namespace(tenant))

    async def expect_intents(self, tenant, expected):
        """Waits for the tenant's intents to be {job: (nodes, reason)}, and returns them."""

        async def probe():
            return {
                i["spec"].get("workload", i["metadata"])["name"]: (
                    [int(member["node"][1:]) for member in i["spec"]["members"]],
                    condition(i)["reason"],
                )
                for i in await self.intents(tenant)
            }

        await eventually(probe, expected)
        return await self.intents(tenant)

    async def pods(self, tenant):
        return await self.kube.list(kinds.POD, self.namespace(tenant))

    async def expect_running_pods(self, tenant, count):
        async def probe():
            return sum(pod["status"]["phase"] == "Running" for pod in await self.pods(tenant))

        await eventually(probe, count)

    async def expect_events(self, tenant, reason):
        async def found():
            return await self.kube.list(
                kinds.EVENT, self.namespace(tenant), fields=f"reason={reason}"
            )

        async def probe():
            return bool(await found())

        await eventually(probe)
        return await found()

    async def two_reads_of_each_switch(self, *names):
        self.sent.clear()

        async def probe():
            reads = [event.switch for event in self.sent if isinstance(event, Read)]
            return all(reads.count(name) >= 2 for name in names or self.twins)

        await eventually(probe)

    def owners(self, switch):
        names = (name.partition("|RW_")[2] for name in host_rules(self.twins[switch].config))
        return {name.rpartition("_")[0] for name in names} - {"DROP"}

    def sets(self):
        return {name: twin.sets for name, twin in self.twins.items()}

    async def _clear(self):
        for stop in self._deferred:
            await stop()
        await self.kube.patch(WEBHOOKS, CONFIGURATION, {"webhooks": None})
        for kind in (kinds.JOB, kinds.POD, *API_KINDS.values()):
            for item in await self.kube.list(kind):
                name, namespace = item["metadata"]["name"], item["metadata"].get("namespace")
                with suppress(NotFound):
                    await self.kube.patch(kind, name, {"metadata": {"finalizers": None}}, namespace)
                    await self.kube.delete(kind, name, namespace, gracePeriodSeconds=0)
        for kind in (kinds.LEASE, kinds.SECRET):
            not_the_charts = "owner!=helm,!app.kubernetes.io/managed-by"
            for item in await self.kube.list(kind, SECRET["namespace"], labels=not_the_charts):
                await self.kube.delete(kind, item["metadata"]["name"], SECRET["namespace"])
