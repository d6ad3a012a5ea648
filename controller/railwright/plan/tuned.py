"""What a job got of its profile. Nothing here holds a job."""

from railwright.api.faults import counted, listed
from railwright.api.profile import TrafficProfileSpec
from railwright.compiler import live
from railwright.configdb.config import natural
from railwright.fabric.topology import Target
from railwright.plan.grants import Grants
from railwright.plan.health import SEE_THE_SWITCH
from railwright.plan.model import Ready, Refused, Verdict, Waiting, worst
from railwright.plan.outlook import Outlook, Outlooks
from railwright.plan.stages import TUNE


def of_tuning(key: str, grants: Grants, outlooks: Outlooks) -> Verdict:
    claim, fabric = grants.claims[key], grants.topology.fabric.spec
    if claim.profile is None:
        return Refused("NoProfile", "it has no profile, so its class's defaults apply")
    name, profile = claim.profile.name, claim.profile.spec
    if fabric.tuning == "Disabled":
        return Refused("TuningDisabled", "the Fabric's tuning is Disabled")
    if fabric.mode == "Observe":
        return Refused("TuningDisabled", "the Fabric's mode is Observe")
    if all(c.name != profile.class_name for c in fabric.lossless_classes):
        return Refused("NoSlots", f"class {profile.class_name} is lossy, so it has no slots")
    leaves = _leaves(key, grants, outlooks)
    message = f"{name} sets class {profile.class_name} on {counted(len(leaves), 'switch')}"
    updaters = (leaf.compiled.base.updater for leaf in leaves)
    if any(updater and not updater.edits_all_colours for updater in updaters):
        message += "; on 202505 only for green packets"
    if fabric.qos == "Adopt":
        message += "; under Adopt only its ECN, for every queue that shares the profile"
    obstacles = [_tuning_obstacle(key, profile, leaf) for leaf in leaves]
    if not any(obstacles):
        obstacles = [_balancing_obstacle(profile, leaf, message) for leaf in leaves]
    return worst(filter(None, obstacles), Ready("Tuned", message))


def mode_of(key: str, grants: Grants, outlooks: Outlooks) -> str:
    """How its leaves balance. Where they differ, all their modes."""
    modes = {leaf.balancing_mode for leaf in _leaves(key, grants, outlooks)}
    return ", ".join(sorted(filter(None, modes)))


def _leaves(key: str, grants: Grants, outlooks: Outlooks) -> list[Outlook]:
    leaves = {port.switch for port in grants.claims[key].ports if port in grants.topology.hosts}
    return [outlooks(Target(leaf)) for leaf in sorted(leaves, key=natural)]


def _balancing_obstacle(profile: TrafficProfileSpec, leaf: Outlook, rest: str) -> Verdict | None:
    supported, mode = leaf.compiled.base.balancing or {"Hash": {}}, leaf.balancing_mode
    wanted = next((mode for mode in profile.load_balancing if mode in supported), None)
    if wanted is None:
        lacks = " or ".join(profile.load_balancing)
        return Refused("Unsupported", f"{rest}, but {leaf.target} lacks {lacks}, and uses {mode}")
    if wanted != mode:
        why = "the mode never changes under a running job"
        return Refused("ModeKept", f"{rest}, but {leaf.target} uses {mode}, not {wanted}: {why}")
    return None


def _tuning_obstacle(key: str, wanted: TrafficProfileSpec, outlook: Outlook) -> Verdict | None:
    leaf, view, base = outlook.target.switch, outlook.view, outlook.compiled.base
    slots, class_name = base.slots, base.tuned_as(wanted)
    jobs = outlook.grants.running_on(leaf)
    if outlook.mode != "Enforce" or outlook.in_maintenance:
        return Refused("NoSlots", f"{leaf} is tuned only under Enforce, and not in Maintenance")
    if wanted.ecn and base.fixed_ecn:
        return Refused("Unsupported", f"{leaf}: {base.fixed_ecn}; upgrade it")
    if key not in jobs or not view.was_read:
        return Waiting("Progressing", f"{leaf} is tuned after its permits")
    winner = live.winners(outlook.topology.fabric.spec, base, jobs).get(class_name)
    if winner is None:
        rivals = listed(sorted(live.rivals(base, jobs, key, class_name)))
        why = f"{leaf} keeps the class's defaults while"
        return Refused("Shared", f"{why} {rivals} shares it", f"{why} another job shares it")
    if (profile := jobs[winner].profile) and profile != jobs[key].profile:
        why = f"{leaf} follows {profile.name}, the profile of {winner}"
        return Refused("Outranked", why, f"{leaf} follows the profile of another job")
    ours = [name for name, slot in slots.items() if slot.traffic_class.name == class_name]
    if not ours or not all(map(view.has, ours)):
        adopts = outlook.topology.fabric.spec.qos == "Adopt"
        lack = (
            f"has no lossless queue with ECN for {wanted.class_name}"
            if adopts
            else "lacks its QoS base"
        )
        return Refused("NoSlots", f"{leaf} {lack}; see that Switch")
    if refused := [why for name, why in outlook.tuning_refusals.items() if name in ours]:
        return Refused("Unsupported", f"{leaf}: {refused[0]}")
    if outlook.tuning and TUNE in view.failures:
        return Refused("SetFailed", f"{leaf}: {view.failures[TUNE]}", f"{leaf}: {SEE_THE_SWITCH}")
    return Waiting("Progressing", f"{leaf} is being tuned") if outlook.tuning else None
