from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.shared.command import Group, WithOutput
from railwright.cli.shared.options import PlatformFiles, Transport, option


class ImportPlatformCommand(WithOutput, subcommand="platform"):
    """Print a Platform made from an hwsku folder, and list what the folder lacks."""

    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A SONiC hwsku folder.")]


class ImportSwitchesCommand(WithOutput, subcommand="switches"):
    """Print a Fabric and its Switches, made from saved configurations or live switches."""

    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A folder of SWITCH.json files.")
    ] = None
    hosts: Annotated[
        list[str] | None,
        option("A live switch to read. Repeatable.", "--host", metavar="ADDRESS[:PORT]"),
    ] = None
    ssh: Annotated[bool, option("Read live switches over SSH, not gNMI.", "--ssh")] = False
    transport: Annotated[Transport, option("How gNMI is secured.")] = Transport.TLS
    fabric: Annotated[str, option("The Fabric's name.")] = "backend"
    sheet: Annotated[
        Path | None, option("Also write the cabling to this CSV file.", metavar="FILE")
    ] = None
    external: Annotated[
        list[str] | None,
        option(
            "Trust ports by SWITCH:PORT or neighbour's name. * is a wildcard. Repeatable.",
            metavar="PATTERN",
        ),
    ] = None

    def check(self) -> None:
        if not self.folder and not self.hosts:
            raise typer.BadParameter("give a folder, or --host")


class ImportCablingCommand(WithOutput, subcommand="cabling"):
    """Print a Fabric and its Switches, made from a list of cables."""

    sheet: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV file, or PTM's topology.dot.")
    ]
    hwsku: Annotated[str, option("The hwsku of switches that have none.", metavar="NAME")] = ""
    fabric: Annotated[str, option("The Fabric of rows that name none.")] = "backend"
    files: PlatformFiles = None


IMPORT = Group(
    "import",
    "Make resources from existing switches, cabling lists or hwsku folders.",
    ImportPlatformCommand,
    ImportSwitchesCommand,
    ImportCablingCommand,
)
