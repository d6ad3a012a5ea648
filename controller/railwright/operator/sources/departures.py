"""Decides whether a pod that an intent lists has really stopped, or may still use its ports."""

import asyncio
from collections.abc import Iterable
from enum import Enum, auto
from time import monotonic
from typing import NamedTuple

from railwright.api.intent import Member, Quarantine
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NODE, POD
from railwright.k8s.work_queue import CONCURRENT_REQUESTS
from railwright.operator.sources.pods import ENDED_PHASES, Pod, reduce_pod
from railwright.operator.sources.workloads import Workloads

KUBELET_SECONDS = 120.0
"""How long a Ready node has to report that a force-deleted pod has stopped."""
RECHECK_SECONDS = 10.0
"""Nodes' status is polled, since watching their heartbeats would cost more than all the pods."""

_OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"


class PodState(Enum):
    ALIVE = auto()
    UNCERTAIN = auto()
    """The pod stays listed for now, and must be polled: no event will report a change."""
    STOPPED = auto()
    LOST = auto()


class NodeState(NamedTuple):
    boot_id: str = ""
    is_ready: bool = False
    is_off: bool = False
    """Whether an administrator has tainted the Node as out of service."""

    def ends(self, quarantine: Quarantine) -> bool:
        """Whether the node is off or has rebooted. Without both boot IDs, no reboot is proved."""
        known = self.boot_id and quarantine.boot_id
        return self.is_off or bool(known and self.boot_id != quarantine.boot_id)


async def read_node(client: KubeClient, name: str) -> NodeState:
    if not (node := await client.find(NODE, name)):
        return NodeState()
    status = node.get("status", {})
    return NodeState(
        status.get("nodeInfo", {}).get("bootID", ""),
        any((c["type"], c["status"]) == ("Ready", "True") for c in status.get("conditions", ())),
        any(taint["key"] == _OUT_OF_SERVICE for taint in node["spec"].get("taints", ())),
    )


class Departures:
    def __init__(self, client: KubeClient, workloads: Workloads) -> None:
        self._client = client
        self._workloads = workloads
        self._last_seen: dict[str, Pod] = {}
        self._forced_since: dict[str, float] = {}
        self._nodes: dict[str, tuple[float, NodeState]] = {}
        self._reads = asyncio.Semaphore(CONCURRENT_REQUESTS)

    async def node(self, name: str, *, fresh: bool = False) -> NodeState:
        if fresh or monotonic() >= self._nodes.get(name, (0.0,))[0]:
            async with self._reads:
                state = await read_node(self._client, name)
            self._nodes[name] = monotonic() + RECHECK_SECONDS / 2, state
        return self._nodes[name][1]

    async def read_ahead(self, members: Iterable[Member]) -> None:
        """Reads Nodes concurrently, so that a large lost job does not delay other jobs."""
        uncertain = (m for m in members if m.quarantine or any(map(self._is_uncertain, m.pods)))
        await asyncio.gather(*(self.node(member.node) for member in uncertain))

    def _is_uncertain(self, uid: str) -> bool:
        seen = self._workloads.pods.get(uid) or self._last_seen.get(uid)
        return not seen or seen.life in ("Forced", "Lost")

    def on_gone(self, pod: Pod) -> None:
        self._last_seen[pod.uid] = pod

    def forget(self, uids: set[str]) -> None:
        for uid in uids:
            self._last_seen.pop(uid, None)
            self._forced_since.pop(uid, None)

    async def pod_state(self, uid: str, namespace: str, node: str) -> PodState:
        pod, last = self._workloads.pods.get(uid), self._last_seen.get(uid)
        may_exist = not pod and (not last or last.life == "Alive")
        if may_exist and await self._exists(uid, namespace, node):
            # Our cache is behind that of the replica that listed the pod, or the pod has lost the
            # annotation that asked for its GPU.
            return PodState.UNCERTAIN
        if pod and pod.life == "Alive":
            return PodState.ALIVE
        seen = pod or last
        if seen and seen.life == "Ended":
            return PodState.STOPPED
        state = await self.node(node)
        if state.is_off:
            return PodState.STOPPED
        if pod and pod.life == "Forced" and state.is_ready:
            waited = monotonic() - self._forced_since.setdefault(uid, monotonic())
            return PodState.UNCERTAIN if waited < KUBELET_SECONDS else PodState.LOST
        # A pod with no finalizer can end properly and be deleted while no operator is running.
        went_unseen = not seen or (seen.life == "Alive" and not seen.has_finalizer)
        return PodState.STOPPED if went_unseen and state.is_ready else PodState.LOST

    async def _exists(self, uid: str, namespace: str, node: str) -> bool:
        found = await self._client.list(POD, namespace, fields=f"spec.nodeName={node}")
        return any(
            reduce_pod(pod) or pod["status"]["phase"] not in ENDED_PHASES
            for pod in found
            if pod["metadata"]["uid"] == uid
        )
