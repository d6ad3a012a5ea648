"""Finds owners whose new pods must wait for a repair, as after a leaf boots with older rules.

Either a revoked rule of theirs is back, or a port is changing owner under a running pod. The second
case also covers a port whose revocation a leader failed to record before it died.
"""

from railwright.api.base import Ref
from railwright.k8s.store import INTENT, Store
from railwright.operator.sources.workloads import Workloads
from railwright.planner.planner import Planner
from railwright.topology.cabling import PortId


class Intrusions:
    def __init__(self, store: Store, workloads: Workloads, planner: Planner) -> None:
        self._store = store
        self._workloads = workloads
        self._planner = planner
        self._found: dict[str, bool] = {}
        self._found_in: tuple[object, int] | None = None

    def by(self, owner: str) -> bool:
        """Whether the owner has an intrusion. Results are cached until a handover changes."""
        allocator = self._planner.allocator
        if self._found_in != (state := (allocator.handovers, allocator.handovers.version)):
            self._found, self._found_in = {}, state
        if owner not in self._found:
            ports = allocator.handovers.contested[owner]
            keys = {key for port in ports for key in allocator.claimants[port]}
            self._found[owner] = bool(allocator.handovers.unrecorded[owner]) or any(
                allocator.assigned.owner_of.get(port) == allocator.claims[key].owner
                for key in keys
                for port in ports & self._in_use(key)
            )
        return self._found[owner]

    def _in_use(self, key: str) -> set[PortId]:
        allocator, topology = self._planner.allocator, self._planner.topology
        if (claim := allocator.claims[key]).standing == "Idle":
            return set()
        intent, pods = self._store.intent(Ref.from_key(INTENT.kind, key)), self._workloads.pods
        ports = set(allocator.released[key][1] if key in allocator.released else ())
        has_started = intent and intent.spec.slurm and not intent.awaits_prolog
        for member in intent.spec.members if intent else ():
            if has_started or any(uid in pods and pods[uid].may_have_run for uid in member.pods):
                ports.update(claim.ports.intersection(topology.ports_of(member.node)))
        return ports
