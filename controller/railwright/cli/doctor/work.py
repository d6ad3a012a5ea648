"""`backup` and `doctor`."""

from pathlib import Path

from railwright.cli.doctor.checks import examine
from railwright.cli.shared.fleet import back_up, left_out
from railwright.cli.shared.output import print_json, progress, say, warn
from railwright.cli.shared.running import Source
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.topology.inputs import Inputs

_STYLES = {"ok": "", "note": "dim", "warning": "yellow", "failed": "red"}


async def backup(source: Source, out: Path, as_json: bool) -> bool:
    inputs = await source.load_fabrics()
    with progress("Backing up", _count(inputs)) as step:
        results = await back_up(inputs, out, step)
    files = [str(result) for result in results.values() if isinstance(result, Path)]
    failed = {name: str(error) for name, error in results.items() if isinstance(error, UserError)}
    for name, message in failed.items():
        warn(f"{name}: {message}", "red")
    if as_json:
        errors = [{"switch": name, "message": message} for name, message in failed.items()]
        print_json(
            {"ok": not failed, "files": files, "errors": errors, "leftOut": left_out(inputs)}
        )
        return not failed
    _say_left_out(inputs)
    say(f"Saved {counted(len(files), 'switch')} in {out}.", "" if failed else "green")
    if failed:
        say(f"Not saved: {listed(failed)}. Any earlier file is kept.", "red")
    return not failed


async def doctor(source: Source, as_json: bool) -> bool:
    inputs = await source.load_fabrics()
    with progress("Examining", _count(inputs)) as step:
        reports = await examine(inputs, step)
    broken = [name for name, checks in reports.items() if any(c.status == "failed" for c in checks)]
    if as_json:
        switches = [
            {"name": name, "ok": name not in broken, "checks": [c._asdict() for c in checks]}
            for name, checks in reports.items()
        ]
        print_json({"ok": not broken, "switches": switches, "leftOut": left_out(inputs)})
        return not broken
    for name, checks in reports.items():
        say(name, "bold")
        for check in checks:
            say(f"  {check.status:8} {check.name:14} {check.message}", _STYLES[check.status])
    _say_left_out(inputs)
    if broken:
        say(f"Something is broken on {listed(broken)}.", "bold red")
    else:
        say(f"Nothing is broken on {counted(len(reports), 'switch')}.", "green")
    return not broken


def _count(inputs: Inputs) -> int:
    return sum(len(topology.forwarding_switches) for topology in inputs.topologies.values())


def _say_left_out(inputs: Inputs) -> None:
    if names := left_out(inputs):
        say(f"Left out, as Planned or Fenced: {listed(names)}.", "dim")
