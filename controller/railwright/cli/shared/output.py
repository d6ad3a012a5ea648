"""Terminal output: results go to standard output, and progress and errors to standard error."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

out = Console(highlight=False, soft_wrap=True)
err = Console(highlight=False, soft_wrap=True, stderr=True)

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_REDRAW_SECONDS = 0.1


def text(words: object, style: str = "") -> Text:
    """Returns text with no markup or control codes, since it may come from a file or a switch."""
    return Text(_CONTROL.sub(lambda match: repr(match[0])[1:-1], str(words)), style=style)


def say(words: object = "", style: str = "") -> None:
    out.print(text(words, style))


def warn(words: object, style: str = "yellow") -> None:
    err.print(text(words, style))


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


@contextmanager
def progress(
    label: str, total: int | None = None, *, forks: bool = False
) -> Iterator[Callable[..., None]]:
    """Shows a progress bar, if on a terminal. Yields a function that advances it by one step.

    A thread animates the bar, and would keep work that `forks` on one core. The bar of such work
    is redrawn only at its steps, and Ctrl-C ends it at one.
    """
    columns = [TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()]
    if total is not None:
        columns.insert(2, MofNCompleteColumn())
    elif forks:
        del columns[1:]  # With no steps, they would never move.
    drawn = monotonic()

    def step(count: int = 1) -> None:
        nonlocal drawn
        bar.advance(task, count)
        if forks and monotonic() - drawn > _REDRAW_SECONDS:
            _stop_if_interrupted()
            bar.refresh()
            drawn = monotonic()

    with Progress(
        *columns,
        console=err,
        auto_refresh=not forks,
        transient=True,
        disable=not err.is_terminal,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield step


def _stop_if_interrupted() -> None:
    """The first Ctrl-C only cancels the command's task, which takes effect at an `await`."""
    with suppress(RuntimeError):  # There is no event loop.
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
