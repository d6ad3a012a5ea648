"""Reports the pods that the start gate does not cover: ungated ones, and those on unknown nodes."""

from collections.abc import Callable
from dataclasses import dataclass

from railwright.api.reasons import Reason
from railwright.common.text import counted, listed
from railwright.executor.priority import Priority, Rank
from railwright.k8s.store import Store
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.sources.pods import Pod
from railwright.operator.sources.workloads import Workloads
from railwright.operator.status import warn_pod
from railwright.planner.model import Condition, Ready, Refused
from railwright.topology.edit import FabricEdit
from railwright.topology.inventory import Inventory
from railwright.topology.topology import Topology

_PAUSE_SECONDS = 0.5


@dataclass(eq=False)
class GateCoverage:
    fabric: str
    store: Store
    workloads: Workloads
    on_change: Callable[[], None]
    priority: Priority

    def __post_init__(self) -> None:
        self.work: WorkQueue[str] = WorkQueue(
            self._reconcile, Rank.ROUTINE, self.priority, delay=_PAUSE_SECONDS, survives_bugs=True
        )
        self.ungated: dict[str, str] = {}
        """The name of each pod that has no gate, by UID."""
        self._inventory = self.store.inventory
        self._warned: set[str] = set()

    @property
    def _topology(self) -> Topology:
        return self._inventory.topologies[self.fabric]

    @property
    def condition(self) -> Condition | None:
        if not self._topology.gates:
            return None
        if not self.ungated:
            return Ready(Reason.ALL_GATED, "every pod that uses it has the start gate")
        names = listed(sorted(self.ungated.values()), 8)
        problem = f"{counted(len(self.ungated), 'pod')} may start without waiting for isolation"
        message = f"{problem}: {names}; recreate them to add the start gate"
        return Refused(Reason.UNGATED_PODS, message)

    def topology_changed(self, inventory: Inventory, edit: FabricEdit) -> None:
        self._inventory = inventory
        for pod in self.workloads.pods.values() if edit.alters_cabling else ():
            self.on_pod(pod, has_gone=False)

    def on_pod(self, pod: Pod, has_gone: bool) -> None:
        if has_gone:
            self._warned.discard(pod.uid)
        is_counted = not has_gone and self._topology.gates and self._uses_the_fabric(pod)
        is_cabled = is_counted and bool(self._topology.node_names.candidates(pod.node))
        is_ungated = is_counted and self.fabric not in pod.gated_by and (is_cabled or not pod.node)
        if is_ungated != (pod.uid in self.ungated):
            if not self.ungated.pop(pod.uid, None):
                self.ungated[pod.uid] = f"{pod.namespace}/{pod.name}"
            self.on_change()
        if is_counted and pod.node and (is_ungated or not is_cabled):
            self.work.add({pod.uid} - self._warned)

    def _uses_the_fabric(self, pod: Pod) -> bool:
        config, devices = self._topology.fabric.spec.workloads, self.workloads.devices.get(pod.uid)
        uses = devices.may_use(config) if devices else config.are_used_by(pod.resources, ())
        is_tenants = pod.namespace in self._inventory.tenants
        uses |= pod.host_network and config.host_network and is_tenants
        is_exempt = config.exempts(
            pod.namespace, is_tenants=is_tenants, has_only_gpus=pod.has_only_gpus
        )
        return uses and pod.life == "Alive" and not is_exempt

    async def _reconcile(self, uid: str) -> None:
        pod = self.workloads.pods.get(uid)
        if pod and self._topology.enforces and (warning := self._warning(pod)):
            await warn_pod(self.store.client, pod, self.fabric, warning)
            self._warned |= {uid} & self.workloads.pods.keys()

    def _warning(self, pod: Pod) -> Condition | None:
        if pod.uid in self.ungated:
            problem = f"It was created without the start gate of Fabric {self.fabric}"
            message = f"{problem}, so it may start before its ports are isolated"
            return Refused(Reason.UNGATED, message)
        topologies = self._inventory.topologies.values()
        if any(topology.node_names.candidates(pod.node) for topology in topologies):
            return None
        # If every cabled host has a Node, this Node is off the fabric, and not misnamed.
        if absent := self._topology.nodes.keys() - self.workloads.nodes.by_host(self._topology):
            problem = f"No Switch is cabled to {pod.node}, so it gets no port of {self.fabric}"
            hint = f"if it is one of {listed(sorted(absent))}, correct the Switches"
            return Refused(Reason.UNKNOWN_NODE, f"{problem}; {hint}")
        return None
