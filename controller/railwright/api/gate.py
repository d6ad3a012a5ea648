"""The start gate."""

from pydantic import Field

from railwright.api.base import Model
from railwright.api.revocation import RevocationStatus as RevocationStatus


class Gate(Model):
    timeout_seconds: int = Field(default=900, ge=1, le=86_400)
    """How long a pod waits for its ports before its first init container fails."""
    cpu: str = Field(default="250m", pattern=r"^[1-9][0-9]{0,5}m?$")
    """What that container requests. Raise it to a namespace's LimitRange minimum."""
    memory: str = Field(default="64Mi", pattern=r"^[1-9][0-9]{0,5}[MG]i?$")
    """Likewise."""
    keep_apart: bool = False
    """Adds the anti-affinity that keeps a pod off the nodes of other owners' pods."""
