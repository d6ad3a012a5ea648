"""Commands for stand-in switches."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from railwright.cli.imports.command import management_of
from railwright.cli.shared.options import (
    DEFAULT_STATE,
    Current,
    Delays,
    Files,
    Format,
    FromCluster,
    Output,
    Transport,
    source_of,
)

if TYPE_CHECKING:
    from railwright.lab.conformance.hosts import LinuxHost

app = typer.Typer(help="Stand-in switches, and tests of SONiC itself.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="What `lab generate` wrote.")]
_SPARE = "A spare switch"


class Kind(StrEnum):
    VM = "sonic-vm"
    CONTAINER = "sonic-vs"


@app.command()
def twin(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to write resources that point at the twins.")
    ] = Path("lab"),
    files: Files = None,
    from_cluster: FromCluster = False,
    current: Current = None,
    first_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Ports count up from this one.")
    ] = None,
    delays: Delays = False,
    load: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A scenario of traffic and faults, to move the counters."
        ),
    ] = None,
) -> None:
    """Serve a twin of each Switch over gNMI, on loopback, until interrupted."""
    from railwright.cli.lab.twin import serve
    from railwright.cli.shared import running

    source = source_of(files, from_cluster)
    running.run(serve(source, out, current, first_port, delays, load), serves=True)


@app.command()
def packets(files: Files = None) -> None:
    """Run two tenants' jobs on twins that forward, and try their isolation with real packets.

    Without -f, it runs the example fabric.
    """
    from railwright.cli.lab import packets
    from railwright.cli.shared import running

    running.run(packets.run(files or []))


@app.command()
def kubelets(
    clone: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A clone of Railwright, to build from.")
    ] = Path(),
) -> None:
    """Build the images, install the chart, and gate two tenants' containers on real kubelets.

    It needs root.
    """
    from railwright.cli.lab import kubelets
    from railwright.cli.shared import running

    running.run(kubelets.run(clone))


@app.command()
def generate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the lab.")],
    files: Files = None,
    from_cluster: FromCluster = False,
    kind: Annotated[Kind, typer.Option(help="A VM has gNMI. A container needs no KVM.")] = Kind.VM,
    name: Annotated[str | None, typer.Option(help="Default: the Fabric's name.")] = None,
    image: Annotated[
        str | None, typer.Option(help="The switches' image. Default: a local one per release.")
    ] = None,
    memory: Annotated[
        float, typer.Option(metavar="GIB", min=1, help="The most that the lab may need.")
    ] = 64,
    force: Annotated[bool, typer.Option("--force", help="Replace edited files there.")] = False,
    output: Output = Format.text,
) -> None:
    """Write a containerlab topology of virtual switches and Linux hosts, with its own resources."""
    from railwright.cli.lab import containers
    from railwright.cli.shared import running

    if name is not None and not re.fullmatch("[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?", name):
        raise typer.BadParameter("--name takes up to 40 lower-case letters, digits and '-'")
    if image is not None and not re.fullmatch(r"\w[\w.:/@-]*", image, re.ASCII):
        raise typer.BadParameter("write --image like registry.example.com/sonic-vs:202605")
    source, as_json = source_of(files, from_cluster), output is Format.json
    command = containers.generate(
        source, out, name, kind.value, image, memory, force=force, as_json=as_json
    )
    running.run(command, as_json=as_json)


@app.command()
def up(
    folder: Folder,
    memory: Annotated[
        float | None,
        typer.Option(metavar="GIB", min=1, help="The most it may need. Default: this machine's."),
    ] = None,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, help="How long the switches get to start.")
    ] = 900,
    output: Output = Format.text,
) -> None:
    """Start a lab with containerlab, and wait until its switches' ports are up."""
    from railwright.cli.lab import containers
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(containers.up(folder, memory, timeout, as_json), as_json=as_json)


@app.command("test")
def check_assumptions(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A lab that is up. Default: twins.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("-f", "--file", metavar="PATH", help="A fabric to make the twins of."),
    ] = None,
    release: Annotated[
        str | None, typer.Option(help="The twins' release, or that of a spare that does not tell.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An assumption to test. Repeatable.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="One to leave out. Repeatable.")
    ] = None,
    spare: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS[:PORT]", help="The switch.", rich_help_panel=_SPARE),
    ] = None,
    ports: Annotated[
        list[str] | None,
        typer.Option(
            "--port", metavar="PORT", help="A port to use. Repeatable.", rich_help_panel=_SPARE
        ),
    ] = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--host",
            metavar="[USER@]HOST:INTERFACE",
            help="The Linux host on the first port, and again on the second.",
            rich_help_panel=_SPARE,
        ),
    ] = None,
    ssh: Annotated[
        bool, typer.Option("--ssh", help="Use SSH, not gNMI.", rich_help_panel=_SPARE)
    ] = False,
    transport: Annotated[
        Transport, typer.Option(help="How gNMI is secured.", rich_help_panel=_SPARE)
    ] = Transport.TLS,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.", rich_help_panel=_SPARE)] = False,
    state: Annotated[
        Path, typer.Option(metavar="DIR", help="Where a configuration is kept during the test.")
    ] = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Test what Railwright assumes about SONiC: on twins, on a lab, or on a spare switch."""
    from railwright.api.scalars import RELEASES
    from railwright.cli.lab import conformance
    from railwright.cli.shared import running

    if sum(given is not None for given in (folder, files or None, spare)) > 1:
        raise typer.BadParameter("give one of a lab's folder, -f and --spare")
    if spare is None and (ports or hosts or ssh or transport is not Transport.TLS):
        raise typer.BadParameter("--port, --host, --ssh and --transport go with --spare")
    if release is not None and (folder or release not in RELEASES):
        raise typer.BadParameter(f"--release is one of {', '.join(RELEASES)}, and not for a lab")
    target: Path | running.Source | conformance.Spare | None = folder
    if spare is not None:
        if not ports or len(set(ports)) < len(ports):
            raise typer.BadParameter("name each port that the test may use once, with --port")
        management = management_of(spare, ssh=ssh, transport=transport.value, option="--spare")
        target = conformance.Spare(management, ports, _hosts(hosts or [], ports), yes)
    elif files:
        target = running.Source(files)
    as_json = output is Format.json
    command = conformance.test(target, release, only or [], skip or [], state, as_json)
    running.run(command, as_json=as_json)


def _hosts(given: list[str], ports: list[str]) -> "list[LinuxHost]":
    from railwright.lab.conformance.hosts import LinuxHost

    hosts = []
    for text in given:
        if not (found := re.fullmatch(r"(\w[\w.:@-]*):(\w[\w.-]{0,14})", text, re.ASCII)):
            raise typer.BadParameter("write --host like admin@node-1:eth2")
        hosts.append(LinuxHost(found[1], found[2], over_ssh=True))
    machines = {host.name.rpartition("@")[2] for host in hosts}
    if hosts and not len(hosts) == len(machines) == 2 <= len(ports):
        raise typer.BadParameter("give two --port, and a --host on another machine for each")
    return hosts


@app.command()
def down(folder: Folder, output: Output = Format.text) -> None:
    """Remove a lab's containers and links. Its own files stay."""
    from railwright.cli.lab import containers
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(containers.down(folder, as_json), as_json=as_json)
