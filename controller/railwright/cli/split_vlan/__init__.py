from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import Force, option


class SplitVlanCommand(WithInput, WithOutput):
    """Plan the stages that move a VLAN's hosts to routed ports. It changes no switch."""

    switch: Annotated[str, typer.Argument(metavar="SWITCH", help="The leaf that has the VLAN.")]
    vlan: Annotated[str, typer.Argument(metavar="VLAN", help="Its name, such as Vlan40.")]
    pools: Annotated[
        list[str],
        option("Unused addresses for the links. One per IP version.", "--pool", metavar="PREFIX"),
    ]
    hosts_per_stage: Annotated[int, option("How many hosts move at once.", min=1)] = 1
    out: Annotated[
        Path | None, option("The folder to write each stage's Switch to.", metavar="DIR")
    ] = None
    force: Force = False
