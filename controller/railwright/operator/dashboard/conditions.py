"""Converts an object's conditions to the dashboard's models."""

from collections.abc import Callable, Iterable

from railwright.k8s.kinds import Json
from railwright.k8s.store import Stored
from railwright.operator.dashboard.models import Condition, State, Trouble
from railwright.operator.summary import grouped, ready_of, unmet_conditions
from railwright.planner.model import Ready, Refused

MOST_NAMES = 12
_STATES: dict[type, State] = {Ready: "Ready", Refused: "Stalled"}
_OF_STATUS: dict[str, State] = {"True": "Ready", "False": "Stalled"}


def _as_item(stored: Stored) -> Json:
    metadata = {
        "generation": stored.metadata.generation,
        "namespace": stored.ref.namespace,
        "deletionTimestamp": stored.metadata.deletion_timestamp,
    }
    return {"metadata": metadata, "status": stored.status}


def ready(stored: Stored) -> Condition:
    condition = ready_of(_as_item(stored))
    state = _STATES.get(type(condition), "Reconciling")
    return Condition(state=state, reason=condition.reason, message=condition.message or None)


def conditions(stored: Stored) -> dict[str, Condition]:
    found = {"Ready": ready(stored)}
    for condition in stored.status.get("conditions", ()):
        kind, status = condition["type"], condition["status"]
        if kind not in ("Ready", "Reconciling", "Stalled"):
            # An untuned job still runs, so it needs no action.
            is_mild = kind == "Tuned" and status == "False"
            found[kind] = Condition(
                state="Reconciling" if is_mild else _OF_STATUS.get(status, "Reconciling"),
                reason=condition["reason"],
                message=condition.get("message") or None,
            )
    return found


def condition_groups(objects: Iterable[Stored], has_row: Callable[[Stored], bool]) -> list[Trouble]:
    """Groups the conditions that are not True, except a Ready condition that a row shows."""
    found = (
        (f"{stored.ref.kind} {stored.ref.key}", condition)
        for stored in objects
        for name, condition in unmet_conditions(_as_item(stored))
        if name != "Ready" or not has_row(stored)
    )
    return [
        Trouble(
            state="Stalled" if group.state == "Stalled" else "Reconciling",
            reason=group.reason,
            message=group.message or None,
            count=len(group.names),
            names=group.names[:MOST_NAMES],
        )
        for group in grouped(found)
    ]
