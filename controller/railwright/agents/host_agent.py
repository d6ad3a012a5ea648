"""Keeps one node's NIC settings in agreement with their switches, and reports when they differ."""

import asyncio
import logging
import random
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, NoReturn

from railwright.agents.host_index import cables_of
from railwright.agents.host_nics import Machine, Report
from railwright.api.errors import InvalidInput
from railwright.api.fabric import Fabric
from railwright.api.reasons import Reason
from railwright.common.errors import UserError
from railwright.common.text import numbered
from railwright.hosts.nics import Cable, Nic, nics_of
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import EVENT
from railwright.k8s.store import API_KINDS, without_server_metadata
from railwright.k8s.transport import KubeError, NotFound
from railwright.manifests.parse import parse

log = logging.getLogger(__name__)

LONGEST_BACKOFF = 63
"""The most rounds to skip between attempts at a setting that keeps reverting."""
REMIND_SECONDS = 1800
"""How often a warning is repeated, since Kubernetes keeps an Event for only an hour."""


class Outcome(NamedTuple):
    reason: Reason | None = None
    """None if all is well."""
    message: str = ""
    is_ready: bool = False


@dataclass(eq=False)
class Agent:
    """Each round rereads the Fabric, so that no write relies on an outdated mode."""

    client: KubeClient
    machine: Machine
    namespace: str
    ready_file: Path | None

    def __post_init__(self) -> None:
        self._plan: object = None
        self._backoff = self._next_backoff = 0
        self._warning = ""
        self._warned_at = datetime.now(UTC)

    async def run(self, interval: float) -> NoReturn:
        self._set_ready(False)
        while True:
            await self.round()
            await asyncio.sleep(interval * random.uniform(0.8, 1.2))

    async def round(self) -> None:
        try:
            await self._report(*await self._check())
        except KubeError as error:  # The NICs were not checked, so readiness stays as it was.
            log.warning("Will ask the cluster again: %s", error)

    async def _check(self) -> Outcome:
        node = self.machine.node
        try:
            if not (cables := await cables_of(self.client, self.namespace, node)):
                # A DaemonSet may rightly run here, and pods that are never Ready stall its updates.
                return Outcome(Reason.NICS_UNKNOWN, f"No Switch is cabled to {node}", is_ready=True)
            report = await self._converge(await self._nics(cables))
        except NotFound as error:
            problem = f"The cabling index or the Fabric is missing: {error}"
            return Outcome(Reason.NICS_UNKNOWN, problem)
        except KubeError:
            raise
        except UserError as error:
            return Outcome(Reason.NICS_UNKNOWN, str(error))
        if written := [str(finding) for finding in report.having("written")]:
            self._set_ready(not report.wrong)
            await self._event("Normal", Reason.NICS_SET, numbered(written))
        if wrong := [str(finding) for finding in report.wrong]:
            return Outcome(Reason.NICS_DISAGREE, f"{report.summary} {numbered(wrong)}")
        return Outcome(is_ready=True)

    async def _nics(self, cables: list[Cable]) -> list[Nic]:
        fabrics = {name: await self._fabric(name) for name in {cable.fabric for cable in cables}}
        cables = [c._replace(held=c.held or _why_held(fabrics[c.fabric], c.switch)) for c in cables]
        return nics_of(self.machine.node, cables, fabrics)

    async def _fabric(self, name: str) -> Fabric:
        data = await self.client.get(API_KINDS["Fabric"], name)
        fabric, errors = parse(without_server_metadata(data))
        if errors or not isinstance(fabric, Fabric):
            raise InvalidInput(errors)
        return fabric

    async def _converge(self, nics: list[Nic]) -> Report:
        """Applies the settings. A write can drop traffic, so one that reverts is backed off."""
        plan = [(nic.name, nic.vendor, nic.fabric.spec) for nic in nics]
        if plan != self._plan:
            self._plan, self._backoff, self._next_backoff = plan, 0, 0
        if self._backoff:
            self._backoff -= 1
            backing_off = "earlier writes did not last, so the next attempt waits"
            return await self.machine.apply([n._replace(held=n.held or backing_off) for n in nics])
        # Back off before the attempt, so that a tool that hangs counts as one.
        backoff = self._backoff = self._next_backoff
        self._next_backoff = min(2 * backoff + 1, LONGEST_BACKOFF)
        report = await self.machine.apply(nics)
        if not report.having("written", "refused"):
            self._backoff = self._next_backoff = 0
        return report

    async def _report(self, reason: Reason | None, message: str, is_ready: bool) -> None:
        self._set_ready(is_ready)
        now = datetime.now(UTC)
        is_old = (now - self._warned_at).total_seconds() > REMIND_SECONDS
        if reason and (message != self._warning or is_old):
            await self._event("Warning", reason, message)
            self._warned_at = now
        elif self._warning and not reason:
            recovery = "The NICs agree with the switches again."
            await self._event("Normal", Reason.NICS_AGREE, recovery)
        self._warning = message

    def _set_ready(self, ready: bool) -> None:
        if self.ready_file and ready:
            self.ready_file.touch()
        elif self.ready_file:
            self.ready_file.unlink(missing_ok=True)

    async def _event(self, kind: str, reason: Reason, message: str) -> None:
        log.log(logging.WARNING if kind == "Warning" else logging.INFO, "%s: %s", reason, message)
        node, now = self.machine.node, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        event = {
            "metadata": {"generateName": "railwright-host-", "namespace": "default"},
            # Like the kubelet's, with the name as UID, which `kubectl describe node` looks for.
            "involvedObject": {"kind": "Node", "name": node, "uid": node},
            "source": {"component": "railwright-host-agent", "host": node},
            "type": kind,
            "reason": reason,
            "message": message[:1024],
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        await self.client.create(EVENT, event)


def _why_held(fabric: Fabric, leaf: str) -> str:
    """Returns why NICs on this leaf must not be changed yet: they must not get ahead of it."""
    status, rollout = fabric.status, fabric.status.rollout
    if status.leaves.observed_generation != fabric.metadata.generation:
        return f"the operator has not yet seen the last change to {fabric.ref}"
    if rollout.paused or ((rollout.plan or rollout.message) and not rollout.isolation_only):
        return f"{fabric.ref} has a rollout that is not finished"
    if status.leaves.may_be_unconfirmed(leaf):
        return f"the operator has not confirmed that Switch {leaf} carries the classes"
    return ""
