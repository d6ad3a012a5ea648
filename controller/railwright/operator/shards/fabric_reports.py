"""Shares a Fabric's status among the leaders of its planes.

Each writes its own entry of `status.planes`, on condition that the Fabric has not changed. That
also lets one plane at a time take the turn to roll out. The Fabric's leader sums the entries up, so
a person approves one plan however many replicas there are.
"""

import heapq
from collections.abc import Iterable, Sequence

from railwright.api.leaves import NAMED_LEAVES, LeavesStatus
from railwright.api.planes import FabricPlaneStatus
from railwright.api.rollout import RolloutPolicy, RolloutStatus
from railwright.common.text import listed
from railwright.k8s.kinds import Json
from railwright.planner.rollout.batching import plan_hash
from railwright.topology.topology import Topology


class PlaneReports:
    """The entries in one version of a Fabric's status."""

    def __init__(self, status: Json, whole: Topology) -> None:
        self._whole = whole
        self.rollout = RolloutStatus.model_validate(status.get("rollout", {}))
        found = map(FabricPlaneStatus.model_validate, status.get("planes", ()))
        self.by_plane = {report.plane: report for report in found}

    @property
    def _present(self) -> list[FabricPlaneStatus]:
        return [self.by_plane[plane] for plane in self._whole.planes if plane in self.by_plane]

    def of(self, plane: int) -> FabricPlaneStatus:
        return self.by_plane.get(plane) or FabricPlaneStatus(plane=plane)

    def others(self, plane: int) -> list[FabricPlaneStatus]:
        return [report for report in self._present if report.plane != plane]

    def inherited_pause(self, plane: int | None, *, is_leader: bool) -> str:
        """Returns the pause that a new holder starts with. `plane` is None for a whole fabric."""
        if plane in self.by_plane:
            return self.by_plane[plane].rollout.paused
        pauses = (report.rollout.paused for report in self._present)
        if plane is None:
            return self.rollout.paused or next(filter(None, pauses), "")
        return self.rollout.paused if is_leader and not any(pauses) else ""

    def policy_for(self, plane: int, policy: RolloutPolicy) -> RolloutPolicy:
        """A plane's approval stands for as long as the hash that it came from is in the spec."""
        stands = policy.approve and policy.approve == self.rollout.spent
        return policy.model_copy(update={"approve": self.of(plane).approve if stands else ""})

    def leave_the_turn_to(self, plane: int) -> bool:
        """A plane that has yet to report may be paused, or halfway through a batch."""
        others = self.others(plane)
        is_taken = any(report.rolling or report.rollout.paused for report in others)
        return len(others) == len(self._whole.planes) - 1 and not is_taken

    def sum_up_rollouts(self, policy: RolloutPolicy, layout: str) -> Json:
        """Returns `status.rollout`. If `policy` approves its plan, passes that on to the planes."""
        reports, used, fabric = self._present, self.rollout.spent, self._whole.fabric
        waiting = [r for r in reports if r.rollout.plan not in ("", self._approval(r, policy))]
        is_complete = [report.layout for report in reports] == [layout] * len(self._whole.planes)
        changes = [report.changes for report in reports if report.changes]
        plan = plan_hash(fabric, used, changes) if waiting and is_complete else ""
        shown = [report for report in reports if report.rolling] + waiting
        message = by_plane((report.plane, report.rollout.message) for report in shown)
        if plan and policy.approve == plan:
            for report in reports:
                own = [report.changes] if report.changes else []
                part = plan_hash(fabric, report.rollout.spent, own)
                approve = part if own or report.rollout.paused else report.rollout.spent
                self.by_plane[report.plane] = report.model_copy(update={"approve": approve})
            plan, used, message = "", plan, "approved"
        elif plan and policy.approve not in ("", used):
            message += f"; {policy.approve} is not the hash of this plan"
        return {
            "plan": plan,
            "spent": used,
            "message": message,
            "paused": next(filter(None, (report.rollout.paused for report in reports)), ""),
            "isolationOnly": bool(plan) and all(r.rollout.isolation_only for r in waiting),
        }

    def _approval(self, report: FabricPlaneStatus, policy: RolloutPolicy) -> str:
        return self.policy_for(report.plane, policy).approve

    def sum_up_leaves(self, layout: str) -> LeavesStatus:
        """A plane's leaves are unconfirmed until it reports on the present resources."""
        whole = self._whole
        parts = [report.leaves for report in self._present if report.layout == layout]
        silent = {plane for plane in whole.planes if self.of(plane).layout != layout}
        specs = ((name, switch.spec) for name, switch in whole.switches.items()) if silent else ()
        unknown = [n for n, s in specs if s.plane in silent and s.role == "Leaf" and s.forwards]
        differing = (leaf for part in parts for leaf in part.differing)
        unconfirmed = [*unknown, *(name for part in parts for name in part.unconfirmed)]
        fields = {
            "observedGeneration": whole.fabric.metadata.generation,
            "differingCount": sum(part.differing_count for part in parts),
            "differing": heapq.nsmallest(NAMED_LEAVES, differing, key=lambda leaf: leaf.name),
            "unconfirmedCount": len(unknown) + sum(part.unconfirmed_count for part in parts),
            "unconfirmed": heapq.nsmallest(NAMED_LEAVES, unconfirmed),
        }
        return LeavesStatus.model_validate(fields)

    def as_status(self, *, prunes: bool) -> list[Json]:
        """Only the leader `prunes` planes that have gone, since another may be behind it."""
        reports = self._present if prunes else [self.by_plane[p] for p in sorted(self.by_plane)]
        return [report.model_dump(by_alias=True, exclude_defaults=True) for report in reports]


def by_plane(messages: Iterable[tuple[int, str]]) -> str:
    planes: dict[str, list[int]] = {}
    for plane, message in dict(messages).items():
        planes.setdefault(message, []).append(plane)
    return "; ".join(f"{_named(found)}: {message}" for message, found in planes.items() if message)


def _named(planes: Sequence[int]) -> str:
    return f"plane{'s' * (len(planes) > 1)} {listed(map(str, planes), len(planes))}"
