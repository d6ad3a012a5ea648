"""A pod, reduced to the few fields that decide its claim and its gate."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from railwright.agents.gate import TOKEN_URL
from railwright.api.fabric_names import in_keys
from railwright.api.shared_gpus import NVIDIA_GPU, fractions_among
from railwright.k8s.kinds import Json
from railwright.workloads.fields import Field
from railwright.workloads.kinds import APP_WRAPPER_LABEL
from railwright.workloads.templates import has_attachments, profile_in

GATED_LABEL = "railwright.dev/gated"
"""Set on each pod to which the webhook added the start gate."""
POD_FINALIZER = "railwright.dev/isolation"
FABRICS_ANNOTATION = "railwright.dev/fabrics"
"""The fabrics that a pod waits for, with commas between."""
RELEASED_PREFIX = "released.railwright.dev/"
"""Followed by a fabric's name, the annotation that releases a pod. It must hold the pod's UID."""
WAITING_PREFIX = "waiting.railwright.dev/"
NUDGED_ANNOTATION = "railwright.dev/prodded-at"
GATE = "railwright-gate"
"""The name of the start gate's init container, volume and command."""
ENDED_PHASES = ("Succeeded", "Failed")
_MIRROR_ANNOTATION = "kubernetes.io/config.mirror"
_WITHDRAWN = "withdrawn"
"""Replaces the UID when a release is withdrawn. Such a pod may already have run."""

Life = Literal["Alive", "Forced", "Lost", "Ended"]
"""A `Forced` pod was deleted without waiting for its kubelet, and a `Lost` one was marked Failed by
the garbage collector. Either may still be running."""


class Owner(NamedTuple):
    api_version: str
    kind: str
    name: str
    uid: str


class DeviceClaim(NamedTuple):
    """A pod's DRA claim. One that comes from a template has no `name` until it is created."""

    name: str | None
    template: str | None


@dataclass(frozen=True, slots=True)
class Pod:
    namespace: str
    name: str
    uid: str
    node: str
    owner: Owner | None
    """The pod's controller."""
    resources: frozenset[str]
    """Extended resources, and any annotation that asks for a fraction of a GPU."""
    device_claims: tuple[DeviceClaim, ...]
    host_network: bool
    profile: str | None
    has_attachments: bool
    life: Life
    deleting: bool
    has_finalizer: bool
    gated_by: frozenset[str]
    held_by: frozenset[str]
    """The fabrics that have not released the pod, or have withdrawn their release."""
    may_have_run: bool = True
    has_passed: bool = False
    """Whether the kubelet reports that the gate container has succeeded."""
    is_queued: bool = False
    """Whether it is unbound, and no scheduler has said that it cannot be placed."""
    scheduled_at: str = ""
    """When the pod was bound, to the second. Empty once it has passed the gate."""
    passed_at: str = ""
    """When the gate container ended, by the node's clock, to the second."""
    tolerated: frozenset[str] = frozenset()
    """The values of the pod's tolerations. Empty once it is bound."""
    nonce: str = ""
    """Identifies the pod when its gate asks for a release token."""
    app_wrapper: str = ""
    """The AppWrapper that the pod's label names."""
    is_static: bool = False
    """Whether this is the mirror of a static pod, which its kubelet runs from a file."""

    @property
    def has_only_gpus(self) -> bool:
        """Whether it asks only for GPUs. Never for a gated pod, whose annotations may have gone."""
        has_more = self.host_network or self.has_attachments or self.device_claims or self.gated_by
        return self.resources == {NVIDIA_GPU} and not has_more


def key_for(prefix: str, fabric: str) -> str:
    """Returns the key of a fabric's label or annotation."""
    return prefix + in_keys(fabric)


def release_patch(uid: str, fabric: str) -> Json:
    """Returns the patch that releases a pod. The UID makes it fail on a recreated pod."""
    annotations = {key_for(RELEASED_PREFIX, fabric): uid, key_for(WAITING_PREFIX, fabric): None}
    return {"metadata": {"uid": uid, "annotations": annotations}}


def waiting_patch(uid: str, fabric: str, why: str, *, withdraws: bool) -> Json:
    annotations = {key_for(WAITING_PREFIX, fabric): why}
    if withdraws:
        annotations[key_for(RELEASED_PREFIX, fabric)] = _WITHDRAWN
    return {"metadata": {"uid": uid, "annotations": annotations}}


def nudge_patch(uid: str, now: str) -> Json:
    return {"metadata": {"uid": uid, "annotations": {NUDGED_ANNOTATION: now}}}


def controller_of(metadata: Json) -> Owner | None:
    owners = (owner for owner in metadata.get("ownerReferences", ()) if owner.get("controller"))
    return next((Owner(o["apiVersion"], o["kind"], o["name"], o["uid"]) for o in owners), None)


def reduce_pod(pod: Json) -> Pod | None:
    """Returns None if the pod can use no fabric. At admission it may lack a name, UID and node."""
    metadata, spec, status = pod["metadata"], pod["spec"], pod.get("status", {})
    uid, annotations = metadata.get("uid", ""), metadata.get("annotations", {})
    resources = frozenset(
        name
        for container in (*spec["containers"], *spec.get("initContainers", ()))
        for name, amount in container.get("resources", {}).get("requests", {}).items()
        if "/" in name and amount != "0"
    ).union(fractions_among(annotations))
    made = {c["name"]: c.get("resourceClaimName") for c in status.get("resourceClaimStatuses", ())}
    claims = tuple(
        DeviceClaim(
            claim.get("resourceClaimName") or made.get(claim["name"]),
            claim.get("resourceClaimTemplateName"),
        )
        for claim in spec.get("resourceClaims", ())
    )
    has_finalizer = POD_FINALIZER in metadata.get("finalizers", ())
    if not (resources or claims or has_finalizer or spec.get("hostNetwork")):
        return None
    is_static = _MIRROR_ANNOTATION in annotations
    is_gated = GATED_LABEL in metadata.get("labels", {}) and not is_static
    fabrics = filter(None, annotations.get(FABRICS_ANNOTATION, "").split(",") if is_gated else ())
    releases = {fabric: annotations.get(key_for(RELEASED_PREFIX, fabric)) for fabric in fabrics}
    was_released = all(release in (uid, _WITHDRAWN) for release in releases.values())
    may_have_run = was_released and "nodeName" in spec
    has_passed, passed_at = _gate_result(status)
    scheduled = _scheduled_condition(status)
    tolerations = () if "nodeName" in spec else spec.get("tolerations", ())
    return Pod(
        namespace=metadata["namespace"],
        name=metadata.get("name", ""),
        uid=uid,
        node=spec.get("nodeName", ""),
        owner=controller_of(metadata),
        resources=resources,
        device_claims=claims,
        host_network=spec.get("hostNetwork", False),
        profile=profile_in(Field(pod)),
        has_attachments=has_attachments(Field(annotations)),
        life=_life(metadata, status, may_have_run=may_have_run),
        deleting="deletionTimestamp" in metadata,
        has_finalizer=has_finalizer,
        gated_by=frozenset(releases),
        held_by=frozenset(fabric for fabric, release in releases.items() if release != uid),
        may_have_run=may_have_run,
        has_passed=was_released and has_passed,
        is_queued="nodeName" not in spec and not scheduled,
        scheduled_at=scheduled.get("lastTransitionTime") or ""
        if releases and not has_passed
        else "",
        passed_at=passed_at,
        tolerated=frozenset(toleration.get("value", "") for toleration in tolerations),
        nonce=_nonce(spec),
        app_wrapper=metadata.get("labels", {}).get(APP_WRAPPER_LABEL, ""),
        is_static=is_static,
    )


def _nonce(spec: Json) -> str:
    gates = (c for c in spec.get("initContainers", ()) if c.get("name") == GATE)
    variables = (v for gate in gates for v in gate.get("env", ()) if v["name"] == TOKEN_URL)
    return next((v.get("value", "").rpartition("/")[2] for v in variables), "")


def _gate_result(status: Json) -> tuple[bool, str]:
    """Returns whether and when the gate ended. After a node restart, the gate runs again."""
    for container in status.get("initContainerStatuses", ()):
        if container["name"] == GATE:
            ended = container.get("state", {}).get("terminated", {})
            return ended.get("exitCode") == 0, ended.get("finishedAt") or ""
    return status.get("phase") in ("Running", "Succeeded"), ""


def _scheduled_condition(status: Json) -> Json:
    return next((c for c in status.get("conditions", ()) if c["type"] == "PodScheduled"), {})


def _life(metadata: Json, status: Json, *, may_have_run: bool) -> Life:
    """Only a terminal phase from the kubelet shows that containers stopped; deletion does not."""
    if status.get("phase") in ENDED_PHASES:
        collected = any(c.get("reason") == "DeletionByPodGC" for c in status.get("conditions", ()))
        return "Lost" if collected and may_have_run else "Ended"
    if "deletionTimestamp" in metadata and not may_have_run:
        return "Ended"
    return "Forced" if metadata.get("deletionGracePeriodSeconds") == 0 else "Alive"
