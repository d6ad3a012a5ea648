"""`check-benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.shared.options import (
    Files,
    Format,
    FromCluster,
    OnFabric,
    Output,
    collective_named,
    source_of,
)

app = typer.Typer()


@app.command()
def check_benchmark(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A file, or - for standard input.")],
    files: Files = None,
    from_cluster: FromCluster = False,
    job: Annotated[
        str | None,
        typer.Option("--job", metavar="JOB", help="The job that ran it, if there are several."),
    ] = None,
    fabric: OnFabric = None,
    collective: Annotated[
        str | None,
        typer.Option(parser=collective_named, metavar="NAME", help="For a log that does not tell."),
    ] = None,
    output: Output = Format.text,
) -> None:
    """Read a log of nccl-tests or perftest, and set it against the prediction for a job."""
    from railwright.cli.check_benchmark import output as check_benchmark_output
    from railwright.cli.shared import running

    source = source_of(files, from_cluster) if files or from_cluster or job or fabric else None
    request = check_benchmark_output.Request(log, source, job, fabric, collective)
    as_json = output is Format.json
    running.run(check_benchmark_output.check(request, as_json), as_json=as_json)
