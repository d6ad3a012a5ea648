"""The start gate."""

from typing import Literal

from pydantic import Field

from railwright.api.base import Model


class Gate(Model):
    timeout_seconds: int = Field(default=900, ge=1, le=86_400)
    """How long a pod waits for its ports before it gets the Warning `GateTimeout`."""
    on_timeout: Literal["Wait", "Fail"] = "Wait"
    """`Fail` also fails its first init container, which counts against a Job's `backoffLimit`."""
    cpu: str = Field(default="250m", pattern=r"^[1-9][0-9]{0,5}m?$")
    """What that container requests in a pod that requests none. Otherwise it follows the pod."""
    memory: str = Field(default="64Mi", pattern=r"^[1-9][0-9]{0,5}[MG]i?$")
    """Likewise."""
    keep_apart: bool = False
    """Adds the anti-affinity that keeps a pod off the nodes of other owners' pods."""
    taint_dedicated_nodes: bool = True
    """Keeps other pods off a Tenant's `nodes` by a taint, which its own gated pods tolerate."""
