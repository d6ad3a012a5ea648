"""Finds the TrafficProfiles that the resources define or refer to."""

from collections.abc import Iterable

from railwright.api.kinds import Resources
from railwright.api.profile import TrafficProfile
from railwright.api.tenant import Tenant
from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.topology import profiles
from railwright.topology.topology import Topology


def require_known(resources: Resources, name: str) -> None:
    if name not in (known := profiles.names(resources)):
        hint = suggest(name, known, "add its file with -f")
        raise UserError(f"There is no TrafficProfile {name}; {hint}")


def in_use(
    resources: Resources, topology: Topology, also: Iterable[str] = ()
) -> list[TrafficProfile]:
    """Returns the user's profiles and the built-in ones that Tenants list, for this fabric."""
    own = (profile.name for profile in resources.all(TrafficProfile))
    allowed = (name for tenant in resources.all(Tenant) for name in tenant.spec.profiles)
    names = dict.fromkeys((*own, *allowed, *also))
    return [p for name in names if (p := profiles.named(resources, name, [topology.fabric.spec]))]
