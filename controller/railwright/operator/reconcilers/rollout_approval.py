"""Offers a rollout's plan hash in the Fabric's status, and acts on `spec.rollout.approve`."""

from collections.abc import Callable
from dataclasses import dataclass

from railwright.api.rollout import RolloutPolicy
from railwright.common.text import listed
from railwright.k8s.kinds import Json
from railwright.planner.approval import Approval
from railwright.planner.rollout.batching import Batches, Proposal


@dataclass(frozen=True)
class Decision:
    status: Json
    accepted: Proposal | None


class RolloutApprover:
    """Records a hash as used before acting on it, so that a restart cannot use it again."""

    def __init__(self, batches: Batches, status: Json, wake: Callable[[set[str]], None]) -> None:
        self._batches = batches
        self._wake = wake
        if paused := status.get("rollout", {}).get("paused"):
            batches.rollout_state.pause(paused)

    def decide(self, policy: RolloutPolicy, status: Json) -> Decision:
        rollout_state = self._batches.rollout_state
        used = status.get("rollout", {}).get("spent", "")
        if policy.approve != used:
            rollout_state.withdraw_plan()  # Removing the hash stops what it allowed.
        proposal = self._batches.proposal(used)
        approval = Approval.from_rollout(policy)
        if proposal and not (
            rollout_state.batch or approval.missing(proposal.risks, proposal.hash)
        ):
            fields = {
                "plan": "",
                "message": f"approved: {proposal}",
                "paused": "",
                "isolationOnly": False,
            }
            return Decision(fields | {"spent": proposal.hash}, proposal)
        message = f"{proposal} waits for approval" if proposal else ""
        # These changes interrupt nothing, and so are easily missed beside one that does.
        for caution in sorted({s.caution for s in proposal.features.values()} if proposal else ()):
            message += f"; it would {caution}" if caution else ""
        if proposal and policy.approve not in ("", used):
            message += f"; {policy.approve} is not the hash of this plan"
        if rollout_state.batch:
            message = f"rollout {rollout_state.rollout_id} is on {listed(rollout_state.batch)}"
        is_isolation = (
            proposal
            and not rollout_state.batch
            and all(s.caution for s in proposal.features.values())
        )
        fields = {
            "plan": proposal.hash if proposal else "",
            "message": message,
            "isolationOnly": bool(is_isolation),
        }
        return Decision(fields | {"paused": rollout_state.paused[:1000], "spent": used}, None)

    def act_on(self, decision: Decision) -> None:
        """Starts the approved plan. Call it only after the decision's status has been written."""
        if decision.accepted:
            self._batches.approve(decision.accepted)
            self._wake({switch for switch, _ in decision.accepted.features})
