"""Warnings about tenants that the VRF back end serves less well than their authors may expect."""

from collections.abc import Iterable, Iterator

from railwright.api.tenant import Tenant
from railwright.common.text import listed
from railwright.topology.owners import owner_for
from railwright.topology.topology import Topology


def vrf_warnings(topology: Topology, tenants: Iterable[Tenant]) -> Iterator[str]:
    fabric = topology.fabric
    if fabric.spec.isolation.backend != "Vrf":
        return
    owners = {tenant.name: owner_for(tenant.name) for tenant in tenants}
    if without := [name for name, owner in owners.items() if owner not in topology.vrfs]:
        problem = f"it isolates by VRF, so it gives no port to {listed(without)}"
        hint = "give each Tenant that is to use it scope: Tenant and a vrf"
        yield f"Fabric {fabric.name}: {problem}; {hint}"
    for name, owner in owners.items():
        versions = {span.version for span in topology.services_of(owner).spans}
        small = topology.small_prefixes.get(owner, ())
        if prefixes := listed(prefix for prefix in small if prefix.version in versions):
            problem = f"two hosts may have the same address in {prefixes}, so no service answers it"
            hint = "reach services from the ports' own addresses, or use a larger prefix"
            yield f"Tenant {name}: {problem}; {hint}"
