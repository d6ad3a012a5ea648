"""`doctor`: checks every switch, and prints the results."""

from railwright.cli.doctor import DoctorCommand
from railwright.cli.doctor.checks import examine
from railwright.cli.shared.fleet import left_out, say_left_out
from railwright.cli.shared.output import print_json, say
from railwright.common.text import counted, listed

_STYLES = {"ok": "", "note": "dim", "warning": "yellow", "failed": "red"}


async def run(command: DoctorCommand) -> bool:
    inputs = await command.source.load_fabrics()
    reports = await examine(inputs)
    broken = [name for name, checks in reports.items() if any(c.status == "failed" for c in checks)]
    if command.as_json:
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
    say_left_out(inputs)
    if broken:
        say(f"Something is broken on {listed(broken)}.", "bold red")
    else:
        say(f"Nothing is broken on {counted(len(reports), 'switch')}.", "green")
    return not broken
