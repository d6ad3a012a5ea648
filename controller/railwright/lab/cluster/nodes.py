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
from railwright.lab.cluster.waiters import gate_files, is_held
from railwright.operator.sources.pods import GATE

log = logging.getLogger(__name__)


CONCURRENT_REQUESTS = 16
RETRY_SECONDS = 0.5
ENDED = ("Succeeded", "Failed")


@dataclass(frozen=True)
class _Chore:
    """What one version of a pod is waiting for: a new phase, or with None its removal."""

    namespace: str
    name: str
    uid: str
    version: str
    phase: str | None
    passes: bool
    """Whether its gate container ends with that."""


class SimulatedNodes:
    """Ready nodes for the length of an `async with` block.

    A pod bound to one becomes Running, though nothing runs; a gated one, once the files of its
    waiter would let it. A deleted pod fails, as if killed, and is then removed.
    """

    def __init__(self, client: KubeClient, names: Iterable[str], *, gpus: int = 8) -> None:
        self._client = client
        self._names = frozenset(names)
        self._gpus = gpus
        self._pods = Watch(client, POD, self._chore_for, self._on_change, fields="spec.nodeName!=")
        self._chores: asyncio.Queue[_Chore] = asyncio.Queue()
        self._registered: list[str] = []
        self.silent: set[str] = set()
        """Nodes whose kubelet says nothing of its pods."""

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            cleanup.push_async_callback(
                map_bounded, self._unregister, self._registered, CONCURRENT_REQUESTS
            )
            await map_bounded(self._register, sorted(self._names), CONCURRENT_REQUESTS)
            for work in [self._pods.run, *[self._do_chores] * CONCURRENT_REQUESTS]:
                cleanup.push_async_callback(_stop, asyncio.create_task(work()))
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._cleanup.aclose()

    async def finish(self, namespace: str, job: str = "", *, phase: str = "Succeeded") -> None:
        """End the pods that are on these nodes: those of a Job, or else all."""

        async def end(pod: Json) -> None:
            if pod["spec"].get("nodeName") in self._names and pod["status"]["phase"] not in ENDED:
                with suppress(NotFound):
                    await self._client.patch(
                        POD,
                        pod["metadata"]["name"],
                        {"status": _pod_status(phase)},
                        namespace,
                        subresource="status",
                    )

        labels = f"batch.kubernetes.io/job-name={job}" if job else None
        pods = await self._client.list(POD, namespace, labels=labels)
        await map_bounded(end, pods, CONCURRENT_REQUESTS)

    async def _register(self, name: str) -> None:
        resources = {"cpu": "256", "memory": "2Ti", "pods": "110", "nvidia.com/gpu": self._gpus}
        node = {
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
            "status": {
                "capacity": resources,
                "allocatable": resources,
                "conditions": [{"type": "Ready", "status": "True", "reason": "Simulated"}],
                "nodeInfo": {"bootID": str(uuid4())},
            },
        }
        await self._client.create(NODE, node)
        self._registered.append(name)

    async def _unregister(self, name: str) -> None:
        with suppress(NotFound):
            await self._client.delete(NODE, name)

    def _chore_for(self, pod: Json) -> _Chore | None:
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
        return _Chore(
            namespace=metadata["namespace"],
            name=metadata["name"],
            uid=metadata["uid"],
            version=metadata["resourceVersion"],
            phase=next_phase,
            passes=next_phase == "Running" and bool(gate_files(pod)),
        )

    def _on_change(self, old: _Chore | None, new: _Chore | None) -> None:
        if new:
            self._chores.put_nowait(new)

    async def _do_chores(self) -> None:
        while True:
            chore = await self._chores.get()
            if self._pods.items.get(chore.uid) != chore:
                continue
            try:
                await self._do(chore)
            except (Conflict, NotFound):
                pass  # The pod has moved on, and the watch will say how.
            except KubeError as error:
                log.warning("Will retry updating the pod %s: %s", chore.name, error)
                await asyncio.sleep(RETRY_SECONDS)
                self._chores.put_nowait(chore)

    async def _do(self, chore: _Chore) -> None:
        if chore.phase is None:
            await self._client.delete(
                POD, chore.name, chore.namespace, uid=chore.uid, gracePeriodSeconds=0
            )
        else:
            # The version keeps a late "Running" from reviving a pod that has just finished.
            patch = {
                "metadata": {"resourceVersion": chore.version},
                "status": _pod_status(chore.phase) | (_gate_ended() if chore.passes else {}),
            }
            await self._client.patch(POD, chore.name, patch, chore.namespace, subresource="status")


def _pod_status(phase: str) -> Json:
    ready = {"type": "Ready", "status": str(phase == "Running")}
    return {"phase": phase, "conditions": [{"type": "PodScheduled", "status": "True"}, ready]}


def _gate_ended() -> Json:
    ended = {"exitCode": 0, "finishedAt": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
    gate = {"name": GATE, "image": "", "imageID": "", "ready": True, "restartCount": 0}
    return {"initContainerStatuses": [gate | {"state": {"terminated": ended}}]}


async def _stop(task: asyncio.Task[None]) -> None:
    """Cancel a task, and raise whatever had ended it before."""
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
