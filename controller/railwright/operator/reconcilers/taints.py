"""Keeps new pods off nodes whose ports they could not be given.

Each taint comes with a label of the same key, since only Nodes' metadata is watched.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping

from railwright.api.base import GROUP
from railwright.api.tenant import Tenant
from railwright.executor.priority import Rank
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NODE, Json
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.sources.nodes import Nodes
from railwright.operator.sources.pods import key_for
from railwright.topology.topology import Topology

CAUSES = ("ports-held", "maintenance", "quarantined", "dedicated")
PORTS_HELD, MAINTENANCE, QUARANTINED, DEDICATED = CAUSES


def taint_key(cause: str, fabric: str) -> str:
    return key_for(f"{cause}.{GROUP}/", fabric)


def is_taint_key(key: str) -> bool:
    return key.startswith(tuple(taint_key(cause, "") for cause in CAUSES))


def dedication(tenant: Tenant) -> str:
    """Returns a Tenant's taint value: a hash, since other tenants' Events quote taints."""
    return hashlib.sha256(f"{tenant.name} {tenant.metadata.uid}".encode()).hexdigest()[:16]


def tolerations(tenant: Tenant, topologies: Iterable[Topology]) -> Iterator[Json]:
    for fabric in (topology.fabric for topology in topologies):
        if tenant.spec.on(fabric.name).nodes and fabric.spec.gate.taint_dedicated_nodes:
            key, value = taint_key(DEDICATED, fabric.name), dedication(tenant)
            yield {"key": key, "operator": "Equal", "value": value, "effect": "NoSchedule"}


async def set_taints(client: KubeClient, name: str, values: Mapping[str, str | None]) -> bool:
    """Sets a Node's taints by key; None removes one. Returns whether anything changed."""

    def patch_for(node: Json) -> Json | None:
        had, labels = node["spec"].get("taints", []), {k: _label(v) for k, v in values.items()}
        taints = [taint for taint in had if taint["key"] not in values] + [
            {"key": key, "effect": "NoSchedule", **({"value": value} if value else {})}
            for key, value in values.items()
            if value is not None
        ]
        is_labelled = all(node["metadata"].get("labels", {}).get(k) == v for k, v in labels.items())
        is_done = is_labelled and len(had) == len(taints) and all(t in had for t in taints)
        return None if is_done else {"metadata": {"labels": labels}, "spec": {"taints": taints}}

    return await client.amend_named(NODE, name, patch_for)


def _label(value: str | None) -> str | None:
    return "true" if value == "" else value


class Taints:
    """One fabric's taints. Those of a cause that `keep` has not been given are left alone."""

    def __init__(self, fabric: str, client: KubeClient, nodes: Nodes) -> None:
        # Never deferred: a pod that is bound before the taint could not start.
        self.work: WorkQueue[str] = WorkQueue(self._reconcile, Rank.RELEASE)
        self._fabric = fabric
        self._client = client
        self._nodes = nodes
        self._wanted: dict[str, Mapping[str, str]] = {}

    def keep(self, cause: str, nodes: Mapping[str, str]) -> None:
        """Keeps a cause's taint on exactly these Nodes, each with a value that may be empty."""
        key = taint_key(cause, self._fabric)
        if self._wanted.get(key) != nodes:
            self._wanted[key] = nodes
            self.work.add(filter(self._changes, self._nodes.labels))

    def on_node(self, name: str) -> None:
        if self._changes(name):
            self.work.add([name])

    def _changes(self, name: str) -> dict[str, str | None]:
        labels = self._nodes.labels.get(name)
        values = ((key, nodes.get(name)) for key, nodes in self._wanted.items())
        return {k: v for k, v in values if labels is not None and labels.get(k) != _label(v)}

    async def _reconcile(self, name: str) -> None:
        if changes := self._changes(name):
            await set_taints(self._client, name, changes)
