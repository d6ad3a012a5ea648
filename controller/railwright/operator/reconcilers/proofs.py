"""Runs `verify`'s checks on what the operator has read. It only reports, and no job waits for it.

A switch is checked again when it is touched, and the links and routes when their tables change.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from time import monotonic
from typing import cast

from railwright.api.reasons import CONVERGING, Reason
from railwright.common.text import listed
from railwright.configdb.config import Config
from railwright.executor.priority import Priority
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.metrics import Reading
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding
from railwright.verify.isolation.owners import Allocations
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.model.treatment import Treatments
from railwright.verify.proof import findings_on
from railwright.verify.transport.checks import check_transport, read_by_transport

PAUSE_SECONDS = 1.0
PATIENCE_SECONDS = 60.0
"""How long a switch that is changing keeps its last result."""
_REST_FACTOR = 10
"""The check of links and routes reads the whole fabric, and gets a tenth of the time at most."""
_DURING_HANDOVER = {"AddressMismatch", "ForgedSource", "MembersCut", "NeighbourLingers"}
_DURING_HANDOVER |= {"OverWidePermit", "ServiceCut", "UnknownRule", "FirstHopCut"}
"""Findings that are expected between two steps of a correct handover."""
_BYPASSES = {"Mirrored", "Redirect", "StaticNeighbour", "StaticRoute"}
"""Site configuration that copies or leads packets around the rules. Railwright cannot remove it."""
_PROVED = Ready(
    Reason.PROVED, "`railwright verify` finds no problem on it, and lists the exceptions"
)


class Proofs:
    def __init__(
        self, planner: Planner, on_change: Callable[[Collection[str]], None], priority: Priority
    ) -> None:
        self.work: WorkQueue[None] = WorkQueue(
            self._check, delay=PAUSE_SECONDS, survives_bugs=True, priority=priority
        )
        self._planner, self._on_change, self._priority = planner, on_change, priority
        self.bypasses = ""
        self.on_bypasses: Callable[[], None] = lambda: None
        self._due: set[str] = set()
        self._changing_since: dict[str, float] = {}
        self._unsettled: set[str] = set()
        """The switches that were last checked during a change."""
        self._found: dict[str, list[Finding]] = {}
        self._with_former: set[str] = set()
        """Leaves with addresses in a former prefix, which affect other leaves' permit rules."""
        self._transport: dict[str, Config] = {}
        self._across: dict[str, list[Finding]] | None = None
        self._is_across_due, self._across_rests_until = False, 0.0

    def topology_changed(self) -> None:
        views = self._planner.views
        self._found = {name: found for name, found in self._found.items() if name in views}
        self._transport, self._changing_since = {}, {}
        self.touched(views)

    def touched(self, switches: Iterable[str]) -> None:
        self._due.update(switches)
        self.work.add([None])

    def condition(self, switch: str) -> Condition | None:
        view = self._planner.views.get(switch)
        if view and view.read_error:
            return Waiting(Reason.SWITCH_UNREAD, view.read_error)
        if switch not in self._found:
            return None
        if found := self._findings(switch):
            others = sorted({finding.kind for finding in found} - {found[0].kind})
            more = f" (also {', '.join(others)})" if others else ""
            what = str(found[0]).removeprefix(f"{found[0].kind}: ")
            message = f"{what}{more}; see `railwright verify --from-cluster`"
            return Refused(cast(Reason, found[0].kind), message)
        if switch in self._unsettled:
            return Waiting(Reason.PROGRESSING, "its rules are still changing")
        if self._across is None:
            message = "its links are checked once every switch has been read"
            return Waiting(Reason.SWITCH_UNREAD, message)
        return _PROVED

    def readings(self) -> Iterator[Reading]:
        for switch in self._found:
            for kind, count in Counter(f.kind for f in self._findings(switch)).items():
                yield Reading("findings", count, (switch, kind))

    def _findings(self, switch: str) -> list[Finding]:
        return self._found[switch] + (self._across or {}).get(switch, [])

    async def _check(self, _: None) -> None:
        views = self._planner.views
        due, self._due = sorted(self._due & views.keys()), set()
        before = {name: self.condition(name) for name in due}
        try:
            await self._check_switches([name for name in due if views[name].was_read])
            await self._check_across()
        except Exception:
            self._due.update(due)
            for name in due:  # Discard a result that could not be renewed.
                self._found.pop(name, None)
            raise
        finally:
            self._on_change([name for name in due if self.condition(name) != before[name]])
        found = (f for own in self._found.values() for f in own if f.kind in _BYPASSES)
        bypasses = listed(sorted({f"{f.kind} on {f.switch}" for f in found}))
        if bypasses != self.bypasses:
            self.bypasses = bypasses
            self.on_bypasses()

    async def _check_switches(self, due: list[str]) -> None:
        changing = {name for name in due if self._is_changing(name)}
        now = monotonic()
        since = {name: self._changing_since.pop(name, now) for name in due}
        waiting = {name for name in changing if now - since[name] < PATIENCE_SECONDS}
        self._changing_since |= {name: since[name] if name in waiting else now for name in changing}
        if changing:
            self._due |= changing
            self.work.add_after(None, PATIENCE_SECONDS / 12)
        if not (names := [name for name in due if name not in waiting]):
            return
        topology = self._planner.topology
        for switch in await self._snapshots(names):
            await self._priority.defer()
            name, found = switch.name, await asyncio.to_thread(findings_on, switch)
            if self._planner.topology is not topology:
                self.touched(names)
                return
            (self._unsettled.add if name in changing else self._unsettled.discard)(name)
            passing = _DURING_HANDOVER if name in changing else ()
            self._found[name] = [finding for finding in found if finding.kind not in passing]
            tables = read_by_transport(topology, name, switch.config)
            self._is_across_due |= self._transport.get(name) != tables
            self._transport[name] = tables

    def _is_changing(self, switch: str) -> bool:
        planner = self._planner
        view = planner.views[switch]
        if not planner.topology.is_writable(switch) or view.read_error:
            return False
        if view.flight or view.is_catching_up or planner.next_change(switch):
            return True
        return planner.switch_status(switch).reason in CONVERGING

    async def _snapshots(self, names: list[str]) -> list[CheckedSwitch]:
        """Takes a snapshot of each switch, since the checks run in another thread."""
        planner, topology = self._planner, self._planner.topology
        scope = {name: planner.views[name] for name in self._with_former & planner.views.keys()}
        scope |= {name: planner.views[name] for name in names}
        held = planner.allocator.granted if topology.writable else planner.allocator.assigned
        owners = {held.owner_of.get(port) for name in scope for port in topology.host_ports(name)}
        ports = {owner: held.reach(owner).ports for owner in owners - {NO_OWNER} if owner}
        configs = {name: view.config for name, view in scope.items()}
        status = {name: dict(view.isolation.status) for name, view in scope.items()}
        neighbours = {n: v.neighbours for n, v in scope.items() if v.neighbours is not None}
        allocations = await asyncio.to_thread(Allocations, topology, ports, configs, neighbours)
        if (with_former := allocations.placement.with_former) != self._with_former:
            self._with_former = with_former
            self.touched(planner.views)
        return [
            CheckedSwitch(topology, allocations, name, configs[name], status[name])
            for name in names
        ]

    async def _check_across(self) -> None:
        planner = self._planner
        if not self._is_across_due or not all(view.was_read for view in planner.views.values()):
            return
        if (began := monotonic()) < self._across_rests_until:
            self.work.add_after(None, self._across_rests_until - began)
            return
        configs = {name: view.config for name, view in planner.views.items()}
        before = {name: self.condition(name) for name in configs}
        self._across = await asyncio.to_thread(_by_switch, planner.topology, configs)
        self._is_across_due = False
        self._across_rests_until = began + _REST_FACTOR * (monotonic() - began)
        self._on_change([name for name in configs if self.condition(name) != before[name]])


def _by_switch(topology: Topology, configs: dict[str, Config]) -> dict[str, list[Finding]]:
    found = defaultdict(list)
    treatments = Treatments(topology.fabric.spec.classes, configs)
    for finding in check_transport(topology, configs, treatments).findings:
        for switch in (finding.switch, *finding.also):
            found[switch].append(finding)
    return found
