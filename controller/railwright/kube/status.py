"""Conditions and Events, after Flux: `Ready`, with `Reconciling` or `Stalled` while it is false."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from railwright.api.base import API_VERSION, Ref
from railwright.api.faults import Fault
from railwright.kube.client import EVENT, Json, KubeError
from railwright.kube.store import Store, Stored
from railwright.plan.model import Ready, Refused, Verdict, Waiting

log = logging.getLogger(__name__)

FINALIZER = "railwright.dev/in-use"

_PASSING = {"Progressing", "Programming", "Recording", "NothingHeard"}
"""Reasons that every change goes through, which are not worth an Event."""
_ROUTINE = {
    "Auditing",
    "Draining",
    "Maintenance",
    "BaseRollout",
    "JobsRunning",
    "Handover",
    "Revoking",
    "Observing",
    "NoProfile",
    "TuningDisabled",
    "Planned",
    "Fenced",
}
_LONGEST_MESSAGE = 1000


def refused_for(faults: Sequence[Fault]) -> Verdict | None:
    if not faults:
        return None
    more = f" ({len(faults) - 1} more; `railwright validate --from-cluster` lists them)"
    return Refused(faults[0].reason, faults[0].message + (more if faults[1:] else ""))


async def publish(
    store: Store,
    stored: Stored,
    ready: Verdict,
    fields: Json | None = None,
    *,
    tuned: Verdict | None = None,
    cabled: Verdict | None = None,
    proved: Verdict | None = None,
) -> None:
    """Writes the status if it differs. A field given as None is removed."""
    given = {"Ready": ready, "Tuned": tuned, "Cabled": cabled, "Proved": proved}
    verdicts = {name: verdict for name, verdict in given.items() if verdict}
    states = {name: (isinstance(v, Ready), v) for name, v in verdicts.items()}
    if not isinstance(ready, Ready):
        states["Stalled" if isinstance(ready, Refused) else "Reconciling"] = (True, ready)
    old = {condition["type"]: condition for condition in stored.status.get("conditions", ())}
    generation = stored.metadata.generation
    conditions = []
    for name, (holds, verdict) in states.items():
        was = old.get(name, {})
        is_unknown = name in ("Cabled", "Proved") and isinstance(verdict, Waiting)
        status_of = "Unknown" if is_unknown else str(holds)
        unchanged = was.get("status") == status_of
        conditions.append(
            {
                "type": name,
                "status": status_of,
                "reason": verdict.reason,
                "message": verdict.message[:_LONGEST_MESSAGE],
                "observedGeneration": generation,
                "lastTransitionTime": was["lastTransitionTime"] if unchanged else _now(),
            }
        )
    status = {**(fields or {}), "observedGeneration": generation, "conditions": conditions}
    if all(stored.status.get(name) == value for name, value in status.items()):
        return
    await store.patch(stored, {"status": status}, subresource="status")
    for name, verdict in verdicts.items():
        if name == "Proved" and (isinstance(verdict, Waiting) or verdict.reason == ready.reason):
            continue  # Ready tells of it.
        if _is_news(stored, old.get(name, {}).get("reason"), verdict):
            await record_event(store, stored, verdict)


def _is_news(stored: Stored, was: str | None, verdict: Verdict) -> bool:
    if verdict.reason in (was, *_PASSING):
        return False
    # A job becoming Ready is news. Anything else is Ready as a matter of course.
    routine = isinstance(verdict, Ready) and (was is None or was in _PASSING)
    return stored.ref.kind == "FabricIntent" or not routine


async def record_event(store: Store, stored: Stored, verdict: Verdict) -> None:
    ref = stored.ref
    is_normal = isinstance(verdict, Ready) or verdict.reason in _ROUTINE
    log.log(
        logging.INFO if is_normal else logging.WARNING,
        "%s: %s: %s",
        ref,
        verdict.reason,
        verdict.message,
        extra={"kind": ref.kind, "object": ref.key, "reason": verdict.reason},
    )
    event = event_about(
        reference(ref, stored.metadata.uid), verdict.reason, verdict.message, is_normal=is_normal
    )
    metadata = {"generateName": f"{ref.name[:200]}-", "namespace": ref.namespace or "default"}
    try:
        await store.client.create(EVENT, event | {"metadata": metadata})
    except KubeError as error:  # The condition has it too, so nothing is lost.
        log.debug("Dropped an Event: %s", error)


def reference(ref: Ref, uid: str) -> Json:
    return {"apiVersion": API_VERSION, **ref._asdict(), "uid": uid}


def event_about(subject: Json, reason: str, message: str, *, is_normal: bool) -> Json:
    """All of an Event but its metadata."""
    return {
        "involvedObject": subject,
        "type": "Normal" if is_normal else "Warning",
        "reason": reason,
        "message": message[:_LONGEST_MESSAGE],
        "source": {"component": "railwright"},
        "firstTimestamp": _now(),
        "lastTimestamp": _now(),
        "count": 1,
    }


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
