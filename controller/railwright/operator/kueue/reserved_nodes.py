"""Puts the nodes that Kueue has assigned into the job's intent, before they have pods.

Such a member is the weakest claim: it is not made where another owner has one, and it gives way to
any that comes later. So no Workload, whoever wrote it, can take a port or keep one from a pod.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass

from railwright.api.intent import FabricIntent, Member
from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.operator.reconcilers.intent_claims import IntentClaims
from railwright.operator.reconcilers.job_intents import JobIntents, intent_ref
from railwright.operator.sources.owners import Workload
from railwright.operator.sources.workloads import Workloads
from railwright.planner.model import Condition, Waiting
from railwright.planner.ports.tally import Tally
from railwright.topology.cabling import PortId

_RECORDING = Waiting(Reason.RECORDING, "its nodes are being added to its job's FabricIntent")


@dataclass(eq=False)
class ReservedNodes:
    claims: IntentClaims
    workloads: Workloads
    job_intents: JobIntents
    requeue: Callable[[str], None]
    """Has an intent reconciled, and so its condition reported."""
    wake: Callable[[Iterable[str]], None]
    """Has Workloads reconciled, by UID."""

    def __post_init__(self) -> None:
        self._jobs: dict[str, Workload] = {}
        self._followed: dict[str, set[str]] = {}
        """For each Workload, the keys of its job's intent and of those in its way."""
        self._followers: Tally[str, str] = Tally()
        self._conditions: dict[str, tuple[FabricIntent, Condition]] = {}
        """The last condition of each followed intent, and the version that it is for."""
        self._in_conflict: set[str] = set()
        """The intents that wait for another owner's port, in any plane."""

    def on_intent(self, key: str) -> None:
        self.wake(self._followers[key])
        if not self.claims.claim_of(key):
            self._in_conflict.discard(key)

    def on_condition(self, intent: FabricIntent, condition: Condition) -> None:
        key = intent.ref.key
        if condition.reason != Reason.PORT_CONFLICT:
            self._in_conflict.discard(key)
        elif key not in self._in_conflict:
            self._in_conflict.add(key)
            self.wake(self._jobs)
        if followers := self._followers[key]:
            self._conditions[key] = intent, condition.as_told_to_tenant
            self.wake(followers)

    def release(self, uid: str) -> None:
        if job := self._jobs.pop(uid, None):
            self.job_intents.reserve(job, uid, frozenset())
            self._follow(uid, set())

    def reserve(self, uid: str, job: Workload, owner: str, nodes: Set[str]) -> Condition:
        """Returns whether pods could start on these nodes.

        They are added only when all are free, since each time a job grows its leaves take Sets.
        """
        if self._jobs.get(uid, job).id != job.id:
            self.release(uid)
        self._jobs[uid] = job
        intent = self.job_intents.intent_for(job.id)
        members = {member.node for member in intent.spec.members} if intent else set()
        rivals = self._rivals(owner, nodes, members)
        contested = set[str]().union(*rivals.values())
        self.job_intents.reserve(job, uid, (nodes & members) - contested if rivals else nodes)
        ref = intent.ref if intent else intent_ref(self.claims.shard.fabric, job)
        self._follow(uid, {*rivals, ref.key})
        if rivals:
            return self._why_contested(rivals, contested)
        if not (intent and nodes <= members):
            return self.job_intents.failure_of(job.id) or _RECORDING
        version, condition = self._conditions.get(intent.ref.key, (None, _RECORDING))
        if version and version.spec is intent.spec:
            return condition
        self.requeue(intent.ref.key)
        return _RECORDING

    def _follow(self, uid: str, keys: set[str]) -> None:
        for key in self._followed.pop(uid, set()) ^ keys:
            self._followers.add(key, uid, 1 if key in keys else -1)
            if not self._followers[key]:
                self._conditions.pop(key, None)
        if keys:
            self._followed[uid] = keys

    def _rivals(self, owner: str, nodes: Set[str], members: Set[str]) -> dict[str, set[str]]:
        """Returns the other owners' intents that come first, each with the nodes that it wants."""
        claims, allocator = self.claims, self.claims.planner.allocator
        node_of = {port: node for node in nodes for port in claims.whole.ports_of(node)}
        keys = self._in_conflict.union(*(allocator.claimants.at(port) for port in node_of))
        rivals = defaultdict(set)
        for key in keys:
            claim, intent = claims.claim_of(key), claims.intent(key)
            if not (claim and intent) or claim.owner == owner or claim.standing == "Idle":
                continue
            reserved = self._ports_of(intent.reserved_nodes)
            for port in claim.ports.intersection(node_of):
                # Of two reservations that were made at once, the Planner's choice stands.
                is_ours = allocator.assigned.owner_of.get(port, owner) == owner
                if not (port in reserved and is_ours and node_of[port] in members):
                    rivals[key].add(node_of[port])
        return rivals

    def _why_contested(self, rivals: dict[str, set[str]], nodes: set[str]) -> Condition:
        names = listed(sorted(nodes))
        if all(self._is_leaving(key, wanted) for key, wanted in rivals.items()):
            return Waiting(Reason.HANDOVER, f"another owner's pods are still ending on {names}")
        hint = "give each job whole nodes, and keep other work off this queue's nodes"
        return Waiting(Reason.PORT_CONFLICT, f"another owner has ports of {names}; {hint}")

    def _is_leaving(self, key: str, nodes: set[str]) -> bool:
        """Kueue gives a preempted job's nodes away while its pods are still terminating."""

        def is_ending(member: Member) -> bool:
            pods = filter(None, map(self.workloads.pods.get, member.pods))
            is_alive = any(pod.life == "Alive" and not pod.deleting for pod in pods)
            return bool(member.pods) and not member.quarantine and not is_alive

        intent, ports, whole = self.claims.intent(key), self._ports_of(nodes), self.claims.whole
        members = intent.spec.members if intent else ()
        return all(is_ending(m) for m in members if not ports.isdisjoint(whole.ports_of(m.node)))

    def _ports_of(self, nodes: Iterable[str]) -> set[PortId]:
        return {port for node in nodes for port in self.claims.whole.ports_of(node)}
