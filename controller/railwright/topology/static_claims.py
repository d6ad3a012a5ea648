"""Static claims, which no job makes: a tenant's dedicated nodes, and the idle nodes."""

from collections.abc import Iterator, Mapping

from railwright.api.base import API_VERSION
from railwright.api.errors import FieldError
from railwright.api.fabric import Fabric
from railwright.api.intent import FabricIntent, StaticKind, derived_suffix
from railwright.api.kinds import Resources
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant
from railwright.common.text import suggest
from railwright.topology.topology import Topology


def static_intents(resources: Resources, topology: Topology) -> Iterator[FabricIntent]:
    """Yields the static claims as intents, which gives them a record of ports and a status."""
    fabric, taken = topology.fabric, set[str]()
    for tenant in filter(_can_claim, resources.all(Tenant)):
        nodes = topology.nodes.keys() & set(tenant.spec.on(fabric.name).nodes) - taken
        taken |= nodes
        if nodes:
            yield _intent(fabric, tenant, "Dedicated", nodes)
    owner = resources.get(Tenant, fabric.spec.isolation.idle_owner or "")
    if owner and _can_claim(owner) and (idle := topology.nodes.keys() - taken):
        yield _intent(fabric, owner, "Idle", idle)


def static_claim_errors(
    resources: Resources, topologies: Mapping[str, Topology]
) -> Iterator[FieldError]:
    dedicated: dict[tuple[str, str], str] = {}
    for tenant in resources.all(Tenant):
        if tenant.spec.fabrics and not _can_claim(tenant):
            problem = "needs scope Tenant and a namespace"
            yield FieldError(tenant.ref, ("spec", "fabrics"), problem, "set them, or remove it")
        for index, own in enumerate(tenant.spec.fabrics):
            at, topology = ("spec", "fabrics", index), topologies.get(own.name)
            if resources.lacks(Fabric, own.name):
                problem = f"there is no Fabric {own.name}"
                hint = suggest(own.name, topologies, "add it")
                yield FieldError(tenant.ref, (*at, "name"), problem, hint, Reason.UNKNOWN_FABRIC)
            for position, node in enumerate(own.nodes if topology else ()):
                path = (*at, "nodes", position)
                if topology and node not in topology.nodes:
                    problem = f"no Switch of Fabric {own.name} is cabled to {node}"
                    hint = suggest(node, topology.nodes, "name it as a port's peer")
                    yield FieldError(tenant.ref, path, problem, hint, Reason.UNKNOWN_NODE)
                elif (other := dedicated.setdefault((own.name, node), tenant.name)) != tenant.name:
                    problem = f"{node} is already dedicated to Tenant {other}"
                    hint = "remove it from one of them"
                    yield FieldError(tenant.ref, path, problem, hint, Reason.PORT_CONFLICT)
    for topology in topologies.values():
        yield from _idle_owner_errors(resources, topology.fabric)


def _idle_owner_errors(resources: Resources, fabric: Fabric) -> Iterator[FieldError]:
    name, path = fabric.spec.isolation.idle_owner, ("spec", "isolation", "idleOwner")
    owner = resources.get(Tenant, name or "")
    if name and resources.lacks(Tenant, name):
        hint = suggest(name, (tenant.name for tenant in resources.all(Tenant)), "add it")
        problem = f"there is no Tenant {name}"
        yield FieldError(fabric.ref, path, problem, hint, Reason.UNKNOWN_TENANT)
    elif owner and not _can_claim(owner):
        problem = f"Tenant {name} lacks scope Tenant or a namespace"
        yield FieldError(fabric.ref, path, problem, "give it both")


def _can_claim(tenant: Tenant) -> bool:
    return tenant.spec.scope == "Tenant" and bool(tenant.spec.namespaces)


def _intent(fabric: Fabric, tenant: Tenant, standing: StaticKind, nodes: set[str]) -> FabricIntent:
    # Files have no UIDs, and must give the intent the same name as the cluster does.
    uid = f"{standing.lower()}/{tenant.name}"
    name = standing.lower() + derived_suffix(fabric.name, uid)
    metadata = {"name": name, "namespace": tenant.spec.namespaces[0]}
    spec = {
        "fabric": fabric.name,
        "standing": standing,
        "workload": {"kind": "Tenant", "name": tenant.name, "uid": uid},
        "members": [{"node": node} for node in sorted(nodes)],
    }
    head = {"apiVersion": API_VERSION, "kind": "FabricIntent"}
    return FabricIntent.model_validate({**head, "metadata": metadata, "spec": spec})
