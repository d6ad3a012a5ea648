"""Chooses a switch's next Set, in the order that keeps jobs safe and starts them soonest."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from railwright.compiler import drain, markers
from railwright.configdb.config import Config, Edits, Key, edited, entries, merged, missing
from railwright.configdb.limits import is_up
from railwright.isolation.names import is_unused
from railwright.planner import stages
from railwright.planner.context import SwitchContext
from railwright.planner.model import Change
from railwright.planner.ports import moves
from railwright.planner.rollout import clearance
from railwright.planner.static.bindings import binding_sets, is_binding
from railwright.planner.static.feature_changes import FeatureChange
from railwright.planner.static.links import changes_form
from railwright.planner.static.portions import portion


def changes(context: SwitchContext) -> Iterator[Change]:
    """Yields what could be sent, most urgent first. One is sent, and the rest planned again."""
    view = context.view
    if context.compiled.is_unpatchable:
        yield from _static(context, disruptive=False)  # Only its repair can be due.
        return
    if view.token is not None:
        yield from _change(context, stages.BIND, context.compiled.missing_tables)
    if context.opening is not None:
        yield from _opening(context)
        return
    work = _draining if context.in_maintenance else _serving
    work = _unmanaging if context.is_unmanaging else work
    marker = missing(view.config, {markers.OPERATOR: markers.INERT if context.operator else None})
    marker |= _naming(context, work)
    if view.token is not None and not marker:
        yield from work(context)
    elif _needs_token(context, work):
        yield _fence(context, marker)


def _naming(context: SwitchContext, work: Callable[[SwitchContext], Iterator[Change]]) -> Edits:
    config, switch = context.view.config, context.switch
    edits = markers.naming(config, markers.SwitchName(context.topology.fabric.name, switch))
    if not edits or context.is_unmanaging:
        return {}
    # A freshly rendered switch that needs nothing else is not written to just to name its Fabric.
    is_same = all(name.switch == switch for name in markers.names(config))
    can_wait = is_same and not context.operator and is_unused(config)
    return {} if can_wait and not any(work(context)) else edits


def _fence(context: SwitchContext, marker: Edits) -> Change:
    view = context.view
    edits = context.compiled.missing_tables | view.rotation() | marker
    return Change(context.switch, stages.FENCE, view.config, edits, None)


def pending_stages(context: SwitchContext) -> set[str]:
    features = (feature.name for feature in context.compiled.features)
    return {*features, *(change.stage for change in changes(context))}


def _needs_token(context: SwitchContext, work: Callable[[SwitchContext], Iterator[Change]]) -> bool:
    view = context.view
    if context.is_unmanaging:
        return any(work(context)) or bool(context.compiled.features)
    if context.in_maintenance:
        # Others may be waiting to know that no late Set will bring a permit or an address back.
        recorded = context.allocator.references.recorded_on[context.switch]
        is_awaited = view.inherited and bool(recorded or not context.operator)
        return (
            any(work(context))
            or is_awaited
            or bool(view.owners or view.addresses.prefixes or view.vrfs.history)
        )
    return True


def _serving(context: SwitchContext) -> Iterator[Change]:
    view, compiled = context.view, context.compiled
    yield from _repairing(context)
    yield from _restoring(context)
    yield from _change(context, stages.BALANCE, context.balancing)
    yield from _permitting(context)
    yield from _enforcing(context)
    if view.is_catching_up:
        return  # A slow Set now would hold up the read that releases a job.
    yield from _static(context, disruptive=False)
    yield from _change(context, stages.TUNE, context.tuning)
    yield from _static(context, disruptive=True)
    if clearance.is_left_open(context) and not compiled.static.problem:
        yield from _undraining(context)


def _draining(context: SwitchContext) -> Iterator[Change]:
    """Until its last job has ended, a leaf is kept isolated like any other."""
    view = context.view
    is_enforcing = view.owners and view.isolation.enforced
    if is_enforcing:
        yield from _repairing(context)
    yield from _restoring(context)
    if view.owners or any(view.vrfs.moving()):
        yield from _permitting(context)
    if is_enforcing:
        yield from _enforcing(context)
    can_drain = context.is_drained_by_routing and context.mode != "Audit"
    edits = drain.next_to_drain(context.topology, view.config) if can_drain else {}
    if edits and not context.partners().cut_off():
        yield from _change(context, stages.DRAIN, edits)


def _opening(context: SwitchContext) -> Iterator[Change]:
    """The marker comes with a new token, so that no other writer can put a deny rule back."""
    view = context.view
    is_bound = context.opening and view.isolation.is_set_up
    marker = missing(view.config, {markers.OPEN: markers.INERT if is_bound else None})
    denies = view.isolation.opening() if is_bound else {}
    if marker or (denies and view.token is None):
        yield _fence(context, marker)
    else:
        yield from _change(context, stages.OPEN, denies)
    if is_bound and any(
        view.vrfs.moving()
    ):  # Otherwise the port would route nothing until `close`.
        edits = moves.as_found(view, view.vrfs.moving())
        yield from _change(context, stages.PERMITS, edits) if view.token else [_fence(context, {})]


def _unmanaging(context: SwitchContext) -> Iterator[Change]:
    view = context.view
    yield from _restoring(context)
    if denies := view.isolation.opening():
        yield from _change(context, stages.OPEN, denies)
    elif returns := moves.as_found(view, view.vrfs.interfaces.values()):
        for change in _change(context, stages.PERMITS, returns):
            yield _interrupting(change, moves.removed_ports(view, change.edits))
    elif any(view.vrfs.pending()) or (rest := view.isolation.teardown()) is None:
        return
    elif rest:
        yield from _change(context, stages.UNBIND, rest)
    elif context.compiled.features or context.compiled.static.problem:
        yield from _static(context, disruptive=False)
        yield from _static(context, disruptive=True)
    elif view.has(markers.DRAINED):
        yield from _undraining(context)
    elif context.switch not in context.rollout_state.batch and not view.flapped:
        ours: Edits = {k: None for k, _ in entries(view.config) if markers.is_marker(k)}
        # It removes the token, so it cannot name it. Every late Set is then refused.
        yield from [Change(context.switch, stages.RELEASE, view.config, ours, None)] if ours else ()


def _permitting(context: SwitchContext) -> Iterator[Change]:
    for change in _change(context, stages.PERMITS, context.rules.permits):
        yield _interrupting(change, (port.name for port in context.rules.interrupts))


def _interrupting(change: Change, ports: Iterable[str]) -> Change:
    names = frozenset(ports)
    return replace(change, interrupts=names, disruptive=True) if names else change


def _repairing(context: SwitchContext) -> Iterator[Change]:
    yield from _change(context, stages.BIND, context.binding)
    yield from _change(context, stages.GUARDS, context.rules.guards)
    if not context.rules.repair_would_cut:
        yield from _denying(context, context.rules.repair)


def _enforcing(context: SwitchContext) -> Iterator[Change]:
    rules = context.rules
    if not rules.repair:
        yield from _change(context, stages.ALLOW, rules.allows)
    yield from _denying(context, rules.repair or rules.denies)
    yield from _change(context, stages.UNBIND, context.unbinding)


def _denying(context: SwitchContext, denies: Edits) -> Iterator[Change]:
    return _change(context, stages.AUDIT if context.mode == "Audit" else stages.ENFORCE, denies)


def _undraining(context: SwitchContext) -> Iterator[Change]:
    view = context.view
    edits = drain.next_to_undrain(context.topology, view.config, view.originals)
    return _change(context, stages.UNDRAIN, edits)


def _restoring(context: SwitchContext) -> Iterator[Change]:
    config, edits = context.view.config, Edits()
    for port in context.view.flapped:
        if not is_up(config, port):
            edits |= merged(config, Key("PORT", port), {"admin_status": "up"})
    yield from _change(context, stages.RESTORE, edits)
    yield from _putting_back(context)


def _putting_back(context: SwitchContext) -> Iterator[Change]:
    """A watchdog or a BGP session that a rollout removed must not wait for a new approval."""
    view = context.view
    edits: Edits = {**view.absent}
    if edits and any(edits.keys() & feature.edits.keys() for feature in clearance.due(context)):
        return
    for change in _change(context, stages.RESTORE, edits):
        is_refused = any(context.gcu.needs_reload(view.config, edits))
        yield replace(change, direct=context.spec.management.direct_load and is_refused)


def _static(context: SwitchContext, *, disruptive: bool) -> Iterator[Change]:
    for feature in clearance.due(context):
        if feature.disruptive == disruptive and not _awaits_tables(context, feature):
            yield _part_of(context, feature, context.view.config, feature.first_set())


def _awaits_tables(context: SwitchContext, feature: FeatureChange) -> bool:
    """A link changes form only while the tables follow it, or its host could forward unfiltered."""
    is_behind = bool(context.binding) or context.view.isolation.is_replacing
    return is_behind and not context.is_unmanaging and changes_form(feature.edits)


def later_bindings(context: SwitchContext, first: Change) -> Iterator[Change]:
    """Yields the Sets for the other ports after one port's, without compiling after each."""
    is_of_port = all(map(is_binding, first.edits))
    for feature in clearance.due(context) if is_of_port else ():
        if feature.name == first.stage:
            bindings = {key: entry for key, entry in feature.edits.items() if is_binding(key)}
            change = first
            for edits in islice(binding_sets(feature.gcu, feature.config, bindings), 1, None):
                change = _part_of(context, feature, edited(change.before, change.edits), edits)
                yield change


def _part_of(
    context: SwitchContext, feature: FeatureChange, config: Config, edits: Edits
) -> Change:
    bypasses_gcu = feature.direct and any(feature.gcu.needs_reload(config, edits))
    return Change(
        context.switch,
        feature.name,
        config,
        edits,
        context.view.token,
        feature.interrupted_by(edits),
        feature.disruptive,
        direct=feature.name == stages.REPAIR or bypasses_gcu,
        caution=feature.caution if clearance.needs_approval(context, feature) else "",
        to_put_back=feature.to_put_back(edits),
    )


def _change(context: SwitchContext, stage: str, edits: Edits) -> Iterator[Change]:
    if edits:
        config, token = context.view.config, context.view.token
        yield Change(context.switch, stage, config, portion(context.gcu, config, edits), token)
