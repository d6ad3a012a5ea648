"""Watches Railwright's AdmissionChecks, and the Workloads for which Kueue has reserved quota.

Kueue is optional, and may be installed at any time. Workloads are watched only once a check exists.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from railwright.api.base import GROUP
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json, Kind
from railwright.k8s.transport import KubeError, NotFound
from railwright.k8s.watch import Watch
from railwright.k8s.work_queue import RETRY_SECONDS
from railwright.operator.sources.pods import Owner, controller_of
from railwright.workloads.fields import Field, Malformed
from railwright.workloads.kueue import PodSet, assigned_pod_sets

log = logging.getLogger(__name__)

CONTROLLER_NAME = "railwright.dev/fabric"
_API_VERSION = "kueue.x-k8s.io/v1beta2"
ADMISSION_CHECK = Kind(_API_VERSION, "AdmissionCheck", "admissionchecks", namespaced=False)
WORKLOAD = Kind(_API_VERSION, "Workload", "workloads", namespaced=True, page_size=100)

DISCOVERY_SECONDS = 30.0
"""How often to look for Kueue's API. Watching for its CRDs would need the right to read all."""
_MOST_OWNERS = 16
"""Every pod of a pod group owns its Workload, and a few are enough to find their job."""


class AdmissionCheck(NamedTuple):
    name: str
    fabric: str
    """The Fabric that its parameters name, or an empty string."""
    version: str


class CheckState(NamedTuple):
    name: str
    state: str
    message: str
    retries: int


@dataclass(frozen=True, slots=True)
class Reservation:
    """A Workload that has quota, and is not about to lose it."""

    namespace: str
    name: str
    uid: str
    owners: tuple[Owner, ...]
    pod_sets: tuple[PodSet, ...]
    checks: tuple[CheckState, ...]
    is_admitted: bool


def reduce_check(check: Json) -> AdmissionCheck | None:
    metadata, spec = check["metadata"], check.get("spec", {})
    if spec.get("controllerName") != CONTROLLER_NAME:
        return None
    named = spec.get("parameters", {})
    is_fabric = (named.get("apiGroup"), named.get("kind")) == (GROUP, "Fabric")
    fabric = named.get("name", "") if is_fabric else ""
    return AdmissionCheck(metadata["name"], fabric, metadata["resourceVersion"])


def reduce_workload(workload: Json) -> Reservation | None:
    metadata, status = workload["metadata"], workload.get("status", {})
    holds = {c["type"] for c in status.get("conditions", ()) if c["status"] == "True"}
    checks = tuple(
        CheckState(c["name"], c["state"], c.get("message", ""), c.get("retryCount", 0))
        for c in status.get("admissionChecks", ())
    )
    # An eviction resets the checks before it frees the quota. A state that was written in between
    # would count for the next reservation.
    is_ending = (
        not holds.isdisjoint(("Evicted", "Finished", "DeactivationTarget"))
        or any(check.state in ("Retry", "Rejected") for check in checks)
        or not workload.get("spec", {}).get("active", True)
        or "deletionTimestamp" in metadata
    )
    if is_ending or not checks or "QuotaReserved" not in holds:
        return None
    try:
        pod_sets = assigned_pod_sets(Field(workload))
    except Malformed as error:
        log.debug("A Workload's pods are left to the start gate: %s", error)
        pod_sets = ()
    names = metadata["namespace"], metadata["name"], metadata["uid"]
    return Reservation(*names, _owners(metadata), pod_sets, checks, "Admitted" in holds)


def _owners(metadata: Json) -> tuple[Owner, ...]:
    """A StatefulSet, a LeaderWorkerSet or a group's pods own a Workload without controlling it."""
    if controller := controller_of(metadata):
        return (controller,)
    cited = metadata.get("ownerReferences", [])[:_MOST_OWNERS]
    return tuple(Owner(o["apiVersion"], o["kind"], o["name"], o["uid"]) for o in cited)


class Kueue:
    def __init__(self, client: KubeClient) -> None:
        self.checks: dict[str, AdmissionCheck] = {}
        """Railwright's checks, by name."""
        self.synced = asyncio.Event()
        """Set once every reservation is known, or it is known that there are none."""
        self.check_listeners: list[Callable[[str], None]] = []
        """Called with the name of each check that changed."""
        self.listeners: list[Callable[[str], None]] = []
        """Called with the UID of each Workload whose reservation or checks changed."""
        self._client = client
        self._checks = Watch(client, ADMISSION_CHECK, reduce_check, self._on_check)
        self._workloads = Watch(client, WORKLOAD, reduce_workload, self._on_workload)
        self._has_checks = asyncio.Event()

    @property
    def reservations(self) -> Mapping[str, Reservation]:
        return self._workloads.items

    def checks_for(self, reservation: Reservation, fabric: str) -> list[CheckState]:
        ours = (state for state in reservation.checks if state.name in self.checks)
        return [state for state in ours if self.checks[state.name].fabric == fabric]

    async def run(self) -> NoReturn:
        await self._wait_for_api()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._checks.run())
            await self._checks.synced.wait()
            if not self.checks:
                self.synced.set()
                await self._has_checks.wait()
            group.create_task(self._report_synced())
            await self._workloads.run()

    async def _report_synced(self) -> None:
        await self._workloads.synced.wait()
        self.synced.set()

    async def _wait_for_api(self) -> None:
        last = ""
        while True:
            try:
                await self._client.version(ADMISSION_CHECK)
                return
            except KubeError as error:
                is_news = not isinstance(error, NotFound) and str(error) != last
                level, last = logging.WARNING if is_news else logging.DEBUG, str(error)
                log.log(level, "Not serving Kueue's admission checks: %s", error)
                if not error.transient:
                    self.synced.set()
                await asyncio.sleep(RETRY_SECONDS if error.transient else DISCOVERY_SECONDS)

    def _on_check(self, old: AdmissionCheck | None, new: AdmissionCheck | None) -> None:
        check = new or old
        assert check
        if new:
            self.checks[new.name] = new
            self._has_checks.set()
        else:
            self.checks.pop(check.name, None)
        for listener in self.check_listeners:
            listener(check.name)
        if (old and old.fabric) != (new and new.fabric):
            for reservation in self.reservations.values():
                self._on_workload(reservation, reservation)

    def _on_workload(self, old: Reservation | None, new: Reservation | None) -> None:
        reservation = new or old
        assert reservation
        for listener in self.listeners:
            listener(reservation.uid)
