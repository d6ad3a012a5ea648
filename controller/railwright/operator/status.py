"""Writes conditions and Events. As in Flux, `Reconciling` or `Stalled` explains a false `Ready`."""

import hashlib
import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from railwright.api.base import API_VERSION, Ref
from railwright.api.errors import FieldError
from railwright.api.reasons import ROUTINE, TRANSIENT, TUNING_NOT_REQUESTED, Reason
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import EVENT, POD, Json
from railwright.k8s.store import Store, Stored
from railwright.k8s.transport import KubeError
from railwright.operator.sources.pods import Pod
from railwright.planner.model import Condition, Ready, Refused, Waiting

log = logging.getLogger(__name__)

FINALIZER = "railwright.dev/in-use"
DELETING = "Deleting"
"""The condition type of a resource whose deletion waits. `publish` leaves it unchanged."""

_LONGEST_MESSAGE = 1000


def refused_for(errors: Sequence[FieldError]) -> Condition | None:
    if not errors:
        return None
    more = f" ({len(errors) - 1} more; `railwright validate --from-cluster` lists them)"
    return Refused(errors[0].reason, errors[0].message + (more if errors[1:] else ""))


def ready_in(stored: Stored) -> Condition | None:
    """Returns the `Ready` condition in an object's status, if that is for its present spec."""
    conditions = {c["type"]: c for c in stored.status.get("conditions", ())}
    ready = conditions.get("Ready")
    if not ready or ready.get("observedGeneration") != stored.metadata.generation:
        return None
    kind = Ready if ready["status"] == "True" else Refused if "Stalled" in conditions else Waiting
    return kind(ready["reason"], ready.get("message", ""))


async def publish(
    store: Store,
    stored: Stored,
    ready: Condition,
    fields: Json | None = None,
    *,
    tuned: Condition | None = None,
    cabled: Condition | None = None,
    proved: Condition | None = None,
    gated: Condition | None = None,
) -> None:
    """Writes the status if it differs. A field given as None is removed."""
    given = {"Ready": ready, "Tuned": tuned, "Cabled": cabled, "Proved": proved, "Gated": gated}
    present = {name: condition for name, condition in given.items() if condition}
    states = {name: (isinstance(c, Ready), c) for name, c in present.items()}
    if not isinstance(ready, Ready):
        states["Stalled" if isinstance(ready, Refused) else "Reconciling"] = (True, ready)
    old = {c["type"]: c for c in stored.status.get("conditions", ())}
    generation = stored.metadata.generation
    conditions = []
    for name, (holds, condition) in states.items():
        was = old.get(name, {})
        is_unknown = name in ("Cabled", "Proved") and isinstance(condition, Waiting)
        status_of = "Unknown" if is_unknown else str(holds)
        unchanged = was.get("status") == status_of
        entry = {
            "type": name,
            "status": status_of,
            "reason": condition.reason,
            "message": _as_shown(stored.ref, condition)[:_LONGEST_MESSAGE],
            "observedGeneration": generation,
            "lastTransitionTime": was["lastTransitionTime"] if unchanged else timestamp(),
        }
        conditions.append(entry)
    conditions += [old[DELETING]] if DELETING in old else []
    status = {**(fields or {}), "observedGeneration": generation, "conditions": conditions}
    if all(stored.status.get(name) == value for name, value in status.items()):
        return
    await store.patch(stored, {"status": status}, subresource="status")
    for name, condition in present.items():
        adds_nothing = isinstance(condition, Waiting) or condition.reason == ready.reason
        if name == "Proved" and adds_nothing:
            continue  # The Ready condition reports it.
        if _needs_event(stored, old.get(name, {}).get("reason"), condition):
            await record_event(store, stored, condition)


def _needs_event(stored: Stored, was: str | None, condition: Condition) -> bool:
    if condition.reason in (was, *TRANSIENT, *TUNING_NOT_REQUESTED):
        return False
    # A job that becomes Ready gets an Event. For other kinds, only a recovery does.
    routine = isinstance(condition, Ready) and (was is None or was in TRANSIENT)
    return stored.ref.kind == "FabricIntent" or not routine


async def record_event(store: Store, stored: Stored, condition: Condition) -> None:
    ref = stored.ref
    is_normal = isinstance(condition, Ready) or condition.reason in ROUTINE
    level = logging.INFO if is_normal else logging.WARNING
    extra = {"kind": ref.kind, "object": ref.key, "reason": condition.reason}
    log.log(level, "%s: %s: %s", ref, condition.reason, condition.message, extra=extra)
    subject = reference(ref, stored.metadata.uid)
    event = event_about(subject, condition.reason, _as_shown(ref, condition), is_normal=is_normal)
    metadata = {"generateName": f"{ref.name[:200]}-", "namespace": ref.namespace or "default"}
    if not ref.namespace and "default" in store.inventory.tenants:
        # The message may name any tenant's jobs, so keep it out of a tenant's namespace. Only an
        # Event with these newer fields may be stored outside `default`.
        metadata["namespace"] = "kube-system"
        event |= dict.fromkeys(("reportingComponent", "reportingInstance"), "railwright")
        event |= {"eventTime": timestamp().replace("Z", ".000000Z"), "action": "Report"}
    try:
        await store.client.create(EVENT, event | {"metadata": metadata})
    except KubeError as error:  # The condition has it too, so nothing is lost.
        log.debug("Dropped an Event: %s", error)


def _as_shown(ref: Ref, condition: Condition) -> str:
    """Returns the message to publish. Tenants read namespaced objects, so get a redacted one."""
    return (condition.as_told_to_tenant if ref.namespace else condition).message


async def warn_pod(client: KubeClient, pod: Pod, fabric: str, condition: Condition) -> None:
    """Posts a Warning on a pod. The Event's fixed name stops any leader from repeating it."""
    subject = POD.typed({"namespace": pod.namespace, "name": pod.name, "uid": pod.uid})
    event = event_about(subject, condition.reason, condition.message, is_normal=False)
    digest = hashlib.sha256(f"{pod.uid} {fabric} {condition.reason}".encode()).hexdigest()[:12]
    metadata = {"name": f"{pod.name[:200].rstrip('-.')}.{digest}", "namespace": pod.namespace}
    try:
        await client.create(EVENT, event | {"metadata": metadata})
    except KubeError as error:
        if error.transient:
            raise
        log.debug("Dropped an Event: %s", error)
    else:
        name = f"{pod.namespace}/{pod.name}"
        log.warning("Pod %s: %s: %s", name, condition.reason, condition.message)


def reference(ref: Ref, uid: str) -> Json:
    return {"apiVersion": API_VERSION, **ref._asdict(), "uid": uid}


def event_about(subject: Json, reason: Reason, message: str, *, is_normal: bool) -> Json:
    """Returns an Event without its metadata."""
    return {
        "involvedObject": subject,
        "type": "Normal" if is_normal else "Warning",
        "reason": reason,
        # The API server's limit is in bytes.
        "message": message.encode()[:_LONGEST_MESSAGE].decode(errors="ignore"),
        "source": {"component": "railwright"},
        "firstTimestamp": timestamp(),
        "lastTimestamp": timestamp(),
        "count": 1,
    }


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
