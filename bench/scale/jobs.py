"""Runs batch Jobs, binds their pods itself, and records when it saw each change."""

import asyncio
from collections import defaultdict
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

from railwright.k8s.kinds import JOB, POD, Kind
from railwright.k8s.watch import Watch
from railwright.lab.cluster.nodes import gate_ended
from railwright.lab.cluster.start_gate import is_held

POD_METADATA = replace(POD, metadata_only=True)
"""Patching this kind spares both sides the pod in the answer."""
_JOB_LABEL = "batch.kubernetes.io/job-name"
_TIMEOUT_SECONDS = 180
_KUBELET_SECONDS = 0.65
"""The median from a release to the gate's exit, on real kubelets."""


class Seen(NamedTuple):
    job: str
    name: str
    uid: str
    is_bound: bool
    is_held: bool


class Jobs:
    def __init__(self, client):
        self.watch = Watch(client, POD, _seen, self._on_change)
        self.pods = defaultdict(dict)
        self.last_bound, self.last_released = {}, {}
        self._client = client
        self._changed = defaultdict(asyncio.Event)

    def _on_change(self, old, new):
        pod = new or old
        if new:
            self.pods[pod.job][pod.name] = new
        else:
            del self.pods[pod.job][pod.name]
        if old and new and new.is_bound and not old.is_bound:
            self.last_bound[pod.job] = perf_counter()
        if old and new and old.is_held and not new.is_held:
            self.last_released[pod.job] = perf_counter()
        self._changed[pod.job].set()

    async def until(self, job, test):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            while not test(self.pods[job].values()):
                self._changed[job].clear()
                await self._changed[job].wait()

    async def create(self, namespace, job, size, metadata=None, like=None):
        """Creates a Job that no scheduler takes, and waits for its pods. `like` is a pod spec."""
        container = {"name": "t", "image": "t", "resources": {"limits": {"nvidia.com/gpu": 8}}}
        pod = {"restartPolicy": "Never", "schedulerName": "bench", "containers": [container]}
        template = {"metadata": metadata or {}, "spec": like or pod}
        spec = {"parallelism": size, "completions": size, "template": template}
        body = {"metadata": {"name": job, "namespace": namespace}, "spec": spec}
        await self._client.create(JOB, body)
        await self.until(job, lambda pods: len(pods) == size)

    async def bind(self, namespace, job, nodes):
        async def bind(pod, node):
            binding = Kind("v1", "Binding", f"pods/{pod}/binding", namespaced=True)
            metadata = {"name": pod, "namespace": namespace}
            await self._client.create(binding, {"metadata": metadata, "target": {"name": node}})

        await asyncio.gather(*map(bind, self.pods[job], nodes))
        await self.until(job, lambda pods: all(pod.is_bound for pod in pods))

    async def released(self, job):
        await self.until(job, lambda pods: not any(pod.is_held for pod in pods))

    def gate_seconds(self, job):
        return self.last_released[job] - self.last_bound[job]

    async def start(self, namespace, job):
        """Reports that the pods have passed their gates, as a kubelet would."""
        await asyncio.sleep(_KUBELET_SECONDS)
        await self._report(namespace, job, {"phase": "Running"} | gate_ended())

    async def end(self, namespace, job):
        """Ends a Job's pods as a kubelet would, and deletes the Job."""
        await self._report(namespace, job, {"phase": "Succeeded"})
        await self._client.delete(JOB, job, namespace)

    async def _report(self, namespace, job, status):
        patch = {"status": status}
        await asyncio.gather(
            *(
                self._client.patch(POD_METADATA, pod, patch, namespace, subresource="status")
                for pod in self.pods[job]
            )
        )


def _seen(pod):
    metadata = pod["metadata"]
    job, is_bound = metadata["labels"][_JOB_LABEL], "nodeName" in pod["spec"]
    return Seen(job, metadata["name"], metadata["uid"], is_bound, is_held(pod))
