"""`predict`."""

import math
import re
from typing import Annotated, Any, cast

import typer

from railwright.cli.shared.options import (
    COLLECTIVES,
    Files,
    Format,
    FromCluster,
    OnFabric,
    Output,
    collective_named,
    source_of,
)

app = typer.Typer()

_MOST_GBPS = 1e6


def _job(help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="The job", **settings)


def _failures(help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Failures", **settings)


def _assumed(help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Assumptions", **settings)


def _size(text: str) -> int:
    """As in nccl-tests, K, M and G are powers of 1,024."""
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([KMGT])i?)?B?", text, re.IGNORECASE)
    size = found and int(float(found[1]) * 1024 ** " KMGT".index((found[2] or " ").upper()))
    if not size:
        raise typer.BadParameter("give a number of bytes above zero, like 8G, 64M or 4096")
    return size


def _gbps(value: float | None) -> float | None:
    if value is not None and math.isnan(value):
        raise typer.BadParameter("give a number")
    return value


@app.command()
def predict(
    job: Annotated[
        str | None,
        typer.Argument(metavar="[JOB]", help="A job's name or its intent's. Default: every job."),
    ] = None,
    files: Files = None,
    from_cluster: FromCluster = False,
    fabric: OnFabric = None,
    output: Output = Format.text,
    gpus: Annotated[int | None, _job("Place this many on the closest free nodes.", min=2)] = None,
    nodes: Annotated[
        list[str] | None, _job("Place it on these, by rank: a,b or 'gpu-1*'.", metavar="NAMES")
    ] = None,
    scatter: Annotated[
        bool, _job("Rank its nodes at random, and with --gpus pick them so.", "--scatter")
    ] = False,
    profile: Annotated[str | None, _job("Use this TrafficProfile.", metavar="NAME")] = None,
    collective: Annotated[
        str | None,
        _job(
            f"{', '.join(COLLECTIVES)}. Default: its profile's.",
            parser=collective_named,
            metavar="NAME",
        ),
    ] = None,
    queue_pairs: Annotated[int | None, _job("In place of its profile's.", min=1, max=128)] = None,
    size: Annotated[
        int | None, _job("Also for messages of this size, like 64M.", parser=_size, metavar="BYTES")
    ] = None,
    fail: Annotated[
        list[str] | None, _failures("Lose a switch or a link. Repeatable.", metavar="SWITCH[:PORT]")
    ] = None,
    sweep: Annotated[bool, _failures("Try every single failure.", "--sweep")] = False,
    storage_gbps: Annotated[
        float | None,
        _assumed(
            "Each way between each busy node and storage.", min=0, max=_MOST_GBPS, callback=_gbps
        ),
    ] = None,
    storage_class: Annotated[str | None, _assumed("The class of that.", metavar="NAME")] = None,
    scale_up_gbps: Annotated[
        float | None,
        _assumed("From each GPU into its domain.", min=1, max=_MOST_GBPS, callback=_gbps),
    ] = None,
    gpus_per_node: Annotated[int | None, _assumed("Default: one a NIC.", min=1, max=1024)] = None,
    nic_spraying: Annotated[bool, _assumed("The NICs spray packets.", "--nic-spraying")] = False,
    no_pxn: Annotated[
        bool, _assumed("All-to-all crosses rails on the fabric.", "--no-pxn")
    ] = False,
    seed: Annotated[int, _assumed("For the hash outcomes and --scatter.", min=0)] = 0,
) -> None:
    """Estimate how fast a job's collectives should run, what limits them, and what would help."""
    source = source_of(files, from_cluster)
    names = tuple(name for given in nodes or () for name in given.replace(",", " ").split())
    if nodes and not names:
        raise typer.BadParameter("--nodes is empty")
    if gpus and names:
        raise typer.BadParameter("give either --gpus or --nodes")
    if fail and sweep:
        raise typer.BadParameter("give either --fail or --sweep")
    if storage_class and storage_gbps is None:
        raise typer.BadParameter("--storage-class has no effect without --storage-gbps")

    from railwright.cli.predict import output as predict_output
    from railwright.cli.predict.work import Question
    from railwright.cli.shared import running
    from railwright.predict.collectives import Collective
    from railwright.predict.results import Assumptions

    question = Question(
        job,
        fabric,
        gpus,
        names,
        scatter,
        profile,
        cast(Collective | None, collective),
        queue_pairs,
        tuple(fail or ()),
        sweep,
    )
    assumptions = Assumptions(
        scale_up_gbps,
        gpus_per_node,
        storage_gbps,
        storage_class,
        nic_spraying,
        not no_pxn,
        seed=seed,
    )
    as_json = output is Format.json
    running.run(
        predict_output.predict(source, question, assumptions, size, as_json), as_json=as_json
    )
