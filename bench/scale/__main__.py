"""Measures Railwright at scale, prints a table and writes JSON. See docs/performance.md."""

import argparse
import inspect
import json
import os
import platform
import signal
import sys
import tempfile
import traceback
from contextlib import aclosing, nullcontext
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from bench.scale.progress import progress
from railwright.sonic import event_loop

MEASURES = (
    "startup",
    "validation",
    "rules",
    "planning",
    "edit",
    "whole",
    "proofs",
    "live",
    "shards",
    "largest",
)
PARTS = ("gate", "restart", "trace", "idle")


class Sizes(NamedTuple):
    job: int = 1024
    small: int = 8192
    usual: int = 16384
    largest: int = 131072
    sharded: int = 4096
    trace: int = 600
    pace: int = 60
    parts: tuple[str, ...] = PARTS


_MEANINGS = {
    "job": "the timed job's GPUs",
    "small": "the GPUs in the small fabric",
    "usual": "the GPUs in the usual fabric",
    "largest": "the GPUs in the largest fabric",
    "sharded": "the GPUs in the fabric of four planes",
    "trace": "the job starts and ends in the trace; 0 skips it, and the idle minute after it",
    "pace": "the job starts a minute in the trace",
}


def main():
    options, sizes = _parse()
    # So that the servers are stopped, as after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job's is ignored.
    report = {"machine": _machine(), "sizes": sizes._asdict(), "figures": [], "failed": []}
    print(report["machine"])

    def save():
        options.json.write_text(json.dumps(report, indent=2) + "\n")

    kept = nullcontext(options.scratch) if options.scratch else tempfile.TemporaryDirectory()
    with kept as scratch:
        Path(scratch).mkdir(exist_ok=True)
        for name in options.only or MEASURES:

            def record(figure, name=name):
                print(_row(figure), flush=True)
                report["figures"] += [{"measure": name, **figure._asdict(), "met": figure.is_met}]
                save()

            print(f"\n{name}", flush=True)
            try:
                module = import_module(f"bench.scale.{name}")
                _each(module.measure(Path(scratch).absolute(), sizes), record)
                progress(f"{name} is done")
            except Exception:  # The measures take long, so one failure does not stop the rest.
                traceback.print_exc()
                report["failed"].append(name)
                save()
    if report["failed"]:
        sys.exit(f"These measures failed: {', '.join(report['failed'])}")


def _parse():
    parser = argparse.ArgumentParser("python -m bench.scale", description=__doc__)
    parser.add_argument("--only", choices=MEASURES, action="append", help="runs only this measure")
    parser.add_argument("--part", choices=PARTS, action="append", help="runs only this of `live`")
    parser.add_argument("--json", type=Path, default=Path("bench.json"), metavar="FILE")
    parser.add_argument("--scratch", type=Path, metavar="DIR", help="keeps the designs and logs")
    for name, meaning in _MEANINGS.items():
        default = Sizes._field_defaults[name]
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} ({default})")
    options = parser.parse_args()
    if options.trace < 10 and (options.trace or "trace" in (options.part or ())):
        parser.error("a trace is judged by fifths; give --trace at least 10")
    parts = tuple(options.part or (PARTS if options.trace else ("gate", "restart")))
    return options, Sizes(**{name: getattr(options, name) for name in _MEANINGS}, parts=parts)


def _each(figures, record):
    """Records each figure as it comes. A measure that runs servers yields asynchronously."""

    async def follow():
        async with aclosing(figures):
            async for figure in figures:
                record(figure)

    if inspect.isasyncgen(figures):
        event_loop.run(follow())
    else:
        for figure in figures:
            record(figure)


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
