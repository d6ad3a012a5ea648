"""Tracks the leaves that do not enforce. Their hosts can reach any owner's port."""

from collections.abc import Iterable
from typing import NamedTuple

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.planner.context import SwitchContext
from railwright.planner.model import Condition, Refused, SavedState, Waiting
from railwright.planner.status.health import is_closed
from railwright.planner.switches import drift
from railwright.topology.topology import Topology


class _State(NamedTuple):
    why_open: Reason | None
    is_unread: bool
    is_unadopted: bool


class OpenLeaves:
    def __init__(self, topology: Topology, last: "OpenLeaves | None" = None) -> None:
        self.version: int = last.version + 1 if last else 0
        """Rises when every claim must be checked again."""
        self.unread_version = 0
        """Rises in its place when only `unread` changes. Other leaves' jobs merely mention that."""
        self.unread: set[str] = set()
        """The leaves that enforced when they were last read, and cannot be read now."""
        self._topology = topology
        self._have_enforced: set[str] = last._have_enforced if last else set()
        """The leaves whose ledgers say so. That counts until a leaf has been read."""
        self._open: dict[str, Reason] = {}
        self._unadopted = {n for n in topology.host_leaves if topology.mode_of(n) != "Enforce"}

    def update_topology(self, topology: Topology, switches: Iterable[str]) -> None:
        """Takes an edit of these switches. Call `update` next for each that forwards."""
        self._topology = topology
        for name in switches:
            is_leaf, before = name in topology.host_leaves, self._state(name)
            if not is_leaf or topology.mode_of(name) != "Enforce":
                self._open.pop(name, None)
                self.unread.discard(name)
                (self._unadopted.add if is_leaf else self._unadopted.discard)(name)
            self.version += before != self._state(name)

    def invalidate(self) -> None:
        self.version += 1

    def recall(self, context: SwitchContext, saved: SavedState) -> None:
        if saved.enforced and not saved.was_open:
            self._have_enforced.add(context.switch)
        self.update(context)

    def update(self, context: SwitchContext) -> None:
        leaf, view = context.switch, context.view
        if context.mode != "Enforce" or leaf not in self._topology.host_leaves:
            return
        before = self._state(leaf)
        self._open.pop(leaf, None)
        self.unread.discard(leaf)
        if not (view.was_read or leaf in self._have_enforced):
            self._open[leaf] = Reason.SWITCH_UNREAD
        elif view.was_read and not is_closed(context):
            is_broken = any(drift.breaches(context))
            self._open[leaf] = Reason.ISOLATION_BROKEN if is_broken else Reason.NOT_ENFORCING
        elif view.read_error or not view.was_read:
            self.unread.add(leaf)
        # A drained leaf keeps an earlier release's tables, which let tunnels through.
        self._unadopted -= {leaf}
        if context.in_maintenance and view.isolation.is_upgrading:
            self._unadopted.add(leaf)
        now = self._state(leaf)
        if now != before._replace(is_unread=now.is_unread):
            self.version += 1
        elif now != before:
            self.unread_version += 1

    def _state(self, leaf: str) -> _State:
        return _State(self._open.get(leaf), leaf in self.unread, leaf in self._unadopted)

    def is_open(self, leaf: str) -> bool:
        return leaf in self._open

    def obstacle(self, leaves: Iterable[str], *, is_running: bool = False) -> Condition | None:
        """Returns what exposes a job on these leaves. An unread leaf holds only a new job."""
        found = [
            leaf
            for leaf in self._in_planes_of(leaves, self._open)
            if not (is_running and self._open[leaf] == Reason.SWITCH_UNREAD)
        ]
        if broken := [leaf for leaf in found if self._open[leaf] == Reason.ISOLATION_BROKEN]:
            problem = f"URGENT, any host on {listed(broken)} may reach its ports"
            return Refused(Reason.ISOLATION_BROKEN, f"{problem}; see that Switch")
        if not found:
            return None
        reason = self._open[found[0]]
        names = listed(leaf for leaf in found if self._open[leaf] == reason)
        if reason == Reason.SWITCH_UNREAD:
            hint = "reach it, or mark it Planned or Fenced"
            return Waiting(reason, f"{names} is not known to enforce; {hint}")
        return Waiting(reason, f"hosts on {names} can reach its ports until that Switch enforces")

    def unadopted(self, leaves: Iterable[str]) -> list[str]:
        """Returns the leaves that are open on purpose, under Observe or Audit."""
        return self._in_planes_of(leaves, self._unadopted)

    def unknown(self, leaves: Iterable[str]) -> list[str]:
        others = (leaf for leaf, reason in self._open.items() if reason == Reason.SWITCH_UNREAD)
        return self._in_planes_of(leaves, [*self.unread, *others])

    def _in_planes_of(self, leaves: Iterable[str], others: Iterable[str]) -> list[str]:
        """Returns the others that are in the same planes, since no link joins two planes."""
        switches = self._topology.switches
        planes = {switches[leaf].spec.plane for leaf in leaves if leaf in switches}
        return sorted((name for name in others if switches[name].spec.plane in planes), key=natural)
