"""The NCCL settings that put a job's traffic in its class."""

from collections.abc import Sequence

from railwright.api.fabric import FabricSpec
from railwright.api.profile import TrafficProfileSpec
from railwright.hosts.classes import tos
from railwright.hosts.distance import Distance

ADDRESS_FAMILY = "NCCL_IB_ADDR_FAMILY"


def nccl_settings(
    fabric: FabricSpec,
    profile: TrafficProfileSpec | None,
    distance: Distance | None = None,
    *,
    in_planes: bool = False,
    prefixes: Sequence[str] = (),
) -> dict[str, str]:
    """Returns the environment variables for a job with this profile, or with none.

    By default NCCL sends DSCP 0, which is lossy. Its control messages follow NCCL_IB_TC. `prefixes`
    are the tenant's, if the job's addresses come only from those.
    """
    settings = {}
    if traffic := fabric.class_named(profile.class_name) if profile else fabric.default_class:
        settings["NCCL_IB_TC"] = str(tos(traffic))
    if profile and profile.spans_sites and distance:
        settings |= distance.settings
    if profile and profile.nic:
        settings["NCCL_IB_QPS_PER_CONNECTION"] = str(profile.nic.queue_pairs)
    if in_planes:  # Otherwise a ring may join two NICs that have no path between them.
        settings["NCCL_CROSS_NIC"] = "0"
    # NCCL looks for an IPv4 GID, and failing that takes the first, which is link-local.
    if all(":" in prefix for prefix in prefixes or fabric.isolation.protected_prefixes):
        settings[ADDRESS_FAMILY] = "AF_INET6"
    return settings
