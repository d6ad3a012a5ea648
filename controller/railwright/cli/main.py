"""The commands and their options. Each imports its work when it runs, so that help is quick."""

import os
from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.check_benchmark import command as check_benchmark_command
from railwright.cli.design import command as design_command
from railwright.cli.explain import command as explain_command
from railwright.cli.host import command as host_command
from railwright.cli.imports import command as imports_command
from railwright.cli.inspect import command as inspect_command
from railwright.cli.lab import command as lab_command
from railwright.cli.operator import command as operator_command
from railwright.cli.predict import command as predict_command
from railwright.cli.shared.options import (
    DEFAULT_STATE,
    AllowDisruption,
    AllowRepair,
    Commands,
    Current,
    DryRun,
    Files,
    Format,
    FromCluster,
    LedgersLost,
    Output,
    Prune,
    State,
    Switches,
    TakeOver,
    Undo,
    Yang,
    source_of,
)
from railwright.cli.status import command as status_command

# gRPC's core logs each failed handshake, which the command goes on to explain.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

app = typer.Typer(
    cls=Commands,
    help="Keeps a SONiC fabric lossless, tuned and isolated for the jobs that run on it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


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
    pass


@app.command()
def validate(
    files: Files = None, from_cluster: FromCluster = False, output: Output = Format.text
) -> None:
    """Check the resources together."""
    from railwright.cli.shared import running
    from railwright.cli.validate import work

    as_json = output is Format.json
    running.run(work.validate(source_of(files, from_cluster), as_json), as_json=as_json)


@app.command()
def render(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write each SWITCH.json.")],
    files: Files = None,
    from_cluster: FromCluster = False,
    current: Current = None,
    output: Output = Format.text,
) -> None:
    """Write each switch's whole configuration, on top of the current one if given."""
    from railwright.cli.shared import running
    from railwright.cli.validate import work

    source, as_json = source_of(files, from_cluster), output is Format.json
    running.run(work.render(source, out, current, as_json), as_json=as_json)


@app.command()
def plan(
    files: Files = None,
    from_cluster: FromCluster = False,
    current: Current = None,
    yang: Yang = None,
    undo: Undo = None,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Show what apply would write, stage by stage. The input is the complete set."""
    from railwright.cli.apply import work
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster), output is Format.json
    request = work.Request(source, state, as_json, current, yang, undo)
    running.run(work.plan(request), as_json=as_json)


@app.command()
def apply(
    files: Files = None,
    from_cluster: FromCluster = False,
    prune: Prune = False,
    allow_disruption: AllowDisruption = False,
    allow_repair: AllowRepair = False,
    take_over: TakeOver = False,
    yang: Yang = None,
    undo: Undo = None,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Carry out the plan, and read it back."""
    from railwright.cli.apply import work
    from railwright.cli.shared import running
    from railwright.planner.approval import Approval

    source, as_json = source_of(files, from_cluster), output is Format.json
    request = work.Request(source, state, as_json, yang=yang, undo=undo)
    approval = Approval.from_flags(
        prune=prune, disruption=allow_disruption, take_over=take_over, repair=allow_repair
    )
    running.run(work.apply(request, approval), as_json=as_json)


@app.command()
def unmanage(
    switches: Switches = None,
    every: Annotated[bool, typer.Option("--all", help="Every switch of the input.")] = False,
    files: Files = None,
    from_cluster: FromCluster = False,
    dry_run: DryRun = False,
    allow_disruption: AllowDisruption = False,
    take_over: TakeOver = False,
    ledgers_lost: LedgersLost = False,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Hand switches back as they were found. Their hosts are then isolated no more."""
    from railwright.cli.apply import work
    from railwright.cli.shared import running
    from railwright.planner.approval import Approval

    if bool(switches) == every:
        raise typer.BadParameter("name the switches, or give --all")
    request = work.Request(source_of(files, from_cluster), state, output is Format.json)
    approval = Approval.from_flags(
        disruption=allow_disruption, take_over=take_over, ledgers_lost=ledgers_lost
    )
    command = work.unmanage(request, switches or [], approval, dry_run=dry_run)
    running.run(command, as_json=request.as_json)


@app.command()
def history(
    switches: Switches = None,
    files: Files = None,
    from_cluster: FromCluster = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show each Set's edits.")] = False,
    last: Annotated[int, typer.Option(min=1, help="How many Sets to show.")] = 50,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Show what was written to the switches, when, by whom and why."""
    from railwright.cli.history import work
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster), output is Format.json
    command = work.history(source, state, switches or [], diff=diff, last=last, as_json=as_json)
    running.run(command, as_json=as_json)


@app.command()
def backup(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write each SWITCH.json.")],
    files: Files = None,
    from_cluster: FromCluster = False,
    output: Output = Format.text,
) -> None:
    """Save each switch's configuration, in a folder that --current can use."""
    from railwright.cli.doctor import work
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(work.backup(source_of(files, from_cluster), out, as_json), as_json=as_json)


@app.command()
def doctor(
    files: Files = None, from_cluster: FromCluster = False, output: Output = Format.text
) -> None:
    """Say of each switch what is reachable, writable and supported, and what to change."""
    from railwright.cli.doctor import work
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(work.doctor(source_of(files, from_cluster), as_json), as_json=as_json)


@app.command()
def verify(
    files: Files = None,
    from_cluster: FromCluster = False,
    current: Current = None,
    output: Output = Format.text,
) -> None:
    """Prove isolation and lossless consistency, or print a counterexample."""
    from railwright.cli.shared import running
    from railwright.cli.verify import work

    source, as_json = source_of(files, from_cluster), output is Format.json
    running.run(work.verify(source, current, as_json), as_json=as_json)


@app.command()
def crds() -> None:
    """Print the CustomResourceDefinitions, for kubectl apply --server-side."""
    from railwright.api.crds import crds_yaml

    print(crds_yaml(), end="")


for group in (
    design_command,
    inspect_command,
    predict_command,
    explain_command,
    check_benchmark_command,
    host_command,
    status_command,
    operator_command,
):
    app.add_typer(group.app)
app.add_typer(imports_command.app, name="import")
app.add_typer(imports_command.export, name="export")
app.add_typer(lab_command.app, name="lab")
