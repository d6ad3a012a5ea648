"""Publishes the cabling by node in ConfigMaps, so that no host agent has to list the Switches."""

import asyncio
import json
import logging
import zlib
from collections import defaultdict
from typing import NoReturn

from railwright.api.switch import Switch
from railwright.hosts.nics import Cable
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import CONFIG_MAP, Json
from railwright.k8s.store import API_KINDS, without_server_metadata
from railwright.k8s.transport import KubeError, NotFound
from railwright.k8s.watch import Watch
from railwright.k8s.work_queue import wait_at_most
from railwright.manifests.parse import parse
from railwright.topology.node_names import NodeNames

log = logging.getLogger(__name__)

SHARDS = 128
"""At 16,000 nodes a shard has 125: small to fetch, and few to write."""
QUIET_SECONDS = 1.0
REPAIR_SECONDS = 60.0
_FIRST_RETRY_SECONDS = 0.5
_LABEL = "railwright.dev/cabling"
_PREFIX = "railwright-cabling-"


def shard_of(node: str) -> str:
    """Returns the name of a node's ConfigMap, which ignores the node's domain."""
    return f"{_PREFIX}{zlib.crc32(node.partition('.')[0].encode()) % SHARDS}"


async def cables_of(client: KubeClient, namespace: str, node: str) -> list[Cable]:
    """Returns a node's cables. Raises `NotFound` until the index has been written."""
    hosts = (await client.get(CONFIG_MAP, shard_of(node), namespace)).get("data", {})
    host = NodeNames(hosts).find(node)
    return [Cable(*row) for row in json.loads(hosts[host])] if host else []


class Index:
    """Writes the index. It derives from the Switches alone, so two writers do no harm."""

    def __init__(self, client: KubeClient, namespace: str) -> None:
        self._client = client
        self._namespace = namespace
        self._changed = asyncio.Event()
        self._switches = Watch(client, API_KINDS["Switch"], _cables, lambda *_: self._changed.set())

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._switches.run())
            await self._switches.synced.wait()
            retry = _FIRST_RETRY_SECONDS
            while True:
                self._changed.clear()
                try:
                    await self._publish()
                    pause, retry = REPAIR_SECONDS, _FIRST_RETRY_SECONDS
                except KubeError as error:
                    log.warning("Will retry writing the cabling: %s", error)
                    pause, retry = retry, min(2 * retry, REPAIR_SECONDS)
                await wait_at_most(pause, self._changed)
                await asyncio.sleep(QUIET_SECONDS)

    async def _publish(self) -> None:
        by_node: dict[str, list[Cable]] = defaultdict(list)
        for of_switch in self._switches.items.values():
            for node, cables in of_switch.items():
                by_node[node] += cables
        # Empty shards are kept too, so that a missing one never reads as "no NICs".
        shards: dict[str, dict[str, str]] = {f"{_PREFIX}{n}": {} for n in range(SHARDS)}
        for node, cables in by_node.items():
            shards[shard_of(node)][node] = json.dumps(sorted(cables), separators=(",", ":"))
        found = await self._client.list(CONFIG_MAP, self._namespace, labels=_LABEL)
        stored = {shard["metadata"]["name"]: shard.get("data", {}) for shard in found}
        for name, data in shards.items():
            if stored.get(name) != data:
                metadata = {"name": name, "namespace": self._namespace, "labels": {_LABEL: "true"}}
                body = {"metadata": metadata, "data": data}
                try:
                    await self._client.replace(CONFIG_MAP, body)
                except NotFound:
                    await self._client.create(CONFIG_MAP, body)


def _cables(data: Json) -> dict[str, list[Cable]]:
    """Reads only fields that the CRD checks, so that an invalid Switch's NICs are still known."""
    spec, name, held = data["spec"], data["metadata"]["name"], _why_held(data)
    observed = spec.get("mode") == "Observe"
    cables = defaultdict(list)
    for peer in (port["peer"] for port in spec.get("ports", ())):
        if "node" in peer:
            cables[peer["node"]].append(Cable(peer["nic"], spec["fabric"], name, observed, held))
    return cables


def _why_held(data: Json) -> str:
    """Returns why a Switch's NICs must not be changed: the Fabric's status may not cover it."""
    switch, errors = parse(without_server_metadata(data))
    if not isinstance(switch, Switch):
        log.warning("Holding the NICs of %s", errors[0])
        return f"{errors[0].ref} is invalid"
    if switch.status.observed_generation != switch.metadata.generation:
        return f"the operator has not yet seen the last change to {switch.ref}"
    return ""
