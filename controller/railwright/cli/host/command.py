"""Commands about the hosts' NICs."""

from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.shared.options import Files, Format, FromCluster, Output, source_of

app = typer.Typer()
host = typer.Typer(help="Make the nodes' NICs agree with the switches.", no_args_is_help=True)
app.add_typer(host, name="host")


def _not_empty(value: str) -> str:
    if not value:
        raise typer.BadParameter("it is empty")
    return value


Node = Annotated[
    str, typer.Option(callback=_not_empty, help="This machine, as the Switches name it.")
]
Root = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Run the NIC tools in this chroot, such as a mounted host."),
]
Namespace = Annotated[
    str, typer.Option(callback=_not_empty, help="Where the cabling index is kept.")
]
Kubeconfig = Annotated[
    Path | None, typer.Option(help="Default: $KUBECONFIG, ~/.kube/config, the pod's account.")
]
Context = Annotated[str | None, typer.Option(help="Default: the kubeconfig's current context.")]


@host.command()
def render(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write each node's folder.")],
    files: Files = None,
    from_cluster: FromCluster = False,
    profile: Annotated[
        str | None, typer.Option(help="The TrafficProfile for nccl.conf. Default: none.")
    ] = None,
    output: Output = Format.text,
) -> None:
    """Write each node's NIC script and nccl.conf."""
    from railwright.cli.host import work
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster), output is Format.json
    running.run(work.render(source, out, profile, as_json), as_json=as_json)


@host.command()
def check(
    node: Node,
    files: Files = None,
    from_cluster: FromCluster = False,
    root: Root = None,
    output: Output = Format.text,
) -> None:
    """Compare this machine's NICs with what their switches expect."""
    from railwright.cli.host import work
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster), output is Format.json
    running.run(work.converge(source, node, root, as_json, write=False), as_json=as_json)


@host.command()
def apply(
    node: Node,
    files: Files = None,
    from_cluster: FromCluster = False,
    root: Root = None,
    output: Output = Format.text,
) -> None:
    """Set what differs on this machine's NICs, and read it back."""
    from railwright.cli.host import work
    from railwright.cli.shared import running

    source, as_json = source_of(files, from_cluster), output is Format.json
    running.run(work.converge(source, node, root, as_json, write=True), as_json=as_json)


@host.command()
def networks(
    files: Files = None, from_cluster: FromCluster = False, output: Output = Format.text
) -> None:
    """Print the network attachments and address pools for the tenants' prefixes."""
    from railwright.cli.host import work
    from railwright.cli.shared import running

    as_json = output is Format.json
    running.run(work.networks(source_of(files, from_cluster), as_json), as_json=as_json)


@host.command()
def agent(
    node: Node,
    namespace: Namespace = "railwright-system",
    interval: Annotated[int, typer.Option(min=1, help="Seconds between rounds.")] = 60,
    ready_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="It exists while the NICs agree, or none is cabled."),
    ] = None,
    root: Root = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Keep this machine's NICs set, and report on its Node. It needs `host index`."""
    from railwright.cli.host import work
    from railwright.cli.shared import running

    cluster = running.Source([], kubeconfig, context)
    running.run(work.agent(node, root, cluster, namespace, interval, ready_file), serves=True)


@host.command()
def index(
    namespace: Namespace = "railwright-system",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Keep the index from which each agent learns its NICs."""
    from railwright.cli.host import work
    from railwright.cli.shared import running

    running.run(work.index(running.Source([], kubeconfig, context), namespace), serves=True)
