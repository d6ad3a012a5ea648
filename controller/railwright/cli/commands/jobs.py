"""Commands about job manifests."""

from typing import Annotated

import typer

from railwright.cli.options import Files, Format, Output, source_of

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
    from railwright.cli import inspection, running

    source = source_of(None if from_cluster else files, from_cluster)
    cluster = source if source.is_cluster else None
    if not namespace:
        raise typer.BadParameter("--namespace is empty")
    as_json = output is Format.json
    running.run(inspection.inspect(files or [], cluster, namespace, as_json), as_json=as_json)
