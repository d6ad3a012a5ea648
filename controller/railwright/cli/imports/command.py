"""Commands that make resources from what people have, and give the cabling back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from railwright.cli.shared.options import Files, Format, FromCluster, Output, Transport, source_of

if TYPE_CHECKING:
    from railwright.api.switch import Management

app = typer.Typer(help="Make resources from what you have.", no_args_is_help=True)
export = typer.Typer(help="Write resources in other forms.", no_args_is_help=True)


def management_of(host: str, *, ssh: bool, transport: str, option: str = "--host") -> "Management":
    from railwright.api.switch import Management

    try:
        url = urlsplit(f"//[{host}]" if host.count(":") > 1 and "[" not in host else f"//{host}")
        if url.path or url.query or url.fragment or "@" in host:
            raise ValueError(host)
        port = {} if url.port is None else {"sshPort" if ssh else "port": url.port}
        fields = (
            {"protocol": "Ssh"} if ssh else {} if transport == "TLS" else {"transport": transport}
        )
        return Management.model_validate({"address": url.hostname, **port, **fields})
    except ValueError:
        raise typer.BadParameter(
            f"write {option} like leaf-1, 10.0.0.1:8080 or [fd00::1]:8080"
        ) from None


@app.command()
def platform(
    folder: Annotated[Path, typer.Argument(metavar="DIR")], output: Output = Format.text
) -> None:
    """Print a Platform made from an hwsku folder, and say what the folder does not give."""
    from railwright.cli.imports import work
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(work.platform(folder, as_json), as_json=as_json)


@app.command()
def switches(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]")] = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option("--host", metavar="ADDRESS[:PORT]", help="A live switch to read. Repeatable."),
    ] = None,
    ssh: Annotated[bool, typer.Option("--ssh", help="Read the hosts over SSH, not gNMI.")] = False,
    transport: Annotated[Transport, typer.Option(help="How gNMI is secured.")] = Transport.TLS,
    fabric: Annotated[str, typer.Option(help="The Fabric's name.")] = "backend",
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the cabling there, as CSV.")
    ] = None,
    external: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN",
            help="Trust these ports, by SWITCH:PORT or a neighbour's name, with *. Repeatable.",
        ),
    ] = None,
    output: Output = Format.text,
) -> None:
    """Print a Fabric and its Switches, from a folder of SWITCH.json files or live switches."""
    from railwright.cli.imports import work
    from railwright.cli.shared import running

    if not folder and not hosts:
        raise typer.BadParameter("give a folder, or --host")
    as_json = output is Format.json
    live = [management_of(host, ssh=ssh, transport=transport.value) for host in hosts or ()]
    running.run(
        work.switches(folder, live, fabric, as_json, sheet, external or ()), as_json=as_json
    )


@app.command()
def cabling(
    sheet: Annotated[Path, typer.Argument(metavar="FILE")],
    hwsku: Annotated[
        str, typer.Option(metavar="NAME", help="For switches to which the sheet gives none.")
    ] = "",
    fabric: Annotated[str, typer.Option(help="For rows that name no Fabric.")] = "backend",
    files: Annotated[
        list[Path] | None,
        typer.Option("-f", "--file", metavar="PATH", help="Platforms of your own. Repeatable."),
    ] = None,
    output: Output = Format.text,
) -> None:
    """Print a Fabric and its Switches, from a CSV file of cables or PTM's topology.dot."""
    from railwright.cli.imports import work
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(work.cabling(sheet, fabric, hwsku, files or [], as_json), as_json=as_json)


@export.command("cabling")
def export_cabling(
    files: Files = None, from_cluster: FromCluster = False, output: Output = Format.text
) -> None:
    """Print the cabling sheet as CSV, with a row for each cable."""
    from railwright.cli.imports import work
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(work.export_cabling(source_of(files, from_cluster), as_json), as_json=as_json)
