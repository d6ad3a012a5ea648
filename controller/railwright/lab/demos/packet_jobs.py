"""Chooses the tenants and nodes that run the jobs of `lab packets`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from railwright.api.tenant import Tenant
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.lab.packets.trials import Member
from railwright.lab.packets.wiring import Wiring
from railwright.lab.sandbox import batch_job, pod_on
from railwright.topology.inputs import Inputs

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
    dedicated = {n for t in inputs.resources.all(Tenant) for f in t.spec.fabrics for n in f.nodes}
    nodes = [node for node in _across_leaves(inputs) if node not in dedicated][:7]
    if len(nodes) < _FEWEST_NODES:
        raise UserError(
            f"The input has {counted(len(nodes), 'node')} that no Tenant has to itself, "
            f"and the packet lab needs {_FEWEST_NODES}; add ports with a `peer.node`"
        )
    first, second = tenants[:2]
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
    count = sum(len(t.forwarding_switches) for t in inputs.topologies.values())
    if count > MOST_SWITCHES:
        raise UserError(
            f"The input has {counted(count, 'switch')}, and the packet lab runs {MOST_SWITCHES} "
            "at most; give it a part of the fabric, or a smaller design of the same shape"
        )


def _across_leaves(inputs: Inputs) -> Iterator[str]:
    """Yields a node of each leaf in turn, so that a job's traffic crosses the spines."""
    leaves: dict[str, str] = {}
    for topology in inputs.topologies.values():
        for port, host in topology.hosts.items():
            leaves.setdefault(host.node, port.switch)
    nodes = defaultdict(list)
    for node, leaf in leaves.items():
        nodes[leaf].append(node)
    return (node for turn in zip_longest(*nodes.values()) for node in turn if node)
