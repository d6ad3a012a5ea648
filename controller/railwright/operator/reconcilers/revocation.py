"""Holds back an edit that would cut off a running job, until someone approves it.

The pending revocation is written to the Fabric's status before the Planner is given the edit,
because the intents' statuses, from which it is computed, change afterwards.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.fabric import Fabric
from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.api.revocation import RevocationStatus, ServiceInUse
from railwright.common.text import counted, listed
from railwright.isolation.names import ALLOW_OWNER
from railwright.k8s.store import INTENT, Store
from railwright.planner.approval import Approval, Risk
from railwright.planner.model import Condition, Refused
from railwright.planner.ports.allocator import PortAllocator
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.cabling import PortId, in_order
from railwright.topology.edit import FabricEdit
from railwright.topology.inventory import Inventory
from railwright.topology.job_footprint import Footprint, digest
from railwright.topology.owners import NO_OWNER, owner_for, tenant_of
from railwright.topology.topology import Topology

# These texts are stored in the status and are part of the plan hash, so they must not change.
RECABLED, SWITCHED_OFF = "ports that are recabled", "ports on a switch that still answers"
ADDRESSES, PEERS = "addresses or BGP sessions", "their reach between rails, planes or domains"
SERVICES, ALLOWED = "services", "traffic of isolation.allow"

_EARLIER_MAX_JOBS = 2
_NOT_READ = (Reason.SWITCH_UNREAD, Reason.FENCED, Reason.PLANNED)


class _Cut(NamedTuple):
    losses: set[str]
    footprint: str
    """The job's footprint before the edit. Empty if it loses only what Fabric fields gave it."""


def paused_revocation(
    status: RevocationStatus, allocator: PortAllocator | None = None
) -> Condition | None:
    if not status.plan:
        return None
    jobs = f"{counted(len(status.intents), 'running job')} ({listed(status.intents)})"
    problem = f"the resources would cut {jobs} off {listed(status.losses, 6) or 'their ports'}"
    approve = f"set revocation.approve to {status.plan}"
    if allocator and (contradiction := listed(_contradictions(status, allocator), 2)):
        hint = f"revert the edit. Only if LLDP is wrong, {approve}"
        return Refused(Reason.REVOCATION_PAUSED, f"{problem}, and by LLDP {contradiction}; {hint}")
    return Refused(Reason.REVOCATION_PAUSED, f"{problem}; revert the edit, or {approve}")


def _contradictions(status: RevocationStatus, allocator: PortAllocator) -> Iterator[str]:
    """Yields what LLDP contradicts about the ports that these jobs would lose or gain."""
    ports = set[PortId]()
    for key in status.intents if RECABLED in status.losses else ():
        claim, record = allocator.claims.get(key), allocator.references.records.get(key)
        ports.update(claim.ports if claim else (), record.ports if record else ())
    for port in in_order(ports):
        lldp_result = allocator.lldp.of.get(port.switch)
        if lldp_result and port.name in lldp_result.miscabled:
            yield f"{port} {lldp_result.miscabled[port.name]}"


async def spared_owners(
    fabric: str, store: Store, inventory: Inventory, edit: FabricEdit
) -> frozenset[str]:
    """Records any pending revocation, and returns the owners whose rules must stay meanwhile."""
    if not (stored := store.objects.get(Ref("Fabric", fabric))):
        return frozenset()
    before = RevocationStatus.model_validate(stored.status.get("revocation", {}))
    intents = (store.intent(found.ref) for found in store.intents(fabric))
    jobs = {i.ref.key: i for i in intents if i and not i.has_ended and not i.spec.standing}
    if not before.plan:  # Otherwise an earlier edit still cuts some jobs off.
        jobs = {key: job for key, job in jobs.items() if edit.affects_intent(job)}
    topology = inventory.topologies[fabric]
    after = _Edit(inventory, topology, before, store).evaluate(jobs)
    if after.model_dump() != before.model_dump():
        status = {"revocation": after.model_dump(by_alias=True, exclude_none=True)}
        await store.patch(stored, {"status": status}, subresource="status")
    return _owners(after, (jobs[key] for key in after.intents))


def recorded_spared_owners(fabric: str, store: Store) -> frozenset[str]:
    """Returns the same owners from the Fabric's status, as far as this replica's cache shows it."""
    recorded = store.status(Ref("Fabric", fabric)).get("revocation", {})
    status = RevocationStatus.model_validate(recorded)
    intents = (store.intent(Ref.from_key(INTENT.kind, key)) for key in status.intents)
    return _owners(status, filter(None, intents))


def _owners(status: RevocationStatus, jobs: Iterable[FabricIntent]) -> frozenset[str]:
    owners = frozenset(job.status.owner for job in jobs)
    return owners | {ALLOW_OWNER} if ALLOWED in status.losses else owners


class _Edit:
    """Compares the current resources with what the running jobs were given."""

    def __init__(
        self, inventory: Inventory, topology: Topology, before: RevocationStatus, store: Store
    ) -> None:
        self._inventory, self._topology, self._store = inventory, topology, store
        self._before, self._after = before, _accepted(topology.fabric, before)
        if before.services is None:  # An earlier release recorded only the rails.
            kept = {name: vars(self._after)[name] for name in ("services", "allow", "since")}
            self._before = before.model_copy(update=kept)
        self._had = dict(zip(before.intents, before.claims, strict=False))
        self._loses_services: dict[str, bool] = {}

    def evaluate(self, jobs: dict[str, FabricIntent]) -> RevocationStatus:
        before, after, policy = self._before, self._after, self._topology.fabric.spec.revocation
        cuts = {key: cut for key, job in sorted(jobs.items()) if (cut := self._cut(job)).losses}
        losses = set[str]().union(*(cut.losses for cut in cuts.values()))
        plan = self._plan(cuts, jobs)
        limit = 0 if after.ignores_max_jobs or RECABLED in losses else policy.max_jobs
        is_small = len(cuts) <= limit and cuts.keys().isdisjoint(self._had)
        if is_small or Approval.from_revocation(policy).accepts(Risk.REVOCATION, plan):
            return after
        waiting = {
            "plan": plan,
            "intents": [*cuts],
            "losses": sorted(losses),
            "claims": [cut.footprint for cut in cuts.values()],
            "ignores_max_jobs": after.ignores_max_jobs,
        }
        return before.model_copy(update=waiting)

    def _plan(self, cuts: dict[str, _Cut], jobs: dict[str, FabricIntent]) -> str:
        """Returns the plan hash. It follows what the edit removes, not jobs that start or end."""
        terms = self._after.model_dump_json(include={"rails", "services", "allow"})
        edit = digest([self._topology.fabric.metadata.uid, str(self._before.since), terms])[:8]
        own = {key: cut for key, cut in cuts.items() if cut.footprint}
        is_known = all(
            self._had.get(key) and cut.losses <= {*self._before.losses} for key, cut in own.items()
        )
        if is_known and self._before.plan.startswith(edit):
            return self._before.plan
        lines = (f"{jobs[k].metadata.uid} {c.footprint} {sorted(c.losses)}" for k, c in own.items())
        return edit + digest(lines)[:8]

    def _cut(self, job: FabricIntent) -> _Cut:
        held, status, topology = self._inventory.held_ports(job), job.status, self._topology
        had, leaves = self._had.get(job.ref.key), {port.switch for port in held}
        modes = {topology.mode_of(leaf) if leaf in topology.switches else "" for leaf in leaves}
        if not had and modes <= {"Audit"}:
            return _Cut(set(), "")  # It has no permit, or needs none.
        earlier = had or status.claim
        own = set(self._of_cabling(job, held, Footprint.parse(earlier))) if earlier else set()
        if status.owner == NO_OWNER:
            return _Cut(set(), "")  # It reaches nothing.
        return _Cut(own.union(self._of_fabric(status.owner)), earlier if own else "")

    def _of_cabling(
        self, job: FabricIntent, held: frozenset[PortId], earlier: Footprint
    ) -> Iterator[str]:
        claim, switches = self._inventory.resolve(job).claim, self._topology.switches
        ports = claim.ports if claim else frozenset()
        now = Footprint.of(self._topology, ports)
        if now.ports == earlier.ports:
            yield from [ADDRESSES] * now.lacks_addresses_of(earlier)
            yield from [PEERS] * now.separates_ports_of(earlier)
            return
        had = self._had.get(job.ref.key)
        lost = {name for name in {port.switch for port in held - ports} if not self._is_dead(name)}
        if not had and job.status.observed_generation != job.metadata.generation:
            lost = set(filter(self._is_edited, lost))  # Elsewhere the job itself has moved.
        for name in lost:
            is_off = name in switches and not switches[name].spec.forwards
            yield SWITCHED_OFF if is_off else RECABLED
        if had and not lost:  # Its allocated ports no longer include a Fenced leaf's.
            yield from {*self._before.losses} - {SERVICES, ALLOWED} or [RECABLED]

    def _is_edited(self, name: str) -> bool:
        switch, seen = self._topology.switches.get(name), self._store.status(Ref("Switch", name))
        return bool(switch and switch.metadata.generation != seen.get("observedGeneration"))

    def _is_dead(self, name: str) -> bool:
        """Whether the switch is declared not to forward, and its status shows it is not read."""
        switch, seen = self._topology.switches.get(name), self._store.status(Ref("Switch", name))
        reason = next((c["reason"] for c in seen.get("conditions", ()) if c["type"] == "Ready"), "")
        return bool(switch and not switch.spec.forwards) and reason in _NOT_READ

    def _of_fabric(self, owner: str) -> Iterator[str]:
        before, after, tenant = self._before, self._after, tenant_of(owner)
        if (before.rails, after.rails) == ("Any", "Same"):
            yield PEERS
        # `TCP` covers `TCP port 80`.
        if any({traffic, traffic.split()[0]}.isdisjoint(after.allow) for traffic in before.allow):
            yield ALLOWED
        if tenant not in self._loses_services:
            self._loses_services[tenant] = bool(_served(before, tenant) - _served(after, tenant))
        if self._loses_services[tenant]:
            yield SERVICES


def _served(status: RevocationStatus, tenant: str) -> AddressSet:
    return AddressSet.of(
        subnet(prefix)
        for service in status.services or ()
        if service.tenants is None or tenant in map(owner_for, service.tenants)
        for prefix in service.prefixes
    )


def _accepted(fabric: Fabric, before: RevocationStatus) -> RevocationStatus:
    """Returns the status for when the Fabric's current spec is in force."""
    isolation = fabric.spec.isolation
    services = [ServiceInUse(prefixes=s.prefixes, tenants=s.tenants) for s in isolation.services]
    allow = [*map(str, isolation.allow or ())]
    is_same = (before.rails, before.services, before.allow) == (isolation.rails, services, allow)
    is_inherited = before.ignores_max_jobs or (bool(before.rails) and before.services is None)
    return RevocationStatus.model_construct(
        rails=isolation.rails,
        services=services,
        allow=allow,
        since=before.since if is_same else fabric.metadata.generation,
        ignores_max_jobs=is_inherited and fabric.spec.revocation.max_jobs == _EARLIER_MAX_JOBS,
    )
