"""Measures Railwright at scale, prints a table and writes JSON. See docs/performance.md."""

import argparse
import json
import os
import platform
import tempfile
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

MEASURES = ("startup", "rules", "planning", "whole", "proofs", "live")


class Sizes(NamedTuple):
    """The benchmark's sizes, in GPUs except for the last two."""

    job: int = 1024
    small: int = 8192
    usual: int = 16384
    largest: int = 131072
    trace: int = 1000
    """The number of job starts and ends in the trace."""
    pace: int = 30
    """Job starts per minute in the trace."""


def main():
    parser = argparse.ArgumentParser("python -m bench.scale", description=__doc__)
    parser.add_argument("--only", choices=MEASURES, action="append")
    parser.add_argument("--json", type=Path, default=Path("bench.json"), metavar="FILE")
    parser.add_argument("--scratch", type=Path, metavar="DIR", help="keeps the designs")
    for name, default in Sizes._field_defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    sizes = Sizes(*(getattr(options, name) for name in Sizes._fields))
    if 0 < sizes.trace < 10:
        parser.error("--trace is judged by fifths; give 0, or at least 10")
    report = {"machine": _machine(), "sizes": sizes._asdict(), "figures": []}
    print(report["machine"])
    kept = nullcontext(options.scratch) if options.scratch else tempfile.TemporaryDirectory()
    with kept as scratch:
        Path(scratch).mkdir(exist_ok=True)
        for name in options.only or MEASURES:
            print(f"\n{name}", flush=True)
            module = import_module(f"bench.scale.{name}")
            for figure in module.measure(Path(scratch).absolute(), sizes):
                print(_row(figure), flush=True)
                report["figures"].append(
                    {"measure": name, **figure._asdict(), "met": figure.is_met}
                )
                options.json.write_text(json.dumps(report, indent=2) + "\n")


def _machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if "model name" in line), "a processor")
    return f"{len(os.sched_getaffinity(0))} cores of {model}, Python {platform.python_version()}"


def _row(figure):
    value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
    result = {None: "", True: "met", False: "MISSED"}[figure.is_met]
    target = f"{result}: at most {figure.at_most:g}" if result else ""
    return f"  {figure.name:<62}{value:>8} {figure.unit:<3} {target}".rstrip()


if __name__ == "__main__":
    main()
