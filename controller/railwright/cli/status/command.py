"""Commands for those who run the operator. They read the cluster unless given files."""

from enum import StrEnum
from typing import Annotated

import typer

from railwright.cli.shared.options import (
    DEFAULT_STATE,
    AllowDisruption,
    DryRun,
    Files,
    Format,
    LedgersLost,
    Output,
    Prune,
    State,
    TakeOver,
    source_of,
)

app = typer.Typer()
isolation = typer.Typer(
    help="Lift isolation in an emergency, and restore it.", no_args_is_help=True
)
quarantine = typer.Typer(help="Nodes on which a lost pod may run on.", no_args_is_help=True)
app.add_typer(isolation, name="isolation")
app.add_typer(quarantine, name="quarantine")

FabricName = Annotated[str, typer.Argument(metavar="FABRIC")]
FromCluster = Annotated[bool, typer.Option("--from-cluster", help="The default here.")]
Yes = Annotated[bool, typer.Option("-y", "--yes", help="Do not ask for confirmation.")]


class Scheduler(StrEnum):
    KUEUE = "kueue"
    VOLCANO = "volcano"
    VOLCANO_DISCOVERY = "volcano-discovery"


@app.command()
def status(
    fabric: Annotated[str | None, typer.Argument(metavar="[FABRIC]", show_default=False)] = None,
    from_cluster: FromCluster = False,
    output: Output = Format.text,
) -> None:
    """Summarise each fabric from the cluster's statuses, and say what to do next."""
    from railwright.cli.shared import running
    from railwright.cli.status import output as status_output

    as_json = output is Format.json
    running.run(
        status_output.status(source_of(None, True), fabric, as_json=as_json), as_json=as_json
    )


@app.command()
def placement(
    files: Files = None,
    from_cluster: FromCluster = False,
    fabric: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the only backend.")
    ] = None,
    scheduler: Annotated[
        Scheduler | None,
        typer.Option("--for", help="Print a Topology, HyperNodes, or Volcano's configuration."),
    ] = None,
    output: Output = Format.text,
) -> None:
    """Show the topology labels by which Kueue and Volcano pack jobs, or what each needs."""
    from railwright.cli.placement import work as placement_work
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster or not files), output is Format.json
    running.run(placement_work.placement(source, fabric, scheduler, as_json), as_json=as_json)


@isolation.command("open")
def open_isolation(
    fabric: FabricName,
    files: Files = None,
    from_cluster: FromCluster = False,
    yes: Yes = False,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Let every host reach every other, and release every pod. It needs no operator."""
    from railwright.cli.apply import work as apply_work
    from railwright.cli.isolation import work as isolation_work
    from railwright.cli.shared import running

    source = source_of(files, from_cluster or not files)
    request = apply_work.Request(source, state, output is Format.json)
    running.run(isolation_work.open_isolation(request, fabric, yes=yes), as_json=request.as_json)


@isolation.command("close")
def close_isolation(
    fabric: FabricName,
    files: Files = None,
    from_cluster: FromCluster = False,
    timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="How long an operator has to enforce.")
    ] = 300,
    prune: Prune = False,
    allow_disruption: AllowDisruption = False,
    take_over: TakeOver = False,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Permit the jobs that run now, then put the drops back. With -f it does so as apply would."""
    from railwright.cli.apply import work as apply_work
    from railwright.cli.isolation import work as isolation_work
    from railwright.cli.shared import running
    from railwright.planner.approval import Approval

    source = source_of(files, from_cluster or not files)
    request = apply_work.Request(source, state, output is Format.json)
    approval = Approval.from_flags(prune=prune, disruption=allow_disruption, take_over=take_over)
    command = isolation_work.close_isolation(request, fabric, approval, timeout)
    running.run(command, as_json=request.as_json)


@quarantine.command()
def release(
    node: Annotated[str, typer.Argument(metavar="NODE")],
    from_cluster: FromCluster = False,
    yes: Yes = False,
    output: Output = Format.text,
) -> None:
    """Vouch that no lost pod runs on a node, so that its ports can pass to another owner."""
    from railwright.cli.isolation import work as isolation_work
    from railwright.cli.shared import running

    as_json = output is Format.json
    command = isolation_work.release_quarantine(
        source_of(None, True), node, yes=yes, as_json=as_json
    )
    running.run(command, as_json=as_json)


@app.command()
def uninstall(
    from_cluster: FromCluster = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    keep_base: Annotated[
        bool, typer.Option("--keep-base", help="Leave QoS and routing as Railwright set them.")
    ] = False,
    allow_disruption: AllowDisruption = False,
    ledgers_lost: LedgersLost = False,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Hand every switch back, free every pod and delete the resources. Run it before Helm's."""
    from railwright.cli.apply import work as apply_work
    from railwright.cli.shared import running
    from railwright.cli.uninstall import work as uninstall_work

    request = apply_work.Request(source_of(None, True), state, output is Format.json)
    command = uninstall_work.uninstall(
        request,
        disruption=allow_disruption,
        keep_base=keep_base,
        dry_run=dry_run,
        yes=yes,
        ledgers_lost=ledgers_lost,
    )
    running.run(command, as_json=request.as_json)
