"""Chooses a check's state from a condition, and writes it to the Workload.

`Pending` keeps the quota, so it is for waits that end by themselves. `Retry` lets other work have
the quota. `Rejected` is never used: it deactivates the Workload, and every obstacle can be removed.
"""

from collections.abc import Collection
from typing import Literal

from railwright.api.reasons import STARTING, Reason
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import Json
from railwright.operator.sources.kueue import WORKLOAD, CheckState, Reservation, reduce_workload
from railwright.operator.status import timestamp
from railwright.planner.model import Condition, Refused

State = Literal["Pending", "Ready", "Retry"]

FAULT_SECONDS = 60.0
"""How long a Workload keeps its quota through a fault that may pass, such as a failed read."""
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 15, 300
_DELIBERATE = (Reason.SUSPENDED, Reason.MAINTENANCE)
_LONGEST_MESSAGE = 500


def longest_hold(gate_timeout: float) -> float:
    """A short timeout must not send back every Workload before its Sets can finish."""
    return max(gate_timeout, FAULT_SECONDS)


def seconds_to_hold(obstacle: Condition, gate_timeout: float) -> float:
    """How long a Workload may keep its quota while it waits for this."""
    if isinstance(obstacle, Refused) or obstacle.reason in _DELIBERATE:
        return 0
    return longest_hold(gate_timeout) if obstacle.reason in STARTING else FAULT_SECONDS


def shows(check: CheckState, condition: Condition) -> bool:
    return check.message.startswith(f"{condition.reason}: ")


async def write_state(
    client: KubeClient,
    reservation: Reservation,
    checks: Collection[CheckState],
    state: State,
    condition: Condition,
) -> None:
    """Writes nothing if the Workload on the server is not the one that was judged.

    The patch is conditional on the version that was compared. So it cannot undo another
    controller's check, or evict a Workload that has just been admitted.
    """
    retries = {check.name: check.retries for check in checks}
    message = f"{condition.reason}: {condition.as_told_to_tenant.message}"[:_LONGEST_MESSAGE]

    def updated(entry: Json) -> Json:
        entry = {key: value for key, value in entry.items() if key != "requeueAfterSeconds"}
        if state != entry["state"]:
            entry["lastTransitionTime"] = timestamp()
        if state == "Retry":
            seconds = FIRST_RETRY_SECONDS * 2 ** min(retries[entry["name"]], 16)
            entry["requeueAfterSeconds"] = min(seconds, LONGEST_RETRY_SECONDS)
        return entry | {"state": state, "message": message}

    def patch_for(found: Json) -> Json | None:
        if reduce_workload(found) != reservation:
            return None  # The watch brings the change.
        entries = found["status"]["admissionChecks"]
        entries = [updated(entry) if entry["name"] in retries else entry for entry in entries]
        return {"status": {"admissionChecks": entries}}

    name, namespace = reservation.name, reservation.namespace
    await client.amend_named(WORKLOAD, name, patch_for, namespace, subresource="status")
