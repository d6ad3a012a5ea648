"""Competes for a fabric's Leases, and runs a controller for each that this replica gets."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NoReturn

from railwright.api.base import Ref
from railwright.k8s.lease import Leadership, LeadershipLost
from railwright.k8s.leases import Leases
from railwright.k8s.names import lease_name, plane_lease_names
from railwright.k8s.store import Store
from railwright.k8s.transport import KubeError
from railwright.k8s.work_queue import RETRY_SECONDS
from railwright.operator.controller import Settings, ShardController
from railwright.operator.shards.replicas import Replicas
from railwright.operator.shards.shard import NewTermNeeded, Shard, can_be_split, layout_on

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Candidate:
    fabric: str
    store: Store
    leases: Leases
    replicas: Replicas
    leadership: Callable[[str], Leadership]
    """Makes this replica's claim on the Lease with a name."""
    serving: Callable[[Shard], AbstractContextManager[ShardController]]
    settings: Settings
    _has_shared: bool = False
    """Whether this process has ever seen another replica."""

    async def run(self) -> NoReturn:
        planes: dict[int, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            group.create_task(self._lead(None))
            while True:
                self._has_shared |= bool(self.replicas.others())
                wanted = self._planes_with_leases()
                for plane in planes.keys() - wanted:
                    planes.pop(plane).cancel()
                for plane in sorted(wanted - planes.keys()):
                    planes[plane] = group.create_task(self._lead(plane))
                await self.leases.changed()

    def _planes_with_leases(self) -> set[int]:
        topology = self.store.inventory.topologies.get(self.fabric)
        is_split = self.settings.sharding and layout_on(self.leases.get(lease_name(self.fabric)))
        return {*topology.planes[1:]} if is_split and topology and can_be_split(topology) else set()

    async def claim_namespace(self) -> None:
        """Waits until the Fabric names our namespace. Leases in two would allow two leaders."""
        fabric, ours, reported = self.fabric, self.settings.namespace, None
        while True:
            stored = self.store.objects.get(Ref("Fabric", fabric))
            theirs = stored.status.get("operatorNamespace") if stored else None
            if theirs == ours:
                return
            if stored and not theirs:
                try:
                    status = {"status": {"operatorNamespace": ours}}
                    await self.store.patch(stored, status, subresource="status")
                    continue
                except KubeError as error:
                    if not error.is_race:
                        log.warning("Will retry: %s", error)
                        await asyncio.sleep(RETRY_SECONDS)
            elif theirs and theirs != reported:
                log.warning("Fabric %s: not serving it; run with --namespace %s", fabric, theirs)
                reported = theirs
            await asyncio.sleep(0.2)

    async def _lead(self, plane: int | None) -> None:
        lease, task = self.leadership(lease_name(self.fabric, plane)), asyncio.current_task()
        assert task
        while not task.cancelling():
            # A TaskGroup drops a cancellation that meets an error, so each term has its own task.
            await asyncio.create_task(self._serve_term(plane, lease))
            if self.replicas.to_give_up == lease.name:
                await asyncio.sleep(lease.duration)
            await self.leases.changed()

    async def _serve_term(self, plane: int | None, lease: Leadership) -> None:
        clean, controller = await lease.acquire(), None
        name = f"Fabric {self.fabric}" + ("" if plane is None else f", plane {plane}")
        try:
            with lease.term.as_current():
                async with asyncio.TaskGroup() as group:
                    group.create_task(lease.hold())
                    # An intent that the last holder wrote, and our cache lacks, would be revoked.
                    await self.store.catch_up()
                    if self.fabric not in self.store.inventory.topologies:
                        raise NewTermNeeded("it is gone, or invalid")
                    is_split = plane is not None or self._starts_split()
                    shard = Shard(self.fabric, plane, lease, self.leases, is_split=is_split)
                    shard.is_clean = clean = clean and shard.follows(self.store.inventory)
                    how = "" if clean else ", after a takeover"
                    what = "it" if plane is not None or not is_split else "it and its first plane"
                    log.info("%s: serving %s%s", name, what, how, extra={"fabric": self.fabric})
                    with self.serving(shard) as controller:
                        if self.settings.sharding:
                            group.create_task(self._make_way(lease, controller))
                        await controller.run()
        except* LeadershipLost as lost:
            log.warning("%s: %s", name, lost.exceptions[0], extra={"fabric": self.fabric})
        except* NewTermNeeded as why:
            message = "%s: releasing its Lease, as %s"
            log.info(message, name, why.exceptions[0], extra={"fabric": self.fabric})
        finally:
            await lease.release(clean=controller.executor.is_settled if controller else clean)

    def _starts_split(self) -> bool:
        """A replica that is still starting counts, since this one may lack room for every plane."""
        held = filter(None, map(self.leases.renewed, plane_lease_names(self.fabric).values()))
        # A replica that starts alone may win a plane's Lease before the fabric's.
        has_holders = any(self._has_shared or x.holder != self.replicas.identity for x in held)
        is_shared = self.settings.sharding and (has_holders or bool(self.replicas.others()))
        return is_shared and can_be_split(self.store.inventory.topologies[self.fabric])

    async def _make_way(self, lease: Leadership, controller: ShardController) -> NoReturn:
        """Ends the term to share the work, but not in a rollout, whose approval would be lost."""
        while True:
            await self.leases.changed()
            if controller.is_rolling_out:
                continue
            if self.replicas.to_give_up == lease.name:
                raise NewTermNeeded("another replica has less work")
            may_split = not controller.shard.is_split and self.replicas.others_taking_work()
            if may_split and can_be_split(controller.planner.topology):
                raise NewTermNeeded("another replica can take some of its planes")
