"""Whether a switch is as it should be, and if not, what stands in the way."""

from collections.abc import Iterator

from railwright.api.fabric import FabricSpec
from railwright.api.faults import listed
from railwright.compiler.isolation import FAMILIES, FEWER_RULES, drops
from railwright.configdb.config import natural
from railwright.plan.model import ACTIVE, INACTIVE, Ready, Refused, Verdict, Waiting, worst
from railwright.plan.steps import TUNE, Outlook


def enforces(outlook: Outlook) -> bool:
    """Whether the tables are bound and the drops Active, so that only permits let anything by."""
    view, wanted = outlook.view, drops(outlook.topology)
    tables = {FAMILIES[drop.prefix.version].table for drop in wanted}
    return (
        not outlook.compiled.binding
        and all(view.status.get(table) == ACTIVE for table in tables)
        and wanted <= set(view.in_force().values())
    )


def hands_off(outlook: Outlook) -> Verdict | None:
    """Why this switch is not to be written to, whatever the Fabric allows."""
    name = outlook.target.switch
    if outlook.topology.switches[name].spec.state == "Maintenance":
        return Waiting("Maintenance", "it is in Maintenance, so it is only read")
    if name in outlook.topology.unaddressable:
        return Refused("SameEndpoint", "another Switch has its address and port; correct one")
    if outlook.is_someone_elses:
        return Refused("ManagedByOperator", "an operator manages it; change the cluster instead")
    return None


def why_unwritten(outlook: Outlook) -> Verdict | None:
    view = outlook.view
    if view.read_error or not view.was_read:
        return Waiting("SwitchUnread", view.read_error or "it has not been read yet")
    return write_policy(outlook.topology.fabric.spec) or hands_off(outlook)


def write_policy(fabric: FabricSpec) -> Verdict | None:
    if fabric.mode == "Observe":
        return Waiting("Observing", "the Fabric's mode is Observe, so nothing is written")
    if fabric.suspend:
        return Waiting("Suspended", "the Fabric is suspended, so nothing is written")
    return None


def stuck_owners(outlook: Outlook) -> list[str]:
    """Owners that lack room, where no removal is coming to make any."""
    view, rules = outlook.view, outlook.rules
    return [] if rules.permits or view.flight or view.is_programming else rules.cramped


def isolation_obstacles(outlook: Outlook, owner: str | None = None) -> Iterator[Verdict]:
    view = outlook.view
    for name, status in view.status.items():
        rule = view.rules.get(name)
        if status == INACTIVE and not (owner and rule and rule.forwards and rule.owner != owner):
            remedy = "see the switch's log; if the ASIC is full, lower isolation.ruleBudget"
            yield Refused("RuleRejected", f"STATE_DB reports {name} as Inactive; {remedy}")
    if stuck := [other for other in stuck_owners(outlook) if owner in (None, other)]:
        problem = f"the new rules of {listed(stuck)} do not fit beside the old"
        yield Refused("RuleBudgetExceeded", f"{problem}; {FEWER_RULES}")
    for stage, error in view.failures.items():
        if stage in outlook.pending_stages and (stage != TUNE or not owner):
            yield Waiting("SetFailed", f"the {stage} Set failed, and will be tried again: {error}")
    if full := [name for name, status in view.status.items() if status == "Pending creation"]:
        yield Waiting("Programming", f"{listed(full, 1)} is Pending creation; the ASIC may be full")
    claims = outlook.grants.claims
    if held := [key for key in outlook.rules.unserved if not outlook.grants.is_served(claims[key])]:
        yield Waiting("NotEnforcing", f"its drops are not written while {listed(held)} waits")


def of_switch(outlook: Outlook, allow_disruption: bool) -> Verdict:
    view = outlook.view
    unwritable = why_unwritten(outlook)
    if unwritable and (view.read_error or not view.was_read or hands_off(outlook)):
        return unwritable
    converged = Ready("Converged", "it reads back as it should be")
    verdict = worst(_switch_obstacles(outlook, allow_disruption), converged)
    return unwritable if unwritable and isinstance(verdict, Waiting) else verdict


def _switch_obstacles(outlook: Outlook, allow_disruption: bool) -> Iterator[Verdict]:
    view, base = outlook.view, outlook.compiled.base
    yield from isolation_obstacles(outlook)
    if base.problem:
        yield Refused("BaseHeld", f"its base is left as it is: {base.problem}")
    for section in outlook.compiled.sections:
        if section.needs_reload:
            remedy = "load the output of `railwright render --current` with `config reload`"
            problem = f"{section.name} needs reload: {section.needs_reload}"
            yield Refused("NeedsReload", f"{problem}; {remedy}")
        elif section.interrupts and not allow_disruption:
            what = listed(sorted(section.interrupts, key=natural))
            problem = f"the {section.name} change would interrupt {what}"
            yield Refused("NeedsConsent", f"{problem}; see `railwright apply --allow-disruption`")
    if change := view.flight or next(outlook.changes(allow_disruption), None):
        yield Waiting("Progressing", f"the {change.stage} stage is under way")
    if view.is_programming:
        yield Waiting("Programming", "STATE_DB has yet to confirm its rules")
    if frozen := [owner for owner in outlook.rules.stale if outlook.grants.is_frozen(owner)]:
        problem = f"the old rules of {listed(frozen)} stay while one of its ports is unusable"
        yield Refused("PortUnusable", f"{problem}; correct the Switch or end that job")
    if outlook.rules.stale:
        yield Waiting("Progressing", f"old rules of {listed(outlook.rules.stale)} remain")
    if base.isolation and not enforces(outlook):
        yield Waiting("NotEnforcing", "its drops are not in force")
