"""Tells what someone else changed from what the resources did, and keeps what that takes."""

from collections.abc import Iterator
from dataclasses import replace

from railwright.common.text import listed
from railwright.compiler import markers
from railwright.configdb.config import Originals
from railwright.isolation.acl.deny_rules import drops
from railwright.isolation.acl.entries import is_named_for
from railwright.planner import stages
from railwright.planner.context import SwitchContext
from railwright.planner.model import REPORTED, Memory
from railwright.planner.switches import originals
from railwright.planner.switches.view import SwitchView


def breaches(context: SwitchContext) -> Iterator[str]:
    """How isolation that was once in force has been broken."""
    view = context.view
    if not view.enforced or context.is_unmanaging:
        return
    if context.compiled.unbound and context.has_drifted(stages.BIND):
        yield f"{listed(context.compiled.unbound, 2)} was changed or removed"
    in_force = set(view.in_force.values())
    for drop in sorted(view.enforced - in_force, key=lambda drop: (drop.layer == "final", drop)):
        yield f"the drop of {drop.prefix} is not in force"
    # They came before the drops. VXLAN's comes and goes with `isolation.allow`.
    guards = (d for d in drops(context.topology, context.switch) if d.is_guard and not d.port)
    for guard in () if view.is_upgrading else sorted(set(guards) - in_force):
        yield f"the guard against protocol {guard.protocol} in IPv{guard.version} is not in force"
    for name, rule in view.rules.items():
        is_strange = rule.forwards and not (rule.exact and is_named_for(name, rule.exact))
        if is_strange and name not in view.lost and rule.owner in context.rules.stale:
            yield f"{name} is a permit that Railwright did not write"


def _originals_to_keep(view: SwitchView) -> tuple[Originals, originals.Fields]:
    if view.flight:
        return originals.with_change(view.originals, view.memory.fields, view.flight)
    if view.token is None:
        return view.originals, view.memory.fields
    return originals.outstanding(view.originals, view.memory.fields, view.config)


def is_partial(context: SwitchContext) -> bool:
    """Until the switch is handed back or wiped, and so has no token."""
    view = context.view
    if view.has_ledger:
        return view.memory.partial and bool(markers.tokens(view.config))
    return context.operator and markers.was_applied(view.config)


def to_keep(context: SwitchContext, *, is_converged: bool) -> tuple[Originals, Memory]:
    view = context.view
    originals, fields = _originals_to_keep(view)
    prefixes = frozenset(view.addresses.prefixes)
    memory = Memory(view.chassis, flapped=frozenset(view.flapped), fields=fields, prefixes=prefixes)
    memory = replace(memory, partial=is_partial(context), to_put_back=dict(view.to_put_back))
    if context.is_unmanaging:
        return originals, memory
    spans = {prefix.span for prefix in view.addresses.in_rules}
    earlier = frozenset(prefix for prefix in view.memory.ever_used if prefix.span not in spans)
    return originals, replace(
        memory,
        joined=not context.in_maintenance and is_converged,
        enforced=frozenset(drop.prefix for drop in view.enforced),
        converged=_converged(context),
        lost=frozenset(view.lost),
        ever_used=earlier | view.addresses.in_rules,
        unchecked=view.unchecked,
        names=view.memory.names | {name.key.name for name in markers.names(view.config)},
        # The marker still tells, if the Set that removes it is lost.
        counting=view.is_counting and not (view.flight and view.flight.stage == stages.DENY),
    )


def _converged(context: SwitchContext) -> dict[str, str]:
    compiled, known = context.compiled, context.view.memory.converged
    if stages.UNDO in compiled.static.features:
        return {}
    pending = {feature.name for feature in compiled.features}
    # One that was not compiled this time, as under Maintenance, keeps its record.
    converged = {name: inputs for name, inputs in known.items() if context.has_drifted(name)}
    if context.only_reports_drift:
        converged |= dict.fromkeys(pending & converged.keys(), REPORTED)
    pending |= {stages.BIND} if compiled.unbound else set()
    concerns = (stages.BIND, *compiled.static.features)
    return converged | {name: compiled.inputs for name in concerns if name not in pending}
