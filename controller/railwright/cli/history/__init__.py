from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput, WithState
from railwright.cli.shared.options import option


class HistoryCommand(WithState, WithInput, WithOutput):
    """Show what was written to the switches, when, by whom and why."""

    switches: Annotated[
        list[str] | None, typer.Argument(metavar="[SWITCH]...", help="Default: every switch.")
    ] = None
    diff: Annotated[bool, option("Show each Set's edits.", "--diff")] = False
    last: Annotated[int, option("How many Sets to show.", min=1)] = 50
