"""Claims a job's ports, and waits until they are isolated."""

import asyncio
import logging
from dataclasses import dataclass, field
from uuid import uuid4

from railwright.common.errors import UserError
from railwright.k8s.kinds import Json
from railwright.k8s.transport import KubeError
from railwright.slurm import controller
from railwright.slurm.controller import SlurmError
from railwright.slurm.intents import Intents, claims_all, of_run, prolog_of
from railwright.slurm.jobs import Job, Unclaimable
from railwright.slurm.verdicts import may_start, nccl_of, why_held

log = logging.getLogger(__name__)

RETRY_SECONDS = 1
REREAD_SECONDS = 5
"""How soon a waiting job notices that its fabric has been opened."""


@dataclass
class Prolog:
    intents: Intents
    job: Job
    _id: str = field(default_factory=lambda: uuid4().hex)
    """Writing it makes a new generation, so an answer to an earlier prolog never counts."""
    _claimed: set[str] = field(default_factory=set)
    _committed: set[str] = field(default_factory=set)
    _why: str = "Kubernetes or Slurm has not answered"

    async def run(self, seconds: float) -> list[str]:
        """Returns NCCL's settings once the job may start."""
        try:
            async with asyncio.timeout(seconds):
                while (settings := await self._attempt()) is None:
                    pass
        except TimeoutError:
            raise UserError(f"It was not isolated within {seconds:,} s. {self._why}") from None
        return settings

    async def _attempt(self) -> list[str] | None:
        try:
            return await self._step()
        except (KubeError, SlurmError) as error:
            if isinstance(error, KubeError) and not (error.transient or error.is_race):
                raise
            self._why = str(error)
            await asyncio.sleep(RETRY_SECONDS)
            return None

    async def _step(self) -> list[str] | None:
        job, fabrics = self.job, await self.intents.fabrics()
        found = await self.intents.read(job.id)
        own = {fabric: intent for fabric, intent in of_run(found, job).items() if fabric in fabrics}
        try:
            if not await self._claim(own, [*fabrics]):
                return None
        except Unclaimable as error:
            if any(fabrics.values()):
                raise
            log.warning(
                "Job %d starts without a claim, since no fabric enforces: %s", job.id, error
            )
            return []
        if why := why_held(job, own, fabrics):
            self._why = why
            await self.intents.next_change(job.id, found, REREAD_SECONDS)
            return None
        # The operator must know that the job may be running before it is.
        for fabric in sorted(own.keys() - self._committed):
            still_holds = may_start if fabrics[fabric] else bool
            self._committed.add(fabric)  # The write may land although its answer is lost.
            if not await self.intents.patch(own[fabric], {"slurm": {"prolog": ""}}, still_holds):
                return None
        return nccl_of(own)

    async def _claim(self, own: dict[str, Json], fabrics: list[str]) -> bool:
        """Returns True if each fabric already has this prolog's intent."""
        self._committed -= {fabric for fabric, intent in own.items() if prolog_of(intent)}
        due = [fabric for fabric in fabrics if not self._is_ours(fabric, own.get(fabric))]
        if not self._claimed.isdisjoint(due):
            raise UserError("Its claim has ended, or a later prolog has taken it over")
        if due:
            (await controller.config()).require_checked_accounts()
            namespaces = await self.intents.namespaces()
            for fabric in due:
                if fabric in own:
                    await self.intents.renew(own[fabric], self.job, self._id)
                else:
                    await self.intents.create(self.job, fabric, namespaces, self._id)
        self._claimed.update({*fabrics} - {*due})
        return not due

    def _is_ours(self, fabric: str, intent: Json | None) -> bool:
        expected = "" if fabric in self._committed else self._id
        return intent is not None and prolog_of(intent) == expected and claims_all(intent, self.job)
