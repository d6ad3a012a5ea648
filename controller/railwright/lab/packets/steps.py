"""Configuration as commands that can be undone, so that a change touches only what differs."""

from collections.abc import Sequence
from typing import NamedTuple


class Step(NamedTuple):
    do: tuple[str, ...]
    undo: tuple[str, ...] = ()
    parent: object = None
    """What the step depends on. If the parent changes, the step is done again."""


def step(do: str, undo: str = "", parent: object = None) -> Step:
    return Step(tuple(do.splitlines()), tuple(undo.splitlines()), parent)


def transition(old: Sequence[Step], new: Sequence[Step]) -> list[str]:
    """Returns the commands from `old` to `new`. A step must come after those that it needs."""
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    undone = [line for step in reversed(before) if step not in after for line in step.undo]
    return undone + [line for step in after if step not in before for line in step.do]
