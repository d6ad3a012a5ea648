from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from railwright.cli.shared.command import Command, Group, WithClusterOrFiles
from railwright.cli.shared.options import option

if TYPE_CHECKING:
    from railwright.slurm.task_files import TaskFiles

_FABRIC = "A Fabric that Slurm's nodes are on. Repeatable. Default: all."
_OFF_FABRIC = "The nodes that are on no fabric, as in cpu[01-64]."
PROLOG_SECONDS = 240
"""Less than the 300 s for which `srun` and `salloc` wait for their nodes."""
Timeout = Annotated[int, option("The seconds that a job may wait for its isolation.", min=1)]


class _WithSite(Command):
    kubeconfig: Annotated[Path, option("The kubeconfig of the hooks' account.", metavar="FILE")]
    fabric: Annotated[list[str] | None, option(_FABRIC, metavar="NAME")] = None
    off_fabric: Annotated[str, option(_OFF_FABRIC, metavar="HOSTLIST")] = ""


class _Hook(_WithSite):
    jobs: Annotated[Path, option("The folder where TaskProlog finds each job.", metavar="DIR")]

    @property
    def files(self) -> "TaskFiles":
        from railwright.slurm.task_files import TaskFiles

        return TaskFiles(self.jobs)


class HooksCommand(_WithSite, subcommand="hooks"):
    """Write the scripts that run these commands, and print their lines for slurm.conf."""

    out: Annotated[Path, option("A folder that every node has at this path.", metavar="DIR")]
    timeout: Timeout = PROLOG_SECONDS


class PrologCommand(_Hook, subcommand="prolog"):
    """Claim a job's ports, and succeed only once they are isolated. For PrologSlurmctld."""

    timeout: Timeout = PROLOG_SECONDS


class EpilogCommand(_Hook, subcommand="epilog"):
    """Release each of a job's nodes once its processes have gone. For EpilogSlurmctld."""

    timeout: Annotated[int, option("The seconds to wait for its processes to go.", min=1)] = 60


class ReconcileCommand(_Hook, subcommand="reconcile"):
    """Release the nodes that jobs have left, and claim those of running jobs, by `squeue`."""

    interval: Annotated[
        int | None, option("Repeat after this many seconds, until stopped.", min=1)
    ] = None

    @property
    def runs_until_stopped(self) -> bool:
        return self.interval is not None


class TopologyCommand(WithClusterOrFiles, subcommand="topology"):
    """Print topology.conf, with which Slurm packs jobs onto nearby nodes."""

    plugin: Annotated[
        Literal["tree", "block"], typer.Option(help="The TopologyPlugin. Block needs Slurm 23.11.")
    ] = "tree"
    fabric: Annotated[
        str | None, option("The Fabric. Default: the only backend fabric.", metavar="NAME")
    ] = None
    nodes: Annotated[
        str | None,
        option(
            "Slurm's nodes, from `sinfo -aho %N`. Default: all that are cabled.", metavar="HOSTLIST"
        ),
    ] = None


SLURM = Group(
    "slurm",
    "Isolate Slurm's jobs through the operator.",
    HooksCommand,
    TopologyCommand,
    PrologCommand,
    EpilogCommand,
    ReconcileCommand,
)
