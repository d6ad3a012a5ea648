"""Records what was sent to each switch, when and why. A rollout is undone from its records.

Per-job Sets are many and small, so they have a document of their own, and never displace a rollout.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field, TypeAdapter

from railwright.api.reasons import Reason
from railwright.common.errors import UserError
from railwright.compiler.features import macsec
from railwright.configdb.config import Key
from railwright.executor.state_store import Document, StateStore, decoded, encoded
from railwright.planner.model import Change, Step
from railwright.planner.stages import REPAIR
from railwright.planner.static.reversal import Undo

UNFINISHED = "it was sent, but its writer stopped before the result was known"
_RESTORE_KEY = "put back the Secret or longHaul.macsec instead"
_MOST_BYTES: dict[Document, int] = {"history": 900_000, "jobs": 50_000}
"""A Secret holds 1 MiB."""


@dataclass(frozen=True)
class HistoryRecord:
    time: str
    by: str
    stage: str
    reason: str
    why: str
    edits: dict[Annotated[str, Field(pattern=r"\|")], Step]
    rollout: str = ""
    error: str = UNFINISHED

    @classmethod
    def of(cls, change: Change, by: str, rollout: str) -> "HistoryRecord":
        time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        edits = {key.stored: _without_macsec_keys(key, step) for key, step in change.steps.items()}
        return cls(time, by, change.stage, change.why.reason, change.why.message, edits, rollout)

    @property
    def steps(self) -> dict[Key, Step]:
        return {Key.parse(key): (was, now) for key, (was, now) in self.edits.items()}

    @property
    def document(self) -> Document:
        return "jobs" if self.reason in (Reason.JOBS, Reason.FENCE) else "history"


def _holds_key(key: Key) -> bool:
    return key.table == macsec.PROFILES and key.ours


def _without_macsec_keys(key: Key, step: Step) -> Step:
    if not _holds_key(key):
        return step
    was, now = (e and {f: v for f, v in e.items() if not f.endswith("_cak")} for e in step)
    return was, now


_RECORDS = TypeAdapter(list[HistoryRecord])


class History:
    """One switch's history. Its methods raise UserError."""

    def __init__(self, state_store: StateStore, switch: str) -> None:
        self._state_store, self._switch = state_store, switch
        self._unwritten: list[HistoryRecord] = []

    @property
    def has_unwritten(self) -> bool:
        return bool(self._unwritten)

    def note(self, record: HistoryRecord) -> None:
        """Adds a record, or updates one with its outcome. It is durable after `flush`."""
        self._unwritten = [*self._unwritten[-999:], record]

    async def flush(self) -> None:
        for document in {record.document for record in self._unwritten}:
            noted = [record for record in self._unwritten if record.document == document]
            records = (*await self._load(document), *noted)
            latest = {(r.time, r.by, r.stage, r.reason, r.why, r.rollout): r for r in records}
            content = _newest_that_fit([*latest.values()], document)
            await self._state_store.write(self._switch, document, content)
            self._unwritten = [r for r in self._unwritten if r.document != document]

    async def records(self, *documents: Document) -> list[HistoryRecord]:
        found = [record for document in documents for record in await self._load(document)]
        return sorted(found, key=lambda record: record.time)

    async def _load(self, document: Document) -> list[HistoryRecord]:
        content = await self._state_store.read(self._switch, document)
        place = self._state_store.place(self._switch, document)
        try:
            return _RECORDS.validate_python(decoded(content, place)["records"]) if content else []
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"{place} is not a history; restore it, or delete it") from error


def _newest_that_fit(records: list[HistoryRecord], document: Document) -> bytes:
    """Encodes the newest records that fit. A rollout is dropped whole: half could not be undone."""
    groups: dict[str | int, list[HistoryRecord]] = defaultdict(list)
    for number, record in enumerate(records):
        groups[record.rollout or number].append(record)
    kept: list[HistoryRecord] = []
    room = _MOST_BYTES[document]
    for group in reversed(groups.values()):
        room -= len(_encoded(group))
        if room < 0 and kept:
            break
        kept += group
    return _encoded(sorted(kept, key=lambda record: record.time))


def _encoded(records: list[HistoryRecord]) -> bytes:
    return encoded({"records": [*map(vars, records)]})


async def undo_of(rollout: str, state_store: StateStore, switches: Iterable[str]) -> Undo:
    """Collects a rollout's edits to undo. A failed Set counts, as part may have been applied."""
    steps: dict[str, dict[Key, Step]] = {}
    unfinished: set[str] = set()
    problem = f"no switch's history has a rollout {rollout}; see `railwright history`"
    for switch in switches:
        records = await History(state_store, switch).records("history")
        for record in (record for record in records if record.rollout == rollout):
            if record.stage == macsec.MACSEC.stage:
                problem = f"{rollout} changed MACsec, whose keys are not recorded; {_RESTORE_KEY}"
                continue
            if record.stage == REPAIR:
                problem = f"{rollout} only repaired switches, which would again reject every Set"
                continue
            unfinished |= {switch} if record.error else set()
            for key, (before, after) in record.steps.items():
                if _holds_key(key):
                    continue
                of_switch = steps.setdefault(switch, {})
                of_switch[key] = of_switch[key][0] if key in of_switch else before, after
    return Undo(rollout, steps, "" if steps else problem, unfinished)
