"""Says, by name, whether a claim or a switch is where it should be, and what stands in its way."""

from collections.abc import Callable, Iterator

from railwright.api.fabric import FabricSpec
from railwright.api.faults import counted, listed
from railwright.compiler import balancing, live
from railwright.compiler.isolation import FAMILIES, FEWER_RULES, Reach, drops
from railwright.configdb.config import natural
from railwright.fabric.claims import Claim
from railwright.fabric.topology import PortId, Target, in_order
from railwright.plan.grants import Grants
from railwright.plan.model import ACTIVE, INACTIVE, Ready, Refused, Verdict, Waiting
from railwright.plan.rules import covers
from railwright.plan.steps import TUNE, Outlook

Outlooks = Callable[[Target], Outlook]


def _worst(verdicts: Iterator[Verdict], otherwise: Verdict) -> Verdict:
    found = list(verdicts)
    return next((v for v in found if isinstance(v, Refused)), found[0] if found else otherwise)


def of_claim(key: str, grants: Grants, outlooks: Outlooks, *, released: bool) -> Verdict:
    """Once released, a claim answers only for its own ports: not for its tenant's next job."""
    claim = grants.claims[key]
    if not claim.ports:
        return Refused("NoPorts", "it claims no port on a switch that forwards")
    if obstacle := next(_port_obstacles(key, claim, grants), None):
        return obstacle
    own = Reach(grants.topology, claim.owner, claim.ports)
    peers = own if released else grants.granted.reach(claim.owner)
    leaves = set(peers.sources)
    if not released:
        # A peer may be running on a leaf that is not yet known, though we have not granted it.
        theirs = grants.assigned.reach(claim.owner).sources
        leaves.update(leaf for leaf in theirs if not grants.mentions.is_known(leaf))
    obstacles = (
        obstacle
        for leaf in sorted(leaves, key=natural)
        if (obstacle := _leaf_obstacle(outlooks(Target(leaf)), claim.owner, own, peers, released))
    )
    ports, switches = counted(len(claim.ports), "port"), counted(len(own.sources), "switch")
    return _worst(obstacles, Ready("Isolated", f"{ports} on {switches}, read back as Active"))


def _port_obstacles(key: str, claim: Claim, grants: Grants) -> Iterator[Verdict]:
    topology, owner = grants.topology, claim.owner

    def among(test: Callable[[PortId], object]) -> list[PortId]:
        return in_order(filter(test, claim.ports))

    def names(ports: list[PortId]) -> str:
        return listed(map(topology.describe, ports), 2)

    if ports := among(lambda port: grants.assigned.owner_of[port] != owner):
        rivals = (k for k in grants.claimants[ports[0]] if grants.claims[k].owner != owner)
        yield Refused(
            "PortConflict",
            f"{names(ports)}: also claimed by {listed(sorted(rivals))}. A port has one owner; "
            "give each job whole nodes",
        )
    if ports := among(lambda port: not grants.is_usable(port)):
        why = grants.misfits.get(ports[0], "its Switch has a fault, or no longer lists it")
        yield Refused("PortUnusable", f"{names(ports)}: {why}; correct the Switch or the port")
    if objection := grants.over_budget.get(key):
        yield Refused("RuleBudgetExceeded", objection)
    if ports := among(lambda port: grants.blockers(owner, port)):
        other = min(grants.blockers(owner, ports[0]))
        if unread := grants.mentions.unknown_leaves(other):
            why = f"{listed(sorted(unread))} may still hold rules of {other}"
            yield Waiting("SwitchUnread", f"{names(ports)}: {why}; reach it, or mark it Fenced")
        where = listed(sorted(grants.mentions.leaves[other], key=natural))
        yield Waiting("Handover", f"{names(ports)}: still in the rules of {other} on {where}")
    if grants.blind_to or not grants.is_served(claim):
        if policy := _policy(topology.fabric.spec):
            yield policy
        if grants.blind_to:
            why = "unread, or with a Set that may yet land; reach it as Active, or mark it Fenced"
            yield Waiting(
                "SwitchUnread", f"nothing is granted: {listed(sorted(grants.blind_to))} is {why}"
            )
        yield Waiting("Recording", "its ports are being recorded before the first write")


def _leaf_obstacle(
    outlook: Outlook, owner: str, own: Reach, peers: Reach, released: bool
) -> Verdict | None:
    view, leaf = outlook.view, outlook.target.switch
    permits = view.permits_of(owner).values()
    outward = own.sources.get(leaf, {}).items()
    inward = ((g, ports) for g, ports in peers.sources.get(leaf, {}).items() if g in own.addresses)
    if (
        (released or (view.token is not None and not view.read_error))
        and (leaf not in own.sources or enforces(outlook))
        and all(covers(permits, ports, peers.addresses[g].spans) for g, ports in outward)
        and all(covers(permits, ports, own.addresses[g].spans) for g, ports in inward)
    ):
        return None
    obstacle = _unwritable(outlook) or next(_isolation_obstacles(outlook, owner), None)
    obstacle = obstacle or Waiting("Programming", "its rules are not yet Active")
    return type(obstacle)(obstacle.reason, f"{leaf}: {obstacle.message}")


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


def _unwritable(outlook: Outlook) -> Verdict | None:
    view = outlook.view
    if view.read_error or not view.was_read:
        return Waiting("SwitchUnread", view.read_error or "it has not been read yet")
    return _policy(outlook.topology.fabric.spec) or hands_off(outlook)


def _policy(fabric: FabricSpec) -> Verdict | None:
    if fabric.mode == "Observe":
        return Waiting("Observing", "the Fabric's mode is Observe, so nothing is written")
    if fabric.suspend:
        return Waiting("Suspended", "the Fabric is suspended, so nothing is written")
    return None


def stuck_owners(outlook: Outlook) -> list[str]:
    """Owners that lack room, where no removal is coming to make any."""
    view, rules = outlook.view, outlook.rules
    return [] if rules.permits or view.flight or view.is_programming else rules.cramped


def _isolation_obstacles(outlook: Outlook, owner: str | None = None) -> Iterator[Verdict]:
    view = outlook.view
    for name, status in view.status.items():
        rule = view.rules.get(name)
        if status == INACTIVE and not (owner and rule and rule.forwards and rule.owner != owner):
            remedy = "see the switch's log; if the ASIC is full, lower isolation.ruleBudget"
            yield Refused("RuleRejected", f"STATE_DB reports {name} as Inactive; {remedy}")
    if stuck := [other for other in stuck_owners(outlook) if owner in (None, other)]:
        problem = f"the new rules of {listed(stuck)} do not fit beside the old"
        yield Refused("RuleBudgetExceeded", f"{problem}; {FEWER_RULES}")
    pending = {change.stage for change in outlook.changes(allow_disruption=True)}
    for stage, error in view.failures.items():
        if stage in pending and (stage != TUNE or not owner):
            yield Waiting("SetFailed", f"the {stage} Set failed, and will be tried again: {error}")
    if full := [name for name, status in view.status.items() if status == "Pending creation"]:
        yield Waiting("Programming", f"{listed(full, 1)} is Pending creation; the ASIC may be full")
    claims = outlook.grants.claims
    if held := [key for key in outlook.rules.unserved if not outlook.grants.is_served(claims[key])]:
        yield Waiting("NotEnforcing", f"its drops are not written while {listed(held)} waits")


def of_switch(outlook: Outlook, allow_disruption: bool) -> Verdict:
    view = outlook.view
    unwritable = _unwritable(outlook)
    if unwritable and (view.read_error or not view.was_read or hands_off(outlook)):
        return unwritable
    rules = f"{counted(len(view.rules), 'isolation rule')} in force"
    verdict = _worst(_switch_obstacles(outlook, allow_disruption), Ready("Converged", rules))
    return unwritable if unwritable and isinstance(verdict, Waiting) else verdict


def _switch_obstacles(outlook: Outlook, allow_disruption: bool) -> Iterator[Verdict]:
    view, base = outlook.view, outlook.compiled.base
    yield from _isolation_obstacles(outlook)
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


def of_tuning(key: str, grants: Grants, outlooks: Outlooks) -> Verdict:
    """What the job got of its profile. Nothing here holds a job."""
    claim, fabric = grants.claims[key], grants.topology.fabric.spec
    if claim.profile is None:
        return Refused("NoProfile", "it has no profile, so its class's defaults apply")
    name, profile = claim.profile.name, claim.profile.spec
    if fabric.tuning == "Disabled":
        return Refused("TuningDisabled", "the Fabric's tuning is Disabled")
    if fabric.qos != "Managed":
        return Refused("NoSlots", "tuning needs the Fabric's qos to be Managed")
    if all(c.name != profile.class_name for c in fabric.lossless_classes):
        return Refused("NoSlots", f"class {profile.class_name} is lossy, so it has no slots")
    hosts = grants.topology.hosts
    leaves = [
        outlooks(Target(leaf))
        for leaf in sorted({port.switch for port in claim.ports if port in hosts}, key=natural)
    ]
    message = f"{name} sets class {profile.class_name} on {counted(len(leaves), 'switch')}"
    updaters = (leaf.compiled.base.updater for leaf in leaves)
    if any(updater and not updater.edits_all_colours for updater in updaters):
        message += "; on 202505 only for green packets"
    if not balancing.chosen_mode(profile):
        wanted = " or ".join(profile.load_balancing)
        fallback: Verdict = Refused("Unsupported", f"{message}, but they hash: they lack {wanted}")
    else:
        fallback = Ready("Tuned", message)
    obstacles = (_tuning_obstacle(key, profile.class_name, leaf) for leaf in leaves)
    return _worst(filter(None, obstacles), fallback)


def _tuning_obstacle(key: str, class_name: str, outlook: Outlook) -> Verdict | None:
    leaf, view, slots = outlook.target.switch, outlook.view, outlook.compiled.base.slots
    jobs = outlook.grants.running_on(leaf)
    if key not in jobs or not view.was_read:
        return Waiting("Progressing", f"{leaf} is tuned after its permits")
    winner = live.winners(outlook.topology.fabric.spec, jobs).get(class_name)
    if winner is None:
        rivals = listed(sorted(live.rivals(jobs, key, class_name)))
        return Refused("Shared", f"{leaf} keeps the class's defaults while {rivals} shares it")
    if (profile := jobs[winner].profile) and profile != jobs[key].profile:
        return Refused("Outranked", f"{leaf} follows {profile.name}, the profile of {winner}")
    if not slots or any(section.name == "qos" for section in outlook.compiled.sections):
        return Refused("NoSlots", f"{leaf} lacks its QoS base; see that Switch")
    if outlook.tuning_refusal:
        return Refused("Unsupported", f"{leaf}: {outlook.tuning_refusal}")
    if outlook.tuning and TUNE in view.failures:
        return Refused("SetFailed", f"{leaf}: {view.failures[TUNE]}")
    return Waiting("Progressing", f"{leaf} is being tuned") if outlook.tuning else None
