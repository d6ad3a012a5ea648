from typing import Annotated, Literal

from railwright.cli.shared.command import WithClusterOrFiles, WithOutput
from railwright.cli.shared.options import option


class PlacementCommand(WithClusterOrFiles, WithOutput):
    """Show the topology labels with which Kueue and Volcano place jobs."""

    fabric: Annotated[
        str | None, option("The Fabric. Default: the only backend fabric.", metavar="NAME")
    ] = None
    scheduler: Annotated[
        Literal["kueue", "volcano", "volcano-discovery"] | None,
        option("Print Kueue's Topology, or Volcano's HyperNodes or discovery settings.", "--for"),
    ] = None
