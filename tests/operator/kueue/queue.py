"""Stands in for Kueue's controller, on Kueue's real CRDs. The caller is its scheduler.

Each step writes what Kueue's does: pkg/workload/workload.go, pkg/workload/evict/evict.go and
pkg/controller/jobframework/reconciler.go.
"""

from contextlib import suppress
from functools import cache

from railwright.k8s import kinds
from railwright.k8s.transport import NotFound
from railwright.operator.sources.kueue import ADMISSION_CHECK, CONTROLLER_NAME, WORKLOAD
from railwright.operator.status import timestamp
from railwright.workloads.kueue import HOSTNAME_LABEL
from tests.operator.site import eventually, gpu_pod
from tests.operator.test_kinds import CRD, upstream_crd

CHECK = "fabric"
_crd = cache(upstream_crd)


def assignment(nodes):
    roots = [*map(str, nodes)]
    values = {"individual": {"prefix": "n", "roots": roots}}
    values = values if roots[1:] else {"universal": f"n{nodes[0]}"}
    part = {"domainCount": len(roots), "valuesPerLevel": [values], "podCounts": {"universal": 1}}
    return {"levels": [HOSTNAME_LABEL], "slices": [part]}


def reference(item, **flags):
    name, uid = item["metadata"]["name"], item["metadata"]["uid"]
    return {
        "apiVersion": item["apiVersion"],
        "kind": item["kind"],
        "name": name,
        "uid": uid,
    } | flags


def _entry(name, message=""):
    return {"name": name, "state": "Pending", "message": message, "lastTransitionTime": timestamp()}


class Queue:
    def __init__(self, site):
        self.site, self.kube = site, site.kube
        site.defer(self._clear)

    async def install(self):
        for kind in (ADMISSION_CHECK, WORKLOAD):
            if not await self._is_served(kind):
                await self.kube.apply(CRD, _crd(kind.plural))
                await eventually(lambda kind=kind: self._is_served(kind))

    async def uninstall(self):
        for kind in (ADMISSION_CHECK, WORKLOAD):
            name = f"{kind.plural}.kueue.x-k8s.io"
            with suppress(NotFound):
                await self.kube.delete(CRD, name)
            await eventually(lambda name=name: self.kube.find(CRD, name), None)

    async def _is_served(self, kind):
        with suppress(NotFound):
            return bool(await self.kube.version(kind))
        return False

    async def add_check(self, name=CHECK, fabric="f", controller=CONTROLLER_NAME):
        spec = {"controllerName": controller}
        if fabric:
            spec["parameters"] = {"apiGroup": "railwright.dev", "kind": "Fabric", "name": fabric}
        await self.kube.create(ADMISSION_CHECK, {"metadata": {"name": name}, "spec": spec})

    async def active(self, name=CHECK):
        found = (await self.kube.get(ADMISSION_CHECK, name)).get("status", {}).get("conditions", ())
        return [(one["type"], one["status"], one["reason"]) for one in found]

    async def ready(self):
        await self.install()
        await self.add_check()
        return self

    async def submit(self, tenant, name, pods, *, pod=None, profile=None, checks=(CHECK,)):
        """Makes a suspended Job, and its Workload."""
        annotations = {"railwright.dev/profile": profile} if profile else {}
        namespace, template = self.site.namespace(tenant), {"spec": pod or gpu_pod()}
        metadata = {"name": name, "namespace": namespace, "annotations": annotations}
        spec = {"suspend": True, "parallelism": pods, "completions": pods, "template": template}
        job = await self.kube.create(kinds.JOB, {"metadata": metadata, "spec": spec})
        owners = [reference(job, controller=True)]
        return await self.workload(tenant, name, pods, owners, template, checks)

    async def workload(self, tenant, name, pods, owners, template=None, checks=(CHECK,)):
        namespace = self.site.namespace(tenant)
        pod_set = {"name": "main", "count": pods, "template": template or {"spec": gpu_pod()}}
        metadata = {"name": name, "namespace": namespace, "ownerReferences": owners}
        spec = {"queueName": "q", "podSets": [pod_set]}
        await self.kube.create(WORKLOAD, {"metadata": metadata, "spec": spec})
        queued = Queued(self.kube, namespace, name, pods)
        await queued.change(lambda _: {"admissionChecks": [*map(_entry, checks)]})
        return queued

    async def _clear(self):
        for kind in (WORKLOAD, ADMISSION_CHECK):
            with suppress(NotFound):
                for item in await self.kube.list(kind):
                    metadata = item["metadata"]
                    with suppress(NotFound):
                        await self.kube.delete(kind, metadata["name"], metadata.get("namespace"))


class Queued:
    def __init__(self, kube, namespace, name, pods):
        self.kube, self.namespace, self.name, self.pods = kube, namespace, name, pods
        self.nodes = ()

    async def get(self):
        return await self.kube.get(WORKLOAD, self.name, self.namespace)

    async def change(self, fields_for=lambda _: {}, **conditions):
        def patch_for(found):
            status = found.get("status", {})
            by_type = {one["type"]: one for one in status.get("conditions", ())}
            for name, holds in conditions.items():
                by_type[name] = {"type": name, "status": str(holds), "reason": name}
                by_type[name] |= {"message": "", "lastTransitionTime": timestamp()}
            return {"status": {"conditions": [*by_type.values()], **fields_for(status)}}

        await self.kube.amend(WORKLOAD, await self.get(), patch_for, subresource="status")

    def admission(self, nodes):
        assigned = {"name": "main", "count": self.pods}
        if nodes:
            assigned["topologyAssignment"] = assignment(nodes)
        return {"admission": {"clusterQueue": "q", "podSetAssignments": [assigned]}}

    async def reserve(self, nodes=()):
        """Reserves quota, with these nodes if it is topology-aware. Again, it replaces them."""
        self.nodes = nodes
        await self.change(lambda _: self.admission(nodes), QuotaReserved=True, Evicted=False)
        return self

    async def entry(self, name=CHECK):
        return next(e for e in (await self.get())["status"]["admissionChecks"] if e["name"] == name)

    async def state(self):
        entry = await self.entry()
        return entry["state"], entry["message"].partition(":")[0]

    async def expect(self, state, reason):
        await eventually(self.state, (state, reason))
        return await self.entry()

    async def admit(self, nodes=None):
        """Starts the Job, with its pods on the assigned nodes or on these."""
        await self.change(Admitted=True)
        names = [f"n{node}" for node in nodes or self.nodes]
        among = {"key": HOSTNAME_LABEL, "operator": "In", "values": names}
        terms = {"nodeSelectorTerms": [{"matchExpressions": [among]}]}
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
        spec = {"suspend": False, "template": {"spec": {"affinity": affinity}}}
        await self.kube.patch(kinds.JOB, self.name, {"spec": spec}, self.namespace)

    async def evict(self, *, frees_quota=True):
        def reset(entry):
            if entry["state"] == "Pending":
                return entry
            was = f"Reset to Pending after eviction. Previously: {entry['state']}"
            kept = {key: entry[key] for key in entry.keys() & {"requeueAfterSeconds"}}
            if entry["state"] == "Retry":
                kept["retryCount"] = entry.get("retryCount", 0) + 1
            return _entry(entry["name"], was) | kept

        await self.change(
            lambda status: {"admissionChecks": [*map(reset, status["admissionChecks"])]},
            Evicted=True,
        )
        with suppress(NotFound):
            await self.kube.patch(kinds.JOB, self.name, {"spec": {"suspend": True}}, self.namespace)
        if frees_quota:
            await self.change(lambda _: {"admission": None}, QuotaReserved=False, Admitted=False)
