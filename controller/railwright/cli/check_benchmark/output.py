"""Prints a benchmark's results, and how they compare with the prediction."""

from typing import Any

from railwright.cli.shared.output import print_json, say, warn
from railwright.common.text import counted
from railwright.diagnose.benchmarks.collectives import ranks_text
from railwright.diagnose.benchmarks.results import Comparison, most_significant
from railwright.diagnose.benchmarks.runs import BenchmarkRun, Log, NcclRun, PerftestRun, size_text

_MOST_FAILURES = 5
_CAUSES = {
    "Fabric": "The fabric is the likelier cause.",
    "Host": "A host is the likelier cause.",
    "Unknown": "This log cannot tell fabric from host.",
}
_VERDICTS = {
    "AsPredicted": ("As predicted.", "green"),
    "Faster": ("Faster than predicted.", "green"),
    "Slower": ("Slower than predicted.", "red"),
    "NotComparable": ("Not comparable.", "yellow"),
}


def report(log: Log, key: str, comparisons: list[Comparison], as_json: bool) -> None:
    warnings = [f"{log.clues[c]}" for c in ("Sockets", "NoGpuDirect", "Warning") if c in log.clues]
    peak = max((run.figure for run in log.runs if run.figure is not None), default=None)
    if as_json:
        runs = [*map(_run_json, log.runs)]
        for run, comparison in zip(runs, comparisons, strict=False):
            run["comparison"] = _comparison_json(comparison)
        found: dict[str, Any] = {"ok": True, "peakGBps": peak and round(peak, 4)}
        if key:
            found |= {"job": key, "comparison": _comparison_json(most_significant(comparisons))}
        print_json(found | {"runs": runs, "warnings": warnings})
        return
    for index, each in enumerate(log.runs):
        _print_run(each, several=len(log.runs) > 1)
        if comparisons:
            _print_comparison(comparisons[index], key)
    if len(log.runs) > 1 and peak is not None:
        say(f"The best of {len(log.runs):,} runs is {peak:.2f} GB/s.", "bold")
    for warning in warnings:
        warn(f"NCCL says, on {warning}")


def report_failure(name: str, log: Log, as_json: bool) -> None:
    shown, omitted = log.failures[:_MOST_FAILURES], max(len(log.failures) - _MOST_FAILURES, 0)
    errors = [{"message": f"{name}:{f.line}: {f.cause}", "line": f.line} for f in shown]
    # nccl-tests only says that NCCL failed. NCCL's own warning says why.
    if quote := log.clues.get("Warning"):
        errors.append({"message": f"{name}:{quote.line}: {quote.words}", "line": quote.line})
    for error in errors:
        warn(error["message"], "red")
    more = f" ({counted(omitted, 'more line')} like these)" if omitted else ""
    warn(f"The benchmark failed{more}, so the log gives no result.", "bold red")
    if as_json:
        print_json({"ok": False, "errors": errors})


def _print_run(run: BenchmarkRun, *, several: bool) -> None:
    size, best = size_text(run.peak.size_bytes), run.peak.best
    if isinstance(run, NcclRun):
        hosts = f" on {counted(len(run.hosts), 'host')}" if run.hosts else ""
        groups = f"{run.groups} groups of " if run.groups > 1 else ""
        title = f"nccl-tests {run.test or '(collective unknown)'}, "
        title += f"{groups}{ranks_text(run.ranks)}{hosts}"
        peak = f"Peak bus bandwidth {best:.2f} GB/s, at {size}."
        if run.figure is None:
            peak = "One rank sends nothing, so it has no bus bandwidth. Several need MPI=1, or -g."
    else:
        assert isinstance(run, PerftestRun)
        device = f"on {run.settings['Device']}" if "Device" in run.settings else ""
        title = " ".join(filter(None, ("perftest", run.test, device)))
        both = ", both directions together" if run.is_bidirectional else ""
        peak = f"Peak bandwidth {best:.2f} GB/s ({8 * best:.1f} Gb/s){both}, at {size}."
    say(f"{title} (line {run.line})" if several else title, "bold")
    say(f"  {peak}")
    if isinstance(run, NcclRun) and run.is_mixed:
        say("  Other runs wrote between its lines, so a row may be another's.", "yellow")
    if run.is_excerpt:
        say("  The log lacks the run's last lines, so a later failure would not show.", "yellow")


def _print_comparison(comparison: Comparison, key: str) -> None:
    if found := comparison.figures:
        spread = f" ({found.low:.1f} to {found.high:.1f})" * (found.high - found.low >= 0.1)
        say(
            f"  At {size_text(found.size_bytes)} it has {found.measured:.1f} GB/s, "
            f"{found.share:.0%} of the model's estimate for {key}: {found.predicted:.1f}{spread}."
        )
    verdict, style = _VERDICTS[comparison.verdict]
    style = "yellow" if comparison.cause and style == "green" else style
    say(f"  {verdict} {_CAUSES.get(comparison.cause or '', '')}".rstrip(), f"bold {style}")
    for reason in comparison.reasons:
        say(f"    {reason}")
    for step in comparison.next_steps:
        say(f"  Next: {step}")


def _run_json(run: BenchmarkRun) -> dict[str, Any]:
    if isinstance(run, NcclRun):
        ranks = run.ranks[0] if len(run.ranks) == 1 else None
        own = {"tool": "nccl-tests", "ranks": ranks, "groups": run.groups, "hosts": run.hosts}
        own["mixed"] = run.is_mixed
    else:
        assert isinstance(run, PerftestRun)
        device = run.settings.get("Device")
        own = {"tool": "perftest", "device": device, "bidirectional": run.is_bidirectional}
    return own | {
        "test": run.test or None,
        "line": run.line,
        "excerpt": run.is_excerpt,
        "peakGBps": run.figure and round(run.figure, 4),
        "peakSizeBytes": None if run.figure is None else run.peak.size_bytes,
        "rows": [{"sizeBytes": r.size_bytes, "bandwidthGBps": round(r.best, 6)} for r in run.rows],
    }


def _comparison_json(comparison: Comparison) -> dict[str, Any]:
    document: dict[str, Any] = {"verdict": comparison.verdict, "likelierCause": comparison.cause}
    if found := comparison.figures:
        rates = ("measured", "predicted", "low", "high", "ideal")
        document |= {"sizeBytes": found.size_bytes, "shareOfPredicted": round(found.share, 4)}
        document |= {f"{name}GBps": round(getattr(found, name), 4) for name in rates}
    return document | {"reasons": comparison.reasons, "nextSteps": comparison.next_steps}
