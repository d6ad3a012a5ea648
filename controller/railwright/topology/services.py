"""Warnings about a Fabric's services that are valid but probably mistaken."""

from collections.abc import Collection, Iterator

from railwright.common.text import listed, suggest
from railwright.topology.cabling import Cabling


def service_warnings(cabling: Cabling, tenants: Collection[str]) -> Iterator[str]:
    """An unknown tenant is only a warning, so that deleting a Tenant does not stall a Fabric."""
    fabric = cabling.fabric
    for service in fabric.spec.isolation.services:
        for name in (name for name in service.tenants or () if name not in tenants):
            problem = f"service {service.name} names {name}, and there is no such Tenant"
            yield f"Fabric {fabric.name}: {problem}; {suggest(name, tenants, 'add or remove it')}"
    external = [port for port, spec in cabling.ports.items() if spec.peer.external]
    if external and "services" not in fabric.spec.isolation.model_fields_set:
        problem = f"it lists no service, so hosts may reach nothing behind {listed(external, 2)}"
        hint = "list what they need in isolation.services, or give it as []"
        yield f"Fabric {fabric.name}: {problem}; {hint}"
