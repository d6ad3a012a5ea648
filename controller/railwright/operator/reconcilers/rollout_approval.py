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

    def __init__(self, batches: Batches, paused: str, wake: Callable[[set[str]], None]) -> None:
        self._batches = batches
        self._wake = wake
        if paused:
            batches.rollout_state.pause(paused)

    def decide(self, policy: RolloutPolicy, used: str) -> Decision:
        """Returns the Fabric's `status.rollout`, and the plan that `policy` approves, if any."""
        state = self._batches.rollout_state
        if policy.approve != used:
            state.withdraw_plan()  # Removing the hash stops what it allowed.
        proposal = self._batches.proposal(used)
        fields: Json = {"plan": proposal.hash if proposal else "", "spent": used, "message": ""}
        fields |= {"paused": state.paused[:1000], "isolationOnly": False}
        if state.batch:
            fields["message"] = f"rollout {state.rollout_id} is on {listed(state.batch)}"
        elif proposal and not Approval.from_rollout(policy).missing(proposal.risks, proposal.hash):
            fields |= {"plan": "", "message": f"approved: {proposal}", "paused": ""}
            return Decision(fields | {"spent": proposal.hash}, proposal)
        elif proposal:
            # These changes interrupt nothing, and so are easily missed beside one that does.
            cautions = sorted({feature.caution for feature in proposal.features.values()})
            parts = [f"{proposal} waits for approval", *(f"it would {c}" for c in cautions if c)]
            if policy.approve not in ("", used):
                parts.append(f"{policy.approve} is not the hash of this plan")
            fields |= {"message": "; ".join(parts), "isolationOnly": all(cautions)}
        return Decision(fields, None)

    def changes(self) -> str:
        """Returns the digest of what needs approval, where the Planner has one plane."""
        return next(iter(self._batches.digests()), "")

    def act_on(self, decision: Decision) -> None:
        """Starts the approved plan. Call it only after the decision's status has been written."""
        if decision.accepted:
            self._batches.approve(decision.accepted)
            self._wake({switch for switch, _ in decision.accepted.features})
