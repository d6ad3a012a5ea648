"""The leaves whose hosts can reach any port, since only a packet's first leaf filters it."""

from collections.abc import Iterable

from railwright.api.faults import listed
from railwright.configdb.config import natural
from railwright.fabric.topology import Topology
from railwright.plan import drift
from railwright.plan.health import ISOLATION_BROKEN, is_guarded
from railwright.plan.model import Refused, Verdict, Waiting
from railwright.plan.outlook import Outlook

_NEVER_SEEN = "SwitchUnread"


class OpenLeaves:
    def __init__(self, topology: Topology, version: int = 0) -> None:
        self.version = version
        """Rises when every claim must be judged again."""
        self.unread: set[str] = set()
        """Those that enforced when they were last read, and cannot be read now."""
        self._topology = topology
        self._open: dict[str, str] = {}
        """With the reason."""
        self._unadopted = [
            name
            for name in topology.switches
            if topology.host_ports(name) and topology.mode_of(name) != "Enforce"
        ]

    def update(self, outlook: Outlook, *, has_enforced: bool) -> None:
        """`has_enforced` is what the ledger says, and counts until the leaf has been read."""
        leaf, view = outlook.target.switch, outlook.view
        if outlook.mode != "Enforce" or not self._topology.host_ports(leaf):
            return
        before = self._open.pop(leaf, None), leaf in self.unread
        self.unread.discard(leaf)
        if not (view.was_read or has_enforced):
            self._open[leaf] = _NEVER_SEEN
        elif view.was_read and not is_guarded(outlook, released=True):
            self._open[leaf] = ISOLATION_BROKEN if any(drift.breaches(outlook)) else "NotEnforcing"
        elif view.read_error or not view.was_read:
            self.unread.add(leaf)
        self.version += before != (self._open.get(leaf), leaf in self.unread)

    def obstacle(self, leaves: Iterable[str], *, is_running: bool = False) -> Verdict | None:
        """To a job on these leaves. What is not known holds a start, and alarms no one running."""
        found = [
            leaf
            for leaf in self._beside(leaves, self._open)
            if not (is_running and self._open[leaf] == _NEVER_SEEN)
        ]
        if broken := [leaf for leaf in found if self._open[leaf] == ISOLATION_BROKEN]:
            problem = f"URGENT, any host on {listed(broken)} may reach its ports"
            return Refused(ISOLATION_BROKEN, f"{problem}; see that Switch")
        if not found:
            return None
        reason = self._open[found[0]]
        names = listed(leaf for leaf in found if self._open[leaf] == reason)
        if reason == _NEVER_SEEN:
            remedy = "reach it, or mark it Planned or Fenced"
            return Waiting(reason, f"{names} has never been seen to enforce; {remedy}")
        return Waiting(reason, f"hosts on {names} can reach its ports until that Switch enforces")

    def unadopted(self, leaves: Iterable[str]) -> list[str]:
        """Those that are open on purpose, under Observe or Audit."""
        return self._beside(leaves, self._unadopted)

    def unknown(self, leaves: Iterable[str]) -> list[str]:
        never = (leaf for leaf, reason in self._open.items() if reason == _NEVER_SEEN)
        return self._beside(leaves, [*self.unread, *never])

    def _beside(self, leaves: Iterable[str], others: Iterable[str]) -> list[str]:
        """No link joins two planes."""
        switches = self._topology.switches
        planes = {switches[leaf].spec.plane for leaf in leaves if leaf in switches}
        return sorted((name for name in others if switches[name].spec.plane in planes), key=natural)
