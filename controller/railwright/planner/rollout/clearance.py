"""Decides what a static change on one switch waits for: approval, jobs, partners or its batch."""

from collections.abc import Collection

from railwright.api.reasons import Reason
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.configdb.vrfs import removed_vrfs
from railwright.planner.context import SwitchContext
from railwright.planner.model import Condition, Refused, Waiting
from railwright.planner.rollout import macsec
from railwright.planner.rollout.exposure import exposed_ports
from railwright.planner.stages import LOGINS, PREREQUISITES, REPAIR
from railwright.planner.static.feature_changes import FeatureChange
from railwright.planner.static.login_order import stops_accepting
from railwright.topology.cabling import PortId
from railwright.topology.chassis import namespace_of


def needs_approval(context: SwitchContext, feature: FeatureChange) -> bool:
    if feature.disruptive or context.rollout_state.paused:
        return True
    has_drifted = context.has_drifted(feature.name)
    if feature.name == LOGINS and has_drifted:
        # Like deny rules, login rules are restored under any drift policy, unless that blocks more.
        return stops_accepting(feature.config, feature.edits)
    return bool(feature.caution) or (context.only_reports_drift and has_drifted)


def left_open(context: SwitchContext) -> list[FeatureChange]:
    """Returns the features that wait only for approval, and without which jobs still run."""
    features = () if context.rollout_state.paused else context.compiled.features
    return [f for f in features if f.caution and f.name != REPAIR and _lacks_approval(context, f)]


def is_left_open(context: SwitchContext) -> bool:
    """Whether those features are all that its static configuration lacks."""
    return context.compiled.features == left_open(context)


def _lacks_approval(context: SwitchContext, feature: FeatureChange) -> bool:
    is_approved = context.rollout_state.covers(context.switch, feature)
    return needs_approval(context, feature) and not is_approved


def exposed_by(context: SwitchContext, feature: FeatureChange) -> set[PortId]:
    """Returns the host ports whose traffic the change may interrupt."""
    if context.carries_nothing:
        return set()
    # A direct load bypasses the Generic Config Updater. It flaps no port, but may affect any.
    interrupts = feature.interrupts | ({"CONFIG_DB"} if feature.direct else set())
    return exposed_ports(context.topology, context.switch, interrupts)


def _awaited_jobs(context: SwitchContext, feature: FeatureChange) -> set[str]:
    """Returns the jobs that must end first. A feature waits whole, so no job runs on half of it.

    A port that still has a permit counts as busy, since its owner's next job could start at once.
    Under a static claim the permit never goes, so there the job waits instead. Once the change has
    begun, jobs wait for it.
    """
    allocator = context.allocator
    if vrfs := _vrfs_in_the_way(context, feature):
        return {f"the last job in {vrf}" for vrf in vrfs}
    if context.rollout_state.interrupts_jobs:
        return set()
    ports = exposed_by(context, feature) - allocator.reserved
    return {key for port in ports for key in allocator.jobs_at(port)} or {
        f"the last job of {owner}"
        for port in ports
        for owner in allocator.references.sources[port]
        if all(allocator.claims[key].owner != owner for key in allocator.claimants[port])
    }


def _vrfs_in_the_way(context: SwitchContext, feature: FeatureChange) -> set[str]:
    """Returns the VRFs that hosts must leave first, whatever is approved.

    The change was compiled as if no host were in one, so it would remove it from under them, write
    a host's interface without its `vrf_name`, or take a port out of it with its permit in place.
    """
    in_use = context.allocator.references.vrfs.in_use
    if not in_use or context.is_unmanaging:
        return set()
    removed = removed_vrfs(feature.edits).union(
        key.name for key, entry in feature.edits.items() if key.table == "VRF" and entry is None
    )
    edited = (one for one in context.view.vrfs.interfaces.values() if one.key in feature.edits)
    found = {*filter(in_use.at, removed), *(vrf for one in edited for vrf in one.possible)}
    redeclared = context.view.vrfs.redeclared.values() if feature.disruptive else ()
    return found.union(vrf for vrf, _ in redeclared)


def partner_down(
    context: SwitchContext, feature: FeatureChange, also_interrupting: Collection[str] = ()
) -> str:
    """Returns why redundant switches could not take over during the change, if they could not."""
    if not feature.disruptive or context.carries_nothing:
        return ""
    return context.partners(also_interrupting).objection(feature)


def _next_features(context: SwitchContext) -> list[FeatureChange]:
    features = context.compiled.features
    if context.compiled.is_unpatchable:
        return [feature for feature in features if feature.name == REPAIR]
    return [feature for feature in features if feature.name in PREREQUISITES] or features


def approved(context: SwitchContext) -> list[FeatureChange]:
    """Returns the next features that can be made, and need no further approval."""
    features = _next_features(context)
    return [f for f in features if f.is_possible and not _lacks_approval(context, f)]


def cleared(context: SwitchContext) -> list[FeatureChange]:
    """Returns the features that wait only for a batch. Partners are rechecked before each Set."""
    return [
        feature
        for feature in approved(context)
        if not _awaited_jobs(context, feature) and not partner_down(context, feature)
    ]


def due(context: SwitchContext) -> list[FeatureChange]:
    """Returns the features that the open batch may send now."""
    state = context.rollout_state
    if context.switch not in state.batch:
        return []

    def may_interrupt(feature: FeatureChange) -> bool:
        return state.interrupts_jobs or exposed_by(context, feature) <= context.allocator.reserved

    return [
        feature
        for feature in macsec.parts(context, cleared(context), state.interrupting)
        if not macsec.is_ahead(context, feature)
        if not feature.disruptive or (state.batch[context.switch] and may_interrupt(feature))
    ]


def obstacle(context: SwitchContext, feature: FeatureChange) -> Condition:
    """Returns the condition that explains why the change has not been made yet."""
    name = feature.name
    if not feature.is_possible:
        hint = "load the output of `railwright render --current` with `config reload`"
        if feature.is_reversal:
            hint = "reload the configuration that it had before"
        is_card = namespace_of(context.spec, context.topology.platform(context.switch))
        direct = ", or set management.directLoad" if feature.loadable and not is_card else ""
        problem = f"{name} needs reload: {feature.refusal}"
        return Refused(Reason.NEEDS_RELOAD, f"{problem}; {hint}{direct}")
    if not context.rollout_state.paused and (why := partner_down(context, feature)):
        return Waiting(Reason.PARTNER_UNAVAILABLE, f"the {name} change waits: {why}")
    if _lacks_approval(context, feature):
        return _unapproved(context, feature)
    if jobs := listed(sorted(_awaited_jobs(context, feature))):
        can_interrupt = not _vrfs_in_the_way(context, feature)
        hint = "; or approve it with rollout.interruptJobs" if can_interrupt else ""
        return Waiting(Reason.JOBS_RUNNING, f"the {name} change waits for {jobs} to end{hint}")
    ends = macsec.awaited_ends(context, feature).values()
    if far := listed(sorted({end.switch for end in ends})):
        why = "MACsec changes at both ends of a link at once"
        return Waiting(Reason.PARTNER_UNAVAILABLE, f"the {name} change waits for {far}: {why}")
    if context.switch in context.rollout_state.batch:
        return Waiting(Reason.PROGRESSING, f"the {name} stage is under way")
    return Waiting(Reason.PROGRESSING, f"the {name} change waits for its batch")


def how_to_approve(context: SwitchContext, option: str = "--allow-disruption") -> str:
    if context.operator:
        plan = "read `railwright plan --from-cluster`"
        return f"{plan}, and put its hash in the Fabric's rollout.approve"
    return f"see `railwright plan`, and then `railwright apply {option}`"


def _unapproved(context: SwitchContext, feature: FeatureChange) -> Condition:
    hint = how_to_approve(context)
    if paused := context.rollout_state.paused:
        return Refused(Reason.ROLLOUT_PAUSED, f"the rollout paused at {paused}; {hint}")
    if not feature.caution and context.has_drifted(feature.name):
        problem = f"someone changed {listed(feature.edits, 2)}"
        return Refused(Reason.DRIFTED, f"{problem}; to repair it, {hint}")
    what = listed(sorted(feature.interrupts, key=natural))
    disruption = f"interrupt {what}" if what else "bypass the Generic Config Updater"
    effect = feature.caution or disruption
    return Refused(Reason.NEEDS_CONSENT, f"the {feature.name} change would {effect}; {hint}")
