"""Why a Set is sent, for the history and for Events."""

from railwright.api.faults import listed
from railwright.compiler import live
from railwright.compiler.addressing import INTERFACE
from railwright.compiler.isolation import owner_in
from railwright.configdb.config import Key
from railwright.fabric.topology import PortId
from railwright.plan import drift, stages
from railwright.plan.compiled import Goal
from railwright.plan.model import Change, Verdict
from railwright.plan.outlook import Outlook
from railwright.plan.replacement import REPLACING

_FIXED = {
    stages.FENCE: Verdict("Fence", "so that no earlier Set can land later"),
    stages.RESTORE: Verdict("PortsLeftDown", "a change stopped with ports down or entries missing"),
    stages.BIND: Verdict("Isolation", "its host ports changed"),
    stages.GUARDS: Verdict("Isolation", "hosts must send nothing that a switch would unwrap"),
    stages.UNBIND: Verdict("Isolation", "newer tables have replaced these"),
    stages.ALLOW: Verdict("Isolation", "the Fabric's isolation.allow asks for it"),
    stages.AUDIT: Verdict("Isolation", "its mode is Audit"),
    stages.ENFORCE: Verdict("Isolation", "its mode is Enforce"),
    stages.DRAIN: Verdict("Maintenance", "its state is Maintenance"),
    stages.UNDRAIN: Verdict("Maintenance", "it is Active again, and its base reads back"),
    stages.REPAIR: Verdict("Repair", "its updater refuses every patch for these entries"),
    stages.POLICY: Verdict("Upgrade", "BGP's policy takes the form that every release accepts"),
}
_CLOSING = {
    stages.LOGINS: "hosts must not log in to it",
    stages.DENY: "what no rule permits is to be dropped, and no longer counted",
}


def cause(outlook: Outlook, change: Change, goal: Goal) -> Verdict:
    stage, fabric = change.stage, outlook.topology.fabric
    if outlook.opening is not None:
        return Verdict("IsolationOpen", f"isolation {'open' if outlook.opening else 'close'}")
    if outlook.handing_back:
        return Verdict("Unmanage", "it is being handed back")
    if stage in (stages.BIND, stages.GUARDS, stages.ENFORCE, stages.PERMITS) and (
        found := listed(drift.breaches(outlook), 2)
    ):
        return Verdict("IsolationBroken", f"URGENT, and being repaired: {found}")
    if stage in (stages.BIND, stages.ENFORCE, stages.AUDIT) and outlook.view.tables.outgoing:
        return Verdict("Isolation", REPLACING)
    if stage in _FIXED:
        return _FIXED[stage]
    if stage == stages.UNDO and goal.undo:
        return Verdict("Undo", f"undoing {goal.undo.rollout}")
    if stage not in stages.STAGED:
        return Verdict("Jobs", _jobs(outlook, change))
    consent = f", approved as {fabric.spec.rollout.approve}" if outlook.staging.approved else ""
    if stage in _CLOSING:
        return Verdict("Isolation", _CLOSING[stage] + consent)
    if outlook.has_drifted(stage):
        return Verdict("Drifted", f"repairing {listed(change.edits, 2)}, which someone changed")
    return Verdict("Resources", f"the resources ask for it{consent}")


def _jobs(outlook: Outlook, change: Change) -> str:
    jobs = outlook.grants.running_on(outlook.target.switch)
    if change.stage == stages.TUNE:
        winners = live.winners(outlook.topology.fabric.spec, outlook.compiled.base, jobs).values()
        return f"for {listed(winners)}" if winners else "no job tunes it now"
    if change.stage == stages.BALANCE:
        return f"for {listed(sorted(jobs))}" if jobs else "it was between two modes"
    owners = {key: _owner_of(outlook, key) for key in change.edits}
    added = {owners[key] for key, entry in change.edits.items() if entry is not None}
    removed = {owners[key] for key, entry in change.edits.items() if entry is None}
    served = sorted(key for key, claim in jobs.items() if claim.owner in added)
    parts = (
        served and f"for {listed(served)}",
        removed and f"old rules of {listed(sorted(removed))}",
    )
    return "; ".join(map(str, filter(None, parts)))


def _owner_of(outlook: Outlook, key: Key) -> str:
    if key.table != INTERFACE:
        return owner_in(key.name)
    found = (t.prefix.owner for t in outlook.view.addresses.possible if t.name == key.name)
    port = PortId(outlook.target.switch, key.port)
    return next(found, None) or outlook.grants.granted.owner_of[port]
