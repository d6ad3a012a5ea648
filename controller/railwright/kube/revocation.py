"""Stops an edit that would take ports from many running jobs, until someone consents.

What waits is written to the Fabric's status before the Planner hears of the edit, because the
intents' statuses, from which it was found, do not stay as they were.
"""

import hashlib
from collections.abc import Iterable

from railwright.api.base import Ref
from railwright.api.fabric import FabricSpec
from railwright.api.faults import counted, listed
from railwright.api.intent import FabricIntent
from railwright.api.revocation import RevocationStatus
from railwright.fabric.claims import held_ports
from railwright.fabric.inventory import Inventory
from railwright.fabric.topology import PortId
from railwright.kube.store import Store
from railwright.plan.model import Refused, Verdict


def paused_revocation(status: RevocationStatus) -> Verdict | None:
    if not status.plan:
        return None
    jobs = f"{counted(len(status.intents), 'running job')} ({listed(status.intents)})"
    remedy = f"take the edit back, or set revocation.approve to {status.plan}"
    return Refused("RevocationPaused", f"the resources would cut {jobs}; {remedy}")


async def spared_owners(fabric: str, store: Store, inventory: Inventory) -> frozenset[str]:
    """The owners that must lose no rule under this inventory, once that is on record."""
    if not (stored := store.objects.get(Ref("Fabric", fabric))):
        return frozenset()
    before = RevocationStatus.model_validate(stored.status.get("revocation", {}))
    intents = (store.intent(found.ref) for found in store.intents() if found.fabric == fabric)
    jobs = {i.ref.key: i for i in intents if i and not i.has_ended and not i.spec.standing}
    after = _judge(inventory.topologies[fabric].fabric.spec, before, jobs, inventory)
    if after != before:
        status = {"revocation": after.model_dump(by_alias=True)}
        await store.patch(stored, {"status": status}, subresource="status")
    return frozenset(jobs[key].status.owner for key in after.intents)


def _judge(
    spec: FabricSpec, before: RevocationStatus, jobs: dict[str, FabricIntent], inventory: Inventory
) -> RevocationStatus:
    rails = spec.isolation.rails
    narrows = (before.rails, rails) == ("Any", "Same")
    had = dict(zip(before.intents, before.claims, strict=False))
    cut: dict[str, str] = {}
    for key, intent in sorted(jobs.items()):
        claim, held = inventory.resolve(intent).claim, held_ports(intent)
        ports = claim.ports if claim else frozenset()
        status, is_changed = intent.status, had.get(key, intent.status.claim) != digest(ports)
        # With its spec as it was last reported, a change is not of the job's own making.
        is_theirs = status.observed_generation == intent.metadata.generation and is_changed
        if key in had and (narrows or is_changed):
            cut[key] = had[key]
        elif key not in had and held and (narrows or (is_theirs and held - ports)):
            cut[key] = status.claim
    is_known = bool(cut) and cut.keys() <= had.keys()
    plan = before.plan if is_known else digest(jobs[key].metadata.uid + cut[key] for key in cut)
    is_small = len(cut) <= spec.revocation.max_jobs and cut.keys().isdisjoint(had)
    if is_small or plan == spec.revocation.approve:
        return RevocationStatus(rails=rails)
    rails = "Any" if narrows else rails
    return RevocationStatus(plan=plan, intents=[*cut], claims=[*cut.values()], rails=rails)


def digest(items: Iterable[PortId | str]) -> str:
    return hashlib.sha256("\n".join(sorted(map(str, items))).encode()).hexdigest()[:12]
