"""The operator: shared watches, and a controller for each shard whose Lease it can get."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from railwright.common.errors import UserError
from railwright.executor.priority import Priority
from railwright.k8s.access import Access
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NAMESPACE
from railwright.k8s.lease import Leadership
from railwright.k8s.leases import Leases
from railwright.k8s.names import replica_lease_name
from railwright.k8s.store import Store, require_crds
from railwright.k8s.work_queue import keep_running
from railwright.operator.controller import Services, Settings, ShardController
from railwright.operator.dashboard.app import dashboard_app
from railwright.operator.dashboard.leader import Leaders
from railwright.operator.dashboard.views import ClusterViews
from railwright.operator.fabric_controller import FabricController
from railwright.operator.http.guard import Guard
from railwright.operator.http.health import health_app
from railwright.operator.http.metrics import metrics_app
from railwright.operator.http.server import serve
from railwright.operator.kueue.active import ActiveChecks
from railwright.operator.leading import Candidate
from railwright.operator.metrics import Metrics
from railwright.operator.plane_controller import PlaneController
from railwright.operator.reconcilers.deletions import Deletions
from railwright.operator.reconcilers.housekeeping import Housekeeper
from railwright.operator.reconcilers.node_labels import NodeLabels
from railwright.operator.reconcilers.pod_keeper import PodKeeper
from railwright.operator.shards.replicas import Replicas
from railwright.operator.shards.shard import Shard
from railwright.operator.shards.standby import Standby
from railwright.operator.sources.kueue import Kueue
from railwright.operator.sources.workloads import Workloads
from railwright.operator.webhook.admission import Admission
from railwright.operator.webhook.registration import Registration, Webhook
from railwright.operator.webhook.release_tokens import ReleaseTokens
from railwright.operator.webhook.routes import admission_app

log = logging.getLogger(__name__)


STALE_SECONDS = 120.0
"""Twice the time that it takes to notice a silent watch."""


@dataclass(frozen=True)
class Dashboard:
    listener: socket.socket
    certificates: Path | None = None
    """Without certificates, the listener must be on loopback."""
    url: str = ""
    """Where the other replicas reach this dashboard."""


@dataclass(frozen=True)
class Endpoints:
    health: socket.socket | None = None
    admission: tuple[socket.socket, Webhook] | None = None
    dashboard: Dashboard | None = None
    metrics: tuple[socket.socket, Path | None] | None = None
    """A listener and its certificates. Without certificates, it must be on loopback."""
    public_metrics: bool = False
    """Whether the health port also serves the metrics, without a token."""


class Operator:
    def __init__(
        self, client: KubeClient, settings: Settings, endpoints: Endpoints | None = None
    ) -> None:
        self._client = client
        self._settings = settings
        self._store = Store(client)
        self._priority = Priority()
        self._workloads = Workloads(client, self._priority)
        self._kueue = Kueue(client)
        self._endpoints = endpoints or Endpoints()
        self._metrics = Metrics()
        self._node_labels = NodeLabels(self._store, self._workloads.nodes, self._priority)
        self._leases = Leases(client, settings.namespace, settings.lease_seconds / 10)
        self._held: set[str] = set()
        own = self._leadership(replica_lease_name(settings.identity), held=set())
        self._replicas = Replicas(self._leases, own, self.is_ready)
        self._standby = Standby(self._store, self._replicas, self._metrics, settings.timing)
        self._services = Services(
            self._store,
            self._workloads,
            self._kueue,
            settings,
            self._priority,
            self._metrics,
            self._node_labels,
            self._replicas,
            has_webhook=self._endpoints.admission is not None,
        )
        self._synced = False
        self.controllers: list[ShardController] = []
        """One for each fabric's or plane's Lease that this replica holds."""

    def is_ready(self) -> bool:
        return self._synced and max(self._store.age, self._workloads.watch.age) < STALE_SECONDS

    async def run(self) -> NoReturn:
        await self._check_cluster()
        store, changed, admission = self._store, asyncio.Event(), self._endpoints.admission
        housekeeper = Housekeeper(store, self._priority, self._replicas)
        active_checks = ActiveChecks(self._kueue, store, self._priority, self._replicas)
        deletions = Deletions(store, self._settings.namespace)
        pod_keeper = PodKeeper(
            store, self._workloads, self._priority, self._replicas, adopts=admission is not None
        )
        store.listeners.append(lambda stored: None if stored else changed.set())
        leading: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            self._serve(group)
            group.create_task(self._leases.watch.run())
            if self._settings.sharding:
                group.create_task(self._replicas.run())
                group.create_task(self._standby.run())
            group.create_task(store.run())
            group.create_task(self._workloads.run())
            group.create_task(keep_running("Following Kueue", self._kueue.run))
            # Until the caches have synced, every job that they lack would seem to have ended.
            await store.synced.wait()
            await deletions.recover()
            await self._workloads.synced()
            await self._leases.watch.synced.wait()
            self._synced = True
            group.create_task(housekeeper.work.run())
            group.create_task(active_checks.work.run())
            group.create_task(deletions.run())
            group.create_task(pod_keeper.work.run())
            group.create_task(self._node_labels.run())
            if admission:
                group.create_task(Registration(store, admission[1], self._settings.namespace).run())
            while True:
                changed.clear()
                fabrics = set(store.inventory.topologies)
                fabrics &= set(self._settings.fabrics or fabrics)
                for name in leading.keys() - fabrics:
                    leading.pop(name).cancel()
                for name in fabrics - leading.keys():
                    leading[name] = group.create_task(self._serve_fabric(name))
                await changed.wait()

    def _serve(self, group: asyncio.TaskGroup) -> None:
        registry, dashboard = self._metrics.registry, self._endpoints.dashboard
        url = self._endpoints.admission[1].health_url if self._endpoints.admission else ""
        tokens = ReleaseTokens(self._workloads, url) if url else None
        if health := self._endpoints.health:
            are_public = self._endpoints.public_metrics
            app = health_app(registry, self.is_ready, public_metrics=are_public, tokens=tokens)
            group.create_task(serve(app, health))
        if metrics := self._endpoints.metrics:
            # It has its own queue of reviews, so that a busy dashboard cannot fail a scrape.
            group.create_task(serve(metrics_app(registry, Guard(Access(self._client))), *metrics))
        if dashboard:
            app = dashboard_app(
                ClusterViews(self._store, self.controllers, self.is_ready, self._standby.monitors),
                Guard(Access(self._client)),
                Leaders(self._replicas, dashboard.certificates),
                registry,
            )
            group.create_task(serve(app, dashboard.listener, dashboard.certificates))
        if self._endpoints.admission:
            listener, webhook = self._endpoints.admission
            admission = Admission(self._store, self._workloads, webhook.image, tokens)
            app = admission_app(admission, self.is_ready)
            group.create_task(serve(app, listener, webhook.certificates))

    async def _check_cluster(self) -> None:
        await require_crds(self._client)
        namespace = self._settings.namespace
        if not await self._client.find(NAMESPACE, namespace):
            hint = "create it, or choose another with --namespace"
            raise UserError(f"There is no namespace {namespace}; {hint}")

    async def _serve_fabric(self, fabric: str) -> NoReturn:
        candidate = self._candidate(fabric)
        await candidate.claim_namespace()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._standby.serve(fabric))
            await candidate.run()

    def _candidate(self, fabric: str) -> Candidate:
        return Candidate(
            fabric,
            self._store,
            self._leases,
            self._replicas,
            partial(self._leadership, held=self._held),
            self._serving,
            self._settings,
        )

    def _leadership(self, name: str, held: set[str]) -> Leadership:
        settings, dashboard = self._settings, self._endpoints.dashboard
        return Leadership(
            self._client,
            settings.namespace,
            name,
            settings.identity,
            duration=settings.lease_seconds,
            held=held,
            dashboard_url=dashboard.url if dashboard else "",
        )

    @contextmanager
    def _serving(self, shard: Shard) -> Iterator[ShardController]:
        kind = FabricController if shard.is_leader else PlaneController
        self.controllers.append(controller := kind(shard, self._services))
        try:
            yield controller
        finally:
            self.controllers.remove(controller)
