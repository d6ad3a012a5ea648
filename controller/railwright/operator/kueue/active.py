"""Sets each AdmissionCheck's `Active` condition. Kueue admits nothing to a queue without it.

Every replica may do this, since the check's Fabric may be missing or invalid, and have no leader.
"""

from railwright.api.base import GROUP, Ref
from railwright.api.reasons import Reason
from railwright.executor.priority import Priority, Rank
from railwright.k8s.kinds import Json
from railwright.k8s.store import Store
from railwright.operator.shards.divided_queue import DividedQueue
from railwright.operator.shards.replicas import Replicas
from railwright.operator.sources.kueue import ADMISSION_CHECK, Kueue, reduce_check
from railwright.operator.status import timestamp
from railwright.planner.model import Condition, Ready, Refused


class ActiveChecks:
    def __init__(self, kueue: Kueue, store: Store, priority: Priority, replicas: Replicas) -> None:
        self.work: DividedQueue[str] = DividedQueue(
            self._reconcile, Rank.ROUTINE, priority, replicas, delay=0.1
        )
        self._store = store
        kueue.check_listeners.append(lambda name: self.work.add([name]))
        store.edit_listeners.append(
            lambda edit: self.work.add(() if edit.is_local else kueue.checks)
        )

    async def _reconcile(self, name: str) -> None:
        client = self._store.client
        await client.amend_named(ADMISSION_CHECK, name, self._patch_for, subresource="status")

    def _patch_for(self, found: Json) -> Json | None:
        if not (check := reduce_check(found)):
            return None
        condition = self._condition(check.fabric)
        by_type = {c["type"]: c for c in found.get("status", {}).get("conditions", ())}
        was, status = by_type.get("Active", {}), str(isinstance(condition, Ready))
        is_unchanged = was.get("status") == status
        by_type["Active"] = {
            "type": "Active",
            "status": status,
            "reason": condition.reason,
            "message": condition.message,
            "observedGeneration": found["metadata"]["generation"],
            "lastTransitionTime": was["lastTransitionTime"] if is_unchanged else timestamp(),
        }
        return None if by_type["Active"] == was else {"status": {"conditions": [*by_type.values()]}}

    def _condition(self, fabric: str) -> Condition:
        inventory = self._store.inventory
        if not fabric:
            hint = f"set it to {{apiGroup: {GROUP}, kind: Fabric, name: NAME}}"
            return Refused(Reason.INVALID, f"spec.parameters names no Fabric; {hint}")
        if fabric in inventory.topologies:
            return Ready(Reason.VALID, f"it holds Workloads that Fabric {fabric} cannot serve")
        if Ref("Fabric", fabric) in inventory.resources.broken:
            message = f"Fabric {fabric} is invalid; its status says why"
            return Refused(Reason.FABRIC_INVALID, message)
        hint = "add it, or correct spec.parameters.name"
        return Refused(Reason.UNKNOWN_FABRIC, f"there is no Fabric {fabric}; {hint}")
