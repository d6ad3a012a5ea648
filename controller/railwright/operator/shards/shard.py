"""The switches that one Lease's holder may write to, and how the holders keep those apart.

A fabric is either whole, with one Lease, or split. When it is split, the fabric's own Lease covers
its first plane, and each other plane has a Lease of its own.

Replicas see an edit at different times, so two could disagree about a switch's plane. Each holder
therefore writes its *layout*, a digest of the resources, on its Lease. That promises that it writes
to no switch which those resources put in another plane. A holder takes on a switch only after it
has written its own layout, and then read the same one on every other Lease that is held.
"""

import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from time import monotonic
from weakref import WeakKeyDictionary

from railwright.k8s.kinds import LEASE
from railwright.k8s.lease import Leadership
from railwright.k8s.leases import Lease, Leases
from railwright.k8s.names import lease_name, plane_lease_names
from railwright.k8s.transport import KubeError
from railwright.topology.inventory import Inventory
from railwright.topology.job_footprint import digest
from railwright.topology.topology import Topology

LAYOUT = "railwright.dev/layout"
"""An id that is new at each split, a dot, and the digest. Absent while the fabric is whole."""
SPARED = "railwright.dev/spared"
"""On the fabric's Lease, a digest of the owners whose revocation awaits approval."""


RECALLS = "railwright.dev/recalls"
"""On a plane's Lease, a count that its holder raises to void all its reports on jobs."""


class NewTermNeeded(Exception):
    """The holder's switches have changed in a way that it follows by starting again."""


_can_be_split: WeakKeyDictionary[Topology, bool] = WeakKeyDictionary()


def can_be_split(topology: Topology) -> bool:
    if topology not in _can_be_split:
        _can_be_split[topology] = len(topology.planes) > 1 and _has_planes_apart(topology)
    return _can_be_split[topology]


def _has_planes_apart(topology: Topology) -> bool:
    """Planes share no isolation state, unless a mistaken link or chassis may really join two."""
    switches = topology.switches

    def joined_to(name: str) -> Iterator[str]:
        spec = switches[name].spec
        yield from (port.peer.switch for port in spec.ports if port.peer.switch in switches)
        mates = topology.systems[spec.chassis.name].members if spec.chassis else ()
        yield from (mate.name for mate in mates)

    # Either mistake is a validation error, and so stalls the switch.
    pairs = ((near, far) for near in topology.stalled for far in joined_to(near))
    return all(switches[near].spec.plane == switches[far].spec.plane for near, far in pairs)


def layout_on(lease: Lease | Leadership | None) -> str:
    return lease.annotations.get(LAYOUT, "") if lease else ""


def _agreement(lease: Lease | Leadership, layout: str) -> str:
    """Names one holder's term and layout. What it reports of a job holds only for as long."""
    return digest([f"{lease.acquire_time} {lease.annotations.get(RECALLS, '')}", layout])


def _digest_of(inventory: Inventory, fabric: str) -> str:
    """Leaves out other fabrics, so that an edit of one holds up no pod on this one."""
    resources, topology = inventory.resources, inventory.topologies[fabric]
    shared = (item for ref, item in resources.items.items() if ref.kind not in ("Fabric", "Switch"))
    every = (item.metadata for item in (topology.fabric, *topology.switches.values(), *shared))
    versions = (f"{one.uid} {one.generation} {sorted(one.labels.items())}" for one in every)
    return digest([*versions, *map(str, resources.broken)])


class Shard:
    def __init__(
        self, fabric: str, plane: int | None, lease: Leadership, leases: Leases, *, is_split: bool
    ) -> None:
        """`plane` is None for the fabric's leader. `lease` must be held."""
        self.fabric, self.plane, self.is_split = fabric, plane, is_split
        self.leases = leases
        self.is_clean = False
        """Whether no earlier holder's Set can still reach one of its switches."""
        self.layout = ""
        """The layout that the holder acts on. Empty until there is one, or the fabric is whole."""
        self._lease = lease
        self._plane_leases = plane_lease_names(fabric)
        self._last_holders = layout_on(lease)
        self._split = self._last_holders.partition(".")[0] or secrets.token_hex(4)
        self._switches: Collection[str] | None = None
        self._in_fabric: Collection[str] = ()
        self._digested: tuple[Inventory | None, str] = None, ""

    @property
    def is_leader(self) -> bool:
        return self.plane is None

    @property
    def identity(self) -> str:
        return self._lease.identity

    @property
    def agreement(self) -> str:
        return _agreement(self._lease, self.layout)

    def recall_reports(self) -> None:
        """Voids every report. Unlike a write to an intent, it depends on no cache of intents."""
        self._lease.set_annotations(
            {RECALLS: str(int(self._lease.annotations.get(RECALLS, 0)) + 1)}
        )

    def plane_in(self, whole: Topology) -> int:
        """The fabric's leader has the first plane, which is 0 while there are no Switches."""
        return min(whole.planes, default=0) if self.plane is None else self.plane

    def other_planes(self, whole: Topology) -> list[int]:
        return [p for p in whole.planes if p != self.plane_in(whole)] if self.is_split else []

    def part_of(self, whole: Topology) -> Topology:
        if not self.is_split:
            return whole
        if not can_be_split(whole) or self.plane not in (None, *whole.planes[1:]):
            raise NewTermNeeded("its planes have changed")
        return whole.of_planes([self.plane_in(whole)])

    def layout_of(self, inventory: Inventory) -> str:
        if not self.is_split:
            return ""
        leaders = layout_on(self.leases.get(lease_name(self.fabric))).partition(".")[0]
        if self._digested[0] is not inventory:
            self._digested = inventory, _digest_of(inventory, self.fabric)
        return f"{self._split if self.is_leader else leaders}.{self._digested[1]}"

    def follows(self, inventory: Inventory) -> bool:
        """Whether the Lease's last holder had every switch that this one has."""
        was_whole = self.is_leader and not self._last_holders
        return was_whole or self._last_holders == self.layout_of(inventory)

    def is_led_with(self, layout: str, spared: Collection[str]) -> bool:
        """Whether the leader has prepared these resources, and found the same owners to spare."""
        lease = self.leases.get(lease_name(self.fabric))
        shown = lease.annotations if lease else {}
        return (shown.get(LAYOUT), shown.get(SPARED)) == (layout, digest(spared))

    def agreement_of(self, plane: int) -> str | None:
        """Returns what a plane's reports must name. None unless its holder has our layout."""
        lease = self.leases.renewed(self._plane_leases[plane])
        is_agreed = lease and self.layout and layout_on(lease) == self.layout
        return _agreement(lease, self.layout) if lease and is_agreed else None

    def unled_planes(self, whole: Topology) -> set[int]:
        names = self._plane_leases
        return {
            plane for plane in self.other_planes(whole) if not self.leases.renewed(names[plane])
        }

    def dissenters(self, layout: str, at: float | None = None) -> list[int]:
        """Returns the other planes whose Leases may be held under another layout."""
        others = ((p, name) for p, name in self._plane_leases.items() if p != self.plane)
        held = ((plane, self.leases.held(name, at)) for plane, name in others)
        return [p for p, lease in held if lease and not (layout and layout_on(lease) == layout)]

    def gains(self, part: Topology) -> bool:
        """Whether `part` has switches that are new to this holder, and so must be agreed first."""
        if self._switches is None:
            return True
        gained = part.switches.keys() - self._switches if self.is_split else set()
        lost = (name for name in self._switches if name not in part.switches)
        is_moved = (name in part.whole.switches for name in lost)
        if gained and (any(is_moved) or not gained.isdisjoint(self._in_fabric)):
            # It could not keep its promise, or would not know which ports are recorded there.
            raise NewTermNeeded("a Switch has moved to another plane")
        return bool(gained)

    async def agree(
        self, layout: str, spared: Collection[str], is_outdated: Callable[[], bool]
    ) -> bool:
        """Waits until no other holder can have one of our switches. Gives up if `is_outdated`."""

        def is_led() -> bool:
            return self.is_leader or self.is_led_with(layout, spared)

        await self._announce(layout, spared)
        while is_led() and not is_outdated():
            if not self.dissenters(layout):
                began = monotonic()
                await self.leases.watch.catch_up()
                if is_led() and not self.dissenters(layout, began):
                    await self._delete_unused_leases()
                    return True
            await self.leases.changed()
        return False

    async def _delete_unused_leases(self) -> None:
        """A new process would wait for an abandoned one to expire, at every start."""
        found = () if self.is_split else map(self.leases.get, self._plane_leases.values())
        for lease in filter(None, found):
            with suppress(KubeError):
                await self._lease.client.delete(
                    LEASE, lease.name, self._lease.namespace, uid=lease.uid
                )

    async def acts_on(self, part: Topology, layout: str, spared: Collection[str]) -> None:
        """Says that the Planner has been given these switches, and writes to no others."""
        self._switches, self._in_fabric = part.switches.keys(), part.whole.switches.keys()
        self.layout = layout
        await self._announce(layout, spared)

    async def _announce(self, layout: str, spared: Collection[str]) -> None:
        owners = digest(spared) if layout and self.is_leader else None
        await self._lease.annotate({LAYOUT: layout or None, SPARED: owners})
