"""Owners whose new pods must wait for a repair, as after a leaf has booted with older rules.

Either a revoked rule of theirs is back, or a port is changing hands under a pod that is running.
The second also covers a port whose revocation a dying leader did not get to record.
"""

from railwright.api.base import Ref
from railwright.fabric.topology import PortId
from railwright.kube.store import INTENT, Store
from railwright.kube.workloads import Workloads
from railwright.plan.planner import Planner


class Intrusions:
    def __init__(self, store: Store, workloads: Workloads, planner: Planner) -> None:
        self._store = store
        self._workloads = workloads
        self._planner = planner
        self._found: dict[str, bool] = {}
        self._found_in: tuple[object, int] | None = None

    @property
    def _state(self) -> tuple[object, int]:
        handovers = self._planner.grants.handovers
        return handovers, handovers.version

    def by(self, owner: str) -> bool:
        if self._found_in != self._state:
            self._found, self._found_in = {}, self._state
        if owner not in self._found:
            grants = self._planner.grants
            ports = grants.handovers.contested[owner]
            keys = {key for port in ports for key in grants.claimants[port]}
            self._found[owner] = bool(grants.handovers.unrecorded[owner]) or any(
                grants.assigned.owner_of.get(port) == grants.claims[key].owner
                for key in keys
                for port in ports & self._in_use(key)
            )
        return self._found[owner]

    def _in_use(self, key: str) -> set[PortId]:
        grants, topology = self._planner.grants, self._planner.topology
        if (claim := grants.claims[key]).standing == "Idle":
            return set()
        intent, pods = self._store.intent(Ref.from_key(INTENT.kind, key)), self._workloads.pods
        ports = set(grants.released[key][1] if key in grants.released else ())
        for member in intent.spec.members if intent else ():
            if any(uid in pods and pods[uid].may_have_run for uid in member.pods):
                ports.update(claim.ports.intersection(topology.ports_of(member.node)))
        return ports
