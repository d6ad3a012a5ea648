"""Tells a Slurm job's prolog whether the job may start, by the tests that release a pod."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import time

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent, Member
from railwright.api.port_ranges import numbers_as_ranges
from railwright.api.profile import TrafficProfile
from railwright.api.reasons import Reason
from railwright.api.slurm import SlurmJob
from railwright.common.errors import UserError
from railwright.common.hostlists import compress, expand
from railwright.hosts.job_settings import job_settings
from railwright.k8s.kinds import Json
from railwright.operator.reconcilers.gate_conditions import EDITED, GateConditions
from railwright.operator.reconcilers.runs import seconds_at
from railwright.planner.model import Condition, Ready, Waiting
from railwright.topology.inventory import CLOSED, Inventory
from railwright.topology.node_names import NodeNames

HANDOVER_SECONDS = 60.0
"""How long an ended job's epilog, or the reconciler, may take to release its nodes."""
_AWAITS_EPILOG = Waiting(Reason.HANDOVER, "another Slurm job has yet to release its nodes")
_LONGEST_MESSAGE = 500


@dataclass(eq=False)
class SlurmGate:
    conditions: GateConditions

    def status(
        self,
        intent: FabricIntent,
        ready: Condition | None,
        shown: Condition,
        inventory: Inventory,
        profile: TrafficProfile | None,
        *,
        is_valid: bool,
    ) -> Json:
        """Returns `status.slurm`. `ready` is for this shard's planes, and `shown` for them all."""
        members, names = intent.spec.members, self.conditions.topology.node_names
        hold = self._hold(intent, ready, shown, is_valid=is_valid)
        hold = hold and self.as_shown(intent, hold)
        why = f"{hold.reason}: {hold.as_told_to_tenant.message}" if hold else ""
        uncabled = (n for n, member in enumerate(members) if not names.candidates(member.node))
        used = [
            topology
            for _, topology in sorted(inventory.topologies.items())
            if topology.gates and any(topology.ports_of(member.node) for member in members)
        ]
        return {
            "mayStart": not hold,
            "whyHeld": why[:_LONGEST_MESSAGE],
            "uncabled": numbers_as_ranges(uncabled),
            "cabledOffFabric": intent.spec.slurm and self._cabled_off_fabric(intent.spec.slurm),
            "nccl": [f"{name}={value}" for name, value in job_settings(used, profile).items()],
        }

    def as_shown(self, intent: FabricIntent, condition: Condition) -> Condition:
        """Slurm starts the next prolog before the last epilog has ended, which is no conflict."""
        job = intent.spec.slurm
        if not (job and job.prolog and condition.reason == Reason.PORT_CONFLICT):
            return condition
        is_recent = time() - seconds_at(intent.metadata.creation_timestamp) < HANDOVER_SECONDS
        rivals = (rival and rival.spec.slurm for rival in self._rivals(intent))
        is_handover = is_recent and all(rival and rival.cluster == job.cluster for rival in rivals)
        return _AWAITS_EPILOG if is_handover else condition

    def _rivals(self, intent: FabricIntent) -> Iterator[FabricIntent | None]:
        allocator = self.conditions.planner.allocator
        if not (claim := allocator.claims.get(intent.ref.key)):
            return
        for key in set[str]().union(*map(allocator.claimants.at, claim.ports)):
            other = allocator.claims[key]
            if other.owner != claim.owner and other.standing != "Idle":
                yield self.conditions.store.intent(Ref.from_key(intent.ref.kind, key))

    def _cabled_off_fabric(self, job: SlurmJob) -> str:
        """A Slurm cluster's jobs all have the same list, so it is checked once for a cabling."""
        topology, name = self.conditions.topology, ("off fabric", job.cluster)
        return topology.memo.get(name, _cabled, job.off_fabric, topology.node_names)

    def _hold(
        self, intent: FabricIntent, ready: Condition | None, shown: Condition, *, is_valid: bool
    ) -> Condition | None:
        gate, members = self.conditions, intent.spec.members
        if problem := next(filter(None, (gate.node_problem(m.node) for m in members)), None):
            return problem
        enforced = [member for member in members if gate.is_enforced_on(member.node)]
        if not intent.awaits_prolog:
            return shown if enforced and not isinstance(shown, Ready) else None
        if hold := self._hold_on(intent, ready, enforced, is_valid=is_valid):
            return hold
        if gate.topology.gates and shown.reason in CLOSED:
            return shown
        # The edit may cable one of the other nodes, or have its leaves enforce.
        return None if len(enforced) == len(members) or gate.is_current else EDITED

    def _hold_on(
        self,
        intent: FabricIntent,
        ready: Condition | None,
        members: list[Member],
        *,
        is_valid: bool,
    ) -> Condition | None:
        gate, key = self.conditions, intent.ref.key
        reports = gate.other_planes.of(intent, gate.topology)
        found = gate.members.of(key, ready, members, is_valid=is_valid)
        for member, (condition, ports) in zip(members, found, strict=True):
            if not isinstance(condition, Ready):
                return condition
            if hold := gate.members.override(key, ports) or reports.hold_on(member.node):
                return hold
        return None


def _cabled(hostlist: str, names: NodeNames) -> str:
    try:
        return compress(filter(names.candidates, expand(hostlist)))
    except UserError:
        return ""  # The hooks refuse such a list, so they did not write it.
