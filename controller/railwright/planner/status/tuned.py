"""Works out a claim's `Tuned` condition: how much of its profile applies. It never holds a job."""

from railwright.api.profile import TrafficProfileSpec
from railwright.api.reasons import Reason
from railwright.common.text import counted, listed
from railwright.compiler import tuning
from railwright.configdb.config import natural
from railwright.planner.context import SwitchContext
from railwright.planner.model import Condition, Ready, Refused, Waiting, worst
from railwright.planner.planner import Planner
from railwright.planner.stages import TUNE
from railwright.planner.status.health import SEE_THE_SWITCH


def of_tuning(planner: Planner, key: str) -> Condition:
    claim, fabric = planner.allocator.claims[key], planner.topology.fabric.spec
    if claim.profile is None:
        return Refused(Reason.NO_PROFILE, "it has no profile, so its class's defaults apply")
    name, profile = claim.profile.name, claim.profile.spec
    if fabric.tuning == "Disabled":
        return Refused(Reason.TUNING_DISABLED, "the Fabric's tuning is Disabled")
    if fabric.mode == "Observe":
        return Refused(Reason.TUNING_DISABLED, "the Fabric's mode is Observe")
    if all(c.name != profile.class_name for c in fabric.lossless_classes):
        why = f"class {profile.class_name} is lossy, so it has nothing to tune"
        return Refused(Reason.NO_SLOTS, why)
    leaves = _leaves(planner, key)
    message = f"{name} sets class {profile.class_name} on {counted(len(leaves), 'switch')}"
    gcus = (leaf.compiled.static.gcu for leaf in leaves)
    if any(gcu and not gcu.edits_all_colours for gcu in gcus):
        message += "; on 202505 only for green packets"
    if fabric.qos == "Adopt":
        message += "; under Adopt only its ECN, for every queue that shares the profile"
    obstacles = [_tuning_obstacle(key, profile, leaf) for leaf in leaves]
    if not any(obstacles):
        obstacles = [_balancing_obstacle(profile, leaf, message) for leaf in leaves]
    return worst(filter(None, obstacles), Ready(Reason.TUNED, message))


def mode_of(planner: Planner, key: str) -> str:
    """Returns the load-balancing mode of a claim's leaves, or all their modes if they differ."""
    modes = {leaf.balancing_mode for leaf in _leaves(planner, key)}
    return ", ".join(sorted(filter(None, modes)))


def _leaves(planner: Planner, key: str) -> list[SwitchContext]:
    ports, hosts = planner.allocator.claims[key].ports, planner.topology.hosts
    leaves = {port.switch for port in ports if port in hosts}
    return [planner.context(leaf) for leaf in sorted(leaves, key=natural)]


def _balancing_obstacle(
    profile: TrafficProfileSpec, leaf: SwitchContext, applied: str
) -> Condition | None:
    supported, mode = leaf.compiled.static.balancing or {"Hash": {}}, leaf.balancing_mode
    wanted = next((mode for mode in profile.load_balancing if mode in supported), None)
    start = f"{applied}, but {leaf.switch}"
    if wanted is None:
        lacks = " or ".join(profile.load_balancing)
        return Refused(Reason.UNSUPPORTED, f"{start} lacks {lacks}, and uses {mode}")
    if wanted != mode:
        why = "the mode never changes under a running job"
        return Refused(Reason.MODE_KEPT, f"{start} uses {mode}, not {wanted}: {why}")
    return None


def _tuning_obstacle(
    key: str, wanted: TrafficProfileSpec, context: SwitchContext
) -> Condition | None:
    leaf, view, static = context.switch, context.view, context.compiled.static
    shared_profiles, class_name = static.shared_profiles, static.tuned_as(wanted)
    jobs = context.allocator.running_on(leaf)
    if context.mode != "Enforce" or context.in_maintenance:
        why = f"{leaf} is tuned only under Enforce, and not in Maintenance"
        return Refused(Reason.NO_SLOTS, why)
    if wanted.ecn and static.fixed_ecn:
        return Refused(Reason.UNSUPPORTED, f"{leaf}: {static.fixed_ecn}; upgrade it")
    if key not in jobs or not view.was_read:
        return Waiting(Reason.PROGRESSING, f"{leaf} is tuned after its permits")
    winner = tuning.winners(context.topology.fabric.spec, static, jobs).get(class_name)
    if winner is None:
        rivals = listed(sorted(tuning.rivals(static, jobs, key, class_name)))
        why = f"{leaf} keeps the class's defaults while"
        return Refused(Reason.SHARED, f"{why} {rivals} shares it", f"{why} another job shares it")
    if (profile := jobs[winner].profile) and profile != jobs[key].profile:
        why = f"{leaf} follows {profile.name}, the profile of {winner}"
        return Refused(Reason.OUTRANKED, why, f"{leaf} follows the profile of another job")
    ours = [name for name, one in shared_profiles.items() if one.traffic_class.name == class_name]
    if not ours or not all(map(view.has, ours)):
        adopts = context.topology.fabric.spec.qos == "Adopt"
        no_queue = f"has no lossless queue with ECN for {wanted.class_name}"
        lack = no_queue if adopts else "lacks its QoS configuration"
        return Refused(Reason.NO_SLOTS, f"{leaf} {lack}; see that Switch")
    if refused := [why for name, why in context.tuning_refusals.items() if name in ours]:
        return Refused(Reason.UNSUPPORTED, f"{leaf}: {refused[0]}")
    if context.tuning and TUNE in view.failures:
        return Refused(Reason.SET_FAILED, view.failures[TUNE], SEE_THE_SWITCH).reworded(f"{leaf}: ")
    return Waiting(Reason.PROGRESSING, f"{leaf} is being tuned") if context.tuning else None
