"""Keeps new pods off nodes whose ports they could not be given."""

from contextlib import suppress
from time import monotonic

from railwright.kube.client import NODE, KubeClient, NotFound
from railwright.kube.pods import key_for

RELIST_SECONDS = 10.0
"""A Node that was deleted comes back without its taints."""


class Taints:
    """Each taint comes with a label of the same key, by which a later operator finds it."""

    def __init__(self, client: KubeClient, cause: str, fabric: str) -> None:
        self._client = client
        self._key = key_for(f"{cause}.railwright.dev/", fabric)
        self._tainted: set[str] | None = None
        self._listed_at = 0.0

    async def keep_on(self, nodes: set[str]) -> None:
        if self._tainted is None or (nodes and monotonic() - self._listed_at >= RELIST_SECONDS):
            self._listed_at = monotonic()
            found = await self._client.list(NODE, labels=self._key)
            self._tainted = {node["metadata"]["name"] for node in found}
        for name in nodes ^ self._tainted:
            with suppress(NotFound):  # An intent may name a host that is no Kubernetes node.
                await self._mark(name, tainted=name in nodes)
            self._tainted ^= {name}

    async def _mark(self, name: str, *, tainted: bool) -> None:
        node = await self._client.get(NODE, name)
        taints = [taint for taint in node["spec"].get("taints", ()) if taint["key"] != self._key]
        taints += [{"key": self._key, "effect": "NoSchedule"}] * tainted
        metadata = {
            "resourceVersion": node["metadata"]["resourceVersion"],
            "labels": {self._key: "true" if tainted else None},
        }
        await self._client.patch(NODE, name, {"metadata": metadata, "spec": {"taints": taints}})
