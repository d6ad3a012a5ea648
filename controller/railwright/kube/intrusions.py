"""Owners with an old rule to a port that they had given up, as a leaf may have after a reboot.

A port leaves its owner's records once it is revoked. That write can die with its leader, so a port
on which another's pod runs counts too.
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
    def may_have_ended(self) -> bool:
        return self._found_in != self._state and any(self._found.values())

    @property
    def _state(self) -> tuple[object, int]:
        handovers = self._planner.grants.handovers
        return handovers, handovers.version

    def by(self, owner: str) -> bool:
        if self._found_in != self._state:
            self._found, self._found_in = {}, self._state
        if owner not in self._found:
            grants = self._planner.grants
            ports = grants.handovers.awaited[owner]
            keys = {key for port in ports for key in grants.claimants[port]}
            others = (key for key in keys if grants.claims[key].owner != owner)
            self._found[owner] = bool(grants.handovers.unrecorded[owner]) or any(
                not ports.isdisjoint(self._in_use(key)) for key in others
            )
        return self._found[owner]

    def _in_use(self, key: str) -> set[PortId]:
        namespace, _, name = key.partition("/")
        intent, pods = self._store.intent(Ref(INTENT.kind, name, namespace)), self._workloads.pods
        grants = self._planner.grants
        ports = set(grants.released[key][1] if key in grants.released else ())
        for member in intent.spec.members if intent else ():
            if any(uid in pods and pods[uid].may_have_run for uid in member.pods):
                ports.update(
                    grants.claims[key].ports.intersection(
                        self._planner.topology.ports_of(member.node)
                    )
                )
        # An idle port is in use by no one.
        return set() if grants.claims[key].standing == "Idle" else ports
