"""Reports on a fabric's switches, and on the fabric as their sum."""

from railwright.api.base import Ref
from railwright.api.faults import counted, listed
from railwright.fabric.inventory import Inventory
from railwright.fabric.topology import Target
from railwright.kube.status import publish, refused_for
from railwright.kube.store import Store
from railwright.kube.taints import Taints
from railwright.kube.worklist import Worklist
from railwright.plan.model import Ready, Refused, Verdict, Waiting
from railwright.plan.planner import Planner

# Most changes are over sooner, and never show in a Switch's status.
_PAUSE_SECONDS = 0.3


class Switches:
    def __init__(self, fabric: str, store: Store, planner: Planner) -> None:
        self.work: Worklist[Ref] = Worklist(self._reconcile, pause=_PAUSE_SECONDS)
        self._fabric = Ref("Fabric", fabric)
        self._store = store
        self._planner = planner
        self._taints = Taints(store.client, fabric)
        self._inventory = store.inventory
        self._verdicts: dict[str, Verdict] = {}

    def rewired(self, inventory: Inventory) -> None:
        self._inventory = inventory
        switches = self._planner.topology.switches
        self._verdicts = {n: v for n, v in self._verdicts.items() if n in switches}
        self.work.add([self._fabric, *(switch.ref for switch in switches.values())])

    async def _reconcile(self, ref: Ref) -> None:
        stored, known = self._store.objects.get(ref), self._inventory.resources.items.get(ref)
        if not stored or not known or known.metadata.generation != stored.metadata.generation:
            return  # The next inventory brings it back.
        if ref == self._fabric:
            verdict, count = self._sum()
            await publish(self._store, stored, verdict, {"switches": count})
            await self._taints.keep_on(self._stranded_nodes())
        elif switch := self._planner.topology.switches.get(ref.name):
            state, view = switch.spec.state, self._planner.views.get(ref.name)
            verdict = refused_for(self._inventory.faults_of(ref)) or (
                self._planner.switch_status(Target(ref.name))
                if view
                else Waiting(state, f"it is {state}, so it is neither read nor written")
            )
            self._verdicts[ref.name] = verdict
            self.work.add([self._fabric])
            budget = self._planner.topology.rule_budget(ref.name)
            rules = f"{len(view.rules)}/{budget}" if view and view.was_read else None
            await publish(self._store, stored, verdict, {"rules": rules})

    def _sum(self) -> tuple[Verdict, str]:
        switches = self._planner.topology.switches
        active = [name for name, switch in switches.items() if switch.spec.state == "Active"]
        verdicts = {n: self._verdicts.get(n, Waiting("Progressing", "")) for n in active}
        behind = {n: v for n, v in verdicts.items() if not isinstance(v, Ready)}
        count = f"{len(active) - len(behind)}/{len(active)}"
        if fault := refused_for(self._inventory.faults_of(self._fabric)):
            return fault, count
        if not active:
            return Waiting("NoSwitches", "no Active Switch names this Fabric"), count
        if not behind:
            return Ready("Converged", f"{counted(len(active), 'switch')} converged"), count
        message = listed(f"{name} ({verdict.reason})" for name, verdict in behind.items())
        if any(isinstance(verdict, Refused) for verdict in behind.values()):
            return Refused("SwitchesStalled", message), count
        reasons = {verdict.reason for verdict in behind.values()}
        return Waiting(reasons.pop() if len(reasons) == 1 else "Progressing", message), count

    def _stranded_nodes(self) -> set[str]:
        planner, hosts = self._planner, self._planner.topology.hosts
        refused = (
            n for n, v in self._verdicts.items() if isinstance(v, Refused) and n in planner.views
        )
        return {
            hosts[port].node for port in planner.stranded(map(Target, refused)) if port in hosts
        }
