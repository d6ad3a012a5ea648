"""Finds what someone else has done to isolation that was in force."""

from collections.abc import Iterator

from railwright.common.text import listed
from railwright.planner import stages
from railwright.planner.context import SwitchContext


def breaches(context: SwitchContext) -> Iterator[str]:
    """Describes each breach of a switch's isolation."""
    view = context.view
    if not view.isolation.enforced or context.is_unmanaging:
        return
    if context.compiled.unbound and context.has_drifted(stages.BIND):
        yield f"{listed(context.compiled.unbound, 2)} was changed or removed"
    for port, permit in view.vrfs.exposed.items():
        yield f"{port} is outside the VRF on which {permit.name} relies"
    yield from view.isolation.breaches(context.topology, lambda owner: owner in context.rules.stale)
