"""Keeps a bandwidth prediction for each running job, using spare CPU time.

The model runs in one thread, on an immutable topology and claims, and nothing waits for it.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from time import thread_time
from typing import NoReturn, TypeVar

from railwright.api.prediction import PredictionStatus
from railwright.common.errors import UserError
from railwright.executor.priority import LONGEST_SECONDS, Priority
from railwright.predict.predictor import Predictor
from railwright.predict.results import Assumptions
from railwright.predict.scale_up import with_declared_scale_up
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

log = logging.getLogger(__name__)

T = TypeVar("T")
Fabrics = Callable[[], Iterable[Topology]]

SETTLE_SECONDS = 2.0
"""Jobs that start and end together are predicted once."""
CPU_SHARE = 0.1
OVERDUE_SECONDS = 300.0


class _Model:
    """What runs in the thread."""

    def __init__(self, fabrics: Fabrics) -> None:
        self._fabrics = fabrics
        self._kept = lru_cache(maxsize=1)(Predictor)

    def _predictor(self, topology: Topology) -> Predictor:
        assumptions = with_declared_scale_up(Assumptions(), topology, self._fabrics())
        return self._kept(topology, assumptions)

    def status(
        self, topology: Topology, claims: Mapping[str, Claim], key: str
    ) -> PredictionStatus | None:
        try:
            found = self._predictor(topology).predict(claims, key)
        except UserError as error:
            log.debug("No prediction for %s: %s", key, error)
            return None
        status = {
            "share": f"{found.share:.0%}",
            "collective": found.collective,
            "busBandwidth": f"{found.bus_bandwidth:,.0f} GB/s",
            "bottleneck": str(found.bottleneck),
            "advice": str(found.advice or ""),
        }
        return PredictionStatus.model_validate(status)

    def affected(
        self, topology: Topology, claims: Mapping[str, Claim], before: Mapping[str, Claim | None]
    ) -> set[str]:
        """Returns the jobs that share a link with a changed job, before or after its change."""
        others, found = claims.keys() - before.keys(), set[str]()
        if len(others) <= len(before):  # Finding a job's neighbours costs as much as predicting it.
            return others
        for key, was in before.items():
            for claim in filter(None, (was, claims.get(key))):
                with suppress(UserError):
                    found.update(self._predictor(topology).neighbours({**claims, key: claim}, key))
        return found & others


@dataclass(eq=False)
class Predictions:
    topology: Topology
    on_prediction: Callable[[str, PredictionStatus | None], None]
    priority: Priority
    fabrics: Fabrics = tuple

    def __post_init__(self) -> None:
        self._model = _Model(self.fabrics)
        self._claims: dict[str, Claim] = {}
        self._before: dict[str, Claim | None] = {}
        """The claim of each changed job when neighbours were last looked for."""
        self._changed: dict[str, None] = {}
        self._outdated: dict[str, None] = {}
        """Served in turn with `_changed`, so a new job waits for no backlog and none is starved."""
        self._woken = asyncio.Event()

    def follow(self, key: str, claim: Claim | None) -> None:
        was = self._claims.get(key)
        if claim == was:
            return
        self._before.setdefault(key, was)
        self._outdated.pop(key, None)
        if claim:
            self._claims[key], self._changed[key] = claim, None
        else:
            del self._claims[key]
            self._changed.pop(key, None)
            if self._before[key] is None:
                del self._before[key]
        self._woken.set()

    def topology_changed(self, topology: Topology) -> None:
        if topology is not self.topology:
            self.topology = topology
            self._outdate(self._claims)

    def _outdate(self, keys: Iterable[str]) -> None:
        self._outdated |= {k: None for k in keys if k in self._claims and k not in self._changed}
        if self._outdated:
            self._woken.set()

    async def run(self) -> NoReturn:
        while True:
            await self._woken.wait()
            await self._rest(SETTLE_SECONDS)
            while self._changed or self._before or self._outdated:
                await self._predict_next(self._changed)
                await self._find_affected()
                await self._predict_next(self._outdated)
            self._woken.clear()

    async def _predict_next(self, queue: dict[str, None]) -> None:
        if key := next(iter(queue), None):
            del queue[key]
            topology, claims = self.topology, dict(self._claims)
            work = partial(self._model.status, topology, claims, key)
            status, rest = await self._compute(work, about=[key])
            if self._claims.get(key) == claims[key]:
                self.on_prediction(key, status)
            await self._rest(rest)

    async def _find_affected(self) -> None:
        before, self._before = self._before, {}
        if before and self._claims:
            work = partial(self._model.affected, self.topology, dict(self._claims), before)
            affected, rest = await self._compute(work, about=())
            self._outdate(self._claims if affected is None else sorted(affected))
            await self._rest(rest)

    async def _rest(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        # The model's thread would compete with the release of pods for the interpreter lock.
        await self.priority.defer(LONGEST_SECONDS)

    async def _compute(
        self, work: Callable[[], T], *, about: Iterable[str]
    ) -> tuple[T | None, float]:
        """Returns the result (None after a bug), and the pause that keeps within `CPU_SHARE`."""
        outcome: Future[tuple[T | None, float]] = Future()
        outcome.set_running_or_notify_cancel()

        def compute() -> None:
            result = None
            try:
                result = work()
            except Exception:
                log.exception("The model of Fabric %s failed", self.topology.fabric.name)
            outcome.set_result((result, thread_time() * (1 / CPU_SHARE - 1)))

        # Not in the loop's thread pool, where a hung thread would stop the process from exiting.
        threading.Thread(target=compute, name="prediction", daemon=True).start()
        done = asyncio.wrap_future(outcome)
        try:
            while (await asyncio.wait([done], timeout=OVERDUE_SECONDS))[1]:
                log.warning("The model of Fabric %s is overdue", self.topology.fabric.name)
                for key in self._claims.keys() & {*about, *self._changed, *self._outdated}:
                    self.on_prediction(key, None)
            return done.result()
        finally:
            done.cancel()
