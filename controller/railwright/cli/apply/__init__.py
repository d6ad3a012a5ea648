from typing import Annotated

from railwright.cli.shared.command import WithInput, WithOutput, WithState
from railwright.cli.shared.options import AllowDisruption, Prune, TakeOver, Undo, Yang, option


class ApplyCommand(WithState, WithInput, WithOutput):
    """Write the planned changes to the switches, and read them back."""

    prune: Prune = False
    allow_disruption: AllowDisruption = False
    allow_repair: Annotated[
        bool, option("Repair, over SSH, a switch that rejects every patch.", "--allow-repair")
    ] = False
    take_over: TakeOver = False
    yang: Yang = None
    undo: Undo = None
