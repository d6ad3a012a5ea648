"""`lab down`: removes a containerlab lab."""

from railwright.cli.lab import DownCommand
from railwright.cli.shared.output import print_json, say, warn
from railwright.lab.containers import running
from railwright.lab.containers.folder import Lab


async def run(command: DownCommand) -> bool:
    lab = Lab.read(command.folder)
    was_up = await running.down(lab, lambda line: warn(line, "dim"))
    if command.as_json:
        print_json({"ok": True, "name": lab.name, "wasUp": was_up})
    else:
        say(f"Lab {lab.name} {'is down' if was_up else 'was not up'}.", "green")
    return True
