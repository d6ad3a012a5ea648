import math
import re
from typing import Annotated

import typer

from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import COLLECTIVES, JobFabric, option_in, parse_collective

_MOST_GBPS = 1e6
_job, _failures, _assumed = map(option_in, ("The job", "Failures", "Assumptions"))


def _size(text: str) -> int:
    """Parses a number of bytes. As in nccl-tests, K, M and G are powers of 1,024."""
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([KMGT])i?)?B?", text, re.IGNORECASE)
    size = found and int(float(found[1]) * 1024 ** " KMGT".index((found[2] or " ").upper()))
    if not size:
        raise typer.BadParameter("give a number of bytes above zero, like 8G, 64M or 4096")
    return size


def _gbps(value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise typer.BadParameter("give a number")
    return value


class PredictCommand(WithInput, WithOutput):
    """Estimate how fast a job's collectives run, what limits them, and what would help."""

    job: Annotated[
        str | None,
        typer.Argument(metavar="[JOB]", help="A job or FabricIntent. Default: every job."),
    ] = None
    fabric: JobFabric = None
    gpus: Annotated[int | None, _job("Place this many GPUs on the closest free nodes.", min=2)] = (
        None
    )
    nodes: Annotated[
        list[str] | None, _job("Use these nodes, in rank order: a,b or 'gpu-1*'.", metavar="NAMES")
    ] = None
    scatter: Annotated[
        bool, _job("Rank the nodes at random. With --gpus, also pick them at random.", "--scatter")
    ] = False
    profile: Annotated[str | None, _job("Use this TrafficProfile.", metavar="NAME")] = None
    collective: Annotated[
        str | None,
        _job(
            f"{', '.join(COLLECTIVES)}. Default: the profile's.",
            parser=parse_collective,
            metavar="NAME",
        ),
    ] = None
    queue_pairs: Annotated[int | None, _job("Default: the profile's.", min=1, max=128)] = None
    size: Annotated[
        int | None,
        _job("Also estimate this message size, like 64M.", parser=_size, metavar="BYTES"),
    ] = None
    fail: Annotated[
        list[str] | None, _failures("Fail a switch or a link. Repeatable.", metavar="SWITCH[:PORT]")
    ] = None
    sweep: Annotated[bool, _failures("Try every single failure.", "--sweep")] = False
    storage_gbps: Annotated[
        float | None,
        _assumed(
            "Storage traffic of each busy node, each way.", min=0, max=_MOST_GBPS, callback=_gbps
        ),
    ] = None
    storage_class: Annotated[str | None, _assumed("The storage's class.", metavar="NAME")] = None
    scale_up_gbps: Annotated[
        float | None,
        _assumed(
            "Each GPU's speed into its scale-up domain.", min=1, max=_MOST_GBPS, callback=_gbps
        ),
    ] = None
    gpus_per_node: Annotated[int | None, _assumed("Default: one per NIC.", min=1, max=1024)] = None
    nic_spraying: Annotated[bool, _assumed("The NICs spray packets.", "--nic-spraying")] = False
    no_pxn: Annotated[
        bool, _assumed("All-to-all crosses rails on the fabric, not in the node.", "--no-pxn")
    ] = False
    seed: Annotated[int, _assumed("The seed for ECMP hash outcomes and --scatter.", min=0)] = 0

    def check(self) -> None:
        super().check()
        if self.nodes and not self.node_patterns:
            raise typer.BadParameter("--nodes is empty")
        if self.gpus and self.nodes:
            raise typer.BadParameter("give either --gpus or --nodes")
        if self.fail and self.sweep:
            raise typer.BadParameter("give either --fail or --sweep")
        if self.storage_class and self.storage_gbps is None:
            raise typer.BadParameter("--storage-class has no effect without --storage-gbps")

    @property
    def node_patterns(self) -> list[str]:
        return [name for given in self.nodes or () for name in given.replace(",", " ").split()]

    @property
    def chooses_nodes(self) -> bool:
        return bool(self.gpus or self.nodes)

    @property
    def is_for_one_job(self) -> bool:
        return self.job is not None or self.chooses_nodes
