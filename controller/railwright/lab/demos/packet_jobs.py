"""Chooses the tenants and nodes that run the jobs of `lab packets`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product, zip_longest
from typing import Any, NamedTuple

from railwright.api.tenant import Tenant
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.lab.packets.trials import Member
from railwright.lab.packets.wiring import Wiring
from railwright.lab.sandbox import batch_job, pod_on
from railwright.topology.inputs import Inputs
from railwright.topology.owners import owner_for

MOST_SWITCHES = 32
"""The most that the guest has memory for."""
_FEWEST_NODES = 4


class DemoJob(NamedTuple):
    name: str
    tenant: Tenant
    nodes: Sequence[str]

    @property
    def namespace(self) -> str:
        return self.tenant.spec.namespaces[0]

    @property
    def owner(self) -> str:
        is_shared = self.tenant.spec.scope == "Tenant"
        return self.tenant.name if is_shared else f"{self.tenant.name}/{self.name}"

    def manifest(self) -> dict[str, Any]:
        """Returns the Job's manifest, in which each pod takes a whole node."""
        gpus = {"limits": {"nvidia.com/gpu": 8}}
        container = {"name": "trainer", "image": "example.com/trainer", "resources": gpus}
        return batch_job(self.namespace, self.name, pod_on(self.nodes, container), len(self.nodes))


@dataclass(frozen=True)
class JobLayout:
    inputs: Inputs
    wiring: Wiring
    """The wiring, without the nodes that take no part."""
    ending: DemoJob
    successor: DemoJob
    """The second tenant's job, which takes over the nodes of the job that ends."""
    staying: Sequence[DemoJob]

    def members(self, fabric: str, running: Sequence[DemoJob]) -> list[Member]:
        topology = self.inputs.topologies[fabric]
        ports, idle_owner = topology.hosts, topology.fabric.spec.isolation.idle_owner
        jobs = {node: job for job in running for node in job.nodes}
        members = []
        for host in (host for host in self.wiring.hosts if host.port in ports):
            job = jobs.get(ports[host.port].node)
            owner, name = (job.owner, job.name) if job else (idle_owner, None)
            members.append(Member(host.name, owner, name, ports[host.port].group))
        return members


def place_jobs(inputs: Inputs) -> JobLayout:
    """Places the jobs. The first tenant also has a job that stays, and a seventh node is idle.

    With under six nodes only one is handed over, so that an idle node is left to test against.
    """
    _require_suitable(inputs)
    tenants = [tenant for tenant in inputs.resources.all(Tenant) if tenant.spec.namespaces]
    if len(tenants) < 2:
        raise UserError(
            f"The input has {counted(len(tenants), 'Tenant')} with a namespace, "
            "and the packet lab runs the jobs of two; add their file with -f"
        )
    first, second = tenants[:2]
    _require_vrfs(inputs, first, second)
    dedicated = {n for t in inputs.resources.all(Tenant) for f in t.spec.fabrics for n in f.nodes}
    free = {node: leaf for node, leaf in _across_leaves(inputs) if node not in dedicated}
    if len(free) < _FEWEST_NODES:
        raise UserError(
            f"The input has {counted(len(free), 'node')} that no Tenant has to itself, "
            f"and the packet lab needs {_FEWEST_NODES}; add ports with a `peer.node`"
        )
    holders = [(first, second)] * 2 + [(second,)] * 2 + [(first,)] * 2 + [()]
    if len(nodes := [*_with_distinct_addresses(inputs, free, holders)]) < _FEWEST_NODES:
        raise UserError(
            f"Tenant {second.name} is to have {_FEWEST_NODES} nodes, and its prefix gives no "
            f"{_FEWEST_NODES} of them distinct addresses; give the packet lab a larger prefix"
        )
    staying = [DemoJob("finetune", second, nodes[2:4])]
    if is_roomy := len(nodes) >= 6:
        staying.append(DemoJob("evaluate", first, nodes[4:6]))
    wiring = Wiring.of(*inputs.topologies.values())
    wiring.hosts = [host for host in wiring.hosts if host.node in (None, *nodes)]
    successor = DemoJob("distill", second, nodes[: 2 if is_roomy else 1])
    return JobLayout(inputs, wiring, DemoJob("pretrain", first, nodes[:2]), successor, staying)


def _require_suitable(inputs: Inputs) -> None:
    inputs.require_fabric()
    for name, topology in inputs.topologies.items():
        spec = topology.fabric.spec
        if spec.underlay != "Managed":
            raise UserError(
                f"Fabric {name}: spec.underlay is {spec.underlay}, so its switches would have "
                "no routes; give the packet lab a copy with `underlay: Managed`"
            )
        if not (topology.enforces and topology.writable):
            raise UserError(
                f"Fabric {name} does not enforce isolation; "
                "give the packet lab a copy with `mode: Enforce` that is not suspended or open"
            )
        nodes: dict[tuple[str, str], str] = {}
        for port, host in topology.hosts.items():
            interface = topology.ports[port].routed_by
            if (other := nodes.setdefault((port.switch, interface), host.node)) != host.node:
                raise UserError(
                    f"Switch {port.switch}: {other} and {host.node} share {interface}, and the "
                    "packet lab's jobs take nodes one by one; give it a copy with routed ports"
                )
    count = sum(len(t.forwarding_switches) for t in inputs.topologies.values())
    if count > MOST_SWITCHES:
        raise UserError(
            f"The input has {counted(count, 'switch')}, and the packet lab runs {MOST_SWITCHES} "
            "at most; give it a part of the fabric, or a smaller design of the same shape"
        )


def _require_vrfs(inputs: Inputs, *tenants: Tenant) -> None:
    for (name, topology), tenant in product(inputs.topologies.items(), tenants):
        has_vrfs = topology.fabric.spec.isolation.backend == "Vrf"
        if has_vrfs and owner_for(tenant.name) not in topology.vrfs:
            raise UserError(
                f"Tenant {tenant.name} has no VRF on Fabric {name}, so its job would wait; "
                "give it `scope: Tenant`, and a `vrf` and a `vlan` in its `fabrics`"
            )


def _with_distinct_addresses(
    inputs: Inputs, free: Mapping[str, str], holders: Iterable[Sequence[Tenant]]
) -> Iterator[str]:
    """Yields a node for each set of tenants, if it can on another leaf than the one before.

    A small prefix repeats its addresses, and one tenant may not have the same one twice.
    """
    left, taken, last_leaf = dict(free), set[object](), ""
    for tenants in holders:
        turns = sorted((leaf == last_leaf, n, node) for n, (node, leaf) in enumerate(left.items()))
        needs = ((node, _tenant_addresses(inputs, tenants, node)) for *_, node in turns)
        if not (fitting := next((need for need in needs if taken.isdisjoint(need[1])), None)):
            return
        last_leaf = left.pop(fitting[0])
        taken |= fitting[1]
        yield fitting[0]


def _tenant_addresses(inputs: Inputs, tenants: Sequence[Tenant], node: str) -> set[object]:
    return {
        (fabric, tenant.name, subnet.moved_into(prefix))
        for (fabric, topology), tenant in product(inputs.topologies.items(), tenants)
        for prefix in topology.prefixes.get(owner_for(tenant.name), ())
        for port in topology.nodes.get(node, ())
        for subnet in topology.hosts[port].subnets
        if subnet.version == prefix.version and topology.is_small(prefix)
    }


def _across_leaves(inputs: Inputs) -> Iterator[tuple[str, str]]:
    """Yields a node and its leaf, from each leaf in turn, so that jobs cross the spines."""
    leaves: dict[str, str] = {}
    for topology in inputs.topologies.values():
        for port, host in topology.hosts.items():
            leaves.setdefault(host.node, port.switch)
    nodes = defaultdict(list)
    for node, leaf in leaves.items():
        nodes[leaf].append(node)
    return ((node, leaves[node]) for turn in zip_longest(*nodes.values()) for node in turn if node)
