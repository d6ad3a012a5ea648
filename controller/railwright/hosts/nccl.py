"""The NCCL settings that put a job's traffic in its class."""

from railwright.api.fabric import FabricSpec
from railwright.api.profile import TrafficProfileSpec


def nccl_settings(fabric: FabricSpec, profile: TrafficProfileSpec | None) -> dict[str, str]:
    """Environment variables for a job with this profile, or with none."""
    wanted = [c for c in fabric.classes if profile and c.name == profile.class_name]
    return {"NCCL_IB_TC": str(c.dscp << 2 | 2) for c in wanted}
