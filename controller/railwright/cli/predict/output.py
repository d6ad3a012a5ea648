"""Predictions, as text and as JSON."""

import re
from collections.abc import Sequence
from typing import Any

from railwright.cli.predict import PredictCommand
from railwright.cli.predict.estimates import Estimate
from railwright.cli.shared.output import print_json, say
from railwright.common.text import counted, listed
from railwright.predict.results import Advice, Outage, Prediction

_CAVEAT = "These are a model's estimates, not measurements."
_VERDICTS = {
    "Kept": ("keeps its speed", "green"),
    "Slowed": ("is slowed", "yellow"),
    "LosesPorts": ("loses ports", "red"),
    "Cut": ("is cut", "red"),
}
_RESTART = (
    "A job that loses ports usually fails. Its figure is for a restart on those that are left."
)


def report(command: PredictCommand, estimates: list[Estimate]) -> None:
    size = command.size
    if command.as_json:
        print_json({"ok": True, "jobs": [_document(estimate, size) for estimate in estimates]})
        return
    if command.is_for_one_job:
        _show(estimates[0], size)
    elif command.sweep:
        _show_sweeps(estimates)
    elif command.fail:
        _show_outages(estimates)
    else:
        _show_all(estimates, size)
    say()
    outages = (o for each in estimates for o in each.sweep or filter(None, [each.outage]))
    if any(outage.verdict == "LosesPorts" for outage in outages):
        say(_RESTART, "dim")
    say(_CAVEAT, "dim")


def _spelled(collective: str) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "-", collective).lower()


def _speed(gigabytes: float) -> str:
    return f"{gigabytes:,.1f} GB/s" if gigabytes >= 1 else f"{gigabytes:.2g} GB/s"


def _row(label: str, words: object, style: str = "") -> None:
    say(f"  {label:<15}{words}", style)


def _table(header: Sequence[str], rows: list[tuple[Sequence[str], str]]) -> None:
    """Prints rows of cells, each with a style. Numeric columns are right-aligned."""
    columns = [*zip(header, *(cells for cells, _ in rows), strict=True)]
    widths = [max(map(len, column)) for column in columns]
    right = [all(re.fullmatch(r"[-+ \d,.%]*", cell) for cell in column[1:]) for column in columns]
    for cells, style in [(header, "dim"), *rows]:
        padded = map(lambda c, w, r: c.rjust(w) if r else c.ljust(w), cells, widths, right)
        say("  ".join(padded).rstrip(), style)


def _show(estimate: Estimate, size: int | None) -> None:
    p = estimate.prediction
    assert p
    ranks = f"{counted(p.ranks, 'GPU')} in {counted(p.nodes, 'node')}"
    say(f"{estimate.key} on {estimate.fabric}: {_spelled(p.collective)}, {ranks}", "bold")
    if estimate.placed:
        _row("Nodes", listed(estimate.placed))
    _row("Balancing", f"{p.balancing}, {counted(p.queue_pairs, 'queue pair')}")
    _figures(p, size, advised=estimate.outage is None and estimate.sweep is None)
    if outage := estimate.outage:
        words, style = _VERDICTS[outage.verdict]
        say()
        kept = f", and has {outage.kept:.0%} of that" * (outage.verdict != "Cut")
        say(f"Without {outage.failed} it {words}{kept}", f"bold {style}")
        _figures(outage.after, size, advised=True)
    if estimate.sweep is not None:
        say()
        _show_sweep(estimate.sweep)


def _figures(p: Prediction, size: int | None, *, advised: bool) -> None:
    if p.bus_bandwidth:
        share = f"{p.share:.0%} of the ideal {_speed(p.ideal)}"
        _row("Bus bandwidth", f"{_speed(p.bus_bandwidth)}, {share}", "bold")
        if _speed(p.low) != _speed(p.high):
            _row("Spread", f"{p.low:,.1f} to {_speed(p.high)}, in 9 of 10 hash outcomes")
        if size:
            latency = f"{p.latency_seconds * 1e6:,.0f} us"
            _row("At that size", f"{_speed(p.at_size(size))}, with {latency} of latency")
        stages = {
            "to capacity and distance": p.ideal - p.even,
            "to collisions": p.even - p.alone,
            "to other traffic": p.alone - p.bus_bandwidth,
        }
        if losses := [f"{d / p.ideal:.0%} {n}" for n, d in stages.items() if d > p.ideal / 200]:
            _row("It loses", ", ".join(losses))
        _row("Bottleneck", p.bottleneck)
    else:
        _row("Stopped", p.bottleneck, "red")
    for number, advice in enumerate(p.changes):
        _row(("Best change", "Other changes", "")[min(number, 2)], _advice(advice))
    if advised and not p.changes and p.bottleneck.is_fabric:
        _row("Best change", "none of those tried would help")
    for note in p.notes:
        _row("Note", note, "yellow")


def _advice(advice: Advice) -> str:
    names = f" ({listed(advice.names, 3)})" if advice.names else ""
    return f"{advice.change}{names}: {_speed(advice.bus_bandwidth)}, {advice.share:.0%}"


def _limit(p: Prediction) -> str:
    return " at ".join(map(str, filter(None, (p.bottleneck.cause, p.bottleneck.port))))


def _names(estimates: list[Estimate]) -> list[tuple[str, Estimate, Prediction]]:
    """Returns the jobs that have a prediction, with their labels, and prints the others' names."""
    if skipped := [estimate.key for estimate in estimates if estimate.skipped]:
        say(f"Left out, with no two GPUs on one fabric: {listed(skipped)}", "dim")
    several = len({estimate.fabric for estimate in estimates}) > 1
    return [(e.key + f" on {e.fabric}" * several, e, p) for e in estimates if (p := e.prediction)]


def _show_all(estimates: list[Estimate], size: int | None) -> None:
    rows: list[tuple[Sequence[str], str]] = []
    for name, _, p in _names(estimates):
        figures = [f"{p.bus_bandwidth:,.1f}", f"{p.low:,.0f}-{p.high:,.0f}", f"{p.share:.0%}"]
        figures += [f"{p.at_size(size):,.1f}"] if size else []
        best = f"{p.advice.kind} ({p.advice.share:.0%})" if p.advice else ""
        cells = name, f"{p.ranks:,}", _spelled(p.collective), *figures, _limit(p), best
        rows.append((cells, "" if p.bus_bandwidth else "red"))
    speeds = ["GB/s", "Spread", "Of ideal", *["At size"] * bool(size)]
    _table(["Job", "GPUs", "Collective", *speeds, "Bottleneck", "Best change"], rows)


def _show_outages(estimates: list[Estimate]) -> None:
    rows: list[tuple[Sequence[str], str]] = []
    for name, estimate, p in _names(estimates):
        if o := estimate.outage:
            words, style = _VERDICTS[o.verdict]
            figures = f"{p.bus_bandwidth:,.1f}", f"{o.after.bus_bandwidth:,.1f}", f"{o.kept:.0%}"
            rows.append(((name, words, *figures, _limit(o.after)), style))
    _table(["Job", "It", "GB/s before", "After", "Kept", "Bottleneck"], rows)


def _show_sweep(outages: list[Outage]) -> None:
    if not outages:
        say("It sends nothing over the fabric, so no failure there changes its speed.")
        return
    rows: list[tuple[Sequence[str], str]] = []
    for o in outages:
        words, style = _VERDICTS[o.verdict]
        count = f"{o.alike:,}" + f" + {o.lighter:,}" * bool(o.lighter)
        figures = f"{o.after.bus_bandwidth:,.1f}", f"{o.kept:.0%}"
        rows.append(((o.kind, count, o.failed, words, *figures), style))
    _table(["Losing one", "Of", "Such as", "The job", "GB/s", "Kept"], rows)
    if any(outage.lighter for outage in outages):
        say("Those after a + carry less traffic, and were not run.", "dim")


def _show_sweeps(estimates: list[Estimate]) -> None:
    rows: list[tuple[Sequence[str], str]] = []
    for name, estimate, p in _names(estimates):
        outages = estimate.sweep or []
        counts = (sum(o.alike + o.lighter for o in outages if o.verdict == v) for v in _VERDICTS)
        slowed = (outage for outage in outages if outage.verdict == "Slowed")
        worst = min(slowed, key=lambda outage: outage.kept, default=None)
        slowest = f"{worst.failed} ({worst.kept:.0%} kept)" if worst else ""
        rows.append(((name, f"{p.bus_bandwidth:,.1f}", *(f"{n:,}" for n in counts), slowest), ""))
    say("How many single failures leave each job:")
    _table(["Job", "GB/s", "As fast", "Slowed", "Short of ports", "Cut", "Worst slowing"], rows)


def _document(estimate: Estimate, size: int | None) -> dict[str, Any]:
    document: dict[str, Any] = {"job": estimate.key, "fabric": estimate.fabric}
    if not (p := estimate.prediction):
        return document | {"skipped": estimate.skipped}
    document |= {"collective": p.collective, "ranks": p.ranks, "nodes": p.nodes}
    document |= {"queuePairs": p.queue_pairs, "balancing": p.balancing, **_estimate(p, size)}
    if estimate.placed:
        document["placement"] = estimate.placed
    if estimate.outage:
        document["failure"] = _outage(estimate.outage, size)
    if estimate.sweep is not None:
        document["sweep"] = [
            {"kind": o.kind, "alike": o.alike, "lighter": o.lighter, **_outage(o, size)}
            for o in estimate.sweep
        ]
    return document


def _outage(outage: Outage, size: int | None) -> dict[str, Any]:
    found = {"failed": outage.failed, "verdict": outage.verdict, "kept": round(outage.kept, 4)}
    return found | _estimate(outage.after, size)


def _estimate(p: Prediction, size: int | None) -> dict[str, Any]:
    figures = {
        "busGBps": p.bus_bandwidth,
        "lowGBps": p.low,
        "highGBps": p.high,
        "idealGBps": p.ideal,
        "evenGBps": p.even,
        "aloneGBps": p.alone,
        "share": p.share,
        "latencyMicroseconds": p.latency_seconds * 1e6,
    }
    limit = p.bottleneck
    return {
        **{name: round(figure, 4) for name, figure in figures.items()},
        **({"atSize": {"bytes": size, "busGBps": round(p.at_size(size), 6)}} if size else {}),
        "outcomes": p.outcomes,
        "bottleneck": {
            "cause": limit.cause,
            "switch": limit.port.switch if limit.port else None,
            "port": limit.port.name if limit.port else None,
            "message": str(limit),
        },
        "changes": [
            {
                "kind": advice.kind,
                "change": advice.change,
                "names": advice.names,
                "busGBps": round(advice.bus_bandwidth, 4),
                "share": round(advice.share, 4),
            }
            for advice in p.changes
        ],
        "notes": p.notes,
    }
