"""The options that several commands share."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

if TYPE_CHECKING:
    from railwright.cli.shared.running import Source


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
JobName = Annotated[
    str, typer.Argument(metavar="JOB", help="A job's name or its intent's, or NAMESPACE/NAME.")
]
OnFabric = Annotated[
    str | None, typer.Option("--fabric", metavar="NAME", help="For a job that is on several.")
]
AllowDisruption = Annotated[
    bool, typer.Option("--allow-disruption", help="Allow changes that take ports down.")
]
AllowRepair = Annotated[
    bool, typer.Option("--allow-repair", help="Mend over SSH a switch that refuses every patch.")
]
LedgersLost = Annotated[
    bool,
    typer.Option(
        "--ledgers-lost", help="Leave what apply changed before an operator took over as it is."
    ),
]
TakeOver = Annotated[
    bool,
    typer.Option(
        "--take-over", help="Take the switches from a stopped operator, or another Fabric."
    ),
]
Yang = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Validate against the switches' YANG models, kept here."),
]
Undo = Annotated[
    str | None, typer.Option(metavar="ROLLOUT", help="Take back a rollout that `history` shows.")
]
Prune = Annotated[
    bool, typer.Option("--prune", help="Revoke the ports and services that the input leaves out.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")]
DEFAULT_STATE = Path(".railwright")

is_plugin = ContextVar("is_plugin", default=False)
_kubeconfig = ContextVar[str | None]("kubeconfig", default=None)
_context = ContextVar[str | None]("context", default=None)
_template = typer.Typer(add_completion=False)


def _kept_in(variable: ContextVar[str | None], metavar: str, help: str) -> Any:
    def keep(value: str | None) -> None:
        variable.set(value)

    return typer.Option(None, metavar=metavar, help=help, expose_value=False, callback=keep)


@_template.command()
def _cluster_options(
    kubeconfig: str | None = _kept_in(_kubeconfig, "FILE", "Default: $KUBECONFIG, ~/.kube/config."),
    context: str | None = _kept_in(_context, "NAME", "Default: the kubeconfig's current context."),
) -> None:
    pass


class Commands(TyperGroup):
    """Gives kubectl's options to every command that takes --from-cluster."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        options = typer.main.get_command(_template).params
        for command in _leaves(self):
            if "from_cluster" in (names := {parameter.name for parameter in command.params}):
                command.params += [option for option in options if option.name not in names]


def _leaves(group: TyperGroup) -> Iterator[Any]:
    for command in group.commands.values():
        yield from _leaves(command) if isinstance(command, TyperGroup) else [command]


def source_of(files: list[Path] | None, from_cluster: bool) -> "Source":
    from railwright.cli.shared.running import Source

    kubeconfig, context = _kubeconfig.get(), _context.get()
    if (files and from_cluster) or not (files or from_cluster or is_plugin.get()):
        raise typer.BadParameter("give either -f FILE or --from-cluster")
    if files and (kubeconfig or context):
        raise typer.BadParameter("-f reads no cluster; leave out --kubeconfig and --context")
    return Source(files or [], Path(kubeconfig) if kubeconfig else None, context or None)


COLLECTIVES = {
    "all-reduce": "AllReduce",
    "all-gather": "AllGather",
    "reduce-scatter": "ReduceScatter",
    "all-to-all": "AllToAll",
}


def collective_named(text: str) -> str:
    """As a profile or nccl-tests spells it, too."""
    for name in COLLECTIVES.values():
        if name.lower() == re.sub("[-_]", "", text.lower()):
            return name
    raise typer.BadParameter(f"use one of {', '.join(COLLECTIVES)}")
