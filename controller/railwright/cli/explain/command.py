"""`explain`."""

from typing import Annotated

import typer

from railwright.cli.shared.options import (
    Current,
    Files,
    Format,
    FromCluster,
    JobName,
    OnFabric,
    Output,
    source_of,
)

app = typer.Typer()

# SONiC refreshes its queues' counters every 10 s. This takes in one refresh, even a late one.
_SECONDS = 12


@app.command()
def explain(
    job: JobName,
    files: Files = None,
    from_cluster: FromCluster = False,
    fabric: OnFabric = None,
    seconds: Annotated[
        int, typer.Option(min=1, max=3600, help="The time between two samples of the counters.")
    ] = _SECONDS,
    current: Current = None,
    output: Output = Format.text,
) -> None:
    """Show, hop by hop, what a job asked for, what is in force, and what is wrong now."""
    from railwright.cli.explain import output as explain_output
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster), output is Format.json
    command = explain_output.explain(source, job, fabric, seconds, current, as_json)
    running.run(command, as_json=as_json)
