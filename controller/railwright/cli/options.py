"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from railwright.cli.running import Source


class Transport(StrEnum):
    TLS = "TLS"
    SKIP_VERIFY = "InsecureSkipVerify"
    PLAINTEXT = "InsecurePlaintext"


class Format(StrEnum):
    text = "text"
    json = "json"


Files = Annotated[
    list[Path] | None,
    typer.Option("-f", "--file", metavar="PATH", help="A file, or a folder. Repeatable."),
]
FromCluster = Annotated[
    bool, typer.Option("--from-cluster", help="Read the resources from Kubernetes instead.")
]
Output = Annotated[Format, typer.Option("-o", "--output", help="json prints one document.")]
Current = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder of SWITCH.json files that stands for the switches."),
]
State = Annotated[
    Path, typer.Option(metavar="DIR", help="Where the ledgers and histories are kept.")
]
Delays = Annotated[
    bool, typer.Option("--delays", help="Make each Set take as long as SONiC's updater would.")
]
Switches = Annotated[list[str] | None, typer.Argument(metavar="[SWITCH]...", show_default=False)]
AllowDisruption = Annotated[
    bool, typer.Option("--allow-disruption", help="Allow changes that take ports down.")
]
TakeOver = Annotated[
    bool, typer.Option("--take-over", help="Take the switches from a stopped operator.")
]
Yang = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Validate against the switches' YANG models, kept here."),
]
Undo = Annotated[
    str | None, typer.Option(metavar="ROLLOUT", help="Take back a rollout that `history` shows.")
]
DEFAULT_STATE = Path(".railwright")


def source_of(files: list[Path] | None, from_cluster: bool) -> "Source":
    from railwright.cli.running import Source

    if bool(files) == from_cluster:
        raise typer.BadParameter("give either -f FILE or --from-cluster")
    return Source(files or [])
