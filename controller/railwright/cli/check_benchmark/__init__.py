from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import JobFabric, option, parse_collective


class CheckBenchmarkCommand(WithInput, WithOutput):
    """Compare a log of nccl-tests or perftest with the prediction for a job."""

    log: Annotated[Path, typer.Argument(metavar="LOG", help="A file, or - for standard input.")]
    job: Annotated[
        str | None, option("The job that ran it, if there are several.", "--job", metavar="JOB")
    ] = None
    fabric: JobFabric = None
    collective: Annotated[
        str | None,
        option("The collective, if the log does not say.", parser=parse_collective, metavar="NAME"),
    ] = None

    def check(self) -> None:
        if self.has_job:
            super().check()

    @property
    def has_job(self) -> bool:
        """Without a job, the command only summarises the log."""
        return bool(self.files or self.from_cluster or self.job or self.fabric)
