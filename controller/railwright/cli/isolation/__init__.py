from typing import Annotated

import typer

from railwright.cli.shared.command import Group, WithClusterOrFiles, WithOutput, WithState
from railwright.cli.shared.options import AllowDisruption, Prune, TakeOver, Yes, option

FabricName = Annotated[str, typer.Argument(metavar="FABRIC", help="The Fabric's name.")]


class OpenCommand(WithState, WithClusterOrFiles, WithOutput, subcommand="open"):
    """Let every host reach every other, and release every pod. It needs no operator."""

    fabric: FabricName
    yes: Yes = False


class CloseCommand(WithState, WithClusterOrFiles, WithOutput, subcommand="close"):
    """Add permit rules for the running jobs, and then restore the deny rules.

    With -f, it writes to the switches as apply does.
    """

    fabric: FabricName
    timeout: Annotated[
        int, option("How long to wait for the leaves to enforce.", min=1, metavar="SECONDS")
    ] = 300
    prune: Prune = False
    allow_disruption: AllowDisruption = False
    take_over: TakeOver = False


ISOLATION = Group("isolation", "Turn isolation off, and on again.", OpenCommand, CloseCommand)
