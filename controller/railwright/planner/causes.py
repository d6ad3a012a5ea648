"""Explains why a Set is sent, for the history and for Events."""

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.compiler import tuning
from railwright.configdb.config import Key
from railwright.isolation.names import owner_in
from railwright.isolation.prefixes import INTERFACE
from railwright.planner import stages
from railwright.planner.context import SwitchContext
from railwright.planner.model import Change, Condition
from railwright.planner.static.compiled import Goal
from railwright.planner.switches import drift
from railwright.topology.cabling import PortId

REPLACING = "newer tables are replacing those of an earlier release"
_FIXED = {
    stages.FENCE: (Reason.FENCE, "so that no earlier Set can land later"),
    stages.RESTORE: (Reason.PORTS_LEFT_DOWN, "a change stopped with ports down or entries missing"),
    stages.BIND: (Reason.ISOLATION, "its host ports changed"),
    stages.GUARDS: (Reason.ISOLATION, "hosts must send nothing that a switch would unwrap"),
    stages.UNBIND: (Reason.ISOLATION, "newer tables have replaced these"),
    stages.ALLOW: (Reason.ISOLATION, "the Fabric's isolation.allow asks for it"),
    stages.AUDIT: (Reason.ISOLATION, "its mode is Audit"),
    stages.ENFORCE: (Reason.ISOLATION, "its mode is Enforce"),
    stages.DRAIN: (Reason.MAINTENANCE, "its state is Maintenance"),
    stages.UNDRAIN: (Reason.MAINTENANCE, "it is Active again, and its configuration reads back"),
    stages.REPAIR: (Reason.REPAIR, "its GCU refuses every patch because of these entries"),
    stages.POLICY: (Reason.UPGRADE, "BGP's policy takes the form that every release accepts"),
}
_CLOSING = {
    stages.LOGINS: "hosts must not log in to it",
    stages.DENY: "what no rule permits is to be dropped, and no longer counted",
}


def cause(context: SwitchContext, change: Change, goal: Goal) -> Condition:
    stage, fabric = change.stage, context.topology.fabric
    if context.opening is not None:
        command = "open" if context.opening else "close"
        return Condition(Reason.ISOLATION_OPEN, f"isolation {command}")
    if context.is_unmanaging:
        return Condition(Reason.UNMANAGE, "it is being unmanaged")
    if stage in (stages.BIND, stages.GUARDS, stages.ENFORCE, stages.PERMITS) and (
        found := listed(drift.breaches(context), 2)
    ):
        return Condition(Reason.ISOLATION_BROKEN, f"URGENT, and being repaired: {found}")
    if stage in (stages.BIND, stages.ENFORCE, stages.AUDIT) and context.view.isolation.is_replacing:
        return Condition(Reason.ISOLATION, REPLACING)
    if stage in _FIXED:
        return Condition(*_FIXED[stage])
    if stage == stages.UNDO and goal.undo:
        return Condition(Reason.UNDO, f"undoing {goal.undo.rollout}")
    if stage not in stages.STAGED:
        return Condition(Reason.JOBS, _jobs(context, change))
    plan = fabric.spec.rollout.approve
    approved = f", approved as {plan}" if context.rollout_state.approved else ""
    if stage in _CLOSING:
        return Condition(Reason.ISOLATION, _CLOSING[stage] + approved)
    if context.has_drifted(stage):
        entries = listed(change.edits, 2)
        return Condition(Reason.DRIFTED, f"repairing {entries}, which someone changed")
    return Condition(Reason.RESOURCES, f"the resources ask for it{approved}")


def _jobs(context: SwitchContext, change: Change) -> str:
    jobs = context.allocator.running_on(context.switch)
    if change.stage == stages.TUNE:
        spec, static = context.topology.fabric.spec, context.compiled.static
        winners = tuning.winners(spec, static, jobs).values()
        return f"for {listed(winners)}" if winners else "no job tunes it now"
    if change.stage == stages.BALANCE:
        return f"for {listed(sorted(jobs))}" if jobs else "it was between two modes"
    edits = context.view.vrfs.outside(change.edits)
    owners = {key: _owner_of(context, key) for key in edits if key.table in ("ACL_RULE", INTERFACE)}
    added = {owner for key, owner in owners.items() if edits[key] is not None}
    removed = {owner for key, owner in owners.items() if edits[key] is None}
    moved = [one for one in context.view.vrfs.interfaces.values() if one.key in change.edits]
    for port in (PortId(context.switch, one.ports[0]) for one in moved):
        added.update(filter(None, [context.allocator.granted.owner_of.get(port)]))
    served = sorted(key for key, claim in jobs.items() if claim.owner in added)
    parts = (
        served and f"for {listed(served)}",
        removed and f"old rules of {listed(sorted(removed))}",
        moved and f"moving {listed(one.name for one in moved)} between VRFs",
    )
    return "; ".join(map(str, filter(None, parts)))


def _owner_of(context: SwitchContext, key: Key) -> str:
    """Returns "" for an unowned port's own address, which a move that was cut short left out."""
    if key.table != INTERFACE:
        return owner_in(key.name)
    found = (t.prefix.owner for t in context.view.addresses.possible if t.name == key.name)
    port = PortId(context.switch, key.port)
    return next(found, None) or context.allocator.granted.owner_of.get(port, "")
