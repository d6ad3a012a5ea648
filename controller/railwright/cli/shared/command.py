"""How a command is declared, and the sets of options that most commands inherit."""

from collections.abc import Awaitable
from contextvars import ContextVar
from importlib import import_module
from inspect import Parameter, Signature, get_annotations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, cast

import typer

from railwright.cli.shared.options import DEFAULT_STATE, Format, option, option_in

if TYPE_CHECKING:
    from railwright.cli.shared.source import Source

is_plugin = ContextVar("is_plugin", default=False)


class Command:
    """A subclass's annotated attributes are a command's options, and its docstring is the help.

    The work is `run(command)` in the folder's `work.py`, or in the module named after the
    subcommand. It is imported only when it runs. These are not dataclasses, which would slow
    the start of every command.
    """

    command_name: ClassVar[str]
    _work_module: ClassVar[str]

    def __init_subclass__(cls, subcommand: str = "") -> None:
        cls.command_name = subcommand or cls.__module__.rpartition(".")[2].replace("_", "-")
        cls._work_module = f"{cls.__module__}.{subcommand or 'work'}"

    def __init__(self, **options: Any) -> None:
        vars(self).update(self._signature().bind(**options).arguments)
        self.check()

    def check(self) -> None:
        """Raises `typer.BadParameter` if the options do not fit together."""

    @property
    def as_json(self) -> bool:
        return False

    @property
    def runs_until_stopped(self) -> bool:
        """Whether stopping the command with a signal counts as success."""
        return False

    def run(self) -> Awaitable[bool]:
        """Imports the work. Awaiting the result does it, and gives whether it succeeded."""
        return cast(Awaitable[bool], import_module(self._work_module).run(self))

    @classmethod
    def _signature(cls) -> Signature:
        """Returns the options as Typer reads them: the class's own, and then the inherited."""
        options: dict[str, Parameter] = {}
        for base in cls.__mro__[: cls.__mro__.index(Command)]:
            for name, annotation in get_annotations(base).items():
                default = getattr(cls, name, Parameter.empty)
                parameter = Parameter(name, Parameter.KEYWORD_ONLY, default=default)
                options.setdefault(name, parameter.replace(annotation=annotation))
        return Signature([*options.values()])

    @classmethod
    def add_to(cls, app: typer.Typer, panel: str | None = None) -> None:
        def invoke(**options: Any) -> None:
            command = cls(**options)
            from railwright.cli.shared import running

            running.run(command)

        invoke.__signature__ = cls._signature()  # type: ignore[attr-defined]
        app.command(cls.command_name, help=cls.__doc__, rich_help_panel=panel)(invoke)


class Group:
    """A command that has subcommands."""

    def __init__(self, name: str, help: str, *subcommands: type[Command]) -> None:
        self.command_name, self._help, self._subcommands = name, help, subcommands

    def add_to(self, app: typer.Typer, panel: str) -> None:
        group = typer.Typer(help=self._help, no_args_is_help=True)
        for subcommand in self._subcommands:
            subcommand.add_to(group)
        app.add_typer(group, name=self.command_name, rich_help_panel=panel)


_input = option_in("Input")
_KUBECONFIG = "The kubeconfig file. Default: $KUBECONFIG, then ~/.kube/config"
_STATE = "The folder for each switch's original configuration and history."
_CONTEXT = "The kubeconfig's context. Default: the current one."
Files = Annotated[
    list[Path] | None,
    _input("A file or folder of resources. Repeatable.", "-f", "--file", metavar="PATH"),
]
ClusterByDefault = Annotated[
    bool, _input("Read the resources from Kubernetes. This is the default.", "--from-cluster")
]


class WithOutput(Command):
    output: Annotated[
        Format, typer.Option("-o", "--output", help="Print text, or one JSON document.")
    ] = Format.text

    @property
    def as_json(self) -> bool:
        return self.output is Format.json


class WithState(Command):
    """For a command that keeps the switches' state in a folder, where no operator does."""

    state: Annotated[Path, option(_STATE, metavar="DIR")] = DEFAULT_STATE


class WithCluster(Command):
    """For a command that reads the cluster."""

    from_cluster: ClusterByDefault = False
    kubeconfig: Annotated[str | None, _input(f"{_KUBECONFIG}.", metavar="FILE")] = None
    context: Annotated[str | None, _input(_CONTEXT, metavar="NAME")] = None

    @property
    def source(self) -> "Source":
        return self._source([])

    def _source(self, files: list[Path]) -> "Source":
        from railwright.cli.shared.source import Source

        kubeconfig = Path(self.kubeconfig) if self.kubeconfig else None
        return Source(files, kubeconfig, self.context or None)


class WithClusterOrFiles(WithCluster):
    """For a command that reads the cluster unless it is given files."""

    files: Files = None

    def check(self) -> None:
        if self.files and self.from_cluster:
            raise typer.BadParameter("give either -f FILE or --from-cluster")
        if self.files and (self.kubeconfig or self.context):
            raise typer.BadParameter("-f reads no cluster; leave out --kubeconfig and --context")

    @property
    def source(self) -> "Source":
        return self._source(self.files or [])


class WithInput(WithClusterOrFiles):
    """For a command that needs -f or --from-cluster. The kubectl plugin assumes the latter."""

    from_cluster: Annotated[
        bool, _input("Read the resources from Kubernetes instead of files.", "--from-cluster")
    ] = False

    def check(self) -> None:
        if not (self.files or self.from_cluster or is_plugin.get()):
            raise typer.BadParameter("give either -f FILE or --from-cluster")
        super().check()


class Daemon(Command):
    """For a command that usually runs in a pod, until it is stopped."""

    runs_until_stopped = True
    kubeconfig: Annotated[
        Path | None, typer.Option(help=f"{_KUBECONFIG}, then the pod's service account.")
    ] = None
    context: Annotated[str | None, typer.Option(help=_CONTEXT)] = None
