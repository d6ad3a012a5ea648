from typing import Annotated

import typer

from railwright.cli.shared.command import Group, WithCluster, WithOutput
from railwright.cli.shared.options import Yes


class ReleaseCommand(WithCluster, WithOutput, subcommand="release"):
    """Confirm that no lost pod runs on a node, so that its ports can go to another owner."""

    node: Annotated[str, typer.Argument(metavar="NODE", help="The quarantined node.")]
    yes: Yes = False


QUARANTINE = Group("quarantine", "Release a node on which a pod was lost.", ReleaseCommand)
