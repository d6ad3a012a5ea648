from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput, WithState
from railwright.cli.shared.options import AllowDisruption, DryRun, LedgersLost, TakeOver, option


class UnmanageCommand(WithState, WithInput, WithOutput):
    """Restore switches' original configuration. This ends their hosts' isolation."""

    switches: Annotated[
        list[str] | None, typer.Argument(metavar="[SWITCH]...", help="The switches to restore.")
    ] = None
    every: Annotated[bool, option("Restore every switch in the input.", "--all")] = False
    dry_run: DryRun = False
    allow_disruption: AllowDisruption = False
    take_over: TakeOver = False
    ledgers_lost: LedgersLost = False

    def check(self) -> None:
        if bool(self.switches) == self.every:
            raise typer.BadParameter("name the switches, or give --all")
        super().check()
