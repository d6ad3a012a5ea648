"""Tells what someone else changed from what the resources did, and keeps what that takes."""

from collections.abc import Iterator
from dataclasses import replace

from railwright.api.faults import listed
from railwright.compiler.isolation import is_named_for
from railwright.configdb.config import Ledger, lookup
from railwright.plan import stages
from railwright.plan.model import Memory
from railwright.plan.steps import Outlook


def breaches(outlook: Outlook) -> Iterator[str]:
    """How isolation that was once in force has been broken."""
    view = outlook.view
    if not view.enforced or outlook.handing_back:
        return
    if outlook.compiled.binding and outlook.has_drifted(stages.BIND):
        yield f"{listed(outlook.compiled.binding, 2)} was changed or removed"
    for drop in sorted(view.enforced - set(view.in_force().values())):
        yield f"the drop of {drop.prefix} is not in force"
    for name, rule in view.rules.items():
        is_stale = rule.forwards and rule.owner in outlook.rules.stale
        if is_stale and not (rule.exact and is_named_for(name, rule.exact)):
            yield f"{name} is a permit that Railwright did not write"


def originals_to_keep(outlook: Outlook) -> Ledger:
    """An entry that is back as it was is the site's again, so its next value is the original."""
    view = outlook.view
    if view.flight:
        return {**view.flight.originals, **view.ledger}
    if view.token is None:
        return view.ledger
    return {key: was for key, was in view.ledger.items() if lookup(view.config, key) != was}


def to_remember(outlook: Outlook, *, is_converged: bool) -> Memory:
    view, compiled = outlook.view, outlook.compiled
    memory = Memory(view.chassis, flapped=frozenset(view.flapped))
    if outlook.handing_back:
        return memory
    pending = {section.name for section in compiled.sections}
    pending |= {stages.BIND} if compiled.binding else set()
    # One that was not compiled this time, as under Maintenance, keeps its record.
    converged = {n: inputs for n, inputs in view.memory.converged.items() if outlook.has_drifted(n)}
    converged |= {
        name: compiled.inputs
        for name in (stages.BIND, *compiled.base.sections)
        if name not in pending
    }
    return replace(
        memory,
        joined=not outlook.in_maintenance and (view.memory.joined or is_converged),
        enforced=frozenset(drop.prefix for drop in view.enforced),
        converged={} if stages.UNDO in compiled.base.sections else converged,
    )
