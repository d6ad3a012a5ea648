from pathlib import Path
from typing import Annotated

import typer

from railwright.cli.shared.command import Daemon, Group, WithInput, WithOutput
from railwright.cli.shared.options import option


def _not_empty(value: str) -> str:
    if not value:
        raise typer.BadParameter("it is empty")
    return value


Node = Annotated[str, option("This machine's name in the Switches.", callback=_not_empty)]
Root = Annotated[
    Path | None, option("Run the NIC tools in this chroot, such as a mounted host.", metavar="DIR")
]
Namespace = Annotated[str, option("The namespace of the cabling index.", callback=_not_empty)]


class HostRenderCommand(WithInput, WithOutput, subcommand="render"):
    """Write each node's NIC script and nccl.conf."""

    out: Annotated[Path, option("Where to write each node's folder.", metavar="DIR")]
    profile: Annotated[str | None, option("The TrafficProfile for nccl.conf. Default: none.")] = (
        None
    )


class HostCheckCommand(WithInput, WithOutput, subcommand="check"):
    """Compare this machine's NICs with what their switches expect."""

    node: Node
    root: Root = None


class HostApplyCommand(HostCheckCommand, subcommand="apply"):
    """Correct the settings of this machine's NICs, and read them back."""


class NetworksCommand(WithInput, WithOutput, subcommand="networks"):
    """Print the network attachments and address pools for the tenants' prefixes."""


class AgentCommand(Daemon, subcommand="agent"):
    """Keep this machine's NICs configured, and report on its Node. It needs `host index`."""

    node: Node
    namespace: Namespace = "railwright-system"
    interval: Annotated[int, option("The seconds between checks.", min=1)] = 60
    ready_file: Annotated[
        Path | None,
        option("A file that exists while the NICs are correct, or none is cabled.", metavar="FILE"),
    ] = None
    root: Root = None


class IndexCommand(Daemon, subcommand="index"):
    """Maintain the cabling index, from which each agent reads its node's NICs."""

    namespace: Namespace = "railwright-system"


HOST = Group(
    "host",
    "Configure the nodes' NICs to match the switches.",
    HostRenderCommand,
    HostCheckCommand,
    HostApplyCommand,
    NetworksCommand,
    AgentCommand,
    IndexCommand,
)
