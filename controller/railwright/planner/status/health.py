"""Works out a switch's `Ready` condition: whether it has converged and, if not, why."""

from collections.abc import Iterator

from railwright.api.reasons import Reason
from railwright.api.scalars import RELEASES
from railwright.common.text import counted, listed, numbered
from railwright.compiler import drain, markers
from railwright.configdb.config import OURS, edited, entries
from railwright.configdb.interfaces import ports_under
from railwright.configdb.invalid import blocking_errors
from railwright.isolation.backend import BUDGET_HINT
from railwright.planner import stages, steps
from railwright.planner.causes import REPLACING
from railwright.planner.context import SwitchContext
from railwright.planner.model import Condition, Ready, Refused, Waiting, worst
from railwright.planner.rollout import clearance
from railwright.planner.static.prerequisites import Repair
from railwright.planner.status import vrfs
from railwright.planner.switches import drift
from railwright.topology.cabling import in_order
from railwright.topology.topology import Topology

LEFT_OPEN = Reason.NO_DEFAULT_DENY, Reason.LOGINS_OPEN, Reason.VRF_MOVE_PAUSED, Reason.UNUSED_VRF
ISOLATION_OPEN = Refused(
    Reason.ISOLATION_OPEN,
    "owners can reach each other until someone runs `railwright isolation close`",
)
SEE_THE_SWITCH = "that Switch's status has the details"
"""What a tenant is told, since a switch's errors and rule names may be about any owner."""
_URGENT = "URGENT, owners may reach each other"


def is_enforcing(context: SwitchContext, *, is_running: bool = False) -> bool:
    """Whether its setup is bound and its deny rules are Active, or under Audit their stand-ins."""
    isolation = context.view.isolation
    return _is_bound(context) and isolation.is_enforcing(context.topology, is_running=is_running)


def is_closed(context: SwitchContext) -> bool:
    """Whether its hosts need a permit to reach others."""
    view = context.view
    return (
        _is_bound(context) and view.isolation.is_closed(context.topology) and not view.vrfs.exposed
    )


def _is_bound(context: SwitchContext) -> bool:
    return not (context.compiled.unbound or context.view.is_outdated)


def is_serving(condition: Condition) -> bool:
    """Whether the switch has all that jobs need of it."""
    return isinstance(condition, Ready) or condition.reason in LEFT_OPEN


def why_not_ours(context: SwitchContext) -> Condition | None:
    """Returns why this switch must not be written to, whatever the Fabric allows."""
    facts = context.view.facts
    if context.switch in context.topology.unaddressable:
        return Refused(Reason.SAME_ENDPOINT, "another Switch has its address and port; correct one")
    if facts.is_too_old:
        problem = f"it runs {facts.version}, whose GCU can drop a removal and report success"
        hint = f"upgrade it to {RELEASES[0]} or later"
        return Refused(Reason.UNSUPPORTED_VERSION, f"{problem}; {hint}")
    if context.opening is not None:
        return None
    if context.is_someone_elses:
        message = "an operator manages it; change the cluster instead"
        return Refused(Reason.MANAGED_BY_OPERATOR, message)
    if context.view.has(markers.OPEN) and not context.is_unmanaging:
        return ISOLATION_OPEN
    return None


def _unread(context: SwitchContext) -> Condition | None:
    view = context.view
    if view.is_anothers:
        return Refused(Reason.SAME_SWITCH, view.read_error)
    if view.read_error or not view.was_read:
        return Waiting(Reason.SWITCH_UNREAD, view.read_error or "it has not been read yet")
    return None


def why_unwritten(context: SwitchContext) -> Condition | None:
    policy = write_policy(context.topology)
    if not policy and context.mode == "Observe":
        policy = Waiting(Reason.OBSERVING, "its mode is Observe, so nothing is written")
    return _unread(context) or policy or why_not_ours(context)


def write_policy(topology: Topology) -> Condition | None:
    fabric = topology.fabric.spec
    if topology.is_open:
        return ISOLATION_OPEN
    if fabric.mode == "Observe":
        return Waiting(Reason.OBSERVING, "the Fabric's mode is Observe, so nothing is written")
    if fabric.suspend:
        return Waiting(Reason.SUSPENDED, "the Fabric is suspended, so nothing is written")
    return None


def stuck_owners(context: SwitchContext) -> list[str]:
    """Returns the owners whose rules do not fit, where no removal is coming to make room."""
    if context.view.flight or context.view.is_programming or context.has_room:
        return []
    return [] if context.rules.permits else context.rules.over_budget


def invalid_entries(context: SwitchContext) -> Condition | None:
    if context.compiled.is_unpatchable:
        return next(unpatchable(context))
    errors = context.view.errors(context.release)
    foreign = [error for error in errors if f"|{OURS}" not in error.partition(":")[0]]
    return blocked_by(foreign) if foreign else None


def unpatchable(context: SwitchContext) -> Iterator[Condition]:
    """Yields why the GCU refuses every Set. What only the site can fix comes first."""
    compiled, view = context.compiled, context.view
    if not compiled.is_unpatchable:
        return
    repair = next((s for s in compiled.features if isinstance(s, Repair)), None)
    repaired = edited(view.config, repair.edits if repair else {})
    if errors := blocking_errors(repaired, context.release):
        yield blocked_by(errors)
    if repair:
        condition = clearance.obstacle(context, repair)
        if condition.reason == Reason.NEEDS_CONSENT:
            how = clearance.how_to_approve(context, "--allow-repair")
            condition = Refused(Reason.NEEDS_REPAIR, f"to have it repaired over SSH, {how}")
        yield condition.reworded(f"{repair.cause}, so no rule can come or go; ")


def blocked_by(errors: list[str]) -> Condition:
    problem = "its GCU refuses every patch until these are fixed by hand"
    return Refused(Reason.INVALID_ENTRIES, f"{problem}: {numbered(errors)}")


def isolation_obstacles(context: SwitchContext, owner: str | None = None) -> Iterator[Condition]:
    view = context.view
    if breaches := listed(drift.breaches(context), 2):
        failure = next(iter(view.failures.values()), "")
        repair = f"; the last Set failed: {failure}" if failure else ""
        repair += "".join(f"; {condition.message}" for condition in unpatchable(context))
        yield Refused(Reason.ISOLATION_BROKEN, f"{_URGENT}: {breaches}{repair}")
    yield from unpatchable(context)
    for name in view.isolation.rejected(owner):
        hint = "see the switch's log; if the ASIC is full, lower isolation.ruleBudget"
        yield Refused(Reason.RULE_REJECTED, f"STATE_DB reports {name} as Inactive; {hint}")
    if stuck := [other for other in stuck_owners(context) if owner in (None, other)]:
        problem = f"the new rules of {listed(stuck)} do not fit beside the old"
        yield Refused(Reason.RULE_BUDGET_EXCEEDED, f"{problem}; {BUDGET_HINT}")
    for stage, error in view.failures.items():
        affects_owner = not owner or stage not in (stages.TUNE, stages.BALANCE, stages.ALLOW)
        if affects_owner and stage not in stages.STAGED and stage in steps.pending_stages(context):
            again = f"the {stage} Set failed, and will be tried again: {error}"
            yield invalid_entries(context) or Waiting(Reason.SET_FAILED, again)
    if pending := listed(view.isolation.pending, 1):
        yield Waiting(Reason.PROGRAMMING, f"{pending} is Pending creation; the ASIC may be full")
    claims = context.allocator.claims
    unserved = () if context.has_room else context.rules.unserved
    if held := listed(key for key in unserved if not context.allocator.is_served(claims[key])):
        yield Waiting(Reason.NOT_ENFORCING, f"its deny rules are not written while {held} waits")


def of_switch(context: SwitchContext) -> Condition:
    if condition := _unread(context) or why_not_ours(context):
        return condition
    if context.opening is not None:
        return next(unpatchable(context), None) or _progress(context) or _opened(context)
    if context.is_unmanaging:
        if blocked := next(unpatchable(context), None):
            return blocked
        return worst(_static_obstacles(context), _progress(context) or _unmanaged(context))
    if context.in_maintenance:
        condition = _of_drain(context)
    else:
        condition = worst(_switch_obstacles(context), _left_open(context) or _at_rest(context))
    unwritable = why_unwritten(context)
    if unwritable and isinstance(condition, Waiting) and condition.reason != Reason.MAINTENANCE:
        message = unwritable.message + _rule_count(context)
        return invalid_entries(context) or Waiting(unwritable.reason, message)
    return condition


def phase(context: SwitchContext, condition: Condition) -> str:
    """Returns how far a switch has got towards its state."""
    view, topology = context.view, context.topology
    if context.in_maintenance:
        routes = context.is_drained_by_routing and not drain.is_drained(topology, view.config)
        return Reason.DRAINING if view.owners or (routes and view.was_read) else Reason.MAINTENANCE
    return "Active" if view.saved.joined or is_serving(condition) else "Joining"


def _rule_count(context: SwitchContext) -> str:
    name, budget = context.switch, context.allocator.budget
    if not context.compiled.has_hosts:
        return ""
    return f"; it would hold {counted(budget.needed(name), 'rule')}, of {budget.of(name):,} allowed"


def _at_rest(context: SwitchContext) -> Condition:
    if context.mode != "Audit" or not context.compiled.has_hosts:
        return Ready(Reason.CONVERGED, "it reads back as it should be")
    packets = context.view.would_drop
    if packets is None:
        hint = "run `counterpoll acl enable`"
        return Ready(Reason.AUDITING, f"it drops nothing, and counts nothing: {hint}")
    dropped = counted(packets, "packet")
    return Ready(Reason.AUDITING, f"it drops nothing; enforcing would have dropped {dropped}")


def _opened(context: SwitchContext) -> Condition:
    if not context.opening:
        return Ready(Reason.CLOSING, "its deny rules may come back")
    if context.view.isolation.may_deny:
        return Waiting(Reason.PROGRAMMING, "STATE_DB still lists its deny rules")
    return Ready(Reason.OPENED, "it drops nothing")


def _unmanaged(context: SwitchContext) -> Condition:
    if obstacle := next(vrfs.of_switch(context), None):
        return obstacle
    if context.view.isolation.status:
        return Waiting(Reason.PROGRAMMING, "STATE_DB still lists its rules")
    if kept := [key for key, _ in entries(context.view.config) if key.ours]:
        return Ready(Reason.PROFILES_KEPT, f"it is unmanaged, but keeps {listed(kept, 2)}, in use")
    return Ready(Reason.UNMANAGED, "it is as it was found")


def _of_drain(context: SwitchContext) -> Condition:
    view = context.view
    if view.owners:
        owners = listed(sorted(view.owners))
        draining = Waiting(Reason.DRAINING, f"it takes no new job, and still has rules of {owners}")
        return worst(isolation_obstacles(context), draining)
    if context.is_drained_by_routing and not drain.is_drained(context.topology, view.config):
        if served := context.partners().cut_off():
            problem = f"it is not drained, since {served} would have no other way"
            hint = "give it one, or drain this switch by hand"
            return Refused(Reason.LAST_PATH, f"{problem}; {hint}")
        if not drain.drain_field(view.config) or context.mode == "Audit":
            is_auditing = context.mode == "Audit"
            why = "its mode is Audit" if is_auditing else "CONFIG_DB does not steer its BGP"
            return Refused(Reason.CANNOT_DRAIN, f"it is not drained, since {why}; drain it by hand")
        if missed := listed(drain.left_by_hand(context.topology, view.config), 2):
            problem = f"it was drained by hand, but not in {missed}"
            return Refused(Reason.CANNOT_DRAIN, f"{problem}; set graceful_shutdown there too")
        draining = Waiting(Reason.PROGRESSING, "it is being drained")
        return worst(isolation_obstacles(context), draining)
    if breaches := listed(drift.breaches(context), 2):
        hint = "set it to Active to repair that"
        return Refused(Reason.ISOLATION_BROKEN, f"{_URGENT}: {breaches}; {hint}")
    if blocked := next(unpatchable(context), None):
        return blocked
    if view.isolation.is_replacing and context.mode == "Enforce":
        problem = "it is drained, and keeps an earlier release's tables, which let tunnels through"
        return Refused(Reason.NO_DEFAULT_DENY, f"{problem}; set it to Active to upgrade them")
    return Waiting(Reason.MAINTENANCE, "it is drained, and is only read")


def _progress(context: SwitchContext) -> Condition | None:
    change = context.view.flight or next(steps.changes(context), None)
    if change and (error := context.view.failures.get(change.stage)):
        return Waiting(Reason.SET_FAILED, f"the {change.stage} Set failed: {error}")
    return Waiting(Reason.PROGRESSING, f"the {change.stage} stage is under way") if change else None


def _switch_obstacles(context: SwitchContext) -> Iterator[Condition]:
    view, compiled = context.view, context.compiled
    yield from isolation_obstacles(context)
    grouped = set[str]().union(*ports_under(view.config).values())
    if ports := in_order(port for port in compiled.mismatches if port.name in grouped):
        problem = f"{ports[0].name}: {compiled.mismatches[ports[0]]}"
        problem += f" (also {listed(port.name for port in ports[1:])})" if ports[1:] else ""
        yield Refused(Reason.PORT_UNUSABLE, f"{problem}; correct the Switch or the port")
    yield from _static_obstacles(context)
    if progress := _progress(context):
        yield progress
    yield from vrfs.of_switch(context)
    if view.is_programming:
        yield Waiting(Reason.PROGRAMMING, "STATE_DB has yet to confirm its rules")
    stale = context.rules.stale
    if spared := listed(owner for owner in stale if owner in context.allocator.spared):
        yield Refused(Reason.REVOCATION_PAUSED, f"the old rules of {spared} stay; see the Fabric")
    if frozen := listed(owner for owner in stale if context.allocator.is_frozen(owner)):
        problem = f"the old rules of {frozen} stay while one of its ports is unusable"
        yield Refused(Reason.PORT_UNUSABLE, f"{problem}; correct the Switch or end that job")
    if stale:
        yield Waiting(Reason.PROGRESSING, f"old rules of {listed(stale)} remain")
    if compiled.has_hosts and not view.is_programming:
        for what in context.rules.unfit:
            yield Refused(Reason.RULE_BUDGET_EXCEEDED, f"{what}; {BUDGET_HINT}")
    if compiled.has_hosts and not is_enforcing(context):
        yield Waiting(Reason.NOT_ENFORCING, "its deny rules are not in force")
    if compiled.has_hosts and view.isolation.is_replacing:
        yield Waiting(Reason.PROGRESSING, REPLACING)


def _left_open(context: SwitchContext) -> Condition | None:
    """Reports what an otherwise converged switch still lets hosts reach."""
    waiting = {feature.name: feature for feature in clearance.left_open(context)}
    found = []
    if stages.DENY in waiting:
        packets = context.view.would_drop
        count = "run `counterpoll acl enable` to count it"
        count = count if packets is None else f"{counted(packets, 'packet')} so far"
        problem = f"hosts can still reach whatever lies outside the protected prefixes ({count})"
        hint = "declare isolation.services, and then approve"
        found.append((Reason.NO_DEFAULT_DENY, f"{problem}; {hint}"))
    if feature := waiting.get(stages.LOGINS):
        problem = "its logins are more open than they should be"
        until = f"until you approve the change that would {feature.caution}"
        found.append((Reason.LOGINS_OPEN, f"{problem} {until}"))
    if problem := context.compiled.static.open_logins:
        found.append((Reason.LOGINS_OPEN, problem))
    if problem := vrfs.paused_move(context):
        found.append((Reason.VRF_MOVE_PAUSED, problem))
    if feature := waiting.get(stages.VRFS):
        unused = listed(sorted(feature.removed_vrfs))
        found.append((Reason.UNUSED_VRF, f"no valid Tenant has {unused}, so it is to be removed"))
    if not found:
        return None
    message = ". Also, ".join(message for _, message in found)
    hint = f". To approve, {clearance.how_to_approve(context)}" if waiting else ""
    return (Waiting if why_unwritten(context) else Refused)(found[0][0], message + hint)


def _static_obstacles(context: SwitchContext) -> Iterator[Condition]:
    static = context.compiled.static
    waiting = clearance.left_open(context)
    features = (feature for feature in context.compiled.features if feature not in waiting)
    conditions = [clearance.obstacle(context, feature) for feature in features]
    if static.problem:
        problem = f"its static configuration is left as it is: {static.problem}"
        conditions.insert(0, Refused(Reason.BASE_HELD, problem))
    drained = "; it stays drained until then" if context.view.has(markers.DRAINED) else ""
    yield from (type(one)(one.reason, one.message + drained) for one in conditions)
    if static.unsupported:
        yield Refused(Reason.UNSUPPORTED, "; ".join(static.unsupported))
