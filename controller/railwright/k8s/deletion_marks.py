"""Annotates a resource whose deletion is waiting, so that a later apply can be detected.

An apply that changes nothing leaves no trace, and kubectl does not even send it. So the resource
gets an annotation that is attributed to whoever applied it: in kubectl's record of the last apply,
and in each server-side applier's managed fields. Their next apply lacks the annotation, and so
removes it. A GitOps tool that manages the resource sees drift.
"""

import json
from contextlib import suppress
from enum import Enum, auto

from railwright.k8s.kinds import Json

_MARK = "railwright.dev/apply-again-to-keep"
_STEP = "railwright.dev/deletion"
"""Records the marking's progress, with the UID, since a copy may carry it to another object."""
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Deletion(Enum):
    UNMARKED = auto()
    HALF_MARKED = auto()
    """A write takes each changed field from its managers, so a second write must give it back."""
    MARKED = auto()
    CANCELLED = auto()


def deletion_of(metadata: Json) -> Deletion | None:
    if not (deleted_at := metadata.get("deletionTimestamp")):
        return None
    annotations, managers = metadata.get("annotations", {}), metadata.get("managedFields", ())
    steps = {_step(metadata, step): step for step in (Deletion.HALF_MARKED, Deletion.MARKED)}
    if not (step := steps.get(annotations.get(_STEP))):
        applies = (m for m in managers if _applies(m) or "client-side-apply" in m["manager"])
        is_applied = any(manager.get("time", "") > deleted_at for manager in applies)
        return Deletion.CANCELLED if is_applied else Deletion.UNMARKED
    has_marks = _MARK in annotations and _MARK in annotations.get(_LAST_APPLIED, _MARK)
    if step is Deletion.MARKED:
        has_marks &= all(f"f:{_MARK}" in _annotations_of(m) for m in managers if _applies(m))
    return step if has_marks else Deletion.CANCELLED


def next_marks(metadata: Json) -> Json:
    """Returns the metadata patch for the marking's next step, or for a fresh start."""
    managers = metadata.get("managedFields", ())
    if deletion_of(metadata) is Deletion.HALF_MARKED:
        step = {_STEP: _step(metadata, Deletion.MARKED)}
        return {"annotations": step, "managedFields": [*map(_with_mark_ownership, managers)]}
    reached = Deletion.HALF_MARKED if any(map(_applies, managers)) else Deletion.MARKED
    last_applied = _with_mark(metadata.get("annotations", {}).get(_LAST_APPLIED, ""))
    marks = {_MARK: "true", _STEP: _step(metadata, reached), _LAST_APPLIED: last_applied}
    return {"annotations": marks}


def without_marks(annotations: Json) -> Json:
    return {name: value for name, value in annotations.items() if name not in (_MARK, _STEP)}


def _step(metadata: Json, step: Deletion) -> str:
    return f"{step.name.lower()} {metadata['uid']}"


def _applies(manager: Json) -> bool:
    return manager["operation"] == "Apply" and "f:spec" in manager.get("fieldsV1", {})


def _annotations_of(manager: Json) -> Json:
    annotations: Json = manager.get("fieldsV1", {}).get("f:metadata", {}).get("f:annotations", {})
    return annotations


def _with_mark_ownership(manager: Json) -> Json:
    """Returns a managedFields entry that owns the mark if, and only if, it is an applier's."""
    owned = dict(_annotations_of(manager))
    owned.pop(f"f:{_MARK}", None)
    if _applies(manager):
        owned[f"f:{_MARK}"] = {}
    if not owned:
        return manager
    fields = manager["fieldsV1"]
    metadata = fields.get("f:metadata", {}) | {"f:annotations": owned}
    return manager | {"fieldsV1": fields | {"f:metadata": metadata}}


def _with_mark(last_applied: str) -> str | None:
    """Adds the mark to kubectl's last-applied record. Returns None if that is unreadable."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        manifest = json.loads(last_applied)
        metadata = manifest["metadata"]
        metadata["annotations"] = (metadata.get("annotations") or {}) | {_MARK: "true"}
        return json.dumps(manifest, separators=(",", ":"))
    return None
