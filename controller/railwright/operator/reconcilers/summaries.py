"""Posts the Event that summarises a finished job, on the job's own object."""

from contextlib import suppress
from datetime import timedelta

from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import EVENT, Json
from railwright.k8s.transport import Conflict
from railwright.operator.status import event_about, reference
from railwright.topology.job_footprint import digest

API_VERSION_ANNOTATION = "railwright.dev/workload-api-version"
"""Kept on a derived intent, since `kubectl events --for` selects by API version."""


def summary(
    fabric: str, seconds: float, gate_seconds: float | None, congestion: str, *, was_seen: bool
) -> str:
    """Returns the message. Unless the end `was_seen`, `seconds` is an upper bound."""
    took = str(timedelta(seconds=round(max(seconds, 0))))
    ran = f"after {took}" if was_seen else f"after at most {took}, while no operator watched"
    gate = (
        "No wait at the start gate is on record"
        if gate_seconds is None
        else f"Its pods waited up to {gate_seconds:,.1f} s at the start gate"
    )
    return f"It ended on Fabric {fabric} {ran}. {gate}. {congestion}"


async def post_summary(
    client: KubeClient, intent: FabricIntent, message: str, *, is_normal: bool
) -> None:
    """Posts the Event. Its name derives from the intent, so the next leader cannot repeat it."""
    metadata = intent.metadata
    event = event_about(_subject(intent), Reason.FABRIC_SUMMARY, message, is_normal=is_normal)
    name = f"{intent.name[:200].rstrip('-.')}.{digest([f'{metadata.uid} {metadata.generation}'])}"
    event["metadata"] = {"name": name, "namespace": metadata.namespace}
    with suppress(Conflict):
        await client.create(EVENT, event)


def _subject(intent: FabricIntent) -> Json:
    metadata, job = intent.metadata, intent.spec.workload
    if not (job and intent.is_derived):
        return reference(intent.ref, metadata.uid)
    version = metadata.annotations.get(API_VERSION_ANNOTATION, "")
    return {"apiVersion": version, **job.model_dump(), "namespace": metadata.namespace}
