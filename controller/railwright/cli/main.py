"""The `railwright` program: its commands, by task."""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from railwright.cli.apply import ApplyCommand
from railwright.cli.backup import BackupCommand
from railwright.cli.check_benchmark import CheckBenchmarkCommand
from railwright.cli.crds import CrdsCommand
from railwright.cli.demo import DemoCommand
from railwright.cli.design import DesignCommand
from railwright.cli.doctor import DoctorCommand
from railwright.cli.ecn import EcnCommand
from railwright.cli.explain import ExplainCommand
from railwright.cli.export import EXPORT
from railwright.cli.history import HistoryCommand
from railwright.cli.host import HOST
from railwright.cli.imports import IMPORT
from railwright.cli.inspect import InspectCommand
from railwright.cli.isolation import ISOLATION
from railwright.cli.lab import LAB
from railwright.cli.operator import OperatorCommand
from railwright.cli.placement import PlacementCommand
from railwright.cli.plan import PlanCommand
from railwright.cli.predict import PredictCommand
from railwright.cli.profiles import ProfilesCommand
from railwright.cli.quarantine import QUARANTINE
from railwright.cli.render import RenderCommand
from railwright.cli.shared.command import Command, Group
from railwright.cli.slurm import SLURM
from railwright.cli.split_vlan import SplitVlanCommand
from railwright.cli.status import StatusCommand
from railwright.cli.uninstall import UninstallCommand
from railwright.cli.unmanage import UnmanageCommand
from railwright.cli.validate import ValidateCommand
from railwright.cli.verify import VerifyCommand

COMMANDS: dict[str, list[type[Command] | Group]] = {
    "Try it without hardware": [DemoCommand, LAB],
    "Describe a fabric": [DesignCommand, IMPORT, EXPORT, SplitVlanCommand],
    "Check it": [ValidateCommand, DoctorCommand, VerifyCommand],
    "Configure the switches": [
        BackupCommand,
        RenderCommand,
        PlanCommand,
        ApplyCommand,
        HistoryCommand,
        UnmanageCommand,
    ],
    "Configure the hosts": [HOST],
    "Run the operator": [CrdsCommand, OperatorCommand, StatusCommand, UninstallCommand],
    "Run Slurm's jobs": [SLURM],
    "Prepare jobs": [InspectCommand, ProfilesCommand, EcnCommand, PlacementCommand],
    "Investigate a job's speed": [PredictCommand, ExplainCommand, CheckBenchmarkCommand],
    "Handle an emergency": [ISOLATION, QUARANTINE],
}


class _InTableOrder(TyperGroup):
    """Typer would list every single command before the first group."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [command.command_name for commands in COMMANDS.values() for command in commands]


# gRPC's core would log each failed handshake, which the command reports more clearly.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

app = typer.Typer(
    cls=_InTableOrder, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for task, commands in COMMANDS.items():
    for command in commands:
        command.add_to(app, panel=task)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"railwright {version('railwright')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Keeps a SONiC fabric lossless, tuned and isolated for the jobs that run on it."""
