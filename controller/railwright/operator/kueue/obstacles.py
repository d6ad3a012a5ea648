"""Finds what would hold a job at the start gate on any node. Its tenant may read each message."""

from dataclasses import dataclass

from railwright.api.intent import FabricIntent
from railwright.api.profile import TrafficProfile
from railwright.api.reasons import Reason
from railwright.k8s.kinds import Json
from railwright.operator.reconcilers.intent_claims import IntentClaims
from railwright.operator.reconcilers.job_intents import new_intent
from railwright.operator.sources.owners import Workload
from railwright.operator.status import ready_in, refused_for
from railwright.planner.model import Condition, Refused, Waiting
from railwright.topology.claims import Resolution
from railwright.topology.inventory import CLOSED
from railwright.topology.owners import NO_OWNER
from railwright.workloads.templates import profile_named


@dataclass(eq=False)
class Obstacles:
    claims: IntentClaims

    def resolve(self, job: Workload, intent: FabricIntent | None) -> Resolution:
        """Resolves a job as if it were new, unless it has pods: a running job keeps its owner."""
        known = self.claims.resolved.get(intent.ref.key) if intent else None
        if known and any(member.pods for member in known.intent.spec.members):
            return Resolution(known.resolution.claim)
        spec: Json = {"members": [], "profile": job.profile and profile_named(job.profile)}
        trial = FabricIntent.model_validate(new_intent(self.claims.shard.fabric, job, spec))
        return self.claims.inventory.resolve(trial)

    def of_tenant(self, job: Workload, resolution: Resolution) -> Condition | None:
        error, claim = refused_for(resolution.errors), resolution.claim
        if not self.claims.whole.enforces:
            return error if error and error.reason in CLOSED else None
        if not error and (not claim or claim.owner == NO_OWNER):
            problem = f"no Tenant has namespace {job.id.namespace}, so its NICs would reach nothing"
            return Refused(Reason.UNKNOWN_TENANT, f"{problem}; add it to a Tenant's namespaces")
        return error or self._of_profile(job, resolution)

    def _of_profile(self, job: Workload, resolution: Resolution) -> Condition | None:
        """Failed tuning holds no job, but the webhook refuses pods with another's profile."""
        error, resources = resolution.profile_error, self.claims.inventory.resources
        if not (error and job.profile and error.reason == Reason.PROFILE_NOT_ALLOWED):
            return None
        is_anothers = resources.get(TrafficProfile, profile_named(job.profile))
        return refused_for([error]) if is_anothers else None

    def of_fabric(self) -> Condition | None:
        """For a job whose nodes are not known. Other planes count as far as the status shows."""
        claims, open_leaves = self.claims, self.claims.planner.open_leaves
        whole, leaves = claims.whole, claims.planner.topology.host_leaves
        if obstacle := open_leaves.obstacle(leaves):
            return obstacle
        if leaves and len(open_leaves.unread) == len(leaves):
            return Waiting(Reason.SWITCH_UNREAD, "no leaf can be read")
        if planes := claims.shard.unled_planes(whole):
            return Waiting(Reason.NO_LEADER, f"no replica leads plane {min(planes)}")
        stored = claims.store.objects.get(whole.fabric.ref) if claims.shard.is_split else None
        if stored and (shown := ready_in(stored)) and shown.reason == Reason.ISOLATION_BROKEN:
            return Refused(Reason.ISOLATION_BROKEN, "a leaf's rules were changed; see the Fabric")
        return None
