import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from railwright.cli.shared.command import Command, Files, Group, WithInput, WithOutput
from railwright.cli.shared.options import (
    DEFAULT_STATE,
    Current,
    Delays,
    Force,
    Transport,
    option,
    option_in,
)

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The folder that `lab generate` wrote.")
]
_LAB_NAME = "[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?"
_spare = option_in("A spare switch")


class TwinCommand(WithInput, subcommand="twin"):
    """Simulate each Switch on loopback, with gNMI and SSH, until interrupted."""

    runs_until_stopped = True
    out: Annotated[
        Path, option("Where to write resources that point at the simulation.", metavar="DIR")
    ] = Path("lab")
    current: Current = None
    first_port: Annotated[int | None, option("The first TCP port to use.", min=1, max=65535)] = None
    delays: Delays = False
    load: Annotated[
        Path | None, option("A scenario of traffic and faults, to move counters.", metavar="FILE")
    ] = None


class PacketsCommand(Command, subcommand="packets"):
    """Test two tenants' isolation with real packets, on simulated switches that forward.

    Without -f, it uses the example fabric.
    """

    files: Files = None


class KubeletsCommand(Command, subcommand="kubelets"):
    """Build the images, install the chart, and test the start gate on real kubelets.

    It needs root.
    """

    clone: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A clone of Railwright, to build from.")
    ] = Path()


class GenerateCommand(WithInput, WithOutput, subcommand="generate"):
    """Write a containerlab topology of virtual switches and Linux hosts, with its resources."""

    out: Annotated[Path, option("Where to write the lab.", metavar="DIR")]
    kind: Annotated[
        Literal["sonic-vm", "sonic-vs"], option("sonic-vm has gNMI. sonic-vs needs no KVM.")
    ] = "sonic-vm"
    name: Annotated[str | None, option("The lab's name. Default: the Fabric's.")] = None
    image: Annotated[
        str | None, option("The switches' image. Default: a local one per release.")
    ] = None
    memory: Annotated[float, option("The most memory the lab may need.", metavar="GIB", min=1)] = 64
    force: Force = False

    def check(self) -> None:
        if self.name is not None and not re.fullmatch(_LAB_NAME, self.name):
            raise typer.BadParameter("--name takes up to 40 lower-case letters, digits and '-'")
        if self.image is not None and not re.fullmatch(r"\w[\w.:/@-]*", self.image, re.ASCII):
            raise typer.BadParameter("write --image like registry.example.com/sonic-vs:202605")
        super().check()


class UpCommand(WithOutput, subcommand="up"):
    """Start a lab with containerlab, and wait until its switches' ports are up."""

    folder: Folder
    memory: Annotated[
        float | None,
        option("The most memory the lab may need. Default: this machine's.", metavar="GIB", min=1),
    ] = None
    timeout: Annotated[
        int, option("How long to wait for the switches to start.", metavar="SECONDS", min=0)
    ] = 900


class LabTestCommand(WithOutput, subcommand="test"):
    """Test Railwright's assumptions about SONiC on a simulation, a lab or a spare switch."""

    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A running lab. Default: simulated switches."),
    ] = None
    files: Annotated[
        list[Path] | None, option("The fabric to simulate.", "-f", "--file", metavar="PATH")
    ] = None
    release: Annotated[
        str | None, option("The release to simulate, or that of a spare that reports none.")
    ] = None
    only: Annotated[
        list[str] | None, option("An assumption to test. Repeatable.", metavar="NAME")
    ] = None
    skip: Annotated[
        list[str] | None, option("An assumption to skip. Repeatable.", metavar="NAME")
    ] = None
    state: Annotated[
        Path, option("Where to back up a configuration during the test.", metavar="DIR")
    ] = DEFAULT_STATE
    spare: Annotated[str | None, _spare("The switch's address.", metavar="ADDRESS[:PORT]")] = None
    ports: Annotated[
        list[str] | None,
        _spare("A port that the test may use. Repeatable.", "--port", metavar="PORT"),
    ] = None
    hosts: Annotated[
        list[str] | None,
        _spare(
            "The Linux host on the first port. Repeat it for the second.",
            "--host",
            metavar="[USER@]HOST:INTERFACE",
        ),
    ] = None
    ssh: Annotated[bool, _spare("Use SSH, not gNMI.", "--ssh")] = False
    transport: Annotated[Transport, _spare("How gNMI is secured.")] = Transport.TLS
    yes: Annotated[bool, _spare("Do not ask for confirmation.", "--yes")] = False

    def check(self) -> None:
        from railwright.api.scalars import RELEASES

        ports = self.ports or []
        if sum(given is not None for given in (self.folder, self.files or None, self.spare)) > 1:
            raise typer.BadParameter("give one of a lab's folder, -f and --spare")
        if self.spare is None and (ports or self.hosts or self.ssh or self.transport != "TLS"):
            raise typer.BadParameter("--port, --host, --ssh and --transport go with --spare")
        if self.release is not None and (self.folder or self.release not in RELEASES):
            releases = ", ".join(RELEASES)
            raise typer.BadParameter(f"--release is one of {releases}, and not for a lab")
        if self.spare is not None and (not ports or len(set(ports)) < len(ports)):
            raise typer.BadParameter("name each port that the test may use once, with --port")


class DownCommand(WithOutput, subcommand="down"):
    """Remove a lab's containers and links, and keep its files."""

    folder: Folder


LAB = Group(
    "lab",
    "Run simulated or virtual switches, and test SONiC itself.",
    TwinCommand,
    PacketsCommand,
    KubeletsCommand,
    GenerateCommand,
    UpCommand,
    LabTestCommand,
    DownCommand,
)
