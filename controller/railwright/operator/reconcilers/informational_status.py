"""Writes informational status fields separately from those that control isolation."""

from railwright.api.base import Ref
from railwright.executor.priority import Priority, Rank
from railwright.k8s.kinds import Json
from railwright.k8s.store import Store
from railwright.k8s.work_queue import WorkQueue

PAUSE_SECONDS = 1.0
"""Batches writes, so that releasing a thousand pods costs their intent one write a second."""


class InformationalStatus:
    def __init__(self, store: Store, priority: Priority) -> None:
        self.work: WorkQueue[Ref] = WorkQueue(
            self._reconcile, Rank.ROUTINE, priority, delay=PAUSE_SECONDS, survives_bugs=True
        )
        self._store = store
        self._wanted: dict[Ref, Json] = {}

    def put(self, ref: Ref, field: str, value: object) -> None:
        """Sets a field. None removes it."""
        self._wanted.setdefault(ref, {})[field] = value
        self.work.add([ref])

    def forget(self, ref: Ref) -> None:
        self._wanted.pop(ref, None)

    async def _reconcile(self, ref: Ref) -> None:
        if stored := self._store.objects.get(ref):
            wanted = self._wanted.get(ref, {}).items()
            if changed := {k: v for k, v in wanted if stored.status.get(k) != v}:
                await self._store.patch_informational(stored, changed)
