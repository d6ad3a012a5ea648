"""Whether a switch is as it should be, and if not, what stands in the way."""

from collections.abc import Iterator

from railwright.api.faults import counted, listed, numbered
from railwright.api.scalars import RELEASES
from railwright.compiler import drain, markers
from railwright.compiler.drops import Drop, drops
from railwright.compiler.isolation import FEWER_RULES
from railwright.configdb.config import OURS, edited, entries
from railwright.configdb.invalid import blocking_faults
from railwright.fabric.identity import memberships
from railwright.fabric.renaming import SAME_SWITCH
from railwright.fabric.topology import Topology, in_order
from railwright.plan import clearance, drift, stages, steps
from railwright.plan.model import ACTIVE, INACTIVE, Ready, Refused, Verdict, Waiting, worst
from railwright.plan.outlook import Outlook
from railwright.plan.prerequisites import Repair
from railwright.plan.replacement import REPLACING

AUDITING, ISOLATION_BROKEN, PROFILES_KEPT = "Auditing", "IsolationBroken", "ProfilesKept"
NEEDS_REPAIR = "NeedsRepair"
LEFT_OPEN = NO_DEFAULT_DENY, LOGINS_OPEN = "NoDefaultDeny", "LoginsOpen"
ISOLATION_OPEN = Refused(
    "IsolationOpen", "owners can reach each other until someone runs `railwright isolation close`"
)
SEE_THE_SWITCH = "that Switch's status has the details"
"""For a tenant. A switch's own words, and its rules' names, may be about any owner."""
_URGENT = "URGENT, owners may reach each other"


def is_guarded(outlook: Outlook, *, released: bool = False) -> bool:
    """Whether the tables are bound and the drops Active, or under Audit their stand-ins.

    A job that runs does not answer for what an upgrade has yet to add.
    """
    view = outlook.view
    wanted = {
        drop
        for drop in drops(outlook.topology, outlook.target.switch, is_counting=view.is_counting)
        if drop.layer == "protected" or not drop.audit
        if not released or drop.layer != "final" or drop in view.enforced
        if not (released and view.is_upgrading and not drop.is_by_address)
    }
    return _are_in_force(outlook, wanted)


def is_closed(outlook: Outlook) -> bool:
    """Whether its hosts need a permit to reach others. The final drop covers any new prefix."""
    every = drops(outlook.topology, outlook.target.switch)
    return _are_in_force(outlook, {d for d in every if d.layer != "protected"}) or is_guarded(
        outlook, released=True
    )


def _are_in_force(outlook: Outlook, wanted: set[Drop]) -> bool:
    view = outlook.view
    active = {r for table, r in view.placed_in_force if view.status.get(table.name) == ACTIVE}
    return not (outlook.compiled.unbound or view.is_outdated) and wanted <= active


def is_serving(verdict: Verdict) -> bool:
    """Whether the switch has all that jobs need of it."""
    return isinstance(verdict, Ready) or verdict.reason in LEFT_OPEN


def hands_off(outlook: Outlook) -> Verdict | None:
    """Why this switch is not to be written to, whatever the Fabric allows."""
    facts = outlook.view.facts
    if outlook.target.switch in outlook.topology.unaddressable:
        return Refused("SameEndpoint", "another Switch has its address and port; correct one")
    if facts.is_too_old:
        problem = f"it runs {facts.version}, whose updater can drop a removal and report success"
        return Refused("UnsupportedVersion", f"{problem}; upgrade it to {RELEASES[0]} or later")
    if outlook.opening is not None:
        return None
    if outlook.is_someone_elses:
        return Refused("ManagedByOperator", "an operator manages it; change the cluster instead")
    if outlook.view.has(markers.OPEN) and not outlook.handing_back:
        return ISOLATION_OPEN
    return None


def _unread(outlook: Outlook) -> Verdict | None:
    view = outlook.view
    if view.is_anothers:
        return Refused(SAME_SWITCH, view.read_error)
    is_unread = view.read_error or not view.was_read
    return (
        Waiting("SwitchUnread", view.read_error or "it has not been read yet")
        if is_unread
        else None
    )


def why_unwritten(outlook: Outlook) -> Verdict | None:
    policy = write_policy(outlook.topology)
    if not policy and outlook.mode == "Observe":
        policy = Waiting("Observing", "its mode is Observe, so nothing is written")
    return _unread(outlook) or policy or hands_off(outlook)


def write_policy(topology: Topology) -> Verdict | None:
    fabric = topology.fabric.spec
    if topology.is_open:
        return ISOLATION_OPEN
    if fabric.mode == "Observe":
        return Waiting("Observing", "the Fabric's mode is Observe, so nothing is written")
    if fabric.suspend:
        return Waiting("Suspended", "the Fabric is suspended, so nothing is written")
    return None


def stuck_owners(outlook: Outlook) -> list[str]:
    """Owners that lack room, where no removal is coming to make any."""
    if outlook.view.flight or outlook.view.is_programming or outlook.is_untroubled:
        return []
    return [] if outlook.rules.permits else outlook.rules.cramped


def invalid_entries(outlook: Outlook) -> Verdict | None:
    view, spec = outlook.view, outlook.topology.switches[outlook.target.switch].spec
    if outlook.compiled.is_unpatchable:
        return next(unpatchable(outlook))
    faults = view.faults(view.facts.release(spec.sonic_version))
    foreign = [fault for fault in faults if f"|{OURS}" not in fault.partition(":")[0]]
    return blocked_by(foreign) if foreign else None


def unpatchable(outlook: Outlook) -> Iterator[Verdict]:
    """Why it is sent no Set. What only the site can mend is named first."""
    compiled, view = outlook.compiled, outlook.view
    if not compiled.is_unpatchable:
        return
    release = view.facts.release(
        outlook.topology.switches[outlook.target.switch].spec.sonic_version
    )
    repair = next((s for s in compiled.sections if isinstance(s, Repair)), None)
    if faults := blocking_faults(edited(view.config, repair.edits if repair else {}), release):
        yield blocked_by(faults)
    if repair:
        verdict = clearance.obstacle(outlook, repair)
        if verdict.reason == "NeedsConsent":
            consent = clearance.how_to_consent(outlook, "--allow-repair")
            verdict = Refused(NEEDS_REPAIR, f"to have it repaired over SSH, {consent}")
        yield verdict.reworded(f"{repair.cause}, so no rule can come or go; ")


def blocked_by(faults: list[str]) -> Verdict:
    problem = "its updater refuses every patch until these are mended by hand"
    return Refused("InvalidEntries", f"{problem}: {numbered(faults)}")


def isolation_obstacles(outlook: Outlook, owner: str | None = None) -> Iterator[Verdict]:
    view = outlook.view
    if breaches := listed(drift.breaches(outlook), 2):
        failure = next(iter(view.failures.values()), "")
        repair = f"; the last Set failed: {failure}" if failure else ""
        repair += "".join(f"; {verdict.message}" for verdict in unpatchable(outlook))
        yield Refused(ISOLATION_BROKEN, f"{_URGENT}: {breaches}{repair}")
    yield from unpatchable(outlook)
    for name, status in view.status.items():
        rule = view.rules.get(name)
        if status == INACTIVE and not (owner and rule and not rule.drops and rule.owner != owner):
            remedy = "see the switch's log; if the ASIC is full, lower isolation.ruleBudget"
            yield Refused("RuleRejected", f"STATE_DB reports {name} as Inactive; {remedy}")
    if stuck := [other for other in stuck_owners(outlook) if owner in (None, other)]:
        problem = f"the new rules of {listed(stuck)} do not fit beside the old"
        yield Refused("RuleBudgetExceeded", f"{problem}; {FEWER_RULES}")
    for stage, error in view.failures.items():
        concerns_owner = not owner or stage not in (stages.TUNE, stages.BALANCE, stages.ALLOW)
        if concerns_owner and stage not in stages.STAGED and stage in steps.pending_stages(outlook):
            again = f"the {stage} Set failed, and will be tried again: {error}"
            yield invalid_entries(outlook) or Waiting("SetFailed", again)
    if full := [name for name, status in view.status.items() if status == "Pending creation"]:
        yield Waiting("Programming", f"{listed(full, 1)} is Pending creation; the ASIC may be full")
    claims = outlook.grants.claims
    unserved = () if outlook.is_untroubled else outlook.rules.unserved
    if held := [key for key in unserved if not outlook.grants.is_served(claims[key])]:
        yield Waiting("NotEnforcing", f"its drops are not written while {listed(held)} waits")


def of_switch(outlook: Outlook) -> Verdict:
    if verdict := _unread(outlook) or hands_off(outlook):
        return verdict
    if outlook.opening is not None or outlook.handing_back:
        for verdict in unpatchable(outlook):
            return verdict
    if outlook.opening is not None:
        return _progress(outlook) or _opened(outlook)
    if outlook.handing_back:
        return worst(_base_obstacles(outlook), _progress(outlook) or _handed_back(outlook))
    if outlook.in_maintenance:
        verdict = _of_drain(outlook)
    else:
        verdict = worst(_switch_obstacles(outlook), _left_open(outlook) or _at_rest(outlook))
    unwritable = why_unwritten(outlook)
    if unwritable and isinstance(verdict, Waiting) and verdict.reason != "Maintenance":
        return invalid_entries(outlook) or Waiting(
            unwritable.reason, unwritable.message + _fit(outlook)
        )
    return verdict


def phase(outlook: Outlook, verdict: Verdict) -> str:
    """How far a switch has got towards its state."""
    view = outlook.view
    if outlook.in_maintenance:
        routes = outlook.is_drained_by_routing and not drain.is_drained(view.config)
        return "Draining" if view.may_permit or (routes and view.was_read) else "Maintenance"
    return "Active" if view.memory.joined or is_serving(verdict) else "Joining"


def _fit(outlook: Outlook) -> str:
    name, budget = outlook.target.switch, outlook.grants.budget
    if not outlook.compiled.base.isolation:
        return ""
    return f"; it would hold {counted(budget.needed(name), 'rule')}, of {budget.of(name):,} allowed"


def _at_rest(outlook: Outlook) -> Verdict:
    if outlook.mode != "Audit" or not outlook.compiled.base.isolation:
        return Ready("Converged", "it reads back as it should be")
    packets = outlook.view.would_drop
    if packets is None:
        return Ready(AUDITING, "it drops nothing, and counts nothing: run `counterpoll acl enable`")
    return Ready(
        AUDITING, f"it drops nothing; enforcing would have dropped {counted(packets, 'packet')}"
    )


def _opened(outlook: Outlook) -> Verdict:
    if not outlook.opening:
        return Ready("Closing", "its drops may come back")
    if any(rule.drops for _, rule in outlook.view.possible):
        return Waiting("Programming", "STATE_DB still lists its drops")
    return Ready("Opened", "it drops nothing")


def _handed_back(outlook: Outlook) -> Verdict:
    if outlook.view.status:
        return Waiting("Programming", "STATE_DB still lists its rules")
    if kept := [key for key, _ in entries(outlook.view.config) if key.ours]:
        return Ready(PROFILES_KEPT, f"it is handed back, but keeps {listed(kept, 2)}, in use")
    return Ready("Unmanaged", "it is as it was found")


def _of_drain(outlook: Outlook) -> Verdict:
    view = outlook.view
    if view.may_permit:
        owners = listed(sorted(view.owners))
        draining = Waiting("Draining", f"it takes no new job, and still has rules of {owners}")
        return worst(isolation_obstacles(outlook), draining)
    if outlook.is_drained_by_routing and not drain.is_drained(view.config):
        if served := outlook.partners().cut_off():
            problem = f"it is not drained, since {served} would have no other way"
            return Refused("LastPath", f"{problem}; give it one, or drain this switch by hand")
        if not drain.lever_of(view.config) or outlook.mode == "Audit":
            why = (
                "its mode is Audit"
                if outlook.mode == "Audit"
                else "CONFIG_DB does not steer its BGP"
            )
            return Refused("CannotDrain", f"it is not drained, since {why}; drain it by hand")
        return worst(isolation_obstacles(outlook), Waiting("Progressing", "it is being drained"))
    if breaches := listed(drift.breaches(outlook), 2):
        return Refused(ISOLATION_BROKEN, f"{_URGENT}: {breaches}; set it to Active to repair that")
    if blocked := next(unpatchable(outlook), None):
        return blocked
    if view.tables.outgoing and outlook.mode == "Enforce":
        problem = "it is drained, and keeps an earlier release's tables, which let tunnels through"
        return Refused(NO_DEFAULT_DENY, f"{problem}; set it to Active to upgrade them")
    return Waiting("Maintenance", "it is drained, and is only read")


def _progress(outlook: Outlook) -> Verdict | None:
    change = outlook.view.flight or next(steps.changes(outlook), None)
    if change and (error := outlook.view.failures.get(change.stage)):
        return Waiting("SetFailed", f"the {change.stage} Set failed: {error}")
    return Waiting("Progressing", f"the {change.stage} stage is under way") if change else None


def _switch_obstacles(outlook: Outlook) -> Iterator[Verdict]:
    view, compiled = outlook.view, outlook.compiled
    yield from isolation_obstacles(outlook)
    grouped = memberships(view.config)
    for port in in_order(port for port in compiled.misfits if port.name in grouped)[:1]:
        others = [p.name for p in in_order(compiled.misfits) if p.name in grouped and p != port]
        also = f"; nor can {listed(others)}" if others else ""
        remedy = "route it, or remove it from the Switch"
        yield Refused("PortUnusable", f"{port.name}: {compiled.misfits[port]}{also}; {remedy}")
    yield from _base_obstacles(outlook)
    if progress := _progress(outlook):
        yield progress
    if view.is_programming:
        yield Waiting("Programming", "STATE_DB has yet to confirm its rules")
    if spared := [owner for owner in outlook.rules.stale if owner in outlook.grants.spared]:
        yield Refused("RevocationPaused", f"the old rules of {listed(spared)} stay; see the Fabric")
    if frozen := [owner for owner in outlook.rules.stale if outlook.grants.is_frozen(owner)]:
        problem = f"the old rules of {listed(frozen)} stay while one of its ports is unusable"
        yield Refused("PortUnusable", f"{problem}; correct the Switch or end that job")
    if outlook.rules.stale:
        yield Waiting("Progressing", f"old rules of {listed(outlook.rules.stale)} remain")
    if compiled.base.isolation and not view.is_programming:
        yield from (
            Refused("RuleBudgetExceeded", f"{what}; {FEWER_RULES}") for what in outlook.rules.unfit
        )
    if compiled.base.isolation and not is_guarded(outlook):
        yield Waiting("NotEnforcing", "its drops are not in force")
    if compiled.base.isolation and view.tables.outgoing:
        yield Waiting("Progressing", REPLACING)


def _left_open(outlook: Outlook) -> Verdict | None:
    """The ways in which a switch that is otherwise right is still open."""
    waiting = {section.name: section for section in clearance.left_open(outlook)}
    found = []
    if stages.DENY in waiting:
        packets = outlook.view.would_drop
        count = (
            "run `counterpoll acl enable` to count it"
            if packets is None
            else f"{counted(packets, 'packet')} so far"
        )
        problem = f"hosts can still reach whatever lies outside the protected prefixes ({count})"
        found.append((NO_DEFAULT_DENY, f"{problem}; declare isolation.services, and then consent"))
    if section := waiting.get(stages.LOGINS):
        problem = "its logins are more open than they should be"
        found.append((LOGINS_OPEN, f"{problem} until you consent to {section.caution}"))
    if problem := outlook.compiled.base.open_logins:
        found.append((LOGINS_OPEN, problem))
    if not found:
        return None
    message = ". Also, ".join(message for _, message in found)
    remedy = f". To consent, {clearance.how_to_consent(outlook)}" if waiting else ""
    return (Waiting if why_unwritten(outlook) else Refused)(found[0][0], message + remedy)


def _base_obstacles(outlook: Outlook) -> Iterator[Verdict]:
    base = outlook.compiled.base
    waiting = clearance.left_open(outlook)
    verdicts = [
        clearance.obstacle(outlook, s) for s in outlook.compiled.sections if s not in waiting
    ]
    if base.problem:
        verdicts.insert(0, Refused("BaseHeld", f"its base is left as it is: {base.problem}"))
    drained = "; it stays drained until then" if outlook.view.has(markers.DRAINED) else ""
    yield from (type(verdict)(verdict.reason, verdict.message + drained) for verdict in verdicts)
    if base.unsupported:
        yield Refused("Unsupported", "; ".join(base.unsupported))
