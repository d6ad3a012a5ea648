"""Commands about job manifests and their profiles."""

from typing import Annotated

import typer

from railwright.cli.shared.options import Files, Format, FromCluster, Output, source_of

app = typer.Typer()


@app.command()
def inspect(
    files: Files = None,
    from_cluster: Annotated[
        bool,
        typer.Option(
            "--from-cluster", help="Use the cluster's resources; without -f, its jobs too."
        ),
    ] = False,
    namespace: Annotated[
        str, typer.Option("-n", "--namespace", help="For manifests that name none.")
    ] = "default",
    output: Output = Format.text,
) -> None:
    """Show what jobs would claim, and which profile they would get."""
    from railwright.cli.inspect import output as inspect_output
    from railwright.cli.shared import running

    source = source_of(None if from_cluster else files, from_cluster)
    cluster = source if source.is_cluster else None
    if not namespace:
        raise typer.BadParameter("--namespace is empty")
    as_json = output is Format.json
    running.run(inspect_output.inspect(files or [], cluster, namespace, as_json), as_json=as_json)


@app.command()
def profiles(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", show_default=False)] = None,
    output: Output = Format.text,
) -> None:
    """List the built-in traffic profiles, or print one with its sources."""
    from railwright.cli.profiles import work as profiles_work
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(profiles_work.show(name, as_json), as_json=as_json)


@app.command()
def ecn(
    files: Files = None,
    from_cluster: FromCluster = False,
    also: Annotated[
        list[str] | None,
        typer.Option("--profile", metavar="NAME", help="Also try a built-in one. Repeatable."),
    ] = None,
    incast: Annotated[
        int | None, typer.Option(min=1, max=16_384, metavar="N", help="Try this many senders.")
    ] = None,
    output: Output = Format.text,
) -> None:
    """Show where each class's and profile's queue settles under incast, and where PFC pauses."""
    from railwright.cli.profiles import work as profiles_work
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster), output is Format.json
    running.run(profiles_work.ecn(source, also or [], incast, as_json), as_json=as_json)
