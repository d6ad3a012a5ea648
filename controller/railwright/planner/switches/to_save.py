"""Works out what a switch's ledger must hold: after each read, and before each Set is sent."""

from dataclasses import replace

from railwright.compiler import markers
from railwright.configdb.config import Originals
from railwright.planner import stages
from railwright.planner.context import SwitchContext
from railwright.planner.model import REPORTED, SavedState
from railwright.planner.planner import Planner
from railwright.planner.status import health
from railwright.planner.switches import originals
from railwright.planner.switches.view import SwitchView
from railwright.topology.identity import mac_of


def _originals(view: SwitchView) -> tuple[Originals, originals.Fields]:
    if view.flight:
        return originals.with_change(view.originals, view.saved.fields, view.flight)
    if view.token is None:
        return view.originals, view.saved.fields
    return originals.outstanding(view.originals, view.saved.fields, view.config)


def is_partial(context: SwitchContext) -> bool:
    """A ledger stays partial until the switch is unmanaged or wiped, and so has no token."""
    view = context.view
    if view.has_ledger:
        return view.saved.partial and bool(markers.tokens(view.config))
    return context.operator and markers.was_applied(view.config)


def to_save(planner: Planner, switch: str) -> tuple[Originals, SavedState]:
    context = planner.context(switch)
    view, enforced = context.view, frozenset(context.view.isolation.enforced)
    originals, fields = _originals(view)
    prefixes = frozenset(view.addresses.prefixes)
    saved = SavedState(
        mac_of(view.config), flapped=frozenset(view.flapped), fields=fields, prefixes=prefixes
    )
    saved = replace(saved, partial=is_partial(context), to_put_back=dict(view.to_put_back))
    if context.is_unmanaging:
        return originals, replace(
            saved, vrfs=view.vrfs.history
        ) if view.token or view.flight else saved
    is_converged = view.saved.joined or health.is_serving(health.of_switch(context))
    is_denying = view.flight and view.flight.stage == stages.DENY
    spans = {prefix.span for prefix in view.addresses.in_rules}
    earlier = frozenset(prefix for prefix in view.saved.ever_used if prefix.span not in spans)
    return originals, replace(
        saved,
        joined=not context.in_maintenance and is_converged,
        enforced=enforced,
        was_open=bool(enforced) and planner.open_leaves.is_open(switch),
        converged=_converged(context),
        lost=frozenset(view.isolation.lost),
        ever_used=earlier | view.addresses.in_rules,
        vrfs=view.vrfs.history,
        unchecked=view.unchecked,
        names=view.saved.names | {name.key.name for name in markers.names(view.config)},
        # If the `deny` Set is lost, the marker that it would have removed still says "counting".
        counting=view.isolation.is_counting and not is_denying,
    )


def _converged(context: SwitchContext) -> dict[str, str]:
    compiled, known = context.compiled, context.view.saved.converged
    if stages.UNDO in compiled.stages:
        return {}
    pending = {feature.name for feature in compiled.features}
    # A feature that was not compiled this time, as under Maintenance, keeps its digest.
    converged = {name: inputs for name, inputs in known.items() if context.has_drifted(name)}
    if context.only_reports_drift:
        converged |= dict.fromkeys(pending & converged.keys(), REPORTED)
    pending |= {stages.BIND} if compiled.unbound else set()
    features = (stages.BIND, *compiled.stages)
    return converged | {name: compiled.inputs for name in features if name not in pending}
