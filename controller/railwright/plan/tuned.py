"""What a job got of its profile. Nothing here holds a job."""

from railwright.api.faults import counted, listed
from railwright.compiler import balancing, live
from railwright.configdb.config import natural
from railwright.fabric.topology import Target
from railwright.plan.grants import Grants
from railwright.plan.model import Ready, Refused, Verdict, Waiting, worst
from railwright.plan.steps import TUNE, Outlook, Outlooks


def of_tuning(key: str, grants: Grants, outlooks: Outlooks) -> Verdict:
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
    return worst(filter(None, obstacles), fallback)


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
    ours = [name for name, slot in slots.items() if slot.traffic_class.name == class_name]
    if not ours or not all(map(view.has, ours)):
        return Refused("NoSlots", f"{leaf} lacks its QoS base; see that Switch")
    if refused := [why for name, why in outlook.tuning_refusals.items() if name in ours]:
        return Refused("Unsupported", f"{leaf}: {refused[0]}")
    if outlook.tuning and TUNE in view.failures:
        return Refused("SetFailed", f"{leaf}: {view.failures[TUNE]}")
    return Waiting("Progressing", f"{leaf} is being tuned") if outlook.tuning else None
