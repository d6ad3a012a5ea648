"""Writes the status of a fabric's Switches, and of the Fabric, which sums them up."""

from collections import Counter
from collections.abc import Iterable, Iterator

from railwright.api.base import Ref
from railwright.api.reasons import CONVERGING, DRIFT, Reason
from railwright.api.revocation import RevocationStatus
from railwright.api.tenant import Tenant
from railwright.common.text import counted, listed
from railwright.executor.priority import Priority
from railwright.hosts.leaves import Leaves
from railwright.k8s.kinds import Json
from railwright.k8s.store import Store, Stored
from railwright.k8s.work_queue import RateLimiter, WorkQueue
from railwright.operator.metrics import Reading
from railwright.operator.reconcilers import taints
from railwright.operator.reconcilers.gate_coverage import GateCoverage
from railwright.operator.reconcilers.proofs import Proofs
from railwright.operator.reconcilers.revocation import paused_revocation
from railwright.operator.reconcilers.rollout_approval import RolloutApprover
from railwright.operator.reconcilers.taints import Taints
from railwright.operator.sources.workloads import Workloads
from railwright.operator.status import publish, record_event, refused_for
from railwright.planner.model import Change, Condition, Ready, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.planner.ports.records import stranded
from railwright.planner.ports.unrevoked import unrevoked_permits
from railwright.planner.rollout.clearance import is_left_open
from railwright.planner.status.health import ISOLATION_OPEN, LEFT_OPEN, phase
from railwright.topology.inventory import Inventory
from railwright.topology.qos import lossless_priorities

# Most changes are over sooner, and never show in a Switch's status.
_PAUSE_SECONDS = 0.3

_STILL_OPEN = {
    Reason.NO_DEFAULT_DENY: "hosts can still reach more than isolation.services through",
    Reason.LOGINS_OPEN: "hosts may be able to log in to",
}


class Switches:
    def __init__(
        self,
        fabric: str,
        store: Store,
        workloads: Workloads,
        planner: Planner,
        approver: RolloutApprover,
        priority: Priority,
        *,
        has_webhook: bool,
    ) -> None:
        """Dedicated nodes are tainted only if it `has_webhook`, which adds the tolerations."""
        self.work: WorkQueue[Ref] = WorkQueue(
            self._reconcile, delay=_PAUSE_SECONDS, priority=priority
        )
        self.proofs = Proofs(planner, self._report_again, priority)
        self.taints = Taints(fabric, store.client, workloads.nodes)
        self.coverage = GateCoverage(
            fabric, store, workloads, lambda: self.work.add([self._fabric]), priority
        )
        self._fabric = Ref("Fabric", fabric)
        self._store = store
        self._planner = planner
        self._approver = approver
        self._nodes, self._has_webhook = workloads.nodes, has_webhook
        self._lost_nodes: dict[Ref, set[str]] = {}
        self._dedicated: dict[str, str] = {}
        self._repairs: dict[str, Condition] = {}
        self._inventory = store.inventory
        self._conditions: dict[str, Condition] = {}
        self._leaves = Leaves(planner.topology)
        # The API server validates all of a Switch's ports at each write, even of its status.
        self._routine_writes = RateLimiter(per_second=1, burst=16)

    def topology_changed(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._dedicated = dict(reversed([*self._dedications(inventory)]))  # The first Tenant wins.
        self._leaves.topology_changed(inventory.topologies[self._fabric.name])
        switches = self._planner.topology.switches
        self._conditions = {n: v for n, v in self._conditions.items() if n in switches}
        self.work.add([self._fabric, *(switch.ref for switch in switches.values())])
        self.proofs.topology_changed()
        self.coverage.topology_changed(inventory)

    def on_node(self, name: str, may_rematch: bool) -> None:
        self.taints.on_node(name)
        if may_rematch:
            self.work.add([self._fabric])

    def touched(self, switches: list[str]) -> None:
        self._report_again(switches)
        self.proofs.touched(switches)

    def _report_again(self, switches: Iterable[str]) -> None:
        self.work.add(Ref("Switch", name) for name in switches)

    def on_intent(self, stored: Stored) -> None:
        intent, before = self._store.intent(stored.ref), self._lost_nodes.pop(stored.ref, set())
        members = intent.spec.members if intent else ()
        if nodes := {member.node for member in members if member.quarantine}:
            self._lost_nodes[stored.ref] = nodes
        if nodes != before:
            self.work.add([self._fabric])

    def readings(self) -> Iterator[Reading]:
        planner = self._planner
        yield Reading("nodes_quarantined", len(self._quarantined_nodes()))
        yield Reading("pods_ungated", len(self.coverage.ungated))
        yield from self.proofs.readings()
        for reason, count in Counter(v.reason for v in self._conditions.values()).items():
            yield Reading("switches", count, (reason,))
        for name, view in planner.views.items():
            if view.was_read and planner.topology.switches[name].spec.role == "Leaf":
                yield Reading("rules", view.isolation.rule_count, (name,))
                yield Reading("rule_budget", planner.allocator.budget.of(name), (name,))
        for name, lldp_result in planner.allocator.lldp.of.items():
            if lldp_result.is_available:
                yield Reading("ports_miscabled", len(lldp_result.miscabled), (name,))

    def on_sending(self, change: Change) -> None:
        """Queues an Event for a drift repair, which is over before a condition could show it."""
        if change.why.reason in DRIFT:
            self._repairs[change.switch] = change.why
            self.work.add([Ref("Switch", change.switch)])

    async def _reconcile(self, ref: Ref) -> None:
        stored, known = self._store.objects.get(ref), self._inventory.resources.items.get(ref)
        if not stored or not known or known.metadata.generation != stored.metadata.generation:
            return  # The next inventory queues it again.
        if ref == self._fabric:
            await self._report_fabric(stored)
        elif ref.name in self._planner.topology.switches:
            await self._report_switch(stored)

    async def _report_fabric(self, stored: Stored) -> None:
        topology = self._planner.topology
        condition, count = self._fabric_condition()
        decision = self._approver.decide(topology.fabric.spec.rollout, stored.status)
        if condition.reason not in (Reason.ISOLATION_BROKEN, Reason.ISOLATION_OPEN):
            condition = unrevoked_permits(self._planner.allocator) or condition
            if paused := decision.status["paused"]:
                condition = Refused(Reason.ROLLOUT_PAUSED, paused)
            revocation = RevocationStatus.model_validate(stored.status.get("revocation", {}))
            condition = paused_revocation(revocation, self._planner.allocator) or condition
        leaves = self._leaves.status.model_dump(by_alias=True)
        fields = {"switches": count, "rollout": decision.status, "leaves": leaves}
        self._taint()
        await publish(self._store, stored, condition, fields, gated=self.coverage.condition)
        self._approver.act_on(decision)

    def _taint(self) -> None:
        if any(e.reason == Reason.NAME_TAKEN for e in self._inventory.errors_of(self._fabric)):
            return  # Its keys are another Fabric's, and each would undo the other's taints.
        topology = self._planner.topology
        draining = {
            topology.hosts[port].node
            for name, switch in topology.switches.items()
            if switch.spec.state == "Maintenance" and topology.mode_of(name) != "Observe"
            for port in topology.host_ports(name)
        }
        nodes_of = self._nodes.by_host(topology)
        for cause, hosts in (
            (taints.PORTS_HELD, dict.fromkeys(self._stranded_nodes(), "")),
            (taints.MAINTENANCE, dict.fromkeys(draining, "")),
            (taints.DEDICATED, self._dedicated),
        ):
            self.taints.keep(cause, {n: hosts[h] for h in hosts for n in nodes_of.get(h, ())})
        self.taints.keep(taints.QUARANTINED, dict.fromkeys(self._quarantined_nodes(), ""))

    async def _report_switch(self, stored: Stored) -> None:
        planner, name = self._planner, stored.ref.name
        spec, view = planner.topology.switches[name].spec, planner.views.get(name)
        unread = f"it is {spec.state}, so it is neither read nor written"
        found = planner.switch_status(name) if view else Waiting(Reason(spec.state), unread)
        error = refused_for(self._inventory.errors_of(stored.ref))
        condition = found if found.reason == Reason.ISOLATION_BROKEN else error or found
        self._conditions[name] = condition
        self.work.add([self._fabric])
        fields: Json = {"phase": spec.state, "rules": None, "version": None, "lossless": None}
        if view:
            fields["phase"] = phase(planner.context(name), found)
        if view and view.was_read:
            self._leaves.compare(name, view.config)
            lossless = lossless_priorities(view.config, (port.name for port in spec.ports))
            classes = (f"{p} (DSCP {listed(d) or 'none'})" for p, d in lossless.items())
            fields |= {
                "rules": f"{view.isolation.rule_count}/{planner.allocator.budget.of(name)}",
                "version": view.facts.version or None,
                "lossless": "; ".join(classes) or None,
            }
        if repair := self._repairs.pop(name, None):
            await record_event(self._store, stored, repair)
        cabled = planner.allocator.lldp.condition(name) if view else None
        shown = _proved_in(stored)  # After a restart, keep it until the first check.
        proved = (self.proofs.condition(name) or shown) if view else None
        is_routine = _is_routine(stored, condition, fields, cabled) and proved == shown
        is_full = view and view.is_programming and not view.is_catching_up
        is_behind = name in planner.configs.behind and not is_left_open(planner.context(name))
        if is_full or is_behind or not is_routine:
            self._routine_writes.forget(name)
        elif seconds := self._routine_writes.when(name):
            self.work.add_after(stored.ref, seconds)
            return
        await publish(self._store, stored, condition, fields, cabled=cabled, proved=proved)

    def _fabric_condition(self) -> tuple[Condition, str]:
        switches = self._planner.topology.switches
        active = [name for name, switch in switches.items() if switch.spec.state == "Active"]
        conditions = {n: self._conditions.get(n, Waiting(Reason.PROGRESSING, "")) for n in active}
        behind = {n: v for n, v in conditions.items() if not isinstance(v, Ready)}
        count = f"{len(active) - len(behind)}/{len(active)}"
        if self._planner.topology.is_open or ISOLATION_OPEN in self._conditions.values():
            return ISOLATION_OPEN, count
        if broken := _with_reason(self._conditions, Reason.ISOLATION_BROKEN):
            return Refused(Reason.ISOLATION_BROKEN, f"URGENT: see {listed(broken)}"), count
        if error := refused_for(self._inventory.errors_of(self._fabric)):
            return error, count
        if not active:
            return Waiting(Reason.NO_SWITCHES, "no Active Switch names this Fabric"), count
        if not behind and (audits := _with_reason(conditions, Reason.AUDITING)):
            return Ready(Reason.AUDITING, f"nothing is dropped on {listed(audits)}"), count
        if not behind:
            return Ready(Reason.CONVERGED, f"{counted(len(active), 'switch')} converged"), count
        message = listed(f"{name} ({condition.reason})" for name, condition in behind.items())
        refused = {v.reason: v for v in behind.values() if isinstance(v, Refused)}
        if refused.keys() - LEFT_OPEN:
            return Refused(Reason.SWITCHES_STALLED, message), count
        if reason := next((reason for reason in LEFT_OPEN if reason in refused), None):
            names = listed(_with_reason(behind, reason))
            return Refused(reason, f"{_STILL_OPEN[reason]} {names}; see their status"), count
        reasons = {condition.reason for condition in behind.values()}
        return Waiting(reasons.pop() if len(reasons) == 1 else Reason.PROGRESSING, message), count

    def _dedications(self, inventory: Inventory) -> Iterator[tuple[str, str]]:
        topology = inventory.topologies[self._fabric.name]
        is_on = self._has_webhook and topology.fabric.spec.gate.taint_dedicated_nodes
        for tenant in inventory.resources.all(Tenant) if is_on and topology.enforces else ():
            if not tenant.metadata.deletion_timestamp and tenant.spec.scope == "Tenant":
                for node in tenant.spec.on(self._fabric.name).nodes:
                    yield node, taints.dedication(tenant)

    def _quarantined_nodes(self) -> set[str]:
        return set[str]().union(*self._lost_nodes.values())

    def _stranded_nodes(self) -> set[str]:
        planner, hosts = self._planner, self._planner.topology.hosts
        refused = (name for name, c in self._conditions.items() if isinstance(c, Refused))
        contexts = (planner.context(name) for name in refused if name in planner.views)
        ports = stranded(contexts, planner.allocator)
        return {hosts[port].node for port in ports if port in hosts}


def _with_reason(conditions: dict[str, Condition], reason: Reason) -> list[str]:
    return [name for name, condition in conditions.items() if condition.reason == reason]


def _proved_in(stored: Stored) -> Condition | None:
    for shown in stored.status.get("conditions", ()):
        if shown["type"] == "Proved":
            words = shown["reason"], shown["message"]
            if shown["status"] == "Unknown":
                return Waiting(*words)
            return Ready(*words) if shown["status"] == "True" else Refused(*words)
    return None


def _is_routine(
    stored: Stored, condition: Condition, fields: Json, cabled: Condition | None
) -> bool:
    """Whether the status would change only as it does whenever a job starts or ends."""
    shown = {c["type"]: c for c in stored.status.get("conditions", ())}
    ready, generation = shown.get("Ready", {}), stored.metadata.generation
    is_serving = ready.get("status") == "True" or ready.get("reason") in LEFT_OPEN
    if not is_serving or ready.get("observedGeneration") != generation:
        return False
    if cabled and cabled.message != shown.get("Cabled", {}).get("message"):
        return False
    changed = {name for name, value in fields.items() if stored.status.get(name) != value}
    if condition.reason in CONVERGING:
        return changed <= {"rules"}
    return condition.reason == ready["reason"] and changed == {"rules"}
