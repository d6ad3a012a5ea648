"""The commands that keep running."""

from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.options import Delays

app = typer.Typer()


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
