"""`ecn`: prints the modelled queue depth of each class and profile under incast."""

from typing import Any

from railwright.api.kinds import Resources
from railwright.cli.ecn import EcnCommand
from railwright.cli.shared.output import out, print_json, say, text, warn
from railwright.cli.shared.profiles import in_use, require_known
from railwright.topology import profiles
from railwright.topology.topology import Topology
from railwright.verify.lossless.thresholds import Equilibrium, Outcome, equilibria

_HEADINGS = ("", "Senders", "Flows", "ECN", "Marked", "Queue", "Pause")
_STYLES = {Outcome.SETTLES: "green", Outcome.SWINGS: "yellow", Outcome.PAUSES: "red"}


async def run(command: EcnCommand) -> bool:
    also = command.profiles or []
    inputs = await command.source.load_fabrics()
    for name in also:
        require_known(inputs.resources, name)
    fabrics = []
    for name, topology in inputs.topologies.items():
        checked = in_use(inputs.resources, topology, also)
        found = [*equilibria(topology, checked, inputs.claims[name], command.incast)]
        notes = [*_notes(topology, found), *_mismatches(inputs.resources, topology, also)]
        fabrics.append({"name": name, "checks": [*map(_json, found)], "notes": notes})
        if not command.as_json:
            _print(name, found, notes)
    if command.as_json:
        print_json({"ok": True, "fabrics": fabrics})
    else:
        say("A model's estimate of the steady state, in kB. A burst goes deeper.", "dim")
    return True


def _notes(topology: Topology, found: list[Equilibrium]) -> list[str]:
    fabric, outcomes = topology.fabric.spec, {equilibrium.outcome for equilibrium in found}
    notes = {
        "No class is lossless, so nothing pauses.": not fabric.lossless_classes,
        "Under qos: Adopt the switches keep their own buffers, so where they pause is not known, "
        "and only a profile that tunes ECN is shown.": fabric.qos == "Adopt",
        "Tuning is Disabled, so every profile meets its class's thresholds.": (
            fabric.tuning == "Disabled" and fabric.qos == "Managed"
        ),
        "Unknown: the Platform states no size for its lossless pool; add its pools.": (
            Outcome.UNKNOWN in outcomes and fabric.qos == "Managed"
        ),
        "Swings: the senders need more marks than markPercent gives, so the queue keeps "
        "crossing max.": Outcome.SWINGS in outcomes,
    }
    return [note for note, applies in notes.items() if applies]


def _mismatches(resources: Resources, topology: Topology, asked: list[str]) -> list[str]:
    lacking = (n for n in asked if not profiles.named(resources, n, [topology.fabric.spec]))
    return [
        f"Left out: {'; '.join(profiles.class_mismatch(n, [topology.fabric]))}." for n in lacking
    ]


def _print(fabric: str, found: list[Equilibrium], notes: list[str]) -> None:
    for hwsku, speed in sorted({equilibrium.hardware[:2] for equilibrium in found}):
        say(f"Fabric {fabric}, {hwsku} at {speed}G", "bold")
        shown = [equilibrium for equilibrium in found if equilibrium.hardware[:2] == (hwsku, speed)]
        heading, *rows = _aligned([_HEADINGS, *map(_cells, shown)])
        say(heading, "dim")
        for row, equilibrium in zip(rows, shown, strict=True):
            outcome = text(equilibrium.outcome, _STYLES.get(equilibrium.outcome, ""))
            out.print(text(row), outcome, sep="  ")
    for note in notes:
        say(note if found else f"Fabric {fabric}: {note}")
    for warning in dict.fromkeys(filter(None, (equilibrium.warning for equilibrium in found))):
        warn(warning)
    say()


def _aligned(rows: list[tuple[str, ...]]) -> list[str]:
    """Pads the rows into columns. Rich's tables would drop the names on a narrow terminal."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join((name.ljust(first), *map(str.rjust, rest, widths))) for name, *rest in rows]


def _cells(equilibrium: Equilibrium) -> tuple[str, ...]:
    def kilobytes(size: int | None) -> str:
        return "?" if size is None else f"{size / 1000:,.0f}"

    incast = equilibrium.incast
    is_class = incast.subject.startswith("Fabric ")
    return (
        f"class {incast.class_name}" if is_class else incast.subject.partition(" ")[2],
        f"{incast.senders:,}",
        f"{incast.flows:,}",
        f"{kilobytes(equilibrium.min_bytes)}-{kilobytes(equilibrium.max_bytes)}",
        f"{equilibrium.marked:.2%}",
        kilobytes(equilibrium.queue_bytes),
        kilobytes(equilibrium.pause_bytes),
    )


def _json(equilibrium: Equilibrium) -> dict[str, Any]:
    incast = equilibrium.incast
    return {
        "subject": incast.subject,
        "class": incast.class_name,
        "hwsku": equilibrium.hardware.hwsku,
        "speedGbps": equilibrium.hardware.speed_gbps,
        "senders": incast.senders,
        "flows": incast.flows,
        "minBytes": equilibrium.min_bytes,
        "maxBytes": equilibrium.max_bytes,
        "markPercent": incast.ecn.mark_percent,
        "markedPercent": round(100 * equilibrium.marked, 4),
        "onRamp": equilibrium.is_on_ramp,
        "queueBytes": equilibrium.queue_bytes,
        "pauseBytes": equilibrium.pause_bytes,
        "outcome": equilibrium.outcome,
        "warning": equilibrium.warning or None,
    }
