"""The commands and their options. Each imports its work when it runs, so that help is quick."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from railwright.cli.running import Source

# gRPC's core logs each failed handshake, which the command goes on to explain.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

app = typer.Typer(
    help="Keeps a SONiC fabric lossless, tuned and isolated for the jobs that run on it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
importing = typer.Typer(help="Make resources from what you have.", no_args_is_help=True)
lab = typer.Typer(help="Stand-in switches on this machine.", no_args_is_help=True)


class Format(StrEnum):
    text = "text"
    json = "json"


Files = Annotated[
    list[Path] | None,
    typer.Option("-f", "--file", help="A file, or a folder to read recursively. Repeatable."),
]
FromCluster = Annotated[
    bool, typer.Option("--from-cluster", help="Read the resources from Kubernetes instead.")
]
Output = Annotated[Format, typer.Option("-o", "--output", help="json prints one document.")]
Current = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder of SWITCH.json files that stands for the switches."),
]
State = Annotated[Path, typer.Option(metavar="DIR", help="Where each switch's ledger is kept.")]
Delays = Annotated[
    bool, typer.Option("--delays", help="Make each Set take as long as SONiC's updater would.")
]
DEFAULT_STATE = Path(".railwright")


def _source(files: list[Path] | None, from_cluster: bool) -> "Source":
    from railwright.cli.running import Source

    if bool(files) == from_cluster:
        raise typer.BadParameter("give either -f FILE or --from-cluster")
    return Source(files or [])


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
    from railwright.cli import offline, running

    as_json = output is Format.json
    running.run(offline.validate(_source(files, from_cluster), as_json), as_json=as_json)


@app.command()
def render(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write each SWITCH.json.")],
    files: Files = None,
    from_cluster: FromCluster = False,
    current: Current = None,
    output: Output = Format.text,
) -> None:
    """Write each switch's whole configuration, on top of the current one if given."""
    from railwright.cli import offline, running

    source, as_json = _source(files, from_cluster), output is Format.json
    running.run(offline.render(source, out, current, as_json), as_json=as_json)


@app.command()
def plan(
    files: Files = None,
    from_cluster: FromCluster = False,
    current: Current = None,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Show what apply would write, stage by stage. The input is the complete set."""
    from railwright.cli import changes, running

    source, as_json = _source(files, from_cluster), output is Format.json
    running.run(changes.plan(source, current, state, as_json), as_json=as_json)


@app.command()
def apply(
    files: Files = None,
    from_cluster: FromCluster = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Revoke owners that have no intent in the input.")
    ] = False,
    allow_disruption: Annotated[
        bool, typer.Option("--allow-disruption", help="Allow changes that take ports down.")
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Take the switches from a stopped operator.")
    ] = False,
    state: State = DEFAULT_STATE,
    output: Output = Format.text,
) -> None:
    """Carry out the plan over gNMI, and read it back."""
    from railwright.app.applying import Consent
    from railwright.cli import changes, running

    source, as_json = _source(files, from_cluster), output is Format.json
    consent = Consent(prune, allow_disruption, take_over)
    running.run(changes.apply(source, consent, state, as_json), as_json=as_json)


@app.command()
def verify(
    files: Files = None,
    from_cluster: FromCluster = False,
    current: Current = None,
    output: Output = Format.text,
) -> None:
    """Prove isolation and lossless consistency, or print a counterexample."""
    from railwright.cli import proofs, running

    source, as_json = _source(files, from_cluster), output is Format.json
    running.run(proofs.verify(source, current, as_json), as_json=as_json)


@app.command()
def crds() -> None:
    """Print the CustomResourceDefinitions, for kubectl apply --server-side."""
    from railwright.api.crds import crds_yaml

    print(crds_yaml(), end="")


@app.command()
def operator(
    namespace: Annotated[
        str, typer.Option(help="Where the Leases and ledgers are kept.")
    ] = "railwright-system",
    kubeconfig: Annotated[
        Path | None, typer.Option(help="Default: $KUBECONFIG, ~/.kube/config, the pod's account.")
    ] = None,
) -> None:
    """Watch the cluster's jobs and keep the fabric right for them."""
    from railwright.cli import running, servers

    if not namespace:
        raise typer.BadParameter("--namespace is empty")
    running.run(servers.operator(kubeconfig, namespace), serves=True)


@app.command()
def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Leave it all running, to try kubectl against.")
    ] = False,
    delays: Delays = False,
) -> None:
    """Run a control plane, twin switches, the operator and three jobs on this machine."""
    from railwright.cli import running, servers

    running.run(servers.demo(keep=keep, delays=delays), serves=keep)


app.add_typer(importing, name="import")


@importing.command()
def platform(
    folder: Annotated[Path, typer.Argument(metavar="DIR")], output: Output = Format.text
) -> None:
    """Print a Platform made from an hwsku folder, and say what the folder does not give."""
    from railwright.cli import imports, running

    as_json = output is Format.json
    running.run(imports.platform(folder, as_json), as_json=as_json)


app.add_typer(lab, name="lab")


@lab.command()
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
) -> None:
    """Serve a twin of each Switch over gNMI, on loopback, until interrupted."""
    from railwright.cli import running, twins

    source = _source(files, from_cluster)
    running.run(twins.serve(source, out, current, first_port, delays), serves=True)
