from typing import Annotated

import typer

from railwright.cli.shared.command import WithCluster, WithOutput


class StatusCommand(WithCluster, WithOutput):
    """Summarise each fabric's status in the cluster, and say what to do next."""

    fabric: Annotated[
        str | None, typer.Argument(metavar="[FABRIC]", help="Default: every Fabric.")
    ] = None
