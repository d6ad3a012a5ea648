"""The report on a design, as JSON and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from textwrap import TextWrapper
from typing import Any

from pydantic.alias_generators import to_camel

from railwright.common.text import counted
from railwright.design.bill import bill_of
from railwright.design.boxes import Catalogue
from railwright.design.choice import Design, Solution, alternatives
from railwright.design.reasons import reasons, summary
from railwright.topology.longhaul import distance

Json = dict[str, Any]
_BULLET = TextWrapper(100, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False)


def report_of(design: Design, catalogue: Catalogue) -> Json:
    request, others = design.request, [*alternatives(design, catalogue)]
    fabrics = [
        {
            "name": solution.network.name,
            **_figures(solution),
            "addresses": {use: str(r.prefix) for use, r in solution.plan.ranges.items()},
            "reasons": reasons(design, solution, others),
        }
        for solution in design.solutions
    ]
    return {
        "command": request.command,
        "gpus": request.gpus,
        "nodes": request.gpus // request.gpus_per_node,
        "fabrics": fabrics,
        "alternatives": [*map(_figures, others)],
    }


def _figures(solution: Solution) -> Json:
    bill, network = bill_of(solution.shape), solution.network
    return {
        "summary": summary(network),
        "hwsku": network.box.platform.hwsku,
        "tiers": network.tiers,
        "planes": network.planes,
        "hops": solution.shape.hops,
        "switches": bill.switches,
        "optics": bill.optics,
        "roles": [{to_camel(k): v for k, v in asdict(tier).items()} for tier in bill.tiers],
        "links": [{to_camel(k): v for k, v in asdict(run).items()} for run in bill.runs],
    }


def as_text(report: Json) -> str:
    size = f"{counted(report['gpus'], 'GPU')} in {counted(report['nodes'], 'node')}"
    lines = [report["command"], "", size]
    for fabric in report["fabrics"]:
        lines += ["", f"Fabric {fabric['name']}: {fabric['summary']}", ""]
        lines += _table(("Switches", "Count", "Links down", "Links up", "Hwsku"), _switches(fabric))
        lines += ["", *_table(("Links", "Count", "Optics", "Length", "Medium"), _links(fabric)), ""]
        ranges = ", ".join(f"{use} {prefix}" for use, prefix in fabric["addresses"].items())
        for sentence in (*fabric["reasons"], f"Addresses: {ranges}."):
            lines += _BULLET.wrap(sentence)
    return "\n".join(lines) + "\n"


def _switches(fabric: Json) -> Iterator[Sequence[object]]:
    for tier in fabric["roles"]:
        cards = f", {counted(tier['lineCards'], 'line card')}" if tier["lineCards"] else ""
        yield tier["role"], tier["switches"], tier["down"], tier["up"], tier["hwsku"] + cards
    yield "All", fabric["switches"], "", "", ""


def _links(fabric: Json) -> Iterator[Sequence[object]]:
    for run in fabric["links"]:
        medium = f"{run['speedGbps']}G {run['medium']}"
        yield run["between"], run["links"], run["optics"], distance(run["meters"]), medium
    yield "All", sum(run["links"] for run in fabric["links"]), fabric["optics"], "", ""


def _table(head: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[str]:
    """Formats a table, aligning the first and last columns left and the others right."""
    cells = [head, *([f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *figures, last in cells:
        aligned = map(str.rjust, figures, widths[1:])
        yield "  ".join(["", first.ljust(widths[0]), *aligned, last]).rstrip()
