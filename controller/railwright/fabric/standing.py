"""Claims that no job makes: a tenant's dedicated nodes, and the idle ones."""

from collections.abc import Iterator, Mapping

from railwright.api.base import API_VERSION
from railwright.api.fabric import Fabric
from railwright.api.faults import Fault, suggest
from railwright.api.intent import FabricIntent, Standing, derived_suffix
from railwright.api.kinds import Resources
from railwright.api.tenant import Tenant
from railwright.fabric.topology import Topology


def standing_intents(resources: Resources, topology: Topology) -> Iterator[FabricIntent]:
    """They are intents so that they have what any claim needs: a record and a status."""
    fabric, taken = topology.fabric, set[str]()
    for tenant in filter(_can_stand, resources.all(Tenant)):
        nodes = topology.nodes.keys() & set(tenant.spec.on(fabric.name).nodes) - taken
        taken |= nodes
        if nodes:
            yield _intent(fabric, tenant, "Dedicated", nodes)
    owner = resources.get(Tenant, fabric.spec.isolation.idle_owner or "")
    if owner and _can_stand(owner) and (idle := topology.nodes.keys() - taken):
        yield _intent(fabric, owner, "Idle", idle)


def standing_faults(resources: Resources, topologies: Mapping[str, Topology]) -> Iterator[Fault]:
    dedicated: dict[tuple[str, str], str] = {}
    for tenant in resources.all(Tenant):
        if tenant.spec.fabrics and not _can_stand(tenant):
            problem = "needs scope Tenant and a namespace"
            yield Fault(tenant.ref, ("spec", "fabrics"), problem, "set them, or remove it")
        for index, own in enumerate(tenant.spec.fabrics):
            at, topology = ("spec", "fabrics", index), topologies.get(own.name)
            if resources.lacks(Fabric, own.name):
                problem = f"there is no Fabric {own.name}"
                remedy = suggest(own.name, topologies, "add it")
                yield Fault(tenant.ref, (*at, "name"), problem, remedy, "UnknownFabric")
            for position, node in enumerate(own.nodes if topology else ()):
                path = (*at, "nodes", position)
                if topology and node not in topology.nodes:
                    problem = f"no Switch of Fabric {own.name} is cabled to {node}"
                    remedy = suggest(node, topology.nodes, "name it as a port's peer")
                    yield Fault(tenant.ref, path, problem, remedy, "UnknownNode")
                elif (other := dedicated.setdefault((own.name, node), tenant.name)) != tenant.name:
                    problem = f"{node} is already dedicated to Tenant {other}"
                    remedy = "remove it from one of them"
                    yield Fault(tenant.ref, path, problem, remedy, "PortConflict")
    for topology in topologies.values():
        yield from _idle_owner_faults(resources, topology.fabric)


def _idle_owner_faults(resources: Resources, fabric: Fabric) -> Iterator[Fault]:
    name, path = fabric.spec.isolation.idle_owner, ("spec", "isolation", "idleOwner")
    owner = resources.get(Tenant, name or "")
    if name and resources.lacks(Tenant, name):
        remedy = suggest(name, (tenant.name for tenant in resources.all(Tenant)), "add it")
        yield Fault(fabric.ref, path, f"there is no Tenant {name}", remedy, "UnknownTenant")
    elif owner and not _can_stand(owner):
        problem = f"Tenant {name} lacks scope Tenant or a namespace"
        yield Fault(fabric.ref, path, problem, "give it both")


def _can_stand(tenant: Tenant) -> bool:
    return tenant.spec.scope == "Tenant" and bool(tenant.spec.namespaces)


def _intent(fabric: Fabric, tenant: Tenant, standing: Standing, nodes: set[str]) -> FabricIntent:
    # Files have no UIDs, and must name it as the cluster does.
    uid = f"{standing.lower()}/{tenant.name}"
    name = standing.lower() + derived_suffix(fabric.name, uid)
    return FabricIntent.model_validate(
        {
            "apiVersion": API_VERSION,
            "kind": "FabricIntent",
            "metadata": {"name": name, "namespace": tenant.spec.namespaces[0]},
            "spec": {
                "fabric": fabric.name,
                "standing": standing,
                "workload": {"kind": "Tenant", "name": tenant.name, "uid": uid},
                "members": [{"node": node} for node in sorted(nodes)],
            },
        }
    )
