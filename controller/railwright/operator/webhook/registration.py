"""Tells the API server which pods to send to the webhook, so that an outage blocks no others."""

import asyncio
import base64
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from railwright.api.base import as_name
from railwright.api.shared_gpus import FRACTION_ANNOTATION
from railwright.api.workloads import Workloads
from railwright.k8s.kinds import Json, Kind
from railwright.k8s.store import Store
from railwright.k8s.transport import Conflict, KubeError
from railwright.k8s.work_queue import wait_at_most
from railwright.topology.job_footprint import digest

log = logging.getLogger(__name__)

WEBHOOKS = Kind(
    "admissionregistration.k8s.io/v1",
    "MutatingWebhookConfiguration",
    "mutatingwebhookconfigurations",
    namespaced=False,
)
CONFIGURATION = "railwright"
"""The chart creates it empty, so that uninstalling the chart removes it."""
PATH = "/admit"
_ENTRY_DOMAIN = ".gate.railwright.dev"
RECHECK_SECONDS = 10.0
WHILE_OPEN = {"name": "the-fabric-is-open", "expression": "false"}
"""Disables an entry but keeps it, so that `isolation close` can enable it with no operator."""


@dataclass(frozen=True)
class Webhook:
    certificates: Path
    """A folder with tls.crt, tls.key and ca.crt."""
    image: str
    """The start gate's image."""
    service: str = ""
    url: str = ""
    """The webhook's address, if it is not reached through a Service in the operator's namespace."""
    health_url: str = ""
    """Where gate containers reach this replica's health port, if they can."""


def entry_name(fabric: str) -> str:
    """Returns a fabric's entry name, shortened since one long name would invalidate every entry."""
    if len(fabric + _ENTRY_DOMAIN) > 253:
        fabric = f"{as_name(fabric, 200)}-{digest([fabric])}"
    return fabric + _ENTRY_DOMAIN


def turned(entry: Json, *, on: bool) -> Json:
    others = [c for c in entry.get("matchConditions", []) if c != WHILE_OPEN]
    return entry | {"matchConditions": others if on else [*others, WHILE_OPEN]}


class Registration:
    def __init__(self, store: Store, webhook: Webhook, namespace: str) -> None:
        self._store = store
        self._webhook = webhook
        self._namespace = namespace
        self._outdated = asyncio.Event()
        store.listeners.append(lambda stored: None if stored else self._outdated.set())

    async def run(self) -> NoReturn:
        while True:
            self._outdated.clear()
            try:
                await self.register()
            except Conflict:
                continue  # Another replica has just written it, most likely the same.
            except (KubeError, OSError) as error:
                log.warning("Will retry registering the webhook: %s", error)
            await wait_at_most(RECHECK_SECONDS, self._outdated)

    async def register(self) -> None:
        found = await self._store.client.get(WEBHOOKS, CONFIGURATION)
        entries = found.get("webhooks", [])
        if entries == self._entries(entries):
            return
        # With a stale cache, this would enable what `isolation open` has just disabled.
        await self._store.catch_up()
        if self._store.is_at_rest:
            metadata = {"resourceVersion": found["metadata"]["resourceVersion"]}
            patch = {"metadata": metadata, "webhooks": self._entries(entries)}
            await self._store.client.patch(WEBHOOKS, CONFIGURATION, patch)

    def _entries(self, found: list[Json]) -> list[Json]:
        """Returns an entry for each fabric, so that opening one leaves the others gated."""
        inventory, entries = self._store.inventory, []
        resources = inventory.resources
        for ref in sorted(r for r in (*resources.items, *resources.broken) if r.kind == "Fabric"):
            topology = inventory.topologies.get(ref.name)
            operator = self._store.status(ref).get("operatorNamespace")
            if not topology or operator not in (None, "", self._namespace):
                entries += [entry for entry in found if entry["name"] == entry_name(ref.name)]
                continue
            config = topology.fabric.spec.workloads
            if topology.gates or topology.is_open:
                entries.append(turned(self._entry(ref.name, config), on=not topology.is_open))
        return entries

    def _entry(self, fabric: str, config: Workloads) -> Json:
        """Spells out every default, so that the entry compares equal to the server's copy."""
        webhook, path = self._webhook, f"{PATH}/{fabric}"
        authority = base64.b64encode((webhook.certificates / "ca.crt").read_bytes()).decode()
        service = {"namespace": self._namespace, "name": webhook.service, "path": path, "port": 443}
        place = {"url": webhook.url.rstrip("/") + path} if webhook.url else {"service": service}
        exempt = sorted({*config.system_namespaces, self._namespace})
        among = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": exempt}
        tenants = sorted(self._store.inventory.tenants)
        pods = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
        return {
            "name": entry_name(fabric),
            "clientConfig": {**place, "caBundle": authority},
            "rules": [{**pods, "operations": ["CREATE"], "scope": "Namespaced"}],
            "namespaceSelector": {"matchExpressions": [among]},
            "objectSelector": {},
            "matchConditions": [{"name": "uses-the-fabric", "expression": _uses(config, tenants)}],
            "matchPolicy": "Equivalent",
            "failurePolicy": "Fail",
            "reinvocationPolicy": "IfNeeded",
            "sideEffects": "None",
            "timeoutSeconds": 10,
            "admissionReviewVersions": ["v1"],
        }


def _uses(config: Workloads, tenants: list[str]) -> str:
    """Returns CEL that matches the fabric's pods. Any DRA claim matches: its class is elsewhere."""
    requests = "c.resources.requests"
    is_listed = f"r in {json.dumps(sorted(config.all_resources))}"
    if shares := "|".join(share.pattern for share in config.shares):
        is_listed = f"({is_listed} || r.matches('^({shares})$'))"
    asks = (
        f"exists(c, has(c.resources) && has({requests}) && {requests}.exists(r, "
        f"r.contains('/') && {is_listed} && {requests}[r] != '0'))"
    )
    fraction = FRACTION_ANNOTATION.pattern
    annotated = f"object.metadata.?annotations.orValue({{}}).exists(k, k.matches('^({fraction})$'))"
    is_tenants = f"request.namespace in {json.dumps(tenants)}"
    matches = [
        f"object.spec.containers.{asks}",
        f"(has(object.spec.initContainers) && object.spec.initContainers.{asks})",
        *(annotated for share in config.shares if share.pattern == fraction),
    ]
    if config.all_device_classes:
        matches.append("has(object.spec.resourceClaims)")
    if config.host_network and tenants:
        matches.append(f"(object.spec.?hostNetwork.orValue(false) && {is_tenants})")
    return " || ".join(matches)
