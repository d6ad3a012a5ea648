"""Reports on a fabric's switches, and on the fabric as their sum."""

from collections import Counter
from collections.abc import Iterable, Iterator

from railwright.api.base import Ref
from railwright.api.fabric_names import NAME_TAKEN
from railwright.api.faults import counted, listed
from railwright.api.revocation import RevocationStatus
from railwright.api.tenant import Tenant
from railwright.fabric.inventory import Inventory
from railwright.fabric.qos import lossless_priorities
from railwright.fabric.topology import Target
from railwright.hosts.leaves import Leaves
from railwright.kube import taints
from railwright.kube.client import Json
from railwright.kube.consent import Consent
from railwright.kube.gate_coverage import Coverage
from railwright.kube.metrics import Reading
from railwright.kube.proofs import Proofs
from railwright.kube.ration import Ration
from railwright.kube.revocation import paused_revocation
from railwright.kube.status import publish, record_event, refused_for
from railwright.kube.store import Store, Stored
from railwright.kube.taints import Taints
from railwright.kube.worklist import Worklist
from railwright.kube.workloads import Workloads
from railwright.plan.clearance import is_left_open
from railwright.plan.health import (
    AUDITING,
    ISOLATION_BROKEN,
    ISOLATION_OPEN,
    LEFT_OPEN,
    LOGINS_OPEN,
    NO_DEFAULT_DENY,
    phase,
)
from railwright.plan.model import Change, Ready, Refused, Verdict, Waiting
from railwright.plan.planner import Planner
from railwright.plan.unrevoked import unrevoked_permits
from railwright.rollout.rush import IsRushed

# Most changes are over sooner, and never show in a Switch's status.
_PAUSE_SECONDS = 0.3

_STILL_OPEN = {
    NO_DEFAULT_DENY: "hosts can still reach more than isolation.services through",
    LOGINS_OPEN: "hosts may be able to log in to",
}


class Switches:
    def __init__(
        self,
        fabric: str,
        store: Store,
        workloads: Workloads,
        planner: Planner,
        consent: Consent,
        is_rushed: IsRushed,
        *,
        has_webhook: bool,
    ) -> None:
        """Only the webhook lets a Tenant's pods onto its tainted nodes."""
        self.work: Worklist[Ref] = Worklist(
            self._reconcile, pause=_PAUSE_SECONDS, yields_while=is_rushed
        )
        self.proofs = Proofs(planner, self._report_again, is_rushed)
        self.taints = Taints(fabric, store.client, workloads.nodes)
        self.coverage = Coverage(
            fabric, store, workloads, lambda: self.work.add([self._fabric]), is_rushed
        )
        self._fabric = Ref("Fabric", fabric)
        self._store = store
        self._planner = planner
        self._consent = consent
        self._nodes, self._has_webhook = workloads.nodes, has_webhook
        self._lost_nodes: dict[Ref, set[str]] = {}
        self._dedicated: dict[str, str] = {}
        self._repairs: dict[str, Verdict] = {}
        self._inventory = store.inventory
        self._verdicts: dict[str, Verdict] = {}
        self._leaves = Leaves(planner.topology)
        # The API server checks all of a Switch's ports at each write, even of its status.
        self._routine = Ration(per_second=1, burst=16)

    def rewired(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._dedicated = dict(reversed([*self._dedications(inventory)]))  # The first Tenant wins.
        self._leaves.rewired(inventory.topologies[self._fabric.name])
        switches = self._planner.topology.switches
        self._verdicts = {n: v for n, v in self._verdicts.items() if n in switches}
        self.work.add([self._fabric, *(switch.ref for switch in switches.values())])
        self.proofs.rewired()
        self.coverage.rewired(inventory)

    def on_node(self, name: str, is_rematched: bool) -> None:
        self.taints.on_node(name)
        if is_rematched:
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
        for reason, count in Counter(v.reason for v in self._verdicts.values()).items():
            yield Reading("switches", count, (reason,))
        for name, view in planner.views.items():
            if view.was_read and planner.topology.switches[name].spec.role == "Leaf":
                yield Reading("rules", len(view.rules), (name,))
                yield Reading("rule_budget", planner.grants.budget.of(name), (name,))
        for name, hearing in planner.grants.hearings.of.items():
            if hearing.is_told:
                yield Reading("ports_miscabled", len(hearing.miscabled), (name,))

    def on_sending(self, change: Change) -> None:
        """A repair is over before a condition could show it, so it gets an Event of its own."""
        if change.why.reason in (ISOLATION_BROKEN, "Drifted"):
            self._repairs[change.target.switch] = change.why
            self.work.add([Ref("Switch", change.target.switch)])

    async def _reconcile(self, ref: Ref) -> None:
        stored, known = self._store.objects.get(ref), self._inventory.resources.items.get(ref)
        if not stored or not known or known.metadata.generation != stored.metadata.generation:
            return  # The next inventory brings it back.
        if ref == self._fabric:
            await self._report_fabric(stored)
        elif ref.name in self._planner.topology.switches:
            await self._report_switch(stored)

    async def _report_fabric(self, stored: Stored) -> None:
        topology = self._planner.topology
        verdict, count = self._sum()
        decision = self._consent.decide(topology.fabric.spec.rollout, stored.status)
        if verdict.reason not in (ISOLATION_BROKEN, ISOLATION_OPEN.reason):
            verdict = unrevoked_permits(self._planner.grants) or verdict
            if paused := decision.status["paused"]:
                verdict = Refused("RolloutPaused", paused)
            revocation = RevocationStatus.model_validate(stored.status.get("revocation", {}))
            verdict = paused_revocation(revocation, self._planner.grants) or verdict
        leaves = self._leaves.status.model_dump(by_alias=True)
        fields = {"switches": count, "rollout": decision.status, "leaves": leaves}
        self._taint()
        await publish(self._store, stored, verdict, fields, gated=self.coverage.verdict)
        self._consent.act_on(decision)

    def _taint(self) -> None:
        if any(fault.reason == NAME_TAKEN for fault in self._inventory.faults_of(self._fabric)):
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
        found = (
            planner.switch_status(Target(name))
            if view
            else Waiting(spec.state, f"it is {spec.state}, so it is neither read nor written")
        )
        fault = refused_for(self._inventory.faults_of(stored.ref))
        verdict = self._verdicts[name] = (
            found if found.reason == ISOLATION_BROKEN else fault or found
        )
        self.work.add([self._fabric])
        fields: Json = {"phase": spec.state, "rules": None, "version": None, "lossless": None}
        if view:
            fields["phase"] = phase(planner.outlook(Target(name)), found)
        if view and view.was_read:
            self._leaves.compare(name, view.config)
            lossless = lossless_priorities(view.config, (port.name for port in spec.ports))
            fields |= {
                "rules": f"{len(view.rules)}/{planner.grants.budget.of(name)}",
                "version": view.facts.version or None,
                "lossless": "; ".join(
                    f"{p} (DSCP {listed(d) or 'none'})" for p, d in lossless.items()
                )
                or None,
            }
        if repair := self._repairs.pop(name, None):
            await record_event(self._store, stored, repair)
        cabled = planner.cabling_status(Target(name)) if view else None
        shown = _proved_in(stored)  # It stands after a restart, until the first check.
        proved = (self.proofs.verdict(name) or shown) if view else None
        is_routine = _is_routine(stored, verdict, fields, cabled) and proved == shown
        is_full = view and view.is_programming and not view.is_catching_up
        is_behind = name in planner.behind and not is_left_open(planner.outlook(Target(name)))
        if is_full or is_behind or not is_routine:
            self._routine.pass_up(name)
        elif seconds := self._routine.seconds_until_turn(name):
            self.work.add_later(stored.ref, seconds)
            return
        await publish(self._store, stored, verdict, fields, cabled=cabled, proved=proved)

    def _sum(self) -> tuple[Verdict, str]:
        switches = self._planner.topology.switches
        active = [name for name, switch in switches.items() if switch.spec.state == "Active"]
        verdicts = {n: self._verdicts.get(n, Waiting("Progressing", "")) for n in active}
        behind = {n: v for n, v in verdicts.items() if not isinstance(v, Ready)}
        count = f"{len(active) - len(behind)}/{len(active)}"
        if self._planner.topology.is_open or ISOLATION_OPEN in self._verdicts.values():
            return ISOLATION_OPEN, count
        if broken := [name for name, v in self._verdicts.items() if v.reason == ISOLATION_BROKEN]:
            return Refused(ISOLATION_BROKEN, f"URGENT: see {listed(broken)}"), count
        if fault := refused_for(self._inventory.faults_of(self._fabric)):
            return fault, count
        if not active:
            return Waiting("NoSwitches", "no Active Switch names this Fabric"), count
        if not behind and (audits := [n for n, v in verdicts.items() if v.reason == AUDITING]):
            return Ready(AUDITING, f"nothing is dropped on {listed(audits)}"), count
        if not behind:
            return Ready("Converged", f"{counted(len(active), 'switch')} converged"), count
        message = listed(f"{name} ({verdict.reason})" for name, verdict in behind.items())
        refused = {v.reason: v for v in behind.values() if isinstance(v, Refused)}
        if refused.keys() - LEFT_OPEN:
            return Refused("SwitchesStalled", message), count
        if reason := next((reason for reason in LEFT_OPEN if reason in refused), None):
            names = listed(name for name, verdict in behind.items() if verdict.reason == reason)
            return Refused(reason, f"{_STILL_OPEN[reason]} {names}; see their status"), count
        reasons = {verdict.reason for verdict in behind.values()}
        return Waiting(reasons.pop() if len(reasons) == 1 else "Progressing", message), count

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
        refused = (
            n for n, v in self._verdicts.items() if isinstance(v, Refused) and n in planner.views
        )
        return {
            hosts[port].node for port in planner.stranded(map(Target, refused)) if port in hosts
        }


def _proved_in(stored: Stored) -> Verdict | None:
    for shown in stored.status.get("conditions", ()):
        if shown["type"] == "Proved":
            words = shown["reason"], shown["message"]
            if shown["status"] == "Unknown":
                return Waiting(*words)
            return Ready(*words) if shown["status"] == "True" else Refused(*words)
    return None


def _is_routine(stored: Stored, verdict: Verdict, fields: Json, cabled: Verdict | None) -> bool:
    """Whether the status would change, but only as it does each time that a job comes or goes."""
    shown = {condition["type"]: condition for condition in stored.status.get("conditions", ())}
    ready, generation = shown.get("Ready", {}), stored.metadata.generation
    is_serving = ready.get("status") == "True" or ready.get("reason") in LEFT_OPEN
    if not is_serving or ready.get("observedGeneration") != generation:
        return False
    if cabled and cabled.message != shown.get("Cabled", {}).get("message"):
        return False
    changed = {name for name, value in fields.items() if stored.status.get(name) != value}
    if verdict.reason in ("Progressing", "Programming"):
        return changed <= {"rules"}
    return verdict.reason == ready["reason"] and changed == {"rules"}
