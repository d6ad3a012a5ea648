"""Writes the status of one shard's Switches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from railwright.api.base import Ref
from railwright.api.reasons import CONVERGING, DRIFT, Reason
from railwright.common.text import listed
from railwright.executor.priority import Priority, Rank
from railwright.executor.rate_limiter import RateLimiter
from railwright.hosts.leaves import Leaves
from railwright.k8s.kinds import Json
from railwright.k8s.store import Store, Stored
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.metrics import Reading
from railwright.operator.reconcilers.proofs import Proofs
from railwright.operator.status import publish, record_event, refused_for
from railwright.planner.model import Change, Condition, Ready, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.planner.ports.records import stranded
from railwright.planner.rollout.clearance import is_left_open
from railwright.planner.status.health import LEFT_OPEN, phase
from railwright.topology.edit import FabricEdit
from railwright.topology.inventory import Inventory
from railwright.topology.qos import lossless_priorities
from railwright.topology.topology import Topology

# Most changes are over sooner, and never show in a Switch's status.
_PAUSE_SECONDS = 0.3
_WRITES_AT_ONCE = 16
"""Fewer leave a new fabric's statuses minutes behind. They give way to a job that is starting."""


class Switches:
    def __init__(
        self, store: Store, planner: Planner, priority: Priority, on_change: Callable[[], None]
    ) -> None:
        self.work: WorkQueue[Ref] = WorkQueue(
            self._reconcile, Rank.ROUTINE, priority, delay=_PAUSE_SECONDS, workers=_WRITES_AT_ONCE
        )
        self.proofs = Proofs(planner, self._report_again, priority)
        self.conditions: dict[str, Condition] = {}
        self.leaves = Leaves(planner.topology)
        self._store, self._planner, self._on_change = store, planner, on_change
        self._repairs: dict[str, Condition] = {}
        self._inventory = store.inventory
        # The API server validates all of a Switch's ports at each write, even of its status.
        self._routine_writes = RateLimiter(per_second=1, burst=16)

    def topology_changed(self, inventory: Inventory, part: Topology, edit: FabricEdit) -> None:
        self._inventory = inventory
        self.leaves.topology_changed(part)
        switches = self._planner.topology.switches
        self.conditions = {n: v for n, v in self.conditions.items() if n in switches}
        self._report_again(filter(edit.affects_switch, switches))
        self.proofs.topology_changed()

    def touched(self, switches: list[str]) -> None:
        self._report_again(switches)
        self.proofs.touched(switches)

    def _report_again(self, switches: Iterable[str]) -> None:
        self.work.add(Ref("Switch", name) for name in switches)

    def readings(self) -> Iterator[Reading]:
        planner = self._planner
        yield from self.proofs.readings()
        for reason, count in Counter(v.reason for v in self.conditions.values()).items():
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
        if ref.name in self._planner.topology.switches:
            await self._report_switch(stored)

    async def _report_switch(self, stored: Stored) -> None:
        planner, name = self._planner, stored.ref.name
        spec, view = planner.topology.switches[name].spec, planner.views.get(name)
        unread = f"it is {spec.state}, so it is neither read nor written"
        found = planner.switch_status(name) if view else Waiting(Reason(spec.state), unread)
        error = refused_for(self._inventory.errors_of(stored.ref))
        condition = found if found.reason == Reason.ISOLATION_BROKEN else error or found
        self.conditions[name] = condition
        self._on_change()
        fields: Json = {"phase": spec.state, "rules": None, "version": None, "lossless": None}
        if view:
            fields["phase"] = phase(planner.context(name), found)
        if view and view.was_read:
            self.leaves.compare(name, view.config)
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

    def stranded_nodes(self) -> set[str]:
        planner, hosts = self._planner, self._planner.topology.hosts
        refused = (name for name, c in self.conditions.items() if isinstance(c, Refused))
        contexts = (planner.context(name) for name in refused if name in planner.views)
        ports = stranded(contexts, planner.allocator)
        return {hosts[port].node for port in ports if port in hosts}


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
