"""Chooses one set of NCCL's settings for a job that may be on several fabrics."""

from collections.abc import Sequence

from railwright.api.profile import TrafficProfile
from railwright.api.tenant import Tenant
from railwright.hosts.distance import farthest
from railwright.hosts.nccl import nccl_settings
from railwright.topology.topology import Topology


def job_settings(
    used: Sequence[Topology], profile: TrafficProfile | None, addressed_by: Tenant | None = None
) -> dict[str, str]:
    """`addressed_by` is the job's Tenant, if the job's addresses come only from its prefixes."""
    if not any(topology.enforces for topology in used):  # An audit must not change how jobs run.
        return {}
    tuning = profile.spec if profile else None
    # A process can have only one traffic class.
    carriers = (t for t in used if tuning and t.fabric.spec.class_named(tuning.class_name))
    fabric = next(carriers, used[0]).fabric
    return nccl_settings(
        fabric.spec,
        tuning,
        farthest(used),
        in_planes=any(topology.has_planes for topology in used),
        prefixes=addressed_by.spec.on(fabric.name).prefixes if addressed_by else (),
    )
