"""GPU nodes that exist only in the API, and the part of a kubelet that reports on pods."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self
from uuid import uuid4

from railwright.executor.fan_out import map_bounded
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NODE, POD, Json
from railwright.k8s.transport import Conflict, KubeError, NotFound
from railwright.k8s.watch import Watch
from railwright.lab.cluster.start_gate import gate_files, is_held
from railwright.operator.sources.pods import GATE

log = logging.getLogger(__name__)

CONCURRENT_REQUESTS = 16
RETRY_SECONDS = 0.5
ENDED = ("Succeeded", "Failed")


@dataclass(frozen=True)
class _PodUpdate:
    """The update that one version of a pod needs: a new phase, or removal if that is None."""

    namespace: str
    name: str
    uid: str
    version: str
    phase: str | None
    ends_gate: bool
    """Whether the update also marks the start gate's container as finished."""


class SimulatedNodes:
    """Registers Ready nodes, as an async context manager.

    A pod bound to one becomes Running, although nothing runs. A gated pod does so once its start
    gate's files would release it. A deleted pod fails, as if killed, and is then removed.
    """

    def __init__(self, client: KubeClient, names: Iterable[str], *, gpus: int = 8) -> None:
        self._client = client
        self._names = frozenset(names)
        self._gpus = gpus
        self._pods = Watch(client, POD, self._update_for, self._on_change, fields="spec.nodeName!=")
        self._updates: asyncio.Queue[_PodUpdate] = asyncio.Queue()
        self._registered: list[str] = []
        self.silent: set[str] = set()
        """Nodes whose kubelet has stopped reporting on its pods."""

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            cleanup.push_async_callback(
                map_bounded, self._unregister, self._registered, CONCURRENT_REQUESTS
            )
            await map_bounded(self._register, sorted(self._names), CONCURRENT_REQUESTS)
            for work in [self._pods.run, *[self._apply_updates] * CONCURRENT_REQUESTS]:
                cleanup.push_async_callback(_stop, asyncio.create_task(work()))
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._cleanup.aclose()

    async def finish(self, namespace: str, job: str = "", *, phase: str = "Succeeded") -> None:
        """Ends a Job's pods on these nodes, or with no `job` all of the namespace's."""

        async def end(pod: Json) -> None:
            if pod["spec"].get("nodeName") in self._names and pod["status"]["phase"] not in ENDED:
                name, patch = pod["metadata"]["name"], {"status": _pod_status(phase)}
                with suppress(NotFound):
                    await self._client.patch(POD, name, patch, namespace, subresource="status")

        labels = f"batch.kubernetes.io/job-name={job}" if job else None
        pods = await self._client.list(POD, namespace, labels=labels)
        await map_bounded(end, pods, CONCURRENT_REQUESTS)

    async def _register(self, name: str) -> None:
        await self._client.create(NODE, ready_node(name, self._gpus))
        self._registered.append(name)

    async def _unregister(self, name: str) -> None:
        with suppress(NotFound):
            await self._client.delete(NODE, name)

    def _update_for(self, pod: Json) -> _PodUpdate | None:
        if pod["spec"]["nodeName"] not in self._names or pod["spec"]["nodeName"] in self.silent:
            return None
        metadata, phase = pod["metadata"], pod["status"]["phase"]
        deleted = "deletionTimestamp" in metadata
        if deleted and phase not in ENDED:
            next_phase = "Failed"
        elif deleted and metadata.get("deletionGracePeriodSeconds"):
            next_phase = None
        elif phase == "Pending" and not is_held(pod):
            next_phase = "Running"
        else:
            return None
        return _PodUpdate(
            namespace=metadata["namespace"],
            name=metadata["name"],
            uid=metadata["uid"],
            version=metadata["resourceVersion"],
            phase=next_phase,
            ends_gate=next_phase == "Running" and bool(gate_files(pod)),
        )

    def _on_change(self, old: _PodUpdate | None, new: _PodUpdate | None) -> None:
        if new:
            self._updates.put_nowait(new)

    async def _apply_updates(self) -> None:
        while True:
            update = await self._updates.get()
            if self._pods.items.get(update.uid) != update:
                continue
            try:
                await self._apply(update)
            except (Conflict, NotFound):
                pass  # The pod has changed, and the watch will deliver its new version.
            except KubeError as error:
                log.warning("Will retry updating the pod %s: %s", update.name, error)
                await asyncio.sleep(RETRY_SECONDS)
                self._updates.put_nowait(update)

    async def _apply(self, update: _PodUpdate) -> None:
        name, namespace = update.name, update.namespace
        if update.phase is None:
            await self._client.delete(POD, name, namespace, uid=update.uid, gracePeriodSeconds=0)
        else:
            status = _pod_status(update.phase) | (gate_ended() if update.ends_gate else {})
            # The version keeps a late "Running" from reviving a pod that has just finished.
            patch = {"metadata": {"resourceVersion": update.version}, "status": status}
            await self._client.patch(POD, name, patch, namespace, subresource="status")


def ready_node(name: str, gpus: int) -> Json:
    resources = {"cpu": "256", "memory": "2Ti", "pods": "110", "nvidia.com/gpu": gpus}
    return {
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {
            "capacity": resources,
            "allocatable": resources,
            "conditions": [{"type": "Ready", "status": "True", "reason": "Simulated"}],
            "nodeInfo": {"bootID": str(uuid4())},
        },
    }


def _pod_status(phase: str) -> Json:
    ready = {"type": "Ready", "status": str(phase == "Running")}
    return {"phase": phase, "conditions": [{"type": "PodScheduled", "status": "True"}, ready]}


def gate_ended() -> Json:
    ended = {"exitCode": 0, "finishedAt": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
    gate = {"name": GATE, "image": "", "imageID": "", "ready": True, "restartCount": 0}
    return {"initContainerStatuses": [gate | {"state": {"terminated": ended}}]}


async def _stop(task: asyncio.Task[None]) -> None:
    """Cancels a task, and re-raises any exception that had already ended it."""
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
