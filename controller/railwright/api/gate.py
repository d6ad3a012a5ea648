"""The start gate: an init container that holds a pod until its ports are isolated."""

from typing import Literal

from pydantic import Field

from railwright.api.base import Model


class Gate(Model):
    timeout_seconds: int = Field(default=900, ge=1, le=86_400)
    """How long a pod waits for its ports before it gets the Warning Event `GateTimeout`."""
    on_timeout: Literal["Wait", "Fail"] = "Wait"
    """`Fail` also fails the init container, which counts against a Job's `backoffLimit`."""
    cpu: str = Field(default="250m", pattern=r"^[1-9][0-9]{0,5}m?$")
    """The init container's CPU request if the pod has none. Otherwise it follows the pod's."""
    memory: str = Field(default="64Mi", pattern=r"^[1-9][0-9]{0,5}[MG]i?$")
    """The init container's memory request if the pod has none."""
    keep_apart: bool = False
    """Adds anti-affinity, so that a pod does not share a node with another owner's pods."""
    taint_dedicated_nodes: bool = True
    """Taints a Tenant's `nodes`, so that only its own gated pods are scheduled there."""
