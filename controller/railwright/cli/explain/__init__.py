from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import Current, JobFabric, option

# SONiC refreshes queue counters every 10 s. This interval spans one refresh, even a late one.
_SECONDS = 12


class ExplainCommand(WithInput, WithOutput):
    """Show, hop by hop, what a job asked for, what is in force, and what is wrong."""

    job: Annotated[
        str, typer.Argument(metavar="JOB", help="A job or FabricIntent, as NAME or NAMESPACE/NAME.")
    ]
    fabric: JobFabric = None
    seconds: Annotated[
        int, option("The time between two samples of the counters.", min=1, max=3600)
    ] = _SECONDS
    current: Current = None
