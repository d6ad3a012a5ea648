"""Runs `verify`'s checks on what the operator has read. It only reports, and no job waits for it.

A switch is checked again when it is touched or an edit bears on it, and the links and routes when
the cabling or a switch's `SwitchLinks` change.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from time import monotonic
from typing import TypeVar, cast

from railwright.api.reasons import CONVERGING, Reason
from railwright.common.grouping import multimap
from railwright.common.text import listed
from railwright.configdb.config import Config
from railwright.executor.priority import Priority, Rank
from railwright.k8s.work_queue import WorkQueue
from railwright.operator.metrics import Reading
from railwright.planner.model import Condition, Ready, Refused, Waiting
from railwright.planner.planner import Planner
from railwright.topology.addresses import AddressSet
from railwright.topology.cabling import PortId
from railwright.topology.changes import Changes
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding, taken_on_trust
from railwright.verify.isolation.owners import Allocations, owners_of
from railwright.verify.isolation.places import read_places
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.isolation.vrf_ports import UNREAD
from railwright.verify.model.declared import declared_by
from railwright.verify.model.interfaces import InterfaceMap
from railwright.verify.model.treatment import QosReader
from railwright.verify.proof import findings_on
from railwright.verify.transport.checks import check_in_stages
from railwright.verify.transport.switch_links import SwitchLinks, read_links

_T = TypeVar("_T")

PAUSE_SECONDS = 1.0
PATIENCE_SECONDS = 60.0
"""How long a switch that is changing keeps its last result."""
_STAGE_SECONDS = 0.02
"""How long work goes on before it looks for starting pods, if it can stop there."""
_REST_FACTOR = 10
"""The check of links and routes reads the whole fabric, and gets a tenth of the time at most."""
_DURING_HANDOVER = {"AddressMismatch", "ForgedSource", "MembersCut", "NeighbourLingers"}
_DURING_HANDOVER |= {"OverWidePermit", "ServiceCut", "UnknownRule", "FirstHopCut"}
_DURING_HANDOVER |= {"RouteLeak", "SharedInterface", "VrfNotApplied", "WrongVrf"}
"""Findings that are expected between two steps of a correct handover."""
_BYPASSES = {"Mirrored", "Redirect", "RouteLeak", "StaticNeighbour", "StaticRoute", "VrfMismatch"}
"""Site configuration that copies or leads packets around the rules. Railwright cannot remove it."""
_PROVED = Ready(
    Reason.PROVED, "`railwright verify` finds no problem on it, and lists the exceptions"
)


class Proofs:
    def __init__(
        self, planner: Planner, on_change: Callable[[Collection[str]], None], priority: Priority
    ) -> None:
        self.work: WorkQueue[None] = WorkQueue(
            self._check, Rank.ROUTINE, priority, delay=PAUSE_SECONDS, survives_bugs=True
        )
        self._planner, self._on_change, self._priority = planner, on_change, priority
        self._topology = planner.topology
        self.bypasses = ""
        self.on_bypasses: Callable[[], None] = lambda: None
        self._due: set[str] = set()
        self._changing_since: dict[str, float] = {}
        self._unsettled: set[str] = set()
        """The switches that were last checked during a change."""
        self._found: dict[str, list[Finding]] = {}
        self._with_former: set[str] = set()
        """Leaves with addresses in a former prefix, which affect other leaves' permit rules."""
        self._strays: set[tuple[str, str, str]] = set()
        """The leaf, owner and VRF of ports that keep an earlier form of isolation."""
        self._undeclared: dict[str, str] = {}
        """The owner of each VRF that has such ports, and is no Tenant's."""
        self._exposed: dict[str, AddressSet] = {}
        """The shared prefixes that such ports use outside any VRF, by owner."""
        self._links: dict[str, SwitchLinks] = {}
        self._qos = QosReader(planner.topology.fabric.spec.classes)
        self._across: dict[str, list[Finding]] | None = None
        self._is_across_due, self._across_rests_until = False, 0.0
        self._has_unread = False
        self._worked = 0.0
        """The seconds that `_in_stages` has worked, without those that it has waited."""

    def topology_changed(self) -> None:
        before, self._topology = self._topology, self._planner.topology
        views, changes = self._planner.views, Changes(before, self._topology)
        outdated = changes.with_neighbours & views.keys()
        if not self._found or changes.is_fabric_wide or _addresses_differ(before, self._topology):
            outdated = set(views)
            self._qos = QosReader(self._topology.fabric.spec.classes)
        for name in self._found.keys() - views.keys():
            del self._found[name]
        # Otherwise the paths are checked again only if a switch's links turn out to differ.
        if changes.alters_paths or outdated == views.keys():
            self._is_across_due = True
            self._links = {
                n: self._links[n] for n in (self._links.keys() & views.keys()) - outdated
            }
        for name in self._changing_since.keys() - (views.keys() - outdated):
            del self._changing_since[name]
        self.touched(outdated)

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
            if not self._has_unread:
                return None  # The result is near, and each status that is written is costly.
            message = "its links are checked once every switch has been read"
            return Waiting(Reason.SWITCH_UNREAD, message)
        vrfs = {*self._undeclared, *(vrf.name for vrf in self._topology.vrfs.values())}
        if trusted := [*taken_on_trust(self._topology, vrfs)]:
            message = f"`railwright verify` finds no problem on it, but {'; '.join(trusted)}"
            return Ready(Reason.PARTLY_PROVED, message)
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
        self._has_unread = not all(view.was_read for view in views.values())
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
        lists = (*self._found.values(), *(self._across or {}).values())
        found = (f for own in lists for f in own if f.kind in _BYPASSES)
        # Tenants read this, so it names no VRF, port or address.
        bypasses = listed(sorted({f"{f.kind} on {f.switch}" for f in found}))
        if bypasses != self.bypasses:
            self.bypasses = bypasses
            self.on_bypasses()

    async def _check_switches(self, due: list[str]) -> None:
        context = {*self._with_former, *(leaf for leaf, _, _ in self._strays)}
        snapshot = _Snapshot(self._planner, {*due, *context})
        topology, changing = snapshot.topology, await self._changing(due)
        now = monotonic()
        since = {name: self._changing_since.pop(name, now) for name in due}
        waiting = {name for name in changing if now - since[name] < PATIENCE_SECONDS}
        self._changing_since |= {name: since[name] if name in waiting else now for name in changing}
        if changing:
            self._due |= changing
            self.work.add_after(None, PATIENCE_SECONDS / 12)
        if not (names := [name for name in due if name not in waiting]):
            return
        allocations = await self._in_stages(snapshot.allocations({*names, *context}))
        if (with_former := allocations.placement.with_former) != self._with_former:
            self._with_former = with_former
            self.touched(self._planner.views)
        self._follow_strays(allocations)
        for done, name in enumerate(names):
            await self._priority.defer()
            switch = CheckedSwitch(topology, allocations, name, *snapshot.switches.pop(name))
            found, links = await asyncio.to_thread(_check_switch, switch, self._qos)
            if self._planner.topology is not topology:
                self.touched(names[done:])
                return
            (self._unsettled.add if name in changing else self._unsettled.discard)(name)
            self._found[name] = [f for f in found if name not in changing or not _is_passing(f)]
            self._is_across_due |= self._links.get(name) != links
            self._links[name] = links

    def _follow_strays(self, allocations: Allocations) -> None:
        """Has the switches checked again whose results depend on ports that keep an old VRF."""
        owners, placement = allocations.owners, allocations.placement
        strays = {(port.switch, owners[port], vrf) for port, vrf in placement.vrfs.strays.items()}
        moved, self._strays = {owner for _, owner, _ in strays ^ self._strays}, strays
        undeclared = {vrf: placement.vrfs.holders[vrf] for vrf in placement.vrfs.undeclared}
        shared = placement.vrfs.stray_owners & self._topology.overlapping_owners
        exposed = {owner: own for owner in shared if (own := placement.by_address.get(owner))}
        if (undeclared, exposed) != (self._undeclared, self._exposed):
            self._undeclared, self._exposed = undeclared, exposed
            self.touched(self._planner.views)
        elif moved:
            self.touched({port.switch for port, owner in owners.items() if owner in moved})

    async def _changing(self, names: list[str]) -> set[str]:
        """Returns those that were changing when it was called, or that have been touched since."""
        changing, began = set(), monotonic()
        for name in names:
            if monotonic() - began > _STAGE_SECONDS:
                await asyncio.sleep(0)
                await self._priority.defer()
                began = monotonic()
            if name in self._due or name not in self._planner.views or self._is_changing(name):
                changing.add(name)
        return changing

    def _is_changing(self, switch: str) -> bool:
        planner = self._planner
        view = planner.views[switch]
        if not planner.topology.is_writable(switch) or view.read_error:
            return False
        if view.flight or view.is_catching_up or planner.next_change(switch):
            return True
        return planner.switch_status(switch).reason in CONVERGING

    async def _check_across(self) -> None:
        topology, views = self._planner.topology, self._planner.views
        if not self._is_across_due or not all(view.was_read for view in views.values()):
            return
        if (rest := self._across_rests_until - monotonic()) > 0:
            self.work.add_after(None, rest)
            return
        # A switch that has been changing ever since it was first read has not been checked.
        known = {name: self._links.get(name) or view.config for name, view in views.items()}
        self._worked = 0.0
        across = await self._in_stages(_across(topology, known, self._qos))
        self._is_across_due = self._planner.topology is not topology
        self._across_rests_until = monotonic() + (_REST_FACTOR - 1) * self._worked
        before = {name: self.condition(name) for name in views}
        self._across = across
        self._on_change([name for name in before if self.condition(name) != before[name]])

    async def _in_stages(self, stages: Iterator[_T | None]) -> _T:
        """Works in a thread until there is a result, and lets pods go first between stages.

        A busy thread holds the interpreter's lock, and so slows every step of the event loop.
        """

        def advance(until: float) -> _T | None:
            while (result := next(stages)) is None and monotonic() < until:
                pass
            return result

        while True:
            began = monotonic()
            result = await asyncio.to_thread(advance, began + _STAGE_SECONDS)
            self._worked += monotonic() - began
            if result is not None:
                return result
            await self._priority.defer()


class _Snapshot:
    """Some switches and their owners at one instant, for checks that run in another thread."""

    def __init__(self, planner: Planner, names: set[str]) -> None:
        self.topology = topology = planner.topology
        views = {name: planner.views[name] for name in names if name in planner.views}
        self.switches = {
            name: (
                view.config,
                dict(view.isolation.status),
                view.neighbours,
                view.vrfs.reported or UNREAD,
            )
            for name, view in views.items()
        }
        held = planner.allocator.granted if topology.writable else planner.allocator.assigned
        self._owners = {
            name: {*map(held.owner_of.get, topology.host_ports(name))} for name in views
        }
        owners = set[str | None]().union(*self._owners.values()) - {NO_OWNER}
        self._reaches = {owner: held.reach(owner) for owner in owners if owner}
        has_vrfs = any("VRF" in view.config for view in views.values())
        self._claims = [*planner.allocator.claims.values()] if has_vrfs else []

    def allocations(self, names: set[str]) -> Iterator[Allocations | None]:
        """Works out, in stages, the allocations of the owners on these switches."""
        topology, owners, places = self.topology, dict[PortId, str](), {}
        reaches = dict(self._reaches)
        for name in names & self.switches.keys():
            for owner in filter(None, self._owners[name]):
                if reach := reaches.pop(owner, None):
                    owners |= owners_of(topology, [(owner, reach.ports)])
            config, _, neighbours, _ = self.switches[name]
            interfaces = InterfaceMap(config)
            places[name] = read_places(topology, owners, name, config, interfaces, neighbours or ())
            yield None
        yield Allocations(topology, owners, places, self._claims)


def _is_passing(finding: Finding) -> bool:
    is_moving = finding.kind == "NotRouted" and finding.cause.startswith("VRF|")
    return finding.kind in _DURING_HANDOVER or is_moving


def _addresses_differ(before: Topology, after: Topology) -> bool:
    """Whether the planes, hosts or addresses differ, which any switch's check may read."""
    one, other = ((t.planes, t.prefixes, t.host_leaves, t.valid_hosts) for t in (before, after))
    return one != other or declared_by(before).inputs != declared_by(after).inputs


def _check_switch(switch: CheckedSwitch, reader: QosReader) -> tuple[list[Finding], SwitchLinks]:
    qos = reader.read(switch.config)
    return findings_on(switch, qos), read_links(switch.topology, switch.name, switch.config, qos)


def _across(
    topology: Topology, switches: dict[str, SwitchLinks | Config], reader: QosReader
) -> Iterator[dict[str, list[Finding]] | None]:
    """Works out, in stages, each switch's findings about links and routes."""
    links = {}
    for name, known in switches.items():
        if isinstance(known, SwitchLinks):
            links[name] = known
        else:
            links[name] = read_links(topology, name, known, reader.read(known))
            yield None
    for result in check_in_stages(topology, links):
        if result:
            yield multimap((name, f) for f in result.findings for name in (f.switch, *f.also))
        else:
            yield None
