"""The operator: shared watches, and a controller for each Fabric whose Lease it can get."""

import asyncio
import logging
import os
import socket
from typing import NoReturn

from railwright.api.base import Ref
from railwright.api.faults import UserError
from railwright.kube.client import NAMESPACE, Conflict, KubeClient, KubeError, NotFound
from railwright.kube.controller import FabricController, Settings
from railwright.kube.housekeeping import Housekeeper
from railwright.kube.lease import Leadership, LeadershipLost
from railwright.kube.store import Store, require_crds
from railwright.kube.workloads import Workloads

log = logging.getLogger(__name__)


class Operator:
    def __init__(self, client: KubeClient, settings: Settings) -> None:
        self._client = client
        self._settings = settings
        self._store = Store(client)
        self._workloads = Workloads(client)

    async def run(self) -> NoReturn:
        await self._check_cluster()
        store, changed = self._store, asyncio.Event()
        housekeeper = Housekeeper(store)
        store.listeners.append(lambda stored: None if stored else changed.set())
        leading: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            group.create_task(store.run())
            group.create_task(self._workloads.run())
            # Until the caches are whole, every job that they lack would look ended.
            await store.synced.wait()
            await self._workloads.synced()
            group.create_task(housekeeper.work.run())
            while True:
                changed.clear()
                fabrics = set(store.inventory.topologies)
                fabrics &= set(self._settings.fabrics or fabrics)
                for name in leading.keys() - fabrics:
                    leading.pop(name).cancel()
                for name in fabrics - leading.keys():
                    leading[name] = group.create_task(self._lead(name))
                await changed.wait()

    async def _check_cluster(self) -> None:
        await require_crds(self._client)
        namespace = self._settings.namespace
        try:
            await self._client.get(NAMESPACE, namespace)
        except NotFound as error:
            remedy = "create it, or choose another with --namespace"
            raise UserError(f"There is no namespace {namespace}; {remedy}") from error

    async def _settle_namespace(self, fabric: str) -> None:
        """Leases in two namespaces would each have a holder, so the Fabric names the one."""
        ours, reported = self._settings.namespace, None
        while True:
            stored = self._store.objects.get(Ref("Fabric", fabric))
            theirs = stored.status.get("operatorNamespace") if stored else None
            if theirs == ours:
                return
            if stored and not theirs:
                try:
                    status = {"status": {"operatorNamespace": ours}}
                    await self._store.patch(stored, status, subresource="status")
                    continue
                except KubeError as error:
                    if not (error.transient or isinstance(error, Conflict | NotFound)):
                        raise
            elif theirs and theirs != reported:
                log.warning("Fabric %s: not serving it; run with --namespace %s", fabric, theirs)
                reported = theirs
            await asyncio.sleep(0.2)

    async def _lead(self, fabric: str) -> None:
        settings = self._settings
        identity = f"{socket.gethostname()}-{os.getpid()}"
        name = f"railwright-{fabric}"
        lease = Leadership(
            self._client, settings.namespace, name, identity, duration=settings.lease_seconds
        )
        await self._settle_namespace(fabric)
        while True:
            clean = await lease.acquire()
            if fabric not in self._store.inventory.topologies:
                await lease.release(clean=clean)
                return
            log.info("Fabric %s: serving it%s", fabric, "" if clean else ", after a takeover")
            controller = FabricController(
                fabric, self._store, self._workloads, settings, clean=clean
            )
            try:
                async with asyncio.TaskGroup() as group:
                    group.create_task(lease.hold())
                    group.create_task(controller.run())
            except* LeadershipLost as lost:
                log.warning("Fabric %s: %s", fabric, lost.exceptions[0])
            finally:
                await lease.release(clean=controller.rollout.is_settled)
