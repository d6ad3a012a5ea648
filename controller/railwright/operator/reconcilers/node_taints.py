"""Decides which of a fabric's Nodes get each taint."""

from collections.abc import Callable, Iterator, Set

from railwright.api.base import Ref
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant
from railwright.k8s.store import Store, Stored
from railwright.operator.reconcilers import taints
from railwright.operator.reconcilers.taints import Taints
from railwright.operator.sources.nodes import Nodes
from railwright.topology.inventory import Inventory


class NodeTaints:
    def __init__(
        self,
        fabric: str,
        store: Store,
        nodes: Nodes,
        on_change: Callable[[], None],
        *,
        has_webhook: bool,
    ) -> None:
        """Dedicated nodes are tainted only if it `has_webhook`, which adds the tolerations."""
        self.taints = Taints(fabric, store.client, nodes)
        self._fabric, self._store, self._nodes = fabric, store, nodes
        self._on_change, self._has_webhook = on_change, has_webhook
        self._inventory = store.inventory
        self._lost_nodes: dict[Ref, set[str]] = {}
        self._dedicated: dict[str, str] = {}
        self._draining: set[str] = set()

    @property
    def quarantined(self) -> set[str]:
        return set[str]().union(*self._lost_nodes.values())

    def topology_changed(self, inventory: Inventory) -> None:
        self._inventory, topology = inventory, inventory.topologies[self._fabric]
        self._dedicated = dict(reversed([*self._dedications()]))  # The first Tenant wins.
        self._draining = {
            topology.hosts[port].node
            for name, switch in topology.switches.items()
            if switch.spec.state == "Maintenance" and topology.mode_of(name) != "Observe"
            for port in topology.host_ports(name)
        }

    def on_node(self, name: str, may_rematch: bool) -> None:
        self.taints.on_node(name)
        if may_rematch:
            self._on_change()

    def on_intent(self, stored: Stored) -> None:
        intent, before = self._store.intent(stored.ref), self._lost_nodes.pop(stored.ref, set())
        members = intent.spec.members if intent else ()
        if nodes := {member.node for member in members if member.quarantine}:
            self._lost_nodes[stored.ref] = nodes
        if nodes != before:
            self._on_change()

    def update(self, stranded: Set[str]) -> None:
        topology = self._inventory.topologies[self._fabric]
        errors = self._inventory.errors_of(topology.fabric.ref)
        if any(error.reason == Reason.NAME_TAKEN for error in errors):
            return  # Its keys are another Fabric's, and each would undo the other's taints.
        nodes_of = self._nodes.by_host(topology)
        for cause, hosts in (
            (taints.PORTS_HELD, dict.fromkeys(stranded, "")),
            (taints.MAINTENANCE, dict.fromkeys(self._draining, "")),
            (taints.DEDICATED, self._dedicated),
        ):
            self.taints.keep(cause, {n: hosts[h] for h in hosts for n in nodes_of.get(h, ())})
        self.taints.keep(taints.QUARANTINED, dict.fromkeys(self.quarantined, ""))

    def _dedications(self) -> Iterator[tuple[str, str]]:
        topology = self._inventory.topologies[self._fabric]
        is_on = self._has_webhook and topology.fabric.spec.gate.taint_dedicated_nodes
        for tenant in self._inventory.resources.all(Tenant) if is_on and topology.enforces else ():
            if not tenant.metadata.deletion_timestamp and tenant.spec.scope == "Tenant":
                for node in tenant.spec.on(self._fabric).nodes:
                    yield node, taints.dedication(tenant)
